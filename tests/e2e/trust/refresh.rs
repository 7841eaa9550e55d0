//! `tarn run refresh`.

use serde_json::Value;
use tarn_test_support::unity::{Fault, Flavor};

use super::{NOTHING, counts};
use crate::discovery::{FLAVORS, Lake, items, lists_tables, sorted};

impl Lake {
    async fn refresh(&self, arguments: &str, status: i32) -> Value {
        self.unity.clear_requests();
        self.run_verb(&format!("refresh {arguments}"), status).await
    }

    /// The schemas whose tables were listed, once for each request.
    fn listed_schemas(&self) -> Vec<String> {
        let listings = self.unity.requests().into_iter().filter(|seen| seen.path == "tables");
        sorted(listings.map(|seen| format!("{}.{}", seen.param("catalog_name"), seen.param("schema_name"))))
    }
}

/// Since the last run, each schema has had a table altered, one dropped and one added.
async fn outdated(flavor: Flavor) -> Lake {
    let (lake, schemas) = (Lake::with_tables(flavor, &[]).await, ["c.other", "c.s", "d.s"]);
    for schema in schemas {
        lake.add_numbered(schema, 0..3);
    }
    lake.rerun(0).await;
    for schema in schemas {
        lake.unity.table(&format!("{schema}.t0"), &[("id", "bigint")]);
        lake.drop_numbered(schema, 1..2);
        lake.add_numbered(schema, 3..4);
    }
    lake
}

fn changes_in(schemas: &[&str]) -> Vec<String> {
    sorted(schemas.iter().flat_map(|schema| {
        [("ALTERED", 0), ("REMOVED", 1), ("ADDED", 3)]
            .map(|(what, number)| format!("{what} table {schema}.t{number}"))
    }))
}

#[tokio::test]
async fn a_table_is_refreshed_with_one_get_and_no_listing_of_its_schema() {
    for flavor in FLAVORS {
        let lake = outdated(flavor).await;
        for (table, change) in [("c.s.t0", "ALTERED"), ("c.s.t3", "ADDED")] {
            let run = lake.refresh(table, 0).await;
            assert_eq!(run["only"], table);
            assert_eq!(lake.changes_of(&run).await, [format!("{change} table {table}")]);
            assert_eq!(lake.asked(|seen| seen.path.starts_with("tables/")), 1);
            assert_eq!(lake.asked(|seen| !seen.param("schema_name").is_empty()), 0);
            assert_eq!(lake.asked(|seen| seen.param("catalog_name") == "d"), 0);
        }
        assert_eq!(lake.changes_of(&lake.refresh("c.s.t1", 0).await).await, ["REMOVED table c.s.t1"]);
        assert_eq!(lake.changes_of(&lake.rerun(0).await).await, changes_in(&["c.other", "d.s"]));
    }
}

#[tokio::test]
async fn a_schema_is_refreshed_alone() {
    for flavor in FLAVORS {
        let lake = outdated(flavor).await;
        lake.unity.remove("schema", "c.other");
        assert_eq!(lake.changes_of(&lake.refresh("c.s", 0).await).await, changes_in(&["c.s"]));
        assert_eq!(lake.listed_schemas(), ["c.s"]);
        assert_eq!(lake.asked(|seen| seen.path == "schemas"), 1);
    }
}

#[tokio::test]
async fn a_catalog_is_refreshed_alone() {
    for flavor in FLAVORS {
        let lake = outdated(flavor).await;
        lake.add("e.s.t");
        assert_eq!(lake.changes_of(&lake.refresh("c", 0).await).await, changes_in(&["c.other", "c.s"]));
        assert_eq!(lake.listed_schemas(), ["c.other", "c.s"]);
        assert_eq!(lake.asked(|seen| seen.path == "schemas"), 1);

        lake.unity.remove("catalog", "d");
        assert_eq!(lake.changes_of(&lake.refresh("c", 0).await).await, NOTHING);
    }
}

#[tokio::test]
async fn a_refresh_follows_a_rename_from_either_name() {
    for name in ["c.s.people", "c.s.staff"] {
        let lake = Lake::labelled(Flavor::Databricks, &["c.s.people", "c.s.dropped"]).await;
        lake.unity.rename_table("c.s.people", "c.s.staff");
        lake.unity.remove("table", "c.s.dropped");
        assert_eq!(
            lake.changes_of(&lake.refresh(name, 0).await).await,
            ["RENAMED table c.s.staff"],
            "{name}"
        );
        assert_eq!(lake.label_of("c.s.staff").await, "c.s.people");
    }
}

#[tokio::test]
async fn a_refresh_tells_a_rebuild_from_a_new_table_under_an_old_name() {
    let lake = Lake::labelled(Flavor::OpenSource, &["c.s.people", "c.s.orders"]).await;
    lake.rebuild("c.s.orders");
    lake.unity.rename_table("c.s.people", "c.s.staff");
    lake.add("c.s.people");
    assert_eq!(lake.changes_of(&lake.refresh("c.s.orders", 0).await).await, ["REPLACED table c.s.orders"]);
    lake.refresh("c.s.people", 0).await;
    assert_eq!([lake.label_of("c.s.staff").await, lake.label_of("c.s.people").await], ["c.s.people", ""]);
}

#[tokio::test]
async fn a_refresh_that_cannot_read_removes_nothing() {
    let lake = outdated(Flavor::OpenSource).await;
    lake.unity.intercept(|seen| seen.path.starts_with("tables").then(Fault::unavailable));
    for name in ["c.s.t1", "c.s"] {
        assert_eq!(lake.changes_of(&lake.refresh(name, 3).await).await, NOTHING);
    }
}

#[tokio::test]
async fn a_refresh_holds_a_mass_removal_and_its_approval_reads_no_more_than_it_did() {
    let lake = Lake::with_schemas(&[("c.s", 5), ("c.other", 5)]).await;
    lake.drop_numbered("c.s", 0..3);
    let held = lake.refresh("c.s", 3).await;
    assert_eq!(counts(&lake.refresh("c.s.t0", 3).await, ["held", "removed"]), [1, 0]);
    assert_eq!(counts(&lake.approve(&held, 0).await, ["held", "removed"]), [0, 3]);
    assert_eq!(lake.asked(|seen| lists_tables(seen, "other")), 0);
}

#[tokio::test]
async fn a_refresh_goes_through_the_ingestion_that_covers_the_name_and_obeys_its_filter() {
    let lake = Lake::with_tables(Flavor::OpenSource, &["c.east.t", "c.west.t"]).await;
    lake.ingest_as("east", &["filter: {include: [east]}"], 0).await;
    lake.ingest_as("west", &["filter: {include: [west]}"], 0).await;
    lake.add("c.west.new");

    let run = lake.refresh("c.west.new --ingestion east", 0).await;
    assert_eq!(run["item"], "metalakes/default/ingestions/east");
    assert_eq!(lake.changes_of(&run).await, NOTHING);
    let run = lake.refresh("c.west.new", 0).await;
    assert_eq!(run["item"], "metalakes/default/ingestions/west");
    assert_eq!(lake.changes_of(&run).await, ["ADDED table c.west.new"]);
}

#[tokio::test]
async fn a_name_that_cannot_be_refreshed_is_refused_before_a_run_starts() {
    let lake = Lake::with_schemas(&[("c.s", 1)]).await;
    lake.save("unused", &[]).await;
    let tarn = &lake.tarn;
    tarn.run("run refresh nowhere.s.t").await.exits(1).saying("catalog nowhere does not exist");
    tarn.run("run refresh c.s --ingestion nobody").await.exits(1).saying("nobody does not exist");
    tarn.run("run refresh c.s --ingestion unused").await.exits(1).saying("before a whole run");
    tarn.cli(&["run", "refresh", ""]).await.exits(2).saying("name the catalog");
    tarn.run("catalog disable c").await.exits(0);
    tarn.run("run refresh c.s").await.exits(1).saying("disabled");
    assert_eq!(items(&tarn.json("run list").await).len(), 1);
}
