//! One replica's hold on a run.

use prost::Message;
use tarn_proto::{Run, RunState, Scope, ScopeLevel, ScopeOutcome, time};
use tarn_store::{Id, RunRow};

use super::cause_of;
use crate::{Code, Error, Result, db::Db, discovery::scope_rows, items::ItemKind};

/// A run that keeps losing its holder may be what kills them.
const MOST_HOLDERS: i64 = 10;

#[derive(Clone, Copy)]
pub(crate) struct Lease {
    pub run_id: Id,
    pub metalake_id: Id,
    pub item_id: Id,
    /// Objects with a higher id are new since the run started.
    pub last_object_id: Id,
    fence: i64,
}

pub(super) struct Claimed {
    pub kind: ItemKind,
    pub lease: Lease,
    pub run: Run,
    /// What earlier attempts finished.
    pub completed: Vec<Scope>,
}

impl Db<'_> {
    /// Until when a holder that says nothing is taken to be alive.
    pub fn lease_expiry(&self) -> i64 {
        time::now_millis() + self.core.options.lease.as_millis() as i64
    }

    /// Takes the oldest run that is queued, or whose holder has gone silent. Those that cannot be taken
    /// up are ended, and added to `ended`.
    pub(super) fn claim_run(&mut self, ended: &mut Vec<(ItemKind, Run)>) -> Result<Option<Claimed>> {
        while let Some(mut row) = self.claimable_run(time::now_millis())? {
            let Some(item) = self.item(row.item_id)? else {
                self.forget_item(row.item_id)?;
                continue;
            };
            let mut run = Run::decode(row.body.as_slice())?;
            let run = if row.cancel_requested {
                Run { state: RunState::Cancelled.into(), ..run }
            } else if row.fence >= MOST_HOLDERS {
                let message = format!("given up: the server that ran it stopped {MOST_HOLDERS} times");
                Run { state: RunState::Failed.into(), message, ..run }
            } else {
                match item.prepare(self, &mut run) {
                    Ok(keeps_scopes) => return self.take_up(item.kind, row, run, keeps_scopes).map(Some),
                    Err(error) if error.is_of_store() => return Err(error),
                    // Left in the queue, it would hold up every later run.
                    Err(error) => {
                        tracing::warn!(%error, id = row.id, "cannot start a run");
                        Run { state: RunState::Failed.into(), message: cause_of(error), ..run }
                    }
                }
            };
            self.end_run(&mut row, run.clone())?;
            ended.push((item.kind, run));
        }
        Ok(None)
    }

    pub(super) fn take_up(
        &mut self,
        kind: ItemKind,
        row: RunRow,
        earlier: Run,
        keeps_scopes: bool,
    ) -> Result<Claimed> {
        let completed = if keeps_scopes { self.completed_scopes(row.id)? } else { Vec::new() };
        self.delete_scopes(row.id)?;
        self.insert_scopes(&scope_rows(row.id, &completed, 0))?;

        let run = Run {
            state: RunState::Running.into(),
            message: String::new(),
            start_time: earlier.start_time.or(Some(time::now())),
            attempt: earlier.attempt + 1,
            ..earlier
        };
        let last_object_id = row.last_object_id.map_or_else(|| self.last_object_id(), Ok)?;
        let row = RunRow {
            last_object_id: Some(last_object_id),
            fence: row.fence + 1,
            lease_expiry: self.lease_expiry(),
            body: run.encode_to_vec(),
            ..row
        };
        self.update_run(&row)?;
        let RunRow { id: run_id, metalake_id, item_id, fence, .. } = row;
        let lease = Lease { run_id, metalake_id, item_id, last_object_id, fence };
        Ok(Claimed { kind, lease, run, completed })
    }

    /// The listings of schemas that need not be read again. Those above them lead to the rest.
    fn completed_scopes(&mut self, run_id: Id) -> Result<Vec<Scope>> {
        let rows = self.scopes(run_id, false, 0, i64::MAX)?;
        let mut scopes =
            rows.iter().map(|row| Scope::decode(row.body.as_slice())).collect::<Result<Vec<_>, _>>()?;
        scopes.retain(|scope| {
            scope.level() == ScopeLevel::Schema
                && scope.outcome() == ScopeOutcome::Complete
                && !scope.has_problem()
        });
        Ok(scopes)
    }

    /// The run's row, if this is still the lease that holds it.
    pub(super) fn held_run(&mut self, lease: Lease) -> Result<RunRow> {
        let held =
            self.run(lease.run_id)?.filter(|row| row.fence == lease.fence && row.active_item_id.is_some());
        held.ok_or_else(|| {
            Error::new(Code::Aborted, "LEASE_LOST", "the run was taken over, ended or deleted")
        })
    }

    /// Every write of a run starts with this.
    pub fn check_lease(&mut self, lease: Lease) -> Result<()> {
        if self.held_run(lease)?.cancel_requested {
            return Err(Error::new(Code::Aborted, "CANCELLED", "the run was cancelled"));
        }
        Ok(())
    }
}
