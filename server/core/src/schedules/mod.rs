//! Schedules as callers see them.

mod fire;
mod save;
mod timetable;
mod triggers;

use prost::Message;
use prost_types::FieldMask;
use save::check_etag;
pub(crate) use save::check_schedule;
use tarn_proto::{
    DeleteScheduleRequest, GetScheduleRequest, ListSchedulesRequest, ListSchedulesResponse,
    PauseScheduleRequest, ResumeScheduleRequest, Schedule, UpdateScheduleRequest, schedule::Cadence, time,
};
use tarn_store::{Id, MAX_KEYS, schedules::ScheduleRow};
use timetable::Timetable;

use crate::{
    Caller, Code, Core, Error, Result,
    access::Rights,
    db::Db,
    items::{Item, SeenItems, may_run},
    paging::{Cursor, Pager},
};

const NAME_SUFFIX: &str = "/schedule";
const NEXT_TIMES_SHOWN: usize = 5;

fn etag_of(row: &ScheduleRow) -> String {
    format!("{}-{}", row.item_id, row.version)
}

fn present(db: &mut Db<'_>, rights: &Rights, item: &Item, row: &ScheduleRow) -> Result<Schedule> {
    let mut schedule = Schedule::decode(row.body.as_slice())?;
    db.name_watched(rights, item.id, &mut schedule)?;
    let timetable = Timetable::of(&schedule)?;
    let slots = timetable.upcoming(row.due_time, time::now_millis());
    let next_times = slots.take(NEXT_TIMES_SHOWN).map(time::from_millis).collect();
    Ok(Schedule {
        name: format!("{}{NAME_SUFFIX}", item.name),
        next_times,
        last_slot_time: row.last_slot_time.map(time::from_millis),
        etag: etag_of(row),
        ..schedule
    })
}

/// The slots that a schedule would begin with if it were set now. None if it is not valid.
pub(crate) fn first_times(schedule: &Schedule) -> Vec<prost_types::Timestamp> {
    let Ok(timetable) = Timetable::of(schedule) else { return Vec::new() };
    let now = time::now_millis();
    timetable.upcoming(timetable.first(now), now).take(NEXT_TIMES_SHOWN).map(time::from_millis).collect()
}

fn no_schedule(item: &Item) -> Error {
    let message = format!("{} has no schedule; give it one with `tarn schedule set`", item.words());
    Error::missing(message)
}

/// Copies the fields that the mask names. Without a mask, it copies those that are set.
fn apply_mask(mut schedule: Schedule, given: &Schedule, mask: Option<FieldMask>) -> Result<Schedule> {
    let field_of = |cadence: &Option<Cadence>| {
        cadence.as_ref().map(|cadence| match cadence {
            Cadence::Interval(_) => "interval",
            Cadence::Cron(_) => "cron",
            Cadence::Preset(_) => "preset",
            Cadence::OnUpdate(_) => "on_update",
            Cadence::OnAll(_) => "on_all",
        })
    };
    let mask = mask.unwrap_or_default();
    let mut paths: Vec<&str> = mask.paths.iter().map(String::as_str).collect();
    if paths.is_empty() {
        paths.extend(field_of(&given.cadence));
        paths.extend((!given.time_zone.is_empty()).then_some("time_zone"));
        paths.push("paused");
    }
    for path in paths {
        match path {
            "*" => schedule = given.clone(),
            "time_zone" => schedule.time_zone.clone_from(&given.time_zone),
            "paused" => schedule.paused = given.paused,
            _ if field_of(&given.cadence) == Some(path) => schedule.cadence.clone_from(&given.cadence),
            _ if field_of(&schedule.cadence) == Some(path) => schedule.cadence = None,
            "interval" | "cron" | "preset" | "on_update" | "on_all" => {}
            _ => {
                let problem =
                    "only interval, cron, preset, on_update, on_all, time_zone and paused can be updated";
                return Err(Error::invalid("update_mask", problem));
            }
        }
    }
    Ok(schedule)
}

/// The name of the item that a schedule's name belongs to.
fn item_name(name: &str) -> Result<&str> {
    name.strip_suffix(NAME_SUFFIX).ok_or_else(|| {
        let message = "a schedule's name is its item's, followed by /schedule";
        Error::new(Code::InvalidArgument, "INVALID_NAME", message)
    })
}

impl Db<'_> {
    /// In order of item id, and at most `most`.
    pub fn seen_schedules(
        &mut self,
        metalake_id: Id,
        items: &mut SeenItems<'_>,
        after: Id,
        most: usize,
    ) -> Result<Vec<(Item, ScheduleRow)>> {
        let (mut seen, mut position) = (Vec::new(), Some(after));
        while let Some(after) = position.filter(|_| seen.len() < most) {
            let rows = self.schedule_rows(metalake_id, after, MAX_KEYS as i64)?;
            position = rows.last().filter(|_| rows.len() == MAX_KEYS).map(|row| row.item_id);
            for row in rows {
                if seen.len() < most
                    && let Some(item) = items.get(self, row.item_id)?
                {
                    seen.push((item.clone(), row));
                }
            }
        }
        Ok(seen)
    }
}

impl Core {
    pub async fn list_schedules(
        &self,
        caller: Caller,
        request: ListSchedulesRequest,
    ) -> Result<ListSchedulesResponse> {
        self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let pager = Pager::new(("schedules", metalake.id), request.page_size, &request.page_token)?;
            let rights = db.rights(&caller, metalake.id)?;
            let mut items = SeenItems::new(&rights);
            let mut seen = db.seen_schedules(metalake.id, &mut items, pager.after.number, pager.size + 1)?;
            let next_page_token = pager.cut(&mut seen, |(item, _)| Cursor::number(item.id));
            let schedules =
                seen.iter().map(|(item, row)| present(db, &rights, item, row)).collect::<Result<_>>()?;
            Ok(ListSchedulesResponse { schedules, next_page_token })
        })
        .await
    }

    pub async fn get_schedule(&self, caller: Caller, request: GetScheduleRequest) -> Result<Schedule> {
        self.read(move |db| {
            let item = db.checked_item(&caller, item_name(&request.name)?, Rights::require_sight)?;
            let row = db.schedule_row(item.id)?.ok_or_else(|| no_schedule(&item))?;
            let rights = db.rights(&caller, item.metalake_id)?;
            present(db, &rights, &item, &row)
        })
        .await
    }

    pub async fn update_schedule(&self, caller: Caller, request: UpdateScheduleRequest) -> Result<Schedule> {
        let UpdateScheduleRequest { schedule, update_mask, allow_missing } = request;
        let given = schedule.unwrap_or_default();
        self.write(move |db| {
            let item = db.checked_item(&caller, item_name(&given.name)?, may_run)?;
            let old = db.schedule_row(item.id)?;
            let mut schedule = match &old {
                Some(row) => apply_mask(Schedule::decode(row.body.as_slice())?, &given, update_mask)?,
                None if allow_missing => given.clone(),
                None => return Err(no_schedule(&item)),
            };
            check_etag(&item, old.as_ref(), &given.etag)?;
            // Otherwise the cadence is the stored one, which has ids already.
            if schedule.cadence == given.cadence {
                db.identify_watched(&caller, &item, &mut schedule)?;
            }
            let row = db.save_schedule(&caller, &item, old, schedule, false)?;
            let rights = db.rights(&caller, item.metalake_id)?;
            present(db, &rights, &item, &row)
        })
        .await
    }

    pub async fn pause_schedule(&self, caller: Caller, request: PauseScheduleRequest) -> Result<Schedule> {
        self.update_schedule(caller, pause_update(request.name, request.etag, true)).await
    }

    pub async fn resume_schedule(&self, caller: Caller, request: ResumeScheduleRequest) -> Result<Schedule> {
        self.update_schedule(caller, pause_update(request.name, request.etag, false)).await
    }

    pub async fn delete_schedule(&self, caller: Caller, request: DeleteScheduleRequest) -> Result<()> {
        self.write(move |db| {
            let item = db.checked_item(&caller, item_name(&request.name)?, may_run)?;
            let row = db.schedule_row(item.id)?.ok_or_else(|| no_schedule(&item))?;
            check_etag(&item, Some(&row), &request.etag)?;
            db.remove_schedule(&caller, &item)
        })
        .await
    }
}

fn pause_update(name: String, etag: String, paused: bool) -> UpdateScheduleRequest {
    let schedule = Schedule { name, etag, paused: Some(paused), ..Schedule::default() };
    UpdateScheduleRequest { schedule: Some(schedule), ..UpdateScheduleRequest::default() }
}
