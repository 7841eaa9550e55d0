//! What a store needs once a backup's rows are in it.

use diesel::prelude::*;

use crate::{
    Id, Result, Tx,
    storage::{DiscardedFolder, discarded_folders},
    tables::{changes, objects},
};

/// The old store may have gone on after the backup, and the world remembers its numbers: a Delta log
/// skips a write whose run is not the newest, and a webhook's receiver one whose sequence it has seen.
const NUMBERS_SKIPPED: usize = 1_000_000;

impl Tx {
    /// Upgrades the tables, and frees all that the old store's servers held.
    pub fn take_over_loaded_rows(&mut self) -> Result<()> {
        self.migrate()?;
        self.file_all_native_keys()?;
        for counter in ["id", "change", "run"] {
            self.advance(counter, NUMBERS_SKIPPED)?;
        }
        self.execute(
            "UPDATE runs SET lease_expiry = 0 WHERE active_item_id IS NOT NULL;
             UPDATE webhooks SET lease_expiry = 0;
             UPDATE unsettled_writes SET due_time = 0",
        )
    }

    /// Of every metalake, in order.
    pub fn all_object_ids_after(&mut self, id: Id, limit: i64) -> Result<Vec<Id>> {
        let page = objects::table.filter(objects::id.gt(id)).order(objects::id).limit(limit);
        on_db!(self, |c| page.select(objects::id).load(c))
    }

    /// The definitions that the change log keeps, each with its sequence, in order.
    pub fn logged_definitions_after(&mut self, sequence: i64, limit: i64) -> Result<Vec<(i64, Vec<u8>)>> {
        on_db!(self, |c| changes::table
            .filter(changes::sequence.gt(sequence))
            .filter(changes::previous.is_not_null())
            .order(changes::sequence)
            .limit(limit)
            .select((changes::sequence, changes::previous.assume_not_null()))
            .load(c))
    }

    pub fn replace_logged_definition(&mut self, sequence: i64, body: &[u8]) -> Result<()> {
        on_db!(self, |c| diesel::update(changes::table.find(sequence))
            .set(changes::previous.eq(Some(body)))
            .execute(c))
        .map(drop)
    }

    pub fn all_discarded_folders(&mut self) -> Result<Vec<DiscardedFolder>> {
        on_db!(self, |c| discarded_folders::table.load(c))
    }
}
