//! `tarn explain`: why a name is in the index, or missing from it.

use serde_json::{Value, json};
use tarn_test_support::{
    Tarn,
    unity::{FakeUnity, Fault, Flavor},
};

use crate::start;

struct Lake {
    tarn: Tarn,
    unity: FakeUnity,
}

impl Lake {
    async fn with_tables(tables: &[&str]) -> Self {
        let unity = FakeUnity::start(Flavor::OpenSource).await;
        for name in tables {
            unity.table(name, &[("id", "int")]);
        }
        Self { tarn: start().await, unity }
    }

    fn config(&self, ingestion: &str, more: &str) -> String {
        let host = self.unity.url();
        format!("name: {ingestion}\nruns:\n  - unitycatalog: {{host: \"{host}\", max_retries: 0, {more}}}\n")
    }

    /// Returns the run, which must end with this exit status.
    async fn ingest(&self, more: &str, status: i32) -> Value {
        self.tarn.ingest(&self.config("lake", more), status).await
    }

    async fn save(&self, verb: &str, more: &str) {
        std::fs::write(self.tarn.setup.files().join("saved.yaml"), self.config("lake", more)).unwrap();
        self.tarn.run(&format!("ingestion {verb} -c saved.yaml")).await.exits(0);
    }

    fn spoil_tables_of(&self, schema: &'static str, fault: Fault) {
        self.unity.intercept(move |seen| {
            (seen.path == "tables" && seen.param("schema_name") == schema).then(|| fault.clone())
        });
    }

    /// The findings must have these types, and the last must say this. Returns them.
    async fn explains(&self, arguments: &str, types: &[&str], saying: &str) -> Vec<Value> {
        let reply = self.tarn.json(&format!("explain {arguments}")).await;
        let findings = reply["findings"].as_array().unwrap().clone();
        let words =
            findings.iter().map(|it| it["type"].as_str().unwrap().trim_start_matches("FINDING_TYPE_"));
        assert_eq!(words.collect::<Vec<_>>(), types, "{reply:#}");
        assert!(findings.last().unwrap()["message"].as_str().unwrap().contains(saying), "{reply:#}");
        findings
    }
}

#[tokio::test]
async fn what_is_there_names_the_run_that_last_confirmed_it_and_no_source_is_asked() {
    let lake = Lake::with_tables(&["c.s.t"]).await;
    lake.ingest("", 0).await;
    let last = lake.ingest("", 0).await;
    lake.unity.clear_requests();
    for name in ["c", "c.s", "c.s.t"] {
        let findings = lake.explains(name, &["CONFIRMED"], "of ingestion lake last confirmed").await;
        assert_eq!(findings[0]["run"], last["name"], "{name}");
        assert_eq!(findings[0]["ingestion"], "metalakes/default/ingestions/lake");
    }
    let shown = lake.tarn.run("explain c.s.t").await.exits(0).stdout;
    assert!(shown.starts_with("c.s.t is in the index.") && shown.contains("confirmed"), "{shown}");
    assert_eq!(lake.unity.requests().len(), 0);
}

#[tokio::test]
async fn what_never_existed_names_the_listing_that_lacked_it() {
    let lake = Lake::with_tables(&["c.s.t"]).await;
    lake.explains("c.s.t", &["NOT_COVERED"], "No catalog is registered as c").await;
    lake.save("create", "").await;
    lake.explains("c.s.t", &["NOT_READ"], "no run has looked").await;
    lake.ingest("", 0).await;
    lake.explains("c.s.nope", &["NOT_LISTED"], "had no c.s.nope").await;
    lake.explains("c.nope.t", &["NOT_LISTED"], "had no schema c.nope").await;
    lake.explains("nope.s.t", &["NOT_LISTED"], "had no catalog nope").await;
    lake.explains("s3://lake", &["NOT_COVERED"], "No ingestion lists buckets").await;
    lake.explains("c.s.t --kind function", &["NOT_LISTED"], "had no c.s.t").await;
}

#[tokio::test]
async fn the_deciding_rule_is_named() {
    let lake = Lake::with_tables(&["c.s.dw_a", "c.s.dw_a_bak", "c.s.misc", "c.tmp.dw_b", "d.s.dw_c"]).await;
    let filter = r"filter: {include: ['\.dw_'], exclude: ['_bak$', '^c\.tmp\.']}";
    lake.ingest(&format!("catalogs: [c], include_functions: false, {filter}"), 0).await;
    for (arguments, rule) in [
        ("c.s.dw_a_bak", "filter.exclude `_bak$`"),
        ("c.s.misc", "no filter.include pattern matches"),
        ("c.tmp", r"filter.exclude `^c\.tmp\.`"),
        ("c.tmp.dw_b", r"filter.exclude `^c\.tmp\.`"),
        ("d.s.dw_c", "catalogs does not name it"),
        ("c.s.dw_f --kind function", "include_functions is false"),
    ] {
        lake.explains(arguments, &["FILTERED"], rule).await;
    }
    lake.explains("c.s.dw_f", &["NOT_LISTED", "FILTERED"], "If it is a function").await;
    lake.explains("c.s", &["CONFIRMED"], "the schema").await;
}

#[tokio::test]
async fn a_run_is_not_blamed_for_what_its_own_settings_left_out() {
    let lake = Lake::with_tables(&["c.s.a", "c.s.b"]).await;
    lake.ingest("", 0).await;
    let narrowed = lake.ingest("filter: {exclude: ['b$']}", 0).await;
    let findings = lake.explains("c.s.b", &["OUT_OF_SCOPE", "FILTERED"], "`b$`").await;
    assert_eq!(findings[0]["run"], narrowed["name"]);
    lake.save("update", "").await;
    lake.explains("c.s.b", &["OUT_OF_SCOPE", "NOT_READ"], "present settings").await;
}

#[tokio::test]
async fn a_denied_or_failed_listing_is_named_with_the_reason_that_the_source_gave() {
    let lake = Lake::with_tables(&["c.a.t", "c.b.t"]).await;
    lake.spoil_tables_of("b", Fault::denied("No USE SCHEMA"));
    let denied = lake.ingest("", 3).await;
    assert_eq!(lake.explains("c.b.t", &["DENIED"], "No USE SCHEMA").await[0]["run"], denied["name"]);
    lake.explains("c.a.t", &["CONFIRMED"], "the table").await;

    lake.unity.heal();
    let good = lake.ingest("", 0).await;
    lake.spoil_tables_of("b", Fault::unavailable());
    let bad = lake.ingest("", 3).await;
    let findings = lake.explains("c.b.t", &["CONFIRMED", "FAILED"], "unavailable").await;
    assert_eq!((&findings[0]["run"], &findings[1]["run"]), (&good["name"], &bad["name"]));

    lake.unity.intercept(|_| Some(Fault::unavailable()));
    lake.ingest("", 1).await;
    lake.explains("c.a.new", &["FAILED"], "unavailable").await;
}

#[tokio::test]
async fn what_a_listing_lacks_is_missed_until_it_is_removed() {
    let lake = Lake::with_tables(&["c.s.t"]).await;
    lake.ingest("", 0).await;
    lake.ingest("", 0).await;
    let confirmed = lake.explains("c.s.t", &["CONFIRMED"], "the table").await;
    lake.spoil_tables_of("s", Fault::Json(json!({})));
    for _ in 0..2 {
        lake.ingest("", 0).await;
        assert_eq!(lake.explains("c.s.t", &["CONFIRMED", "MISSED"], "It is kept").await[0], confirmed[0]);
    }

    lake.unity.heal();
    lake.unity.remove("table", "c.s.t");
    let run = lake.ingest("", 0).await;
    assert_eq!(lake.explains("c.s.t", &["REMOVED"], "Removed by run").await[0]["run"], run["name"]);
}

#[tokio::test]
async fn a_held_removal_says_how_to_approve_it() {
    let tables = ["c.s.a", "c.s.b", "c.s.c", "c.s.d", "c.s.e", "c.s.stays"];
    for (kind, gone) in [("table", &tables[..5]), ("schema", &["c.s"][..])] {
        let lake = Lake::with_tables(&tables).await;
        lake.ingest("", 0).await;
        for name in gone {
            lake.unity.remove(kind, name);
        }
        let run = lake.ingest("", 3).await;
        let number = run["name"].as_str().unwrap().rsplit('/').next().unwrap();
        lake.explains("c.s.a", &["CONFIRMED", "HELD"], &format!("tarn run approve {number}")).await;
    }
}

#[tokio::test]
async fn an_old_name_leads_to_the_new_one() {
    let lake = Lake::with_tables(&[]).await;
    let identity = json!({"table_id": "11111111-0000-4000-8000-000000000000"});
    lake.unity.put("table", "c.s.people", identity.clone());
    lake.ingest("", 0).await;
    lake.unity.remove("table", "c.s.people");
    lake.unity.put("table", "c.s.persons", identity);
    lake.ingest("", 0).await;
    let findings = lake.explains("c.s.people", &["RENAMED"], "is now c.s.persons").await;
    assert_eq!(findings[0]["new_full_name"], "c.s.persons");
}

#[tokio::test]
async fn a_refresh_speaks_only_for_its_own_name() {
    let lake = Lake::with_tables(&["c.s.a", "c.s.b"]).await;
    let whole = lake.ingest("", 0).await;
    let request = json!({"item": "metalakes/default/ingestions/lake", "only": "c.s.a"});
    let refresh = lake.tarn.call("RunService/StartRun", request).await.unwrap();
    lake.tarn.cli(&["run", "follow", refresh["name"].as_str().unwrap()]).await.exits(0);
    assert_eq!(lake.explains("c.s.a", &["CONFIRMED"], "the table").await[0]["run"], refresh["name"]);
    assert_eq!(lake.explains("c.s.b", &["CONFIRMED"], "the table").await[0]["run"], whole["name"]);
    assert_eq!(lake.explains("c.s.nope", &["NOT_LISTED"], "c.s.nope").await[0]["run"], whole["name"]);
}

#[tokio::test]
async fn each_ingestion_speaks_for_itself() {
    let lake = Lake::with_tables(&["c.east.t", "c.west.t"]).await;
    for side in ["east", "west"] {
        lake.tarn.ingest(&lake.config(side, &format!("filter: {{include: [{side}]}}")), 0).await;
    }
    lake.explains("c.east.t", &["CONFIRMED", "FILTERED"], "Ingestion west leaves the table out").await;
    lake.tarn.run("ingestion delete east").await.exits(0);
    lake.explains("c.east.t", &["OUT_OF_SCOPE", "FILTERED"], "Ingestion west").await;
}

#[tokio::test]
async fn declarations_and_disabled_catalogs_are_explained_and_bad_names_refused() {
    let lake = Lake::with_tables(&["c.s.t"]).await;
    lake.ingest("", 0).await;
    lake.tarn.run("asset declare c.s.planned").await.exits(0);
    lake.explains("c.s.planned", &["DECLARED", "NOT_LISTED"], "had no c.s.planned").await;
    lake.tarn.run("catalog disable c").await.exits(0);
    lake.explains("c.s.t", &["CATALOG_DISABLED"], "Catalog c is disabled").await;

    lake.tarn.run("explain c..t").await.exits(2).saying("an empty part");
    lake.tarn.cli(&["explain", &"x".repeat(4097)]).await.exits(2).saying("4096 bytes");
}
