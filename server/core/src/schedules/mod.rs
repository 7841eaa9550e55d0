//! Schedules as callers see them.

mod fire;
mod save;
mod timetable;

use prost::Message;
use prost_types::FieldMask;
use save::check_etag;
pub(crate) use save::check_schedule;
use tarn_proto::{
    DeleteScheduleRequest, GetScheduleRequest, ListSchedulesRequest, ListSchedulesResponse,
    PauseScheduleRequest, ResumeScheduleRequest, Schedule, UpdateScheduleRequest, names::Collection,
    schedule::Cadence, time,
};
use tarn_store::{MAX_KEYS, schedules::ScheduleRow};
use timetable::Timetable;

use crate::{
    Caller, Code, Core, Error, Result,
    ingestions::{SavedIngestion, place_of_item},
    paging::{Cursor, Pager},
    record::Record,
};

const NAME_SUFFIX: &str = "/schedule";
const NEXT_TIMES_SHOWN: usize = 5;

type Item = Record<SavedIngestion>;

fn etag_of(row: &ScheduleRow) -> String {
    format!("{}-{}", row.item_id, row.version)
}

fn present(metalake: &str, item: &str, row: &ScheduleRow) -> Result<Schedule> {
    let schedule = Schedule::decode(row.body.as_slice())?;
    let timetable = Timetable::of(&schedule)?;
    let slots = timetable.upcoming(row.due_time, time::now_millis());
    let next_times = slots.take(NEXT_TIMES_SHOWN).map(time::from_millis).collect();
    Ok(Schedule {
        name: Collection::Ingestions.name(metalake, item) + NAME_SUFFIX,
        next_times,
        last_slot_time: row.last_slot_time.map(time::from_millis),
        etag: etag_of(row),
        ..schedule
    })
}

fn no_schedule(item: &Item) -> Error {
    let message = format!("ingestion {} has no schedule; give it one with `tarn schedule set`", item.name);
    Error::new(Code::NotFound, "NOT_FOUND", message)
}

/// Copies the fields that the mask names. Without a mask, it copies those that are set.
fn apply_mask(mut schedule: Schedule, given: &Schedule, mask: Option<FieldMask>) -> Result<Schedule> {
    let field_of = |cadence: &Option<Cadence>| {
        cadence.as_ref().map(|cadence| match cadence {
            Cadence::Interval(_) => "interval",
            Cadence::Cron(_) => "cron",
            Cadence::Preset(_) => "preset",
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
            "interval" | "cron" | "preset" => {}
            _ => {
                let problem = "only interval, cron, preset, time_zone and paused can be updated";
                return Err(Error::invalid("update_mask", problem));
            }
        }
    }
    Ok(schedule)
}

/// The name of the item that a schedule's name belongs to.
fn item_name(name: &str) -> Result<&str> {
    name.strip_suffix(NAME_SUFFIX).ok_or_else(|| {
        let message = "a schedule's name is metalakes/METALAKE/ingestions/INGESTION/schedule";
        Error::new(Code::InvalidArgument, "INVALID_NAME", message)
    })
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
            let (mut rows, mut position) = (Vec::<ScheduleRow>::new(), Some(pager.after.number));
            while let Some(after) = position.filter(|_| rows.len() <= pager.size) {
                let read = db.schedule_rows(metalake.id, after, MAX_KEYS as i64)?;
                position = read.last().filter(|_| read.len() == MAX_KEYS).map(|row| row.item_id);
                rows.extend(read.into_iter().filter(|row| rights.sees(&place_of_item(row.item_id))));
            }
            let next_page_token = pager.cut(&mut rows, |row| Cursor::number(row.item_id));
            let mut schedules = Vec::new();
            for row in &rows {
                if let Some(item) = db.resource(row.item_id)? {
                    schedules.push(present(&metalake.name, &item.name, row)?);
                }
            }
            Ok(ListSchedulesResponse { schedules, next_page_token })
        })
        .await
    }

    pub async fn get_schedule(&self, caller: Caller, request: GetScheduleRequest) -> Result<Schedule> {
        self.read(move |db| {
            let (metalake, item) =
                db.member::<SavedIngestion>(&caller, Collection::Ingestions, item_name(&request.name)?)?;
            let row = db.schedule_row(item.id)?.ok_or_else(|| no_schedule(&item))?;
            present(&metalake.name, &item.name, &row)
        })
        .await
    }

    pub async fn update_schedule(&self, caller: Caller, request: UpdateScheduleRequest) -> Result<Schedule> {
        let UpdateScheduleRequest { schedule, update_mask, allow_missing } = request;
        let given = schedule.unwrap_or_default();
        self.write(move |db| {
            let (metalake, item) = db.runnable_ingestion(&caller, item_name(&given.name)?)?;
            let old = db.schedule_row(item.id)?;
            let schedule = match &old {
                Some(row) => apply_mask(Schedule::decode(row.body.as_slice())?, &given, update_mask)?,
                None if allow_missing => given.clone(),
                None => return Err(no_schedule(&item)),
            };
            check_etag(&item, old.as_ref(), &given.etag)?;
            let row = db.save_schedule(&caller, &item, old, schedule, false)?;
            present(&metalake.name, &item.name, &row)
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
            let (_, item) = db.runnable_ingestion(&caller, item_name(&request.name)?)?;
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
