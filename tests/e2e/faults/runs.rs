//! Saving and running ingestions.

use std::fs;

use futures::TryStreamExt;
use serde_json::Value;
use tarn_client::{Client, Result};
use tarn_proto::{Run, RunState, StartRunRequest};
use tarn_test_support::Tarn;
use tokio::time::timeout;

use super::{METALAKE, PATIENCE};

/// `verb` is `create` or `update`.
pub async fn save(tarn: &Tarn, verb: &str, ingestion: &Value) {
    fs::write(tarn.setup.files().join("faults.yaml"), ingestion.to_string()).unwrap();
    tarn.run(&format!("ingestion {verb} -c faults.yaml")).await.exits(0);
}

pub async fn try_begin(client: &Client, ingestion: &str, full: bool) -> Result<Run> {
    let request =
        StartRunRequest { item: client.ingestion_name(ingestion), full, ..StartRunRequest::default() };
    Ok(client.runs().start_run(request).await?.into_inner())
}

pub async fn begin(tarn: &Tarn, ingestion: &str) -> Run {
    try_begin(&tarn.client(), ingestion, false).await.unwrap()
}

pub async fn ended(tarn: &Tarn, run: &Run) -> Run {
    let client = tarn.client();
    let updates = timeout(PATIENCE, client.follow_run(&run.name).try_collect::<Vec<Run>>()).await;
    updates.expect("the run never ended").unwrap().pop().unwrap()
}

pub async fn succeeded(tarn: &Tarn, run: &Run) -> Run {
    let run = ended(tarn, run).await;
    assert_eq!(run.state(), RunState::Succeeded, "{run:#?}");
    run
}

/// Starts a run, which must succeed.
pub async fn discover(tarn: &Tarn, ingestion: &str) -> Run {
    succeeded(tarn, &begin(tarn, ingestion).await).await
}

/// Oldest first.
pub async fn all(tarn: &Tarn) -> Vec<Run> {
    let mut runs: Vec<Run> = tarn.client().list_runs(METALAKE).try_collect().await.unwrap();
    runs.reverse();
    runs
}

/// Waits until each run has ended, and gives them all. Nothing may be starting more.
pub async fn all_ended(tarn: &Tarn) -> Vec<Run> {
    for run in all(tarn).await.iter().filter(|run| !run.state().has_ended()) {
        ended(tarn, run).await;
    }
    all(tarn).await
}
