//! The change log.

use diesel::prelude::*;

use crate::{
    Id, Result, Tx,
    tables::{changes, counters},
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = changes, treat_none_as_default_value = false)]
pub struct ChangeRow {
    /// Given when the change is appended.
    pub sequence: i64,
    pub metalake_id: Id,
    pub change_time: i64,
    pub change_type: i32,
    pub kind: String,
    pub object_id: Id,
    pub full_name: String,
    pub actor: String,
    pub run_id: Option<Id>,
    /// The definition that the change replaced.
    pub previous: Option<Vec<u8>>,
    /// Set for a rename.
    pub previous_full_name: String,
}

impl Tx {
    pub fn append_changes(&mut self, mut rows: Vec<ChangeRow>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let first = self.advance("change", rows.len())?;
        rows.iter_mut().zip(first..).for_each(|(row, sequence)| row.sequence = sequence);
        insert_rows!(self, changes::table, rows)
    }

    pub fn changes(&mut self, metalake_id: Id, after: i64, limit: i64) -> Result<Vec<ChangeRow>> {
        let later =
            changes::table.filter(changes::metalake_id.eq(metalake_id)).filter(changes::sequence.gt(after));
        on_db!(self, |c| later.order(changes::sequence).limit(limit).load(c))
    }

    /// The sequence of the newest change of any metalake, even if it is no longer kept.
    pub fn last_sequence(&mut self) -> Result<i64> {
        on_db!(self, |c| counters::table.find("change").select(counters::value).first(c))
    }
}
