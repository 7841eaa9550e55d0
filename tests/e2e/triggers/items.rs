//! What a flow shares with every item, on a server that has no worker.

use serde_json::json;
use tarn_proto::{NodeState, RunState, Trigger, names::last_part};

use super::{SCHEMA, ended_runs, flow_of, register, runs};
use crate::{eventually, start};

const NODES: [&str; 2] =
    ["{id: one, sql: SELECT 1 AS n}", "{id: out, inputs: [one], write: {table: ones, mode: overwrite}}"];

#[tokio::test]
async fn a_schedule_follows_its_flow_and_goes_with_it() {
    let tarn = start().await;
    register(&tarn, "daily", &NODES).await;
    tarn.run("schedule get flow:daily").await.exits(1).saying("flow General.default.daily has no schedule");
    tarn.run("schedule set daily 1d").await.exits(1).saying("flow:daily");
    tarn.run("schedule set flow:daily 1d").await.exits(0);
    tarn.run("flow rename daily nightly").await.exits(0);
    assert_eq!(tarn.json("schedule list").await[0]["name"], format!("{SCHEMA}/flows/nightly/schedule"));
    assert!(tarn.run("schedule list").await.exits(0).stdout.contains("flow:General.default.nightly"));

    tarn.run("schedule set flow:nightly").await.exits(2);
    tarn.run("schedule set flow:nightly 1d --on-update a").await.exits(2);
    let name = format!("{SCHEMA}/flows/nightly/schedule");
    let (table, abroad) = (format!("{SCHEMA}/tables/a"), "metalakes/other/catalogs/c/schemas/s/tables/a");
    for (field, tables, expected) in [
        ("on_update", json!([]), "from 1 to 100 tables"),
        ("on_all", json!([table]), "from 2 to 100 tables"),
        ("on_all", json!([table, table]), "names a table twice"),
        ("on_update", json!([table]), "does not exist"),
        ("on_update", json!(["7"]), "is not a valid name"),
        ("on_update", json!([abroad]), "is in another metalake"),
        ("on_update", json!([format!("{SCHEMA}/flows/nightly")]), "is not a table"),
    ] {
        let request = json!({"schedule": {"name": name, field: {"tables": tables}}});
        let refusal = tarn.call("ScheduleService/UpdateSchedule", request).await.unwrap_err();
        assert!(refusal.message.contains(expected), "{refusal:?}");
    }
    assert_eq!(tarn.json("schedule get flow:nightly").await["interval"], "86400s");

    tarn.run("flow delete nightly").await.exits(0);
    register(&tarn, "nightly", &NODES).await;
    assert_eq!(tarn.json("schedule list").await, json!([]));
}

#[tokio::test]
async fn a_flows_runs_are_recorded_counted_and_hidden_with_it() {
    let tarn = start().await;
    register(&tarn, "daily", &NODES).await;
    let flow = format!("{SCHEMA}/flows/daily");
    let refusal = tarn.call("RunService/StartRun", json!({"item": flow})).await.unwrap_err();
    assert_eq!(refusal.reason, "WORKER_MISSING");
    let refusal = tarn.call("RunService/StartRun", json!({"item": flow, "full": true})).await.unwrap_err();
    assert_eq!(refusal.status, "INVALID_ARGUMENT");

    tarn.run("schedule set flow:daily 1s").await.exits(0);
    ended_runs(&tarn, 1).await;
    tarn.run("schedule pause flow:daily").await.exits(0);
    eventually("all runs have ended", async || runs(&tarn).await.iter().all(|it| it.state().has_ended()))
        .await;
    let all = runs(&tarn).await;
    let (run, number) = (&all[0], last_part(&all[0].name));
    assert_eq!((run.state(), run.trigger(), &run.item), (RunState::Failed, Trigger::Schedule, &flow));
    assert_eq!((flow_of(run).yaml.as_str(), flow_of(run).nodes[1].state()), ("", NodeState::Skipped));
    let get = format!("run get {number}");
    assert!(tarn.json(&get).await["flow"]["yaml"].as_str().unwrap().contains("SELECT 1 AS n"));
    assert!(tarn.run(&get).await.exits(0).stdout.contains("0 of 2 completed"));
    let statistics = &tarn.json("flow get daily").await["statistics"];
    assert_eq!(statistics["total"], all.len().to_string());
    assert_eq!(statistics["failed"], all.len().to_string());
    assert_eq!(statistics["last_run_state"], "failed");

    let ann = tarn.user("ann").await;
    ann.grant("VIEW_RUNS", "metalake").await;
    assert_eq!((ann.json("run list").await, ann.json("schedule list").await), (json!([]), json!([])));
    assert_eq!(ann.json("overview").await["run_count"], "0");
    assert!(!ann.json("change list").await.to_string().contains("daily"));
    let hidden = ann.run(&get).await.exits(1).stderr;
    let missing = ann.run("run get 9999").await.exits(1).stderr;
    assert_eq!(hidden.replace(&format!("run {number}"), "run 9999"), missing);

    ann.grant("USE_CATALOG,USE_SCHEMA", "catalog:General").await;
    assert_eq!(ann.json(&get).await["item"], flow);
    assert_eq!(ann.json("overview").await["run_count"], all.len().to_string());
    ann.run("schedule delete flow:daily").await.exits(1).saying("RUN_FLOW");
    ann.run(&format!("run cancel {number}")).await.exits(1).saying("RUN_FLOW");
    ann.grant("RUN_FLOW", "flow:daily").await;
    ann.run("schedule delete flow:daily").await.exits(0);
}
