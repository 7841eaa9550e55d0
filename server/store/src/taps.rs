//! What tests and runs leave of a tap.

use diesel::prelude::*;

use crate::{Id, Result, Tx};

diesel::table! {
    tap_states (tap_id) {
        tap_id -> BigInt,
        metalake_id -> BigInt,
        body -> Binary,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = tap_states, treat_none_as_default_value = false)]
pub struct TapStateRow {
    pub tap_id: Id,
    pub metalake_id: Id,
    /// Encrypted.
    pub body: Vec<u8>,
}

impl Tx {
    pub fn tap_state_row(&mut self, tap_id: Id) -> Result<Option<TapStateRow>> {
        on_db!(self, |c| tap_states::table.find(tap_id).first(c).optional())
    }

    pub(crate) fn tap_state_rows_after(&mut self, tap_id: Id, limit: i64) -> Result<Vec<TapStateRow>> {
        let page = tap_states::table.filter(tap_states::tap_id.gt(tap_id)).order(tap_states::tap_id);
        on_db!(self, |c| page.limit(limit).load(c))
    }

    pub fn put_tap_state_row(&mut self, row: &TapStateRow) -> Result<()> {
        self.purge_tap_state(row.tap_id)?;
        insert_rows!(self, tap_states::table, std::slice::from_ref(row))
    }

    pub fn purge_tap_state(&mut self, tap_id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(tap_states::table.find(tap_id)).execute(c)).map(drop)
    }

    pub fn purge_tap_states_of_metalake(&mut self, id: Id) -> Result<()> {
        let rows = tap_states::table.filter(tap_states::metalake_id.eq(id));
        on_db!(self, |c| diesel::delete(rows).execute(c)).map(drop)
    }
}
