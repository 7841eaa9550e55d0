//! Runs as callers see them.

mod held;
mod hiding;
mod lease;
mod observe;
mod present;
mod prune;
mod report;
mod runner;
mod start;
mod statistics;
mod viewer;

use std::time::Duration;

use async_stream::try_stream;
pub(crate) use lease::Lease;
pub(crate) use present::{duration_between, stored_ids};
use prost::Message;
pub(crate) use prune::Pruning;
pub(crate) use report::{Execution, Progress, Report};
use tarn_proto::{
    AuditOutcome, CancelRunRequest, GetRunRequest, ListRunScopesRequest, ListRunScopesResponse,
    ListRunsRequest, ListRunsResponse, Run, RunState, Scope, WatchRunRequest,
    names::{self, Collection},
    time,
};
use tarn_store::{MAX_KEYS, RunRow, run_totals::RunTotals};
pub(crate) use viewer::Veil;

use crate::{
    Caller, Code, Core, Error, Replies, Result,
    access::{NO_ROW, Place, Rights},
    db::Db,
    ingestions::place_of_item,
    items::{Item, ItemKind, may_run},
    paging::{Cursor, Pager},
};

/// How soon a change that another replica made is noticed.
const POLL_EVERY: Duration = Duration::from_millis(500);

pub(crate) fn state_word(state: RunState) -> String {
    state.as_str_name().trim_start_matches("RUN_STATE_").to_lowercase()
}

/// What a run that this error ended says of it.
pub(crate) fn cause_of(error: Error) -> String {
    if error.code == Code::Internal {
        "the server failed; its log has the cause".into()
    } else {
        error.message
    }
}

impl Db<'_> {
    /// A run of an item that the caller may see. Returns the metalake's name too.
    pub fn named_run(&mut self, caller: &Caller, name: &str) -> Result<(String, RunRow)> {
        self.checked_run(caller, name, Rights::require_sight).map(|(item, row)| (item.metalake, row))
    }

    /// `check` is given the place of the run's item, before it says whether the run exists.
    fn checked_run(
        &mut self,
        caller: &Caller,
        name: &str,
        check: impl FnOnce(&Rights, &Place, &str) -> Result<()>,
    ) -> Result<(Item, RunRow)> {
        let (metalake, number) = Collection::Runs.parse(name)?;
        let metalake = self.metalake(caller, &metalake)?;
        let row = number.parse().ok().map(|id| self.run(id)).transpose()?.flatten();
        let row = row.filter(|row| row.metalake_id == metalake.id);
        let item = row.as_ref().map(|row| self.item(row.item_id)).transpose()?.flatten();
        let rights = self.rights(caller, metalake.id)?;
        // A missing run is decided as an ingestion's. So is a hidden one, or its denial would differ.
        let item = item.filter(|item| item.kind == ItemKind::Ingestion || rights.sees(&item.place));
        let place = item.as_ref().map_or(place_of_item(NO_ROW), |item| item.place.clone());
        check(&rights, &place, &format!("run {number}"))?;
        item.zip(row).ok_or_else(|| Error::not_found("run", &number))
    }

    fn end_run(&mut self, row: &mut RunRow, mut run: Run) -> Result<()> {
        let state = run.state();
        let outcome = if state == RunState::Failed { AuditOutcome::Failed } else { AuditOutcome::Succeeded };
        let detail = format!("run {}: {}", row.id, state_word(state));
        self.audit_item(row.item_id, &run.creator, "EndRun", outcome, detail)?;
        self.add_run_totals(RunTotals {
            item_id: row.item_id,
            metalake_id: row.metalake_id,
            total: 0,
            succeeded: i64::from(state == RunState::Succeeded),
            failed: i64::from(state == RunState::Failed),
        })?;
        run.end_time = Some(time::now());
        ItemKind::halt(&mut run);
        ItemKind::settle(self, row.item_id, &mut run)?;
        (row.active_item_id, row.end_time) = (None, Some(time::now_millis()));
        row.body = run.encode_to_vec();
        self.unlock_catalogs(row.id)?;
        Ok(self.update_run(row)?)
    }
}

impl Core {
    pub async fn list_runs(&self, caller: Caller, request: ListRunsRequest) -> Result<ListRunsResponse> {
        self.read(move |db| {
            let (metalake_id, item_id) = match names::parse_metalake(&request.parent) {
                Ok(name) => (db.metalake(&caller, &name)?.id, None),
                Err(_) if Collection::Labels.parse(&request.parent).is_ok() => db
                    .named_label(&caller, &request.parent)
                    .map(|(metalake, label)| (metalake.id, Some(label.id)))?,
                Err(_) if Collection::Onboardings.parse(&request.parent).is_ok() => db
                    .onboarding_ids(&caller, &request.parent)
                    .map(|(metalake_id, id)| (metalake_id, Some(id)))?,
                Err(_) => db
                    .checked_item(&caller, &request.parent, Rights::require_sight)
                    .map(|item| (item.metalake_id, Some(item.id)))?,
            };
            let pager = Pager::new(("runs", metalake_id, item_id), request.page_size, &request.page_token)?;
            let veil = Veil::new(db, &caller, metalake_id)?;
            let (runs, next_page_token) = db.run_page(&veil, item_id, &pager)?;
            Ok(ListRunsResponse { runs, next_page_token })
        })
        .await
    }

    pub async fn get_run(&self, caller: Caller, request: GetRunRequest) -> Result<Run> {
        self.read(move |db| {
            let (item, row) = db.checked_run(&caller, &request.name, Rights::require_sight)?;
            db.present_run(&caller, &item, &row)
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
            let (item, mut row) = db.checked_run(&caller, &request.name, may_run)?;
            item.check_cancel(db, &caller)?;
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
            Ok((item.kind, db.present_run(&caller, &item, &row)?))
        });
        let (kind, run) = cancelled.await?;
        observe::count_end(kind, &run);
        self.run_changes.send_replace(());
        Ok(run)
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
