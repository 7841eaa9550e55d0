//! The entries of the change log that say what became of a name.

use diesel::{dsl::sql, prelude::*, sql_types::Bool};

use crate::{ChangeRow, Id, Result, Tx, prepared::Keyed, tables::changes};

impl Tx {
    /// An object's newest change that has one of these types.
    pub fn newest_change_among(&mut self, object_id: Id, types: &[i32]) -> Result<Option<ChangeRow>> {
        on_db!(self, |c| changes::table
            .filter(changes::object_id.eq(object_id))
            .filter(changes::change_type.among(types))
            .order(changes::sequence.desc())
            .first(c)
            .optional())
    }

    /// The renames of whatever had this name, newest first.
    pub fn renames_away_from(&mut self, metalake_id: Id, name: &str, limit: i64) -> Result<Vec<ChangeRow>> {
        on_db!(self, |c| changes::table
            .filter(sql::<Bool>("previous_full_name <> ''"))
            .filter(changes::metalake_id.eq(metalake_id))
            .filter(changes::previous_full_name.eq(name))
            .order(changes::sequence.desc())
            .limit(limit)
            .load(c))
    }
}
