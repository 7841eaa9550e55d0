use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use super::{ORDERS, SCHEMA, each, number, register_orders, rows, run_flow, save, save_flow, states, text};
use crate::{eventually, start_with_worker};

const DAILY: &str = r#"
nodes:
  - {id: orders, read: {table: orders, version: 0}}
  - {id: rates, file: {path: ../rates.csv, delimiter: ";"}}
  - id: totals
    inputs: [orders, rates]
    sql: SELECT o.region, sum(amount * rate) AS total FROM orders o JOIN rates r ON o.region = r.region GROUP BY 1
  - id: scored
    inputs: [totals]
    python: |
      print("scoring")
      flow.output(row | {"big": row["total"] > 21} for row in flow.input().rows())
  - {id: out, inputs: [scored], write: {table: totals, mode: upsert, keys: [region]}}
"#;

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_run_records_each_node_and_its_yaml_can_be_restored() {
    let tarn = start_with_worker().await;
    register_orders(&tarn).await;
    tarn.run("table write orders orders.csv --mode append").await.exits(0);
    save(&tarn, "rates.csv", "region;rate\nnorth;2\nsouth;3\n");
    save(&tarn, "flows/daily.yaml", DAILY);

    let good = run_flow(&tarn, "flows/daily", 0).await;
    assert_eq!(good["item"], format!("{SCHEMA}/flows/daily"));
    assert_eq!(states(&good), ["SUCCEEDED"; 5]);
    let record = &good["flow"];
    assert_eq!((&record["completed_nodes"], &record["total_nodes"]), (&json!(5), &json!(5)));
    assert_eq!((text(&record["yaml"]), text(&record["nodes"][2]["row_count"])), (DAILY, "2"));
    assert_eq!(text(&record["nodes"][3]["log"]).trim(), "scoring");
    assert_eq!(each(&record["nodes"], "/duration").len(), 5);
    let expected = json!([{"region": "north", "total": 22, "big": true}, {"region": "south", "total": 21, "big": false}]);
    assert_eq!(rows(&tarn, "SELECT * FROM totals ORDER BY region").await, expected);
    assert_eq!(tarn.json("table get totals").await["source_run"], good["name"]);

    // It plans, and fails only when rows are computed.
    save(&tarn, "flows/daily.yaml", &DAILY.replace("amount * rate", "amount / (rate - rate)"));
    let bad = run_flow(&tarn, "flows/daily", 1).await;
    assert_eq!(states(&bad), ["SUCCEEDED", "SUCCEEDED", "FAILED", "SKIPPED", "SKIPPED"]);
    assert_eq!(bad["flow"]["completed_nodes"], 2);
    assert!(text(&bad["flow"]["nodes"][2]["error"]).contains("zero"), "{bad}");
    assert!(text(&bad["message"]).starts_with("node totals: "), "{bad}");
    assert_eq!(tarn.json("table get totals").await["source_run"], good["name"]);
    let statistics = &tarn.json("flow get daily").await["statistics"];
    assert_eq!((text(&statistics["total"]), statistics["success_rate"].as_f64()), ("2", Some(0.5)));

    assert_eq!(tarn.json(&format!("flow restore daily {}", number(&good))).await["yaml"], DAILY);
    tarn.run("flow run daily").await.exits(0).saying("runs as it was saved");
    tarn.run("flow register flows/daily.yaml --name twin").await.exits(0);
    tarn.run(&format!("flow restore twin {}", number(&good))).await.exits(1).saying("has no YAML");

    tarn.run("flow delete daily").await.exits(0);
    assert_eq!(rows(&tarn, "SELECT * FROM totals ORDER BY region").await, expected);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_run_stops_at_a_script_that_fails_is_cancelled_or_gives_nothing() {
    let tarn = start_with_worker().await;
    let out = "{id: out, inputs: [p], write: never}";
    save_flow(&tarn, "raises", &[r#"{id: p, python: "print('before'); raise ValueError('no good')"}"#, out]);
    let raised = run_flow(&tarn, "raises", 1).await;
    assert_eq!(states(&raised), ["FAILED", "SKIPPED"]);
    let node = &raised["flow"]["nodes"][0];
    assert!(text(&node["error"]).contains("no good") && text(&node["log"]).contains("before"), "{node}");

    save_flow(&tarn, "silent", &["{id: p, python: pass}", out]);
    assert!(text(&run_flow(&tarn, "silent", 1).await["message"]).contains("its input p gave no rows"));

    save_flow(&tarn, "sleeps", &[r#"{id: p, python: "import time; print('stuck'); time.sleep(600)"}"#, out]);
    let started = tarn.json("flow run sleeps.yaml --detach").await;
    let get = format!("run get {}", number(&started));
    eventually("the script has printed", async || {
        tarn.json(&get).await["flow"]["nodes"][0]["log"] == "stuck\n"
    })
    .await;
    tarn.run(&format!("run cancel {}", number(&started))).await.exits(0);
    tarn.run(&format!("run follow {}", number(&started))).await.exits(1).saying("cancelled");
    assert_eq!(states(&tarn.json(&get).await), ["CANCELLED", "SKIPPED"]);
    assert_eq!(tarn.json(&get).await["flow"]["nodes"][0]["log"], "stuck\n");
    tarn.run("table get never").await.exits(1);
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_file_is_read_only_where_its_flows_owner_could_reach_it() {
    let tarn = start_with_worker().await;
    let files = tarn.setup.files().canonicalize().unwrap();
    save(&tarn, "orders.csv", ORDERS);
    let location = format!("location={}", files.join("lake").display());
    tarn.cli(&["catalog", "create", "lake", "--type", "fileset", "-p", &location]).await.exits(0);
    tarn.run("schema create lake.raw").await.exits(0);
    let fileset = tarn.json("asset create lake.raw.drops --kind fileset").await;
    let folder = text(&fileset["storage_location"]).trim_start_matches("file://").to_owned();
    fs::write(format!("{folder}/in.csv"), ORDERS).unwrap();
    symlink(files.join("orders.csv"), format!("{folder}/link.csv")).unwrap();
    fs::write(tarn.setup.home().join("outside.csv"), ORDERS).unwrap();

    save_flow(&tarn, "outside", &["{id: f, file: ../outside.csv}"]);
    tarn.run("flow run outside.yaml").await.exits(1).saying("--allow-path");
    save_flow(&tarn, "linked", &["{id: f, file: {fileset: lake.raw.drops, path: link.csv}}"]);
    tarn.run("flow run linked.yaml").await.exits(1).saying("leads out of its fileset");

    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,CREATE_FLOW", "metalake").await;
    save_flow(&tarn, "bare", &["{id: f, file: orders.csv}"]);
    save_flow(&tarn, "held", &["{id: f, file: {fileset: lake.raw.drops, path: in.csv}}"]);
    for (flow, privilege) in [("bare", "CREATE_CATALOG"), ("held", "READ_FILESET")] {
        // Even when the administrator starts it.
        ann.run(&format!("flow register {flow}.yaml")).await.exits(0);
        tarn.run(&format!("flow run {flow}")).await.exits(1).saying(&format!("ann lacks {privilege}"));
        ann.grant(privilege, "metalake").await;
        assert_eq!(states(&run_flow(&tarn, flow, 0).await), ["SUCCEEDED"]);
    }
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_flow_writes_the_time_and_names_a_files_options_by_their_keys() {
    let tarn = start_with_worker().await;
    save_flow(
        &tarn,
        "stamps",
        &["{id: s, sql: 'SELECT now() AS loaded'}", "{id: w, inputs: [s], write: stamped}"],
    );
    let run = run_flow(&tarn, "stamps", 0).await;
    assert_eq!(run["flow"]["nodes"][1]["log"], "created table General.default.stamped, which did not exist");
    let recent = "SELECT count(*) AS n FROM stamped WHERE loaded BETWEEN now() - INTERVAL '1 day' AND now()";
    assert_eq!(rows(&tarn, recent).await, json!([{"n": 1}]));

    save(&tarn, "prices.csv", "id;price\n1;12,5\n");
    save_flow(&tarn, "prices", &["{id: f, file: prices.csv}"]);
    assert!(text(&run_flow(&tarn, "prices", 1).await["message"]).contains("give `decimal_comma: true` if"));
}
