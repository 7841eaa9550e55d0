//! A table keeps its identity for as long as it keeps its native id.

use serde_json::json;
use tarn_test_support::unity::{Fault, Flavor};

use super::{NOTHING, counts, edges, label};
use crate::discovery::{FLAVORS, Lake, NO_RETRIES, lists_tables};

const PEOPLE: &str = "c.s.people";
const STAFF: &str = "c.s.staff";

#[tokio::test]
async fn a_renamed_table_keeps_everything_and_its_successor_inherits_nothing() {
    for flavor in FLAVORS {
        let lake = Lake::labelled(flavor, &[PEOPLE, "c.s.letters"]).await;
        lake.tarn.json("edge add c.s.people c.s.letters").await;
        let id = lake.tarn.json("annotation get c.s.people").await["object"]["id"].clone();
        lake.unity.rename_table(PEOPLE, STAFF);
        lake.add(PEOPLE);

        let run = lake.rerun(0).await;
        assert_eq!(lake.changes_of(&run).await, ["ADDED table c.s.people", "RENAMED table c.s.staff"]);
        assert_eq!(counts(&run, ["found", "added", "updated", "renamed", "replaced"]), [4, 1, 1, 1, 0]);
        assert_eq!(lake.tarn.json("annotation get c.s.staff").await["object"]["id"], id);
        assert_eq!([lake.label_of(STAFF).await, lake.label_of(PEOPLE).await], [PEOPLE, ""]);
        assert_eq!(edges(&lake.tarn, STAFF).await, ["c.s.staff -> c.s.letters"]);
        assert_eq!(edges(&lake.tarn, PEOPLE).await, NOTHING);
        assert_eq!(lake.changes_of(&lake.rerun(0).await).await, NOTHING);
    }
}

#[tokio::test]
async fn a_table_that_takes_the_old_name_in_a_later_run_inherits_nothing() {
    let lake = Lake::labelled(Flavor::OpenSource, &[PEOPLE]).await;
    lake.unity.rename_table(PEOPLE, STAFF);
    assert_eq!(lake.changes_of(&lake.rerun(0).await).await, ["RENAMED table c.s.staff"]);
    lake.add(PEOPLE);
    assert_eq!(lake.changes_of(&lake.rerun(0).await).await, ["ADDED table c.s.people"]);
    assert_eq!([lake.label_of(STAFF).await, lake.label_of(PEOPLE).await], [PEOPLE, ""]);
}

#[tokio::test]
async fn tables_that_swap_names_keep_their_own_descriptions() {
    for flavor in FLAVORS {
        // On one page, on two pages, and in two schemas.
        let pairs = [("c.s.a", "c.s.b"), ("c.s.c", "c.s.z"), ("c.s.d", "c.other.d")];
        let tables: Vec<&str> = pairs.iter().flat_map(|&(left, right)| [left, right]).collect();
        let lake = Lake::labelled(flavor, &tables).await;
        for (left, right) in pairs {
            lake.swap(left, right);
        }
        let run = lake.ingest(&["page_size: 2"], 0).await;
        assert_eq!(counts(&run, ["renamed", "replaced", "added", "removed"]), [6, 0, 0, 0]);
        for (left, right) in pairs {
            assert_eq!([lake.label_of(left).await, lake.label_of(right).await], [right, left]);
        }
    }
}

#[tokio::test]
async fn each_table_in_a_chain_of_renames_moves_one_name_along() {
    let lake = Lake::labelled(Flavor::OpenSource, &["c.s.log", "c.s.log_1"]).await;
    lake.unity.rename_table("c.s.log_1", "c.s.log_2");
    lake.unity.rename_table("c.s.log", "c.s.log_1");
    lake.add("c.s.log");
    lake.rerun(0).await;
    for (name, label) in [("c.s.log", ""), ("c.s.log_1", "c.s.log"), ("c.s.log_2", "c.s.log_1")] {
        assert_eq!(lake.label_of(name).await, label, "{name}");
    }
}

#[tokio::test]
async fn a_table_moves_to_a_known_or_a_new_schema() {
    for flavor in FLAVORS {
        let lake = Lake::labelled(flavor, &["c.s.a", "c.s.b", "c.known.t"]).await;
        lake.unity.rename_table("c.s.a", "c.known.a");
        lake.unity.rename_table("c.s.b", "c.unknown.other");
        let expected = ["ADDED schema c.unknown", "RENAMED table c.known.a", "RENAMED table c.unknown.other"];
        assert_eq!(lake.changes_of(&lake.rerun(0).await).await, expected);
        assert_eq!(lake.names().await, ["c", "c.known.a", "c.known.t", "c.unknown.other"]);
        assert_eq!(
            [lake.label_of("c.known.a").await, lake.label_of("c.unknown.other").await],
            ["c.s.a", "c.s.b"]
        );
    }
}

#[tokio::test]
async fn a_table_that_moves_to_another_ingestions_schema_is_not_removed_by_its_first() {
    let (east, west) = (["filter: {include: [east]}"], ["filter: {include: [west]}"]);
    for is_west_first in [true, false] {
        let lake = Lake::with_tables(Flavor::OpenSource, &["c.east.orders", "c.west.t"]).await;
        lake.ingest_as("east", &east, 0).await;
        lake.ingest_as("west", &west, 0).await;
        label(&lake.tarn, "c.east.orders").await;
        lake.unity.rename_table("c.east.orders", "c.west.orders");
        let order = if is_west_first { ["west", "east"] } else { ["east", "west"] };
        for ingestion in [order, order].concat() {
            lake.run_verb(&format!("start {ingestion}"), 0).await;
        }
        assert_eq!(lake.names().await, ["c", "c.west.orders", "c.west.t"]);
        assert_eq!(lake.label_of("c.west.orders").await, "c.east.orders");
    }
}

/// `c.s.first` has been discovered, and then `c.s.second` with the same id.
async fn registered_twice(flavor: Flavor) -> Lake {
    let lake = Lake::with_tables(flavor, &[]).await;
    for name in ["c.s.first", "c.s.second"] {
        lake.unity.put("table", name, json!({"table_id": "11111111-0000-4000-8000-000000000000"}));
        assert_eq!(counts(&lake.rerun(0).await, ["renamed", "removed"]), [0, 0]);
        assert_eq!(lake.label_of(name).await, "");
        label(&lake.tarn, name).await;
    }
    lake
}

#[tokio::test]
async fn one_id_under_two_names_is_two_assets() {
    for flavor in FLAVORS {
        let lake = registered_twice(flavor).await;
        assert_eq!(lake.names().await, ["c", "c.s.first", "c.s.second"]);
        assert_eq!(lake.changes_of(&lake.run_verb("start lake --full", 0).await).await, NOTHING);

        lake.unity.remove("table", "c.s.first");
        assert_eq!(lake.changes_of(&lake.rerun(0).await).await, ["REMOVED table c.s.first"]);
        assert_eq!(lake.label_of("c.s.second").await, "c.s.second");
    }
}

#[tokio::test]
async fn either_of_two_names_for_one_id_can_be_renamed() {
    for old in ["c.s.second", "c.s.first"] {
        let lake = registered_twice(Flavor::OpenSource).await;
        lake.unity.rename_table(old, "c.s.third");
        assert_eq!(lake.changes_of(&lake.rerun(0).await).await, ["RENAMED table c.s.third"], "{old}");
        assert_eq!(lake.label_of("c.s.third").await, old);
    }
}

/// `people` was renamed and its name taken, while a fault hides the new name for one run.
async fn assert_decided_once_healed(lake: &Lake, new_name: &str, settings: &[&str]) {
    lake.unity.rename_table(PEOPLE, new_name);
    lake.add(PEOPLE);
    let run = lake.ingest(settings, 3).await;
    assert_eq!(counts(&run, ["replaced", "removed"]), [0, 0]);

    lake.unity.heal();
    lake.ingest(settings, 0).await;
    assert_eq!([lake.label_of(new_name).await, lake.label_of(PEOPLE).await], [PEOPLE, ""]);
}

#[tokio::test]
async fn a_rename_onto_a_page_that_fails_is_not_taken_for_a_rebuild() {
    for flavor in FLAVORS {
        let lake = Lake::labelled(flavor, &["c.s.a", PEOPLE]).await;
        lake.unity.intercept(|seen| {
            (lists_tables(seen, "s") && !seen.param("page_token").is_empty()).then(Fault::unavailable)
        });
        assert_decided_once_healed(&lake, STAFF, &["page_size: 2", NO_RETRIES]).await;
    }
}

#[tokio::test]
async fn a_move_into_a_schema_that_fails_is_not_taken_for_a_rebuild() {
    let lake = Lake::labelled(Flavor::OpenSource, &[PEOPLE, "c.archive.t"]).await;
    lake.spoil_tables_of("archive", Fault::unavailable());
    assert_decided_once_healed(&lake, "c.archive.people", &[NO_RETRIES]).await;
}

#[tokio::test]
async fn a_renamed_table_that_cannot_be_read_is_not_taken_for_a_rebuild() {
    let lake = Lake::labelled(Flavor::Databricks, &[PEOPLE]).await;
    lake.spoil_path("tables/c.s.staff", Fault::unavailable());
    assert_decided_once_healed(&lake, STAFF, &[NO_RETRIES]).await;
}

#[tokio::test]
async fn a_rename_waits_until_the_old_name_can_be_checked() {
    let lake = Lake::labelled(Flavor::OpenSource, &[PEOPLE]).await;
    lake.unity.rename_table(PEOPLE, STAFF);
    lake.spoil_path("tables/c.s.people", Fault::unavailable());
    let run = lake.rerun(3).await;
    assert_eq!(counts(&run, ["found", "stored", "failed"]), [2, 1, 1]);
    assert_eq!(lake.changes_of(&run).await, NOTHING);

    lake.unity.heal();
    assert_eq!(lake.changes_of(&lake.rerun(0).await).await, ["RENAMED table c.s.staff"]);
}

#[tokio::test]
async fn a_tombstone_returns_under_the_name_that_has_its_id() {
    let lake = Lake::labelled(Flavor::OpenSource, &[PEOPLE, "c.archive.t"]).await;
    lake.tarn.json("edge add c.s.people c.archive.t").await;
    lake.unity.rename_table(PEOPLE, "c.archive.people");
    lake.spoil_tables_of("archive", Fault::denied("No grant"));
    assert_eq!(lake.changes_of(&lake.rerun(3).await).await, ["REMOVED table c.s.people"]);

    lake.unity.heal();
    lake.rerun(0).await;
    assert_eq!(lake.names().await, ["c", "c.archive.people", "c.archive.t"]);
    assert_eq!(lake.label_of("c.archive.people").await, PEOPLE);
    assert_eq!(edges(&lake.tarn, "c.archive.people").await, ["c.archive.people -> c.archive.t"]);
}

#[tokio::test]
async fn a_table_that_is_renamed_to_a_tombstones_name_stays_itself() {
    let lake = Lake::labelled(Flavor::OpenSource, &[PEOPLE, STAFF]).await;
    lake.unity.remove("table", STAFF);
    lake.rerun(0).await;
    lake.unity.rename_table(PEOPLE, STAFF);
    assert_eq!(lake.changes_of(&lake.rerun(0).await).await, ["RENAMED table c.s.staff"]);
    assert_eq!(lake.names().await, ["c", STAFF]);
    assert_eq!(lake.label_of(STAFF).await, PEOPLE);
}
