//! Runs that can be trusted: identity, held removals, refreshes, resuming, records and plans.

mod approval;
mod holds;
mod plans;
mod real;
mod rebuilds;
mod records;
mod refresh;
mod renames;
mod resuming;

use std::ops::Range;

use serde_json::Value;
use tarn_test_support::{Tarn, unity::Flavor};

use crate::discovery::{Lake, NO_RETRIES, items, sorted, text, word};

const NOTHING: [&str; 0] = [];

impl Lake {
    /// Each table is discovered, and [labelled](label).
    async fn labelled(flavor: Flavor, tables: &[&str]) -> Self {
        let lake = Self::with_tables(flavor, tables).await;
        lake.rerun(0).await;
        for table in tables {
            label(&lake.tarn, table).await;
        }
        lake
    }

    /// Each schema is discovered with so many [numbered](Self::add_numbered) tables.
    async fn with_schemas(schemas: &[(&str, usize)]) -> Self {
        let lake = Self::with_tables(Flavor::OpenSource, &[]).await;
        for &(schema, size) in schemas {
            lake.add_numbered(schema, 0..size);
        }
        lake.rerun(0).await;
        lake
    }

    async fn rerun(&self, status: i32) -> Value {
        self.ingest(&[NO_RETRIES], status).await
    }

    /// Runs a verb of `tarn run` that starts a run, and returns that run.
    async fn run_verb(&self, line: &str, status: i32) -> Value {
        self.tarn.run(&format!("run {line} -o json")).await.exits(status).json()
    }

    async fn approve(&self, run: &Value, status: i32) -> Value {
        self.run_verb(&format!("approve {}", text(&run["name"])), status).await
    }

    fn add(&self, table: &str) {
        self.unity.table(table, &[("id", "int")]);
    }

    /// The same name and columns, and a new native id.
    fn rebuild(&self, table: &str) {
        self.unity.remove("table", table);
        self.add(table);
    }

    fn swap(&self, left: &str, right: &str) {
        let aside = format!("{left}_aside");
        self.unity.rename_table(left, &aside);
        self.unity.rename_table(right, left);
        self.unity.rename_table(&aside, right);
    }

    /// Their names are `t0`, `t1` and so on.
    fn add_numbered(&self, schema: &str, numbers: Range<usize>) {
        numbers.for_each(|number| self.add(&format!("{schema}.t{number}")));
    }

    fn drop_numbered(&self, schema: &str, numbers: Range<usize>) {
        numbers.for_each(|number| self.unity.remove("table", &format!("{schema}.t{number}")));
    }

    /// How many assets the index has in a schema or catalog.
    async fn size_of(&self, parent: &str) -> usize {
        let prefix = format!("{parent}.");
        self.names().await.iter().filter(|name| name.starts_with(&prefix)).count()
    }

    /// A run's held scopes as `LEVEL TARGET`, sorted.
    async fn holds_of(&self, run: &Value) -> Vec<String> {
        let problems = self.on_run("scopes --problems", run).await;
        let held = items(&problems).iter().filter(|scope| word(&scope["outcome"]) == "HELD");
        sorted(held.map(|scope| format!("{} {}", word(&scope["level"]), text(&scope["target"]))))
    }

    async fn label_of(&self, name: &str) -> String {
        label_of(&self.tarn, name).await
    }
}

/// Describes an asset with its present name, which later tells which asset is which.
async fn label(tarn: &Tarn, name: &str) {
    tarn.cli(&["annotation", "set", name, name]).await.exits(0);
}

async fn label_of(tarn: &Tarn, name: &str) -> String {
    text(&tarn.json(&format!("annotation get {name}")).await["description"]).to_owned()
}

/// The edges of an asset's lineage as `FROM -> TO`, sorted.
async fn edges(tarn: &Tarn, name: &str) -> Vec<String> {
    let lineage = tarn.json(&format!("lineage {name}")).await;
    let line =
        |edge: &Value| format!("{} -> {}", text(&edge["from"]["full_name"]), text(&edge["to"]["full_name"]));
    sorted(items(&lineage["edges"]).iter().map(line))
}

#[track_caller]
fn counts<const N: usize>(run: &Value, keys: [&str; N]) -> [usize; N] {
    keys.map(|key| text(&run["counts"][key]).parse().unwrap())
}
