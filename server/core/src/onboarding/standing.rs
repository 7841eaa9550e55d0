//! Where each selected dataset stands. Taps and pipelines are ordinary items, so they are read anew each time.

use tarn_proto::{BuildStatus, OnboardingStep};

use super::{Opened, Progress, draft::Draft, schedule, selected};
use crate::{Error, Result, db::Db, pipelines::SavedPipeline, record::Record, taps::SavedTap};

pub(super) struct Standing {
    pub draft: Draft,
    pub progress: Progress,
    /// Unset too if it has been deleted, or the caller may not see it. So for the pipeline.
    pub tap: Option<Record<SavedTap>>,
    pub pipeline: Option<Record<SavedPipeline>>,
    pub is_working: bool,
}

impl Standing {
    pub fn id(&self) -> &str {
        &self.draft.dataset.id
    }

    /// Whether it has none that works and was built from the present choices.
    pub fn lacks_tap(&self) -> bool {
        !self.is_working || self.progress.drafted != self.draft.digest()
    }

    /// One that failed has had its turn, and does not hold up those that work.
    fn awaits_build(&self) -> bool {
        let has_failed =
            self.progress.build.status() == BuildStatus::Failed && self.progress.tried == self.draft.digest();
        self.lacks_tap() && !has_failed
    }

    /// Why the step that it is at has failed for it.
    pub fn problem(&self) -> &str {
        if self.pipeline.is_none() { &self.progress.link_problem } else { &self.progress.run_problem }
    }

    /// Its tap, if step 4 has to give it a pipeline.
    pub fn unlinked_tap(&self) -> Option<&Record<SavedTap>> {
        self.tap.as_ref().filter(|_| self.is_working && self.pipeline.is_none())
    }

    /// Its tap, if it can be scheduled and run.
    pub fn ready_tap(&self) -> Option<&Record<SavedTap>> {
        self.tap.as_ref().filter(|_| self.is_working && self.pipeline.is_some())
    }
}

/// For the steps after the build.
pub(super) fn require_working(standings: &[Standing]) -> Result<()> {
    if standings.iter().any(|standing| standing.is_working) {
        return Ok(());
    }
    Err(Error::refused(
        "NO_WORKING_TAP",
        "no selected dataset has a tap that has passed its test; build them first",
    ))
}

/// For the steps after the pipelines.
pub(super) fn require_ready(standings: &[Standing]) -> Result<()> {
    require_working(standings)?;
    if standings.iter().any(|standing| standing.ready_tap().is_some()) {
        return Ok(());
    }
    Err(Error::refused("NO_PIPELINE", "no working tap has a pipeline; create the proposed ones first"))
}

impl Opened {
    /// In the order of the selection.
    pub(super) fn standings(&self, db: &mut Db<'_>) -> Result<Vec<Standing>> {
        let (rights, mut standings) = (db.rights(&self.caller, self.metalake.id)?, Vec::new());
        for dataset in selected(self.onboarding()) {
            let progress = self.record.body.progress.get(&dataset.id).cloned().unwrap_or_default();
            let tap = db.record::<SavedTap>(progress.tap_id)?.filter(|tap| rights.sees(&tap.place()));
            let (mut pipeline, mut is_working) = (None, false);
            if let Some(tap) = &tap {
                pipeline = db.find::<SavedPipeline>(self.metalake.id, &tap.body.tap.pipeline)?;
                is_working = db.has_passed_test(tap)?;
            }
            let pipeline = pipeline.filter(|pipeline| rights.sees(&pipeline.place()));
            standings.push(Standing {
                draft: Draft::of(self.onboarding(), dataset),
                progress,
                tap,
                pipeline,
                is_working,
            });
        }
        Ok(standings)
    }

    pub(super) fn step(&self, standings: &[Standing], is_building: bool) -> OnboardingStep {
        let ready: Vec<&Standing> = standings.iter().filter(|it| it.ready_tap().is_some()).collect();
        let is_untried = |it: &Standing| it.problem().is_empty();
        let is_scheduled =
            |it: &Standing| it.progress.scheduled == Some(schedule::chosen(self.onboarding(), it.id()));
        if self.onboarding().datasets.is_empty() {
            OnboardingStep::Source
        } else if standings.is_empty() {
            OnboardingStep::Select
        } else if is_building
            || standings.iter().any(Standing::awaits_build)
            || require_working(standings).is_err()
        {
            OnboardingStep::Build
        } else if ready.is_empty() || standings.iter().any(|it| it.unlinked_tap().is_some() && is_untried(it))
        {
            OnboardingStep::Pipelines
        } else if !ready.iter().all(|it| is_scheduled(it)) {
            OnboardingStep::Schedule
        } else if ready.iter().any(|it| !it.progress.has_run && is_untried(it)) {
            OnboardingStep::Run
        } else {
            OnboardingStep::Done
        }
    }
}
