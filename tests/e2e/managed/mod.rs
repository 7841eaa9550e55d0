//! Managed catalogs, through the calls that all catalogs share. Flows stand in for assets wherever
//! they can, since registering one needs no worker.

mod access;
mod assets;
mod catalogs;
mod tables;

use serde_json::{Value, json};
use tarn_test_support::Tarn;

const METALAKE: &str = "metalakes/default";
const DEFAULT: &str = "metalakes/default/catalogs/General/schemas/default";

const ONES: &str = "nodes:
  - {id: one, sql: SELECT 1 AS n}
  - {id: out, inputs: [one], write: {table: ones, mode: overwrite}}
";

/// The resource name of `CATALOG.SCHEMA`.
fn schema(dotted: &str) -> String {
    format!("{METALAKE}/catalogs/{}", dotted.replace('.', "/schemas/"))
}

fn new_flow(parent: &str, name: &str, yaml: &str) -> Value {
    json!({"parent": parent, "flow_id": name, "flow": {"yaml": yaml}})
}

async fn add_flow(tarn: &Tarn, parent: &str, name: &str) {
    tarn.call("FlowService/CreateFlow", new_flow(parent, name, ONES)).await.unwrap();
}

/// Runs commands that must succeed.
async fn run_all(tarn: &Tarn, lines: &[&str]) {
    for line in lines {
        tarn.run(line).await.exits(0);
    }
}

/// The text at a JSON pointer in each element of a list.
#[track_caller]
fn each(list: &Value, pointer: &str) -> Vec<String> {
    let text = |element: &Value| element.pointer(pointer).unwrap().as_str().unwrap().to_owned();
    list.as_array().into_iter().flatten().map(text).collect()
}

/// The types of the logged changes to what has this kind and full name, oldest first.
async fn changes_to(tarn: &Tarn, kind: &str, full_name: &str) -> Vec<String> {
    let log = tarn.json("change list").await;
    let own = log.as_array().unwrap().iter().filter(|it| it["kind"] == kind && it["full_name"] == full_name);
    own.map(|it| it["type"].as_str().unwrap().trim_start_matches("CHANGE_TYPE_").to_owned()).collect()
}
