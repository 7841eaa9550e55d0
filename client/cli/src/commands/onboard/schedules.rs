//! Step 5: when the taps run by themselves, and the review of their scripts before they do.

use clap::Args;
use tarn_proto::{
    GetTapRequest, OnboardedTap, Onboarding, OnboardingStep, Schedule, ScheduleOnboardingRequest,
    SuggestScheduleRequest,
};

use super::{
    pair,
    questions::{confirm, heading, quote, say},
    wizard::Wizard,
};
use crate::{config::cadence, failure::Result, output::Show};

#[derive(Args)]
pub struct ScheduleFlags {
    /// When every tap runs: hourly, daily, weekdays, weekly, an interval, cron, or English such as 'every
    /// weekday at 4pm'. It enables the taps
    #[arg(long, value_name = "WHEN")]
    schedule: Option<String>,
    /// The same for one dataset, where `none` means no schedule. Repeatable
    #[arg(long, value_name = "DATASET=WHEN")]
    dataset_schedule: Vec<String>,
    /// For the schedules that are given now: an IANA name such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
    /// Save the schedules paused, which enables no tap
    #[arg(long)]
    paused: bool,
}

pub struct Timing {
    /// The words for one dataset, or for all.
    wishes: Vec<(Option<String>, String)>,
    time_zone: String,
    paused: bool,
}

impl ScheduleFlags {
    pub fn read(self) -> Result<Timing> {
        let mut wishes: Vec<(Option<String>, String)> =
            self.schedule.into_iter().map(|when| (None, when)).collect();
        for typed in &self.dataset_schedule {
            let (dataset, when) = pair(typed, "--dataset-schedule DATASET=WHEN")?;
            wishes.push((Some(dataset.to_owned()), when.to_owned()));
        }
        Ok(Timing { wishes, time_zone: self.time_zone.unwrap_or_default(), paused: self.paused })
    }
}

impl Timing {
    pub fn is_given(&self) -> bool {
        self.paused || !self.wishes.is_empty()
    }
}

/// Says when it is due, with the next times if it has any.
fn show(subject: &str, schedule: &Schedule) {
    let row = schedule.row();
    let [_, when, zone, _, next] = row.as_slice() else { return };
    say(format!("Schedule of {subject}: {when} ({zone}){}", if schedule.paused() { ", paused" } else { "" }));
    if !schedule.next_times.is_empty() {
        let later = schedule.more_facts().into_iter().filter(|(label, _)| label == "then");
        let times: Vec<String> = [next.clone()].into_iter().chain(later.map(|(_, time)| time)).collect();
        quote(&times.join("\n"));
    }
}

fn pause_all(choices: &mut Onboarding) {
    let own = choices.settings.values_mut().filter_map(|settings| settings.schedule.as_mut());
    for schedule in choices.schedule.iter_mut().chain(own).filter(|schedule| schedule.cadence.is_some()) {
        schedule.paused = Some(true);
    }
}

impl Wizard {
    /// Records the flags' schedules. No tap has one until step 5.
    pub async fn choose_schedules(&mut self, timing: &Timing) -> Result {
        let will_ask = self.asks && self.has_left(OnboardingStep::Schedule);
        if !timing.time_zone.is_empty() && timing.wishes.is_empty() && !will_ask {
            say("warning: --time-zone changes nothing without --schedule or --dataset-schedule");
        }
        for (dataset, when) in &timing.wishes {
            self.choose_schedule(dataset.as_deref(), when, timing).await?;
        }
        Ok(())
    }

    async fn choose_schedule(&mut self, dataset: Option<&str>, when: &str, timing: &Timing) -> Result {
        if let Some(dataset) = dataset {
            self.selected(dataset)?;
        }
        let meant = self.meaning_of(when.trim(), timing.time_zone.clone()).await?;
        let chosen = meant.as_ref().map(|meant| Schedule {
            cadence: meant.cadence.clone(),
            time_zone: timing.time_zone.clone(),
            paused: Some(timing.paused),
            ..Schedule::default()
        });
        self.choose(|choices| match dataset {
            Some(id) => {
                choices.settings.entry(id.to_owned()).or_default().schedule = Some(chosen.unwrap_or_default())
            }
            None => choices.schedule = chosen,
        })
        .await?;
        if let Some(meant) = &meant {
            show(dataset.unwrap_or("every tap"), meant);
        }
        Ok(())
    }

    async fn meaning_of(&self, when: &str, time_zone: String) -> Result<Option<Schedule>> {
        if when.eq_ignore_ascii_case("none") {
            return Ok(None);
        }
        if let Ok(interval) = cadence::interval(when) {
            return Ok(Some(Schedule { cadence: Some(interval), time_zone, ..Schedule::default() }));
        }
        let request = SuggestScheduleRequest { name: self.name(), text: when.to_owned(), time_zone };
        Ok(Some(self.client.onboardings().suggest_schedule(request).await?.into_inner()))
    }

    fn chosen_schedule(&self, tap: &OnboardedTap) -> Option<&Schedule> {
        let own = self.onboarding.settings.get(&tap.dataset).and_then(|settings| settings.schedule.as_ref());
        own.or(self.onboarding.schedule.as_ref()).filter(|schedule| schedule.cadence.is_some())
    }

    async fn ask_for_schedules(&mut self, timing: &Timing) -> Result {
        for tap in &self.onboarding.taps {
            if let Some(schedule) = self.chosen_schedule(tap) {
                show(&tap.dataset, schedule);
            }
        }
        say(
            "A schedule is hourly, daily, weekdays, weekly, an interval such as 15m, cron, English, or none.",
        );
        let question = "One for all taps, or DATASET=WHEN for one (Enter to go on):";
        self.collect(question, async |wizard: &mut Self, answer: &str| match answer.split_once('=') {
            Some((dataset, when)) => wizard.choose_schedule(Some(dataset.trim()), when, timing).await,
            None => wizard.choose_schedule(None, answer, timing).await,
        })
        .await
    }

    /// Shows each script that a schedule is about to enable, and gives their digests.
    async fn show_scripts(&self) -> Result<Vec<String>> {
        let mut digests = Vec::new();
        for tap in self.onboarding.taps.iter().filter(|tap| tap.working && !tap.pipeline.is_empty()) {
            if tap.enabled || self.chosen_schedule(tap).is_none_or(Schedule::paused) {
                continue;
            }
            say(format!("The script of {}:", tap.tap));
            if tap.script.is_empty() {
                let request = GetTapRequest { name: self.client.tap_name(&tap.tap) };
                quote(&self.client.taps().get_tap(request).await?.into_inner().script);
            } else {
                quote(&tap.script);
            }
            if !tap.packages.is_empty() {
                say(format!("It installs: {}", tap.packages.join(" ")));
            }
            digests.push(tap.script_digest.clone());
        }
        Ok(digests)
    }

    pub async fn schedule(&mut self, timing: &Timing) -> Result {
        heading(5, "schedules");
        if self.asks && timing.wishes.is_empty() {
            self.ask_for_schedules(timing).await?;
        }
        if timing.paused {
            self.choose(pause_all).await?;
        }
        let mut reviewed_scripts = self.show_scripts().await?;
        let question = "Enable these scripts? If not, the schedules are saved paused.";
        if self.asks && !reviewed_scripts.is_empty() && !confirm(question, false)? {
            reviewed_scripts.clear();
            self.choose(pause_all).await?;
        }
        let etag = self.onboarding.etag.clone();
        let request = ScheduleOnboardingRequest { name: self.name(), etag, reviewed_scripts };
        let scheduled = self.client.onboardings().schedule_onboarding(request).await?.into_inner();
        self.adopt(scheduled);
        for tap in self.onboarding.taps.iter().filter(|tap| tap.working) {
            let state = match &tap.schedule {
                None => "no schedule",
                Some(schedule) if schedule.paused() => "paused",
                Some(_) if tap.enabled => "scheduled and enabled",
                Some(_) => "scheduled, but disabled",
            };
            say(format!("  {}: {state}", tap.dataset));
        }
        Ok(())
    }
}
