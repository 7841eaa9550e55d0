//! Finding objects by the hash of their native id.
//!
//! PostgreSQL has a plain index. SQLite writes whole pages at each commit, and in a large index every
//! hash of a batch falls on another page. So there a new key waits among the few that are not filed yet,
//! and is filed later together with its neighbours.

use diesel::{dsl::sql, prelude::*, sql_types::Bool};

use crate::{Id, Object, Result, Tx, prepared::Keyed, tables::objects};

/// The keys are cut into this many ranges, which are filed in turn.
const RANGES: i64 = 32;
const IDS_A_TURN: Id = 1024;

diesel::table! {
    native_keys (is_filed, native_key, object_id) {
        is_filed -> Bool,
        native_key -> BigInt,
        object_id -> BigInt,
    }
}

diesel::allow_tables_to_appear_in_same_query!(native_keys, objects);

/// The least and the greatest key of the range whose turn it is.
fn range_of(turn: i64) -> [i64; 2] {
    let shift = i64::BITS - RANGES.ilog2();
    let least = (turn % RANGES) << shift;
    [least, least | ((1 << shift) - 1)]
}

impl Tx {
    /// In any state and any metalake. Hashes can collide, so compare what they stand for.
    pub fn objects_by_native_key(&mut self, keys: &[i64]) -> Result<Vec<Object>> {
        if !self.is_sqlite() {
            let indexed = objects::table.filter(sql::<Bool>("native_key <> 0"));
            return on_db!(self, |c| indexed.clone().filter(objects::native_key.among(keys)).load(c));
        }
        let ids = native_keys::table
            .filter(native_keys::is_filed.among(&[false, true]))
            .filter(native_keys::native_key.among(keys))
            .select(native_keys::object_id);
        on_db!(self, |c| objects::table.filter(objects::id.eq_any(ids)).load(c))
    }

    /// For rows that were just inserted.
    pub(crate) fn add_native_keys(&mut self, rows: &[Object]) -> Result<()> {
        if !self.is_sqlite() {
            return Ok(());
        }
        for row in rows {
            self.add_native_key(row)?;
            if row.id % IDS_A_TURN == 0 {
                self.file_native_keys(range_of(row.id / IDS_A_TURN))?;
            }
        }
        Ok(())
    }

    /// For a row that is about to be updated to this.
    pub(crate) fn change_native_key(&mut self, row: &Object) -> Result<()> {
        if !self.is_sqlite() {
            return Ok(());
        }
        let stored = objects::table.find(row.id).select(objects::native_key);
        if on_db!(self, |c| stored.first::<i64>(c).optional())?.is_some_and(|key| key != row.native_key) {
            self.purge_native_keys(&[row.id])?;
            self.add_native_key(row)?;
        }
        Ok(())
    }

    /// For rows that are about to be deleted.
    pub(crate) fn purge_native_keys(&mut self, ids: &[Id]) -> Result<()> {
        const PURGE: &str = "DELETE FROM native_keys WHERE is_filed IN (false, true) AND object_id = ?
            AND native_key = (SELECT native_key FROM objects WHERE id = ?)";
        if !self.is_sqlite() {
            return Ok(());
        }
        ids.iter().try_for_each(|&id| self.execute_with(PURGE, [id, id]))
    }

    /// For a store that was filled from a backup.
    pub(crate) fn file_all_native_keys(&mut self) -> Result<()> {
        if !self.is_sqlite() {
            return Ok(());
        }
        self.execute(
            "INSERT OR IGNORE INTO native_keys
             SELECT true, native_key, id FROM objects WHERE native_key <> 0 ORDER BY native_key",
        )
    }

    fn add_native_key(&mut self, row: &Object) -> Result<()> {
        if row.native_key == 0 {
            return Ok(());
        }
        self.execute_with("INSERT INTO native_keys VALUES (false, ?, ?)", [row.native_key, row.id])
    }

    fn file_native_keys(&mut self, range: [i64; 2]) -> Result<()> {
        // A statement that cannot fail half way keeps no journal, and does not make FTS5 flush a segment.
        const FILE: &str = "INSERT OR IGNORE INTO native_keys SELECT true, native_key, object_id
            FROM native_keys WHERE is_filed = false AND native_key BETWEEN ? AND ?";
        const CLEAR: &str = "DELETE FROM native_keys WHERE is_filed = false AND native_key BETWEEN ? AND ?";
        self.execute_with(FILE, range)?;
        self.execute_with(CLEAR, range)
    }
}
