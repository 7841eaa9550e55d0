//! A run does only as much as has changed.

use serde_json::json;
use tarn_test_support::unity::Flavor;

use super::{FLAVORS, Lake, file, sorted, tally};

const UNCHANGED: &str = "found 15, stored 14, filtered 1, unchanged 14";

/// The tables that were fetched one by one since this was last asked.
fn take_gets(lake: &Lake) -> Vec<String> {
    let requests = lake.unity.requests();
    lake.unity.clear_requests();
    sorted(requests.iter().filter_map(|seen| seen.path.strip_prefix("tables/").map(str::to_owned)))
}

#[tokio::test]
async fn running_again_with_no_change_changes_nothing() {
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        let yaml = file("lake", &lake.unity, &["token: dummy-token", "tags: [gold]"]);
        lake.tarn.ingest(&yaml, 0).await;
        let (export, log) = (lake.tarn.export().await, lake.tarn.json("change list").await);
        for flags in [vec!["-o", "json"], vec!["-o", "json", "--full"]] {
            assert_eq!(tally(&lake.tarn.ingest_with(&yaml, &flags).await.exits(0).json()), UNCHANGED);
            assert_eq!(lake.tarn.export().await, export);
            assert_eq!(lake.tarn.json("change list").await, log);
        }
    }
}

#[tokio::test]
async fn a_run_logs_exactly_what_changed() {
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        lake.ingest(&[], 0).await;
        lake.unity.table("shop.sales.coupons", &[("code", "string")]);
        lake.unity.put("table", "shop.sales.orders", json!({"comment": "Changed"}));
        // A new version leaves its model's `updated_at` as it was.
        lake.unity.model_version("shop.ml.churn", 10, "READY");
        // A write to a table's data is no change to the table.
        lake.unity.put(
            "table",
            "shop.sales.returns",
            json!({"properties": {"delta.lastUpdateVersion": "7"}}),
        );

        let run = lake.ingest(&[], 0).await;
        let changes = [
            "ADDED table shop.sales.coupons",
            "ALTERED model shop.ml.churn",
            "ALTERED table shop.sales.orders",
        ];
        assert_eq!(lake.changes_of(&run).await, changes);
        assert_eq!(tally(&run), "found 16, stored 15, filtered 1, added 1, updated 2, unchanged 12");
        let export = lake.tarn.export().await;
        assert_eq!(export.asset("shop.sales.orders")["metadata"]["comment"], "Changed");
        assert_eq!(export.asset("shop.ml.churn")["metadata"]["latest_version"], json!(10));
    }
}

#[tokio::test]
async fn databricks_tables_are_fetched_again_only_when_updated_or_with_full() {
    let lake = Lake::shop(Flavor::Databricks).await;
    lake.ingest(&[], 0).await;
    let all = take_gets(&lake);
    assert_eq!(all.len(), 8);

    lake.unity.put("table", "shop.sales.returns", json!({}));
    // Its `updated_at` stays as it was, so nothing tells of the lost keys.
    let unnoticed = json!({"table_constraints": [], "updated_at": 1_767_225_605_000_i64});
    lake.unity.put("table", "shop.sales.orders", unnoticed);
    lake.ingest(&[], 0).await;
    assert_eq!(take_gets(&lake), ["shop.sales.returns"]);
    assert_eq!(lake.tarn.export().await.edges_of("FOREIGN_KEY").len(), 3);

    lake.tarn.ingest_with(&file("lake", &lake.unity, &[]), &["--full"]).await.exits(0);
    assert_eq!(take_gets(&lake), all);
    assert_eq!(lake.tarn.export().await.edges_of("FOREIGN_KEY").len(), 2);
}

#[tokio::test]
async fn open_source_tables_need_no_get() {
    let lake = Lake::shop(Flavor::OpenSource).await;
    lake.tarn.ingest_with(&file("lake", &lake.unity, &[]), &["--full"]).await.exits(0);
    assert_eq!(take_gets(&lake).len(), 0);
}
