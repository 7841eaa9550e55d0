//! A run whose server is killed goes on from its completed scopes.

use serde_json::{Value, json};
use tarn_test_support::unity::{FakeUnity, Fault, Flavor};

use super::{counts, label};
use crate::{
    discovery::{FLAVORS, Lake, NO_RETRIES, file, items, lists_tables, sorted, unity_with},
    eventually, setup,
};

const SHORT_LEASE: [&str; 2] = ["--lease-seconds", "2"];
/// Tables, volumes, functions and models.
const SCOPES_A_SCHEMA: usize = 4;

impl Lake {
    async fn with_short_lease(flavor: Flavor, tables: &[&str]) -> Self {
        Self { tarn: setup().await.start(&SHORT_LEASE).await, unity: unity_with(flavor, tables).await }
    }

    /// Starts a run that never gets the tables of `c.slow`, and waits until it is done with `c.quick`.
    async fn half_done(&self, fault_in_quick: Option<Fault>) -> Value {
        self.unity.intercept(move |seen| match (seen.path.as_str(), seen.param("schema_name")) {
            ("tables", "slow") => Some(Fault::Stall),
            ("tables", "quick") => fault_in_quick.clone(),
            _ => None,
        });
        let run = self.begin("lake").await;
        eventually("the scopes of c.quick are saved", async || {
            let scopes = self.on_run("scopes", &run).await;
            items(&scopes).iter().filter(|scope| scope["target"] == "c.quick").count() == SCOPES_A_SCHEMA
        })
        .await;
        run
    }

    /// Sends SIGKILL, and starts another server. The source then has no fault but what `meanwhile` sets.
    async fn kill_and_replace(self, meanwhile: fn(&FakeUnity)) -> Self {
        let Self { tarn, unity } = self;
        let setup = tarn.setup.clone();
        drop(tarn);
        unity.heal();
        unity.clear_requests();
        meanwhile(&unity);
        Self { tarn: setup.start(&SHORT_LEASE).await, unity }
    }
}

#[tokio::test]
async fn completed_schemas_are_not_listed_again_and_each_asset_is_counted_once() {
    let tables = ["c.quick.a", "c.quick.b", "c.quick.tmp", "c.slow.a", "c.slow.broken"];
    let lake = Lake::with_short_lease(Flavor::Databricks, &tables).await;
    lake.save("lake", &[NO_RETRIES, "filter: {exclude: [tmp]}"]).await;
    let run = lake.half_done(None).await;
    let started = lake.on_run("get", &run).await["start_time"].clone();
    let spoil = |unity: &FakeUnity| {
        unity.intercept(|seen| (seen.path == "tables/c.slow.broken").then(Fault::unavailable));
    };
    let lake = lake.kill_and_replace(spoil).await;

    let run = lake.follow(&run, 3).await;
    assert_eq!(lake.asked(|seen| seen.param("schema_name") == "quick" || seen.path.contains("c.quick.")), 0);
    assert_eq!(lake.asked(|seen| lists_tables(seen, "slow")), 1);
    assert_eq!([&run["attempt"], &run["start_time"], &run["warnings"]], [&json!(2), &started, &json!([])]);
    assert_eq!(counts(&run, ["found", "stored", "filtered", "failed"]), [6, 4, 1, 1]);
    assert_eq!(counts(&run, ["added", "updated", "unchanged"]).iter().sum::<usize>(), 4);
    assert_eq!(lake.names().await, ["c", "c.quick.a", "c.quick.b", "c.slow.a"]);

    let scopes = lake.on_run("scopes", &run).await;
    let mut listings = sorted(items(&scopes).iter().map(|it| format!("{} {}", it["target"], it["kinds"])));
    listings.dedup();
    assert_eq!([items(&scopes).len(), listings.len()], [2 + 2 * SCOPES_A_SCHEMA; 2]);
    assert_eq!(run["scopes"]["complete"], listings.len().to_string());
}

#[tokio::test]
async fn a_scope_that_had_failed_is_tried_again() {
    let lake = Lake::with_short_lease(Flavor::OpenSource, &["c.quick.t", "c.slow.t"]).await;
    lake.save("lake", &[NO_RETRIES]).await;
    let run = lake.half_done(Some(Fault::unavailable())).await;
    let lake = lake.kill_and_replace(|_| {}).await;
    assert_eq!(lake.follow(&run, 0).await["scopes"]["failed"], "0");
    assert_eq!(lake.names().await, ["c", "c.quick.t", "c.slow.t"]);
}

#[tokio::test]
async fn what_a_completed_scope_lacked_is_still_removed_or_followed() {
    for flavor in FLAVORS {
        let tables = ["c.quick.dropped", "c.quick.moved", "c.quick.stays", "c.slow.t"];
        let lake = Lake::with_short_lease(flavor, &tables).await;
        lake.rerun(0).await;
        label(&lake.tarn, "c.quick.moved").await;
        lake.unity.remove("table", "c.quick.dropped");
        lake.unity.rename_table("c.quick.moved", "c.slow.moved");
        let run = lake.half_done(None).await;
        let lake = lake.kill_and_replace(|_| {}).await;

        let run = lake.follow(&run, 0).await;
        assert_eq!(lake.asked(|seen| lists_tables(seen, "quick")), 0);
        assert_eq!(
            lake.changes_of(&run).await,
            ["REMOVED table c.quick.dropped", "RENAMED table c.slow.moved"]
        );
        assert_eq!(lake.label_of("c.slow.moved").await, "c.quick.moved");
    }
}

#[tokio::test]
async fn what_the_first_attempt_added_does_not_make_a_mass_removal_look_small() {
    let lake = Lake::with_short_lease(Flavor::OpenSource, &["c.slow.t"]).await;
    lake.add_numbered("c.quick", 0..5);
    lake.rerun(0).await;
    lake.drop_numbered("c.quick", 0..5);
    lake.add_numbered("c.quick", 5..15);
    let run = lake.half_done(None).await;
    let lake = lake.kill_and_replace(|_| {}).await;
    assert_eq!(counts(&lake.follow(&run, 3).await, ["held", "removed"]), [5, 0]);
}

#[tokio::test]
async fn a_run_whose_settings_changed_meanwhile_reads_everything_under_the_new_ones() {
    let lake = Lake::with_short_lease(Flavor::OpenSource, &["c.quick.t", "c.slow.t"]).await;
    lake.save("lake", &["tags: [old]"]).await;
    let run = lake.half_done(None).await;
    std::fs::write(lake.tarn.setup.files().join("new.yaml"), file("lake", &lake.unity, &["tags: [new]"]))
        .unwrap();
    lake.tarn.run("ingestion update -c new.yaml").await.exits(0);
    let lake = lake.kill_and_replace(|_| {}).await;

    assert_eq!(lake.follow(&run, 0).await["sources"][0]["tags"], json!(["new"]));
    let export = lake.tarn.export().await;
    for table in ["c.quick.t", "c.slow.t"] {
        assert_eq!(export.asset(table)["tags"], json!(["new"]), "{table}");
    }
}
