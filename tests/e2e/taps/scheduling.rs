//! A tap's schedule, which counts only while the tap is enabled.

use serde_json::json;

use super::{COUNTING, ONE_RECORD, create, script};
use crate::{eventually, start_with_worker};

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_schedule_fires_only_while_the_tested_script_is_enabled() {
    let tarn = start_with_worker().await;
    create(&tarn, "t", ONE_RECORD, "").await;
    tarn.run("schedule set tap:t 1s").await.exits(1).saying("passed a test");
    tarn.json("tap test t").await;
    assert_eq!(tarn.json("schedule set tap:t 1s").await["next_times"], json!([]));
    assert_eq!(tarn.json("run list tap:t").await, json!([]));

    tarn.json("tap enable t").await;
    let has_landed = async || {
        let runs = tarn.json("run list tap:t").await;
        let mut scheduled =
            runs.as_array().unwrap().iter().filter(|run| run["trigger"] == "TRIGGER_SCHEDULE");
        scheduled.any(|run| run["tap"]["landing"]["rows_landed"] == "1")
    };
    eventually("a scheduled run has landed", has_landed).await;
    assert_eq!(tarn.json("tap disable t").await["schedule"]["next_times"], json!([]));

    tarn.json("schedule set tap:t weekly").await;
    assert_eq!(tarn.json("tap enable t").await["schedule"]["next_times"].as_array().unwrap().len(), 5);
    assert_eq!(tarn.json("tap update t --param any=1").await["enabled"], true);
    let tap = json!({"name": "metalakes/default/taps/t", "script": COUNTING, "enabled": true});
    assert_eq!(
        tarn.call("TapService/UpdateTap", json!({"tap": tap})).await.unwrap_err().reason,
        "TEST_REQUIRED"
    );
    script(&tarn, "t", COUNTING);
    let changed = tarn.run("tap update t --script t.py -o json").await.exits(0).saying("now disabled").json();
    assert_eq!((&changed["enabled"], &changed["schedule"]["next_times"]), (&json!(false), &json!([])));
    tarn.run("tap enable t").await.exits(1).saying("passed a test");
}
