//! None of this needs a worker.

use std::fs;

use serde_json::json;

use super::{SCHEMA, each, save, save_flow, text};
use crate::start;

const DAILY: &str = "\u{feff}name: Daily\r\ndescription: Totals\r\nnodes:\r\n  - {id: out, inputs: [orders], write: copy}  \r\n  - {id: orders, read: orders}\r\n";

#[tokio::test]
async fn a_flow_is_kept_as_it_was_given_and_outlives_its_file() {
    let tarn = start().await;
    save(&tarn, "a.yaml", DAILY);
    let flow = tarn.json("flow register a.yaml").await;
    assert_eq!(flow["name"], format!("{SCHEMA}/flows/Daily"));
    assert_eq!((text(&flow["yaml"]), text(&flow["description"])), (DAILY, "Totals"));
    assert_eq!(each(&flow["nodes"], "/id"), ["orders", "out"]);
    assert_eq!(flow["edges"], json!([{"from": "orders", "to": "out"}]));
    assert_eq!(tarn.json("flow get daily").await, flow);
    tarn.run("flow register a.yaml").await.exits(1).saying("already exists");
    tarn.run("flow run a.yaml").await.exits(1).saying("tarn-worker");

    let described = tarn.json("flow update daily --description Sums").await;
    assert_eq!((text(&described["yaml"]), text(&described["description"])), (DAILY, "Sums"));
    tarn.run(&format!("flow rename daily lost --etag {}", text(&flow["etag"])))
        .await
        .exits(1)
        .saying("changed");
    tarn.run("flow update daily").await.exits(2).saying("nothing to change");
    assert_eq!(tarn.json("flow rename daily nightly").await["id"], flow["id"]);

    // The file still stands for the flow, and a description that it has not changed stays.
    save(&tarn, "a.yaml", &DAILY.replace("copy", "other"));
    tarn.run("flow run a.yaml").await.exits(1).saying("Updated flow General.default.nightly");
    let changed = tarn.json("flow get nightly").await;
    assert_eq!((text(&changed["nodes"][1]["tables"][0]), text(&changed["description"])), ("other", "Sums"));
    assert_eq!(tarn.json("asset get flow:nightly").await["properties"]["revision"], "2");

    fs::remove_file(tarn.setup.files().join("a.yaml")).unwrap();
    let printed = tarn.run("flow get nightly --yaml").await.exits(0).saying("is missing");
    assert_eq!(printed.stdout, text(&changed["yaml"]));
    tarn.run("flow run a.yaml").await.exits(1).saying("is missing");
    let listed = tarn.json("flow list").await;
    assert_eq!((each(&listed, "/yaml"), &listed[0]["source_missing"]), (vec![""], &json!(true)));
    tarn.run("flow run b.yaml").await.exits(2).saying("there is no file b.yaml");

    tarn.run("flow delete nightly").await.exits(0);
    assert_eq!(tarn.json("flow list default").await, json!([]));
}

#[tokio::test]
async fn a_mistake_is_located_and_changes_nothing() {
    let tarn = start().await;
    save_flow(&tarn, "good", &["{id: a, sql: SELECT 1}"]);
    let good = tarn.json("flow register good.yaml").await;
    save_flow(&tarn, "bad", &["{id: a, read: t}", "{id: b, inputs: [x], write: u}", "{id: c}"]);
    for command in ["check bad.yaml", "register bad.yaml", "run bad.yaml", "update good bad.yaml"] {
        let refused = tarn.run(&format!("flow {command}")).await.exits(2);
        refused.saying("bad.yaml:3: node b: its input `x`").saying("bad.yaml:4: node c");
    }
    save_flow(
        &tarn,
        "round",
        &["{id: a, read: v}", "{id: b, inputs: [a], write: {table: V, virtual: true}}"],
    );
    tarn.run("flow register round.yaml").await.exits(1).saying("cycle");
    tarn.run("flow register good.yaml --name nowhere.f").await.exits(1).saying("does not exist");
    save_flow(&tarn, "other/good", &["{id: a, sql: SELECT 2}"]);
    tarn.run("flow run other/good.yaml").await.exits(1).saying("did not come from other/good.yaml");

    for (yaml, cause) in [("nodes: [{id: a, file: a.csv}]", "came from no file"), ("nodes: [", "line 1")] {
        let request = json!({"parent": SCHEMA, "flow_id": "new", "flow": {"yaml": yaml}});
        let refusal = tarn.call("FlowService/CreateFlow", request).await.unwrap_err();
        assert!(refusal.status == "INVALID_ARGUMENT" && refusal.message.contains(cause), "{refusal:?}");
    }
    let request = json!({"flow": {"name": good["name"]}, "update_mask": "nodes"});
    assert_eq!(tarn.call("FlowService/UpdateFlow", request).await.unwrap_err().status, "INVALID_ARGUMENT");
    assert_eq!(each(&tarn.json("flow list").await, "/etag"), [text(&good["etag"])]);
}

#[tokio::test]
async fn a_saved_query_keeps_its_text() {
    let tarn = start().await;
    let query = "SELECT '#: {a}' AS \"it's\"\n  FROM s.orders -- all of them";
    tarn.cli(&["sql", query, "--save-as-flow", "kept"]).await.exits(0);
    let node = &tarn.json("flow get kept").await["nodes"][0];
    assert_eq!((text(&node["code"]), &node["tables"]), (query, &json!(["s.orders"])));
}
