//! Who may see a table, read its rows, and learn of its flows.

use serde_json::json;

use super::{register, save};
use crate::start_with_worker;

const FLOW: &str =
    "name: hush\nnodes:\n  - {id: a, read: pay}\n  - {id: b, inputs: [a], write: {table: copy}}\n";

#[tokio::test]
#[ignore = "needs the worker"]
async fn rows_take_select_and_hidden_flows_stay_hidden() {
    let tarn = start_with_worker().await;
    register(&tarn, "pay.csv", "amount\n1\n", &[]).await.exits(0);
    save(&tarn, "flow.yaml", FLOW);
    tarn.run("flow run flow.yaml").await.exits(0);
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA", "General").await;

    assert_eq!(ann.json("table list").await, json!([]));
    for verb in ["get", "preview", "history"] {
        let hidden = ann.run(&format!("table {verb} pay")).await.exits(1).saying("lacks");
        let absent = ann.run(&format!("table {verb} nothing")).await.exits(1);
        assert_eq!(hidden.stderr, absent.stderr.replace("nothing", "pay"));
    }
    ann.run("table register pay.csv own").await.exits(1).saying("CREATE_TABLE");

    ann.grant("MODIFY_TABLE", "General.default.pay").await;
    ann.run("table write pay pay.csv --mode append").await.exits(0);
    assert_eq!(ann.json("table get pay").await["consumer_flows"], json!([]));
    ann.run("favorite add unknown").await.exits(1).saying("General.default.unknown");
    ann.run("table preview pay").await.exits(1).saying("SELECT_TABLE");
    ann.run("table history pay").await.exits(1).saying("SELECT_TABLE");

    ann.grant("SELECT_TABLE", "General.default.copy").await;
    ann.run("table preview copy").await.exits(0);
    ann.run("table write copy pay.csv --mode append").await.exits(1).saying("MODIFY_TABLE");
    let copy = ann.json("table get copy").await;
    assert_eq!(json!([copy["source_flow"], copy["source_run"]]), json!(["", ""]));
    let history = ann.json("table history copy").await;
    assert!(!format!("{copy}{history}").contains("hush"), "{copy}{history}");
}
