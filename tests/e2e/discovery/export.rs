//! Every asset, field and edge of the sample shop.

use serde_json::{Value, json};
use tarn_test_support::{Export, unity::Flavor};

use super::{FLAVORS, Lake, SHOP, items, sorted, tally, text, word};

/// The fake's clock ticks a second for each object that it stores, and `seed_shop` stores 23.
const TOUCHED_AT: &str = "2026-01-01T00:00:24Z";

fn native_id(tick: u32) -> String {
    format!("00000000-0000-4000-8000-{tick:012x}")
}

async fn exported(flavor: Flavor) -> Export {
    let lake = Lake::shop(flavor).await;
    lake.ingest(&[], 0).await;
    lake.tarn.export().await
}

/// The object is first stored again, so that its two times differ.
async fn metadata_of(flavor: Flavor, kind: &str, full_name: &str) -> Value {
    let lake = Lake::shop(flavor).await;
    lake.unity.put(kind, full_name, json!({}));
    lake.ingest(&[], 0).await;
    lake.tarn.export().await.asset(full_name)["metadata"].clone()
}

#[tokio::test]
async fn a_run_counts_what_it_found_and_records_each_scope() {
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        let run = lake.ingest(&[], 0).await;
        assert_eq!(run["state"], "RUN_STATE_SUCCEEDED");
        assert_eq!(tally(&run), "found 15, stored 14, filtered 1, added 14");
        assert_eq!(
            run["scopes"],
            json!({"complete": "15", "denied": "0", "failed": "0", "filtered": "1", "held": "0"})
        );
        assert_eq!(run["warnings"], json!([]));

        let describe = |scope: &Value| {
            let kinds: Vec<&str> = items(&scope["kinds"]).iter().map(word).collect();
            let (target, found) = (text(&scope["target"]), text(&scope["found"]));
            format!("{target} [{}] {} {found}", kinds.join(" "), word(&scope["outcome"]))
        };
        let source = format!("{} [CATALOG] COMPLETE 3", lake.unity.url());
        let expected = [
            "analytics [] COMPLETE 1",
            "analytics.reports [FUNCTION] COMPLETE 0",
            "analytics.reports [MODEL] COMPLETE 0",
            "analytics.reports [TABLE VIEW] COMPLETE 2",
            "analytics.reports [VOLUME] COMPLETE 0",
            source.as_str(),
            "shop [] COMPLETE 2",
            "shop.ml [FUNCTION] COMPLETE 1",
            "shop.ml [MODEL] COMPLETE 1",
            "shop.ml [TABLE VIEW] COMPLETE 0",
            "shop.ml [VOLUME] COMPLETE 0",
            "shop.sales [FUNCTION] COMPLETE 1",
            "shop.sales [MODEL] COMPLETE 0",
            "shop.sales [TABLE VIEW] COMPLETE 6",
            "shop.sales [VOLUME] COMPLETE 1",
            "system [] FILTERED 0",
        ];
        let scopes = lake.on_run("scopes", &run).await;
        assert_eq!(sorted(items(&scopes).iter().map(describe)), expected);
        assert_eq!(lake.asked(|seen| seen.method != "GET"), 0);
    }
}

#[tokio::test]
async fn the_export_has_every_object_and_no_schemas() {
    for flavor in FLAVORS {
        let export = exported(flavor).await;
        assert_eq!(export.names(), SHOP);
        assert_eq!(
            SHOP.map(|name| text(&export.asset(name)["kind"])).join(" "),
            "catalog view view catalog model function function view table volume table view table table"
        );
    }
}

#[tokio::test]
async fn a_catalog_has_all_its_metadata() {
    for flavor in FLAVORS {
        let mut expected = json!({
            "catalog_name": "shop",
            "comment": "The web shop",
            "owner": "commerce-team",
            "properties": {"tier": "gold"},
            "schema_count": 2,
            "table_count": 6,
            "created_at": "2026-01-01T00:00:01Z",
            "updated_at": TOUCHED_AT,
        });
        // Databricks gives catalogs and models no id.
        if flavor == Flavor::OpenSource {
            expected["catalog_id"] = json!(native_id(1));
        }
        assert_eq!(metadata_of(flavor, "catalog", "shop").await, expected);
    }
}

#[tokio::test]
async fn a_table_has_all_its_metadata() {
    for flavor in FLAVORS {
        let mut expected = json!({
            "catalog": "shop",
            "schema": "sales",
            "table_name": "orders",
            "table_type": "EXTERNAL",
            "data_source_format": "DELTA",
            "storage_location": "s3://shop-lake/sales/orders",
            "owner": "sales-team",
            "comment": "One row per order",
            "properties": {"quality": "checked"},
            "table_id": native_id(5),
            "partition_columns": ["region", "order_date"],
            "created_at": "2026-01-01T00:00:05Z",
            "updated_at": TOUCHED_AT,
        });
        // The open-source server has no constraints.
        if flavor == Flavor::Databricks {
            expected["primary_key"] = json!(["id"]);
            expected["foreign_keys"] = json!([
                {"columns": ["customer_id"], "parent_table": "shop.sales.customers", "parent_columns": ["id"]},
            ]);
        }
        assert_eq!(metadata_of(flavor, "table", "shop.sales.orders").await, expected);
    }
}

#[tokio::test]
async fn a_view_has_all_its_metadata() {
    let sql =
        "SELECT t.id, o.region FROM order_totals t JOIN sales.orders o ON o.id = t.id WHERE t.amount > 1000";
    for flavor in FLAVORS {
        let expected = json!({
            "catalog": "shop",
            "schema": "sales",
            "table_name": "big_orders",
            "table_type": "VIEW",
            "owner": "data-platform",
            "table_id": native_id(9),
            "view_definition": sql,
            "created_at": "2026-01-01T00:00:09Z",
            "updated_at": TOUCHED_AT,
        });
        assert_eq!(metadata_of(flavor, "table", "shop.sales.big_orders").await, expected);
    }
}

#[tokio::test]
async fn columns_come_in_position_order_with_their_types_as_written() {
    let column = |id: u32, name: &str, data_type: &str, type_name: &str| {
        json!({
            "column_id": id,
            "column_name": name,
            "data_type": data_type,
            "type_name": type_name,
            "is_nullable": true,
            "is_primary_key": false,
        })
    };
    for flavor in FLAVORS {
        let mut expected = json!([
            column(1, "id", "bigint", "LONG"),
            column(2, "customer_id", "bigint", "LONG"),
            column(3, "total", "decimal(12,2)", "DECIMAL"),
            column(4, "order_date", "date", "DATE"),
            column(5, "region", "string", "STRING"),
        ]);
        expected[0]["is_nullable"] = json!(false);
        expected[0]["is_primary_key"] = json!(flavor == Flavor::Databricks);
        expected[0]["description"] = json!("The key");
        expected[3]["partition_index"] = json!(1);
        expected[4]["partition_index"] = json!(0);

        let export = exported(flavor).await;
        assert_eq!(export.asset("shop.sales.orders")["columns"], expected);
        assert_eq!(
            export.asset("shop.sales.customers")["columns"][2],
            column(3, "address", "struct<city:string,zip:string>", "STRUCT")
        );
        assert_eq!(
            export.asset("shop.sales.big_orders")["columns"],
            json!([column(1, "id", "bigint", "LONG"), column(2, "region", "string", "STRING")])
        );
    }
}

#[tokio::test]
async fn a_volume_has_all_its_metadata() {
    for flavor in FLAVORS {
        let expected = json!({
            "catalog": "shop",
            "schema": "sales",
            "volume_name": "invoices",
            "volume_type": "EXTERNAL",
            "storage_location": "s3://shop-files/invoices",
            "comment": "Invoices as PDF",
            "owner": "data-platform",
            "volume_id": native_id(16),
            "created_at": "2026-01-01T00:00:16Z",
            "updated_at": TOUCHED_AT,
        });
        assert_eq!(metadata_of(flavor, "volume", "shop.sales.invoices").await, expected);
    }
}

#[tokio::test]
async fn a_function_has_all_its_metadata() {
    for flavor in FLAVORS {
        let expected = json!({
            "catalog": "shop",
            "schema": "sales",
            "function_name": "add_tax",
            "parameters": ["amount decimal(12,2)", "rate double"],
            "return_type": "decimal(12,2)",
            "routine_body": "SQL",
            "routine_definition": "amount * (1 + rate)",
            "language": "SQL",
            "is_deterministic": true,
            "sql_data_access": "CONTAINS_SQL",
            "comment": "The price with tax",
            "owner": "data-platform",
            "function_id": native_id(13),
            "created_at": "2026-01-01T00:00:13Z",
            "updated_at": TOUCHED_AT,
        });
        assert_eq!(metadata_of(flavor, "function", "shop.sales.add_tax").await, expected);
    }
}

#[tokio::test]
async fn an_external_function_names_its_language() {
    for flavor in FLAVORS {
        let jitter = metadata_of(flavor, "function", "shop.ml.jitter").await;
        assert_eq!(jitter["routine_body"], "EXTERNAL");
        assert_eq!(jitter["language"], "PYTHON");
        assert_eq!(jitter["is_deterministic"], json!(false));
    }
}

#[tokio::test]
async fn a_model_has_all_its_metadata() {
    for flavor in FLAVORS {
        let mut expected = json!({
            "catalog": "shop",
            "schema": "ml",
            "model_name": "churn",
            "comment": "Who may stop buying",
            "owner": "ml-team",
            "storage_location": "s3://shop-models/churn",
            "version_count": 3,
            "latest_version": 3,
            "versions": {"1": "FAILED_REGISTRATION", "2": "READY", "3": "PENDING_REGISTRATION"},
            "created_at": "2026-01-01T00:00:17Z",
            "updated_at": TOUCHED_AT,
        });
        if flavor == Flavor::OpenSource {
            expected["model_id"] = json!(native_id(17));
        }
        assert_eq!(metadata_of(flavor, "model", "shop.ml.churn").await, expected);
    }
}

#[tokio::test]
async fn the_export_has_every_edge_with_the_ids_of_its_ends() {
    let contains: Vec<String> =
        SHOP.iter().filter_map(|name| Some(format!("{} -> {name}", name.split_once('.')?.0))).collect();
    let views = [
        "shop.sales.customers -> shop.sales.order_totals",
        "shop.sales.order_lines -> shop.sales.order_totals",
        "shop.sales.order_totals -> shop.sales.big_orders",
        "shop.sales.orders -> analytics.reports.revenue",
        "shop.sales.orders -> shop.sales.big_orders",
        "shop.sales.orders -> shop.sales.order_totals",
        "shop.sales.returns -> analytics.reports.refunds",
    ];
    let feeds = [
        "abfss://returns@shopstore.dfs.core.windows.net -> shop.sales.returns",
        "gs://shop-crm -> shop.sales.customers",
        "s3://shop-files -> shop.sales.invoices",
        "s3://shop-lake -> shop.sales.orders",
    ];
    for flavor in FLAVORS {
        let export = exported(flavor).await;
        assert_eq!(export.edges_of("CONTAINS"), contains);
        assert_eq!(export.edges_of("VIEW_OF"), views);
        assert_eq!(export.edges_of("FEEDS"), feeds);
        let keys = if flavor == Flavor::Databricks { 3 } else { 0 };
        assert_eq!(export.edges.len(), contains.len() + views.len() + feeds.len() + keys);

        for edge in &export.edges {
            assert_eq!(edge["to_id"], export.asset(text(&edge["to"]))["id"]);
            if edge["type"] == "FEEDS" {
                assert_ne!(text(&edge["from_id"]), "");
            } else {
                assert_eq!(edge["from_id"], export.asset(text(&edge["from"]))["id"]);
            }
            let is_parsed = edge["type"] == "VIEW_OF" && edge["to"] != "analytics.reports.refunds";
            assert_eq!(edge["evidence"], if is_parsed { "parsed" } else { "declared" }, "{edge}");
        }
    }
}

#[tokio::test]
async fn foreign_keys_point_at_the_parents_that_were_discovered() {
    let export = exported(Flavor::Databricks).await;
    let keys = [
        "shop.sales.order_lines -> shop.sales.orders",
        "shop.sales.orders -> shop.sales.customers",
        "shop.sales.returns -> shop.sales.order_lines",
    ];
    assert_eq!(export.edges_of("FOREIGN_KEY"), keys);
    let key = export.edges.iter().find(|it| it["type"] == "FOREIGN_KEY" && it["from"] == "shop.sales.orders");
    assert_eq!(key.unwrap()["columns"], json!([{"from": "customer_id", "to": "id"}]));

    let lines = export.asset("shop.sales.order_lines");
    assert_eq!(lines["metadata"]["primary_key"], json!(["order_id", "line_no"]));
    assert_eq!(lines["metadata"]["foreign_keys"][1]["parent_table"], "erp.stock.products");
    assert_eq!(lines["unresolved_references"], json!(["erp.stock.products"]));
}
