//! What each setting of an ingestion does.

use std::time::Duration;

use serde_json::json;
use tarn_test_support::{
    Output,
    unity::{Fault, Flavor},
};

use super::{FLAVORS, Lake, SHOP, assert_says, file, items, tally, text};
use crate::eventually;

fn shop_without(left_out: &[&str]) -> Vec<&'static str> {
    SHOP.into_iter().filter(|name| left_out.iter().all(|other| other != name)).collect()
}

#[tokio::test]
async fn each_catalog_is_registered_read_only_under_its_own_name_on_one_connection() {
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        lake.ingest(&[], 0).await;
        let (catalogs, connections) =
            (lake.tarn.json("catalog list").await, lake.tarn.json("connection list").await);
        assert_eq!((items(&catalogs).len(), items(&connections).len()), (2, 1));
        for (catalog, name) in items(&catalogs).iter().zip(["analytics", "shop"]) {
            assert_eq!(text(&catalog["name"]), format!("metalakes/default/catalogs/{name}"));
            assert_eq!(catalog["provider"], "unitycatalog");
            assert_eq!(catalog["connection"], connections[0]["name"]);
            assert_eq!(catalog["properties"]["read-only"], "true");
        }
    }
}

#[tokio::test]
async fn catalogs_and_exclude_catalogs_choose_what_is_entered() {
    let cases = [
        ("", "", vec!["a", "b"]),
        ("catalogs: []", "", vec!["a", "b"]),
        ("catalogs: [A]", "", vec!["a"]),
        ("catalogs: [a, b]", "exclude_catalogs: [A]", vec!["b"]),
        ("", "exclude_catalogs: []", vec!["__databricks_internal", "a", "b", "system"]),
    ];
    for flavor in FLAVORS {
        let tables = ["a.s.t", "b.s.t", "system.s.t", "__databricks_internal.s.t"];
        let lake = Lake::with_tables(flavor, &tables).await;
        for (catalogs, excluded, expected) in &cases {
            lake.unity.clear_requests();
            lake.ingest(&[*catalogs, *excluded], 0).await;
            let names: Vec<String> =
                expected.iter().flat_map(|name| [name.to_string(), format!("{name}.s.t")]).collect();
            assert_eq!(lake.names().await, names, "{catalogs} {excluded}");
            assert_eq!(lake.asked(|seen| seen.path == "schemas"), expected.len());
        }
    }
}

#[tokio::test]
async fn a_wanted_catalog_that_the_source_lacks_is_a_warning() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.s.t"]).await;
        let run = lake.ingest(&["catalogs: [c, missing]"], 0).await;
        assert_eq!(run["warning_count"], "1");
        assert_says(text(&run["warnings"][0]), &["missing", "does not list"]);
    }
}

#[tokio::test]
async fn a_kind_that_is_switched_off_is_neither_fetched_nor_exported() {
    let cases = [
        ("volumes", vec!["shop.sales.invoices"]),
        ("functions", vec!["shop.ml.jitter", "shop.sales.add_tax"]),
        ("models", vec!["shop.ml.churn"]),
    ];
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        for (kinds, left_out) in &cases {
            lake.unity.clear_requests();
            let run = lake.ingest(&[format!("include_{kinds}: false").as_str()], 0).await;
            assert_eq!(lake.names().await, shop_without(left_out));
            assert_eq!(lake.asked(|seen| seen.path.starts_with(*kinds)), 0);
            assert_eq!(run["counts"]["removed"], "0");
        }
    }
}

#[tokio::test]
async fn columns_that_were_not_asked_for_are_marked_as_omitted_and_not_as_none() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.s.t"]).await;
        lake.ingest(&["include_columns: false"], 0).await;
        let export = lake.tarn.export().await;
        assert_eq!(export.asset("c.s.t")["columns"], json!([]));
        assert_eq!(export.asset("c.s.t")["columns_omitted"], json!(true));
        assert_eq!(lake.asked(|seen| seen.path == "tables" && seen.param("omit_columns") == "true"), 1);

        for setting in ["include_columns: true", "include_columns: false"] {
            lake.ingest(&[setting], 0).await;
            assert_eq!(
                lake.tarn.export().await.asset("c.s.t")["columns"][0]["column_name"],
                "id",
                "{setting}"
            );
        }
    }
}

#[tokio::test]
async fn every_listing_asks_for_pages_of_page_size() {
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        for (setting, size) in [("page_size: 1", "1"), ("", "100")] {
            lake.unity.clear_requests();
            lake.ingest(&[setting], 0).await;
            for seen in lake.unity.requests().iter().filter(|seen| !seen.path.starts_with("tables/")) {
                assert_eq!(seen.param("max_results"), size, "{seen:?}");
            }
            let export = lake.tarn.export().await;
            assert_eq!(export.names(), SHOP);
            assert_eq!(export.asset("shop.ml.churn")["metadata"]["version_count"], json!(3));
        }
    }
}

#[tokio::test]
async fn concurrency_is_reached_and_never_passed() {
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        lake.unity.intercept(|_| Some(Fault::Delay(Duration::from_millis(15))));
        lake.ingest(&["concurrency: 3"], 0).await;
        assert!(lake.unity.peak_concurrency() <= 3, "{} at once", lake.unity.peak_concurrency());

        lake.unity.clear_requests();
        lake.unity.intercept(|seen| (!seen.param("schema_name").is_empty()).then_some(Fault::Stall));
        lake.begin("lake").await;
        eventually("three listings are open at once", async || lake.unity.peak_concurrency() == 3).await;
    }
}

#[tokio::test]
async fn requests_per_second_holds_back_the_next_request() {
    let lake = Lake::shop(Flavor::Databricks).await;
    lake.save("lake", &["requests_per_second: 0.01"]).await;
    let run = lake.begin("lake").await;
    eventually("the catalogs are listed", async || lake.on_run("scopes", &run).await != json!([])).await;
    lake.on_run("cancel", &run).await;
    lake.follow(&run, 1).await;
    assert_eq!(lake.unity.requests().len(), 1);
}

#[tokio::test]
async fn tags_and_links_go_on_every_asset_and_follow_the_file() {
    let tags = "tags: ['format:${data_source_format}', gold, 'owner:${owner}']";
    let links = "external_links: [{name: Runbook, icon: book, url: 'https://wiki.example/lake'}]";
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        lake.ingest(&[tags, links], 0).await;
        let export = lake.tarn.export().await;
        assert_eq!(
            export.asset("shop.sales.orders")["tags"],
            json!(["format:DELTA", "gold", "owner:sales-team"])
        );
        assert_eq!(export.asset("shop")["tags"], json!(["gold", "owner:commerce-team"]));
        let link = json!([{"name": "Runbook", "icon": "book", "url": "https://wiki.example/lake"}]);
        assert!(export.assets.iter().all(|asset| asset["external_links"] == link), "{export:?}");

        lake.ingest(&["tags: [silver]"], 0).await;
        let marks = SHOP.map(|_| json!([["silver"], []]));
        let export = lake.tarn.export().await;
        assert_eq!(
            SHOP.map(|name| json!([export.asset(name)["tags"], export.asset(name)["external_links"]])),
            marks
        );
    }
}

#[tokio::test]
async fn a_file_written_for_marmot_works_unchanged() {
    const MARMOT: &str = r#"
name: "unity-catalog"
runs:
  - unitycatalog:
      host: "HOST/"
      token: "dummy-token"
      catalogs:
        - "shop"
      exclude_catalogs:
        - "system"
        - "__databricks_internal"
      include_columns: true
      include_volumes: true
      include_functions: false
      include_models: false
      verify_ssl: true
      page_size: 50
      tags:
        - "${catalog}"
        - "unity"
      external_links:
        - name: "Docs"
          url: "https://wiki.example/unity"
      filter:
        include:
          - "^shop\\.sales\\..*"
        exclude:
          - ".*_(lines|totals)$"
"#;
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        lake.unity.require_token("dummy-token");
        lake.tarn.ingest(&MARMOT.replace("HOST", &lake.unity.url()), 0).await;
        let export = lake.tarn.export().await;
        let kept = [
            "",
            ".sales.big_orders",
            ".sales.customers",
            ".sales.invoices",
            ".sales.orders",
            ".sales.returns",
        ];
        assert_eq!(export.names(), kept.map(|rest| format!("shop{rest}")));
        assert_eq!(export.asset("shop.sales.orders")["tags"], json!(["shop", "unity"]));
    }
}

#[tokio::test]
async fn the_command_expands_its_own_environment() {
    let lake = Lake::with_tables(Flavor::OpenSource, &["c.s.t"]).await;
    lake.unity.require_token("dummy-token");
    let yaml = file("lake", &lake.unity, &["token: ${env:UC_TOKEN}"]);
    std::fs::write(lake.tarn.setup.files().join("lake.yaml"), yaml).unwrap();
    let mut command = lake.tarn.command(&["ingest", "-c", "lake.yaml", "-o", "json"]);
    command.env("UC_TOKEN", "dummy-token");
    assert_eq!(tally(&Output::of(command).await.exits(0).json()), "found 2, stored 2, added 2");
}
