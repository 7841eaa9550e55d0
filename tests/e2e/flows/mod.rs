//! Flows: saving them, running them, their virtual tables and their lineage.

mod access;
mod lineage;
mod running;
mod saving;
mod virtual_tables;

use std::fs;

use serde_json::Value;
use tarn_test_support::Tarn;

const SCHEMA: &str = "metalakes/default/catalogs/General/schemas/default";
const ORDERS: &str = "id,region,amount\n1,north,5\n2,south,7\n3,north,6\n";

fn save(tarn: &Tarn, file: &str, text: &str) {
    let path = tarn.setup.files().join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Writes `NAME.yaml`, with a node on each line from the second on.
fn save_flow(tarn: &Tarn, name: &str, nodes: &[&str]) {
    let lines: Vec<String> = nodes.iter().map(|node| format!("  - {node}\n")).collect();
    save(tarn, &format!("{name}.yaml"), &format!("nodes:\n{}", lines.concat()));
}

async fn register_orders(tarn: &Tarn) {
    save(tarn, "orders.csv", ORDERS);
    tarn.run("table register orders.csv orders").await.exits(0);
}

/// Runs `NAME.yaml`, and returns the run, which must end with this exit status.
async fn run_flow(tarn: &Tarn, name: &str, status: i32) -> Value {
    tarn.run(&format!("flow run {name}.yaml -o json")).await.exits(status).json()
}

async fn rows(tarn: &Tarn, query: &str) -> Value {
    tarn.cli(&["sql", query, "-o", "json"]).await.exits(0).json()
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The text at a JSON pointer in each element of a list.
#[track_caller]
fn each<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|element| text(element.pointer(pointer).unwrap())).collect()
}

fn states(run: &Value) -> Vec<&str> {
    let states = each(&run["flow"]["nodes"], "/state");
    states.into_iter().map(|state| state.trim_start_matches("NODE_STATE_")).collect()
}

fn number(run: &Value) -> &str {
    text(&run["name"]).rsplit('/').next().unwrap()
}
