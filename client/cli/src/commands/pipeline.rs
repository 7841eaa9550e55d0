//! `tarn pipeline`.

mod destination;
mod settings;
mod show;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use futures::StreamExt;
use tarn_client::Client;
use tarn_proto::{
    CreatePipelineRequest, DeletePipelineRequest, FileOptions, GetPipelineRequest, ListRejectedRowsRequest,
    LoadPipelineRequest, Pipeline, PipelineDeletion, UpdatePipelineRequest, names::last_part,
};

use self::settings::Settings;
use super::{
    args::{Etag, Limit},
    masks::mask_of,
    table::{FileFlags, name_from, with_progress},
};
use crate::{
    Format,
    failure::Result,
    output::{note, print, remark, text::printable},
};

#[derive(Args)]
pub struct LoadArguments {
    /// A CSV, JSON Lines or Parquet file
    file: PathBuf,
    /// The pipeline, which is created if it does not exist [default: the file's name]
    #[arg(long, value_name = "PIPELINE")]
    name: Option<String>,
    /// The label of a new pipeline. An existing one keeps its own
    #[arg(long)]
    label: Option<String>,
    #[command(flatten)]
    flags: FileFlags,
}

#[derive(Subcommand)]
pub enum Verb {
    /// List pipelines
    List,
    /// Show a pipeline and its last run
    Get { name: String },
    /// Save a pipeline. Without flags, it appends to the managed table of its own name
    Create {
        name: String,
        #[command(flatten)]
        settings: Box<Settings>,
    },
    /// Change a pipeline. A repeatable flag replaces the whole list, and a file replaces everything
    Update {
        name: String,
        #[command(flatten)]
        settings: Box<Settings>,
        /// Reset a setting. Repeatable
        #[arg(long, value_name = "SETTING", value_parser = settings::CLEARABLE)]
        clear: Vec<String>,
        #[command(flatten)]
        etag: Etag,
    },
    /// Land a file
    Load(Box<LoadArguments>),
    /// Show rows that a run rejected, and why
    Rejects {
        name: String,
        /// A tap's run, or a load [default: the last]
        #[arg(long)]
        run: Option<String>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Delete a pipeline, with the table or collection that it made
    Delete {
        name: String,
        /// Empty the destination, and keep the pipeline
        #[arg(long, conflicts_with = "keep_data")]
        data_only: bool,
        /// Delete the pipeline alone
        #[arg(long)]
        keep_data: bool,
        #[command(flatten)]
        etag: Etag,
    },
}

async fn get(client: &Client, name: &str) -> Result<Pipeline> {
    let request = GetPipelineRequest { name: client.pipeline_name(name) };
    Ok(client.pipelines().get_pipeline(request).await?.into_inner())
}

async fn update(
    client: &Client,
    name: &str,
    settings: Settings,
    clear: Vec<String>,
    etag: String,
) -> Result<Pipeline> {
    // A flag changes its own part of the destination.
    let saved = if settings.edits_destination() { get(client, name).await? } else { Pipeline::default() };
    let etag = if etag.is_empty() { saved.etag } else { etag };
    let (pipeline, mut paths) =
        settings.parse(Pipeline { destination: saved.destination, ..Pipeline::default() })?;
    paths.extend(clear.iter().map(|setting| setting.replace('-', "_")));
    let pipeline = Some(Pipeline { name: client.pipeline_name(name), etag, ..pipeline });
    let request = UpdatePipelineRequest { pipeline, update_mask: Some(mask_of(paths)?) };
    Ok(client.pipelines().update_pipeline(request).await?.into_inner())
}

async fn load(client: &Client, given: LoadArguments, format: Format) -> Result {
    let name = match given.name {
        Some(name) => name,
        None => name_from(&given.file)?,
    };
    let request = LoadPipelineRequest {
        name: client.pipeline_name(&name),
        allow_missing: true,
        label: given.label.clone().unwrap_or_default(),
        file_name: given.file.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        options: Some(given.flags.options()).filter(|options| *options != FileOptions::default()),
        ..LoadPipelineRequest::default()
    };
    let (chunks, bar) = with_progress(&given.file);
    let loaded = client.load_pipeline(request, chunks).await;
    bar.finish_and_clear();
    let loaded = loaded?;
    // An existing pipeline may spell it in another case.
    let name = loaded.pipeline.as_ref().map_or(name, |pipeline| last_part(&pipeline.name));
    let (name, result) = (printable(&name), loaded.result.clone().unwrap_or_default());
    if !loaded.created
        && loaded.pipeline.as_ref().zip(given.label).is_some_and(|(it, label)| it.label != label)
    {
        note(format!("note: pipeline {name} exists, and keeps its label; change that with `tarn label set`"));
    }
    remark("note", &result.notes);
    remark("warning", &result.warnings);
    if result.rows_rejected > 0 {
        let (count, run) = (result.rows_rejected, last_part(&loaded.run));
        note(format!(
            "note: {count} of {} rows were rejected; see `tarn pipeline rejects {name} --run {run}`",
            result.rows_read
        ));
    }
    format.one(&loaded)
}

async fn rejects(client: &Client, name: &str, run: Option<String>, limit: usize, format: Format) -> Result {
    let (parent, run) =
        (client.pipeline_name(name), run.map(|run| client.run_name(&run)).unwrap_or_default());
    format.list(client.list_rejected_rows(&parent, &run).take(limit)).await?;
    if format == Format::Table {
        let request = ListRejectedRowsRequest { parent, run, page_size: 1, page_token: String::new() };
        let counts = client.pipelines().list_rejected_rows(request).await?.into_inner();
        note(format!("Rejected in all: {}", counts.total_rejected));
        counts
            .reason_counts
            .iter()
            .for_each(|(reason, count)| note(format!("  {count}  {}", printable(reason))));
    }
    Ok(())
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    match verb {
        Verb::List => format.list(client.list_pipelines()).await,
        Verb::Get { name } => format.one(&get(client, &name).await?),
        Verb::Create { name, settings } => {
            let (parent, pipeline) = (client.metalake_name(), Some(settings.parse(Pipeline::default())?.0));
            let request = CreatePipelineRequest { parent, pipeline_id: name, pipeline };
            format.one(client.pipelines().create_pipeline(request).await?.get_ref())
        }
        Verb::Update { name, settings, clear, etag } => {
            format.one(&update(client, &name, *settings, clear, etag.text()).await?)
        }
        Verb::Load(given) => load(client, *given, format).await,
        Verb::Rejects { name, run, limit } => rejects(client, &name, run, limit.count(), format).await,
        Verb::Delete { name, data_only, keep_data, etag } => {
            let what = match (data_only, keep_data) {
                (true, _) => PipelineDeletion::DataOnly,
                (_, true) => PipelineDeletion::ConfigOnly,
                _ => PipelineDeletion::ConfigAndData,
            };
            let request = DeletePipelineRequest {
                name: client.pipeline_name(&name),
                etag: etag.text(),
                what: what.into(),
            };
            let reply = client.pipelines().delete_pipeline(request).await?.into_inner();
            remark("warning", &reply.warnings);
            let had_no_rows = reply.warnings.iter().any(|it| it.starts_with("nothing was deleted"));
            match format {
                Format::Table if data_only && had_no_rows => Ok(()),
                Format::Table if data_only => {
                    print(format!("Emptied the destination of pipeline {}.", printable(&name)))
                }
                Format::Table => format.deleted("pipeline", &name),
                _ => format.message(&reply),
            }
        }
    }
}
