//! Runs as callers see them.

mod lease;
mod prune;
mod runner;
mod start;

use std::time::Duration;

use async_stream::try_stream;
pub(crate) use lease::Lease;
use prost::Message;
use tarn_proto::{
    CancelRunRequest, GetRunRequest, ListRunScopesRequest, ListRunScopesResponse, ListRunsRequest,
    ListRunsResponse, Run, RunState, Scope, WatchRunRequest,
    names::{self, Collection},
    time,
};
use tarn_store::{Id, RunRow};

use crate::{
    Caller, Core, Error, Replies, Result,
    db::Db,
    ingestions::SavedIngestion,
    paging::{Cursor, Pager},
};

/// How soon a change that another replica made is noticed.
const POLL_EVERY: Duration = Duration::from_millis(500);

/// The stored body names only the item, since the metalake can be renamed.
fn present(metalake: &str, row: &RunRow) -> Result<Run> {
    let run = Run::decode(row.body.as_slice())?;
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
    /// Returns the metalake's name too.
    pub fn named_run(&mut self, caller: &Caller, name: &str) -> Result<(String, RunRow)> {
        let (metalake, number) = Collection::Runs.parse(name)?;
        let metalake = self.metalake(caller, &metalake)?;
        let row = number.parse().ok().map(|id| self.run(id)).transpose()?.flatten();
        let row = row
            .filter(|row| row.metalake_id == metalake.id)
            .ok_or_else(|| Error::not_found("run", &number))?;
        Ok((metalake.name, row))
    }

    fn end_run(&mut self, row: &mut RunRow, run: Run) -> Result<()> {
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
            let before = Some(pager.after.number).filter(|id| *id > 0).unwrap_or(Id::MAX);
            let mut rows = db.runs(metalake.id, item_id, before, pager.limit())?;
            let next_page_token = pager.cut(&mut rows, |row| Cursor::number(row.id));
            Ok(ListRunsResponse {
                runs: rows.iter().map(|row| present(&metalake.name, row)).collect::<Result<_>>()?,
                next_page_token,
            })
        })
        .await
    }

    pub async fn get_run(&self, caller: Caller, request: GetRunRequest) -> Result<Run> {
        self.read(move |db| {
            db.named_run(&caller, &request.name).and_then(|(metalake, row)| present(&metalake, &row))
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
            let (metalake, mut row) = db.named_run(&caller, &request.name)?;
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
            present(&metalake, &row)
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
            let mut rows = db.scopes(run.id, request.problems_only, pager.after.number, pager.limit())?;
            let next_page_token = pager.cut(&mut rows, |row| Cursor::number(row.ordinal));
            let scopes =
                rows.iter().map(|row| Scope::decode(row.body.as_slice())).collect::<Result<_, _>>()?;
            Ok(ListRunScopesResponse { scopes, next_page_token })
        })
        .await
    }
}
