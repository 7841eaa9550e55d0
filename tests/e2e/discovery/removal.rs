//! What leaves the index, and all that must not.

use serde_json::{Value, json};
use tarn_test_support::unity::{Fault, Flavor};

use super::{FLAVORS, Lake, NO_RETRIES, assert_says, lists_tables, tally, text};

async fn last_confirmed(lake: &Lake, table: &str) -> Value {
    lake.tarn.json(&format!("asset get {table} --indexed")).await["index"]["observe_time"].clone()
}

#[tokio::test]
async fn only_a_schema_that_was_listed_completely_loses_tables() {
    let settings = ["tags: [gold]", "page_size: 2", NO_RETRIES];
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &[]).await;
        for number in 1..=5 {
            lake.unity.table(&format!("c.s1.t{number}"), &[("id", "int")]);
            lake.unity.table(&format!("c.s2.t{number}"), &[("id", "int")]);
        }
        lake.ingest(&settings, 0).await;
        let (before_s1, before_s2) =
            (last_confirmed(&lake, "c.s1.t1").await, last_confirmed(&lake, "c.s2.t5").await);

        lake.unity.remove("table", "c.s1.t5");
        lake.unity.intercept(|seen| {
            (lists_tables(seen, "s2") && !seen.param("page_token").is_empty()).then(Fault::unavailable)
        });
        let run = lake.ingest(&settings, 3).await;
        assert_eq!(lake.changes_of(&run).await, ["REMOVED table c.s1.t5"]);
        assert_eq!(tally(&run), "found 7, stored 7, unchanged 7, removed 1");
        assert_says(&lake.only_problem(&run).await, &["FAILED c.s2:", "503"]);

        let export = lake.tarn.export().await;
        assert!(!export.has("c.s1.t5"));
        for number in 1..=5 {
            assert_eq!(export.asset(&format!("c.s2.t{number}"))["tags"], json!(["gold"]));
        }
        assert_ne!(last_confirmed(&lake, "c.s1.t1").await, before_s1);
        assert_eq!(last_confirmed(&lake, "c.s2.t5").await, before_s2);
    }
}

#[tokio::test]
async fn an_outage_fails_the_run_and_removes_nothing() {
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        lake.ingest(&[NO_RETRIES], 0).await;
        let before = lake.tarn.export().await;
        for path in ["catalogs", "schemas"] {
            lake.spoil_path(path, Fault::unavailable());
            let run = lake.ingest(&[NO_RETRIES], 1).await;
            assert_eq!(run["state"], "RUN_STATE_FAILED");
            assert_says(text(&run["message"]), &["The service is unavailable."]);
            assert_eq!(lake.tarn.export().await, before);
        }
    }
}

#[tokio::test]
async fn a_dropped_object_of_any_kind_goes_with_its_edges() {
    let dropped = [
        ("function", "shop.sales.add_tax"),
        ("model", "shop.ml.churn"),
        ("table", "shop.sales.customers"),
        ("view", "shop.sales.big_orders"),
        ("volume", "shop.sales.invoices"),
    ];
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        lake.ingest(&[], 0).await;
        let mut edges = lake.tarn.export().await.edges;
        for (kind, name) in dropped {
            lake.unity.remove(&kind.replace("view", "table"), name);
            edges.retain(|edge| edge["from"] != name && edge["to"] != name);
        }
        let run = lake.ingest(&[], 0).await;
        assert_eq!(lake.changes_of(&run).await, dropped.map(|(kind, name)| format!("REMOVED {kind} {name}")));
        assert_eq!(tally(&run), "found 10, stored 9, filtered 1, unchanged 9, removed 5");
        assert_eq!(lake.tarn.export().await.edges, edges);
    }
}

#[tokio::test]
async fn a_dropped_schema_or_catalog_takes_its_contents_with_it() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.gone.t", "c.stays.t", "d.s.t"]).await;
        lake.ingest(&[], 0).await;
        lake.unity.remove("schema", "c.gone");
        lake.unity.remove("catalog", "d");
        let run = lake.ingest(&[], 0).await;
        let removed = ["catalog d", "schema c.gone", "schema d.s", "table c.gone.t", "table d.s.t"];
        assert_eq!(lake.changes_of(&run).await, removed.map(|what| format!("REMOVED {what}")));
        let export = lake.tarn.export().await;
        assert_eq!(export.names(), ["c", "c.stays.t"]);
        assert_eq!(export.asset("c")["metadata"]["schema_count"], json!(1));
        assert_eq!(export.asset("c")["metadata"]["table_count"], json!(1));
    }
}

#[tokio::test]
async fn what_a_listing_lacks_is_kept_if_a_get_still_finds_it() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.s.t"]).await;
        lake.ingest(&[], 0).await;
        let before = lake.tarn.export().await;
        for (path, what) in [("tables", "table c.s.t"), ("schemas", "schema c.s"), ("catalogs", "catalog c")]
        {
            lake.spoil_path(path, Fault::Json(json!({})));
            let run = lake.ingest(&[], 0).await;
            assert_eq!(
                run["warnings"],
                json!([format!("{what} was not listed but still exists, so it is kept")])
            );
            assert_eq!(lake.tarn.export().await, before);
        }
    }
}

#[tokio::test]
async fn a_removal_waits_until_a_get_confirms_it() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.s.t"]).await;
        lake.ingest(&[], 0).await;
        lake.unity.remove("table", "c.s.t");
        // A proxy's 404 says nothing about the table.
        for fault in [Fault::denied("No grant"), Fault::Raw { status: 404, body: "No such route".into() }] {
            lake.spoil_path("tables/c.s.t", fault);
            let run = lake.ingest(&[], 3).await;
            assert_says(&lake.only_problem(&run).await, &["table c.s.t", "is kept"]);
            assert_eq!(lake.names().await, ["c", "c.s.t"]);
        }
        lake.unity.heal();
        assert_eq!(tally(&lake.ingest(&[], 0).await), "found 1, stored 1, unchanged 1, removed 1");
    }
}

#[tokio::test]
async fn a_table_that_is_dropped_between_its_listing_and_its_get_is_no_failure() {
    let lake = Lake::with_tables(Flavor::Databricks, &["c.s.fleeting", "c.s.t"]).await;
    let gone = Fault::Error { status: 404, code: "TABLE_DOES_NOT_EXIST", message: "No such table".into() };
    lake.spoil_path("tables/c.s.fleeting", gone);
    assert_eq!(tally(&lake.ingest(&[], 0).await), "found 2, stored 2, added 2");
    assert_eq!(lake.names().await, ["c", "c.s.t"]);
}

#[tokio::test]
async fn a_failed_read_of_details_erases_no_columns_keys_or_versions() {
    let cases = [
        (Flavor::Databricks, "table", "shop.sales.orders", "tables/shop.sales.orders"),
        (Flavor::OpenSource, "model", "shop.ml.churn", "models/shop.ml.churn/versions"),
    ];
    for (flavor, kind, name, path) in cases {
        let lake = Lake::shop(flavor).await;
        lake.ingest(&[NO_RETRIES], 0).await;
        let before = lake.tarn.export().await;
        lake.unity.put(kind, name, json!({"comment": "Changed"}));
        lake.spoil_path(path, Fault::Truncate);
        let run = lake.ingest(&[NO_RETRIES], 3).await;
        assert_eq!(tally(&run), "found 15, stored 13, filtered 1, failed 1, unchanged 13");
        assert_says(&lake.only_problem(&run).await, &[kind, name.rsplit('.').next().unwrap()]);
        assert_eq!(lake.changes_of(&run).await.len(), 0);
        assert_eq!(lake.tarn.export().await, before);

        lake.unity.heal();
        let run = lake.ingest(&[NO_RETRIES], 0).await;
        assert_eq!(lake.changes_of(&run).await, [format!("ALTERED {kind} {name}")]);
    }
}

#[tokio::test]
async fn two_jobs_on_one_source_leave_each_others_assets_alone() {
    let cases = [
        (["east.s.t", "west.s.t"], "catalogs: [east]", "catalogs: [west]"),
        (["c.east.t", "c.west.t"], "filter: {include: [east]}", "filter: {include: [west]}"),
    ];
    for flavor in FLAVORS {
        for (tables, east, west) in cases {
            let lake = Lake::with_tables(flavor, &tables).await;
            for (job, setting) in [("a", east), ("b", west), ("a", east)] {
                let run = lake.ingest_as(job, &[setting], 0).await;
                assert_eq!(
                    (text(&run["counts"]["removed"]), text(&run["counts"]["out_of_scope"])),
                    ("0", "0")
                );
            }
            let export = lake.tarn.export().await;
            assert!(tables.into_iter().all(|name| export.has(name)), "{:?}", export.names());
        }
    }
}

#[tokio::test]
async fn a_table_that_leaves_the_filter_is_out_of_scope_and_comes_back_as_it_was() {
    let wide = ["tags: [gold]", "filter: {include: [east]}"];
    for flavor in FLAVORS {
        let lake =
            Lake::with_tables(flavor, &["c.east.orders", "c.east.returns", "c.east.shared", "c.west.t"])
                .await;
        lake.ingest_as("a", &wide, 0).await;
        lake.ingest_as("b", &["filter: {include: [west, shared]}"], 0).await;
        let before = lake.tarn.export().await;

        let run = lake.ingest_as("a", &["tags: [gold]", r"filter: {include: ['east\.orders']}"], 0).await;
        assert_eq!(lake.changes_of(&run).await, ["OUT_OF_SCOPE table c.east.returns"]);
        assert_eq!(tally(&run), "found 5, stored 2, filtered 3, unchanged 2, out_of_scope 1");
        assert_eq!(lake.names().await, ["c", "c.east.orders", "c.east.shared", "c.west.t"]);

        lake.ingest_as("a", &wide, 0).await;
        assert_eq!(lake.tarn.export().await, before);
    }
}
