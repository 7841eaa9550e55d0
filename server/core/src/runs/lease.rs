//! One replica's hold on a run.

use prost::Message;
use tarn_proto::{Run, RunState, time};
use tarn_store::{Id, RunRow};

use crate::{Code, Error, Result, db::Db};

/// A run that keeps losing its holder may be what kills them.
const MOST_HOLDERS: i64 = 10;

#[derive(Clone, Copy)]
pub(crate) struct Lease {
    pub run_id: Id,
    pub metalake_id: Id,
    pub item_id: Id,
    fence: i64,
}

impl Db<'_> {
    pub(super) fn lease_expiry(&self) -> i64 {
        time::now_millis() + self.core.options.lease.as_millis() as i64
    }

    /// Takes the oldest run that is queued, or whose holder has gone silent. It starts over.
    pub(super) fn claim_run(&mut self) -> Result<Option<(Lease, Run)>> {
        while let Some(mut row) = self.claimable_run(time::now_millis())? {
            let run = Run::decode(row.body.as_slice())?;
            if row.cancel_requested {
                self.end_run(&mut row, Run { state: RunState::Cancelled.into(), ..run })?;
            } else if row.fence >= MOST_HOLDERS {
                let message = format!("given up: the server that ran it stopped {MOST_HOLDERS} times");
                self.end_run(&mut row, Run { state: RunState::Failed.into(), message, ..run })?;
            } else {
                let Run { item, creator, create_time, full, .. } = run;
                let run = Run {
                    item,
                    creator,
                    create_time,
                    full,
                    state: RunState::Running.into(),
                    start_time: Some(time::now()),
                    ..Run::default()
                };
                let row = RunRow {
                    fence: row.fence + 1,
                    lease_expiry: self.lease_expiry(),
                    body: run.encode_to_vec(),
                    ..row
                };
                self.update_run(&row)?;
                self.delete_scopes(row.id)?;
                return Ok(Some((
                    Lease {
                        run_id: row.id,
                        metalake_id: row.metalake_id,
                        item_id: row.item_id,
                        fence: row.fence,
                    },
                    run,
                )));
            }
        }
        Ok(None)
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
