//! A flow's Python node: what the global `flow` of tarn_flow.py can ask for, and what it leaves.

mod conversation;
mod input;
mod output;
mod shape;

use std::{collections::BTreeMap, time::Duration};

use conversation::{Conversation, Results};
use serde_json::json;
use tarn_worker_api::{NodeRan, Publication, RunNode};
use tokio::{fs, time::Instant};

use super::{launch::furnish, sandbox::Sandbox};
use crate::{
    error::{Error, Result},
    job::Job,
};

const DEFAULT_SECONDS: u32 = 3600;
const MAIN: &str = "tarn_flow.py";
const MODULES: [(&str, &str); 4] = [
    (MAIN, include_str!("../python/tarn_flow.py")),
    ("tarn_rows.py", include_str!("../python/tarn_rows.py")),
    ("tarn_script.py", include_str!("../python/tarn_script.py")),
    ("tarn_values.py", include_str!("../python/tarn_values.py")),
];

pub async fn run_node(job: &mut Job, command: RunNode) -> Result<NodeRan> {
    let script = command.script.ok_or_else(|| Error::invalid("the node has no script"))?;
    let seconds = if script.timeout_seconds == 0 { DEFAULT_SECONDS } else { script.timeout_seconds };
    let sandbox = furnish(job, &script.packages, seconds, &MODULES).await?;
    let mut inputs = BTreeMap::new();
    for (name, id) in &command.inputs {
        inputs.insert(name, shape::columns_of(job.relation(*id)?.schema().fields()));
    }
    let outbox = sandbox.outbox().display().to_string();
    let node = json!({"name": script.name, "code": script.code, "inputs": inputs, "outbox": outbox});
    let given = sandbox.given();
    fs::write(given.join("node.json"), node.to_string()).await?;

    let mut process = sandbox.start(sandbox.python().arg(given.join(MAIN)).arg(given.join("node.json")))?;
    let deadline = Instant::now() + Duration::from_secs(seconds.into());
    let mut results = match Conversation::new(&command.inputs, given, deadline).hold(job, &mut process).await
    {
        Ok(results) => results,
        Err(error) => return Err(process.abandon(error).await),
    };
    let log = process.finish().await?.check("the script", results.failure.take())?;
    let collected = collect(job, &sandbox, results).await;
    sandbox.remove().await;
    match collected {
        Ok(ran) => Ok(NodeRan { log, ..ran }),
        Err(error) => Err(Error { log, ..error }),
    }
}

async fn collect(job: &mut Job, sandbox: &Sandbox, results: Results) -> Result<NodeRan> {
    let mut ran = NodeRan::default();
    if let Some((number, columns)) = results.output {
        let path = job.new_path(if columns.is_some() { "jsonl" } else { "parquet" });
        sandbox.take(number, &path)?;
        ran.output = Some(output::relation(job, &path, columns).await?);
    }
    for publication in results.publications {
        let path = job.new_path("artifact");
        sandbox.take(publication.file, &path)?;
        ran.publications.push(Publication { file: job.add_file(path)?.id, ..publication });
    }
    Ok(ran)
}
