//! Sources that are down, slow or talking nonsense.

use serde_json::json;
use tarn_test_support::unity::{Fault, Flavor};

use super::{INGEST_SHOP, ORDERS, SALES, SHOP, listed, outcome, run_all, seeded, settings_for, shop};
use crate::eventually;

#[tokio::test]
async fn an_outage_is_an_error_that_names_the_catalog_and_never_an_empty_list() {
    let (tarn, unity) = shop().await;
    for (fault, reason) in [
        (Fault::unavailable(), "SOURCE_UNAVAILABLE"),
        (Fault::Truncate, "SOURCE_UNAVAILABLE"),
        (Fault::denied("No."), "SOURCE_DENIED"),
        (Fault::Throttle { retry_after: 0 }, "SOURCE_THROTTLED"),
        (Fault::Raw { status: 200, body: "<html>Sign in</html>".into() }, "SOURCE_FAILED"),
        // A proxy's 404 says nothing about what exists.
        (Fault::Raw { status: 404, body: "no such upstream".into() }, "SOURCE_FAILED"),
    ] {
        unity.intercept(move |_| Some(fault.clone()));
        for (method, request) in [
            ("SchemaService/ListSchemas", json!({"parent": SHOP})),
            ("AssetService/ListAssets", json!({"parent": SALES})),
            ("AssetService/GetAsset", json!({"name": ORDERS})),
        ] {
            let refusal = tarn.call(method, request).await.expect_err(reason);
            assert_eq!(refusal.reason, reason, "{method}: {refusal:?}");
            assert!(refusal.message.starts_with("catalog shop: "), "{refusal:?}");
        }
    }
}

#[tokio::test]
async fn a_list_fails_as_a_whole_when_one_kind_cannot_be_read() {
    let (tarn, unity) = shop().await;
    unity.intercept(|seen| (seen.path == "volumes").then(Fault::unavailable));
    assert_eq!(tarn.run("asset list shop.sales -o json").await.exits(1).saying("503").stdout, "");
}

#[tokio::test]
async fn a_silent_source_times_out() {
    let (tarn, unity) = shop().await;
    tarn.json("catalog update shop -p timeout_seconds=0.1").await;
    unity.intercept(|_| Some(Fault::Stall));
    assert_eq!(
        outcome(&tarn, "SchemaService/ListSchemas", json!({"parent": SHOP})).await,
        "SOURCE_TIMED_OUT"
    );
}

#[tokio::test]
async fn the_status_follows_live_calls_without_changing_the_etag() {
    let (tarn, unity) = shop().await;
    let before = tarn.json("catalog get shop").await;
    unity.intercept(|_| Some(Fault::unavailable()));
    tarn.run("schema list shop").await.exits(1);
    assert_eq!(tarn.json("catalog get shop").await["status"]["ok"], false);

    unity.heal();
    tarn.run("schema list shop").await.exits(0);
    let after = tarn.json("catalog get shop").await;
    assert_eq!(after["status"]["ok"], true);
    assert_eq!(after["etag"], before["etag"]);
}

#[tokio::test]
async fn the_index_answers_with_the_time_of_observation_while_the_source_is_down() {
    let (tarn, unity) = shop().await;
    let live = tarn.json("asset get shop.sales.orders").await;
    assert!(live["index"].is_null());
    tarn.ingest(INGEST_SHOP, 0).await;
    unity.intercept(|_| Some(Fault::unavailable()));
    unity.clear_requests();

    assert_eq!(listed(&tarn, "schema list shop --indexed").await, ["ml", "sales"]);
    assert_eq!(
        listed(&tarn, "asset list shop.sales --kind view --indexed").await,
        ["big_orders", "order_totals"]
    );
    let schema = tarn.json("schema get shop.sales --indexed").await;
    assert_eq!(schema["comment"], "Orders and buyers");
    let indexed = tarn.json("asset get shop.sales.orders --indexed").await;
    for field in ["name", "comment", "owner", "properties", "storage_location", "native_id"] {
        assert_eq!(indexed[field], live[field], "{field}");
    }
    assert!(schema["index"]["observe_time"].is_string() && indexed["index"]["observe_time"].is_string());
    assert!(unity.requests().is_empty());
}

#[tokio::test]
async fn what_no_run_has_covered_is_not_shown_as_empty() {
    let (tarn, _unity) = shop().await;
    for (method, request) in [
        ("SchemaService/ListSchemas", json!({"parent": SHOP, "view": "VIEW_INDEXED"})),
        ("AssetService/ListAssets", json!({"parent": SALES, "view": "VIEW_INDEXED"})),
        ("AssetService/GetAsset", json!({"name": ORDERS, "view": "VIEW_INDEXED"})),
    ] {
        assert_eq!(outcome(&tarn, method, request).await, "NOT_INDEXED", "{method}");
    }
}

#[tokio::test]
async fn one_dead_source_delays_neither_another_nor_the_store() {
    let ((tarn, _unity), dead) = (shop().await, seeded(Flavor::OpenSource).await);
    dead.intercept(|_| Some(Fault::Stall));
    tarn.json(&format!("catalog create dead {} -p timeout_seconds=120", settings_for(&dead))).await;

    // More than a connection lets through at once, and more than the store has connections.
    let request = json!({"parent": "metalakes/default/catalogs/dead"});
    let stuck = (0..64).map(|_| Box::pin(tarn.call("SchemaService/ListSchemas", request.clone())));
    let other_work = async {
        eventually("calls wait on the dead source", async || dead.requests().len() > 1).await;
        run_all(
            &tarn,
            &["schema list shop", "schema create shop.new", "catalog list", "catalog disable dead"],
        )
        .await;
        tarn.ingest(INGEST_SHOP, 0).await;
    };
    tokio::select! {
        ended = futures::future::select_all(stuck) => panic!("a stuck call ended first: {:?}", ended.0),
        () = other_work => {}
    }
}
