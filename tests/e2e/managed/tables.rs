use std::{fs, path::PathBuf};

use serde_json::json;
use tarn_test_support::Tarn;

use super::{DEFAULT, add_flow, changes_to, new_flow, run_all};
use crate::{eventually, start_with_worker};

const READS_ORDERS: &str = "nodes:
  - {id: orders, read: orders}
  - {id: out, inputs: [orders], write: {table: copy, mode: overwrite}}
";

/// Returns the table's folder.
async fn register(tarn: &Tarn, name: &str) -> PathBuf {
    fs::write(tarn.setup.files().join("rows.csv"), "id,amount\n1,5\n").unwrap();
    tarn.run(&format!("table register rows.csv {name}")).await.exits(0);
    let folder = folder_of(tarn, name).await;
    assert!(folder.join("_delta_log").is_dir(), "{folder:?}");
    folder
}

async fn folder_of(tarn: &Tarn, name: &str) -> PathBuf {
    let asset = tarn.json(&format!("asset get {name}")).await;
    asset["storage_location"].as_str().unwrap().trim_start_matches("file://").into()
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_table_that_flows_read_goes_only_with_force() {
    let tarn = start_with_worker().await;
    let folder = register(&tarn, "orders").await;
    tarn.run("table write orders rows.csv --mode append").await.exits(0);
    let changes = changes_to(&tarn, "table", "General.default.orders").await;
    assert_eq!(changes.last().unwrap(), "WRITTEN");
    assert!(!changes.contains(&"ALTERED".to_owned()), "{changes:?}");

    add_flow(&tarn, DEFAULT, "orders").await;
    assert_eq!(tarn.json("asset get orders").await["kind"], "ASSET_KIND_TABLE");
    for name in ["hush", "open"] {
        tarn.call("FlowService/CreateFlow", new_flow(DEFAULT, name, READS_ORDERS)).await.unwrap();
    }
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA", "General").await;
    ann.grant("VIEW_RUNS", "flow:open").await;
    tarn.run("owner set orders --user ann").await.exits(0);

    let refused = ann.run("asset delete orders").await.exits(1).saying("flow General.default.open");
    assert!(refused.stderr.contains("cannot see") && !refused.stderr.contains("hush"), "{refused:#?}");
    let as_view =
        ann.call("AssetService/DeleteAsset", json!({"name": format!("{DEFAULT}/views/orders")})).await;
    assert_eq!(as_view.unwrap_err().status, "NOT_FOUND");
    assert!(folder.is_dir());

    ann.run("asset delete orders --force").await.exits(0);
    eventually("the table's folder is deleted", async || !folder.exists()).await;
    assert_eq!(tarn.json("asset get orders").await["kind"], "ASSET_KIND_FLOW");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn lineage_follows_names_across_catalogs_and_data_goes_with_what_holds_it() {
    let tarn = start_with_worker().await;
    let root = tarn.setup.files().join("own");
    let create = format!("catalog create own --provider tarn -p location={}", root.display());
    run_all(&tarn, &[create.as_str(), "schema create own.a", "schema create own.b"]).await;
    let (first, second) = (register(&tarn, "own.a.t").await, register(&tarn, "own.b.t").await);
    let general = register(&tarn, "kept").await;
    tarn.cli(&["table", "create", "big", "--sql", "SELECT id FROM own.a.t"]).await.exits(0);
    let bases = async || tarn.export().await.edges_of("VIEW_OF");
    assert_eq!(bases().await, ["own.a.t -> General.default.big"]);

    tarn.run("asset alter own.a.t --rename u").await.exits(0);
    assert_eq!(folder_of(&tarn, "own.a.u").await, first);
    assert!(bases().await.is_empty());
    assert_eq!(tarn.json("asset get big").await["index"]["unresolved_references"], json!(["own.a.t"]));
    tarn.run("asset alter own.a.u --rename T").await.exits(0);
    assert_eq!(bases().await, ["own.a.T -> General.default.big"]);

    tarn.run("schema delete own.a --cascade").await.exits(0);
    eventually("the schema's data is deleted", async || !first.exists()).await;
    assert!(second.is_dir());
    tarn.run("catalog delete own --force").await.exits(0);
    eventually("the catalog's data is deleted", async || !second.exists()).await;
    assert!(general.is_dir() && root.is_dir());
    tarn.run("metalake delete default --force").await.exits(0);
    eventually("the metalake's data is deleted", async || !general.exists()).await;
}
