//! What a tap's script or endpoint is given, and what becomes of what it gives.

mod endpoints;
mod queries;
mod records;
mod state;

use std::fs;

use serde_json::{Value, json};
use tarn_test_support::Tarn;

/// Saves a tap with this script. `flags` may be empty.
async fn save(tarn: &Tarn, name: &str, script: &str, flags: &str) {
    fs::write(tarn.setup.files().join(format!("{name}.py")), script).unwrap();
    tarn.run(format!("tap create {name} --script {name}.py {flags}").trim_end()).await.exits(0);
}

async fn test(tarn: &Tarn, name: &str) -> Value {
    tarn.call("TapService/TestTap", json!({"name": format!("metalakes/default/taps/{name}")})).await.unwrap()
}

/// The records of a test that must pass.
async fn sample(tarn: &Tarn, name: &str) -> Value {
    let test = test(tarn, name).await;
    assert_eq!(test["passed"], true, "{name}: {test}");
    let records = test["records"].as_array().into_iter().flatten();
    records.map(|record| serde_json::from_str::<Value>(record.as_str().unwrap()).unwrap()).collect()
}

/// A test that must fail with these words.
async fn fails(tarn: &Tarn, name: &str, words: &str) -> Value {
    let test = test(tarn, name).await;
    assert!(test["passed"] != true && text(&test["message"]).contains(words), "{name}: {test}");
    test
}

/// Tests and enables the tap, so that it can be run.
async fn enable(tarn: &Tarn, name: &str) {
    sample(tarn, name).await;
    tarn.run(&format!("tap enable {name}")).await.exits(0);
}

async fn cursor(tarn: &Tarn, name: &str) -> Value {
    let tap = tarn.call("TapService/GetTap", json!({"name": format!("metalakes/default/taps/{name}")})).await;
    tap.unwrap()["cursor"].as_str().map_or(Value::Null, |cursor| serde_json::from_str(cursor).unwrap())
}

async fn rows(tarn: &Tarn, sql: &str) -> Value {
    tarn.cli(&["sql", sql, "-o", "json"]).await.exits(0).json()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
