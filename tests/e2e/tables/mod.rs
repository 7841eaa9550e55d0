//! Registering files as tables, and reading those back.

mod access;
mod commands;
mod csv;
mod formats;
mod uploads;

use std::fs;

use serde_json::{Value, json};
use tarn_test_support::{Output, Tarn};

const SCHEMA: &str = "metalakes/default/catalogs/General/schemas/default";

fn resource(table: &str) -> String {
    format!("{SCHEMA}/tables/{table}")
}

fn save(tarn: &Tarn, file: &str, content: impl AsRef<[u8]>) {
    fs::write(tarn.setup.files().join(file), content).unwrap();
}

/// The table is named after the file.
async fn register(tarn: &Tarn, file: &str, content: impl AsRef<[u8]>, flags: &[&str]) -> Output {
    save(tarn, file, content);
    tarn.cli(&[&["table", "register", file], flags].concat()).await
}

/// A small table's columns, as `name:KIND`, and its rows in order of their text.
#[derive(Debug, PartialEq)]
struct Content {
    columns: Vec<String>,
    rows: Value,
}

async fn content(tarn: &Tarn, table: &str) -> Content {
    let preview = tarn.call("TableService/PreviewTable", json!({"name": resource(table)})).await.unwrap();
    let items = |value: &Value| value.as_array().unwrap().clone();
    let column = |column: &Value| {
        let kind = column["type"]["kind"].as_str().unwrap().trim_start_matches("TYPE_KIND_");
        format!("{}:{kind}", column["name"].as_str().unwrap())
    };
    let row =
        |row: &Value| Value::Array(items(&row["cells"]).iter().map(|cell| cell["text"].clone()).collect());
    let mut rows: Vec<Value> = items(&preview["rows"]).iter().map(row).collect();
    rows.sort_by_key(Value::to_string);
    Content { columns: items(&preview["columns"]).iter().map(column).collect(), rows: Value::Array(rows) }
}

async fn query(tarn: &Tarn, sql: &str) -> Value {
    tarn.cli(&["sql", sql, "-o", "json"]).await.exits(0).json()
}
