//! Unity Catalog's REST API, served over catalogs of other providers.

mod access;
mod client;
mod discovery;
mod reading;

use std::collections::BTreeSet;

use serde_json::Value;
use tarn_test_support::{TOKEN, Tarn};

use crate::start;

const TABLES: &str = r#"
    CREATE TABLE customers (id INTEGER PRIMARY KEY, email VARCHAR(120) NOT NULL);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers (id));
    CREATE TABLE "v1.2" (note TEXT);
    CREATE VIEW emails AS SELECT email FROM customers;
"#;

fn execute(tarn: &Tarn, sql: &str) {
    rusqlite::Connection::open(tarn.setup.files().join("store.db")).unwrap().execute_batch(sql).unwrap();
}

/// The SQLite file `store`, the fileset `files.raw.logs`, and the model `ml.prod.churn` with two versions.
async fn estate() -> Tarn {
    let tarn = start().await;
    execute(&tarn, TABLES);
    let path = tarn.setup.files().join("store.db");
    for line in [
        format!("catalog create store --provider sqlite -p path={}", path.display()).as_str(),
        "catalog create files --type fileset",
        "schema create files.raw",
        "asset create files.raw.logs --kind fileset",
        "catalog create ml --type model",
        "schema create ml.prod",
        "asset create ml.prod.churn --kind model",
        "model-version create ml.prod.churn --uri s3://models/1 --alias champion",
        "model-version create ml.prod.churn --uri s3://models/2",
    ] {
        tarn.run(line).await.exits(0);
    }
    tarn
}

async fn get_as(tarn: &Tarn, token: Option<&str>, path: &str) -> (u16, Value) {
    let mut request = tarn.http.get(format!("{}/api/2.1/unity-catalog/{path}", tarn.url));
    if let Some(token) = token {
        request = request.bearer_auth(token);
    }
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

/// As the administrator.
async fn get(tarn: &Tarn, path: &str, status: u16) -> Value {
    let (given, body) = get_as(tarn, Some(TOKEN), path).await;
    assert_eq!(given, status, "{path}: {body}");
    body
}

#[track_caller]
fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect()
}

/// A router cannot list its routes, so they are read from its source. The one for unknown paths is left out.
pub(crate) fn routes_in(source: &str) -> BTreeSet<&str> {
    let routes = source.split(".route(").skip(1).map(|rest| rest.split('"').nth(1).unwrap());
    routes.filter(|route| !route.ends_with("{*rest}")).collect()
}
