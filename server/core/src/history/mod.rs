//! What the change log says about an asset or a run.

mod as_of;
mod attributes;
mod columns;
mod describe;
mod scan;
mod sight;
mod types;
mod watch;

use std::collections::HashMap;

use prost::Message;
use tarn_proto::{
    Asset, AssetDiff, Change, ChangeType, DiffRunRequest, DiffRunResponse, ListAssetHistoryRequest,
    ListAssetHistoryResponse, Schema, names::Collection, time,
};
use tarn_store::{ChangeRow, Id, Object};

use self::scan::Scan;
pub(crate) use self::sight::{MEMBER_KINDS, Sight};
use crate::{Caller, Core, Error, Result, db::Db, index::SCHEMA, paging::Pager};

/// A page ends early after this many changes that need definitions compared or lineage walked.
const COSTLY_CHANGES_A_PAGE: usize = 100;

pub(crate) fn change_of(metalake: &str, row: ChangeRow) -> Change {
    Change {
        sequence: row.sequence,
        change_time: Some(time::from_millis(row.change_time)),
        r#type: row.change_type,
        kind: row.kind,
        object_id: row.object_id.to_string(),
        full_name: row.full_name,
        actor: row.actor,
        run: row.run_id.map(|id| Collection::Runs.name(metalake, &id.to_string())).unwrap_or_default(),
        previous_full_name: row.previous_full_name,
    }
}

fn no_longer_kept(what: &str) -> Error {
    let message =
        format!("the change log no longer keeps {what}; --change-retention-days sets how long it does");
    Error::refused("CHANGES_PRUNED", message)
}

/// As [`Scan::cut`], with a bound on the work that the page takes.
fn cut_page(mut pager: Pager, scan: Scan) -> (Vec<ChangeRow>, String) {
    let rows = &scan.rows;
    let is_costly =
        |row: &ChangeRow| row.previous.is_some() || row.change_type != i32::from(ChangeType::Added);
    if let Some(end) = (0..rows.len()).filter(|&place| is_costly(&rows[place])).nth(COSTLY_CHANGES_A_PAGE) {
        pager.size = pager.size.min(end);
    }
    scan.cut(&pager)
}

/// A stored definition. A schema is compared as an asset that has no columns.
pub(crate) fn decode(object: &Object, body: &[u8]) -> Result<Asset> {
    if object.kind != SCHEMA {
        return Ok(Asset::decode(body)?);
    }
    let Schema { native_id, comment, owner, properties, storage_location, create_time, .. } =
        Schema::decode(body)?;
    Ok(Asset { native_id, comment, owner, properties, storage_location, create_time, ..Asset::default() })
}

impl Db<'_> {
    /// Compares the definitions on each side of a logged change, if it replaced one.
    fn diff_of(&mut self, metalake: &str, mut row: ChangeRow, object: Option<&Object>) -> Result<AssetDiff> {
        let (mut before, mut after) = (None, None);
        if let (Some(object), Some(previous)) = (object, row.previous.take()) {
            before = Some(decode(object, &previous)?);
            after =
                self.definition_at(object.id, row.sequence)?.map(|body| decode(object, &body)).transpose()?;
        }
        self.compare_change(change_of(metalake, row), object, before.as_ref(), after.as_ref())
    }
}

impl Core {
    pub async fn list_asset_history(
        &self,
        caller: Caller,
        request: ListAssetHistoryRequest,
    ) -> Result<ListAssetHistoryResponse> {
        self.read(move |db| {
            let (metalake, object) = db.locate(&caller, &request.parent)?;
            let pager = Pager::new(("history", object.id), request.page_size, &request.page_token)?;
            let before = Some(pager.after.number).filter(|sequence| *sequence > 0).unwrap_or(i64::MAX);
            let rights = db.rights(&caller, metalake.id)?;
            let scan = db.scan_changes(&rights, &pager, before, |db, before, limit| {
                Ok(db.changes_of_object(object.id, before, limit)?)
            })?;
            let (rows, next_page_token) = cut_page(pager, scan);
            let diffs = rows.into_iter().map(|row| db.diff_of(&metalake.name, row, Some(&object)));
            Ok(ListAssetHistoryResponse { diffs: diffs.collect::<Result<_>>()?, next_page_token })
        })
        .await
    }

    pub async fn diff_run(&self, caller: Caller, request: DiffRunRequest) -> Result<DiffRunResponse> {
        self.read(move |db| {
            let (metalake, run) = db.named_run(&caller, &request.name)?;
            let pager = Pager::new(("diff", run.id), request.page_size, &request.page_token)?;
            let rights = db.rights(&caller, run.metalake_id)?;
            let scan = db.scan_changes(&rights, &pager, pager.after.number, |db, after, limit| {
                Ok(db.changes_of_run(run.id, after, limit)?)
            })?;
            if run.id <= db.pruned(run.metalake_id)?.run_id {
                return Err(no_longer_kept(&format!("the changes of runs as old as run {}", run.id)));
            }
            let (rows, next_page_token) = cut_page(pager, scan);
            let ids: Vec<Id> = rows.iter().map(|row| row.object_id).collect();
            let objects: HashMap<Id, Object> =
                db.objects(&ids)?.into_iter().map(|object| (object.id, object)).collect();
            let mut diffs = Vec::with_capacity(rows.len());
            for row in rows {
                let object = objects.get(&row.object_id);
                let diff = db.diff_of(&metalake, row, object)?;
                diffs.push(db.with_downstream(&metalake, &rights, diff, object)?);
            }
            Ok(DiffRunResponse { diffs, next_page_token })
        })
        .await
    }
}
