//! Runs that the updates of tables start.

use serde_json::{Value, json};
use tarn_proto::{NodeState, Run, RunState, Trigger, names::last_part};
use tarn_test_support::Tarn;

use super::{SCHEMA, ended_runs, flow_of, register, runs};
use crate::{eventually, start_with_worker};

async fn write(tarn: &Tarn, table: &str) {
    std::fs::write(tarn.setup.files().join("rows.csv"), "id,amount\n1,10\n").unwrap();
    tarn.run(&format!("table write {table} rows.csv --mode overwrite")).await.exits(0);
}

async fn register_copy(tarn: &Tarn, name: &str, from: &str, to: &str) {
    let reader = format!("{{id: source, read: {from}}}");
    let writer = format!("{{id: out, inputs: [source], write: {{table: {to}, mode: overwrite}}}}");
    register(tarn, name, &[&reader, &writer]).await;
}

async fn updated_tables(tarn: &Tarn, flow: &str) -> Value {
    tarn.json(&format!("schedule get flow:{flow}")).await["updated_tables"].clone()
}

fn table(name: &str) -> String {
    format!("{SCHEMA}/tables/{name}")
}

fn node_states(run: &Run) -> Vec<NodeState> {
    flow_of(run).nodes.iter().map(|node| node.state()).collect()
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn flows_that_feed_each_other_run_once_each() {
    let tarn = start_with_worker().await;
    write(&tarn, "a").await;
    write(&tarn, "b").await;
    register_copy(&tarn, "there", "a", "b").await;
    register_copy(&tarn, "back", "b", "a").await;
    tarn.run("schedule set flow:there --on-update a,b").await.exits(0);
    tarn.run("schedule set flow:back --on-update b").await.exits(0);
    assert_eq!((updated_tables(&tarn, "there").await, runs(&tarn).await.len()), (json!([]), 0));

    write(&tarn, "a").await;
    ended_runs(&tarn, 2).await;
    // An update is waiting or has its run, so reading in this order misses none.
    assert_eq!(updated_tables(&tarn, "there").await, json!([]));
    assert_eq!(updated_tables(&tarn, "back").await, json!([]));
    let all = runs(&tarn).await;
    let [there, back] = all.as_slice() else { panic!("{all:#?}") };
    for run in &all {
        assert_eq!((run.state(), run.trigger()), (RunState::Succeeded, Trigger::Table), "{run:#?}");
    }
    assert_eq!((&there.trigger_tables, &there.trigger_chain), (&vec![table("a")], &Vec::new()));
    assert_eq!((&back.trigger_tables, &back.trigger_chain), (&vec![table("b")], &vec![there.item.clone()]));

    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA", "catalog:General").await;
    ann.grant("RUN_FLOW", "flow:back").await;
    let seen = ann.json(&format!("run get {}", last_part(&back.name))).await;
    let hidden = json!(["(hidden)"]);
    assert_eq!((&seen["trigger_tables"], &seen["trigger_chain"]), (&hidden, &hidden));
    assert_eq!(ann.json("schedule get flow:back").await["on_update"]["tables"], hidden);
    ann.run("schedule set flow:back --on-update a").await.exits(1).saying("lacks");
    ann.run("schedule pause flow:back").await.exits(0);

    std::fs::write(tarn.setup.files().join("none.csv"), "id\n9\n").unwrap();
    tarn.run("schedule set flow:there --on-all a,b").await.exits(0);
    tarn.run("table write a none.csv --mode delete --key id").await.exits(0);
    assert_eq!(updated_tables(&tarn, "there").await, json!([]));
    tarn.run("schedule set flow:there 1d").await.exits(0).saying("this replaces: on update of");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_set_waits_for_all_its_tables_across_a_restart_and_a_rename() {
    let mut first = start_with_worker().await;
    write(&first, "a").await;
    write(&first, "b").await;
    register_copy(&first, "report", "a", "c").await;
    first.cli(&["sql", "SELECT 1 AS n", "--save-as-table", "v"]).await.exits(0);
    let refusal = first.run("schedule set flow:report --on-update v").await;
    assert!(refusal.stderr.contains("is virtual"), "{}", refusal.stderr);
    first.run("schedule set flow:report --on-all a,b --paused").await.exits(0);
    write(&first, "b").await;
    first.run("schedule resume flow:report").await.exits(0);
    write(&first, "a").await;
    first.stop().await;

    let tarn = first.setup.start(&[]).await;
    tarn.run("table rename b later").await.exits(0);
    let schedule = tarn.json("schedule get flow:report").await;
    assert_eq!(schedule["on_all"]["tables"], json!([table("a"), table("later")]));
    assert_eq!((&schedule["updated_tables"], &schedule["next_times"]), (&json!([table("a")]), &json!([])));
    assert!(runs(&tarn).await.is_empty());

    write(&tarn, "later").await;
    let all = ended_runs(&tarn, 1).await;
    assert_eq!((all[0].state(), all[0].trigger_tables.len()), (RunState::Succeeded, 2), "{all:#?}");
    assert_eq!(updated_tables(&tarn, "report").await, json!([]));

    let overview = tarn.json("overview").await;
    let counts = ["flow", "run", "table", "virtual_table", "artifact", "schedule"]
        .map(|what| overview[format!("{what}_count")].as_str().unwrap());
    assert_eq!(counts, ["1", "1", "3", "1", "0", "1"]);

    tarn.run("table delete later").await.exits(0);
    assert_eq!(tarn.json("schedule get flow:report").await["deleted_tables"], json!([table("later")]));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn an_update_during_a_run_fires_once_that_is_cancelled() {
    let tarn = start_with_worker().await;
    write(&tarn, "a").await;
    let nap = "{id: nap, python: {code: 'import time; time.sleep(600)'}}";
    register(&tarn, "slow", &[nap, "{id: out, inputs: [nap], write: {table: b, mode: overwrite}}"]).await;
    tarn.run("schedule set flow:slow --on-update a").await.exits(0);
    let is_napping = async |place: usize| {
        runs(&tarn).await.get(place).is_some_and(|run| node_states(run)[0] == NodeState::Running)
    };

    tarn.run("run start flow:slow --detach").await.exits(0);
    eventually("the first run is in its script", async || is_napping(0).await).await;
    tarn.run("run start flow:slow").await.exits(1).saying("flow:General.default.slow is already running");
    write(&tarn, "a").await;
    write(&tarn, "a").await;
    assert_eq!((updated_tables(&tarn, "slow").await, runs(&tarn).await.len()), (json!([table("a")]), 1));

    tarn.run(&format!("run cancel {}", runs(&tarn).await[0].name)).await.exits(0);
    eventually("the second run is in its script", async || is_napping(1).await).await;
    let all = runs(&tarn).await;
    assert_eq!((all[0].state(), all[1].trigger()), (RunState::Cancelled, Trigger::Table));
    assert_eq!(node_states(&all[0]), [NodeState::Cancelled, NodeState::Skipped]);
    assert_eq!(updated_tables(&tarn, "slow").await, json!([]));

    tarn.run("flow delete slow").await.exits(0);
    assert!(runs(&tarn).await.is_empty());
    eventually("the run stops", async || tarn.log().contains("taken over, ended or deleted")).await;
}
