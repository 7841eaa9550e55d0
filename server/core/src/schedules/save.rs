//! Checking, storing and removing an item's schedule.

use prost::Message;
use tarn_proto::{Audit, ChangeType, Schedule, time};
use tarn_store::{ChangeRow, schedules::ScheduleRow};

use super::{etag_of, present, timetable::Timetable, triggers::check_tables};
use crate::{Caller, Error, Result, access::Rights, db::Db, items::Item};

/// Its violations are under `schedule.`.
pub(crate) fn check_schedule(schedule: &Schedule) -> Result<()> {
    let check = |timetable: Timetable| match timetable.first(time::now_millis()) {
        Some(_) => Ok(()),
        None if matches!(timetable, Timetable::Untimed) => check_tables(schedule),
        None => Err(Error::invalid("cron", "the cron expression matches no time to come")),
    };
    Timetable::of(schedule).and_then(check).map_err(|error| error.within("schedule"))
}

/// An empty etag matches any.
pub(super) fn check_etag(item: &Item, row: Option<&ScheduleRow>, etag: &str) -> Result<()> {
    if etag.is_empty() || row.is_some_and(|row| etag_of(row) == etag) {
        return Ok(());
    }
    Err(Error::stale(&format!("the schedule of {}", item.full_name)))
}

impl Db<'_> {
    /// The schedule, if it was set through the item.
    pub fn schedule_of_item(&mut self, rights: &Rights, item: &Item) -> Result<Option<Schedule>> {
        let row = self.schedule_row(item.id)?.filter(|row| row.is_from_item);
        row.map(|row| present(self, rights, item, &row)).transpose()
    }

    /// The schedule, however it was set.
    pub fn any_schedule_of(&mut self, rights: &Rights, item: &Item) -> Result<Option<Schedule>> {
        self.schedule_row(item.id)?.map(|row| present(self, rights, item, &row)).transpose()
    }

    /// `None` removes a schedule only if it was set through the item, which must be saved already.
    pub fn set_schedule_of_item(
        &mut self,
        caller: &Caller,
        item: &Item,
        given: Option<Schedule>,
    ) -> Result<()> {
        let old = self.schedule_row(item.id)?;
        match given {
            Some(mut given) => {
                // A copy of another item brings that one's etag, and overwrites nothing.
                if old.is_some() {
                    check_etag(item, old.as_ref(), &given.etag)?;
                }
                self.identify_watched(caller, item, &mut given)?;
                self.save_schedule(caller, item, old, given, true).map(drop)
            }
            None if old.is_some_and(|row| row.is_from_item) => self.remove_schedule(caller, item),
            None => Ok(()),
        }
    }

    /// For an item that is disabled, or has just been enabled: the slots and updates in between do not count,
    /// as in a pause.
    pub fn rearm_schedule(&mut self, item: &Item) -> Result<()> {
        let Some(row) = self.schedule_row(item.id)? else { return Ok(()) };
        self.replace_triggers(item.id, &[])?;
        let due_time = self.arm(item, &Schedule::decode(row.body.as_slice())?)?;
        Ok(self.put_schedule(&ScheduleRow { due_time, ..row })?)
    }

    /// Watches a stored schedule's tables, and gives its next slot.
    fn arm(&mut self, item: &Item, schedule: &Schedule) -> Result<Option<i64>> {
        if schedule.paused() || !item.is_enabled(self)? {
            self.replace_triggers(item.id, &[])?;
            return Ok(None);
        }
        Ok(self.watch_tables(item, schedule)?.or(Timetable::of(schedule)?.first(time::now_millis())))
    }

    /// Saving the same times again keeps the slot that is due, so that a file which is applied more
    /// often than its interval still fires. `given` has the tables that it watches by id.
    pub(super) fn save_schedule(
        &mut self,
        caller: &Caller,
        item: &Item,
        old: Option<ScheduleRow>,
        given: Schedule,
        is_from_item: bool,
    ) -> Result<ScheduleRow> {
        let change = if old.is_some() { ChangeType::Altered } else { ChangeType::Added };
        let mut row = old.unwrap_or_else(|| ScheduleRow {
            item_id: item.id,
            metalake_id: item.metalake_id,
            ..ScheduleRow::default()
        });
        let before = Schedule::decode(row.body.as_slice())?;
        let mut schedule = Schedule {
            cadence: given.cadence,
            time_zone: given.time_zone,
            paused: Some(given.paused.unwrap_or(before.paused())),
            audit: before.audit.clone(),
            ..Schedule::default()
        };
        let has_new_times = change == ChangeType::Added
            || schedule.cadence != before.cadence
            || schedule.time_zone != before.time_zone;
        if has_new_times {
            check_schedule(&schedule)?;
        }
        if has_new_times || schedule.paused != before.paused {
            item.check_schedule(self, !schedule.paused())?;
        }
        // A pause alone does not take a schedule away from its item.
        row.is_from_item = is_from_item || (row.is_from_item && !has_new_times);
        if schedule != before {
            let (by, now) = (caller.name(), Some(time::now()));
            let created = Audit { creator: by.into(), create_time: now, ..Audit::default() };
            let audit = before.audit.unwrap_or(created);
            schedule.audit = Some(Audit { updater: by.into(), update_time: now, ..audit });
            row.due_time = self.arm(item, &schedule)?;
            // An id, so that the etag of a deleted schedule never matches its successor.
            row.version = self.new_ids(1)?;
            row.body = schedule.encode_to_vec();
            self.log_schedule(caller, item, change)?;
        }
        self.put_schedule(&row)?;
        Ok(row)
    }

    pub fn remove_schedule(&mut self, caller: &Caller, item: &Item) -> Result<()> {
        self.purge_schedule(item.id)?;
        self.log_schedule(caller, item, ChangeType::Removed)
    }

    fn log_schedule(&mut self, caller: &Caller, item: &Item, change: ChangeType) -> Result<()> {
        Ok(self.append_changes(vec![ChangeRow {
            metalake_id: item.metalake_id,
            change_time: time::now_millis(),
            change_type: change.into(),
            kind: "schedule".into(),
            object_id: item.id,
            full_name: item.full_name.clone(),
            actor: caller.name().into(),
            ..ChangeRow::default()
        }])?)
    }
}
