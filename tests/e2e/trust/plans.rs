//! A dry run's plan is the diff of the run that follows it.

use serde_json::{Value, json};
use tarn_test_support::{Export, unity::Flavor};

use super::counts;
use crate::discovery::{FLAVORS, Lake, assert_says, file, items, sorted, text, word};

/// Each diff without what only a stored change has, sorted.
fn comparable(diffs: &Value) -> Vec<String> {
    sorted(items(diffs).iter().map(|diff| {
        let change = ["type", "kind", "previous_full_name", "full_name"].map(|key| &diff["change"][key]);
        json!([change, diff["differences"], diff["breaking"], diff["downstream"]]).to_string()
    }))
}

impl Lake {
    async fn all_that_is_stored(&self) -> (Export, Vec<Value>) {
        let mut lists = Vec::new();
        for noun in ["catalog", "change", "connection", "ingestion", "run"] {
            lists.push(self.tarn.json(&format!("{noun} list")).await);
        }
        (self.tarn.export().await, lists)
    }

    async fn dry_run(&self, settings: &[&str], status: i32) -> Value {
        let (before, yaml) = (self.all_that_is_stored().await, file("lake", &self.unity, settings));
        let preview = self.tarn.ingest_with(&yaml, &["--dry-run", "-o", "json"]).await.exits(status).json();
        assert_eq!(self.all_that_is_stored().await, before);
        preview
    }

    /// Makes a dry run and then a run, which must agree. Returns the plan.
    async fn plan_and_run(&self, settings: &[&str], status: i32) -> Vec<Value> {
        let preview = self.dry_run(settings, status).await;
        let run = self.ingest(settings, status).await;
        assert_eq!(comparable(&preview["plan"]), comparable(&self.on_run("diff", &run).await));
        assert_eq!(preview["summary"]["counts"], run["counts"]);
        items(&preview["plan"]).to_vec()
    }

    fn add_view(&self, view: &str, column: &str, table: &str) {
        self.unity.table(view, &[(column, "int")]);
        self.unity.view(view, &format!("SELECT {column} FROM {table}"));
    }
}

#[tokio::test]
async fn a_first_run_and_an_idle_run_are_planned() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.s.a", "c.s.b", "d.s.a"]).await;
        assert_eq!(lake.plan_and_run(&[], 0).await.len(), 7);
        assert_eq!(lake.plan_and_run(&[], 0).await.len(), 0);
    }
}

#[tokio::test]
async fn every_type_of_change_is_planned_as_it_then_happens() {
    for flavor in FLAVORS {
        let lake = Lake::with_tables(flavor, &["c.gone.t", "gone.s.t"]).await;
        let unity = &lake.unity;
        for name in "same dropped returning excluded rebuilt people moved left right".split(' ') {
            lake.add(&format!("c.s.{name}"));
        }
        unity.table("c.s.altered", &[("id", "bigint"), ("note", "int")]);
        lake.add_view("c.s.notes", "note", "c.s.altered");
        lake.add_view("c.s.orphan", "id", "c.s.dropped");
        lake.rerun(0).await;
        unity.remove("table", "c.s.returning");
        lake.rerun(0).await;

        lake.add("c.s.added");
        lake.add("added.s.t");
        unity.table("c.s.returning", &[("id", "string")]);
        unity.table("c.s.altered", &[("id", "int"), ("day", "date")]);
        unity.remove("table", "c.s.dropped");
        unity.remove("schema", "c.gone");
        unity.remove("catalog", "gone");
        lake.rebuild("c.s.rebuilt");
        unity.table("c.s.rebuilt", &[("id", "bigint")]);
        unity.rename_table("c.s.people", "c.s.staff");
        unity.table("c.s.staff", &[("id", "int"), ("email", "string")]);
        lake.add("c.s.people");
        unity.rename_table("c.s.moved", "c.elsewhere.moved");
        lake.swap("c.s.left", "c.s.right");

        let plan = lake.plan_and_run(&["filter: {exclude: [excluded]}"], 0).await;
        let mut types = sorted(plan.iter().map(|diff| word(&diff["change"]["type"]).to_owned()));
        types.dedup();
        assert_eq!(types, ["ADDED", "ALTERED", "OUT_OF_SCOPE", "REMOVED", "RENAMED", "REPLACED"]);
        for (table, reader) in [("c.s.altered", "c.s.notes"), ("c.s.dropped", "c.s.orphan")] {
            let diff = plan.iter().find(|diff| diff["change"]["full_name"] == table).unwrap();
            assert_eq!([&diff["breaking"], &diff["downstream"]], [&json!(true), &json!([reader])]);
        }
    }
}

#[tokio::test]
async fn a_change_to_a_schema_or_catalog_itself_is_planned() {
    let lake = Lake::with_schemas(&[("c.s", 1)]).await;
    lake.unity.put("catalog", "c", json!({"comment": "Shop"}));
    lake.unity.put("schema", "c.s", json!({"comment": "Sales"}));
    assert_eq!(lake.plan_and_run(&[], 0).await.len(), 2);
}

#[tokio::test]
async fn a_renamed_schema_is_planned_as_moves_and_not_as_a_hold() {
    let lake = Lake::with_schemas(&[("c.old", 5)]).await;
    for number in 0..5 {
        lake.unity.rename_table(&format!("c.old.t{number}"), &format!("c.new.t{number}"));
    }
    lake.unity.remove("schema", "c.old");
    assert_eq!(lake.plan_and_run(&[], 0).await.len(), 7);
}

#[tokio::test]
async fn a_hold_is_planned() {
    let lake = Lake::with_schemas(&[("c.s", 5)]).await;
    lake.drop_numbered("c.s", 0..3);
    assert_eq!(lake.plan_and_run(&[], 3).await.len(), 0);
}

#[tokio::test]
async fn a_dry_run_leaves_no_hold_behind() {
    let lake = Lake::with_schemas(&[("c.s", 5)]).await;
    lake.drop_numbered("c.s", 0..3);
    assert_eq!(counts(&lake.dry_run(&[], 3).await["summary"], ["held"]), [3]);
    assert_eq!(counts(&lake.ingest(&["hold_removals_above: 0.9"], 0).await, ["held", "removed"]), [0, 3]);
}

#[tokio::test]
async fn the_plan_is_printed_as_the_diff_is() {
    let lake = Lake::with_tables(Flavor::OpenSource, &["c.s.t"]).await;
    lake.add_view("c.s.v", "id", "c.s.t");
    lake.rerun(0).await;
    lake.unity.table("c.s.t", &[("day", "date")]);

    let planned = lake.tarn.run("ingestion preview lake").await.exits(0).stdout;
    let run = lake.rerun(0).await;
    let diff = lake.tarn.cli(&["run", "diff", text(&run["name"])]).await.exits(0).stdout;
    assert_says(&diff, &["dropped column id int  BREAKING", "downstream: c.s.v"]);
    assert_says(&planned, &[format!("Plan:\n{diff}").as_str(), "nothing was stored"]);
}
