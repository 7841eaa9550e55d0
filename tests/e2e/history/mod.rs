//! Run diffs, an asset's history, and the change stream.

mod assets;
mod diffs;
mod pruning;
mod stream;

use futures::TryStreamExt;
use serde_json::json;
use tarn_proto::{AssetDiff, Change, Difference};
use tarn_test_support::{
    RealServer, Tarn,
    unity::{FakeUnity, Flavor},
};

use crate::start;

const ORDERS: &str = "shop.sales.orders";

/// A server, and a source that at first holds only `ORDERS`.
struct Shop {
    tarn: Tarn,
    unity: FakeUnity,
}

impl Shop {
    async fn with_orders(columns: &[(&str, &str)]) -> Self {
        let unity = FakeUnity::start(Flavor::OpenSource).await;
        unity.table(ORDERS, columns);
        Self { tarn: start().await, unity }
    }

    fn file(&self) -> String {
        format!("name: lake\nruns:\n- unitycatalog:\n    host: {}\n    max_retries: 0\n", self.unity.url())
    }

    /// Returns the run's resource name.
    async fn ingest(&self) -> String {
        ingest(&self.tarn, &self.file()).await
    }

    async fn ingest_and_diff(&self) -> Vec<AssetDiff> {
        diff(&self.tarn, &self.ingest().await).await
    }

    fn view(&self, full_name: &str, column: &str, from: &str) {
        self.unity.table(full_name, &[(column, "string")]);
        self.unity.view(full_name, &format!("SELECT {column} FROM {from}"));
    }

    /// Puts a table with one column, `id`, and this native id in place of the one called `old`.
    fn recreate(&self, old: &str, new: &str, native_id: &str) {
        self.unity.remove("table", old);
        self.unity.table(new, &[("id", "int")]);
        self.unity.put("table", new, json!({"table_id": native_id}));
    }
}

async fn ingest(tarn: &Tarn, yaml: &str) -> String {
    tarn.ingest(yaml, 0).await["name"].as_str().unwrap().to_owned()
}

async fn diff(tarn: &Tarn, run: &str) -> Vec<AssetDiff> {
    tarn.client().diff_run(run).try_collect().await.unwrap()
}

async fn log(tarn: &Tarn) -> Vec<Change> {
    tarn.client().list_changes(0).try_collect().await.unwrap()
}

async fn new_postgres_database() -> String {
    RealServer::shared("postgres").new_database().await
}

fn change(diff: &AssetDiff) -> &Change {
    diff.change.as_ref().unwrap()
}

#[track_caller]
fn about<'a>(diffs: &'a [AssetDiff], full_name: &str) -> &'a AssetDiff {
    let found = diffs.iter().find(|diff| change(diff).full_name == full_name);
    found.unwrap_or_else(|| panic!("nothing about {full_name} in {diffs:#?}"))
}

/// Each as `TYPE PATH ATTRIBUTE BEFORE > AFTER`, with `!` after one that is breaking.
fn differences(diff: &AssetDiff) -> Vec<String> {
    let line = |it: &Difference| {
        let (path, mark) = (it.column_path.join("."), if it.breaking { "!" } else { "" });
        let line = format!("{:?} {path} {} {} > {} {mark}", it.r#type(), it.attribute, it.before, it.after);
        line.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    diff.differences.iter().map(line).collect()
}

fn types(diffs: &[AssetDiff]) -> Vec<String> {
    diffs.iter().map(|diff| format!("{:?}", change(diff).r#type())).collect()
}
