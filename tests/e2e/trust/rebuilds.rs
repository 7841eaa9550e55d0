//! A table with the same name and a new native id is replaced, and keeps everything.

use serde_json::json;
use tarn_test_support::unity::Flavor;

use super::{NOTHING, counts, edges, label};
use crate::discovery::{FLAVORS, Lake};

const ORDERS: &str = "c.s.orders";
const DRAFT: &str = "c.s.orders__dbt_tmp";
const BACKUP: &str = "c.s.orders__dbt_backup";

#[tokio::test]
async fn a_table_that_is_rebuilt_nightly_keeps_its_descriptions_and_lineage() {
    for flavor in FLAVORS {
        let lake = Lake::labelled(flavor, &[ORDERS, "c.s.raw", "c.s.report"]).await;
        lake.unity.view("c.s.report", "SELECT id FROM c.s.orders");
        lake.rerun(0).await;
        lake.tarn.json("annotation set c.s.orders key --column id").await;
        lake.tarn.json("annotation link c.s.orders wiki https://wiki.example/orders").await;
        lake.tarn.json("edge add c.s.raw c.s.orders").await;
        let before = lake.tarn.json("annotation get c.s.orders").await;

        for columns in [&[("id", "int")][..], &[("day", "date"), ("id", "int")][..]] {
            lake.unity.remove("table", ORDERS);
            lake.unity.table(ORDERS, columns);
            let run = lake.rerun(0).await;
            assert_eq!(lake.changes_of(&run).await, ["REPLACED table c.s.orders"]);
            assert_eq!(counts(&run, ["updated", "replaced", "added", "removed"]), [1, 1, 0, 0]);
            let after = lake.tarn.json("annotation get c.s.orders").await;
            for key in ["object", "description", "column_descriptions", "external_links"] {
                assert_eq!(after[key], before[key], "{key}");
            }
            assert_eq!(
                edges(&lake.tarn, ORDERS).await,
                ["c.s.orders -> c.s.report", "c.s.raw -> c.s.orders"]
            );
        }
    }
}

#[tokio::test]
async fn a_rebuild_is_no_rename_although_a_run_saw_the_new_table_being_built() {
    for flavor in FLAVORS {
        let lake = Lake::labelled(flavor, &[ORDERS, DRAFT]).await;
        lake.unity.remove("table", ORDERS);
        lake.unity.rename_table(DRAFT, ORDERS);
        let expected = ["REMOVED table c.s.orders__dbt_tmp", "REPLACED table c.s.orders"];
        assert_eq!(lake.changes_of(&lake.rerun(0).await).await, expected);
        assert_eq!(lake.label_of(ORDERS).await, ORDERS);
        assert_eq!(lake.changes_of(&lake.rerun(0).await).await, NOTHING);
    }
}

#[tokio::test]
async fn a_backup_that_the_filter_excludes_does_not_take_the_identity() {
    let lake = Lake::labelled(Flavor::OpenSource, &[ORDERS]).await;
    lake.unity.rename_table(ORDERS, BACKUP);
    lake.add(ORDERS);
    let run = lake.ingest(&["filter: {exclude: ['__dbt_(tmp|backup)$']}"], 0).await;
    assert_eq!(lake.changes_of(&run).await, ["REPLACED table c.s.orders"]);
    assert_eq!(lake.label_of(ORDERS).await, ORDERS);
}

#[tokio::test]
async fn more_rebuilds_and_renames_than_are_kept_in_memory_are_all_stored_whole() {
    // Together they have 20 MiB, and a run keeps 16.
    const TABLES: usize = 80;
    let (settings, padding) = (["page_size: 10"], "x".repeat(256 << 10));
    let lake = Lake::with_tables(Flavor::OpenSource, &[]).await;
    let name = |stem: &str, number: usize| format!("c.s.{stem}{number:02}");
    let build_all = |night: &str| {
        for table in (0..TABLES).map(|number| name("t", number)) {
            lake.rebuild(&table);
            lake.unity.put("table", &table, json!({"comment": night, "properties": {"padding": padding}}));
        }
    };
    build_all("monday");
    lake.ingest(&settings, 0).await;
    let ends = [0, TABLES - 1];
    for number in ends {
        label(&lake.tarn, &name("t", number)).await;
    }

    let assert_all_stored = async |outcome: &str, stem: &str| {
        lake.unity.clear_requests();
        let run = lake.ingest(&settings, 0).await;
        assert_eq!(counts(&run, ["found", outcome, "added", "removed"]), [TABLES + 1, TABLES, 0, 0]);
        // This source's listings are whole, so each get is for a definition that was not kept.
        let prefix = format!("tables/c.s.{stem}");
        let read_again = lake.asked(|seen| seen.path.starts_with(&prefix));
        assert!((1..TABLES / 2).contains(&read_again), "{read_again}");
        for number in ends {
            let table = lake.tarn.json(&format!("asset get {} --indexed", name(stem, number))).await;
            assert_eq!(table["index"]["description"], name("t", number));
            assert_eq!([&table["comment"], &table["columns"][0]["name"]], ["tuesday", "id"]);
            assert_eq!(table["properties"]["padding"].as_str().map(str::len), Some(padding.len()));
        }
    };
    build_all("tuesday");
    assert_all_stored("replaced", "t").await;
    (0..TABLES).for_each(|number| lake.unity.rename_table(&name("t", number), &name("u", number)));
    assert_all_stored("renamed", "u").await;
    assert_eq!(counts(&lake.ingest(&settings, 0).await, ["unchanged"]), [TABLES + 1]);
}
