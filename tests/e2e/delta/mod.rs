//! What Tarn's tables are in storage, as Python's `deltalake` finds them, and after a crash.

mod buckets;
mod foreign;
mod writes;

use std::{fs, path::PathBuf};

use serde_json::Value;
use tarn_test_support::{Output, Tarn, python};

/// `how` is the mode, and any keys after it.
async fn write(tarn: &Tarn, table: &str, csv: &str, how: &str) -> Output {
    let file = format!("{}.csv", fastrand::u64(..));
    fs::write(tarn.setup.files().join(&file), csv).unwrap();
    tarn.run(&format!("table write {table} {file} --mode {how}")).await
}

/// Saves a query's rows as a Parquet file, and returns its path.
async fn export(tarn: &Tarn, query: &str) -> String {
    let file = tarn.setup.files().join(format!("{}.parquet", fastrand::u64(..))).display().to_string();
    tarn.cli(&["sql", query, "--format", "parquet", "--out", &file]).await.exits(0);
    file
}

async fn csv(tarn: &Tarn, query: &str) -> String {
    tarn.cli(&["sql", query, "--format", "csv"]).await.exits(0).stdout
}

async fn url_of(tarn: &Tarn, table: &str) -> String {
    tarn.json(&format!("table get {table}")).await["asset"]["storage_location"].as_str().unwrap().into()
}

async fn folder_of(tarn: &Tarn, table: &str) -> PathBuf {
    url_of(tarn, table).await.strip_prefix("file://").unwrap().into()
}

/// The version and the number of rows, according to the catalog.
async fn standing(tarn: &Tarn, table: &str) -> [u64; 2] {
    let table = tarn.json(&format!("table get {table}")).await;
    ["version", "row_count"].map(|field| table[field].as_str().unwrap().parse().unwrap())
}

fn deltalake(arguments: &[&str]) -> Value {
    serde_json::from_str(&python("delta_client.py", arguments)).unwrap()
}

/// Gives a new table a version for each mode. Returns the rows of each version.
async fn write_in_every_mode(tarn: &Tarn, table: &str) -> Value {
    for (rows, how) in [
        ("id,name\n1,ann\n2,bob\n", "error"),
        ("ID,name,city\n3,cy,Oslo\n", "append"),
        ("id,city\n2,Rome\n4,Bern\n", "upsert --key Id"),
        ("id\n1\n9\n", "delete --key id"),
        ("id,seen\nx,2024-02-29 10:00:00\n", "overwrite"),
    ] {
        write(tarn, table, rows, how).await.exits(0);
    }
    let row = |id: u32, name: Option<&str>, city: Option<&str>| serde_json::json!({"id": id, "name": name, "city": city});
    let (ann, cy) = (row(1, Some("ann"), None), row(3, Some("cy"), Some("Oslo")));
    let (bob, new) = (row(2, Some("bob"), Some("Rome")), row(4, None, Some("Bern")));
    serde_json::json!([
        [{"id": 1, "name": "ann"}, {"id": 2, "name": "bob"}],
        [ann, row(2, Some("bob"), None), cy],
        [ann, bob, cy, new],
        [bob, cy, new],
        [{"id": "x", "seen": "2024-02-29 10:00:00"}],
    ])
}
