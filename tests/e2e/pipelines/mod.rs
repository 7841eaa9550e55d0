//! Pipelines that land in managed Delta tables. `destinations` has those in other databases.

mod access;
mod deleting;
mod editing;
mod finding;
mod generating;
mod loading;
mod registered;

use std::fs;

use tarn_test_support::{Output, Tarn};

fn resource(pipeline: &str) -> String {
    format!("metalakes/default/pipelines/{pipeline}")
}

fn save(tarn: &Tarn, file: &str, content: &str) {
    fs::write(tarn.setup.files().join(file), content).unwrap();
}

async fn load(tarn: &Tarn, pipeline: &str, csv: &str) -> Output {
    save(tarn, "rows.csv", csv);
    tarn.run(&format!("pipeline load rows.csv --name {pipeline} -o json")).await
}

/// A table as CSV, in order of its first column.
async fn rows(tarn: &Tarn, table: &str) -> String {
    tarn.cli(&["sql", &format!("SELECT * FROM {table} ORDER BY 1"), "--format", "csv"]).await.exits(0).stdout
}
