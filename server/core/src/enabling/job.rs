//! The run that enables a label: one tap after another, and how the whole went.

use std::{future::pending, sync::Arc, time::Duration};

use tarn_proto::{EnablingPhase, EnablingRun, EnablingStep, Run, RunState, run::Detail, time};

use super::{
    checked_wait, starter,
    step::{Outcome, Turn},
};
use crate::{
    Caller, Code, Core, Error, Result,
    runs::{Lease, Report, cause_of},
    text::abridged,
};

/// How soon what another replica did is noticed.
pub(super) const POLL_EVERY: Duration = Duration::from_millis(250);
/// The record is saved several times a second. A tap's own test or run has the whole text.
const LONGEST_MESSAGE: usize = 500;

pub(super) struct Job {
    pub core: Core,
    pub caller: Caller,
    pub lease: Lease,
    pub wait: Duration,
    pub rerun: bool,
    pub is_resumed: bool,
    report: Arc<Report>,
}

fn is_final(step: &EnablingStep) -> bool {
    !matches!(step.phase(), EnablingPhase::Pending | EnablingPhase::Testing | EnablingPhase::Running)
}

pub(super) fn enter(step: &mut EnablingStep, phase: EnablingPhase, message: &str) {
    step.set_phase(phase);
    (step.message, step.update_time) = (abridged(message, LONGEST_MESSAGE), Some(time::now()));
}

/// Marks what a run that has ended did not get to.
pub(crate) fn close(detail: &mut EnablingRun) {
    for step in detail.steps.iter_mut().filter(|step| !is_final(step)) {
        let message = match step.phase() {
            EnablingPhase::Running => "the job ended before this tap's run, which goes on",
            _ => "the job ended before this tap was enabled",
        };
        enter(step, EnablingPhase::Cancelled, message);
    }
}

/// Nothing if every tap has landed.
fn shortfall(steps: &[EnablingStep]) -> Option<(RunState, String)> {
    let count = |phase: EnablingPhase| steps.iter().filter(|step| step.phase() == phase).count();
    let (landed, total) = (count(EnablingPhase::Landed), steps.len());
    let (failed, skipped) = (count(EnablingPhase::Failed), count(EnablingPhase::Skipped));
    let state = if landed > 0 { RunState::Partial } else { RunState::Failed };
    (landed < total)
        .then(|| (state, format!("{landed} of {total} taps landed, {failed} failed, {skipped} skipped")))
}

impl Job {
    fn change(&self, change: impl FnOnce(&mut EnablingRun)) {
        self.report.update(|run| {
            if let Some(Detail::Enabling(detail)) = &mut run.detail {
                change(detail);
            }
        });
    }

    pub fn publish(&self, place: usize, step: &EnablingStep) {
        self.change(|detail| detail.steps[place] = step.clone());
    }

    async fn check_lease(&self) -> Result<()> {
        let lease = self.lease;
        self.core.read(move |db| db.check_lease(lease)).await
    }

    /// Shows a cancel while the current tap finishes. It never returns.
    async fn show_cancel(&self) -> Result<()> {
        while !self.check_lease().await.is_err_and(|error| error.reason == "CANCELLED") {
            tokio::time::sleep(POLL_EVERY).await;
        }
        self.change(|detail| detail.cancel_requested = true);
        pending().await
    }

    /// An error ends the whole job. Any other cause fails this tap alone.
    async fn take_turn(&self, steps: &[EnablingStep], place: usize) -> Result<EnablingStep> {
        let mut turn = Turn { job: self, steps, place, step: steps[place].clone() };
        let outcome = turn.take().await;
        if self.core.stopping.is_cancelled() {
            // The shutdown may be what failed it. This is dropped, and the next server takes the turn again.
            return pending().await;
        }
        let Outcome { phase, message } = match outcome {
            Ok(outcome) => outcome,
            Err(error) if error.reason == "LEASE_LOST" || error.code == Code::Unauthenticated => {
                return Err(error);
            }
            Err(error) if error.code == Code::Internal => {
                tracing::error!(%error, "cannot enable a tap");
                Outcome::failed(cause_of(error))
            }
            Err(error) => Outcome::failed(error.message),
        };
        enter(&mut turn.step, phase, &message);
        Ok(turn.step)
    }

    async fn take_turns(&self, mut steps: Vec<EnablingStep>) -> Result<()> {
        for place in 0..steps.len() {
            if !is_final(&steps[place]) {
                self.check_lease().await?;
                steps[place] = self.take_turn(&steps, place).await?;
                self.publish(place, &steps[place]);
            }
        }
        self.check_lease().await?;
        if let Some((state, message)) = shortfall(&steps) {
            self.report.update(|run| {
                run.set_state(state);
                run.message = message;
            });
        }
        Ok(())
    }
}

/// A resumed run goes on from its first tap that had not finished.
pub(crate) async fn execute(core: Core, lease: Lease, run: Run, report: Arc<Report>) -> Result<()> {
    let Some(Detail::Enabling(detail)) = run.detail else {
        return Err(Error::internal("a label's run has no plan"));
    };
    let job = Job {
        core,
        caller: starter::caller(&run.creator, &detail.credential)?,
        lease,
        wait: checked_wait(detail.landing_timeout)?,
        rerun: detail.rerun,
        is_resumed: run.attempt > 1,
        report,
    };
    let ended = tokio::select! {
        ended = job.take_turns(detail.steps) => ended,
        never = job.show_cancel() => never,
    };
    ended.inspect_err(|error| job.change(|detail| detail.cancel_requested |= error.reason == "CANCELLED"))
}
