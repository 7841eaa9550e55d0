//! Discovery of a Unity Catalog server, from `ingest.yaml` to the export.

mod credentials;
mod export;
mod faults;
mod filters;
mod lineage;
mod mistakes;
mod names;
mod official_clients;
mod removal;
mod reruns;
mod runs;
mod settings;

use serde_json::Value;
use tarn_test_support::{
    Tarn,
    unity::{FakeUnity, Fault, Flavor, Seen},
};

use crate::{eventually, start};

pub(crate) const FLAVORS: [Flavor; 2] = [Flavor::OpenSource, Flavor::Databricks];

/// Every asset of `seed_shop` that is discovered by default.
const SHOP: [&str; 14] = [
    "analytics",
    "analytics.reports.refunds",
    "analytics.reports.revenue",
    "shop",
    "shop.ml.churn",
    "shop.ml.jitter",
    "shop.sales.add_tax",
    "shop.sales.big_orders",
    "shop.sales.customers",
    "shop.sales.invoices",
    "shop.sales.order_lines",
    "shop.sales.order_totals",
    "shop.sales.orders",
    "shop.sales.returns",
];

/// Lets a run outlast [`Lake::hold`].
pub(crate) const PATIENT: &str = "max_retries: 10";
pub(crate) const NO_RETRIES: &str = "max_retries: 0";

/// A server, and a source for it to discover. The usual ingestion is called `lake`.
pub(crate) struct Lake {
    pub tarn: Tarn,
    pub unity: FakeUnity,
}

impl Lake {
    pub(crate) async fn with_tables(flavor: Flavor, full_names: &[&str]) -> Self {
        // Shown only if the test fails.
        eprintln!("flavor: {flavor:?}");
        Self { tarn: start().await, unity: unity_with(flavor, full_names).await }
    }

    async fn shop(flavor: Flavor) -> Self {
        let lake = Self::with_tables(flavor, &[]).await;
        lake.unity.seed_shop();
        lake
    }

    /// Returns the run, which must end with this exit status.
    pub(crate) async fn ingest(&self, settings: &[&str], status: i32) -> Value {
        self.ingest_as("lake", settings, status).await
    }

    pub(crate) async fn ingest_as(&self, ingestion: &str, settings: &[&str], status: i32) -> Value {
        self.tarn.ingest(&file(ingestion, &self.unity, settings), status).await
    }

    /// Saves a new ingestion without running it.
    pub(crate) async fn save(&self, ingestion: &str, settings: &[&str]) {
        let path = self.tarn.setup.files().join("saved.yaml");
        std::fs::write(path, file(ingestion, &self.unity, settings)).unwrap();
        self.tarn.run("ingestion create -c saved.yaml").await.exits(0);
    }

    /// Starts a run, and does not wait for it.
    pub(crate) async fn begin(&self, ingestion: &str) -> Value {
        self.tarn.json(&format!("run start {ingestion} --detach")).await
    }

    /// Starts a run of `lake`, and returns once its listing of a schema's tables has met `fault`.
    async fn begin_until(&self, schema: &'static str, fault: Fault) -> Value {
        self.unity.clear_requests();
        self.spoil_tables_of(schema, fault);
        let run = self.begin("lake").await;
        eventually("the tables are asked for", async || self.asked(|seen| lists_tables(seen, schema)) > 0)
            .await;
        run
    }

    /// Starts a [`PATIENT`] run, which keeps asking for a schema's tables until the source is healed.
    pub(crate) async fn hold(&self, schema: &'static str) -> Value {
        self.begin_until(schema, Fault::unavailable()).await
    }

    pub(crate) async fn follow(&self, run: &Value, status: i32) -> Value {
        self.tarn.run(&format!("run follow {} -o json", text(&run["name"]))).await.exits(status).json()
    }

    pub(crate) async fn on_run(&self, verb: &str, run: &Value) -> Value {
        self.tarn.json(&format!("run {verb} {}", text(&run["name"]))).await
    }

    pub(crate) async fn names(&self) -> Vec<String> {
        self.tarn.export().await.names()
    }

    /// The one scope that was not read in full, as `OUTCOME TARGET: REASON`.
    async fn only_problem(&self, run: &Value) -> String {
        let problems = self.on_run("scopes --problems", run).await;
        let [scope] = items(&problems) else { panic!("expected one problem: {problems:#}") };
        format!("{} {}: {}", word(&scope["outcome"]), text(&scope["target"]), text(&scope["reason"]))
    }

    /// What a run added to the change log, as `TYPE KIND NAME`, sorted.
    pub(crate) async fn changes_of(&self, run: &Value) -> Vec<String> {
        let log = self.tarn.json("change list").await;
        let own = items(&log).iter().filter(|change| change["run"] == run["name"]);
        sorted(
            own.map(|it| format!("{} {} {}", word(&it["type"]), text(&it["kind"]), text(&it["full_name"]))),
        )
    }

    pub(crate) fn spoil_tables_of(&self, schema: &'static str, fault: Fault) {
        self.unity.intercept(move |seen| lists_tables(seen, schema).then(|| fault.clone()));
    }

    pub(crate) fn spoil_path(&self, path: &'static str, fault: Fault) {
        self.unity.intercept(move |seen| (seen.path == path).then(|| fault.clone()));
    }

    /// How many such requests the source has had.
    pub(crate) fn asked(&self, is_such: impl Fn(&Seen) -> bool) -> usize {
        self.unity.requests().into_iter().filter(is_such).count()
    }
}

pub(crate) async fn unity_with(flavor: Flavor, tables: &[&str]) -> FakeUnity {
    let unity = FakeUnity::start(flavor).await;
    for full_name in tables {
        unity.table(full_name, &[("id", "int")]);
    }
    unity
}

/// An ingestion of one source, with a line for each setting. The first setting is on line 5.
pub(crate) fn file(ingestion: &str, unity: &FakeUnity, settings: &[&str]) -> String {
    let (host, settings) = (unity.url(), settings.join("\n      "));
    format!("name: {ingestion}\nruns:\n  - unitycatalog:\n      host: {host}\n      {settings}\n")
}

pub(crate) fn lists_tables(seen: &Seen, schema: &str) -> bool {
    seen.path == "tables" && seen.param("schema_name") == schema
}

/// A run's asset counts, without those that are zero.
fn tally(run: &Value) -> String {
    let keys = "found stored filtered failed added updated unchanged removed out_of_scope".split(' ');
    let counts = keys.map(|key| (key, text(&run["counts"][key]))).filter(|(_, count)| *count != "0");
    counts.map(|(key, count)| format!("{key} {count}")).collect::<Vec<_>>().join(", ")
}

#[track_caller]
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// An enum's value without the two words that name its type.
pub(crate) fn word(value: &Value) -> &str {
    text(value).splitn(3, '_').last().unwrap()
}

pub(crate) fn sorted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = lines.collect();
    lines.sort();
    lines
}

#[track_caller]
pub(crate) fn assert_says(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(*part), "expected {part:?} in {message:?}");
    }
}
