//! `tarn run`.

use clap::Subcommand;
use futures::StreamExt;
use tarn_client::Client;
use tarn_proto::{
    ApproveRunRequest, AssetKind, CancelRunRequest, GetRunRequest, Run, StartRunRequest, names::Collection,
};

use super::args::{Limit, managed_name};
use crate::{Failure, Format, failure::Result, follow};

#[derive(Subcommand)]
pub enum Verb {
    /// Run a saved ingestion, a flow or a tap, and follow it
    Start {
        /// An ingestion, flow:NAME or tap:NAME
        item: String,
        /// Read every asset again, even where the source says that it has not changed
        #[arg(long)]
        full: bool,
        /// Return as soon as the run is queued
        #[arg(long)]
        detach: bool,
    },
    /// Read one catalog, schema or asset again, through the ingestion that covers it
    Refresh {
        /// CATALOG, CATALOG.SCHEMA or CATALOG.SCHEMA.NAME
        name: String,
        /// Which ingestion, where several cover it
        #[arg(long)]
        ingestion: Option<String>,
        /// Return as soon as the run is queued
        #[arg(long)]
        detach: bool,
    },
    /// Check again the removals that a run held, and apply those that still stand
    Approve {
        run: String,
        /// Return as soon as the run is queued
        #[arg(long)]
        detach: bool,
    },
    /// Show what a run changed, and what that can break
    Diff(super::run_diff::Arguments),
    /// List runs, newest first
    List {
        /// Only those of this ingestion, or of flow:NAME, tap:NAME, pipeline:NAME, label:NAME or onboarding:NAME
        item: Option<String>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Show a run's counts, warnings and problems, its nodes, or its records and log
    Get { run: String },
    /// Wait for a run to end, and exit as `tarn ingest` would
    Follow { run: String },
    /// Stop a run. What it stored stays, and it removes nothing
    Cancel { run: String },
    /// List what a run covered, scope by scope
    Scopes {
        run: String,
        /// Only scopes that were denied, failed, or had an asset fail
        #[arg(long)]
        problems: bool,
    },
}

/// Reads `KIND:NAME`, an ingestion's name alone, or a resource name.
pub(super) fn item_name(client: &Client, text: &str) -> Result<String> {
    Ok(match text.split_once(':') {
        Some(("flow", name)) => managed_name(client, name, AssetKind::Flow)?.to_string(),
        Some(("ingestion", name)) => client.ingestion_name(name),
        Some(("tap", name)) => client.tap_name(name),
        Some(("pipeline", name)) => Collection::Pipelines.name(client.metalake(), name),
        Some(("label", name)) => Collection::Labels.name(client.metalake(), name),
        Some(("onboarding", name)) => client.onboarding_name(name),
        _ if text.starts_with("metalakes/") => text.to_owned(),
        _ => client.ingestion_name(text),
    })
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    match verb {
        Verb::Start { item, full, detach } => {
            let request =
                StartRunRequest { item: item_name(client, &item)?, full, ..StartRunRequest::default() };
            follow::attend(client, &follow::start(client, request).await?, detach, format).await
        }
        Verb::Refresh { name, ingestion, detach } => {
            if name.is_empty() {
                return Err(Failure::Usage("name the catalog, schema or asset to refresh".into()));
            }
            let item = ingestion.map_or_else(|| client.metalake_name(), |name| client.ingestion_name(&name));
            let request = StartRunRequest { item, full: true, only: name, ..StartRunRequest::default() };
            let run = client.runs().start_run(request).await;
            let run = run.map_err(|status| follow::refusal(client.metalake(), status))?;
            follow::attend(client, run.get_ref(), detach, format).await
        }
        Verb::Approve { run, detach } => {
            let run = client.runs().approve_run(ApproveRunRequest { name: client.run_name(&run) }).await;
            let run = run.map_err(|status| follow::refusal(client.metalake(), status))?;
            follow::attend(client, run.get_ref(), detach, format).await
        }
        Verb::Diff(given) => super::run_diff::run(given, client, format).await,
        Verb::List { item, limit } => {
            let parent = item.map_or_else(|| Ok(client.metalake_name()), |item| item_name(client, &item))?;
            let runs = client.list_runs(&parent).take(limit.count()).boxed();
            format.list(runs).await
        }
        Verb::Get { run } => follow::report(client, &get(client, &run).await?, format).await,
        Verb::Follow { run } => follow::to_verdict(client, &get(client, &run).await?, format).await,
        Verb::Cancel { run } => {
            let request = CancelRunRequest { name: client.run_name(&run) };
            let cancelled = client.runs().cancel_run(request).await?.into_inner();
            format.one(&cancelled)
        }
        Verb::Scopes { run, problems } => {
            format.list(client.list_run_scopes(&client.run_name(&run), problems)).await
        }
    }
}

async fn get(client: &Client, run: &str) -> Result<Run> {
    let reply = client.runs().get_run(GetRunRequest { name: client.run_name(run) }).await?;
    Ok(reply.into_inner())
}
