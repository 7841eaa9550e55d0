//! Turning slots into runs.

use std::time::Duration;

use prost::Message;
use tarn_proto::{AuditOutcome, Run, Schedule, Trigger, time};
use tarn_store::{Id, schedules::ScheduleRow};

use super::{timetable::Timetable, triggers::watched};
use crate::{Caller, Core, Result, db::Db, items::Item};

/// Well under the shortest interval, so that no slot is passed over for want of looking.
const POLL_EVERY: Duration = Duration::from_millis(400);

impl Db<'_> {
    /// The item, if a run of it has nothing to wait for.
    fn ready_item(&mut self, item_id: Id) -> Result<Option<Item>> {
        if self.active_run_of(item_id)?.is_some() {
            return Ok(None);
        }
        let Some(item) = self.item(item_id)? else { return Ok(None) };
        Ok((self.is_item_in_use(&item)? && item.is_enabled(self)?).then_some(item))
    }

    /// The items whose slot has come and has nothing to wait for.
    fn items_to_fire(&mut self) -> Result<Vec<Id>> {
        let mut ready = Vec::new();
        for item_id in self.due_schedules(time::now_millis())? {
            ready.extend(self.ready_item(item_id)?.map(|item| item.id));
        }
        Ok(ready)
    }

    /// Checks all again, since another replica may have come first. Writes are serialised and the
    /// row moves on together with the run that is queued, so only one finds the slot due.
    fn fire_slot(&mut self, item_id: Id) -> Result<bool> {
        let now = time::now_millis();
        let Some(row) = self.schedule_row(item_id)? else { return Ok(false) };
        let Some(slot) = row.due_time.filter(|slot| *slot <= now) else { return Ok(false) };
        let Some(item) = self.ready_item(item_id)? else { return Ok(false) };
        let schedule = Schedule::decode(row.body.as_slice())?;
        let due_time = Timetable::of(&schedule)?.next(slot, now);
        self.put_schedule(&ScheduleRow { due_time, last_slot_time: Some(slot), ..row })?;
        let run = match watched(&schedule) {
            Some(_) => self.take_updates(item_id)?,
            None => Run { trigger: Trigger::Schedule.into(), ..Run::default() },
        };
        let run = Run { slot_time: Some(time::from_millis(slot)), ..run };
        let creator = Caller::trusted(schedule.audit.unwrap_or_default().updater);
        let detail = format!("run {}, by its schedule", self.queue_item(&creator, &item, run)?.id);
        self.audit_item(item_id, creator.name(), "StartRun", AuditOutcome::Succeeded, detail)?;
        Ok(true)
    }
}

impl Core {
    pub(crate) async fn fire_schedules(self) {
        while !self.stopping.is_cancelled() {
            // A read first, so that an idle replica never takes the write lock.
            match self.read(|db| db.items_to_fire()).await {
                Ok(items) => self.fire_slots(items).await,
                Err(error) => tracing::warn!(%error, "cannot look for schedules"),
            }
            self.stopping.run_until_cancelled(tokio::time::sleep(POLL_EVERY)).await;
        }
    }

    /// A transaction each, so that one that fails does not hold back the others.
    async fn fire_slots(&self, items: Vec<Id>) {
        for item_id in items {
            if self.stopping.is_cancelled() {
                return;
            }
            match self.write(move |db| db.fire_slot(item_id)).await {
                Ok(true) => self.run_changes.send_replace(()),
                Ok(false) => {}
                Err(error) => tracing::warn!(%error, item_id, "cannot start a scheduled run"),
            }
        }
    }
}
