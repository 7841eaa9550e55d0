//! Names that clash or look alike, and ids that last.

use serde_json::{Value, json};
use tarn_test_support::unity::Flavor;

use super::{FLAVORS, Lake, assert_says, file, items, sorted, tally, text, unity_with};

fn columns(asset: &Value) -> String {
    let describe = |column: &Value| format!("{} {}", column["column_id"], text(&column["column_name"]));
    items(&asset["columns"]).iter().map(describe).collect::<Vec<_>>().join(", ")
}

#[tokio::test]
async fn a_clash_of_catalog_names_is_reported_and_never_merged_until_a_prefix_resolves_it() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.s.t"]).await;
        lake.ingest(&[], 0).await;
        let before = lake.tarn.export().await;
        let other = unity_with(flavor, &["c.s.t"]).await;
        other.view("c.s.v", "SELECT id FROM c.s.t");

        let run = lake.tarn.ingest(&file("other", &other, &[]), 1).await;
        assert_says(
            &lake.only_problem(&run).await,
            &["FAILED c:", lake.unity.url().as_str(), "`catalog_prefix`"],
        );
        assert_eq!(tally(&run), "found 1, failed 1");
        assert_eq!(lake.tarn.export().await, before);

        lake.tarn.ingest(&file("other", &other, &["catalog_prefix: eu_"]), 0).await;
        let export = lake.tarn.export().await;
        assert_eq!(export.names(), ["c", "c.s.t", "eu_c", "eu_c.s.t", "eu_c.s.v"]);
        // The view's SQL uses the name in its own source, which in Tarn is another source's.
        assert_eq!(export.edges_of("VIEW_OF"), ["eu_c.s.t -> eu_c.s.v"]);
    }
}

#[tokio::test]
async fn a_clash_within_one_file_costs_only_the_later_catalog() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.s.first"]).await;
        let other = unity_with(flavor, &["c.s.second", "d.s.t"]).await;
        let yaml = format!(
            "{}  - unitycatalog: {{host: '{}'}}\n",
            file("lake", &lake.unity, &["tags: []"]),
            other.url()
        );
        let run = lake.tarn.ingest(&yaml, 3).await;
        assert_says(&lake.only_problem(&run).await, &["FAILED c:", "`catalog_prefix`"]);
        assert_eq!(lake.names().await, ["c", "c.s.first", "d", "d.s.t"]);
    }
}

#[tokio::test]
async fn one_name_in_two_schemas_of_two_sources_gives_four_assets() {
    let names = ["a.eu.invoices", "a.us.invoices", "b.eu.invoices", "b.us.invoices"];
    for flavor in FLAVORS {
        let (lake, other) = (Lake::with_tables(flavor, &[]).await, unity_with(flavor, &[]).await);
        let sources = [&lake.unity, &lake.unity, &other, &other];
        for ((unity, name), column) in sources.into_iter().zip(names).zip(["w", "x", "y", "z"]) {
            unity.table(name, &[(column, "int")]);
        }
        lake.ingest(&[], 0).await;
        lake.tarn.ingest(&file("other", &other, &[]), 0).await;
        let export = lake.tarn.export().await;
        assert_eq!(names.map(|name| columns(export.asset(name))), ["1 w", "1 x", "1 y", "1 z"]);
    }
}

/// Databricks has only lower-case names.
#[tokio::test]
async fn names_that_differ_only_in_case_stay_apart() {
    let lake = Lake::with_tables(Flavor::OpenSource, &[]).await;
    lake.unity.table("c.s.Ledger", &[("a", "int")]);
    lake.unity.table("c.s.ledger", &[("b", "int")]);
    lake.unity.view("c.s.upper", "SELECT a FROM `Ledger`");
    lake.unity.view("c.s.lower", "SELECT b FROM ledger");
    lake.ingest(&[], 0).await;
    let export = lake.tarn.export().await;
    assert_eq!(["c.s.Ledger", "c.s.ledger"].map(|name| columns(export.asset(name))), ["1 a", "1 b"]);
    assert_eq!(export.edges_of("VIEW_OF"), ["c.s.Ledger -> c.s.upper", "c.s.ledger -> c.s.lower"]);

    lake.unity.remove("table", "c.s.Ledger");
    let run = lake.ingest(&[], 0).await;
    assert_eq!(lake.changes_of(&run).await, ["REMOVED table c.s.Ledger"]);
}

#[tokio::test]
async fn a_table_and_a_function_may_share_a_name() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.s.tax"]).await;
        lake.unity.put("function", "c.s.tax", json!({"routine_body": "SQL"}));
        lake.ingest(&[], 0).await;
        let export = lake.tarn.export().await;
        assert_eq!(
            sorted(export.assets.iter().map(|it| text(&it["kind"]).to_owned())),
            ["catalog", "function", "table"]
        );

        lake.unity.remove("function", "c.s.tax");
        let run = lake.ingest(&[], 0).await;
        assert_eq!(lake.changes_of(&run).await, ["REMOVED function c.s.tax"]);
    }
}

#[tokio::test]
async fn odd_names_are_escaped_for_the_source_and_quoted_for_people() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.r&d.größe 100%?#"]).await;
        lake.unity.view("c.s.v", "SELECT id FROM `r&d`.`größe 100%?#`");
        lake.ingest(&[], 0).await;
        assert_eq!(lake.tarn.export().await.edges_of("VIEW_OF"), ["c.`r&d`.`größe 100%?#` -> c.s.v"]);
    }
}

#[tokio::test]
async fn an_asset_and_its_columns_keep_their_ids_through_changes() {
    // A column that comes back gets its id back, and no other column ever takes it.
    let steps = [
        (["a", "b", "c"], "1 a, 2 b, 3 c"),
        (["c", "a", "d"], "3 c, 1 a, 4 d"),
        (["a", "b", "d"], "1 a, 2 b, 4 d"),
    ];
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &[]).await;
        let mut ids = Vec::new();
        for ((names, expected), data_type) in steps.into_iter().zip(["int", "bigint", "string"]) {
            lake.unity.table("c.s.t", &names.map(|name| (name, data_type)));
            lake.ingest(&[], 0).await;
            let export = lake.tarn.export().await;
            assert_eq!(columns(export.asset("c.s.t")), expected);
            ids.push(["c", "c.s.t"].map(|name| text(&export.asset(name)["id"]).to_owned()));
        }
        assert!(ids.iter().all(|pair| *pair == ids[0] && pair[0] != pair[1]), "{ids:?}");
    }
}
