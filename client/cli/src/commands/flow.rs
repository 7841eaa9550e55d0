//! `tarn flow`.

mod file;
mod show;
mod source;

use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use clap::Subcommand;
use futures::{StreamExt, TryStreamExt};
use serde_json::json;
use tarn_client::Client;
use tarn_proto::{
    AssetKind, CreateFlowRequest, DeleteFlowRequest, Flow, GetFlowRequest, RenameFlowRequest,
    RestoreFlowRequest, StartRunRequest, UpdateFlowRequest, names::AssetName,
};

use self::file::FlowFile;
use super::{
    args::{Etag, managed_name, managed_schema},
    masks::mask_of,
};
use crate::{
    Failure, Format,
    failure::Result,
    follow,
    output::{print, text::printable_lines},
};

#[derive(Subcommand)]
pub enum Verb {
    /// Save the flow in a file under a name
    Register {
        file: PathBuf,
        /// NAME, SCHEMA.NAME or CATALOG.SCHEMA.NAME [default: the YAML's `name`, or the file's]
        #[arg(long)]
        name: Option<String>,
        /// What it is for [default: the YAML's `description`]
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
        /// Its label, which is created if it is new
        #[arg(long)]
        label: Option<String>,
    },
    /// Run a flow and follow it. A file is registered, or saved again, first
    Run {
        #[arg(value_name = "FILE|NAME")]
        flow: String,
        /// Return as soon as the run is queued
        #[arg(long)]
        detach: bool,
    },
    /// Say what is wrong with a file, or show its nodes. It saves nothing
    Check { file: PathBuf },
    /// List flows
    List {
        /// SCHEMA or CATALOG.SCHEMA [default: all]
        schema: Option<String>,
    },
    /// Show a flow's nodes, and how its runs have gone
    Get {
        name: String,
        /// Print only its YAML, as it was saved
        #[arg(long)]
        yaml: bool,
    },
    /// Give a flow the YAML in a file, another description or another label
    Update {
        name: String,
        file: Option<PathBuf>,
        /// The new description
        #[arg(long, value_name = "TEXT")]
        description: Option<String>,
        /// The new label. '' clears it
        #[arg(long)]
        label: Option<String>,
        /// Save its YAML as it is, so that it runs for its new owner
        #[arg(long, conflicts_with = "file")]
        accept: bool,
        #[command(flatten)]
        etag: Etag,
    },
    /// Rename a flow within its schema
    Rename {
        name: String,
        new_name: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Go back to the YAML that one of its runs had
    Restore {
        name: String,
        run: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Delete a flow with its runs and virtual tables. Its physical tables and artifacts stay
    Delete {
        name: String,
        /// Even if other flows read its virtual tables
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        etag: Etag,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let named = |text: &str| managed_name(client, text, AssetKind::Flow);
    let flow = match verb {
        Verb::Register { file, name, description, label } => {
            let file = FlowFile::read(client, &file).await?;
            let name = name.map_or_else(|| file.name(client), |name| named(&name))?;
            let flow = Flow { label: label.unwrap_or_default(), ..file.flow() };
            create(client, name, Flow { description: description.unwrap_or(flow.description), ..flow })
                .await?
        }
        Verb::Run { flow, detach } => return start(client, &flow, detach, format).await,
        Verb::Check { file } => return show::checked(&FlowFile::read(client, &file).await?.checked, format),
        Verb::List { schema } => {
            let parent = match schema {
                Some(schema) => managed_schema(client, Some(&schema))?.to_string(),
                None => client.metalake_name(),
            };
            return format.list(client.list_flows(&parent).inspect_ok(source::warn_if_gone).boxed()).await;
        }
        Verb::Get { name, yaml } => {
            let flow = get(client, named(&name)?.to_string()).await?;
            source::warn_if_gone(&flow);
            if yaml {
                return print_yaml(&flow.yaml);
            }
            flow
        }
        Verb::Update { name, file, description, label, accept, etag } => {
            let (name, etag) = (named(&name)?.to_string(), etag.text());
            let (mut flow, mut paths) = match file {
                Some(file) => FlowFile::read(client, &file).await?.edit(),
                None if accept => {
                    let Flow { yaml, etag, .. } = get(client, name.clone()).await?;
                    (Flow { yaml, etag, ..Flow::default() }, vec!["yaml"])
                }
                None => (Flow::default(), Vec::new()),
            };
            if let Some(description) = description {
                flow.description = description;
                paths.push("description");
            }
            if let Some(label) = label {
                flow.label = label;
                paths.push("label");
            }
            let etag = if etag.is_empty() { flow.etag.clone() } else { etag };
            update(client, Flow { name, etag, ..flow }, paths).await?
        }
        Verb::Rename { name, new_name, etag } => {
            let request = RenameFlowRequest {
                name: named(&name)?.to_string(),
                new_flow_id: new_name,
                etag: etag.text(),
            };
            client.flows().rename_flow(request).await?.into_inner()
        }
        Verb::Restore { name, run, etag } => {
            let (name, run) = (named(&name)?.to_string(), client.run_name(&run));
            client
                .flows()
                .restore_flow(RestoreFlowRequest { name, run, etag: etag.text() })
                .await?
                .into_inner()
        }
        Verb::Delete { name, force, etag } => {
            let request = DeleteFlowRequest { name: named(&name)?.to_string(), etag: etag.text(), force };
            client.flows().delete_flow(request).await?;
            return format.deleted("flow", &name);
        }
    };
    format.one(&flow)
}

/// Saves a query as a flow of one node, to which others can be added.
pub async fn save_query(client: &Client, name: &str, sql: &str) -> Result<Flow> {
    let yaml =
        serde_saphyr::to_string(&json!({"nodes": [{"id": "query", "sql": sql}]})).map_err(Failure::failed)?;
    create(client, managed_name(client, name, AssetKind::Flow)?, Flow { yaml, ..Flow::default() }).await
}

async fn get(client: &Client, name: String) -> Result<Flow> {
    Ok(client.flows().get_flow(GetFlowRequest { name }).await?.into_inner())
}

async fn create(client: &Client, name: AssetName, flow: Flow) -> Result<Flow> {
    let request = CreateFlowRequest { parent: name.schema.to_string(), flow_id: name.name, flow: Some(flow) };
    Ok(client.flows().create_flow(request).await?.into_inner())
}

async fn update(client: &Client, flow: Flow, paths: Vec<&str>) -> Result<Flow> {
    let update_mask = Some(mask_of(paths.into_iter().map(str::to_owned).collect())?);
    Ok(client.flows().update_flow(UpdateFlowRequest { flow: Some(flow), update_mask }).await?.into_inner())
}

fn print_yaml(yaml: &str) -> Result {
    if io::stdout().is_terminal() {
        return print(printable_lines(yaml));
    }
    let mut out = io::stdout().lock();
    out.write_all(yaml.as_bytes())?;
    Ok(out.flush()?)
}

/// A file comes before a flow of the same name, unless that is written as `flow:NAME`.
async fn flow_to_run(client: &Client, text: &str) -> Result<Flow> {
    let path = Path::new(text);
    if path.exists() && !path.is_dir() {
        return FlowFile::read(client, path).await?.saved(client).await;
    }
    let is_name = AssetKind::split_managed(text).is_some() || AssetName::parse(text).is_ok();
    let is_like_file = text.contains('/') || text.ends_with(".yaml") || text.ends_with(".yml");
    let flow = if is_like_file && !is_name {
        source::left_by(client, path).await?
    } else {
        get(client, managed_name(client, text, AssetKind::Flow)?.to_string()).await?
    };
    source::review(client, &flow).await;
    Ok(flow)
}

async fn start(client: &Client, text: &str, detach: bool, format: Format) -> Result {
    let item = flow_to_run(client, text).await?.name;
    let run = follow::start(client, StartRunRequest { item, ..StartRunRequest::default() }).await?;
    follow::attend(client, &run, detach, format).await
}
