//! When items run by themselves.

use diesel::prelude::*;

use crate::{Id, Result, Tx, prepared::Keyed};

diesel::table! {
    schedules (item_id) {
        item_id -> BigInt,
        metalake_id -> BigInt,
        version -> BigInt,
        is_from_item -> Bool,
        due_time -> Nullable<BigInt>,
        last_slot_time -> Nullable<BigInt>,
        body -> Binary,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = schedules, primary_key(item_id))]
#[diesel(treat_none_as_default_value = false, treat_none_as_null = true)]
pub struct ScheduleRow {
    pub item_id: Id,
    pub metalake_id: Id,
    pub version: i64,
    /// Whether it was given as part of the item, and so goes when the item is saved without it.
    pub is_from_item: bool,
    /// The next slot. Unset while paused, and after the last one.
    pub due_time: Option<i64>,
    pub last_slot_time: Option<i64>,
    pub body: Vec<u8>,
}

impl Tx {
    pub fn schedule_row(&mut self, item_id: Id) -> Result<Option<ScheduleRow>> {
        on_db!(self, |c| schedules::table.find(item_id).first(c).optional())
    }

    /// In order of item id.
    pub fn schedule_rows(&mut self, metalake_id: Id, after: Id, limit: i64) -> Result<Vec<ScheduleRow>> {
        let page = schedules::table
            .filter(schedules::metalake_id.eq(metalake_id))
            .filter(schedules::item_id.gt(after))
            .order(schedules::item_id)
            .limit(limit);
        on_db!(self, |c| page.load(c))
    }

    /// The item of each schedule whose slot has come, longest waiting first.
    pub fn due_schedules(&mut self, now: i64) -> Result<Vec<Id>> {
        let due = schedules::table
            .filter(schedules::due_time.le(now))
            .order(schedules::due_time)
            .select(schedules::item_id);
        on_db!(self, |c| due.load(c))
    }

    pub fn put_schedule(&mut self, row: &ScheduleRow) -> Result<()> {
        let updated =
            on_db!(self, |c| diesel::update(schedules::table.find(row.item_id)).set(row).execute(c))?;
        if updated == 0 { insert_rows!(self, schedules::table, std::slice::from_ref(row)) } else { Ok(()) }
    }

    pub fn purge_schedule(&mut self, item_id: Id) -> Result<()> {
        self.purge_schedules(&[item_id])
    }

    pub(crate) fn purge_schedules(&mut self, item_ids: &[Id]) -> Result<()> {
        self.purge_triggers(item_ids)?;
        let rows = schedules::table.filter(schedules::item_id.among(item_ids));
        on_db!(self, |c| diesel::delete(rows).execute(c)).map(drop)
    }

    pub fn purge_schedules_of_metalake(&mut self, id: Id) -> Result<()> {
        self.purge_triggers_of_metalake(id)?;
        on_db!(self, |c| diesel::delete(schedules::table.filter(schedules::metalake_id.eq(id))).execute(c))
            .map(drop)
    }
}
