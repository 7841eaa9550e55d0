//! `tarn schedule`.

use clap::{Args, Subcommand};
use jiff::{SignedDuration, Timestamp};
use tarn_client::Client;
use tarn_proto::{
    AssetKind, DeleteScheduleRequest, GetScheduleRequest, PauseScheduleRequest, ResumeScheduleRequest,
    Schedule, SchedulePreset, TableSet, UpdateScheduleRequest, schedule::Cadence,
};

use super::{
    args::{Etag, managed_name},
    run::item_name,
};
use crate::{
    Format,
    config::cadence,
    failure::Result,
    output::{
        Facts, Show, note,
        runs::{typed_name, typed_names},
        text::{fact, printable, time, word},
    },
};

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Occasion {
    /// hourly, daily, weekdays or weekly; an interval such as 15m; or cron such as '30 2 * * *'
    #[arg(value_parser = cadence::any)]
    when: Option<Cadence>,
    /// Run whenever one of these managed tables is updated. Commas separate them
    #[arg(long, value_name = "TABLES")]
    on_update: Vec<String>,
    /// Run once all of these managed tables have been updated. Commas separate them
    #[arg(long, value_name = "TABLES")]
    on_all: Vec<String>,
}

impl Occasion {
    fn into_cadence(self, client: &Client) -> Result<Cadence> {
        Ok(match self.when {
            Some(when) => when,
            None if self.on_all.is_empty() => Cadence::OnUpdate(table_set(client, &self.on_update)?),
            None => Cadence::OnAll(table_set(client, &self.on_all)?),
        })
    }
}

/// A comma between backticks is part of a name.
fn split_names(list: &str) -> Vec<&str> {
    let mut is_quoted = false;
    let is_separator = |letter: char| {
        is_quoted ^= letter == '`';
        letter == ',' && !is_quoted
    };
    list.split(is_separator).map(str::trim).filter(|name| !name.is_empty()).collect()
}

fn table_set(client: &Client, lists: &[String]) -> Result<TableSet> {
    let mut tables = Vec::new();
    for name in lists.iter().flat_map(|list| split_names(list)) {
        tables.push(managed_name(client, name, AssetKind::Table)?.to_string());
    }
    Ok(TableSet { tables })
}

#[derive(Subcommand)]
pub enum Verb {
    /// List schedules
    List,
    /// Show a schedule and its next times
    Get {
        /// An ingestion, flow:NAME or tap:NAME
        item: String,
    },
    /// Give an ingestion, a flow or a tap a schedule, or change the one that it has
    Set {
        /// An ingestion, flow:NAME or tap:NAME
        item: String,
        #[command(flatten)]
        occasion: Occasion,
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
        /// An ingestion, flow:NAME or tap:NAME
        item: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Start runs again, from the next slot or update
    Resume {
        /// An ingestion, flow:NAME or tap:NAME
        item: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Delete a schedule. Its item and its runs stay
    Delete {
        /// An ingestion, flow:NAME or tap:NAME
        item: String,
        #[command(flatten)]
        etag: Etag,
    },
}

fn schedule_name(client: &Client, item: &str) -> Result<String> {
    Ok(client.schedule_name_of(&item_name(client, item)?))
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.schedules();
    let reply = match verb {
        Verb::List => return format.list(client.list_schedules()).await,
        Verb::Get { item } => {
            service.get_schedule(GetScheduleRequest { name: schedule_name(client, &item)? }).await?
        }
        Verb::Set { item, occasion, time_zone, paused, etag } => {
            let name = schedule_name(client, &item)?;
            // Only for the note. If there is anything wrong, the update says so.
            let before = service.get_schedule(GetScheduleRequest { name: name.clone() }).await.ok();
            let schedule = Some(Schedule {
                name,
                cadence: Some(occasion.into_cadence(client)?),
                time_zone: time_zone.unwrap_or_default(),
                paused: paused.then_some(true),
                etag: etag.text(),
                ..Schedule::default()
            });
            let request = UpdateScheduleRequest { schedule, update_mask: None, allow_missing: true };
            let reply = service.update_schedule(request).await?;
            if let Some(before) = before {
                note_replacement(before.get_ref(), reply.get_ref());
            }
            reply
        }
        Verb::Pause { item, etag } => {
            let request = PauseScheduleRequest { name: schedule_name(client, &item)?, etag: etag.text() };
            service.pause_schedule(request).await?
        }
        Verb::Resume { item, etag } => {
            let request = ResumeScheduleRequest { name: schedule_name(client, &item)?, etag: etag.text() };
            service.resume_schedule(request).await?
        }
        Verb::Delete { item, etag } => {
            let request = DeleteScheduleRequest { name: schedule_name(client, &item)?, etag: etag.text() };
            service.delete_schedule(request).await?;
            return format.deleted("schedule", &item);
        }
    };
    format.one(reply.get_ref())
}

/// People expect a trigger to be added to what an item has, but it has only one schedule.
fn note_replacement(before: &Schedule, after: &Schedule) {
    if before.cadence != after.cadence && (watches_tables(before) || watches_tables(after)) {
        note(format!(
            "note: an item has one schedule, so this replaces: {}",
            printable(&cadence_words(before))
        ));
    }
}

fn watches_tables(schedule: &Schedule) -> bool {
    matches!(schedule.cadence, Some(Cadence::OnUpdate(_) | Cadence::OnAll(_)))
}

fn cadence_words(schedule: &Schedule) -> String {
    match &schedule.cadence {
        Some(Cadence::Interval(length)) => format!("every {:#}", SignedDuration::from_secs(length.seconds)),
        Some(Cadence::Cron(expression)) => expression.clone(),
        Some(Cadence::Preset(preset)) => word(SchedulePreset::try_from(*preset).unwrap_or_default()),
        Some(Cadence::OnUpdate(set)) => format!("on update of {}", typed_names(&set.tables, " or ")),
        Some(Cadence::OnAll(set)) => format!("on update of {}", typed_names(&set.tables, " and ")),
        None => String::new(),
    }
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
        let (when, watches_tables) = (cadence_words(self), watches_tables(self));
        let next = match self.next_times.first() {
            Some(slot) => local_time(self, slot),
            None if self.paused() => "paused".to_owned(),
            None if watches_tables && !self.deleted_tables.is_empty() => "a table is deleted".to_owned(),
            None if watches_tables => "waiting".to_owned(),
            None if self.name.split('/').nth(2) == Some("taps") => "none while disabled".to_owned(),
            None => "never".to_owned(),
        };
        vec![
            typed_name(self.name.strip_suffix("/schedule").unwrap_or(&self.name)),
            when,
            zone_of(self).to_owned(),
            self.last_slot_time.map(|slot| local_time(self, &slot)).unwrap_or_default(),
            next,
        ]
    }

    fn more_facts(&self) -> Facts {
        let later = self.next_times.iter().skip(1).map(|slot| fact("then", local_time(self, slot)));
        let others = [
            fact("updated", typed_names(&self.updated_tables, ", ")),
            fact("deleted", typed_names(&self.deleted_tables, ", ")),
            fact("etag", self.etag.as_str()),
        ];
        later.chain(others).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::split_names;

    #[test]
    fn only_commas_outside_backticks_separate_names() {
        assert_eq!(split_names("a, s.`b,``c`,d,"), ["a", "s.`b,``c`", "d"]);
    }
}
