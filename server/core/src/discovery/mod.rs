//! Discovery: list concurrently, filter, compare fingerprints, write batches, and only then remove.

mod admission;
mod assets;
mod authority;
mod catalogs;
mod changed;
mod entries;
mod filter;
mod focus;
mod holds;
mod identity;
mod indexer;
mod listing;
mod marks;
mod plan;
mod preview;
mod rehearsal;
mod removal;
mod report;
mod roots;
mod schema_moves;
mod threads;
mod writer;

use std::{sync::Arc, time::Duration};

pub(crate) use authority::NOT_THE_OWNERS;
pub(crate) use changed::with_versions;
pub(crate) use filter::Filter;
use focus::Focus;
pub(crate) use holds::Threshold;
use identity::Unsettled;
use indexer::{Indexer, Mode};
pub(crate) use marks::Marks;
use plan::Plan;
pub(crate) use plan::{Origin, Source};
pub(crate) use report::{Progress, Report, scope_rows};
use roots::Roots;
use tarn_proto::{AssetKind, Decision, PreviewIngestionResponse, Run};
use tarn_store::Id;
pub(crate) use threads::aside;
use tokio::task::JoinSet;
use tracing::Instrument;
use writer::Writer;

use crate::{
    Caller, Core, Error, Result, access::Rights, index::Author, ingestions::SavedIngestion, runs::Lease,
};

const LOCK_RETRY: Duration = Duration::from_millis(250);

/// What the tasks of one run or dry run share.
struct Crawl {
    report: Arc<Report>,
    indexer: Indexer,
    /// Those of the ingestion's owner, or of a dry run's caller, when it started.
    rights: Arc<Rights>,
    focus: Focus,
    is_full: bool,
    approved_run: Option<Id>,
    unsettled: Unsettled,
}

impl Crawl {
    /// Only a dry run has a use for them, so they are not made otherwise.
    async fn tell(&self, decisions: impl FnOnce() -> Vec<Decision>) {
        if let Mode::Rehearse(rehearsal) = &self.indexer.mode {
            rehearsal.send(PreviewIngestionResponse { decisions: decisions(), ..Default::default() }).await;
        }
    }

    async fn run(
        indexer: Indexer,
        rights: Arc<Rights>,
        run: Run,
        mut plan: Plan,
        report: Arc<Report>,
    ) -> Result<()> {
        let (unsettled, readings) = Unsettled::new();
        let crawl = Arc::new(Self {
            focus: Focus::new(&run.only)?,
            is_full: run.full,
            approved_run: run.approved_run.parse().ok(),
            unsettled,
            report,
            indexer,
            rights,
        });
        crawl.focus.narrow(&mut plan);
        crawl.confine(&mut plan).await;
        let roots = crawl.walk(&plan).await?;
        crawl.settle_identities(readings).await?;
        crawl.indexer.save_statuses(&plan, &roots).await?;
        crawl.remove_what_is_gone(&plan, &roots).await?;
        crawl.indexer.resolve_edges().await
    }

    async fn walk(self: &Arc<Self>, plan: &Plan) -> Result<Roots> {
        let roots = self.roots(plan).await;
        let names: Vec<String> = roots.targets.iter().map(|target| target.name.clone()).collect();
        while let Some((catalog, holder)) = self.indexer.lock_catalogs(names.clone()).await? {
            self.report
                .set_message(format!("waiting for run {holder}, which is writing to catalog {catalog}"));
            tokio::time::sleep(LOCK_RETRY).await;
        }
        self.report.set_message(String::new());

        let mut tasks = Tasks::default();
        roots.targets.iter().for_each(|target| tasks.spawn(self.clone().catalog(target.clone())));
        self.buckets(&roots.buckets).await?;
        tasks.finish().await?;
        // Only a run that saw every name knows that a pattern matches none.
        if self.focus.is_everything() && !self.report.is_resumed() && !self.report.has_failed() {
            let idle = plan.sources.iter().flat_map(|source| source.filter.idle_patterns());
            idle.for_each(|warning| self.report.warn(warning));
        }
        if self.focus.has_met_nothing() && !self.report.is_resumed() && self.report.is_clean() {
            self.report.warn(
                "neither the source nor the index has the name to refresh, or a filter hides it".into(),
            );
        }
        Ok(roots)
    }
}

fn decision(kind: AssetKind, full_name: String, verdict: &filter::Verdict<'_>) -> Decision {
    Decision { kind: kind.into(), full_name, kept: verdict.is_kept(), rule: verdict.to_string() }
}

/// Tasks that stop when they are dropped, or when one of them fails.
struct Tasks<T>(JoinSet<Result<T>>);

impl<T> Default for Tasks<T> {
    fn default() -> Self {
        Self(JoinSet::new())
    }
}

impl<T: Send + 'static> Tasks<T> {
    fn spawn(&mut self, task: impl Future<Output = Result<T>> + Send + 'static) {
        self.0.spawn(task.in_current_span());
    }

    async fn finish(mut self) -> Result<Vec<T>> {
        let mut results = Vec::new();
        while let Some(ended) = self.0.join_next().await {
            results.push(ended??);
        }
        Ok(results)
    }
}

/// Runs a saved ingestion. A source's faults go in the report; an error means that the run cannot go on.
pub(crate) async fn discover(core: Core, lease: Lease, run: Run, report: Arc<Report>) -> Result<()> {
    let planned = core.read(move |db| {
        let record = db
            .record::<SavedIngestion>(lease.item_id)?
            .ok_or_else(|| Error::not_found("ingestion", "of this run"))?;
        let sources = db.saved_sources(&record)?;
        let owner = db.runner_of(&record)?;
        Ok((db.rights(&owner, lease.metalake_id)?, db.plan(lease.metalake_id, sources)?))
    });
    let (rights, plan) = planned.await?;
    let (writer, writing) = Writer::new(core.clone(), lease);
    let caller = Caller::trusted(&run.creator);
    let author = Author { metalake_id: lease.metalake_id, caller, run_id: Some(lease.run_id) };
    let indexer = Indexer::new(core, author, lease.item_id, Mode::Write(writer));
    tokio::select! {
        biased;
        error = writing => Err(error),
        ended = Crawl::run(indexer, rights, run, plan, report) => ended,
    }
}
