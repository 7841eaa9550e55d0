//! What probes and metrics ask of the store.

use diesel::prelude::*;

use crate::{
    Result, Tx,
    tables::{claims, runs},
};

/// The work that waits, over all metalakes.
pub struct Backlog {
    pub queued_runs: i64,
    pub running_runs: i64,
    pub held_removals: i64,
}

impl Tx {
    pub fn backlog(&mut self, now: i64) -> Result<Backlog> {
        let active = runs::table.filter(runs::active_item_id.gt(0)).select(runs::lease_expiry);
        let expiries: Vec<i64> = on_db!(self, |c| active.load(c))?;
        let queued_runs = expiries.iter().filter(|expiry| **expiry < now).count() as i64;
        // Whatever is held was missed, and only that has an index.
        let held = claims::table
            .filter(claims::missed_by_run.is_not_null())
            .filter(claims::held_by_run.is_not_null());
        let held_removals: i64 = on_db!(self, |c| held.count().get_result(c))?;
        Ok(Backlog { queued_runs, running_runs: expiries.len() as i64 - queued_runs, held_removals })
    }

    /// Writes 1 MiB that does not compress, since a small write can fit in what a full disk has already given.
    pub(crate) fn put_ballast(&mut self) -> Result<()> {
        let text = if self.is_sqlite() {
            "hex(randomblob(524288))"
        } else {
            "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 32768))"
        };
        self.drop_ballast()?;
        self.execute(&format!("INSERT INTO meta (key, value) VALUES ('ballast', {text})"))
    }

    pub(crate) fn drop_ballast(&mut self) -> Result<()> {
        self.execute("DELETE FROM meta WHERE key = 'ballast'")
    }
}
