//! Python nodes: what they can do, and what they cannot. Their own `assert`s are part of the tests.

mod contract;
mod limits;
mod packages;
mod sandbox;

use std::fs;

use serde_json::{Value, json};
use tarn_test_support::Tarn;

pub fn python(id: &str, code: &str) -> Value {
    json!({"id": id, "python": {"code": code}})
}

/// Saves a flow under a name of its own, and returns the file's name.
pub fn flow_file(tarn: &Tarn, name: &str, nodes: &[Value]) -> String {
    let file = format!("{name}.yaml");
    fs::write(tarn.setup.files().join(&file), json!({"name": name, "nodes": nodes}).to_string()).unwrap();
    file
}

/// Returns the run, which must end with this exit status.
pub async fn run_flow(tarn: &Tarn, name: &str, nodes: &[Value], status: i32) -> Value {
    let file = flow_file(tarn, name, nodes);
    tarn.cli(&["flow", "run", &file, "-o", "json"]).await.exits(status).json()
}

/// Runs a flow of one node, which must succeed, and returns its log.
pub async fn log_of(tarn: &Tarn, name: &str, node: Value) -> String {
    run_flow(tarn, name, &[node], 0).await["flow"]["nodes"][0]["log"].as_str().unwrap().to_owned()
}

/// Runs a flow of one node, which must fail with this in its error, and returns its log.
pub async fn fails(tarn: &Tarn, name: &str, node: Value, error: &str) -> String {
    let run = run_flow(tarn, name, &[node], 1).await;
    let node = &run["flow"]["nodes"][0];
    assert!(node["error"].as_str().unwrap().contains(error), "expected {error:?} in {node:#}");
    node["log"].as_str().unwrap().to_owned()
}
