//! A schedule's slots, as a pure function of the time. Times are milliseconds since the epoch.

use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule},
};
use jiff::{Timestamp, tz::TimeZone};
use tarn_proto::{Schedule, SchedulePreset, schedule::Cadence};

use crate::{Error, Result};

const LONGEST_INTERVAL_DAYS: i64 = 3660;
const LONGEST_CRON: usize = 1000;

pub(super) enum Timetable {
    Every {
        millis: i64,
    },
    Calendar(Box<Cron>, TimeZone),
    /// It watches tables, so no time makes it due.
    Untimed,
}

impl Timetable {
    pub fn of(schedule: &Schedule) -> Result<Self> {
        let zone = time_zone(&schedule.time_zone)?;
        let expression = match &schedule.cadence {
            Some(Cadence::Interval(length)) => return Self::every(length),
            Some(Cadence::Cron(expression)) => expression.as_str(),
            Some(Cadence::Preset(preset)) => cron_of_preset(*preset)?,
            Some(Cadence::OnUpdate(_) | Cadence::OnAll(_)) => return Ok(Self::Untimed),
            None => {
                let problem = "a schedule needs an interval, a cron or a preset, or tables to watch";
                return Err(Error::invalid("cadence", problem));
            }
        };
        let cron = parse_cron(expression).map_err(|problem| Error::invalid("cron", problem))?;
        Ok(Self::Calendar(Box::new(cron), zone))
    }

    fn every(length: &prost_types::Duration) -> Result<Self> {
        if length.nanos == 0 && (1..=LONGEST_INTERVAL_DAYS * 86_400).contains(&length.seconds) {
            return Ok(Self::Every { millis: length.seconds * 1000 });
        }
        let problem = format!("an interval is whole seconds, from 1 second to {LONGEST_INTERVAL_DAYS} days");
        Err(Error::invalid("interval", problem))
    }

    /// The first slot of a schedule that starts now.
    pub fn first(&self, now: i64) -> Option<i64> {
        self.next(now - now.rem_euclid(1000), now)
    }

    /// The first slot after `now`, which passes over any that were missed since `slot`. An interval
    /// counts from `slot`, so that firing late never makes it drift.
    pub fn next(&self, slot: i64, now: i64) -> Option<i64> {
        match self {
            Self::Every { millis } => Some(slot + ((now - slot).div_euclid(*millis) + 1) * *millis),
            Self::Calendar(cron, zone) => {
                let now = Timestamp::from_second(now.div_euclid(1000)).ok()?.to_zoned_datetime(zone.clone());
                Some(cron.find_next_occurrence(&now, false).ok()?.timestamp().as_millisecond())
            }
            Self::Untimed => None,
        }
    }

    /// The slots that will fire, starting with the one that is `due`.
    pub fn upcoming(&self, due: Option<i64>, now: i64) -> impl Iterator<Item = i64> {
        std::iter::successors(due, move |slot| self.next(*slot, now.max(*slot)))
    }
}

fn time_zone(name: &str) -> Result<TimeZone> {
    if name.is_empty() {
        return Ok(TimeZone::UTC);
    }
    TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
        Error::invalid("time_zone", "the time zone is not known; use an IANA name such as Europe/Berlin")
    })
}

fn cron_of_preset(preset: i32) -> Result<&'static str> {
    match SchedulePreset::try_from(preset).unwrap_or_default() {
        SchedulePreset::Hourly => Ok("0 * * * *"),
        SchedulePreset::Daily => Ok("0 0 * * *"),
        SchedulePreset::Weekdays => Ok("0 0 * * MON-FRI"),
        SchedulePreset::Weekly => Ok("0 0 * * SUN"),
        SchedulePreset::Unspecified => {
            Err(Error::invalid("preset", "the presets are hourly, daily, weekdays and weekly"))
        }
    }
}

fn parse_cron(expression: &str) -> Result<Cron, String> {
    const STANDARD: &str = "minute hour day month weekday, where Sunday is 0 or 7";
    const QUARTZ: &str = "second minute hour day month weekday [year], where Sunday is 1";
    if expression.len() > LONGEST_CRON {
        return Err(format!("a cron expression may be at most {LONGEST_CRON} bytes long"));
    }
    let is_quartz = match expression.split_whitespace().count() {
        1 if expression.starts_with('@') => false,
        5 => false,
        6 | 7 => true,
        count => {
            return Err(format!("a cron expression has 5 fields, or 6 or 7 for Quartz; this has {count}"));
        }
    };
    let parser = CronParser::builder()
        .alternative_weekdays(is_quartz)
        // Quartz writes steps as `0/15`.
        .sloppy_ranges(is_quartz)
        // Otherwise `30 2,14 * * *` would lose a run to one clock change and gain one from the other.
        .fixed_time_rule(FixedTimeRule::NoWildcard)
        .build();
    parser.parse(expression).map_err(|error| {
        // The weekday is at fault if any other would do.
        let mut parts: Vec<&str> = expression.split_whitespace().collect();
        if let Some(weekday) = parts.get_mut(5) {
            let given = std::mem::replace(weekday, "*");
            if parser.parse(&parts.join(" ")).is_ok() {
                return format!(
                    "the weekday `{given}` is not valid; Quartz weekdays are 1 (Sunday) to 7, or SUN to SAT"
                );
            }
        }
        let (cause, fields) = (error.to_string(), if is_quartz { QUARTZ } else { STANDARD });
        format!("the cron expression is not valid ({}); its fields are {fields}", cause.trim_end_matches('.'))
    })
}

#[cfg(test)]
mod tests;
