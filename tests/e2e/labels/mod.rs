//! Labels, their items, and keys that are narrowed to one.

mod access;
mod assigning;
mod data;
mod keys;
mod races;
mod regrouping;

use std::fs;

use serde_json::Value;
use tarn_proto::names::last_part;
use tarn_test_support::Tarn;

const LABELS: &str = "metalakes/default/labels";
/// No test runs a tap that has it.
const ENDPOINT: &str = "https://records.example/rows";

fn write(tarn: &Tarn, name: &str, text: &str) {
    fs::write(tarn.setup.files().join(name), text).unwrap();
}

async fn run_all(tarn: &Tarn, lines: &[&str]) {
    for line in lines {
        tarn.run(line).await.exits(0);
    }
}

/// Writes `NAME.yaml`, a flow that adds a row to a table.
fn flow_file(tarn: &Tarn, name: &str, table: &str) {
    let out = format!("{{id: out, inputs: [one], write: {{table: {table}, mode: append}}}}");
    write(tarn, &format!("{name}.yaml"), &format!("nodes:\n- {{id: one, sql: SELECT 1 AS n}}\n- {out}\n"));
}

/// An ingestion of `NAME.db`, which has the tables `orders` and `refunds`, as the catalog `NAME`.
fn ingestion_yaml(tarn: &Tarn, name: &str, more: &str) -> String {
    let path = tarn.setup.files().join(format!("{name}.db"));
    let tables = "CREATE TABLE IF NOT EXISTS orders (id INT); CREATE TABLE IF NOT EXISTS refunds (id INT);";
    rusqlite::Connection::open(&path).unwrap().execute_batch(tables).unwrap();
    format!("name: {name}\n{more}runs:\n- sqlite: {{catalog: {name}, path: '{}'}}\n", path.display())
}

/// Makes a tap, a pipeline, an ingestion and a flow, all of one name.
async fn one_of_each(tarn: &Tarn, name: &str, label: &str) {
    flow_file(tarn, name, &format!("{name}_made"));
    write(tarn, "saved.yaml", &ingestion_yaml(tarn, name, &format!("label: {label}\n")));
    tarn.run(&format!("tap create {name} --endpoint {ENDPOINT} --label {label}")).await.exits(0);
    tarn.run(&format!("pipeline create {name} --label {label}")).await.exits(0);
    tarn.run("ingestion create -c saved.yaml").await.exits(0);
    tarn.run(&format!("flow register {name}.yaml --label {label}")).await.exits(0);
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The last part of each one's resource name.
fn names(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().map(|it| last_part(text(&it["name"]))).collect()
}

/// Taps, pipelines, ingestions and flows.
fn counts(counts: &Value) -> [u64; 4] {
    ["taps", "pipelines", "ingestions", "flows"].map(|kind| counts[kind].as_u64().unwrap_or_default())
}

async fn label_names(tarn: &Tarn) -> Vec<String> {
    names(&tarn.json("label list").await["labels"])
}

/// The label of each of the items that [`one_of_each`] made.
async fn labels_of(tarn: &Tarn, name: &str) -> Vec<String> {
    let mut labels = Vec::new();
    for kind in ["tap", "pipeline", "ingestion", "flow"] {
        labels.push(text(&tarn.json(&format!("{kind} get {name}")).await["label"]).to_owned());
    }
    labels
}

/// The full names that a search finds, sorted.
fn found(reply: &Value) -> Vec<&str> {
    let results = reply["results"].as_array().into_iter().flatten();
    let mut names: Vec<&str> = results.map(|result| text(&result["asset"]["full_name"])).collect();
    names.sort_unstable();
    names
}
