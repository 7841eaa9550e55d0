//! The change log.

use diesel::prelude::*;

use crate::{Id, Result, Tx, tables::changes};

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

    /// Deletes up to `limit` of the oldest changes that were made before `time`, and says how many.
    pub fn prune_changes(&mut self, time: i64, limit: i64) -> Result<usize> {
        let oldest = changes::table
            .select((changes::sequence, changes::change_time))
            .order(changes::sequence)
            .limit(limit);
        let oldest: Vec<(i64, i64)> = on_db!(self, |c| oldest.load(c))?;
        let Some((last, _)) = oldest.iter().take_while(|(_, made)| *made < time).last() else { return Ok(0) };
        on_db!(self, |c| diesel::delete(changes::table.filter(changes::sequence.le(last))).execute(c))
    }
}
