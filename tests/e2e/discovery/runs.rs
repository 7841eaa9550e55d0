//! What can happen to a run while it is under way.

use serde_json::{Value, json};
use tarn_test_support::unity::{Fault, Flavor};

use super::{FLAVORS, Lake, PATIENT, assert_says, items, tally, text, unity_with};
use crate::{eventually, setup};

const TABLES: [&str; 2] = ["c.quick.t", "c.slow.t"];

async fn until_stored(lake: &Lake, name: &str) {
    eventually("the table is stored", async || lake.tarn.export().await.has(name)).await;
}

/// Leaves a first run stuck half way.
async fn half_way(lake: &Lake) -> Value {
    lake.save("lake", &[]).await;
    let run = lake.begin_until("slow", Fault::Stall).await;
    until_stored(lake, "c.quick.t").await;
    run
}

async fn assert_finishes_once(lake: &Lake, run: &Value) {
    let run = lake.follow(run, 0).await;
    // What counts as added depends on which scopes were saved before the run was cut off.
    assert!(tally(&run).starts_with("found 3, stored 3, added"), "{run:#}");
    let added = ["catalog c", "schema c.quick", "schema c.slow", "table c.quick.t", "table c.slow.t"];
    assert_eq!(lake.changes_of(&run).await, added.map(|what| format!("ADDED {what}")));
    assert_eq!(items(&lake.on_run("scopes", &run).await).len(), 10);
    assert_eq!(items(&lake.tarn.json("run list").await).len(), 1);
}

#[tokio::test]
async fn a_run_survives_a_restart() {
    for flavor in FLAVORS {
        let mut lake = Lake::with_tables(flavor, &TABLES).await;
        let run = half_way(&lake).await;
        assert_eq!(lake.tarn.stop().await, Some(0));
        lake.unity.heal();
        let setup = lake.tarn.setup.clone();
        lake.tarn = setup.start(&[]).await;
        assert_finishes_once(&lake, &run).await;
    }
}

#[tokio::test]
async fn a_run_whose_holder_was_killed_is_taken_over_when_the_lease_lapses() {
    let (setup, flags) = (setup().await, ["--lease-seconds", "2"]);
    let lake = Lake { tarn: setup.start(&flags).await, unity: unity_with(Flavor::Databricks, &TABLES).await };
    let run = half_way(&lake).await;
    let Lake { tarn: holder, unity } = lake;
    // This kills it without warning.
    drop(holder);
    unity.heal();
    assert_finishes_once(&Lake { tarn: setup.start(&flags).await, unity }, &run).await;
}

#[tokio::test]
async fn a_cancel_closes_the_silent_call_and_removes_nothing() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.quick.dropped", "c.slow.t"]).await;
        lake.ingest(&["timeout_seconds: 600"], 0).await;
        lake.unity.remove("table", "c.quick.dropped");
        lake.unity.table("c.quick.new", &[("id", "int")]);
        let run = lake.begin_until("slow", Fault::Stall).await;
        until_stored(&lake, "c.quick.new").await;

        lake.on_run("cancel", &run).await;
        assert_eq!(lake.follow(&run, 1).await["state"], "RUN_STATE_CANCELLED");
        assert_eq!(lake.names().await, ["c", "c.quick.dropped", "c.quick.new", "c.slow.t"]);
        eventually("the source has no call open but this probe", async || {
            lake.unity.clear_requests();
            lake.tarn.http.get(lake.unity.url()).send().await.unwrap();
            lake.unity.peak_concurrency() == 1
        })
        .await;

        lake.unity.heal();
        let next = lake.tarn.json("run start lake").await;
        assert_eq!(lake.changes_of(&next).await, ["REMOVED table c.quick.dropped"]);
    }
}

#[tokio::test]
async fn an_ingestion_has_one_run_at_a_time() {
    let lake = Lake::with_tables(Flavor::OpenSource, &TABLES).await;
    half_way(&lake).await;
    lake.tarn.run("run start lake").await.exits(1).saying("already running").saying("tarn run follow");
    assert_eq!(items(&lake.tarn.json("run list").await).len(), 1);
}

#[tokio::test]
async fn a_second_run_on_a_catalog_waits_for_the_first() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &TABLES).await;
        lake.save("lake", &[PATIENT, "tags: [first]"]).await;
        lake.save("other", &["tags: [second]"]).await;
        let first = lake.hold("slow").await;
        let second = lake.begin("other").await;
        eventually("the second run waits", async || {
            text(&lake.on_run("get", &second).await["message"]).contains("is writing to catalog c")
        })
        .await;
        assert_eq!(lake.asked(|seen| seen.path == "schemas"), 1);

        lake.unity.heal();
        assert_eq!(tally(&lake.follow(&first, 0).await), "found 3, stored 3, added 3");
        assert_eq!(tally(&lake.follow(&second, 0).await), "found 3, stored 3, unchanged 3");
        assert_eq!(lake.tarn.export().await.asset("c.slow.t")["tags"], json!(["first", "second"]));
    }
}

/// Discovers `c` and `d`, changes the source, and gives `command` in the middle of the next run.
async fn interrupted(flavor: Flavor, change: fn(&Lake), command: &str) -> (Lake, Value) {
    let lake = Lake::with_tables(flavor, &["c.slow.old", "d.s.old"]).await;
    lake.ingest(&[PATIENT], 0).await;
    change(&lake);
    let run = lake.hold("slow").await;
    lake.tarn.run(command).await.exits(0);
    lake.unity.heal();
    let run = lake.follow(&run, 3).await;
    (lake, run)
}

fn add_tables(lake: &Lake) {
    lake.unity.table("c.slow.new", &[("id", "int")]);
    lake.unity.table("d.s.new", &[("id", "int")]);
}

#[tokio::test]
async fn a_catalog_that_is_deleted_mid_run_stays_deleted() {
    for flavor in FLAVORS {
        let (lake, run) = interrupted(flavor, add_tables, "catalog delete c --force").await;
        assert_says(text(&run["message"]), &["deleted", "during the run"]);
        assert_eq!(lake.names().await, ["d", "d.s.new", "d.s.old"]);
        assert_eq!(items(&lake.tarn.json("catalog list").await).len(), 1);
    }
}

#[tokio::test]
async fn a_catalog_that_is_disabled_mid_run_takes_no_more_writes() {
    for flavor in FLAVORS {
        let (lake, run) = interrupted(flavor, add_tables, "catalog disable c").await;
        assert_says(text(&run["message"]), &["disabled", "during the run"]);
        assert_eq!(lake.changes_of(&run).await, ["ADDED table d.s.new"]);
    }
}

#[tokio::test]
async fn a_catalog_that_is_disabled_mid_run_loses_no_assets() {
    let drop_table = |lake: &Lake| lake.unity.remove("table", "c.slow.old");
    let (lake, run) = interrupted(Flavor::OpenSource, drop_table, "catalog disable c").await;
    assert_eq!(lake.changes_of(&run).await, Vec::<String>::new());
}

#[tokio::test]
async fn a_catalog_that_was_disabled_before_the_run_is_left_alone_with_a_warning() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.s.t", "d.s.t"]).await;
        lake.ingest(&[], 0).await;
        lake.tarn.run("catalog disable c").await.exits(0);
        lake.unity.remove("table", "c.s.t");
        lake.unity.clear_requests();
        let run = lake.ingest(&[], 0).await;
        assert_eq!(run["warnings"], json!(["catalog c is disabled, so it was not read"]));
        assert_eq!(tally(&run), "found 3, stored 2, filtered 1, unchanged 2");
        assert_eq!(lake.asked(|seen| seen.param("catalog_name") == "c"), 0);
    }
}
