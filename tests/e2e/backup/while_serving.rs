//! A backup is of one moment, however busy the server is.

use std::{cell::Cell, fs, path::PathBuf};

use serde_json::json;
use tarn_test_support::{
    Setup, Tarn,
    unity::{FakeUnity, Fault, Flavor},
};

use super::{back_up, each, postgres, restored, serve, sqlite, text};
use crate::{eventually, setup};

/// Takes backups while `write` is called with 0, 1, 2 and so on. Each comes with how many writes had
/// been acknowledged before it began.
async fn backups_during(tarn: &Tarn, write: impl AsyncFn(usize)) -> Vec<(usize, PathBuf)> {
    let (written, is_done) = (Cell::new(0), Cell::new(false));
    let writing = async {
        while !is_done.get() {
            write(written.get()).await;
            written.set(written.get() + 1);
        }
    };
    let copying = async {
        let mut backups = Vec::new();
        for _ in 0..3 {
            let before = written.get();
            eventually("another write is made", async || written.get() > before).await;
            backups.push((written.get(), back_up(&tarn.setup).await));
        }
        is_done.set(true);
        backups
    };
    tokio::join!(writing, copying).1
}

/// A tag, its change and its audit entry are one transaction, in three tables that are copied apart.
async fn check_one_moment(source: Setup, target: impl AsyncFn() -> Setup) {
    let old = serve(&source).await;
    let create = async |number: usize| {
        let request = json!({"parent": "metalakes/default", "tag_id": format!("t{number:06}"), "tag": {}});
        old.call("TagService/CreateTag", request).await.unwrap();
    };
    for (acknowledged, file) in backups_during(&old, create).await {
        let new = restored(target().await, &file).await;
        let tags = new.json("tag list").await;
        let tags = each(&tags, "/name");
        assert!(tags.len() >= acknowledged, "{} of {acknowledged}", tags.len());
        let expected: Vec<String> =
            (0..tags.len()).map(|number| format!("metalakes/default/tags/t{number:06}")).collect();
        assert_eq!(tags, expected);
        let changes = new.json("change list").await;
        assert_eq!(each(&changes, "/kind").iter().filter(|kind| **kind == "tag").count(), tags.len());
        assert_eq!(each(&new.json("audit list --action CreateTag").await, "/object").len(), tags.len());
    }
}

#[tokio::test]
async fn sqlite_is_copied_at_one_moment() {
    check_one_moment(sqlite().await, setup).await;
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn postgres_is_copied_at_one_moment() {
    check_one_moment(postgres().await, sqlite).await;
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_table_and_its_catalog_agree_after_a_backup_under_appends() {
    let old = serve(&setup().await.with_worker()).await;
    fs::write(old.setup.files().join("one.csv"), "n\n1\n").unwrap();
    let append = async |_: usize| _ = old.run("table write counts one.csv --mode append").await.exits(0);
    for (acknowledged, file) in backups_during(&old, append).await {
        let new = restored(setup().await.with_worker(), &file).await;
        let counted =
            new.cli(&["sql", "SELECT count(*) AS n FROM counts", "-o", "json"]).await.exits(0).json();
        let rows = counted[0]["n"].as_u64().unwrap();
        assert!(rows >= acknowledged as u64, "{rows} of {acknowledged}");
        eventually("the catalog has what the log has", async || {
            text(&new.json("table get counts").await["row_count"]).parse::<u64>().unwrap() == rows
        })
        .await;
        fs::write(new.setup.files().join("one.csv"), "n\n1\n").unwrap();
        new.run("table write counts one.csv --mode append").await.exits(0);
        assert_eq!(text(&new.json("table get counts").await["version"]).parse::<u64>().unwrap(), rows);
    }
}

#[tokio::test]
async fn a_run_that_was_under_way_is_taken_up_without_waiting_for_its_lease() {
    let unity = FakeUnity::start(Flavor::OpenSource).await;
    unity.table("c.quick.t", &[("id", "int")]);
    unity.table("c.slow.t", &[("id", "int")]);
    unity.intercept(|seen| (seen.param("schema_name") == "slow").then_some(Fault::Stall));
    let old = setup().await.start(&["--lease-seconds", "3600"]).await;
    let yaml = format!("runs: [{{unitycatalog: {{host: {:?}, timeout_seconds: 600}}}}]", unity.url());
    fs::write(old.setup.files().join("lake.yaml"), yaml).unwrap();
    old.run("ingestion create -c lake.yaml").await.exits(0);
    let run = old.json("run start lake --detach").await;
    eventually("the first table is stored", async || old.export().await.has("c.quick.t")).await;
    let (source, file) = (old.setup.clone(), back_up(&old.setup).await);
    drop(old);
    unity.heal();

    let new = restored(setup().await, &file).await;
    drop(source);
    let get = format!("run get {}", text(&run["name"]));
    eventually("the run has ended", async || new.json(&get).await["state"] == "RUN_STATE_SUCCEEDED").await;
    assert_eq!(new.json(&get).await["attempt"], 2);
    assert_eq!(new.export().await.names(), ["c", "c.quick.t", "c.slow.t"]);
}
