//! Running all of an onboarding's taps.

use tarn_proto::{Onboarding, RunOnboardingRequest};

use super::{Opened, check_selected, job::shortened, schedule, standing::require_ready};
use crate::{Caller, Core, Result};

impl Core {
    pub async fn run_onboarding(&self, caller: Caller, request: RunOnboardingRequest) -> Result<Onboarding> {
        let started = self.write(move |db| {
            let mut opened = Opened::idle(db, &caller, &request.name)?;
            check_selected(opened.onboarding(), &request.datasets)?;
            let mut standings = opened.standings(db)?;
            standings
                .retain(|it| request.datasets.is_empty() || request.datasets.iter().any(|id| id == it.id()));
            require_ready(&standings)?;
            let (mut is_any_going, mut first_refusal) = (false, None);
            for standing in &standings {
                let Some(tap) = standing.ready_tap() else { continue };
                // A refusal comes before anything is written. A run that is going already will do.
                let refusal = match db.queue_tap(&caller, tap) {
                    Err(error) if error.is_of_server() => return Err(error),
                    queued => queued.err().filter(|error| error.reason != "RUN_ACTIVE"),
                };
                let schedule = schedule::chosen(opened.onboarding(), standing.id());
                let progress = opened.progress_mut(standing.id());
                if schedule.cadence.is_none() {
                    // Scheduling is optional, and this has passed it by.
                    progress.scheduled = Some(schedule);
                }
                progress.run_problem =
                    refusal.as_ref().map(|error| shortened(&error.message)).unwrap_or_default();
                progress.has_run |= refusal.is_none();
                is_any_going |= refusal.is_none();
                first_refusal = first_refusal.or(refusal);
            }
            if let Some(error) = first_refusal.filter(|_| !is_any_going) {
                return Err(error);
            }
            opened.save(db)?;
            opened.present(db)
        });
        started.await.inspect(|_| self.run_changes.send_replace(()))
    }
}
