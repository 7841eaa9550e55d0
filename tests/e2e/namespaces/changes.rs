//! The change log, for what people do through the API.

use serde_json::{Value, json};

use super::{DEFAULT, INGEST_SHOP, each, run_all, settings_for, shop};
use crate::start;

/// Each change as `TYPE kind name`.
fn summary(changes: &Value) -> Vec<String> {
    let line = |change: &Value| {
        let [change_type, kind, name] =
            ["type", "kind", "full_name"].map(|key| change[key].as_str().unwrap());
        format!("{} {kind} {name}", change_type.trim_start_matches("CHANGE_TYPE_"))
    };
    changes.as_array().unwrap().iter().map(line).collect()
}

#[tokio::test]
async fn every_change_is_logged_in_order_under_an_id_that_survives_a_rename() {
    let (tarn, unity) = shop().await;
    let shop = tarn.json("catalog get shop").await;
    run_all(
        &tarn,
        &[
            "catalog update shop --comment Web",
            "schema create shop.new",
            "schema delete shop.new",
            "catalog rename shop store",
            "catalog disable store",
            "catalog delete store",
            &format!("connection create uc {}", settings_for(&unity)),
            "connection update uc -p token=dummy-token",
            "connection delete uc",
        ],
    )
    .await;

    let changes = tarn.json("change list").await;
    assert_eq!(
        summary(&changes),
        [
            "ADDED metalake default",
            "ADDED catalog shop",
            "ALTERED catalog shop",
            "ADDED schema shop.new",
            "REMOVED schema shop.new",
            "RENAMED catalog store",
            "ALTERED catalog store",
            "REMOVED catalog store",
            "ADDED connection uc",
            "ALTERED connection uc",
            "REMOVED connection uc",
        ]
    );
    for change in &changes.as_array().unwrap()[1..] {
        assert_eq!(change["actor"], "admin");
        assert_eq!(change["object_id"] == shop["id"], change["kind"] == "catalog", "{change}");
    }
}

#[tokio::test]
async fn reads_refusals_and_updates_that_change_nothing_are_not_logged() {
    let (tarn, _unity) = shop().await;
    let before = tarn.json("change list").await;
    run_all(&tarn, &["schema list shop", "catalog test shop", "catalog enable shop"]).await;
    tarn.run("catalog update shop -p max_retries=0").await.exits(0);
    tarn.run("catalog update shop --comment lost -p page_size=0").await.exits(2);
    tarn.run("schema create shop.sales").await.exits(1);
    assert_eq!(tarn.json("change list").await, before);
}

#[tokio::test]
async fn a_drop_through_tarn_is_logged_at_once_and_not_again_by_the_next_run() {
    let (tarn, _unity) = shop().await;
    tarn.ingest(INGEST_SHOP, 0).await;
    let last = each(&tarn.json("change list").await, "sequence").pop().unwrap();
    let since = format!("change list --after {last}");

    tarn.run("asset delete shop.sales.order_lines").await.exits(0);
    assert_eq!(summary(&tarn.json(&since).await), ["REMOVED table shop.sales.order_lines"]);
    assert_eq!(tarn.ingest(INGEST_SHOP, 0).await["counts"]["removed"], "0");
}

#[tokio::test]
async fn the_log_is_read_in_pages_with_growing_sequences() {
    let tarn = start().await;
    run_all(&tarn, &["catalog create a --type model", "catalog create b --type model"]).await;
    let mut request = json!({"parent": DEFAULT, "page_size": 2});
    let first = tarn.call("IndexService/ListChanges", request.clone()).await.unwrap();
    request["page_token"] = first["next_page_token"].clone();
    let second = tarn.call("IndexService/ListChanges", request).await.unwrap();

    assert_eq!(summary(&first["changes"]), ["ADDED metalake default", "ADDED catalog a"]);
    assert_eq!(summary(&second["changes"]), ["ADDED catalog b"]);
    assert_eq!(second["next_page_token"], "");
    let sequences = [each(&first["changes"], "sequence"), each(&second["changes"], "sequence")].concat();
    let numbers: Vec<u64> = sequences.iter().map(|text| text.parse().unwrap()).collect();
    assert!(numbers[0] < numbers[1] && numbers[1] < numbers[2], "{numbers:?}");
}
