//! Discovery: list concurrently, filter, compare fingerprints, write batches, and only then remove.

mod assets;
mod catalogs;
mod entries;
mod filter;
mod indexer;
mod listing;
mod marks;
mod plan;
mod preview;
mod removal;
mod report;
mod roots;

use std::{sync::Arc, time::Duration};

pub(crate) use assets::with_versions;
pub(crate) use filter::Filter;
use indexer::Indexer;
pub(crate) use marks::Marks;
use plan::{Plan, Source};
pub(crate) use report::{Progress, Report};
use roots::Roots;
use tarn_proto::{AssetKind, Decision};
use tokio::{sync::mpsc, task::JoinSet};
use tracing::Instrument;

use crate::{Caller, Core, Error, Result, ingestions::SavedIngestion, runs::Lease};

const LOCK_RETRY: Duration = Duration::from_millis(250);

/// Where what a crawl finds goes.
enum Sink {
    Index(Indexer),
    Preview(mpsc::Sender<Vec<Decision>>),
}

/// What the tasks of one run or preview share.
struct Crawl {
    report: Arc<Report>,
    sink: Sink,
}

impl Crawl {
    fn indexer(&self) -> Option<&Indexer> {
        match &self.sink {
            Sink::Index(indexer) => Some(indexer),
            Sink::Preview(_) => None,
        }
    }

    /// Only a preview has a use for them, so they are not made otherwise.
    async fn tell(&self, decisions: impl FnOnce() -> Vec<Decision>) {
        if let Sink::Preview(listener) = &self.sink {
            _ = listener.send(decisions()).await;
        }
    }

    async fn walk(self: &Arc<Self>, plan: &Plan, roots: &Roots) -> Result<()> {
        let mut tasks = Tasks::default();
        roots.targets.iter().for_each(|target| tasks.spawn(self.clone().catalog(target.clone())));
        self.buckets(&roots.buckets).await?;
        tasks.finish().await?;
        if !self.report.has_failed() {
            plan.sources
                .iter()
                .flat_map(|source| source.filter.idle_patterns())
                .for_each(|warning| self.report.warn(warning));
        }
        Ok(())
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
pub(crate) async fn discover(
    core: Core,
    lease: Lease,
    caller: Caller,
    is_full: bool,
    report: Arc<Report>,
) -> Result<()> {
    let planned = core.read(move |db| {
        let record = db
            .record::<SavedIngestion>(lease.item_id)?
            .ok_or_else(|| Error::not_found("ingestion", "of this run"))?;
        let sources = db.saved_sources(&record)?;
        db.plan(lease.metalake_id, sources)
    });
    let plan = planned.await?;
    let (indexer, writer) = Indexer::new(core.clone(), lease, caller, is_full);
    let crawl = Arc::new(Crawl { report, sink: Sink::Index(indexer.clone()) });
    let run = async {
        let roots = crawl.roots(&plan).await;
        let names: Vec<String> = roots.targets.iter().map(|target| target.name.clone()).collect();
        while let Some((catalog, holder)) = indexer.lock_catalogs(names.clone()).await? {
            crawl
                .report
                .set_message(format!("waiting for run {holder}, which is writing to catalog {catalog}"));
            tokio::time::sleep(LOCK_RETRY).await;
        }
        crawl.report.set_message(String::new());
        crawl.walk(&plan, &roots).await?;
        indexer.save_statuses(&plan, &roots).await?;
        removal::remove_what_is_gone(&indexer, &crawl.report, &plan, &roots).await?;
        indexer.resolve_edges().await
    };
    tokio::select! {
        biased;
        error = writer => Err(error),
        ended = run => ended,
    }
}
