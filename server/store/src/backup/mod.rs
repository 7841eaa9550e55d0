//! Reading a whole store at one moment, and filling an empty one, whichever database each is in.

mod restore;
mod rows;
mod schema;

use diesel::prelude::*;
pub use rows::Value;
pub use schema::{Column, Kind, Table, copied_tables};

use crate::{
    Error, Id, Location, Result, Tx,
    managed::managed_assets,
    prepared::Keyed,
    tables::{counters, shelf},
};

/// What a store that a server has used says of itself.
pub struct Identity {
    pub format: usize,
    pub key_fingerprint: String,
}

/// Where an entry is on a catalog's shelf.
#[derive(Queryable)]
pub struct ShelfKey {
    pub catalog_id: Id,
    pub folder: String,
    pub name: String,
}

impl Location {
    /// A transaction that sees the store as it is at its first query, until it is dropped. It holds up
    /// no writer and upgrades nothing. Blocks.
    pub fn snapshot(&self) -> Result<Tx> {
        let mut tx = self.connect()?;
        let begin = if tx.is_sqlite() { "BEGIN" } else { "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" };
        tx.execute(begin)?;
        tx.lift_time_limits()?;
        Ok(tx)
    }
}

impl Tx {
    /// For a transaction that stays open while files are copied.
    pub fn lift_time_limits(&mut self) -> Result<()> {
        if self.is_sqlite() {
            return Ok(());
        }
        self.execute("SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0")
    }

    /// Nothing if the store is empty: a server's first write names its key.
    pub fn identity(&mut self) -> Result<Option<Identity>> {
        if !self.has_meta_table()? {
            return Ok(None);
        }
        let Some(key_fingerprint) = self.key_fingerprint()? else { return Ok(None) };
        let format = self.meta("format")?.and_then(|text| text.parse().ok()).filter(|format| *format > 0);
        let format = format.ok_or_else(|| Error::Damaged("it does not say which format it has".into()))?;
        Ok(Some(Identity { format, key_fingerprint }))
    }

    /// Whatever is given an id from here on gets a higher one.
    pub fn last_given_id(&mut self) -> Result<Id> {
        on_db!(self, |c| counters::table.find("id").select(counters::value).first(c))
    }

    /// Of every metalake.
    pub fn all_managed_ids(&mut self, kinds: &[i32]) -> Result<Vec<Id>> {
        on_db!(self, |c| managed_assets::table
            .filter(managed_assets::kind.among(kinds))
            .select(managed_assets::object_id)
            .load(c))
    }

    /// The entries that are named by an absolute path, which is how filesets claim folders on the disk.
    pub fn shelved_paths(&mut self) -> Result<Vec<ShelfKey>> {
        // '0' is the character after '/'.
        on_db!(self, |c| shelf::table
            .filter(shelf::name.ge("/"))
            .filter(shelf::name.lt("0"))
            .select((shelf::catalog_id, shelf::folder, shelf::name))
            .load(c))
    }
}
