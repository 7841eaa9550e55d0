//! Live calls on a Unity Catalog source.

use serde_json::json;
use tarn_test_support::unity::Flavor;

use super::{INGEST_SHOP, ORDERS, SALES, SHOP, each, listed, outcome, shop, shop_on};

const FLAVORS: [Flavor; 2] = [Flavor::OpenSource, Flavor::Databricks];

#[tokio::test]
async fn what_is_made_in_the_source_shows_at_the_next_call_but_not_in_the_index() {
    let (tarn, unity) = shop().await;
    tarn.ingest(INGEST_SHOP, 0).await;
    assert_eq!(listed(&tarn, "asset list shop.ml").await, ["churn", "jitter"]);

    unity.table("shop.ml.features", &[("id", "bigint")]);
    unity.put("schema", "shop.new", json!({}));
    unity.remove("function", "shop.ml.jitter");
    assert_eq!(listed(&tarn, "asset list shop.ml").await, ["churn", "features"]);
    assert_eq!(listed(&tarn, "schema list shop").await, ["ml", "new", "sales"]);
    assert_eq!(listed(&tarn, "asset list shop.ml --indexed").await, ["churn", "jitter"]);
}

#[tokio::test]
async fn each_kind_can_be_listed_alone() {
    for flavor in FLAVORS {
        let (tarn, _unity) = shop_on(flavor).await;
        for (what, expected) in [
            ("sales --kind table", vec!["customers", "order_lines", "orders", "returns"]),
            ("sales --kind view", vec!["big_orders", "order_totals"]),
            ("sales --kind volume", vec!["invoices"]),
            ("sales --kind function", vec!["add_tax"]),
            ("ml --kind model", vec!["churn"]),
        ] {
            assert_eq!(listed(&tarn, &format!("asset list shop.{what}")).await, expected, "{flavor:?}");
        }
    }
}

#[tokio::test]
async fn a_get_returns_the_details_of_each_kind() {
    let (tarn, _unity) = shop_on(Flavor::Databricks).await;
    let orders = tarn.json("asset get shop.sales.orders").await;
    assert_eq!(orders["name"], ORDERS);
    assert_eq!(orders["owner"], "sales-team");
    assert_eq!(orders["storage_location"], "s3://shop-lake/sales/orders");
    assert_eq!(each(&orders["columns"], "name"), ["id", "customer_id", "total", "order_date", "region"]);
    assert_eq!(each(&orders["table"]["partitioning"], "column"), ["region", "order_date"]);
    assert_eq!(orders["table"]["primary_key"], json!(["id"]));
    assert_eq!(orders["table"]["foreign_keys"][0]["parent_table"]["table"], "customers");

    let view = tarn.json("asset get shop.sales.big_orders").await;
    assert_eq!(view["kind"], "ASSET_KIND_VIEW");
    assert!(view["table"]["view"]["sql"].as_str().unwrap().starts_with("SELECT t.id, o.region"), "{view}");
    let function = tarn.json("asset get shop.sales.add_tax").await;
    assert_eq!(each(&function["function"]["parameters"], "name"), ["amount", "rate"]);
    assert_eq!(
        tarn.json("asset get shop.sales.invoices").await["storage_location"],
        "s3://shop-files/invoices"
    );
    assert_eq!(
        tarn.json("asset get shop.ml.churn").await["model"]["versions"],
        json!({"1": "FAILED_REGISTRATION", "2": "READY", "3": "PENDING_REGISTRATION"})
    );
}

#[tokio::test]
async fn model_versions_are_found_by_number_or_alias() {
    let (tarn, _unity) = shop_on(Flavor::Databricks).await;
    assert_eq!(listed(&tarn, "model-version list shop.ml.churn").await, ["1", "2", "3"]);
    for version in ["2", "champion"] {
        let found = tarn.json(&format!("model-version get shop.ml.churn {version}")).await;
        assert_eq!([&found["version"], &found["status"]], ["2", "READY"]);
    }
}

#[tokio::test]
async fn a_table_and_a_function_may_share_a_name() {
    let (tarn, unity) = shop().await;
    unity.table("shop.sales.add_tax", &[("id", "bigint")]);
    for (kind, expected) in [("table", "ASSET_KIND_TABLE"), ("function", "ASSET_KIND_FUNCTION")] {
        assert_eq!(tarn.json(&format!("asset get shop.sales.add_tax --kind {kind}")).await["kind"], expected);
    }
    tarn.run("asset delete shop.sales.add_tax").await.exits(2).saying("--kind");
    assert!(unity.has("table", "shop.sales.add_tax"));
}

#[tokio::test]
async fn what_does_not_exist_is_not_found_and_never_an_empty_list() {
    for flavor in FLAVORS {
        let (tarn, unity) = shop_on(flavor).await;
        for (method, request) in [
            ("SchemaService/GetSchema", json!({"name": format!("{SHOP}/schemas/none")})),
            ("AssetService/ListAssets", json!({"parent": format!("{SHOP}/schemas/none")})),
            ("AssetService/GetAsset", json!({"name": format!("{SALES}/tables/none")})),
            ("AssetService/GetAsset", json!({"name": format!("{SALES}/views/orders")})),
            ("AssetService/DeleteAsset", json!({"name": format!("{SALES}/volumes/none")})),
        ] {
            assert_eq!(outcome(&tarn, method, request.clone()).await, "NOT_FOUND", "{flavor:?} {request}");
        }
        unity.remove("catalog", "shop");
        assert_eq!(outcome(&tarn, "SchemaService/ListSchemas", json!({"parent": SHOP})).await, "NOT_FOUND");
    }
}

#[tokio::test]
async fn a_schema_is_created_in_the_source_and_then_only_its_properties_change() {
    for flavor in FLAVORS {
        let (tarn, unity) = shop_on(flavor).await;
        let created = tarn.json("schema create shop.hr --comment People -p a=1 -p b=2").await;
        assert_eq!([&created["full_name"], &created["comment"]], ["shop.hr", "People"]);
        assert!(unity.has("schema", "shop.hr"));
        let again = json!({"parent": SHOP, "schema": {"path": ["hr"]}});
        assert_eq!(outcome(&tarn, "SchemaService/CreateSchema", again).await, "ALREADY_EXISTS");

        tarn.json("schema update shop.hr -p c=3 --remove-property a").await;
        for mut schema in [json!({"comment": "Staff"}), json!({"path": ["staff"]})] {
            schema["name"] = created["name"].clone();
            let reason = outcome(&tarn, "SchemaService/UpdateSchema", json!({"schema": schema})).await;
            assert_eq!(reason, "INVALID_ARGUMENT");
        }
        let found = tarn.json("schema get shop.hr").await;
        assert_eq!(found["comment"], "People");
        assert_eq!(found["properties"], json!({"b": "2", "c": "3"}));
    }
}

#[tokio::test]
async fn tables_and_volumes_are_created_and_dropped_in_the_source() {
    let table = json!({
        "kind": "ASSET_KIND_TABLE",
        "columns": [{"name": "id", "data_type": "bigint"}, {"name": "day", "data_type": "date"}],
        "table": {"partitioning": [{"column": "day"}]},
    });
    for flavor in FLAVORS {
        let (tarn, unity) = shop_on(flavor).await;
        for (kind, mut asset) in [("table", table.clone()), ("volume", json!({"kind": "ASSET_KIND_VOLUME"}))]
        {
            asset["short_name"] = json!("visits");
            asset["storage_location"] = json!("s3://shop-lake/visits");
            let request = json!({"parent": SALES, "asset": asset});
            let created = tarn.call("AssetService/CreateAsset", request.clone()).await.unwrap();
            assert!(unity.has(kind, "shop.sales.visits"));
            assert_eq!(created[kind][format!("{kind}_type")], "EXTERNAL");
            assert_eq!(tarn.json("asset get shop.sales.visits").await, created);
            assert_eq!(outcome(&tarn, "AssetService/CreateAsset", request).await, "ALREADY_EXISTS");

            tarn.run("asset delete shop.sales.visits").await.exits(0);
            assert!(!unity.has(kind, "shop.sales.visits"));
        }
    }
}

#[tokio::test]
async fn what_the_provider_does_not_declare_is_refused_before_the_source_is_changed() {
    let (tarn, unity) = shop().await;
    let model = format!("{SHOP}/schemas/ml/models/churn");
    let fileset = json!({"kind": "ASSET_KIND_FILESET", "short_name": "logs"});
    for (method, request) in [
        ("ListAssets", json!({"parent": SALES, "kind": "ASSET_KIND_TOPIC"})),
        ("CreateAsset", json!({"parent": SALES, "asset": fileset})),
        ("AlterAsset", json!({"name": ORDERS, "changes": [{"rename": "sales"}]})),
        ("DeleteAsset", json!({"name": format!("{SALES}/functions/add_tax")})),
        ("DeleteAsset", json!({"name": format!("{SALES}/views/big_orders")})),
        ("DeleteModelVersion", json!({"name": format!("{model}/versions/1")})),
    ] {
        let reason = outcome(&tarn, &format!("AssetService/{method}"), request.clone()).await;
        assert_eq!(reason, "UNSUPPORTED", "{method} {request}");
    }
    assert!(unity.requests().iter().all(|seen| seen.method == "GET"));
}
