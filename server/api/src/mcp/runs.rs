//! Following and stopping runs.

use std::time::Duration;

use futures::TryStreamExt;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};
use tarn_core::Result;
use tarn_proto::{CancelRunRequest, GetRunRequest, Run, WatchRunRequest, names::Collection};

use super::{
    compact::{compact, without},
    tool::{Effect, Outcome, Tool},
};
use crate::face::{Face, call};

const USUAL_WAIT_SECONDS: u32 = 20;
/// Clients commonly give up on a call after a minute.
const LONGEST_WAIT_SECONDS: u32 = 50;

async fn follow(face: &Face, run: &mut Run) -> Result<()> {
    let request = WatchRunRequest { name: run.name.clone() };
    let mut states = face.core.watch_run(face.caller.clone(), request).await?;
    while let Some(newer) = states.try_next().await? {
        *run = newer;
    }
    Ok(())
}

/// The run as it is when it ends, or when the wait does.
pub async fn awaited(face: &Face, mut run: Run, wait_seconds: Option<u32>) -> Value {
    let wait =
        Duration::from_secs(wait_seconds.unwrap_or(USUAL_WAIT_SECONDS).min(LONGEST_WAIT_SECONDS).into());
    // The run goes on whatever cuts the wait short, so its caller must still learn its name.
    _ = tokio::time::timeout(wait, follow(face, &mut run)).await;
    let mut shown = without(compact(&run), &["sources", "attempt"]);
    if !run.state().has_ended() {
        shown["hint"] = json!("It has not ended. `get_run` with its `name` waits for it.");
    }
    shown
}

/// Waits for a run to end, and gives its state, counts, message and the end of its log. It returns earlier,
/// with the state `queued` or `running`, if the wait is over.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetRun {
    /// A run's `name`, or the `jobId` of `enable_catalog_ordered`.
    name: String,
    /// 20 by default, at most 50.
    wait_seconds: Option<u32>,
}

impl Tool for GetRun {
    const NAME: &'static str = "get_run";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let name = Collection::Runs.name(&face.metalake, &self.name);
        let run = call!(face.get_run(GetRunRequest { name }))?;
        Ok(awaited(&face, run, self.wait_seconds).await)
    }
}

/// Stops a run that has not ended. What it has already landed stays.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CancelRun {
    /// A run's `name`, or the `jobId` of `enable_catalog_ordered`.
    name: String,
}

impl Tool for CancelRun {
    const NAME: &'static str = "cancel_run";
    const EFFECT: Effect = Effect::Overwrites;

    async fn run(self, face: Face) -> Outcome {
        let name = Collection::Runs.name(&face.metalake, &self.name);
        let run = call!(face.cancel_run(CancelRunRequest { name }))?;
        Ok(awaited(&face, run, Some(0)).await)
    }
}
