//! `tarn schedule`.

use clap::Subcommand;
use jiff::{SignedDuration, Timestamp};
use tarn_client::Client;
use tarn_proto::{
    DeleteScheduleRequest, GetScheduleRequest, PauseScheduleRequest, ResumeScheduleRequest, Schedule,
    SchedulePreset, UpdateScheduleRequest, names::last_part, schedule::Cadence,
};

use super::args::Etag;
use crate::{
    Format,
    config::cadence,
    failure::Result,
    output::{
        Facts, Show,
        text::{fact, time, word},
    },
};

#[derive(Subcommand)]
pub enum Verb {
    /// List schedules
    List,
    /// Show an ingestion's schedule and its next times
    Get { ingestion: String },
    /// Give an ingestion a schedule, or change the one that it has
    Set {
        ingestion: String,
        /// hourly, daily, weekdays or weekly; an interval such as 15m; or cron such as '30 2 * * *'
        #[arg(value_parser = cadence::any)]
        when: Cadence,
        /// An IANA name such as Europe/Berlin [default: as it was, or UTC]
        #[arg(long, value_name = "ZONE")]
        time_zone: Option<String>,
        /// Start no runs until it is resumed
        #[arg(long)]
        paused: bool,
        #[command(flatten)]
        etag: Etag,
    },
    /// Stop starting runs. A run that has started goes on
    Pause {
        ingestion: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Start runs again, from the next slot
    Resume {
        ingestion: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Delete a schedule. The ingestion and its runs stay
    Delete {
        ingestion: String,
        #[command(flatten)]
        etag: Etag,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.schedules();
    let reply = match verb {
        Verb::List => return format.list(client.list_schedules()).await,
        Verb::Get { ingestion } => {
            service.get_schedule(GetScheduleRequest { name: client.schedule_name(&ingestion) }).await?
        }
        Verb::Set { ingestion, when, time_zone, paused, etag } => {
            let schedule = Some(Schedule {
                name: client.schedule_name(&ingestion),
                cadence: Some(when),
                time_zone: time_zone.unwrap_or_default(),
                paused: paused.then_some(true),
                etag: etag.text(),
                ..Schedule::default()
            });
            let request = UpdateScheduleRequest { schedule, update_mask: None, allow_missing: true };
            service.update_schedule(request).await?
        }
        Verb::Pause { ingestion, etag } => {
            let request = PauseScheduleRequest { name: client.schedule_name(&ingestion), etag: etag.text() };
            service.pause_schedule(request).await?
        }
        Verb::Resume { ingestion, etag } => {
            let request = ResumeScheduleRequest { name: client.schedule_name(&ingestion), etag: etag.text() };
            service.resume_schedule(request).await?
        }
        Verb::Delete { ingestion, etag } => {
            let request = DeleteScheduleRequest { name: client.schedule_name(&ingestion), etag: etag.text() };
            service.delete_schedule(request).await?;
            return format.deleted("schedule", &ingestion);
        }
    };
    format.one(reply.get_ref())
}

fn zone_of(schedule: &Schedule) -> &str {
    if schedule.time_zone.is_empty() { "UTC" } else { &schedule.time_zone }
}

/// As the schedule's own clock shows it, or in UTC if only the server knows that zone.
fn local_time(schedule: &Schedule, slot: &prost_types::Timestamp) -> String {
    match Timestamp::from_second(slot.seconds).and_then(|slot| slot.in_tz(zone_of(schedule))) {
        Ok(local) => local.strftime("%a %Y-%m-%d %H:%M:%S %Z").to_string(),
        Err(_) => time(Some(*slot)),
    }
}

impl Show for Schedule {
    const HEADER: &'static [&'static str] = &["ITEM", "WHEN", "ZONE", "LAST", "NEXT"];

    fn row(&self) -> Vec<String> {
        let when = match &self.cadence {
            Some(Cadence::Interval(length)) => {
                format!("every {:#}", SignedDuration::from_secs(length.seconds))
            }
            Some(Cadence::Cron(expression)) => expression.clone(),
            Some(Cadence::Preset(preset)) => word(SchedulePreset::try_from(*preset).unwrap_or_default()),
            None => String::new(),
        };
        let next = match self.next_times.first() {
            Some(slot) => local_time(self, slot),
            None if self.paused() => "paused".to_owned(),
            None => "never".to_owned(),
        };
        vec![
            last_part(self.name.strip_suffix("/schedule").unwrap_or(&self.name)),
            when,
            zone_of(self).to_owned(),
            self.last_slot_time.map(|slot| local_time(self, &slot)).unwrap_or_default(),
            next,
        ]
    }

    fn more_facts(&self) -> Facts {
        let later = self.next_times.iter().skip(1).map(|slot| fact("then", local_time(self, slot)));
        later.chain([fact("etag", self.etag.as_str())]).collect()
    }
}
