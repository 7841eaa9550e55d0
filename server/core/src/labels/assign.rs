//! Putting items in a label, and taking them out.

use std::collections::BTreeSet;

use tarn_proto::{ChangeType, LabelItem, SetItemLabelRequest, names::Collection};
use tarn_store::{Id, labels::ItemLabel};

use super::{
    SavedLabel,
    name::{means_none, shown},
};
use crate::{
    Caller, Core, Error, Result,
    db::Db,
    items::{Item, ItemKind},
    namespaces::is_owner,
    record::Record,
};

impl Db<'_> {
    /// Empty for none.
    pub fn label_of(&mut self, item_id: Id) -> Result<String> {
        let Some(row) = self.item_label(item_id)? else { return Ok(String::new()) };
        Ok(self.resource(row.label_id)?.map(|label| label.name).unwrap_or_default())
    }

    /// For an item that the caller has just made, or may change. An empty name clears its label.
    pub fn set_label(&mut self, caller: &Caller, metalake_id: Id, item_id: Id, typed: &str) -> Result<()> {
        let target = self.label_to_join(caller, metalake_id, typed)?;
        let item =
            self.item(item_id)?.ok_or_else(|| Error::internal("an item is labelled before it is saved"))?;
        self.assign_label(caller, &[item], target.as_ref())
    }

    /// For an item that is being deleted. What it has produced is forgotten too.
    pub fn forget_label_of(&mut self, item_id: Id) -> Result<()> {
        self.purge_products(&[item_id])?;
        let Some(row) = self.item_label(item_id)? else { return Ok(()) };
        self.delete_item_label(item_id)?;
        self.settle_label(&Caller::trusted("tarn"), row.label_id)
    }

    /// Nothing if the name means none.
    pub(super) fn label_to_join(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        typed: &str,
    ) -> Result<Option<Record<SavedLabel>>> {
        if means_none(typed) {
            return self.rights(caller, metalake_id)?.require_label("").map(|()| None);
        }
        self.ensure_label(caller, metalake_id, typed).map(Some)
    }

    pub(super) fn assign_label(
        &mut self,
        caller: &Caller,
        items: &[Item],
        target: Option<&Record<SavedLabel>>,
    ) -> Result<()> {
        let (to, mut changed) = (target.map(|label| label.id), BTreeSet::new());
        for item in items {
            let from = self.item_label(item.id)?.map(|row| row.label_id);
            if from == to {
                continue;
            }
            self.delete_item_label(item.id)?;
            if let Some(label_id) = to {
                let (item_id, metalake_id) = (item.id, item.metalake_id);
                self.insert_item_label(&ItemLabel {
                    item_id,
                    metalake_id,
                    label_id,
                    kind: item.kind.word().into(),
                })?;
            }
            changed.extend(from.into_iter().chain(to));
        }
        changed.into_iter().try_for_each(|id| self.settle_label(caller, id))
    }

    /// After an item has joined or left it.
    fn settle_label(&mut self, caller: &Caller, label_id: Id) -> Result<()> {
        let Some(label) = self.record::<SavedLabel>(label_id)? else { return Ok(()) };
        let is_empty = self.item_labels_under(label_id, 1)?.is_empty();
        if is_empty && !label.body.is_lasting && self.active_run_of(label_id)?.is_none() {
            return self.remove_label_record(caller, &label);
        }
        self.touch_resource(label_id)?;
        self.log(caller, &label, ChangeType::Altered)
    }

    /// Changes their etags, so that an update from an earlier read does not bring the old label back.
    pub(super) fn touch_items(&mut self, caller: &Caller, items: &[Item]) -> Result<()> {
        for item in items {
            match item.kind {
                ItemKind::Flow => self.touch_flow(caller, item.id)?,
                _ => self.touch_resource(item.id)?,
            }
        }
        Ok(())
    }
}

impl Core {
    pub async fn set_item_label(&self, caller: Caller, request: SetItemLabelRequest) -> Result<LabelItem> {
        self.write(move |db| {
            if Collection::Labels.parse(&request.item).is_ok() {
                return Err(Error::invalid("item", "only a tap, pipeline, ingestion or flow has a label"));
            }
            let item = db.checked_item(&caller, &request.item, is_owner)?;
            let before = db.label_of(item.id)?;
            db.set_label(&caller, item.metalake_id, item.id, &request.label)?;
            let label = db.label_of(item.id)?;
            if label != before {
                db.touch_items(&caller, std::slice::from_ref(&item))?;
            }
            db.audit_detail(format!("to {}", shown(&label)));
            db.item_with_status(&caller, &item, &label)
        })
        .await
    }
}
