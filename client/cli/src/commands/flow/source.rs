//! Whether the file that a flow came from is still there.

use std::path::{self, Path};

use futures::TryStreamExt;
use tarn_client::Client;
use tarn_proto::{Flow, ReportFlowSourceRequest};

use crate::{
    Failure,
    config::read_text,
    failure::Result,
    output::{note, text::printable},
};

/// One spelling for a file, which need not exist.
pub fn absolute(file: &Path) -> Result<String> {
    let refuse = |cause: String| Failure::Usage(format!("cannot read {}: {cause}", file.display()));
    let whole = path::absolute(file).map_err(|error| refuse(error.to_string()))?;
    let folder = whole.parent().and_then(|folder| folder.canonicalize().ok());
    let real = folder.zip(whole.file_name()).map(|(folder, name)| folder.join(name));
    let real = real.unwrap_or(whole);
    real.into_os_string().into_string().map_err(|_| refuse("its path is not UTF-8".into()))
}

fn is_gone(flow: &Flow) -> bool {
    !flow.source_path.is_empty() && !Path::new(&flow.source_path).is_file()
}

pub fn warn_if_gone(flow: &Flow) {
    if is_gone(flow) {
        note(printable(&format!(
            "warning: the file that flow {} came from is missing: {}. The flow and its runs remain, and \
             `tarn flow get --yaml` prints it",
            flow.full_name, flow.source_path
        )));
    }
}

/// Before a run: warns if the file is gone or says something else, and tells the server what has changed.
pub async fn review(client: &Client, flow: &Flow) {
    let missing = is_gone(flow);
    warn_if_gone(flow);
    let is_there = !missing && !flow.source_path.is_empty();
    if is_there && read_text(Path::new(&flow.source_path)).is_ok_and(|yaml| yaml != flow.yaml) {
        note(printable(&format!(
            "warning: {} differs from flow {}, which runs as it was saved",
            flow.source_path, flow.full_name
        )));
    }
    if missing != flow.source_missing {
        let request = ReportFlowSourceRequest {
            name: flow.name.clone(),
            source_path: flow.source_path.clone(),
            missing,
        };
        // Only an owner may report it, and the run does not depend on it.
        _ = client.flows().report_flow_source(request).await;
    }
}

pub fn only(mut flows: Vec<Flow>, file: &Path) -> Result<Option<Flow>> {
    if flows.len() < 2 {
        return Ok(flows.pop());
    }
    let names: Vec<&str> = flows.iter().map(|flow| flow.full_name.as_str()).collect();
    Err(Failure::Usage(format!(
        "several flows came from {}; run one by name: {}",
        file.display(),
        names.join(", ")
    )))
}

/// The flow that came from a file that is no longer there.
pub async fn left_by(client: &Client, file: &Path) -> Result<Flow> {
    let flows: Vec<Flow> = client.list_flows_from(&absolute(file)?).try_collect().await?;
    only(flows, file)?.ok_or_else(|| {
        Failure::Usage(format!("there is no file {}, nor a flow that came from it", file.display()))
    })
}
