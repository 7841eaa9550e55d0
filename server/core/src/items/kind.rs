//! All that differs between the kinds of item.

use std::sync::Arc;

use futures::FutureExt;
use tarn_proto::{
    AssetCounts, PipelineRun, Privilege, Run, Scope, StartRunRequest, TapRun,
    names::{self, Collection},
    run::Detail,
};
use tarn_store::Id;

use super::{Item, flow};
use crate::{
    Caller, Core, Error, Result,
    access::{Place, Rights},
    db::Db,
    discovery, enabling, flows,
    ingestions::SavedIngestion,
    onboarding, pipelines,
    record::Record,
    runs::{Execution, Lease, Progress, Report, Veil},
    taps,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ItemKind {
    Ingestion,
    Flow,
    Tap,
    Pipeline,
    /// Only as what is being enabled. No request names it as an item, and it has no label.
    Label,
    /// Only as what is being built, and likewise.
    Onboarding,
}

/// Decides on starting, cancelling and scheduling the runs of the item at a place.
pub(crate) fn may_run(rights: &Rights, place: &Place, what: &str) -> Result<()> {
    let privilege = match *place {
        Place::Asset { .. } => Privilege::RunFlow,
        Place::Member("tap", _) => Privilege::RunTap,
        Place::Member("pipeline", _) => Privilege::RunPipeline,
        // Its taps decide the rest, in `Item::check_cancel`.
        Place::Member("label", _) => return rights.require_sight(place, what),
        Place::Member("onboarding", _) => return rights.require_owner(place, what),
        _ => Privilege::RunIngestion,
    };
    rights.require(privilege, place, what)
}

fn needs_records(item: &Item) -> Error {
    let message = format!("{} runs when a tap feeds it, or with `tarn pipeline load`", item.words());
    Error::refused("NEEDS_RECORDS", message)
}

fn reporting<F: Future<Output = Result<()>> + Send + 'static>(
    run: Run,
    execute: impl FnOnce(Run, Arc<Report>) -> F,
) -> Execution {
    let report = Arc::new(Report::new(run.clone()));
    let work = execute(run, report.clone()).boxed();
    Execution { work, take_progress: Box::new(move || report.progress()) }
}

impl ItemKind {
    pub const ALL: [Self; 6] =
        [Self::Ingestion, Self::Flow, Self::Tap, Self::Pipeline, Self::Label, Self::Onboarding];

    /// For a resource, it is also its `Body::KIND`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Ingestion => "ingestion",
            Self::Flow => "flow",
            Self::Tap => "tap",
            Self::Pipeline => "pipeline",
            Self::Label => "label",
            Self::Onboarding => "onboarding",
        }
    }

    /// A flow is in a schema.
    pub fn collection(self) -> Option<Collection> {
        match self {
            Self::Ingestion => Some(Collection::Ingestions),
            Self::Flow => None,
            Self::Tap => Some(Collection::Taps),
            Self::Pipeline => Some(Collection::Pipelines),
            Self::Label => Some(Collection::Labels),
            Self::Onboarding => Some(Collection::Onboardings),
        }
    }

    /// Whether a cancel leaves the work going, to notice it through `check_lease` and return that error.
    pub fn winds_down(self) -> bool {
        self == Self::Label
    }

    /// Whether another server can go on with a run. A load's file is with the one that it was sent to.
    pub fn can_resume(self) -> bool {
        self != Self::Pipeline
    }

    /// `completed` are the scopes of earlier attempts that still stand.
    pub fn execute(self, core: Core, lease: Lease, run: Run, completed: Vec<Scope>) -> Execution {
        match self {
            Self::Ingestion => {
                let report = Arc::new(discovery::Report::new(run.clone(), completed));
                let work = discovery::aside(discovery::discover(core, lease, run, report.clone())).boxed();
                let progress = move || {
                    let taken: discovery::Progress = report.take_progress();
                    let scopes = taken.scope_rows(lease.run_id);
                    Progress { run: taken.run, scopes, verdict: taken.verdict }
                };
                Execution { work, take_progress: Box::new(progress) }
            }
            Self::Flow => reporting(run, |run, report| flows::execute(core, lease, run, report)),
            Self::Tap => reporting(run, |run, report| taps::execute(core, lease, run, report)),
            Self::Pipeline => reporting(run, |run, report| pipelines::execute(core, lease, run, report)),
            Self::Label => reporting(run, |run, report| enabling::execute(core, lease, run, report)),
            Self::Onboarding => reporting(run, |run, report| onboarding::execute(core, lease, run, report)),
        }
    }

    /// Leaves nothing in a run as going on, once it has ended or is back in the queue.
    pub fn halt(run: &mut Run) {
        let (has_ended, end_time) = (run.state().has_ended(), run.end_time);
        match &mut run.detail {
            Some(Detail::Flow(detail)) if has_ended => flow::close(detail, end_time),
            Some(Detail::Flow(detail)) => flow::rewind(detail),
            Some(Detail::Enabling(detail)) if has_ended => enabling::close(detail),
            Some(Detail::Onboarding(detail)) => onboarding::rewind(detail),
            _ => {}
        }
    }

    /// What the end of a run changes in its item.
    pub fn settle(db: &mut Db<'_>, item_id: Id, run: &mut Run) -> Result<()> {
        match &mut run.detail {
            Some(Detail::Onboarding(detail)) => onboarding::close(db, item_id, &run.creator, detail),
            _ => Ok(()),
        }
    }

    /// Takes out what is too large for a list.
    pub fn abridge(run: &mut Run) {
        match &mut run.detail {
            Some(Detail::Flow(detail)) => {
                detail.yaml = String::new();
                flow::drop_logs(detail);
            }
            Some(Detail::Tap(detail)) => detail.log = String::new(),
            Some(Detail::Onboarding(detail)) => {
                for tap in &mut detail.taps {
                    (tap.message, tap.columns) = (String::new(), Vec::new());
                }
            }
            _ => {}
        }
    }
}

impl Item {
    pub fn of_ingestion(metalake: &str, record: &Record<SavedIngestion>) -> Self {
        Self::of_record(ItemKind::Ingestion, metalake, record)
    }

    /// For any kind but a flow.
    pub fn of_record<T>(kind: ItemKind, metalake: &str, record: &Record<T>) -> Self {
        Self::of_resource(kind, metalake, record.metalake_id, record.id, &record.name)
    }

    pub(super) fn of_resource(kind: ItemKind, metalake: &str, metalake_id: Id, id: Id, name: &str) -> Self {
        Self {
            id,
            metalake_id,
            kind,
            place: Place::Member(kind.word(), id),
            metalake: metalake.into(),
            name: kind.collection().map(|collection| collection.name(metalake, name)).unwrap_or_default(),
            full_name: names::full_name([name]),
        }
    }

    /// What a run that someone asks for starts with. It is refused if it could only fail, or would ignore
    /// what they asked.
    pub fn check_start(
        &self,
        db: &mut Db<'_>,
        caller: &Caller,
        request: &StartRunRequest,
    ) -> Result<Option<Detail>> {
        if self.kind != ItemKind::Ingestion && (request.full || !request.only.is_empty()) {
            let field = if request.only.is_empty() { "full" } else { "only" };
            let problem = format!("`{field}` is for ingestions; a {} always runs whole", self.kind.word());
            return Err(Error::invalid(field, problem));
        }
        match self.kind {
            ItemKind::Tap => {
                Ok(Some(Detail::Tap(db.tap_run_at_start(caller, self.id, &request.parameters)?)))
            }
            _ if !request.parameters.is_empty() => {
                Err(Error::invalid("parameters", "`parameters` is for taps"))
            }
            ItemKind::Ingestion => Ok(None),
            ItemKind::Flow => db.core.require_worker().map(|()| None),
            ItemKind::Pipeline | ItemKind::Label | ItemKind::Onboarding => Err(needs_records(self)),
        }
    }

    /// Refuses to give it a new or changed schedule that it could not follow.
    pub fn check_schedule(&self, db: &mut Db<'_>, is_active: bool) -> Result<()> {
        match self.kind {
            ItemKind::Tap if is_active => db.require_tap_test(self.id, "given an active schedule"),
            ItemKind::Ingestion | ItemKind::Flow | ItemKind::Tap => Ok(()),
            ItemKind::Pipeline | ItemKind::Label | ItemKind::Onboarding => Err(needs_records(self)),
        }
    }

    /// Whether its schedule may start runs.
    pub fn is_enabled(&self, db: &mut Db<'_>) -> Result<bool> {
        if self.kind == ItemKind::Tap { db.is_tap_enabled(self.id) } else { Ok(true) }
    }

    /// What stopping a run takes beyond [`may_run`].
    pub fn check_cancel(&self, db: &mut Db<'_>, caller: &Caller) -> Result<()> {
        if self.kind == ItemKind::Label { db.check_may_enable(caller, self) } else { Ok(()) }
    }

    /// What a run records of the item as it is now.
    pub fn detail(&self, db: &mut Db<'_>) -> Result<Option<Detail>> {
        match self.kind {
            ItemKind::Ingestion | ItemKind::Label | ItemKind::Onboarding => Ok(None),
            ItemKind::Flow => Ok(Some(Detail::Flow(db.flow_run_at_start(self.id)?))),
            ItemKind::Tap => Ok(Some(Detail::Tap(TapRun::default()))),
            ItemKind::Pipeline => Ok(Some(Detail::Pipeline(PipelineRun::default()))),
        }
    }

    /// Readies a run for its next attempt, and says whether the scopes of earlier ones still stand.
    pub fn prepare(&self, db: &mut Db<'_>, run: &mut Run) -> Result<bool> {
        match self.kind {
            ItemKind::Ingestion => {
                // If the sources cannot be read, the run itself fails and says why.
                let sources = db.sources_of_item(self.metalake_id, self.id).unwrap_or_default();
                let is_same = sources == run.sources;
                let AssetCounts { removed, out_of_scope, .. } = run.counts.unwrap_or_default();
                run.counts = Some(AssetCounts { removed, out_of_scope, ..AssetCounts::default() });
                (run.scopes, run.sources) = (None, sources);
                Ok(is_same)
            }
            ItemKind::Flow => {
                // A resumed run keeps its YAML, since the writes that it has made are not repeated.
                match &mut run.detail {
                    Some(Detail::Flow(detail)) if run.attempt > 0 => flow::rewind(detail),
                    _ => run.detail = self.detail(db)?,
                }
                Ok(false)
            }
            ItemKind::Tap | ItemKind::Pipeline | ItemKind::Label | ItemKind::Onboarding => Ok(false),
        }
    }

    /// Leaves in one of its runs what the reader may see.
    pub fn show_run(&self, db: &mut Db<'_>, veil: &Veil, run: &mut Run) -> Result<()> {
        match self.kind {
            ItemKind::Ingestion => {
                run.counts.get_or_insert_default();
                run.scopes.get_or_insert_default();
                veil.viewer_of(self.id).hide_in_run(db, run)
            }
            ItemKind::Label => db.hide_in_enabling(&veil.rights, run),
            // Only its owners see it at all.
            ItemKind::Onboarding => Ok(()),
            ItemKind::Flow | ItemKind::Tap | ItemKind::Pipeline => {
                // A script can print any row that its owner may read.
                match run.detail.as_mut().filter(|_| !veil.rights.owns(&self.place)) {
                    Some(Detail::Flow(detail)) => flow::drop_logs(detail),
                    Some(Detail::Tap(detail)) => detail.log = String::new(),
                    _ => {}
                }
                Ok(())
            }
        }
    }
}
