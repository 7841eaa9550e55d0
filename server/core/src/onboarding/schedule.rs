//! Turning words into a schedule, and giving it to the taps.

use jiff::{Span, SpanRelativeTo};
use tarn_proto::{
    Onboarding, Schedule, ScheduleOnboardingRequest, SchedulePreset, SuggestScheduleRequest,
    schedule::Cadence,
};

use super::{Opened, advice, present::script_digest, source::typed_text, standing::require_ready};
use crate::{
    Caller, Core, Error, Result,
    db::Db,
    items::{Item, ItemKind, may_run},
    record::Record,
    schedules::{check_schedule, first_times},
    taps::SavedTap,
};

/// What is kept of a schedule that was given.
pub(super) fn declared(given: &Schedule) -> Schedule {
    let (cadence, time_zone) = (given.cadence.clone(), given.time_zone.clone());
    Schedule { cadence, time_zone, paused: given.paused, ..Schedule::default() }
}

/// It has no cadence if the dataset's tap is to get none.
pub(super) fn chosen(onboarding: &Onboarding, dataset: &str) -> Schedule {
    let own = onboarding.settings.get(dataset).and_then(|settings| settings.schedule.as_ref());
    let chosen = own.or(onboarding.schedule.as_ref()).filter(|it| it.cadence.is_some());
    chosen.map(|it| Schedule { paused: Some(it.paused()), ..it.clone() }).unwrap_or_default()
}

pub(super) fn check_chosen(new: Option<&Schedule>, old: Option<&Schedule>) -> Result<()> {
    let Some(schedule) = new.filter(|_| new != old) else { return Ok(()) };
    match schedule.cadence {
        None => Ok(()),
        Some(Cadence::OnUpdate(_) | Cadence::OnAll(_)) => {
            let problem =
                "an onboarding schedules by the clock; have a tap watch tables with `tarn schedule set`";
            Err(Error::invalid("schedule", problem))
        }
        Some(_) => check_schedule(schedule),
    }
}

pub(super) fn with_next_times(schedule: Schedule) -> Schedule {
    let next_times = if schedule.paused() { Vec::new() } else { first_times(&schedule) };
    Schedule { next_times, ..schedule }
}

/// So that a slip in cron is reported, and not handed to a model to guess at.
fn looks_like_cron(text: &str) -> bool {
    let is_numeric =
        |field: &str| field.bytes().all(|byte| byte.is_ascii_digit() || b"*?,-/".contains(&byte));
    text.starts_with('@') || text.split_whitespace().take(3).all(is_numeric)
}

/// Cron cannot say `every 90 minutes`, but an interval can.
fn plain_interval(text: &str) -> Option<Cadence> {
    let span = text.to_lowercase().strip_prefix("every ")?.trim().parse::<Span>().ok()?;
    let length = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    Some(Cadence::Interval(prost_types::Duration { seconds: length.as_secs(), nanos: length.subsec_nanos() }))
}

/// What needs no model.
fn plain_cadence(text: &str) -> Option<Cadence> {
    match SchedulePreset::from_str_name(&format!("SCHEDULE_PRESET_{}", text.to_uppercase())) {
        Some(preset) => Some(Cadence::Preset(preset.into())),
        None if looks_like_cron(text) => Some(Cadence::Cron(text.to_owned())),
        None => advice::plain_cron(text).map(Cadence::Cron).or_else(|| plain_interval(text)),
    }
}

impl Opened {
    fn schedule_tap(
        &self,
        db: &mut Db<'_>,
        mut tap: Record<SavedTap>,
        schedule: Schedule,
        reviewed: &[String],
    ) -> Result<()> {
        let item = Item::of_record(ItemKind::Tap, &self.metalake.name, &tap);
        let rights = db.rights(&self.caller, self.metalake.id)?;
        rights.require_owner(&item.place, &item.words())?;
        may_run(&rights, &item.place, &item.words())?;
        let enables = !schedule.paused() && !tap.body.tap.enabled;
        if enables && !reviewed.contains(&script_digest(&tap.body.tap)) {
            let message = format!(
                "an active schedule would enable {}, whose script has not been shown as it is now; read it, \
                 and give its `script_digest` in `reviewed_scripts`",
                item.words()
            );
            return Err(Error::refused("SCRIPT_NOT_REVIEWED", message));
        }
        db.set_schedule_of_item(&self.caller, &item, Some(schedule))?;
        if enables {
            db.set_tap_enabled(&self.caller, &mut tap, true)?;
        }
        db.audit_detail(format!("{} {}", if enables { "enabled" } else { "scheduled" }, item.words()));
        Ok(())
    }

    fn unschedule_tap(&self, db: &mut Db<'_>, tap: &Record<SavedTap>) -> Result<()> {
        let item = Item::of_record(ItemKind::Tap, &self.metalake.name, tap);
        let rights = db.rights(&self.caller, self.metalake.id)?;
        rights.require_owner(&item.place, &item.words())?;
        db.set_schedule_of_item(&self.caller, &item, None)?;
        db.audit_detail(format!("unscheduled {}", item.words()));
        Ok(())
    }
}

impl Core {
    pub async fn suggest_schedule(
        &self,
        caller: Caller,
        request: SuggestScheduleRequest,
    ) -> Result<Schedule> {
        let SuggestScheduleRequest { name, text, time_zone } = request;
        let opened = self.read(move |db| Opened::named(db, &caller, &name)).await?;
        let text = typed_text("text", &text)?;
        let cadence = match plain_cadence(text) {
            Some(cadence) => cadence,
            None => {
                let otherwise = "write the schedule as cron, or as hourly, daily, weekdays or weekly";
                Cadence::Cron(advice::cron(&self.onboarding_model(&opened, otherwise).await?, text).await?)
            }
        };
        let schedule =
            Schedule { cadence: Some(cadence), time_zone, paused: Some(false), ..Schedule::default() };
        check_schedule(&schedule)?;
        Ok(with_next_times(schedule))
    }

    pub async fn schedule_onboarding(
        &self,
        caller: Caller,
        request: ScheduleOnboardingRequest,
    ) -> Result<Onboarding> {
        self.write(move |db| {
            let mut opened = Opened::idle(db, &caller, &request.name)?;
            opened.record.check_etag(&request.etag)?;
            let standings = opened.standings(db)?;
            require_ready(&standings)?;
            let has_new_choice = standings.iter().any(|it| {
                let schedule = chosen(opened.onboarding(), it.id());
                it.ready_tap().is_some() && it.progress.scheduled.as_ref() != Some(&schedule)
            });
            for standing in &standings {
                let Some(tap) = standing.ready_tap() else { continue };
                let schedule = chosen(opened.onboarding(), standing.id());
                let given = standing.progress.scheduled.as_ref();
                // A choice for one tap must not undo what has been done to another by hand.
                if has_new_choice && given == Some(&schedule) {
                    continue;
                }
                if schedule.cadence.is_some() {
                    opened.schedule_tap(db, tap.clone(), schedule.clone(), &request.reviewed_scripts)?;
                } else if given.is_some_and(|it| it.cadence.is_some()) {
                    opened.unschedule_tap(db, tap)?;
                }
                opened.progress_mut(standing.id()).scheduled = Some(schedule);
            }
            opened.save(db)?;
            opened.present(db)
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use tarn_proto::DatasetSettings;

    use super::*;

    #[test]
    fn presets_and_cron_are_taken_as_they_are() {
        assert_eq!(plain_cadence("Daily"), Some(Cadence::Preset(SchedulePreset::Daily.into())));
        for cron in ["0 6 * * MON", "@monthly", "61 * * *"] {
            assert_eq!(plain_cadence(cron), Some(Cadence::Cron(cron.into())));
        }
        assert!(!looks_like_cron("6 in the morning"));
    }

    #[test]
    fn a_length_that_cron_cannot_say_is_an_interval() {
        let length = prost_types::Duration { seconds: 5400, nanos: 0 };
        assert_eq!(plain_cadence("Every 90 minutes"), Some(Cadence::Interval(length)));
        assert_eq!(plain_cadence("every 15 minutes"), Some(Cadence::Cron("*/15 * * * *".into())));
        assert_eq!(plain_cadence("every 2 months"), None);
    }

    #[test]
    fn a_datasets_own_schedule_wins_even_if_it_is_none() {
        let shared = Schedule { cadence: Some(Cadence::Cron("0 6 * * *".into())), ..Schedule::default() };
        let mut onboarding = Onboarding { schedule: Some(shared.clone()), ..Onboarding::default() };
        let none = DatasetSettings { schedule: Some(Schedule::default()), ..DatasetSettings::default() };
        onboarding.settings.insert("once".into(), none);
        assert_eq!(chosen(&onboarding, "once"), Schedule::default());
        assert_eq!(chosen(&onboarding, "other"), Schedule { paused: Some(false), ..shared });
    }
}
