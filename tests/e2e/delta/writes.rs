//! Modes, changing columns and writers that meet, on the server's disk.

use std::{fs, path::Path};

use futures::future::join_all;
use serde_json::{Value, json};
use tarn_test_support::{Output, Tarn};

use super::{csv, deltalake, export, folder_of, standing, url_of, write, write_in_every_mode};
use crate::{eventually, start_with_worker};

/// Through a Parquet file, whose types are its own and not the table's.
async fn write_typed(tarn: &Tarn, table: &str, query: &str, how: &str) -> Output {
    let file = export(tarn, query).await;
    tarn.run(&format!("table write {table} {file} --mode {how}")).await
}

async fn types_of(tarn: &Tarn, table: &str) -> Value {
    let table = tarn.json(&format!("table get {table}")).await;
    table["asset"]["columns"].as_array().unwrap().iter().map(|column| column["data_type"].clone()).collect()
}

fn entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[tokio::test]
#[ignore = "needs the worker and deltalake"]
async fn deltalake_reads_every_version_and_deleting_removes_the_files() {
    let tarn = start_with_worker().await;
    let versions = write_in_every_mode(&tarn, "People").await;
    let folder = folder_of(&tarn, "people").await;
    assert!(folder.file_name().unwrap().to_str().unwrap().starts_with("People_"));
    assert_eq!(deltalake(&["read", &url_of(&tarn, "people").await]), versions);
    assert_eq!(standing(&tarn, "people").await, [4, 1]);

    let history = tarn.json("table history people").await;
    let operations: Value = history.as_array().unwrap().iter().map(|it| it["operation"].clone()).collect();
    assert_eq!(operations, json!(["WRITE", "DELETE", "MERGE", "WRITE", "WRITE"]));
    let upsert = &history[2]["metrics"];
    assert_eq!(json!([upsert["num_added_rows"], upsert["num_updated_rows"]]), json!(["1", "1"]));
    assert_eq!(upsert["num_removed_files"], "1", "the file without a given key stays");
    assert_eq!(csv(&tarn, "SELECT count(*) AS n FROM people VERSION AS OF 2").await, "n\n4\n");
    tarn.run("table preview people --version 5").await.exits(1).saying("its newest is 4");

    tarn.run("table rename people staff").await.exits(0);
    assert_eq!(folder_of(&tarn, "staff").await, folder);
    tarn.run("table delete staff").await.exits(0);
    eventually("the table's files are gone", async || !folder.exists()).await;
}

#[tokio::test]
#[ignore = "needs the worker and deltalake"]
async fn every_type_that_delta_can_hold_keeps_its_values() {
    let tarn = start_with_worker().await;
    let file = tarn.setup.files().join("types.parquet").display().to_string();
    let width = deltalake(&["types", &file]);
    tarn.run("table register types.parquet").await.exits(0);
    tarn.run("table write types types.parquet --mode delete --key tiny").await.exits(2).saying("null");
    assert_eq!(width, types_of(&tarn, "types").await.as_array().unwrap().len());
    assert_eq!(deltalake(&["compare", &url_of(&tarn, "types").await, &file]), json!([]));
}

#[tokio::test]
#[ignore = "needs the worker and deltalake"]
async fn a_column_widens_when_it_must_and_no_value_is_lost() {
    let tarn = start_with_worker().await;
    let first = "SELECT CAST(1 AS INT) AS id, CAST(5 AS INT) AS n, CAST(1.25 AS DECIMAL(4,2)) AS price";
    write_typed(&tarn, "t", first, "error").await.exits(0);
    write_typed(&tarn, "t", "SELECT 2 AS id, 6.0 AS n", "append").await.exits(0);
    assert_eq!(types_of(&tarn, "t").await, json!(["int", "int", "decimal(4,2)"]));
    write_typed(&tarn, "t", "SELECT 3 AS id, CAST(0.5 AS DOUBLE) AS n", "append").await.exits(0);
    let large_key = "SELECT * FROM (VALUES (1, 7), (5000000000, 8)) AS v(id, n)";
    write_typed(&tarn, "t", large_key, "upsert --key id").await.exits(0);
    assert_eq!(types_of(&tarn, "t").await, json!(["bigint", "double", "decimal(4,2)"]));
    let versions = deltalake(&["read", &url_of(&tarn, "t").await]);
    assert_eq!(versions[0], json!([{"id": 1, "n": 5, "price": "1.25"}]));
    let row = |id: u64, n: f64, price: Option<&str>| json!({"id": id, "n": n, "price": price});
    let rows =
        [row(1, 7.0, Some("1.25")), row(2, 6.0, None), row(3, 0.5, None), row(5_000_000_000, 8.0, None)];
    assert_eq!(versions[3], json!(rows));

    let folder = folder_of(&tarn, "t").await;
    let (files, tables) = (entries(&folder), entries(folder.parent().unwrap()));
    for (query, how, expected) in [
        (
            "SELECT 9007199254740993 AS n",
            "append",
            "column n: \"9007199254740993\" cannot be stored as double",
        ),
        ("SELECT CAST(1.005 AS DOUBLE) AS price", "append", "column price"),
        ("SELECT '007' AS id", "append", "column id: \"007\""),
        ("SELECT CAST(1.5 AS DOUBLE) AS id", "upsert --key id", "column id"),
        ("SELECT * FROM (VALUES (7), (7)) AS v(id)", "upsert --key id", "more than one row has id = \"7\""),
        ("SELECT CAST(NULL AS BIGINT) AS id", "upsert --key id", "key column id is null"),
        ("SELECT 1 AS n", "upsert --key id", "key id is no column of the rows"),
    ] {
        write_typed(&tarn, "t", query, how).await.exits(2).saying(expected);
    }
    write(&tarn, "t", "id\n1\n", "delete --key nope").await.exits(2).saying("use one of: id, n, price");
    assert_eq!((standing(&tarn, "t").await, entries(&folder)), ([3, 4], files));

    write(&tarn, "never", "id\n1\n1\n", "upsert --key id").await.exits(2).saying("duplicate key");
    write(&tarn, "never", "id\n1\n", "delete --key id").await.exits(1).saying("does not exist");
    assert_eq!(entries(folder.parent().unwrap()), tables);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn writers_that_meet_lose_nothing_and_make_one_table() {
    let tarn = start_with_worker().await;
    let all_at_once = async |how: &str, rows: fn(u32) -> String| {
        let files: Vec<String> = (1..=4).map(rows).collect();
        for output in join_all(files.iter().map(|rows| write(&tarn, "t", rows, how))).await {
            output.exits(0);
        }
    };
    all_at_once("append", |id| format!("id,n\n{id},0\n")).await;
    assert_eq!(standing(&tarn, "t").await, [3, 4]);
    all_at_once("upsert --key id", |id| format!("id,n\n{id},{id}\n9,1\n")).await;
    assert_eq!(csv(&tarn, "SELECT count(*) AS c, sum(n) AS s FROM t").await, "c,s\n5,11\n");
    all_at_once("overwrite", |id| format!("id\n{id}\n")).await;
    assert_eq!(standing(&tarn, "t").await, [11, 1]);

    let folder = folder_of(&tarn, "t").await;
    eventually("the folders of the creates that lost are gone", async || {
        entries(folder.parent().unwrap()) == 1
    })
    .await;
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn an_upsert_too_large_to_hash_keeps_the_other_rows_and_columns() {
    let tarn = start_with_worker().await;
    let rows =
        |ids: std::ops::Range<u32>, rest: &str| ids.map(|id| format!("{id},{rest}\n")).collect::<String>();
    write(&tarn, "t", &format!("id,kept\n{}", rows(0..3000, "1")), "error").await.exits(0);
    let padding = "x".repeat(8000);
    write(&tarn, "t", &format!("id,note\n{}", rows(2000..5000, &padding)), "upsert --key id").await.exits(0);
    let counts = "SELECT count(*) AS c, count(kept) AS k, count(note) AS n FROM t";
    assert_eq!(csv(&tarn, counts).await, "c,k,n\n5000,3000,3000\n");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_table_whose_files_are_gone_is_not_started_anew() {
    let tarn = start_with_worker().await;
    write(&tarn, "t", "id\n1\n", "error").await.exits(0);
    fs::remove_dir_all(folder_of(&tarn, "t").await).unwrap();
    write(&tarn, "t", "id\n2\n", "append").await.exits(1).saying("holds no Delta log");
    tarn.run("table delete t").await.exits(0);
    write(&tarn, "t", "id\n2\n", "append").await.exits(0);
    assert_eq!(csv(&tarn, "SELECT id FROM t").await, "id\n2\n");
}
