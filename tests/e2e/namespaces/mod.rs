//! Metalakes, connections, catalogs, and live calls on what they hold.

mod catalogs;
mod changes;
mod connections;
mod disabling;
mod dropping;
mod edits;
mod metalakes;
mod models;
mod outages;
mod paging;
mod sqlite;
mod unity;

use serde_json::Value;
use tarn_test_support::{
    Tarn,
    unity::{FakeUnity, Flavor},
};

use crate::start;

const DEFAULT: &str = "metalakes/default";
const SHOP: &str = "metalakes/default/catalogs/shop";
const SALES: &str = "metalakes/default/catalogs/shop/schemas/sales";
const ORDERS: &str = "metalakes/default/catalogs/shop/schemas/sales/tables/orders";

/// An ingestion of the catalog that [`shop`] registers.
const INGEST_SHOP: &str = "runs: [{catalog: {name: shop}}]";

async fn seeded(flavor: Flavor) -> FakeUnity {
    let unity = FakeUnity::start(flavor).await;
    unity.seed_shop();
    unity
}

/// The flags that lead to a fake. Without retries, a fault shows at once.
fn settings_for(unity: &FakeUnity) -> String {
    format!("--provider unitycatalog -p host={} -p max_retries=0", unity.url())
}

/// A server on which the sample estate's catalog `shop` is registered.
async fn shop_on(flavor: Flavor) -> (Tarn, FakeUnity) {
    let (tarn, unity) = (start().await, seeded(flavor).await);
    tarn.json(&format!("catalog create shop {}", settings_for(&unity))).await;
    (tarn, unity)
}

async fn shop() -> (Tarn, FakeUnity) {
    shop_on(Flavor::OpenSource).await
}

/// Runs commands that must succeed.
async fn run_all(tarn: &Tarn, lines: &[&str]) {
    for line in lines {
        tarn.run(line).await.exits(0);
    }
}

/// One text field of each element of a list.
#[track_caller]
fn each(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|element| element[field].as_str().unwrap().to_owned()).collect()
}

/// The last part of the name of all that a command lists, sorted.
async fn listed(tarn: &Tarn, line: &str) -> Vec<String> {
    let mut names = short_names(&tarn.json(line).await);
    names.sort();
    names
}

fn short_names(list: &Value) -> Vec<String> {
    each(list, "name").iter().map(|name| name.rsplit('/').next().unwrap().to_owned()).collect()
}

/// The reason for which a call is refused, or `OK`.
async fn outcome(tarn: &Tarn, method: &str, request: Value) -> String {
    tarn.call(method, request).await.map_or_else(|refusal| refusal.reason, |_| "OK".to_owned())
}
