//! Tests, runs, cursors and parameters.

use serde_json::{Value, json};

use super::{COUNTING, count, create, cursor, rows, script};
use crate::{eventually, start_with_worker};

#[tokio::test]
#[ignore = "needs the worker"]
async fn the_cursor_moves_only_with_records_that_have_landed() {
    let tarn = start_with_worker().await;
    let etag = create(&tarn, "t", COUNTING, "").await["etag"].clone();
    tarn.run("tap run t").await.exits(1).saying("tarn tap test t");
    tarn.run("tap test t --param fail=1").await.exits(1).saying("the source went away");
    tarn.run("tap enable t").await.exits(1).saying("passed a test");
    let test = tarn.json("tap test t").await;
    assert_eq!((&test["record_count"], &test["columns"]), (&json!("2"), &json!(["n"])));
    assert_eq!(cursor(&tarn, "t").await, Value::Null);
    tarn.run("table get t").await.exits(1);

    let run = tarn.json("tap run t").await;
    assert_eq!(
        (&run["tap"]["record_count"], &run["tap"]["landing"]["rows_landed"]),
        (&json!("2"), &json!("2"))
    );
    let tap = tarn.json("tap get t").await;
    assert_eq!((&tap["last_run"], &tap["enabled"], &tap["etag"]), (&run, &json!(false), &etag));
    assert_eq!(tarn.json("pipeline get t").await["last_run"]["run"], run["name"]);
    assert_eq!(cursor(&tarn, "t").await, json!({"last": 2}));

    let failed = tarn.run("tap run t --param fail=1").await.exits(1).saying("the source went away");
    assert!(failed.stdout.contains("after 2"), "{failed:#?}");
    let strict = json!({"rules": [{"sql": "n < 0"}]});
    let request = json!({"parent": "metalakes/default", "pipeline_id": "strict", "pipeline": strict});
    tarn.call("PipelineService/CreatePipeline", request).await.unwrap();
    tarn.json("tap update t --pipeline strict").await;
    tarn.run("tap run t")
        .await
        .exits(1)
        .saying("2 of 2 rows were rejected")
        .saying("pipeline rejects strict");
    assert_eq!((count(&tarn, "t").await, cursor(&tarn, "t").await), (2, json!({"last": 2})));

    tarn.json("tap update t --pipeline t").await;
    tarn.json("run start tap:t").await;
    tarn.json("tap reset-cursor t").await;
    tarn.json("tap run t").await;
    let landed = rows(&tarn, "SELECT n FROM t ORDER BY n").await;
    assert_eq!(landed, json!([{"n": 1}, {"n": 1}, {"n": 2}, {"n": 2}, {"n": 3}, {"n": 4}]));

    script(&tarn, "t", "TARN_STATE = {'last': 9}\ndef fetch():\n    return []\n");
    assert_eq!(tarn.json("tap update t --script t.py").await["last_test"], Value::Null);
    tarn.json("tap test t").await;
    assert_eq!(tarn.json("tap run t").await["tap"]["record_count"], "0");
    assert_eq!((count(&tarn, "t").await, cursor(&tarn, "t").await), (6, json!({"last": 9})));
    tarn.json("tap delete t").await;
    assert_eq!((count(&tarn, "t").await, tarn.json("run list").await), (6, json!([])));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn deleting_a_pipeline_or_its_data_warns_of_the_taps_that_feed_it() {
    let tarn = start_with_worker().await;
    create(&tarn, "t", COUNTING, "").await;
    tarn.json("pipeline update t --rule n>1").await;
    tarn.json("tap test t").await;
    assert!(tarn.run("tap run t").await.exits(0).stdout.contains("tarn pipeline rejects t --run"));
    let emptied = tarn.run("pipeline delete t --data-only").await.exits(0).saying("tap reset-cursor t");
    assert!(emptied.stdout.contains("Emptied"), "{emptied:#?}");
    tarn.run("pipeline delete t").await.exits(0).saying("tap t is still aimed").saying("keeps its cursor");
    assert_eq!(cursor(&tarn, "t").await, json!({"last": 2}));
}

const ECHO: &str = r#"
import os

def fetch():
    print("signing in with", os.environ["TOKEN"])
    if "TARN_TAP_PARAM_fail" in os.environ:
        raise RuntimeError("refused " + os.environ["TOKEN"])
    given = {key: os.environ["TARN_TAP_PARAM_" + key] for key in ("day", "ids", "codes")}
    return [given | {"token": os.environ["TOKEN"]}]
"#;

#[tokio::test]
#[ignore = "needs the worker"]
async fn parameters_are_read_at_each_run_and_the_secret_is_shown_nowhere() {
    let tarn = start_with_worker().await;
    let flags =
        " --secret source --param day=on-{{TODAY}} --list-param ids=1,2 --column-param codes=places.code";
    create(&tarn, "t", ECHO, flags).await;
    tarn.run("tap test t").await.exits(1).saying("secret source does not exist");
    tarn.json("secret create source -p TOKEN=dummy-token").await;
    tarn.run("tap test t").await.exits(1).saying("parameter codes");
    std::fs::write(tarn.setup.files().join("places.csv"), "id,code\n1,se\n2,\"n,o\"\n3,se\n4,\n").unwrap();
    tarn.json("table register places.csv places").await;

    let test = tarn.json("tap test t").await;
    let record: Value = serde_json::from_str(test["records"][0].as_str().unwrap()).unwrap();
    assert_eq!((&record["ids"], &record["codes"]), (&json!(r#"["1","2"]"#), &json!(r#"["n,o","se"]"#)));
    let shape = record["day"].as_str().unwrap().replace(|letter: char| letter.is_ascii_digit(), "9");
    assert_eq!(shape, "on-9999-99-99");
    assert_eq!(record["token"], "******");

    let run = tarn.json("tap run t --param day=once").await;
    assert_eq!(run["tap"]["parameters"], json!({"day": "once"}));
    assert_eq!(rows(&tarn, "SELECT t.day FROM t").await, json!([{"day": "once"}]));
    let failed = tarn.run("tap run t --param fail=1").await.exits(1).saying("refused ******");
    let shown = format!("{test} {run} {failed:?} {} {}", tarn.json("tap get t").await, tarn.log());
    assert!(!shown.contains("dummy-token"), "{shown}");
}

const STALLING: &str = r#"
import os, time

def fetch():
    global TARN_STATE
    TARN_STATE = {"last": 1}
    yield {"n": 1}
    if "TARN_TAP_TEST_LIMIT" not in os.environ:
        time.sleep(600)
"#;

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_run_holds_its_tap_and_leaves_nothing_if_it_is_cancelled() {
    let tarn = start_with_worker().await;
    create(&tarn, "t", STALLING, "").await;
    tarn.json("tap test t").await;
    let run = tarn.json("tap run t --detach").await["name"].as_str().unwrap().to_owned();
    let get = format!("run get {run}");
    eventually("it runs", async || tarn.json(&get).await["state"] == "RUN_STATE_RUNNING").await;
    tarn.run("tap run t").await.exits(1).saying("tap:t is already running");
    for verb in ["delete", "reset-cursor"] {
        tarn.run(&format!("tap {verb} t")).await.exits(1).saying("tarn run cancel");
    }
    tarn.json(&format!("run cancel {run}")).await;
    tarn.run(&format!("run follow {run}")).await.exits(1).saying("cancelled");
    assert_eq!(cursor(&tarn, "t").await, Value::Null);
    tarn.run("table get t").await.exits(1);
}
