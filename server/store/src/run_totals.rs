//! How many runs each item has had.

use diesel::prelude::*;

use crate::{Id, Result, Tx, prepared::Keyed};

diesel::table! {
    run_totals (item_id) {
        item_id -> BigInt,
        metalake_id -> BigInt,
        total -> BigInt,
        succeeded -> BigInt,
        failed -> BigInt,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = run_totals, treat_none_as_default_value = false)]
pub struct RunTotals {
    pub item_id: Id,
    pub metalake_id: Id,
    pub total: i64,
    pub succeeded: i64,
    pub failed: i64,
}

impl Tx {
    pub fn run_totals_of(&mut self, item_id: Id) -> Result<Option<RunTotals>> {
        on_db!(self, |c| run_totals::table.find(item_id).first(c).optional())
    }

    pub fn run_totals_in(&mut self, metalake_id: Id) -> Result<Vec<RunTotals>> {
        on_db!(self, |c| run_totals::table.filter(run_totals::metalake_id.eq(metalake_id)).load(c))
    }

    pub fn add_run_totals(&mut self, more: RunTotals) -> Result<()> {
        let sums = (
            run_totals::total.eq(run_totals::total + more.total),
            run_totals::succeeded.eq(run_totals::succeeded + more.succeeded),
            run_totals::failed.eq(run_totals::failed + more.failed),
        );
        let updated =
            on_db!(self, |c| diesel::update(run_totals::table.find(more.item_id)).set(sums).execute(c))?;
        if updated == 0 { insert_rows!(self, run_totals::table, std::slice::from_ref(&more)) } else { Ok(()) }
    }

    pub(crate) fn purge_run_totals(&mut self, item_ids: &[Id]) -> Result<()> {
        let rows = run_totals::table.filter(run_totals::item_id.among(item_ids));
        on_db!(self, |c| diesel::delete(rows).execute(c)).map(drop)
    }

    pub fn purge_run_totals_of_metalake(&mut self, id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(run_totals::table.filter(run_totals::metalake_id.eq(id))).execute(c))
            .map(drop)
    }
}
