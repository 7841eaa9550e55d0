//! The run that builds an onboarding's taps, several at a time. Each outcome is stored as it comes, so a
//! resumed run does no finished tap again.

use std::{future::pending, sync::Arc};

use futures::{StreamExt, TryStreamExt, stream};
use tarn_proto::{AuditOutcome, BuildStatus, BuiltTap, Metalake, OnboardingRun, Run, RunState, run::Detail};
use tarn_store::Id;

use super::{Opened, SavedOnboarding, dataset_of, draft::Draft};
use crate::{
    Caller, Code, Core, Error, Result,
    db::Db,
    enabling::starter,
    labels::SavedLabel,
    record::Record,
    runs::{Lease, Report, cause_of},
    taps::SavedTap,
    text::abridged,
};

const BUILT_AT_ONCE: usize = 4;
/// For a message, and for the columns together. The tap's own test has all of both.
const LONGEST_TEXT: usize = 1 << 10;

pub(super) fn is_final(built: &BuiltTap) -> bool {
    matches!(built.status(), BuildStatus::Built | BuildStatus::Failed | BuildStatus::Cancelled)
}

pub(super) fn shortened(message: &str) -> String {
    abridged(message, LONGEST_TEXT)
}

pub(super) fn failed(built: BuiltTap, message: &str) -> BuiltTap {
    BuiltTap { status: BuildStatus::Failed.into(), message: shortened(message), ..built }
}

fn bounded(mut built: BuiltTap) -> BuiltTap {
    let mut length = 0;
    built.columns.retain(|column| {
        length += column.len() + 2;
        length <= LONGEST_TEXT
    });
    BuiltTap { message: shortened(&built.message), ..built }
}

/// For a run that is back in the queue.
pub(crate) fn rewind(detail: &mut OnboardingRun) {
    detail
        .taps
        .iter_mut()
        .filter(|built| !is_final(built))
        .for_each(|built| built.set_status(BuildStatus::Waiting));
}

/// Nothing if every tap works.
fn shortfall(taps: &[BuiltTap]) -> Option<(RunState, String)> {
    let built = taps.iter().filter(|tap| tap.status() == BuildStatus::Built).count();
    let state = if built > 0 { RunState::Partial } else { RunState::Failed };
    (built < taps.len()).then(|| (state, format!("{built} of {} taps work", taps.len())))
}

/// For a run that has ended. Its task is dropped where it stands, so it cannot do this itself.
pub(crate) fn close(
    db: &mut Db<'_>,
    onboarding_id: Id,
    creator: &str,
    detail: &mut OnboardingRun,
) -> Result<()> {
    let Some(record) = db.record::<SavedOnboarding>(onboarding_id)? else { return Ok(()) };
    let Some(metalake) = db.record::<Metalake>(record.metalake_id)? else { return Ok(()) };
    let mut opened = Opened::new(db, &Caller::trusted(creator), metalake, record)?;
    for built in &mut detail.taps {
        if !is_final(&opened.progress_mut(&built.dataset).build) {
            opened.adopt_tap(db, &built.dataset)?;
            opened.progress_mut(&built.dataset).build.set_status(BuildStatus::Cancelled);
        }
        *built = opened.progress_mut(&built.dataset).build.clone();
    }
    opened.record.body.builder.clear();
    opened.save(db)
}

impl Opened {
    /// With the rights that whoever asked for the build has now.
    fn for_build(db: &mut Db<'_>, lease: Lease, creator: &str) -> Result<Self> {
        db.check_lease(lease)?;
        let (record, item) = (db.record::<SavedOnboarding>(lease.item_id)?, db.item(lease.item_id)?);
        let (record, item) = record.zip(item).ok_or_else(|| Error::internal("a build has no onboarding"))?;
        let caller = starter::caller(creator, &record.body.builder)?;
        let metalake = db.metalake(&caller, &item.metalake)?;
        db.rights(&caller, metalake.id)?.require_owner(&item.place, &item.words())?;
        Self::new(db, &caller, metalake, record)
    }

    fn draft_of(&self, id: &str) -> Result<Draft> {
        let dataset = dataset_of(self.onboarding(), id).ok_or_else(|| Error::not_found("dataset", id))?;
        let mut draft = Draft::of(self.onboarding(), dataset);
        (draft.tap.label, draft.tap.description) = (self.onboarding().label.clone(), dataset.title.clone());
        Ok(draft)
    }

    /// The tap with the name that a dataset's is to have, and whether it is that dataset's. A build can stop
    /// between saving its tap and noting that, so one that is just as it was drafted counts.
    fn namesake(&mut self, db: &mut Db<'_>, id: &str) -> Result<Option<(Record<SavedTap>, bool)>> {
        let progress = self.progress_mut(id).clone();
        let Some(found) = db.find::<SavedTap>(self.metalake.id, &progress.build.tap)? else {
            return Ok(None);
        };
        let (tap, drafted) = (&found.body.tap, self.draft_of(id)?.tap);
        let is_as_drafted = db.label_of(found.id)? == drafted.label
            && (&tap.description, &tap.secret, &tap.parameters)
                == (&drafted.description, &drafted.secret, &drafted.parameters)
            && tap.audit.as_ref().is_some_and(|audit| audit.creator == self.caller.name());
        let is_own = found.id == progress.tap_id || is_as_drafted;
        Ok(Some((found, is_own)))
    }

    /// Notes the tap that a dataset's build has saved, if it got that far.
    fn adopt_tap(&mut self, db: &mut Db<'_>, id: &str) -> Result<()> {
        let Some((tap, true)) = self.namesake(db, id)? else { return Ok(()) };
        self.progress_mut(id).tap_id = tap.id;
        if let Some(label) = db.find::<SavedLabel>(self.metalake.id, &self.onboarding().label)? {
            self.record.body.label_id = label.id;
        }
        Ok(())
    }

    /// A tap that is built again keeps the description and the label that it has.
    fn checked_draft(&mut self, db: &mut Db<'_>, id: &str) -> Result<Draft> {
        let mut draft = self.draft_of(id)?;
        self.check_buildable(db, &draft)?;
        match self.namesake(db, id)? {
            None => {}
            Some((old, true)) => {
                (draft.tap.description, draft.tap.label) = (old.body.tap.description, String::new())
            }
            Some((other, false)) => {
                let message = format!(
                    "another tap has been named {} meanwhile; build again for a free name",
                    other.name
                );
                return Err(Error::taken(message));
            }
        }
        Ok(draft)
    }

    fn note_built(&mut self, db: &mut Db<'_>, built: BuiltTap, run_id: Id) -> Result<()> {
        self.adopt_tap(db, &built.dataset)?;
        let tap = db.record::<SavedTap>(self.progress_mut(&built.dataset).tap_id)?;
        let is_working = tap.as_ref().map(|tap| db.has_passed_test(tap)).transpose()?.unwrap_or(false);
        let is_built = built.status() == BuildStatus::Built;
        if let Some(tap) = tap {
            let outcome = if is_built { AuditOutcome::Succeeded } else { AuditOutcome::Failed };
            db.audit_item(tap.id, self.caller.name(), "BuildTap", outcome, format!("by run {run_id}"))?;
        }
        let progress = self.progress_mut(&built.dataset);
        if is_built || !is_working {
            // It has a new script and is disabled, so the later steps are due again.
            (progress.drafted, progress.scheduled, progress.has_run) = (progress.tried, None, false);
        }
        progress.build = built;
        self.save(db)
    }
}

struct Job {
    core: Core,
    lease: Lease,
    creator: String,
    report: Arc<Report>,
}

impl Job {
    fn publish(&self, dataset: &str, change: impl FnOnce(&mut BuiltTap)) {
        self.report.update(|run| {
            if let Some(Detail::Onboarding(detail)) = &mut run.detail
                && let Some(built) = detail.taps.iter_mut().find(|built| built.dataset == dataset)
            {
                change(built);
            }
        });
    }

    async fn attempt(&self, planned: &BuiltTap) -> Result<BuiltTap> {
        let (lease, creator, id) = (self.lease, self.creator.clone(), planned.dataset.clone());
        let read = self.core.read(move |db| {
            let mut opened = Opened::for_build(db, lease, &creator)?;
            let draft = opened.checked_draft(db, &id)?;
            Ok((opened.caller, opened.metalake.name, draft))
        });
        let (caller, metalake, Draft { dataset, tap }) = read.await?;
        let on_status = |status: BuildStatus| {
            self.publish(&planned.dataset, |built| {
                built.repairs += u32::from(status == BuildStatus::Repairing);
                built.set_status(status);
            });
        };
        Box::pin(self.core.build_tap(&caller, &metalake, &planned.tap, &dataset, tap, on_status))
            .await
            .map(bounded)
    }

    /// An error ends the whole run. Any other cause fails this tap alone.
    async fn build(&self, planned: BuiltTap) -> Result<BuiltTap> {
        self.publish(&planned.dataset, |shown| shown.clone_from(&planned));
        if is_final(&planned) {
            return Ok(planned);
        }
        let attempted = self.attempt(&planned).await;
        if self.core.stopping.is_cancelled() {
            // The shutdown may be what failed it. This is dropped, and the next server builds the tap again.
            return pending().await;
        }
        let built = attempted.unwrap_or_else(|error| {
            if error.code == Code::Internal {
                tracing::error!(%error, "cannot build a tap");
            }
            failed(planned, &cause_of(error))
        });
        // It fails too if the lease or the caller's rights are gone.
        let (lease, creator, noted) = (self.lease, self.creator.clone(), built.clone());
        self.core
            .write(move |db| Opened::for_build(db, lease, &creator)?.note_built(db, noted, lease.run_id))
            .await?;
        self.publish(&built.dataset, |shown| shown.clone_from(&built));
        Ok(built)
    }
}

pub(crate) async fn execute(core: Core, lease: Lease, run: Run, report: Arc<Report>) -> Result<()> {
    let Some(Detail::Onboarding(detail)) = run.detail else {
        return Err(Error::internal("an onboarding's run has no plan"));
    };
    let creator = run.creator.clone();
    // The run's own record can lag behind the onboarding.
    let planned = core.read(move |db| {
        let mut opened = Opened::for_build(db, lease, &creator)?;
        Ok(detail
            .taps
            .iter()
            .map(|it| opened.progress_mut(&it.dataset).build.clone())
            .collect::<Vec<BuiltTap>>())
    });
    let planned = planned.await?;
    let job = Job { core, lease, creator: run.creator, report };
    let builds: Vec<_> = planned.into_iter().map(|tap| job.build(tap)).collect();
    let taps: Vec<BuiltTap> = stream::iter(builds).buffer_unordered(BUILT_AT_ONCE).try_collect().await?;
    if let Some((state, message)) = shortfall(&taps) {
        job.report.update(|run| {
            run.set_state(state);
            run.message = message;
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(statuses: &[BuildStatus]) -> Vec<BuiltTap> {
        statuses.iter().map(|&status| BuiltTap { status: status.into(), ..BuiltTap::default() }).collect()
    }

    #[test]
    fn a_build_is_partial_if_some_taps_work_and_failed_if_none_does() {
        assert_eq!(shortfall(&with(&[BuildStatus::Built])), None);
        let partial = shortfall(&with(&[BuildStatus::Built, BuildStatus::Failed]));
        assert_eq!(partial, Some((RunState::Partial, "1 of 2 taps work".to_owned())));
        assert_eq!(shortfall(&with(&[BuildStatus::Failed])).unwrap().0, RunState::Failed);
    }

    #[test]
    fn a_run_that_is_queued_again_keeps_its_finished_taps() {
        let mut detail = OnboardingRun { taps: with(&[BuildStatus::Built, BuildStatus::Testing]) };
        rewind(&mut detail);
        assert_eq!(detail.taps, with(&[BuildStatus::Built, BuildStatus::Waiting]));
    }
}
