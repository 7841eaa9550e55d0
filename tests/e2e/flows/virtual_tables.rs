use serde_json::json;

use super::{SCHEMA, register_orders, rows, run_flow, save_flow, text};
use crate::start_with_worker;

const READ: &str = "{id: o, read: orders}";
const NORTH: &str = r#"{id: n, inputs: [o], sql: "SELECT amount FROM o WHERE region = 'north'"}"#;
const COUNT: &str = r#"{id: p, inputs: [n], python: "flow.publish('seen', 1); flow.output([{'n': len(list(flow.input().rows()))}])"}"#;
const LAZY: &str = "{id: lazy, inputs: [n], write: {table: north, virtual: true}}";
const EAGER: &str = "{id: eager, inputs: [p], write: {table: counted, virtual: true}}";
const COPY: &str = "{id: copy, inputs: [n], write: kept}";

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_virtual_table_is_computed_by_its_flow_when_it_is_read() {
    let tarn = start_with_worker().await;
    register_orders(&tarn).await;
    save_flow(&tarn, "maker", &[READ, NORTH, COUNT, LAZY, EAGER, COPY]);
    run_flow(&tarn, "maker", 0).await;
    let (north, counted) = (tarn.json("table get north").await, tarn.json("table get counted").await);
    assert_eq!(
        (text(&north["producer_flow"]), &north["optimized"]),
        (&*format!("{SCHEMA}/flows/maker"), &json!(true))
    );
    assert_eq!(
        (&counted["optimized"], &counted["blockers"]),
        (&json!(false), &json!(["node p runs Python"]))
    );

    // Reading it sees new rows, and neither writes nor publishes.
    tarn.run("table write orders orders.csv --mode append").await.exits(0);
    let query = "SELECT (SELECT sum(amount) FROM north) AS live, (SELECT sum(amount) FROM kept) AS kept, n FROM counted";
    assert_eq!(rows(&tarn, query).await, json!([{"live": 22, "kept": 11, "n": 4}]));
    assert_eq!(tarn.json("artifact versions seen").await.as_array().unwrap().len(), 1);

    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,SELECT_VIEW", "General").await;
    let denied = ann.run("table preview north").await.exits(1).saying("its reader's rights");
    assert!(!denied.stderr.contains("orders") && !denied.stderr.contains("maker"), "{denied:?}");
    ann.grant("SELECT_TABLE", "General.default.orders").await;
    ann.run("table preview north").await.exits(0);

    save_flow(&tarn, "rival", &[READ, "{id: v, inputs: [o], write: {table: north, virtual: true}}"]);
    tarn.run("flow run rival.yaml").await.exits(1).saying("already exists");
    tarn.cli(&["sql", "SELECT * FROM north", "--save-as-table", "above"]).await.exits(0);
    save_flow(&tarn, "maker", &["{id: n, read: above}", LAZY]);
    tarn.run("flow update maker maker.yaml").await.exits(1).saying("cycle");

    // A table follows its node through a rename of either, and stays when its node goes.
    tarn.run("table rename north upper").await.exits(0);
    save_flow(&tarn, "maker", &[READ, &NORTH.replace("north", "south"), &LAZY.replace("lazy", "renamed")]);
    tarn.run("flow update maker maker.yaml").await.exits(0);
    assert_eq!(rows(&tarn, "SELECT sum(amount) AS total FROM upper").await, json!([{"total": 14}]));
    tarn.run("table preview counted").await.exits(1).saying("no longer defines it");

    save_flow(&tarn, "reader", &["{id: u, read: upper}"]);
    tarn.run("flow register reader.yaml").await.exits(0);
    tarn.run("flow delete maker").await.exits(1).saying("flow General.default.reader");
    tarn.run("flow delete maker --force").await.exits(0);
    for (table, status) in [("upper", 1), ("counted", 1), ("kept", 0)] {
        tarn.run(&format!("table get {table}")).await.exits(status);
    }
}
