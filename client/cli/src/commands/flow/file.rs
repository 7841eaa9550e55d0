//! A flow's file, and the flow that is registered from it.

use std::path::{Path, PathBuf};

use futures::TryStreamExt;
use tarn_client::{Client, Code};
use tarn_proto::{
    AssetKind, CheckFlowRequest, CheckFlowResponse, Flow,
    names::{AssetName, SchemaName},
};

use super::{create, get, source, update};
use crate::{
    Failure,
    commands::args::managed_name,
    config::read_text,
    failure::Result,
    output::{note, text::printable},
};

/// One in which the server has found no mistake.
pub struct FlowFile {
    pub checked: CheckFlowResponse,
    path: PathBuf,
    /// Empty for a pipe.
    source_path: String,
    yaml: String,
}

async fn check(client: &Client, yaml: &str) -> Result<CheckFlowResponse> {
    let request = CheckFlowRequest { parent: client.metalake_name(), yaml: yaml.to_owned() };
    Ok(client.flows().check_flow(request).await?.into_inner())
}

impl FlowFile {
    pub async fn read(client: &Client, path: &Path) -> Result<Self> {
        let yaml = read_text(path)?;
        let checked = check(client, &yaml).await?;
        if !checked.problems.is_empty() {
            let lines = checked
                .problems
                .iter()
                .map(|it| format!("{}:{}: {}", path.display(), it.line, it.description));
            return Err(Failure::Located(lines.collect()));
        }
        let source_path = if path.is_file() { source::absolute(path)? } else { String::new() };
        Ok(Self { checked, path: path.to_owned(), source_path, yaml })
    }

    /// The YAML's, or else the file's without its extension.
    pub fn name(&self, client: &Client) -> Result<AssetName> {
        if !self.checked.flow_id.is_empty() {
            return managed_name(client, &self.checked.flow_id, AssetKind::Flow);
        }
        match self.path.file_stem().filter(|_| !self.source_path.is_empty()) {
            Some(stem) => {
                Ok(SchemaName::general(client.metalake()).asset(AssetKind::Flow, stem.to_string_lossy()))
            }
            None => Err(Failure::usage("a flow that comes from no file needs a `name` in its YAML")),
        }
    }

    pub fn flow(&self) -> Flow {
        Flow {
            description: self.checked.description.clone().unwrap_or_default(),
            yaml: self.yaml.clone(),
            source_path: self.source_path.clone(),
            ..Flow::default()
        }
    }

    /// With the fields that the file has a say in.
    pub fn edit(&self) -> (Flow, Vec<&'static str>) {
        let mut paths = vec!["yaml"];
        paths.extend((!self.source_path.is_empty()).then_some("source_path"));
        paths.extend(self.checked.description.is_some().then_some("description"));
        (self.flow(), paths)
    }

    /// The flow that came from this file, whatever it is called now. If the file gives another `name` than
    /// it did then, it holds another flow.
    async fn registered(&self, client: &Client, name: &AssetName) -> Result<Option<Flow>> {
        if self.source_path.is_empty() {
            return Ok(None);
        }
        let listed: Vec<Flow> = client.list_flows_from(&self.source_path).try_collect().await?;
        let mut flows = Vec::new();
        for listed in listed {
            let flow = get(client, listed.name).await?;
            if flow.full_name.to_lowercase() == name.full_name().to_lowercase() {
                return Ok(Some(flow));
            }
            if flow.yaml == self.yaml || check(client, &flow.yaml).await?.flow_id == self.checked.flow_id {
                flows.push(flow);
            }
        }
        source::only(flows, &self.path)
    }

    async fn register(&self, client: &Client, name: AssetName) -> Result<Flow> {
        let (path, full_name) = (self.path.display().to_string(), name.full_name());
        match create(client, name, self.flow()).await {
            Err(Failure::Server(error)) if error.code == Code::AlreadyExists => {
                Err(Failure::Failed(format!(
                    "flow {full_name} already exists, and did not come from {path}; replace it with `tarn flow \
                 update`, or choose another name with `tarn flow register --name`"
                )))
            }
            created => {
                created.inspect(|flow| note(printable(&format!("Registered flow {}.", flow.full_name))))
            }
        }
    }

    /// Registers it if need be. A flow that has this YAML already is left as it is, since whoever may
    /// run a flow need not be its owner.
    pub async fn saved(&self, client: &Client) -> Result<Flow> {
        let name = self.name(client)?;
        let Some(held) = self.registered(client, &name).await? else {
            return self.register(client, name).await;
        };
        if held.yaml == self.yaml {
            source::review(client, &held).await;
            return Ok(held);
        }
        let (flow, mut paths) = self.edit();
        // A description that was edited since stays, unless the file's has been too.
        if check(client, &held.yaml).await?.description == self.checked.description {
            paths.retain(|path| *path != "description");
        }
        let saved = update(client, Flow { name: held.name, etag: held.etag, ..flow }, paths).await?;
        note(printable(&format!("Updated flow {}.", saved.full_name)));
        Ok(saved)
    }
}
