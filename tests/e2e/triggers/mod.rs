//! Flows as items: their runs, their schedules, and the tables that start them.

mod items;
mod tables;

use futures::TryStreamExt;
use tarn_proto::{FlowRun, Run, run::Detail};
use tarn_test_support::Tarn;

use crate::eventually;

const SCHEMA: &str = "metalakes/default/catalogs/General/schemas/default";

/// `nodes` are the entries of its list.
async fn register(tarn: &Tarn, name: &str, nodes: &[&str]) {
    let yaml = format!("nodes:\n- {}\n", nodes.join("\n- "));
    std::fs::write(tarn.setup.files().join(format!("{name}.yaml")), yaml).unwrap();
    tarn.run(&format!("flow register {name}.yaml --name {name}")).await.exits(0);
}

/// Oldest first.
async fn runs(tarn: &Tarn) -> Vec<Run> {
    let mut runs: Vec<Run> = tarn.client().list_runs("metalakes/default").try_collect().await.unwrap();
    runs.reverse();
    runs
}

/// All runs, once at least `count` have ended.
async fn ended_runs(tarn: &Tarn, count: usize) -> Vec<Run> {
    let has_enough = async || runs(tarn).await.iter().filter(|run| run.state().has_ended()).count() >= count;
    eventually("enough runs have ended", has_enough).await;
    runs(tarn).await
}

fn flow_of(run: &Run) -> &FlowRun {
    let Some(Detail::Flow(flow)) = &run.detail else { panic!("not the run of a flow: {run:#?}") };
    flow
}
