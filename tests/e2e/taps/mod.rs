//! Taps as items. What scripts and endpoints may do is tested in `fetching`.

mod access;
mod editing;
mod running;
mod scheduling;

use std::fs;

use serde_json::{Value, json};
use tarn_test_support::Tarn;

const ONE_RECORD: &str = "def fetch():\n    return [{'n': 1}]\n";

/// Each run gives the next two numbers.
const COUNTING: &str = r#"
import json, os

def fetch():
    global TARN_STATE
    last = json.loads(os.environ.get("TARN_TAP_STATE", "{}")).get("last", 0)
    print("after", last)
    TARN_STATE = {"last": last + 2}
    yield {"n": last + 1}
    yield {"n": last + 2}
    if "TARN_TAP_PARAM_fail" in os.environ:
        raise RuntimeError("the source went away")
"#;

/// Saves it as `NAME.py`.
fn script(tarn: &Tarn, name: &str, code: &str) {
    fs::write(tarn.setup.files().join(format!("{name}.py")), code).unwrap();
}

/// A tap that is aimed at a new pipeline of the same name. `flags` start with a space.
async fn create(tarn: &Tarn, name: &str, code: &str, flags: &str) -> Value {
    script(tarn, name, code);
    tarn.json(&format!("pipeline create {name}")).await;
    tarn.json(&format!("tap create {name} --script {name}.py --pipeline {name}{flags}")).await
}

async fn rows(tarn: &Tarn, query: &str) -> Value {
    tarn.cli(&["sql", query, "-o", "json"]).await.exits(0).json()
}

async fn count(tarn: &Tarn, table: &str) -> usize {
    rows(tarn, &format!("SELECT * FROM {table}")).await.as_array().unwrap().len()
}

async fn cursor(tarn: &Tarn, name: &str) -> Value {
    let tap = tarn.json(&format!("tap get {name}")).await;
    tap["cursor"].as_str().map_or(json!(null), |text| serde_json::from_str(text).unwrap())
}
