//! Stopping, starting again, and stores that must not be used.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use tarn_test_support::{
    Setup, run_sql,
    unity::{FakeUnity, Fault, Flavor},
};

use super::{closed_port, failed_start};
use crate::{eventually, setup, start};

/// Leaves the store as another version of Tarn would.
async fn set_meta(setup: &Setup, key: &str, value: &str) {
    let sql = format!("UPDATE meta SET value = '{value}' WHERE key = '{key}'");
    if let Some(url) = &setup.database_url {
        run_sql(url, &sql).await;
    } else {
        let store = rusqlite::Connection::open(setup.data_dir().join("tarn.db")).unwrap();
        assert_eq!(store.execute(&sql, []).unwrap(), 1);
    }
}

/// A store that holds metalake `kept`, and that no server is using.
async fn used_store() -> Setup {
    let mut tarn = start().await;
    tarn.run("metalake create kept").await.exits(0);
    assert_eq!(tarn.stop().await, Some(0));
    tarn.setup.clone()
}

#[tokio::test]
async fn a_call_in_flight_finishes_before_the_server_exits() {
    for signal in ["TERM", "INT"] {
        let (mut tarn, unity) = (start().await, FakeUnity::start(Flavor::OpenSource).await);
        unity.seed_shop();
        tarn.run(&format!("catalog create shop --provider unitycatalog -p host={}", unity.url()))
            .await
            .exits(0);
        unity.intercept(|_| Some(Fault::Delay(Duration::from_millis(500))));

        let request = json!({"name": "metalakes/default/catalogs/shop/schemas/sales"});
        let interrupt = async {
            eventually("the call reaches the source", async || !unity.requests().is_empty()).await;
            tarn.signal(signal);
        };
        let (reply, ()) = tokio::join!(tarn.call("SchemaService/GetSchema", request), interrupt);
        assert_eq!(reply.unwrap()["comment"], "Orders and buyers");
        assert_eq!(tarn.stop().await, Some(0), "after SIG{signal}");
    }
}

async fn all_that_was_acknowledged_survives(signal: &str) {
    let (mut tarn, unity) = (start().await, FakeUnity::start(Flavor::OpenSource).await);
    unity.seed_shop();
    unity.require_token("dummy-token");
    let yaml = format!("runs: [{{unitycatalog: {{host: '{}', token: dummy-token}}}}]", unity.url());
    tarn.ingest(&yaml, 0).await;
    let (export, runs) = (tarn.export().await, tarn.json("run list").await);
    let changes = tarn.json("change list").await;
    let last = tarn.json("metalake create last").await;
    tarn.signal(signal);
    tarn.stop().await;

    let tarn = tarn.setup.start(&[]).await;
    assert_eq!(tarn.json("metalake get last").await, last);
    assert_eq!(tarn.export().await, export);
    assert_eq!(tarn.json("run list").await, runs);
    assert_eq!(tarn.json("change list").await, changes);
    // The source answers only if its token could be decrypted.
    assert_eq!(tarn.json("schema get shop.sales").await["comment"], "Orders and buyers");
}

#[tokio::test]
async fn everything_survives_a_restart() {
    all_that_was_acknowledged_survives("TERM").await;
}

#[tokio::test]
async fn everything_survives_kill_9() {
    all_that_was_acknowledged_survives("KILL").await;
}

#[tokio::test]
async fn a_wrong_master_key_is_refused_and_does_no_harm() {
    let setup = used_store().await;
    for (key, complaint) in [
        (BASE64_STANDARD.encode([7_u8; 32]), "another master key"),
        (BASE64_STANDARD.encode([7_u8; 16]), "32 bytes in base64"),
        ("not-base64".to_owned(), "32 bytes in base64"),
    ] {
        let refused = failed_start(setup.serve(&["--master-key", &key])).await.exits(2).saying(complaint);
        assert!(!refused.stderr.contains(&key), "{refused:?}");
    }
    setup.start(&[]).await.run("metalake get kept").await.exits(0);
}

#[tokio::test]
async fn on_postgresql_the_key_must_be_given() {
    let (setup, (_held, address)) = (setup().await, closed_port());
    let mut command = setup.serve(&["--database-url", &format!("postgres://tarn@{address}/tarn")]);
    command.env_remove("TARN_MASTER_KEY");
    failed_start(command).await.exits(2).saying("set TARN_MASTER_KEY");
}

#[tokio::test]
async fn a_store_that_the_binary_is_too_old_for_is_refused() {
    let setup = used_store().await;
    set_meta(&setup, "format", "999").await;
    set_meta(&setup, "oldest_usable_by", "998").await;
    // Twice, since a refusal must not rewrite what it refused.
    for _ in 0..2 {
        failed_start(setup.serve(&[])).await.exits(1).saying("format 998").saying("Upgrade Tarn");
    }
}

#[tokio::test]
async fn a_newer_store_that_is_still_usable_allows_a_rollback() {
    let setup = used_store().await;
    set_meta(&setup, "format", "999").await;
    let tarn = setup.start(&[]).await;
    assert_eq!(tarn.json("metalake rename kept renamed").await["name"], "metalakes/renamed");
}

#[tokio::test]
async fn sqlites_log_is_copied_back_and_reused_while_writes_go_on() {
    const MEGABYTES: u64 = 160;
    let mut setup = setup().await;
    setup.database_url = None;
    let mut tarn = setup.start(&[]).await;
    let comment = "x".repeat(1_000_000);
    for number in 0..MEGABYTES {
        let request = json!({"metalake_id": format!("m{number}"), "metalake": {"comment": comment}});
        tarn.call("MetalakeService/CreateMetalake", request).await.unwrap();
    }
    let megabytes = |file: &str| setup.data_dir().join(file).metadata().unwrap().len() / 1_000_000;
    let (database, log) = (megabytes("tarn.db"), megabytes("tarn.db-wal"));
    assert!(database > 100 && log < 140, "the database has {database} MB, and its log {log}");

    tarn.signal("KILL");
    tarn.stop().await;
    let tarn = setup.start(&[]).await;
    for number in [0, MEGABYTES / 2, MEGABYTES - 1] {
        let request = json!({"name": format!("metalakes/m{number}")});
        assert_eq!(tarn.call("MetalakeService/GetMetalake", request).await.unwrap()["comment"], comment);
    }
}
