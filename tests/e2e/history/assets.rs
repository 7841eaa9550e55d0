//! `tarn history`.

use std::time::Duration;

use futures::TryStreamExt;
use serde_json::{Value, json};
use tarn_proto::{AssetDiff, AssetKind, time};
use tarn_test_support::{Output, Tarn};

use super::{ORDERS, Shop, change, differences, types};

async fn history(tarn: &Tarn, full_name: &str) -> Vec<AssetDiff> {
    let client = tarn.client();
    let object = client.resolve(full_name, AssetKind::Unspecified).await.unwrap();
    client.list_asset_history(&object.name).try_collect().await.unwrap()
}

/// A time after every change so far, and before any to come.
async fn moment() -> String {
    let now = time::now_millis();
    while time::now_millis() == now {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    time::from_millis(now).to_string()
}

async fn as_of(tarn: &Tarn, full_name: &str, time: &str) -> Output {
    tarn.cli(&["history", full_name, "--as-of", time, "-o", "json"]).await
}

fn column_names(asset: &Value) -> Vec<&str> {
    asset["columns"].as_array().unwrap().iter().map(|column| column["name"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn an_asset_is_shown_as_it_was_through_its_removal_and_return() {
    let shop = Shop::with_orders(&[("a", "int")]).await;
    shop.unity.table("shop.sales.other", &[("id", "int")]);
    let mut moments = vec![moment().await];
    shop.ingest().await;
    moments.push(moment().await);
    shop.unity.table(ORDERS, &[("a", "int"), ("b", "int")]);
    shop.ingest().await;
    moments.push(moment().await);
    shop.unity.remove("table", ORDERS);
    shop.ingest().await;
    moments.push(moment().await);
    assert_eq!(column_names(&as_of(&shop.tarn, ORDERS, &moments[2]).await.exits(0).json()), ["a", "b"]);
    shop.unity.table(ORDERS, &[("b", "int")]);
    shop.ingest().await;
    moments.push(moment().await);
    shop.unity.stop().await;

    let expected: [&[&str]; 5] = [&[], &["a"], &["a", "b"], &[], &["b"]];
    for (time, columns) in moments.iter().zip(expected) {
        let output = as_of(&shop.tarn, ORDERS, time).await;
        if columns.is_empty() {
            output.exits(1).saying("was not in the index at");
        } else {
            assert_eq!(column_names(&output.exits(0).json()), columns);
        }
    }
    let diffs = history(&shop.tarn, ORDERS).await;
    assert_eq!(types(&diffs), ["Added", "Removed", "Altered", "Added"]);
    assert!(differences(&diffs[0]).contains(&"ColumnDropped a int > !".to_owned()), "{diffs:#?}");
    assert_eq!(differences(&diffs[2]), ["ColumnAdded b > int"]);
}

#[tokio::test]
async fn history_follows_a_rename_and_a_rebuild() {
    const SALES: &str = "shop.sales.sales";
    let shop = Shop::with_orders(&[("id", "int")]).await;
    shop.recreate(ORDERS, ORDERS, "first");
    shop.ingest().await;
    let before = moment().await;
    shop.unity.rename_table(ORDERS, SALES);
    shop.ingest().await;
    shop.recreate(SALES, SALES, "second");
    shop.ingest().await;

    let diffs = history(&shop.tarn, SALES).await;
    assert_eq!(types(&diffs), ["Replaced", "Renamed", "Added"]);
    assert_eq!(differences(&diffs[0]), ["AttributeChanged native_id first > second"]);
    assert_eq!((diffs[0].breaking, diffs[1].breaking), (false, true));
    assert_eq!(change(&diffs[1]).previous_full_name, ORDERS);
    let then = as_of(&shop.tarn, SALES, &before).await.exits(0).json();
    assert_eq!((&then["full_name"], &then["native_id"]), (&json!(ORDERS), &json!("first")));
    assert_eq!(then["name"], "metalakes/default/catalogs/shop/schemas/sales/tables/sales");
}

#[tokio::test]
async fn the_time_beside_a_change_shows_its_result() {
    let shop = Shop::with_orders(&[("a", "int")]).await;
    shop.ingest().await;
    shop.unity.table(ORDERS, &[("a", "int"), ("b", "int")]);
    shop.ingest().await;

    let shown = shop.tarn.run("history shop.sales.orders --limit 1").await.exits(0).stdout;
    let (time, rest) = shown.split_once("  ").unwrap();
    assert_eq!(rest, "run 2  altered table shop.sales.orders\n  added column b int\n");
    assert_eq!(column_names(&as_of(&shop.tarn, ORDERS, time).await.exits(0).json()), ["a", "b"]);
}

#[tokio::test]
async fn history_is_read_in_pages() {
    let shop = Shop::with_orders(&[("id", "int")]).await;
    for comment in ["one", "two", "three"] {
        shop.unity.put("table", ORDERS, json!({"comment": comment}));
        shop.ingest().await;
    }
    let schema = "metalakes/default/catalogs/shop/schemas/sales";
    let list =
        async |request: &Value| shop.tarn.call("HistoryService/ListAssetHistory", request.clone()).await;
    let mut request = json!({"parent": format!("{schema}/tables/orders"), "page_size": 1});
    for after in [json!("three"), json!("two"), Value::Null] {
        let page = list(&request).await.unwrap();
        assert_eq!(page["diffs"][0]["differences"][0]["after"], after);
        assert_eq!(page["next_page_token"] == "", after.is_null());
        if !after.is_null() {
            request["page_token"] = page["next_page_token"].clone();
        }
    }
    request["parent"] = json!(schema);
    assert_eq!(list(&request).await.unwrap_err().status, "INVALID_ARGUMENT");
}

#[tokio::test]
async fn mistakes_are_named() {
    let shop = Shop::with_orders(&[("id", "int")]).await;
    shop.ingest().await;
    shop.tarn.run("history shop.sales.nothing").await.exits(1).saying("is not in the index");
    as_of(&shop.tarn, ORDERS, "soon").await.exits(2).saying("write a time as");
    as_of(&shop.tarn, "shop.sales", "1h").await.exits(2).saying("what a schema holds");
}

#[tokio::test]
async fn a_reused_name_says_what_had_it_then() {
    let shop = Shop::with_orders(&[("id", "int")]).await;
    shop.recreate(ORDERS, ORDERS, "first");
    let too_early = moment().await;
    shop.ingest().await;
    let before = moment().await;
    shop.unity.rename_table(ORDERS, "shop.sales.sales");
    shop.ingest().await;
    let between = moment().await;
    shop.unity.table(ORDERS, &[("id", "int")]);
    shop.unity.put("table", ORDERS, json!({"table_id": "second"}));
    shop.ingest().await;

    as_of(&shop.tarn, ORDERS, &before).await.exits(1).saying("belonged to what is now shop.sales.sales");
    for time in [too_early, between] {
        as_of(&shop.tarn, ORDERS, &time).await.exits(1).saying("was not in the index at");
    }
}
