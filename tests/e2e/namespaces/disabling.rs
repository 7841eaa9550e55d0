//! What is disabled answers four calls: list, get, enable and delete.

use serde_json::{Value, json};
use tarn_test_support::Tarn;

use super::{DEFAULT, INGEST_SHOP, ORDERS, SALES, SHOP, listed, outcome, run_all, shop};

/// Every call on or in catalog `shop`, but for the four.
fn calls_on_shop() -> Vec<(&'static str, Value)> {
    let model = format!("{SHOP}/schemas/ml/models/churn");
    let version = format!("{model}/versions/1");
    let mut calls = vec![
        (
            "CatalogService/UpdateCatalog",
            json!({"catalog": {"name": SHOP, "properties": {"in-use": "true"}}}),
        ),
        ("CatalogService/RenameCatalog", json!({"name": SHOP, "new_catalog_id": "store"})),
        ("CatalogService/DisableCatalog", json!({"name": SHOP})),
        ("CatalogService/TestCatalog", json!({"name": SHOP})),
        ("SchemaService/CreateSchema", json!({"parent": SHOP, "schema": {"path": ["new"]}})),
        ("SchemaService/UpdateSchema", json!({"schema": {"name": SALES}})),
        ("SchemaService/DeleteSchema", json!({"name": SALES, "cascade": true})),
        ("AssetService/CreateAsset", json!({"parent": SALES})),
        ("AssetService/AlterAsset", json!({"name": ORDERS})),
        ("AssetService/DeleteAsset", json!({"name": ORDERS})),
        ("AssetService/ListPartitions", json!({"parent": ORDERS})),
        ("AssetService/ListFiles", json!({"parent": format!("{SALES}/filesets/logs")})),
        ("AssetService/ListModelVersions", json!({"parent": model})),
        ("AssetService/CreateModelVersion", json!({"parent": model})),
        ("AssetService/GetModelVersion", json!({"name": version})),
        ("AssetService/AlterModelVersion", json!({"name": version})),
        ("AssetService/DeleteModelVersion", json!({"name": version})),
    ];
    for view in ["VIEW_LIVE", "VIEW_INDEXED"] {
        calls.extend([
            ("SchemaService/ListSchemas", json!({"parent": SHOP, "view": view})),
            ("SchemaService/GetSchema", json!({"name": SALES, "view": view})),
            ("AssetService/ListAssets", json!({"parent": SALES, "view": view})),
            ("AssetService/GetAsset", json!({"name": ORDERS, "view": view})),
        ]);
    }
    calls
}

async fn assert_all_refused(tarn: &Tarn, calls: Vec<(&str, Value)>, reason: &str) {
    for (method, request) in calls {
        let refusal = tarn.call(method, request).await.expect_err(method);
        assert_eq!(
            [refusal.status.as_str(), refusal.reason.as_str()],
            ["FAILED_PRECONDITION", reason],
            "{method}"
        );
        assert!(refusal.message.contains("is disabled; enable it with"), "{method}: {refusal:?}");
    }
}

#[tokio::test]
async fn a_disabled_catalog_refuses_all_else_and_never_touches_its_source() {
    let (tarn, unity) = shop().await;
    tarn.ingest(INGEST_SHOP, 0).await;
    unity.clear_requests();
    let disabled = tarn.json("catalog disable shop").await;
    assert_eq!(disabled["in_use"], false);

    assert_all_refused(&tarn, calls_on_shop(), "CATALOG_DISABLED").await;
    assert_eq!(tarn.json("catalog get shop").await, disabled);
    assert_eq!(tarn.json("catalog list").await, json!([disabled]));
    assert_eq!(tarn.json("catalog enable shop").await["in_use"], true);
    assert!(unity.requests().is_empty(), "{:?}", unity.requests());

    assert_eq!(listed(&tarn, "schema list shop").await, ["ml", "sales"]);
    assert_eq!(listed(&tarn, "schema list shop --indexed").await, ["ml", "sales"]);
}

#[tokio::test]
async fn a_disabled_catalogs_saved_secret_cannot_be_used_through_a_test() {
    let (tarn, unity) = shop().await;
    run_all(&tarn, &["catalog update shop -p token=dummy-token", "catalog disable shop"]).await;
    let catalog = json!({"provider": "unitycatalog", "properties": {"host": unity.url(), "token": "******"}});
    let reason =
        outcome(&tarn, "CatalogService/TestCatalog", json!({"name": SHOP, "catalog": catalog})).await;
    assert_eq!(reason, "CATALOG_DISABLED");
    assert!(unity.requests().is_empty());
}

#[tokio::test]
async fn a_run_does_not_read_a_disabled_catalog_and_removes_nothing_of_it() {
    let (tarn, unity) = shop().await;
    tarn.ingest(INGEST_SHOP, 0).await;
    let before = tarn.export().await.names();
    tarn.json("catalog disable shop").await;
    unity.clear_requests();

    let output = tarn.ingest_with(INGEST_SHOP, &[]).await;
    assert!(format!("{output:?}").contains("disabled"), "{output:?}");
    assert!(unity.requests().is_empty(), "{:?}", unity.requests());
    tarn.json("catalog enable shop").await;
    assert_eq!(tarn.export().await.names(), before);
}

#[tokio::test]
async fn a_disabled_metalake_refuses_every_call_in_it() {
    let (tarn, unity) = shop().await;
    let disabled = tarn.json("metalake disable default").await;
    let mut calls = calls_on_shop();
    calls.extend([
        ("MetalakeService/UpdateMetalake", json!({"metalake": {"name": DEFAULT, "comment": "new"}})),
        ("MetalakeService/RenameMetalake", json!({"name": DEFAULT, "new_metalake_id": "eu"})),
        ("CatalogService/ListCatalogs", json!({"parent": DEFAULT})),
        ("CatalogService/GetCatalog", json!({"name": SHOP})),
        ("CatalogService/CreateCatalog", json!({"parent": DEFAULT, "catalog_id": "new"})),
        ("CatalogService/DeleteCatalog", json!({"name": SHOP, "force": true})),
        ("ConnectionService/ListConnections", json!({"parent": DEFAULT})),
        ("IngestionService/ListIngestions", json!({"parent": DEFAULT})),
        ("RunService/ListRuns", json!({"parent": DEFAULT})),
        ("IndexService/ListChanges", json!({"parent": DEFAULT})),
        ("IndexService/ExportIndex", json!({"parent": DEFAULT})),
    ]);
    assert_all_refused(&tarn, calls, "METALAKE_DISABLED").await;
    assert_eq!(tarn.json("metalake get default").await, disabled);
    assert_eq!(tarn.json("metalake list").await, json!([disabled]));
    assert!(unity.requests().is_empty());

    tarn.json("metalake enable default").await;
    assert_eq!(listed(&tarn, "schema list shop").await, ["ml", "sales"]);
}

#[tokio::test]
async fn a_disabled_metalake_refuses_a_second_disable_as_a_catalog_does() {
    let (tarn, _unity) = shop().await;
    tarn.json("metalake disable default").await;
    tarn.run("metalake disable default").await.exits(1).saying("is disabled");
}
