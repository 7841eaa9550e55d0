//! Runs as callers see them.

mod hiding;
mod lease;
mod prune;
mod runner;
mod start;
mod viewer;

use std::time::Duration;

use async_stream::try_stream;
pub(crate) use lease::Lease;
use prost::Message;
use tarn_proto::{
    AuditOutcome, CancelRunRequest, GetRunRequest, ListRunScopesRequest, ListRunScopesResponse,
    ListRunsRequest, ListRunsResponse, Privilege, Run, RunState, Scope, WatchRunRequest,
    names::{self, Collection},
    time,
};
use tarn_store::{Id, MAX_KEYS, RunRow};
pub(crate) use viewer::Veil;

use crate::{
    Caller, Core, Error, Replies, Result,
    access::{NO_ROW, Place, Rights},
    db::Db,
    ingestions::{SavedIngestion, place_of_item},
    paging::{Cursor, Pager},
};

/// How soon a change that another replica made is noticed.
const POLL_EVERY: Duration = Duration::from_millis(500);

/// The stored body names only the item, since the metalake can be renamed.
fn present(db: &mut Db<'_>, veil: &Veil, metalake: &str, row: &RunRow) -> Result<Run> {
    let mut run = Run::decode(row.body.as_slice())?;
    veil.viewer_of(row.item_id).hide_in_run(db, &mut run)?;
    Ok(Run {
        name: Collection::Runs.name(metalake, &row.id.to_string()),
        item: Collection::Ingestions.name(metalake, &run.item),
        approved_run: match run.approved_run.as_str() {
            "" => String::new(),
            id => Collection::Runs.name(metalake, id),
        },
        duration: run.start_time.zip(run.end_time).and_then(|(start, end)| {
            let millis = time::to_millis(&end).saturating_sub(time::to_millis(&start));
            Duration::from_millis(millis.max(0).unsigned_abs()).try_into().ok()
        }),
        counts: Some(run.counts.unwrap_or_default()),
        scopes: Some(run.scopes.unwrap_or_default()),
        ..run
    })
}

impl Db<'_> {
    /// A run of an ingestion that the caller may see. Returns the metalake's name too.
    pub fn named_run(&mut self, caller: &Caller, name: &str) -> Result<(String, RunRow)> {
        self.checked_run(caller, name, Rights::require_sight)
    }

    fn run_for(&mut self, caller: &Caller, name: &str, privilege: Privilege) -> Result<(String, RunRow)> {
        self.checked_run(caller, name, |rights, at, what| rights.require(privilege, at, what))
    }

    /// `check` is given the place of the run's ingestion, before it says whether the run exists.
    fn checked_run(
        &mut self,
        caller: &Caller,
        name: &str,
        check: impl FnOnce(&Rights, &Place, &str) -> Result<()>,
    ) -> Result<(String, RunRow)> {
        let (metalake, number) = Collection::Runs.parse(name)?;
        let metalake = self.metalake(caller, &metalake)?;
        let row = number.parse().ok().map(|id| self.run(id)).transpose()?.flatten();
        let row = row.filter(|row| row.metalake_id == metalake.id);
        let rights = self.rights(caller, metalake.id)?;
        check(
            &rights,
            &place_of_item(row.as_ref().map_or(NO_ROW, |row| row.item_id)),
            &format!("run {number}"),
        )?;
        Ok((metalake.name, row.ok_or_else(|| Error::not_found("run", &number))?))
    }

    fn present_run(&mut self, caller: &Caller, metalake: &str, row: &RunRow) -> Result<Run> {
        let veil = Veil::new(self, caller, row.metalake_id)?;
        present(self, &veil, metalake, row)
    }

    fn end_run(&mut self, row: &mut RunRow, run: Run) -> Result<()> {
        let outcome =
            if run.state() == RunState::Failed { AuditOutcome::Failed } else { AuditOutcome::Succeeded };
        let state = run.state().as_str_name().trim_start_matches("RUN_STATE_").to_lowercase();
        self.audit_item(row.item_id, &run.creator, "EndRun", outcome, format!("run {}: {state}", row.id))?;
        (row.active_item_id, row.end_time) = (None, Some(time::now_millis()));
        row.body = Run { end_time: Some(time::now()), ..run }.encode_to_vec();
        self.unlock_catalogs(row.id)?;
        Ok(self.update_run(row)?)
    }
}

impl Core {
    pub async fn list_runs(&self, caller: Caller, request: ListRunsRequest) -> Result<ListRunsResponse> {
        self.read(move |db| {
            let (metalake, item_id) = match names::parse_metalake(&request.parent) {
                Ok(name) => (db.metalake(&caller, &name)?, None),
                Err(_) => db
                    .member::<SavedIngestion>(&caller, Collection::Ingestions, &request.parent)
                    .map(|(metalake, item)| (metalake, Some(item.id)))?,
            };
            let pager = Pager::new(("runs", metalake.id, item_id), request.page_size, &request.page_token)?;
            let veil = Veil::new(db, &caller, metalake.id)?;
            let first = Some(pager.after.number).filter(|id| *id > 0).unwrap_or(Id::MAX);
            let (mut rows, mut position, mut limit) = (Vec::<RunRow>::new(), Some(first), pager.size + 1);
            while let Some(before) = position.filter(|_| rows.len() <= pager.size) {
                let read = db.runs(metalake.id, item_id, before, limit as i64)?;
                position = read.last().filter(|_| read.len() == limit).map(|row| row.id);
                rows.extend(read.into_iter().filter(|row| veil.rights.sees(&place_of_item(row.item_id))));
                limit = MAX_KEYS;
            }
            let next_page_token = pager.cut(&mut rows, |row| Cursor::number(row.id));
            Ok(ListRunsResponse {
                runs: rows
                    .iter()
                    .map(|row| present(db, &veil, &metalake.name, row))
                    .collect::<Result<_>>()?,
                next_page_token,
            })
        })
        .await
    }

    pub async fn get_run(&self, caller: Caller, request: GetRunRequest) -> Result<Run> {
        self.read(move |db| {
            let (metalake, row) = db.named_run(&caller, &request.name)?;
            db.present_run(&caller, &metalake, &row)
        })
        .await
    }

    pub async fn watch_run(&self, caller: Caller, request: WatchRunRequest) -> Result<Replies<Run>> {
        let (core, request, mut changes) =
            (self.clone(), GetRunRequest { name: request.name }, self.run_changes.subscribe());
        let mut last = self.get_run(caller.clone(), request.clone()).await?;
        Ok(Box::pin(try_stream! {
            yield last.clone();
            while !last.state().has_ended() {
                let wait = tokio::time::timeout(POLL_EVERY, changes.changed());
                _ = core.stopping.run_until_cancelled(wait).await.ok_or_else(Error::stopping)?;
                let run = core.get_run(caller.clone(), request.clone()).await?;
                if run != last {
                    last = run;
                    yield last.clone();
                }
            }
        }))
    }

    pub async fn cancel_run(&self, caller: Caller, request: CancelRunRequest) -> Result<Run> {
        let cancelled = self.write(move |db| {
            let (metalake, mut row) = db.run_for(&caller, &request.name, Privilege::RunIngestion)?;
            if row.active_item_id.is_none() {
                return Err(Error::refused("RUN_ENDED", format!("run {} has already ended", row.id)));
            }
            row.cancel_requested = true;
            if row.lease_expiry < time::now_millis() {
                let run = Run {
                    state: RunState::Cancelled.into(),
                    message: String::new(),
                    ..Run::decode(row.body.as_slice())?
                };
                db.end_run(&mut row, run)?;
            } else {
                db.update_run(&row)?;
            }
            db.present_run(&caller, &metalake, &row)
        });
        cancelled.await.inspect(|_| self.run_changes.send_replace(()))
    }

    pub async fn list_run_scopes(
        &self,
        caller: Caller,
        request: ListRunScopesRequest,
    ) -> Result<ListRunScopesResponse> {
        self.read(move |db| {
            let (_, run) = db.named_run(&caller, &request.parent)?;
            let pager = Pager::new(
                ("scopes", run.id, request.problems_only),
                request.page_size,
                &request.page_token,
            )?;
            let veil = Veil::new(db, &caller, run.metalake_id)?;
            let viewer = veil.viewer_of(run.item_id);
            let (mut shown, mut position) = (Vec::<(i64, Scope)>::new(), Some(pager.after.number));
            while let Some(after) = position.filter(|_| shown.len() <= pager.size) {
                let read = db.scopes(run.id, request.problems_only, after, MAX_KEYS as i64)?;
                position = read.last().filter(|_| read.len() == MAX_KEYS).map(|row| row.ordinal);
                for row in read {
                    let scope = viewer.shown_scope(Scope::decode(row.body.as_slice())?);
                    shown.extend(scope.map(|scope| (row.ordinal, scope)));
                }
            }
            let next_page_token = pager.cut(&mut shown, |(ordinal, _)| Cursor::number(*ordinal));
            let scopes = shown.into_iter().map(|(_, scope)| scope).collect();
            Ok(ListRunScopesResponse { scopes, next_page_token })
        })
        .await
    }
}
