//! Queries that ask for too much.

use std::fs;

use futures::TryStreamExt;
use serde_json::json;
use tarn_proto::QueryRequest;
use tarn_test_support::{Output, Tarn};

use super::{rows, sql};
use crate::{eventually, setup};

const ENDLESS: &str = "SELECT max(value % 7) FROM range(1000000000000000)";

/// For a query that is too long for a command line.
async fn from_file(tarn: &Tarn, query: String) -> Output {
    fs::write(tarn.setup.files().join("q.sql"), query).unwrap();
    tarn.run("sql --file q.sql -o json").await
}

fn has_job(tarn: &Tarn) -> bool {
    let folders = tarn.setup.scratch_folders().into_iter().filter_map(|scratch| fs::read_dir(scratch).ok());
    folders.flatten().flatten().any(|entry| entry.path().join("spill").exists())
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn rows_memory_and_size_are_limited_and_the_worker_goes_on() {
    let tarn = setup().await.with_worker().start(&["--sql-max-rows", "3", "--sql-memory-mib", "32"]).await;
    assert_eq!(rows(&tarn, "SELECT * FROM range(3)").await.as_array().unwrap().len(), 3);
    let cut = sql(&tarn, "SELECT * FROM range(4)", &["-o", "json", "--max-rows", "9"]).await;
    assert_eq!(cut.exits(3).saying("--sql-max-rows").json().as_array().unwrap().len(), 3);
    sql(&tarn, "SELECT * FROM range(4)", &["--max-rows", "1"]).await.exits(3).saying("after 1 row;");

    let greedy = "SELECT count(*) FROM range(20000000) a JOIN range(20000000) b ON a.value = b.value";
    sql(&tarn, greedy, &[]).await.exits(1).saying("memory");

    let ctes = |count: usize, body: fn(usize) -> String| {
        let rest: Vec<String> = (1..=count).map(|n| format!("t{n} AS ({})", body(n - 1))).collect();
        format!("WITH t0 AS (SELECT 1 AS x), {} SELECT * FROM t{count}", rest.join(", "))
    };
    for (query, cause) in [
        (format!("SELECT 1{}", "+1".repeat(100_000)), "chains more than"),
        (format!("SELECT {}1{}", "(".repeat(5000), ")".repeat(5000)), "nests deeper"),
        (format!("SELECT CAST(NULL AS INT{})", "[]".repeat(5000)), "nests deeper"),
        (format!("SELECT 1{}", " UNION ALL SELECT 1".repeat(5000)), "steps"),
        (ctes(60, |n| format!("SELECT * FROM t{n} UNION ALL SELECT * FROM t{n}")), "steps"),
        (ctes(10, |n| format!("SELECT x{} AS x FROM t{n}", "+1".repeat(100))), "chains more than"),
    ] {
        from_file(&tarn, query).await.exits(2).saying(cause);
    }
    let deep = format!("SELECT value{} AS n FROM range(1)", "+1".repeat(450));
    assert_eq!(from_file(&tarn, deep).await.exits(0).json(), json!([{"n": 450}]));

    let mut replies = tarn.client().query(QueryRequest { sql: ENDLESS.into(), ..QueryRequest::default() });
    assert_eq!(replies.try_next().await.unwrap().unwrap().columns.len(), 1);
    assert!(has_job(&tarn));
    drop(replies);
    eventually("hanging up ends the query", async || !has_job(&tarn)).await;
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_query_ends_when_its_time_is_up() {
    let tarn = setup().await.with_worker().start(&["--sql-timeout-seconds", "2"]).await;
    sql(&tarn, ENDLESS, &[]).await.exits(1).saying("--sql-timeout-seconds");
    eventually("the job is let go", async || !has_job(&tarn)).await;
}
