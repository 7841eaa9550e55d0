//! `tarn ingest`.

use std::path::PathBuf;

use clap::Args;
use futures::TryStreamExt;
use tarn_client::Client;
use tarn_proto::{
    Decision, Ingestion, PreviewIngestionResponse, Run, Scope, ScopeOutcome, StartRunRequest,
    UpdateIngestionRequest,
};

use crate::{
    Failure, Format,
    config::IngestFile,
    failure::{Result, ignore_closed_output},
    follow,
    output::{diffs::print_diffs, print, runs::summary, text::printable},
};

#[derive(Args)]
pub struct ConfigFile {
    /// The ingestion, as YAML
    #[arg(short, long, value_name = "FILE")]
    config: PathBuf,
}

impl ConfigFile {
    pub fn read(&self) -> Result<IngestFile> {
        IngestFile::read(&self.config)
    }
}

#[derive(Args)]
pub struct Ingest {
    #[command(flatten)]
    config: ConfigFile,
    /// Store nothing. Show what would be kept, which rule decided, and what would change
    #[arg(long)]
    dry_run: bool,
    /// Read every asset again, even where the source says that it has not changed
    #[arg(long)]
    full: bool,
}

pub async fn run(arguments: Ingest, client: &Client, format: Format) -> Result {
    let file = arguments.config.read()?;
    let ingestion = file.ingestion(client);
    if arguments.dry_run {
        return preview(client, ingestion, format).await.map_err(|failure| file.locate(failure));
    }
    let started = save_and_start(client, ingestion, file.keeps_label(), arguments.full).await;
    let run = started.map_err(|failure| file.locate(failure))?;
    follow::to_verdict(client, &run, format).await
}

/// Saves the ingestion, runs it, follows it and prints its summary. The run is returned however it
/// ended. `ingestion.name` is a resource name: see [`Client::ingestion_name`].
pub async fn ingest_and_report(client: &Client, ingestion: Ingestion) -> Result<Run, Failure> {
    let keep_label = ingestion.label.is_empty();
    let run = save_and_start(client, ingestion, keep_label, false).await?;
    follow::to_report(client, &run, Format::Table).await
}

async fn save_and_start(client: &Client, ingestion: Ingestion, keep_label: bool, full: bool) -> Result<Run> {
    let request = UpdateIngestionRequest { ingestion: Some(ingestion), allow_missing: true, keep_label };
    let saved = client.ingestions().update_ingestion(request).await?.into_inner();
    follow::start(client, StartRunRequest { item: saved.name, full, ..StartRunRequest::default() }).await
}

pub async fn preview(client: &Client, ingestion: Ingestion, format: Format) -> Result {
    let mut parts = client.preview(ingestion);
    let mut whole = PreviewIngestionResponse::default();
    while let Some(part) = parts.try_next().await? {
        if format == Format::Table {
            print_decisions(&part)?;
        } else {
            whole.decisions.extend(part.decisions);
        }
        whole.scopes.extend(part.scopes);
        whole.plan.extend(part.plan);
        whole.summary = part.summary.or(whole.summary);
    }
    let Some(run) = &whole.summary else {
        return Err(Failure::failed("the preview ended early; try again"));
    };
    ignore_closed_output(if format == Format::Table {
        whole.scopes.retain(Scope::has_problem);
        print("\nPlan:")
            .and_then(|()| print_diffs(&whole.plan, format))
            .and_then(|()| print(summary("Dry run, nothing was stored", run, &whole.scopes)))
    } else {
        format.message(&whole)
    })?;
    follow::verdict(run)
}

/// Line by line as they arrive, since a large estate takes a while.
fn print_decisions(part: &PreviewIngestionResponse) -> Result {
    let skipped = part.scopes.iter().filter(|scope| scope.outcome() == ScopeOutcome::Filtered);
    let mut lines: Vec<String> = part.decisions.iter().map(decision_line).collect();
    lines.extend(skipped.map(|scope| line(false, "scope", &scope.describe(), &scope.reason)));
    if lines.is_empty() { Ok(()) } else { print(lines.join("\n")) }
}

fn decision_line(decision: &Decision) -> String {
    line(decision.kept, decision.kind().word(), &decision.full_name, &decision.rule)
}

fn line(kept: bool, kind: &str, name: &str, rule: &str) -> String {
    let verdict = if kept { "keep" } else { "skip" };
    printable(format!("{verdict}  {kind:<8}  {name:<48}  {rule}").trim_end())
}
