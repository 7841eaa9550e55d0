//! A SQLite file as a catalog.

use std::{fs, path::PathBuf};

use serde_json::json;
use tarn_test_support::Tarn;

use super::{SHOP, each, listed, outcome};
use crate::start;

/// AUTOINCREMENT makes SQLite add a table of its own, which must stay hidden.
const TABLES: &str = r#"
    CREATE TABLE customers (id INTEGER PRIMARY KEY AUTOINCREMENT, email VARCHAR(120) NOT NULL);
    CREATE TABLE "Order Lines" (
        line INTEGER, customer_id INTEGER REFERENCES customers, note TEXT DEFAULT 'none',
        PRIMARY KEY (customer_id, line)
    );
    CREATE VIEW emails AS SELECT email FROM customers;
"#;

fn file(tarn: &Tarn) -> PathBuf {
    tarn.setup.files().join("shop.db")
}

fn execute(tarn: &Tarn, sql: &str) {
    rusqlite::Connection::open(file(tarn)).unwrap().execute_batch(sql).unwrap();
}

async fn registered() -> Tarn {
    let tarn = start().await;
    execute(&tarn, TABLES);
    let property = format!("path={}", file(&tarn).display());
    tarn.cli(&["catalog", "create", "shop", "--provider", "sqlite", "-p", &property]).await.exits(0);
    tarn
}

async fn asset_names(tarn: &Tarn) -> Vec<String> {
    let mut names = each(&tarn.json("asset list shop.main").await, "short_name");
    names.sort();
    names
}

#[tokio::test]
async fn the_file_is_read_at_each_call() {
    let tarn = registered().await;
    assert_eq!(listed(&tarn, "schema list shop").await, ["main"]);
    assert_eq!(asset_names(&tarn).await, ["Order Lines", "customers", "emails"]);
    assert_eq!(listed(&tarn, "asset list shop.main --kind view").await, ["emails"]);

    execute(&tarn, "DROP VIEW emails; CREATE TABLE returns (id INTEGER)");
    assert_eq!(asset_names(&tarn).await, ["Order Lines", "customers", "returns"]);
}

#[tokio::test]
async fn a_table_has_its_columns_and_keys_and_is_found_in_any_case() {
    let tarn = registered().await;
    let lines = tarn.cli(&["asset", "get", "shop.MAIN.`order lines`", "-o", "json"]).await.exits(0).json();
    assert_eq!(lines["short_name"], "Order Lines");
    assert_eq!(each(&lines["columns"], "name"), ["line", "customer_id", "note"]);
    assert_eq!(each(&lines["columns"], "data_type"), ["INTEGER", "INTEGER", "TEXT"]);
    assert_eq!(lines["columns"][2]["default_value"], "'none'");
    assert_eq!(lines["table"]["primary_key"], json!(["customer_id", "line"]));
    let key = &lines["table"]["foreign_keys"][0];
    assert_eq!(key["columns"], json!(["customer_id"]));
    assert_eq!(key["parent_table"]["table"], "customers");
    // A key that names no columns refers to the parent's primary key.
    assert_eq!(key["parent_columns"], json!(["id"]));
}

#[tokio::test]
async fn a_broken_view_costs_only_its_own_columns() {
    let tarn = registered().await;
    execute(&tarn, "CREATE VIEW broken AS SELECT * FROM gone");
    assert_eq!(asset_names(&tarn).await, ["Order Lines", "broken", "customers", "emails"]);
    let broken = tarn.json("asset get shop.main.broken").await;
    assert_eq!(broken["columns_omitted"], true);
    assert!(broken["warnings"][0].as_str().unwrap().contains("gone"), "{broken}");
}

#[tokio::test]
async fn tarn_never_changes_the_file() {
    let tarn = registered().await;
    let before = fs::read(file(&tarn)).unwrap();
    for (method, request) in [
        ("SchemaService/CreateSchema", json!({"parent": SHOP, "schema": {"path": ["new"]}})),
        ("SchemaService/DeleteSchema", json!({"name": format!("{SHOP}/schemas/main"), "cascade": true})),
        ("AssetService/DeleteAsset", json!({"name": format!("{SHOP}/schemas/main/tables/customers")})),
    ] {
        assert_eq!(outcome(&tarn, method, request).await, "UNSUPPORTED", "{method}");
    }
    tarn.run("catalog delete shop --force").await.exits(0);
    assert_eq!(fs::read(file(&tarn)).unwrap(), before);
}

#[tokio::test]
async fn a_file_that_is_missing_or_no_database_is_an_error_and_not_an_empty_catalog() {
    let tarn = registered().await;
    fs::write(file(&tarn), "id,email\n".repeat(100)).unwrap();
    tarn.run("asset list shop.main").await.exits(1).saying("not a database");

    fs::remove_file(file(&tarn)).unwrap();
    tarn.run("schema list shop").await.exits(1).saying("there is no file");
    assert!(!file(&tarn).exists());
}
