//! Include and exclude patterns, and the dry run that explains them.

use serde_json::json;
use tarn_test_support::unity::Flavor;

use super::{FLAVORS, Lake, assert_says, file, items, sorted, tally, text};

const TABLES: [&str; 3] = ["c.s.dw_a", "c.s.dw_a_bak", "c.s.misc"];
const FILTER: &str = r"filter: {include: ['\.dw_'], exclude: ['_bak$']}";

#[tokio::test]
async fn exclude_wins_over_include() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &TABLES).await;
        let run = lake.ingest(&[FILTER], 0).await;
        assert_eq!(lake.names().await, ["c", "c.s.dw_a"]);
        assert_eq!(tally(&run), "found 4, stored 2, filtered 2, added 2");
        assert_eq!(run["warnings"], json!([]));
        assert_eq!(lake.asked(|seen| seen.path == "tables/c.s.misc"), 0);
    }
}

#[tokio::test]
async fn a_pattern_is_searched_anywhere_in_the_three_part_name() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["ab.cd.ef", "ab.cd.xy", "ab.xy.ef", "xy.cd.ef"]).await;
        lake.ingest(&[r"filter: {include: ['b\.cd\.e']}"], 0).await;
        assert_eq!(lake.names().await, ["ab", "ab.cd.ef"]);
    }
}

#[tokio::test]
async fn a_catalog_stays_if_its_name_passes_or_one_of_its_objects_does() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["holder.s.wanted", "named.s.t", "other.s.t"]).await;
        lake.ingest(&["filter: {include: ['wanted', '^named$']}"], 0).await;
        assert_eq!(lake.names().await, ["holder", "holder.s.wanted", "named"]);
        assert_eq!(items(&lake.tarn.json("catalog list").await).len(), 2);
    }
}

#[tokio::test]
async fn a_kept_table_keeps_its_feeds_edge_and_has_none_to_what_was_left_out() {
    for flavor in FLAVORS {
        let lake = Lake::shop(flavor).await;
        lake.ingest(&[r"filter: {include: ['\.orders$']}"], 0).await;
        let export = lake.tarn.export().await;
        assert_eq!(export.edges_of("FEEDS"), ["s3://shop-lake -> shop.sales.orders"]);
        assert_eq!(export.edges_of("CONTAINS"), ["shop -> shop.sales.orders"]);
        assert_eq!(export.edges.len(), 2);
    }
}

#[tokio::test]
async fn each_pattern_that_matched_nothing_is_a_warning() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &TABLES).await;
        let run = lake.ingest(&["filter: {include: [misc, MISC], exclude: [_tmp]}"], 0).await;
        assert_eq!(run["warning_count"], "2");
        assert_says(text(&run["warnings"][0]), &["filter.include `MISC` matched nothing"]);
        assert_says(text(&run["warnings"][1]), &["filter.exclude `_tmp` matched nothing"]);
    }
}

/// Anchoring a table's bare name is the likeliest mistake, and it leaves the index empty.
#[tokio::test]
async fn a_pattern_that_rules_out_every_catalog_is_a_warning_too() {
    let lake = Lake::with_tables(Flavor::OpenSource, &TABLES).await;
    let run = lake.ingest(&["filter: {include: ['^misc$']}"], 0).await;
    assert_eq!(run["counts"]["stored"], "0");
    assert_says(&run["warnings"].to_string(), &["`^misc$` matched nothing"]);
}

#[tokio::test]
async fn a_dry_run_names_the_rule_that_decided_and_stores_nothing() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &TABLES).await;
        lake.unity.put("catalog", "system", json!({}));
        let log = lake.tarn.json("change list").await;
        let yaml = file("lake", &lake.unity, &[FILTER]);

        let shown = lake.tarn.ingest_with(&yaml, &["--dry-run"]).await.exits(0).stdout;
        let lines = shown.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        let expected = [
            "keep catalog c it holds something that is kept",
            r"keep table c.s.dw_a filter.include `\.dw_`",
            "skip catalog system exclude_catalogs names it by default",
            "skip scope schemas of system exclude_catalogs names it by default",
            "skip table c.s.dw_a_bak filter.exclude `_bak$`",
            "skip table c.s.misc no filter.include pattern matches",
        ];
        assert_eq!(
            sorted(lines.filter(|line| line.starts_with("keep ") || line.starts_with("skip "))),
            expected
        );

        let preview = lake.tarn.ingest_with(&yaml, &["--dry-run", "-o", "json"]).await.exits(0).json();
        assert_eq!(tally(&preview["summary"]), "found 5, stored 2, filtered 3, added 2");
        for noun in ["catalog", "connection", "ingestion", "run"] {
            assert_eq!(lake.tarn.json(&format!("{noun} list")).await, json!([]), "{noun}");
        }
        assert_eq!(lake.tarn.json("change list").await, log);
    }
}

#[tokio::test]
async fn a_dry_run_leaves_a_saved_ingestion_and_its_assets_alone() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &TABLES).await;
        lake.ingest(&[], 0).await;
        let (export, saved) = (lake.tarn.export().await, lake.tarn.json("ingestion get lake").await);
        lake.unity.remove("table", "c.s.dw_a");
        lake.tarn.ingest_with(&file("lake", &lake.unity, &[FILTER]), &["--dry-run"]).await.exits(0);
        assert_eq!(lake.tarn.export().await, export);
        assert_eq!(lake.tarn.json("ingestion get lake").await, saved);
    }
}
