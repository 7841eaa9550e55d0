//! The metrics of streams, sources and runs, and the example alerts.

use std::{collections::BTreeSet, fs, path::Path, process::Command};

use futures::StreamExt;
use serde_json::json;
use tarn_test_support::{
    Output, TOKEN, tool,
    unity::{Fault, Flavor},
};

use super::{metric, metrics, post};
use crate::{
    discovery::{Lake, NO_RETRIES},
    eventually, start,
};

const ALERTS: &str = include_str!("../../../examples/alerts.yaml");
const MANUAL: &str = include_str!("../../../docs/monitoring.md");

/// A server that has run an ingestion, and has been called through an RPC and through another face.
async fn used_lake() -> Lake {
    let lake = Lake::with_tables(Flavor::OpenSource, &["c.s.t"]).await;
    lake.ingest(&[], 0).await;
    super::get(&lake.tarn, "/api/metalakes").bearer_auth(TOKEN).send().await.unwrap();
    let ended = r#"tarn_run_seconds_count{kind="ingestion"}"#;
    eventually("the run is counted", async || metric(&lake.tarn, ended).await == 1.0).await;
    lake
}

fn names_in(text: &str) -> BTreeSet<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter(|word| word.starts_with("tarn_") || word.starts_with("process_")).collect()
}

#[tokio::test]
async fn a_stream_is_counted_as_it_ends_on_every_face() {
    let tarn = start().await;
    tarn.run("metalake create brief").await.exits(0);
    let request = tarn_proto::WatchChangesRequest { parent: "metalakes/brief".into(), after_sequence: None };
    let mut over_grpc = tarn.client().history().watch_changes(request).await.unwrap().into_inner();
    let watch = post(&tarn, "HistoryService/WatchChanges").bearer_auth(TOKEN);
    let over_json = watch.json(&json!({"parent": "metalakes/brief"})).send().await.unwrap();
    let mut abandoned = tarn.client().watch_changes(None);
    abandoned.next().await.unwrap().unwrap();
    assert!(!metrics(&tarn).await.contains("WatchChanges"));

    drop(abandoned);
    tarn.run("metalake disable brief").await.exits(0);
    let failure = loop {
        match over_grpc.message().await {
            Ok(reply) => assert!(reply.is_some(), "the stream ended without an error"),
            Err(status) => break status,
        }
    };
    assert_eq!(failure.code(), tonic::Code::FailedPrecondition);
    assert!(over_json.text().await.unwrap().contains("METALAKE_DISABLED"));
    for (code, face) in
        [("FAILED_PRECONDITION", "grpc"), ("FAILED_PRECONDITION", "json"), ("CANCELLED", "grpc")]
    {
        let series = format!(r#"tarn_calls_total{{method="WatchChanges",code="{code}",face="{face}"}}"#);
        eventually(&series, async || metric(&tarn, &series).await == 1.0).await;
    }
    assert!(!metrics(&tarn).await.contains(r#"method="WatchChanges",code="OK""#));
}

#[tokio::test]
async fn each_try_at_a_source_is_counted_by_provider_and_outcome() {
    let lake = Lake::with_tables(Flavor::OpenSource, &["shop.sales.orders"]).await;
    let (tarn, unity) = (&lake.tarn, &lake.unity);
    tarn.json(&format!(
        "catalog create shop --provider unitycatalog -p host={} -p max_retries=1",
        unity.url()
    ))
    .await;
    let tries =
        |outcome: &str| format!(r#"tarn_source_calls_total{{provider="unitycatalog",outcome="{outcome}"}}"#);
    let get = async |schema: &str| {
        let name = format!("metalakes/default/catalogs/shop/schemas/{schema}");
        tarn.call("SchemaService/GetSchema", json!({"name": name})).await
    };
    let before = metric(tarn, &tries("ok")).await;
    get("sales").await.unwrap();
    assert_eq!(metric(tarn, &tries("ok")).await, before + 1.0);
    get("made_up").await.unwrap_err();
    assert_eq!(metric(tarn, &tries("not_found")).await, 1.0);

    unity.intercept(|_| Some(Fault::unavailable()));
    get("sales").await.unwrap_err();
    assert_eq!(metric(tarn, &tries("unavailable")).await, 2.0);
    assert_eq!(metric(tarn, r#"tarn_source_retries_total{provider="unitycatalog"}"#).await, 1.0);
    assert!(metric(tarn, r#"tarn_source_call_seconds_count{provider="unitycatalog"}"#).await >= 4.0);
    let all = metrics(tarn).await;
    assert!(!all.contains("shop") && !all.contains("made_up"), "{all}");
}

#[tokio::test]
async fn runs_are_counted_by_how_they_end_and_held_removals_until_they_are_approved() {
    let tables = ["c.s.t0", "c.s.t1", "c.s.t2", "c.s.t3", "c.s.t4"];
    let lake = Lake::with_tables(Flavor::OpenSource, &tables).await;
    let tarn = &lake.tarn;
    let last_success = r#"tarn_last_success_timestamp_seconds{kind="ingestion"}"#;
    let has_counted = async |state: &str, runs: f64| {
        let series = format!(r#"tarn_runs_total{{kind="ingestion",state="{state}"}}"#);
        eventually(&series, async || metric(tarn, &series).await == runs).await;
    };
    assert_eq!(metric(tarn, last_success).await, 0.0);
    lake.ingest(&[], 0).await;
    has_counted("succeeded", 1.0).await;

    tables[..3].iter().for_each(|table| lake.unity.remove("table", table));
    let held = lake.ingest(&[], 3).await;
    has_counted("partial", 1.0).await;
    assert_eq!(metric(tarn, "tarn_held_removals").await, 3.0);
    let age = tarn_proto::time::now_millis() as f64 / 1e3 - metric(tarn, last_success).await;
    assert!((0.0..600.0).contains(&age), "{age}");

    tarn.run(&format!("run approve {}", held["name"].as_str().unwrap())).await.exits(0);
    assert_eq!(metric(tarn, "tarn_held_removals").await, 0.0);

    lake.unity.intercept(|_| Some(Fault::unavailable()));
    lake.ingest(&[NO_RETRIES], 1).await;
    has_counted("failed", 1.0).await;

    lake.unity.intercept(|_| Some(Fault::Stall));
    let run =
        tarn.call("RunService/StartRun", json!({"item": "metalakes/default/ingestions/lake"})).await.unwrap();
    let running = r#"tarn_active_runs{state="running"}"#;
    eventually("the run is taken up", async || metric(tarn, running).await == 1.0).await;
    tarn.call("RunService/CancelRun", json!({"name": run["name"]})).await.unwrap();
    has_counted("cancelled", 1.0).await;
    assert_eq!(metric(tarn, running).await, 0.0);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn what_the_alerts_name_is_served_and_what_is_served_is_in_the_manual() {
    let lake = used_lake().await;
    let all = metrics(&lake.tarn).await;
    let samples: Vec<&str> = all.lines().filter(|line| !line.starts_with('#')).collect();
    let (samples, wanted) = (samples.join("\n"), names_in(ALERTS));
    let served = names_in(&samples);
    assert!(wanted.len() > 10 && wanted.is_subset(&served), "{:?}", wanted.difference(&served));

    let families: Vec<&str> = all.lines().filter(|line| line.starts_with("# TYPE")).collect();
    let (families, described) = (families.join("\n"), names_in(MANUAL));
    let families = names_in(&families);
    assert!(families.is_subset(&described), "{:?}", families.difference(&described));

    assert_eq!(metric(&lake.tarn, "tarn_ready").await, 1.0);
    assert!((1e6..1e10).contains(&metric(&lake.tarn, "process_resident_memory_bytes").await));
    assert!((4.0..200.0).contains(&metric(&lake.tarn, "process_open_fds").await));
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn promtool_accepts_the_metrics_and_the_alerts_fire_when_they_should() {
    let (program, lake) = (tool("promtool"), used_lake().await);
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for line in ["check rules examples/alerts.yaml", "test rules tests/e2e/server/alerts_test.yaml"] {
        let mut command = Command::new(&program);
        command.args(line.split(' ')).current_dir(&root);
        Output::of(command).await.exits(0);
    }
    let scraped = lake.tarn.setup.files().join("metrics.txt");
    fs::write(&scraped, metrics(&lake.tarn).await).unwrap();
    let mut lint = Command::new(&program);
    let linted = lint.args(["check", "metrics"]).stdin(fs::File::open(scraped).unwrap()).output().unwrap();
    assert!(linted.status.success(), "{}", String::from_utf8_lossy(&linted.stderr));
}
