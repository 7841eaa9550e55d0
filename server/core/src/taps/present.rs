//! Taps as callers see them.

use prost::Message;
use tarn_connector::secrets::{Redactor, mask_value, masked};
use tarn_proto::{
    GetTapRequest, ListTapsRequest, ListTapsResponse, Metalake, Secret, Tap, TapTest, tap_parameter::Value,
};

use super::{SavedTap, upstream::Producers};
use crate::{
    Caller, Core, Result,
    access::{Place, Rights},
    db::Db,
    items::{Item, ItemKind},
    paging::{Cursor, Pager},
    record::{Body, Record},
    runs::Veil,
};

/// With one more tap, a page stays under the 4 MiB that gRPC clients take by default.
const PAGE_BYTES: usize = 2 << 20;

/// Takes out what a script could fill with any row that its owner may read. It is also most of a test's size.
pub(super) fn drop_output(test: &mut TapTest) {
    (test.log, test.records) = (String::new(), Vec::new());
}

/// For someone who does not own it.
fn withhold(tap: &mut Tap) {
    tap.cursor = None;
    tap.last_test.iter_mut().for_each(drop_output);
    for (key, parameter) in &mut tap.parameters {
        if let Some(Value::Text(text)) = &mut parameter.value {
            *text = masked(None, key, text).into_owned();
        }
    }
}

impl Db<'_> {
    pub fn masked_cursor(
        &mut self,
        record: &Record<SavedTap>,
        cursor: Option<String>,
    ) -> Result<Option<String>> {
        let Some(cursor) = cursor else { return Ok(None) };
        let secret = self.find::<Secret>(record.metalake_id, &record.body.tap.secret)?.unwrap_or_default();
        Ok(Some(Redactor::of(secret.body.properties.values().map(String::as_str)).mask_known(&cursor)))
    }

    fn shown_tap(
        &mut self,
        veil: &Veil,
        producers: &mut Producers,
        metalake: &str,
        record: &Record<SavedTap>,
    ) -> Result<Tap> {
        let (item, state) = (Item::of_record(ItemKind::Tap, metalake, record), self.tap_state(record.id)?);
        let mut upstream = producers.upstream_of(self, record)?;
        upstream.retain(|(_, id)| veil.rights.sees(&Place::Member(SavedTap::KIND, *id)));
        let mut tap = Tap {
            name: item.name.clone(),
            id: record.id.to_string(),
            etag: record.etag(),
            endpoint: mask_value(&record.body.tap.endpoint).into_owned(),
            schedule: self.any_schedule_of(&veil.rights, &item)?,
            label: self.label_of(record.id)?,
            inferred_depends_on: upstream.into_iter().map(|(name, _)| name).collect(),
            last_test: state.test_of(&record.body.tap).cloned(),
            last_run: self.last_run(veil, &item)?,
            cursor: self.masked_cursor(record, state.cursor)?,
            ..record.body.tap.clone()
        };
        if !veil.rights.owns(&item.place) {
            withhold(&mut tap);
        }
        Ok(tap)
    }

    /// For a caller who sees it. A token in its endpoint is masked.
    pub fn present_tap(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        record: &Record<SavedTap>,
    ) -> Result<Tap> {
        let veil = Veil::new(self, caller, metalake.id)?;
        self.shown_tap(&veil, &mut Producers::default(), &metalake.name, record)
    }
}

impl Core {
    pub async fn list_taps(&self, caller: Caller, request: ListTapsRequest) -> Result<ListTapsResponse> {
        self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let pager = Pager::new(("taps", metalake.id), request.page_size, &request.page_token)?;
            let (veil, mut producers) = (Veil::new(db, &caller, metalake.id)?, Producers::default());
            let (mut page, mut bytes, mut last) = (ListTapsResponse::default(), 0, pager.after.text.clone());
            let mut after = last.clone();
            // One at a time, since each may hold a MiB.
            while let Some(row) = db.resources(metalake.id, SavedTap::KIND, &after, 1)?.pop() {
                after = row.name;
                if !veil.rights.sees(&Place::Member(SavedTap::KIND, row.id)) {
                    continue;
                }
                if page.taps.len() == pager.size || bytes > PAGE_BYTES {
                    page.next_page_token = pager.token(Some(Cursor::text(last)));
                    break;
                }
                let record = db.tap_by_id(row.id)?;
                let mut tap = db.shown_tap(&veil, &mut producers, &metalake.name, &record)?;
                tap.last_test.iter_mut().for_each(drop_output);
                tap.last_run.iter_mut().for_each(ItemKind::abridge);
                (bytes, last) = (bytes + tap.encoded_len(), record.name);
                page.taps.push(tap);
            }
            Ok(page)
        })
        .await
    }

    pub async fn get_tap(&self, caller: Caller, request: GetTapRequest) -> Result<Tap> {
        self.read(move |db| {
            let (metalake, record) = db.checked_tap(&caller, &request.name, Rights::require_sight)?;
            db.present_tap(&caller, &metalake, &record)
        })
        .await
    }
}
