//! Page sizes and page tokens.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};
use tarn_test_support::{Tarn, unity::Fault};

use super::{DEFAULT, INGEST_SHOP, SALES, SHOP, listed, outcome, run_all, settings_for, shop, short_names};
use crate::start;

/// The names on each page of a list whose reply holds them in `field`.
async fn pages(tarn: &Tarn, method: &str, mut request: Value, field: &str) -> Vec<Vec<String>> {
    let mut pages = Vec::new();
    for _ in 0..50 {
        let reply = tarn.call(method, request.clone()).await.unwrap();
        pages.push(short_names(&reply[field]));
        if reply["next_page_token"] == "" {
            return pages;
        }
        request["page_token"] = reply["next_page_token"].clone();
    }
    panic!("{method} does not end: {pages:?}");
}

#[tokio::test]
async fn tarns_own_lists_come_in_pages_by_name() {
    let (tarn, unity) = shop().await;
    // Byte order, whichever store and locale it is.
    for name in ["b", "a", "C"] {
        let connection = format!("connection create {name} {}", settings_for(&unity));
        let catalog = format!("catalog create {name} --type model");
        run_all(&tarn, &[&format!("metalake create {name}"), &catalog, &connection]).await;
    }
    let request = json!({"parent": DEFAULT, "page_size": 2});
    assert_eq!(
        pages(&tarn, "MetalakeService/ListMetalakes", json!({"page_size": 2}), "metalakes").await,
        [["C", "a"], ["b", "default"]]
    );
    assert_eq!(
        pages(&tarn, "CatalogService/ListCatalogs", request.clone(), "catalogs").await,
        [["C", "a"], ["b", "shop"]]
    );
    assert_eq!(
        pages(&tarn, "ConnectionService/ListConnections", request, "connections").await,
        [vec!["C", "a"], vec!["b"]]
    );
}

#[tokio::test]
async fn changes_between_two_pages_neither_skip_nor_repeat_an_entry() {
    let tarn = start().await;
    run_all(&tarn, &["metalake create a", "metalake create b", "metalake create c"]).await;
    let first = tarn.call("MetalakeService/ListMetalakes", json!({"page_size": 2})).await.unwrap();
    run_all(&tarn, &["metalake delete a --force", "metalake delete b --force", "metalake create aa"]).await;

    let rest = json!({"page_token": first["next_page_token"]});
    assert_eq!(pages(&tarn, "MetalakeService/ListMetalakes", rest, "metalakes").await, [["c", "default"]]);
}

#[tokio::test]
async fn live_and_indexed_pages_hold_every_kind_of_asset_once() {
    let (tarn, _unity) = shop().await;
    tarn.ingest(INGEST_SHOP, 0).await;
    let all = [
        "add_tax",
        "big_orders",
        "customers",
        "invoices",
        "order_lines",
        "order_totals",
        "orders",
        "returns",
    ];
    for view in ["VIEW_LIVE", "VIEW_INDEXED"] {
        for size in [1_usize, 3, 100] {
            let request = json!({"parent": SALES, "view": view, "page_size": size});
            let pages = pages(&tarn, "AssetService/ListAssets", request, "assets").await;
            assert!(pages.iter().all(|page| page.len() <= size), "{view}: {pages:?}");
            let mut names = pages.concat();
            names.sort();
            assert_eq!(names, all, "{view} in pages of {size}");
        }
        let request = json!({"parent": SHOP, "view": view, "page_size": 1});
        assert_eq!(
            pages(&tarn, "SchemaService/ListSchemas", request, "schemas").await.concat(),
            ["ml", "sales"]
        );
    }
}

#[tokio::test]
async fn a_token_is_good_only_for_the_list_that_gave_it() {
    let (tarn, _unity) = shop().await;
    let first = tarn.call("AssetService/ListAssets", json!({"parent": SALES, "page_size": 1})).await.unwrap();
    for (method, mut request, expected) in [
        ("AssetService/ListAssets", json!({"parent": SALES, "page_size": 5}), "OK"),
        ("AssetService/ListAssets", json!({"parent": SALES, "kind": "ASSET_KIND_VIEW"}), "INVALID_ARGUMENT"),
        ("AssetService/ListAssets", json!({"parent": SALES, "view": "VIEW_INDEXED"}), "INVALID_ARGUMENT"),
        ("AssetService/ListAssets", json!({"parent": format!("{SHOP}/schemas/ml")}), "INVALID_ARGUMENT"),
        ("CatalogService/ListCatalogs", json!({"parent": DEFAULT}), "INVALID_ARGUMENT"),
    ] {
        request["page_token"] = first["next_page_token"].clone();
        assert_eq!(outcome(&tarn, method, request.clone()).await, expected, "{request}");
    }
    for request in [json!({"page_token": "made up"}), json!({"page_token": "AAAA"}), json!({"page_size": -1})]
    {
        assert_eq!(outcome(&tarn, "MetalakeService/ListMetalakes", request).await, "INVALID_ARGUMENT");
    }
}

#[tokio::test]
async fn a_page_holds_100_by_default_and_1000_at_most_and_the_cli_reads_them_all() {
    let (tarn, unity) = shop().await;
    for number in 0..1000 {
        unity.put("schema", &format!("shop.s{number}"), json!({}));
    }
    for (asked, expected) in [(0, "100"), (5000, "1000")] {
        unity.clear_requests();
        tarn.call("SchemaService/ListSchemas", json!({"parent": SHOP, "page_size": asked})).await.unwrap();
        assert_eq!(unity.requests()[0].param("max_results"), expected);
    }
    assert_eq!(listed(&tarn, "schema list shop").await.len(), 1002);
}

#[tokio::test]
async fn a_live_list_that_never_ends_is_cut_off_and_blames_the_source() {
    type Reply = fn(usize) -> (usize, String);
    let cases: [(Reply, usize, &str); 4] = [
        (|_| (1, "again".into()), 2, "a page token that it had sent before"),
        (|call| (1, ["a", "b"][call % 2].into()), 4, "a page token that it had sent before"),
        (|call| (0, call.to_string()), 1000, "1000 empty pages in a row"),
        (|call| (1, call.to_string()), 21, "more than 20 entries"),
    ];
    let (tarn, unity) = shop().await;
    tarn.run("catalog update shop -p max_listing_size=20").await.exits(0);
    for (line, key) in [("asset list shop.sales", "tables"), ("schema list shop", "schemas")] {
        for (reply, pages, cause) in cases {
            let calls = AtomicUsize::new(0);
            unity.clear_requests();
            unity.intercept(move |_| {
                let (count, token) = reply(calls.fetch_add(1, SeqCst));
                let items = vec![json!({"name": "x"}); count];
                Some(Fault::Json(json!({key: items, "next_page_token": token})))
            });
            let message = format!("catalog shop: the listing does not end: the source sent {cause}");
            tarn.run(line).await.exits(1).saying(&message);
            assert_eq!(unity.requests().len(), pages, "{line}: {cause}");
        }
    }
}
