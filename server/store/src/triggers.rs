//! The tables that schedules watch, and their updates that have not started a run yet.

use diesel::prelude::*;

use crate::{Id, Result, Tx, prepared::Keyed};

diesel::table! {
    table_triggers (item_id, table_id) {
        item_id -> BigInt,
        table_id -> BigInt,
        metalake_id -> BigInt,
        update_time -> Nullable<BigInt>,
        item_chain -> Binary,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = table_triggers, treat_none_as_default_value = false)]
pub struct TriggerRow {
    pub item_id: Id,
    pub table_id: Id,
    pub metalake_id: Id,
    /// The first update that is waiting, if one is.
    pub update_time: Option<i64>,
    /// The items whose runs led to it.
    pub item_chain: Vec<u8>,
}

impl Tx {
    /// In order of table id.
    pub fn triggers_of(&mut self, item_id: Id) -> Result<Vec<TriggerRow>> {
        let rows = table_triggers::table.filter(table_triggers::item_id.eq(item_id));
        on_db!(self, |c| rows.order(table_triggers::table_id).load(c))
    }

    pub fn items_watching(&mut self, table_id: Id) -> Result<Vec<Id>> {
        let rows = table_triggers::table.filter(table_triggers::table_id.eq(table_id));
        on_db!(self, |c| rows.select(table_triggers::item_id).load(c))
    }

    pub fn replace_triggers(&mut self, item_id: Id, rows: &[TriggerRow]) -> Result<()> {
        self.purge_triggers(&[item_id])?;
        insert_rows!(self, table_triggers::table, rows)
    }

    pub(crate) fn purge_triggers(&mut self, item_ids: &[Id]) -> Result<()> {
        let rows = table_triggers::table.filter(table_triggers::item_id.among(item_ids));
        on_db!(self, |c| diesel::delete(rows).execute(c)).map(drop)
    }

    pub(crate) fn purge_triggers_of_metalake(&mut self, id: Id) -> Result<()> {
        let rows = table_triggers::table.filter(table_triggers::metalake_id.eq(id));
        on_db!(self, |c| diesel::delete(rows).execute(c)).map(drop)
    }
}
