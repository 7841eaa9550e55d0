//! `tarn sql` and `SqlService`.

mod access;
mod federated;
mod formats;
mod limits;
mod queries;
mod virtual_tables;

use std::fs;

use serde_json::Value;
use tarn_test_support::{Output, Tarn};

const ORDERS: &str = "Id,Region,Amount\n1,eu,10\n2,us,5\n3,eu,7\n";

async fn write(tarn: &Tarn, table: &str, csv: &str) {
    fs::write(tarn.setup.files().join("rows.csv"), csv).unwrap();
    tarn.cli(&["table", "write", table, "rows.csv", "--mode", "overwrite"]).await.exits(0);
}

async fn sql(tarn: &Tarn, query: &str, flags: &[&str]) -> Output {
    tarn.cli(&[&["sql", query], flags].concat()).await
}

async fn rows(tarn: &Tarn, query: &str) -> Value {
    sql(tarn, query, &["-o", "json"]).await.exits(0).json()
}

/// It shows the columns' spelling and order too.
async fn csv(tarn: &Tarn, query: &str) -> String {
    sql(tarn, query, &["--format", "csv"]).await.exits(0).stdout
}

async fn save(tarn: &Tarn, name: &str, query: &str) -> Output {
    sql(tarn, query, &["--save-as-table", name]).await
}
