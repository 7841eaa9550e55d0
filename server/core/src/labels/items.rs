//! Listing and counting the items of a label, and those that have none.

use std::collections::{HashMap, HashSet};

use tarn_proto::{
    LabelCounts, LabelItem, LabelItemKind, ListLabelItemsRequest, ListLabelItemsResponse, Metalake,
    RunStatistics,
    names::{self, Collection},
};
use tarn_store::{Id, MAX_KEYS, labels::ItemLabel};

use super::name::means_none;
use crate::{
    Caller, Core, Result,
    access::{Place, Places, Rights},
    db::Db,
    items::{Item, ItemKind},
    paging::{Cursor, Pager},
    pipelines::SavedPipeline,
    record::Record,
    taps::SavedTap,
};

/// What can have a label, in the order of lists.
const KINDS: [ItemKind; 4] = [ItemKind::Tap, ItemKind::Pipeline, ItemKind::Ingestion, ItemKind::Flow];

pub(crate) fn listed_kind(kind: ItemKind) -> LabelItemKind {
    match kind {
        ItemKind::Tap => LabelItemKind::Tap,
        ItemKind::Pipeline => LabelItemKind::Pipeline,
        ItemKind::Ingestion => LabelItemKind::Ingestion,
        ItemKind::Flow => LabelItemKind::Flow,
        ItemKind::Label | ItemKind::Onboarding => LabelItemKind::Unspecified,
    }
}

fn position(item: &Item) -> (i64, &str) {
    (i32::from(listed_kind(item.kind)).into(), item.full_name.as_str())
}

/// Without its status.
pub(crate) fn listed_item(item: &Item, label: &str) -> LabelItem {
    LabelItem {
        name: item.name.clone(),
        kind: listed_kind(item.kind).into(),
        full_name: item.full_name.clone(),
        label: label.into(),
        ..LabelItem::default()
    }
}

pub(super) fn listed_all(items: &[Item], label: &str) -> Vec<LabelItem> {
    items.iter().map(|item| listed_item(item, label)).collect()
}

/// From each item's kind.
fn counted(words: &[&str]) -> LabelCounts {
    let [taps, pipelines, ingestions, flows] =
        KINDS.map(|kind| words.iter().filter(|word| **word == kind.word()).count() as u32);
    LabelCounts { taps, pipelines, ingestions, flows }
}

impl Db<'_> {
    /// By kind and name, whoever may see them.
    pub fn labelled_items(&mut self, label_id: Id) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for row in self.item_labels_under(label_id, i64::MAX)? {
            items.extend(self.item(row.item_id)?);
        }
        items.sort_by(|one, other| position(one).cmp(&position(other)));
        Ok(items)
    }

    /// Those that the caller may see, by kind and name.
    pub(super) fn uncataloged_items(&mut self, rights: &Rights) -> Result<Vec<Item>> {
        let labelled: HashSet<Id> =
            self.item_labels_in(rights.metalake_id)?.iter().map(|row| row.item_id).collect();
        let mut items = Vec::new();
        for kind in KINDS {
            items.extend(self.items_of_kind(rights.metalake_id, kind)?);
        }
        items.retain(|item| !labelled.contains(&item.id) && rights.sees(&item.place));
        items.sort_by(|one, other| position(one).cmp(&position(other)));
        Ok(items)
    }

    /// The rows whose items the caller may see. It reads nothing for each item.
    pub(super) fn seen_item_labels(
        &mut self,
        rights: &Rights,
        mut rows: Vec<ItemLabel>,
    ) -> Result<Vec<ItemLabel>> {
        let flows = rows.iter().filter(|row| row.kind == ItemKind::Flow.word());
        let flow_ids: Vec<Id> = flows.map(|row| row.item_id).collect();
        let (mut places, mut flow_places) = (Places::default(), HashMap::new());
        for ids in flow_ids.chunks(MAX_KEYS) {
            for flow in self.objects(ids)? {
                flow_places.insert(flow.id, places.of(self, &flow)?);
            }
        }
        rows.retain(|row| match KINDS.into_iter().find(|kind| kind.word() == row.kind) {
            Some(ItemKind::Flow) => flow_places.get(&row.item_id).is_some_and(|place| rights.sees(place)),
            Some(kind) => rights.sees(&Place::Member(kind.word(), row.item_id)),
            None => false,
        });
        Ok(rows)
    }

    pub(super) fn count_labelled(&mut self, rights: &Rights, label_id: Id) -> Result<LabelCounts> {
        let rows = self.item_labels_under(label_id, i64::MAX)?;
        let seen = self.seen_item_labels(rights, rows)?;
        Ok(counted(&seen.iter().map(|row| row.kind.as_str()).collect::<Vec<_>>()))
    }

    pub(super) fn count_uncataloged(&mut self, rights: &Rights) -> Result<LabelCounts> {
        Ok(counted(&self.uncataloged_items(rights)?.iter().map(|item| item.kind.word()).collect::<Vec<_>>()))
    }

    /// Nothing if the name is a label's.
    pub(super) fn metalake_if_uncataloged(
        &mut self,
        caller: &Caller,
        resource_name: &str,
    ) -> Result<Option<Record<Metalake>>> {
        let (metalake, typed) = Collection::Labels.parse(resource_name)?;
        let is_uncataloged = means_none(&typed) && !typed.trim().is_empty();
        is_uncataloged.then(|| self.metalake(caller, &metalake)).transpose()
    }

    /// The caller must be known to see it.
    pub(super) fn item_with_status(
        &mut self,
        caller: &Caller,
        item: &Item,
        label: &str,
    ) -> Result<LabelItem> {
        let (mut shown, mut statistics) = (listed_item(item, label), self.run_statistics(item.id)?);
        let metalake = self.get::<Metalake>(0, &item.metalake)?;
        if let Some(tap) = self.record::<SavedTap>(item.id)? {
            let tap = self.present_tap(caller, &metalake, &tap)?;
            (shown.enabled, shown.test_passed) = (Some(tap.enabled), tap.last_test.map(|test| test.passed));
        } else if let Some(pipeline) = self.record::<SavedPipeline>(item.id)?
            && let Some(last) = self.present_pipeline(caller, &metalake, &pipeline)?.last_run
        {
            statistics = RunStatistics {
                last_run_number: names::last_part(&last.run).parse().unwrap_or_default(),
                last_run_state: last.state,
                last_run_time: last.time,
                ..statistics
            };
        }
        Ok(LabelItem { statistics: Some(statistics), ..shown })
    }
}

impl Core {
    pub async fn list_label_items(
        &self,
        caller: Caller,
        request: ListLabelItemsRequest,
    ) -> Result<ListLabelItemsResponse> {
        self.read(move |db| {
            let (metalake, label) = match db.metalake_if_uncataloged(&caller, &request.parent)? {
                Some(metalake) => (metalake, None),
                None => db
                    .named_label(&caller, &request.parent)
                    .map(|(metalake, label)| (metalake, Some(label)))?,
            };
            let rights = db.rights(&caller, metalake.id)?;
            let (mut page, name) = match label {
                Some(label) => (db.labelled_items(label.id)?, label.name),
                None => (db.uncataloged_items(&rights)?, String::new()),
            };
            let pager =
                Pager::new(("label items", metalake.id, &name), request.page_size, &request.page_token)?;
            page.retain(|item| {
                position(item) > (pager.after.number, pager.after.text.as_str()) && rights.sees(&item.place)
            });
            let next_page_token = pager
                .cut(&mut page, |item| Cursor { number: position(item).0, ..Cursor::text(&item.full_name) });
            let items =
                page.iter().map(|item| db.item_with_status(&caller, item, &name)).collect::<Result<_>>()?;
            Ok(ListLabelItemsResponse { items, next_page_token })
        })
        .await
    }
}
