//! How many runs items have had, and how they went.

use prost::Message;
use tarn_proto::{Run, RunStatistics};
use tarn_store::Id;

use super::state_word;
use crate::{Result, db::Db, items::SeenItems};

impl Db<'_> {
    /// Checks nothing.
    pub fn run_statistics(&mut self, item_id: Id) -> Result<RunStatistics> {
        let Some(totals) = self.run_totals_of(item_id)? else { return Ok(RunStatistics::default()) };
        let last = self.runs(totals.metalake_id, Some(item_id), Id::MAX, 1)?.pop();
        let run = last.as_ref().map(|row| Run::decode(row.body.as_slice())).transpose()?;
        Ok(RunStatistics {
            total: totals.total.unsigned_abs(),
            succeeded: totals.succeeded.unsigned_abs(),
            failed: totals.failed.unsigned_abs(),
            success_rate: totals.succeeded as f64 / (totals.succeeded + totals.failed).max(1) as f64,
            last_run_number: last.map_or(0, |row| row.id),
            last_run_state: run.as_ref().map(|run| state_word(run.state())).unwrap_or_default(),
            last_run_time: run.and_then(|run| run.create_time),
        })
    }

    pub fn count_runs(&mut self, metalake_id: Id, items: &mut SeenItems<'_>) -> Result<u64> {
        let mut count = 0;
        for totals in self.run_totals_in(metalake_id)? {
            if items.get(self, totals.item_id)?.is_some() {
                count += totals.total.unsigned_abs();
            }
        }
        Ok(count)
    }
}
