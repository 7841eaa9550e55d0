//! One tap's turn: test it, enable it, run it once, and wait for its data.

use prost::Message;
use tarn_proto::{
    AuditOutcome, EnablingPhase, EnablingStep, LandingState, Metalake, Run, RunState, TapReadiness,
    TestTapRequest, Trigger, names::Collection, run::Detail, time,
};
use tarn_store::Id;
use tokio::time::Instant;

use super::{
    job::{Job, POLL_EVERY, enter},
    order::has_landed_rows,
    require_update_and_run, tap_id_in,
};
use crate::{Caller, Error, Result, db::Db, record::Record, runs::Lease, taps::SavedTap};

/// How many of a tap's newest runs may stand before the one that a stopped server had queued.
const RUNS_SEARCHED: i64 = 64;

pub(super) struct Outcome {
    pub phase: EnablingPhase,
    pub message: String,
}

impl Outcome {
    pub fn failed(message: impl Into<String>) -> Self {
        Self { phase: EnablingPhase::Failed, message: message.into() }
    }

    fn landed(note: impl Into<String>) -> Self {
        Self { phase: EnablingPhase::Landed, message: note.into() }
    }
}

enum Start {
    /// This run is the tap's one run.
    Running(Id),
    /// This run has to end first, since it began before the data that it reads had landed.
    Behind(Id),
}

impl Db<'_> {
    /// The rights may have changed since the job began, and so may the label's items.
    fn tap_to_enable(
        &mut self,
        caller: &Caller,
        lease: Lease,
        tap_id: Id,
    ) -> Result<(Record<Metalake>, Record<SavedTap>)> {
        let gone = || Error::refused("TAP_GONE", "the tap has been deleted, or has left the label");
        let name = self.resource(lease.metalake_id)?.ok_or_else(gone)?.name;
        let metalake = self.metalake(caller, &name)?;
        let tap = self.record::<SavedTap>(tap_id)?.ok_or_else(gone)?;
        let rights = self.rights(caller, metalake.id)?;
        require_update_and_run(&rights, tap_id, &format!("tap {}", tap.name))?;
        let label = self.resource(lease.item_id)?.ok_or_else(gone)?.name;
        if self.label_of(tap_id)? == label { Ok((metalake, tap)) } else { Err(gone()) }
    }

    /// A run that an earlier attempt queued, and had no time to record.
    fn unrecorded_tap_run(
        &mut self,
        creator: &str,
        lease: Lease,
        tap_id: Id,
        after: Id,
    ) -> Result<Option<Id>> {
        let rows = self.runs(lease.metalake_id, Some(tap_id), Id::MAX, RUNS_SEARCHED)?;
        for row in rows.iter().filter(|row| row.id > after) {
            let run = Run::decode(row.body.as_slice())?;
            if run.creator == creator && run.trigger() == Trigger::Manual {
                return Ok(self.is_tap_enabled(tap_id)?.then_some(row.id));
            }
        }
        Ok(None)
    }

    /// `sources_time` is when the last of the taps that it reads had landed.
    fn enable_and_queue_tap(
        &mut self,
        caller: &Caller,
        lease: Lease,
        tap_id: Id,
        sources_time: i64,
    ) -> Result<Start> {
        // A cancel lets the current tap finish.
        self.check_lease(lease)
            .or_else(|error| if error.reason == "CANCELLED" { Ok(()) } else { Err(error) })?;
        let (_, mut tap) = self.tap_to_enable(caller, lease, tap_id)?;
        let cause = format!("by run {}", lease.run_id);
        if !self.is_tap_enabled(tap_id)? {
            self.set_tap_enabled(caller, &mut tap, true)?;
            self.audit_item(tap_id, caller.name(), "EnableTap", AuditOutcome::Succeeded, cause.clone())?;
        }
        if let Some(active) = self.active_run_of(tap_id)? {
            let created =
                Run::decode(active.body.as_slice())?.create_time.as_ref().map_or(0, time::to_millis);
            return Ok(if created >= sources_time {
                Start::Running(active.id)
            } else {
                Start::Behind(active.id)
            });
        }
        let run_id = self.queue_tap(caller, &tap)?.id;
        let detail = format!("run {run_id}, {cause}");
        self.audit_item(tap_id, caller.name(), "StartRun", AuditOutcome::Succeeded, detail)?;
        Ok(Start::Running(run_id))
    }
}

pub(super) struct Turn<'a> {
    pub job: &'a Job,
    /// All of the job's, of which those before `place` have finished.
    pub steps: &'a [EnablingStep],
    pub place: usize,
    pub step: EnablingStep,
}

impl Turn<'_> {
    pub async fn take(&mut self) -> Result<Outcome> {
        if let Some(run_id) = self.run_of_earlier_attempt().await? {
            return self.see_to_landing(run_id, Instant::now() + self.job.wait).await;
        }
        let (caller, lease, tap_id) = (self.job.caller.clone(), self.job.lease, tap_id_in(&self.step));
        let read = self.job.core.read(move |db| {
            let (metalake, tap) = db.tap_to_enable(&caller, lease, tap_id)?;
            Ok((
                Collection::Taps.name(&metalake.name, &tap.name),
                db.tap_readiness(&caller, &metalake, &tap)?,
            ))
        });
        let (name, tap) = read.await?;
        if tap.enabled && tap.landing() == LandingState::Landed && !self.job.rerun {
            return Ok(Outcome::landed(
                "it was already enabled and had landed data, so it did not run again; --rerun runs it",
            ));
        }
        let missing = self.missing_sources(&tap);
        if !missing.is_empty() {
            return Ok(Outcome {
                phase: EnablingPhase::Skipped,
                message: format!("it reads {}", missing.join("; ")),
            });
        }
        if !tap.test_passed() {
            self.advance(EnablingPhase::Testing);
            let request = TestTapRequest { name, ..TestTapRequest::default() };
            let test = Box::pin(self.job.core.test_tap(self.job.caller.clone(), request)).await?;
            if !test.passed {
                return Ok(Outcome::failed(format!("its test failed: {}", test.message)));
            }
        }
        let deadline = Instant::now() + self.job.wait;
        let run_id = self.start_run(deadline).await?;
        self.see_to_landing(run_id, deadline).await
    }

    fn advance(&mut self, phase: EnablingPhase) {
        enter(&mut self.step, phase, "");
        self.job.publish(self.place, &self.step);
    }

    fn step_of(&self, tap: &str) -> Option<&EnablingStep> {
        self.steps[..self.place].iter().find(|step| step.tap == tap)
    }

    /// Each with its reason. The plan's sources count, which are the ones that readers of the run are shown.
    fn missing_sources(&self, tap: &TapReadiness) -> Vec<String> {
        let describe = |name: &String| {
            let why = match self.step_of(name).map(EnablingStep::phase) {
                Some(EnablingPhase::Landed) => return None,
                Some(EnablingPhase::Skipped) => "was skipped",
                Some(_) if tap.waits_for.contains(name) => "failed and has no data",
                Some(_) => "failed",
                None if tap.waits_for.contains(name) => "is not in this job and has no data",
                None => return None,
            };
            Some(format!("{name}, which {why}"))
        };
        self.step.upstream.iter().filter_map(describe).collect()
    }

    /// So that a restart runs no tap twice.
    async fn run_of_earlier_attempt(&self) -> Result<Option<Id>> {
        let recorded = self.step.run.parse::<Id>().ok();
        if recorded.is_some() || !self.job.is_resumed {
            return Ok(recorded);
        }
        let (caller, lease, tap_id) = (self.job.caller.clone(), self.job.lease, tap_id_in(&self.step));
        let after =
            self.steps.iter().filter_map(|step| step.run.parse::<Id>().ok()).fold(lease.run_id, Id::max);
        self.job.core.read(move |db| db.unrecorded_tap_run(caller.name(), lease, tap_id, after)).await
    }

    async fn start_run(&self, deadline: Instant) -> Result<Id> {
        let landed = self.step.upstream.iter().filter_map(|name| self.step_of(name)?.update_time);
        let sources_time = landed.map(|landed| time::to_millis(&landed)).max().unwrap_or(0);
        let (core, lease, tap_id) = (&self.job.core, self.job.lease, tap_id_in(&self.step));
        loop {
            let caller = self.job.caller.clone();
            let start =
                core.write(move |db| db.enable_and_queue_tap(&caller, lease, tap_id, sources_time)).await?;
            core.run_changes.send_replace(());
            match start {
                Start::Running(run_id) => return Ok(run_id),
                Start::Behind(run_id) => _ = self.end_of(run_id, deadline).await?,
            }
        }
    }

    async fn end_of(&self, run_id: Id, deadline: Instant) -> Result<Run> {
        let mut changes = self.job.core.run_changes.subscribe();
        loop {
            let row = self.job.core.read(move |db| Ok(db.run(run_id)?)).await?;
            let row = row.ok_or_else(|| Error::refused("TAP_GONE", "the tap or its run has been deleted"))?;
            if row.active_item_id.is_none() {
                return Ok(Run::decode(row.body.as_slice())?);
            }
            if Instant::now() >= deadline {
                let seconds = self.job.wait.as_secs();
                let message = format!("its data had not landed after {seconds} s; run {run_id} goes on");
                return Err(Error::refused("LANDING_TIMED_OUT", message));
            }
            _ = tokio::time::timeout(POLL_EVERY, changes.changed()).await;
        }
    }

    async fn see_to_landing(&mut self, run_id: Id, deadline: Instant) -> Result<Outcome> {
        self.step.run = run_id.to_string();
        self.advance(EnablingPhase::Running);
        let run = self.end_of(run_id, deadline).await?;
        if let Some(Detail::Tap(detail)) = &run.detail {
            self.step.record_count = detail.record_count;
        }
        match run.state() {
            RunState::Cancelled => Ok(Outcome::failed("its run was cancelled")),
            RunState::Failed => Ok(Outcome::failed(format!("its run failed: {}", run.message))),
            _ if has_landed_rows(&run) => Ok(Outcome::landed("")),
            _ => self.judge_empty_run().await,
        }
    }

    async fn judge_empty_run(&self) -> Result<Outcome> {
        let what = match self.step.record_count {
            0 => "it fetched no records",
            _ => "its pipeline let none of its records through",
        };
        if !self.steps.iter().any(|other| other.upstream.contains(&self.step.tap)) {
            return Ok(Outcome::landed(format!("{what}, and no tap of the label reads from it")));
        }
        let (metalake_id, tap_id) = (self.job.lease.metalake_id, tap_id_in(&self.step));
        if self.job.core.read(move |db| db.tap_has_data(metalake_id, tap_id)).await? {
            return Ok(Outcome::landed(format!("{what}, but an earlier run has landed data")));
        }
        Ok(Outcome::failed(format!("{what}, and another tap reads from it")))
    }
}
