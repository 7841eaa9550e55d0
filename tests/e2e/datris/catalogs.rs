//! Labels as Datris's catalogs.

use serde_json::{Value, json};

use super::{ask, says, send};
use crate::{
    enabling::{add_tap, source::Source},
    eventually, start, start_with_worker,
};

const JOB: &str = "catalog/market/enable-ordered";

#[tokio::test]
async fn a_catalog_is_renamed_ordered_and_deleted() {
    let (tarn, source) = (start().await, Source::start().await);
    for (name, catalog, upstream) in [("a", "market", "b"), ("b", "market", "c"), ("c", "taken", "d")] {
        let tap = json!({"name": name, "endpointUrl": source.url(name), "catalog": catalog, "dependsOn": [upstream]});
        send(&tarn, "POST taps", tap, 200).await;
    }
    let order = ask(&tarn, "GET catalog/market/enable-order", 200).await;
    let (level, tap) = (&order["levels"][1]["level"], &order["levels"][1]["taps"][0]);
    assert_eq!((level, &tap["name"], &tap["blockedBy"]), (&json!(2), &json!("a"), &json!(["b"])));
    assert_eq!((&tap["hasPassingTest"], &tap["explicit"]), (&json!(false), &json!(true)));
    assert_eq!(ask(&tarn, &format!("GET {JOB}"), 200).await, json!({"active": false}));
    ask(&tarn, &format!("DELETE {JOB}"), 404).await;
    ask(&tarn, &format!("POST {JOB}?waitMs=soon"), 400).await;
    send(&tarn, "PUT taps", json!({"name": "b", "dependsOn": ["a"]}), 200).await;
    assert_eq!(ask(&tarn, &format!("POST {JOB}"), 409).await["cycles"], json!([["a", "b"]]));

    tarn.user("ann").await;
    tarn.json("key create narrow --user ann --label market").await;
    says(&send(&tarn, "PUT catalog/market", json!({"newName": "taken"}), 409).await, "already exists");
    send(&tarn, "PUT catalog/market", json!({}), 400).await;
    send(&tarn, "PUT catalog/Uncataloged", json!({"newName": "x"}), 400).await;
    send(&tarn, "PUT catalog/missing", json!({"newName": "x"}), 404).await;
    assert_eq!(
        send(&tarn, "PUT catalog/market", json!({"newName": "trade"}), 200).await,
        json!({"catalog": "trade", "renamed": ["a", "b"], "failed": [], "affectedKeys": ["narrow"]})
    );

    ask(&tarn, "DELETE catalog/trade?mode=everything", 400).await;
    ask(&tarn, "DELETE catalog/trade?mode=cascade&confirm=Trade", 400).await;
    assert_eq!(
        ask(&tarn, "DELETE catalog/trade?mode=cascade&confirm=trade", 200).await["deleted"],
        json!(["a", "b"])
    );
    assert_eq!(ask(&tarn, "DELETE catalog/taken", 200).await["detached"], json!(["c"]));
    let left = ask(&tarn, "GET taps", 200).await;
    assert_eq!((left.as_array().unwrap().len(), &left[0]["catalog"]), (1, &Value::Null));
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_job_is_started_watched_and_cancelled() {
    let (tarn, source) = (start_with_worker().await, Source::start().await);
    add_tap(&tarn, "slow", &source.url("slow"), &[]).await;
    add_tap(&tarn, "last", &source.url("last"), &["slow"]).await;
    source.hold(true);
    let (get, post) = (format!("GET {JOB}"), format!("POST {JOB}"));

    let started = ask(&tarn, &post, 202).await;
    assert_eq!(started["plan"]["levels"][0]["taps"][0]["name"], "slow");
    eventually("the test shows", async || ask(&tarn, &get, 200).await["taps"][0]["phase"] == "testing").await;
    ask(&tarn, &post, 409).await;
    send(&tarn, "PUT catalog/market", json!({"newName": "trade"}), 409).await;
    assert_eq!(
        ask(&tarn, &format!("DELETE {JOB}"), 200).await,
        json!({"cancelled": true, "jobId": started["jobId"]})
    );

    source.hold(false);
    eventually("the job ends", async || ask(&tarn, &get, 200).await["active"] == false).await;
    let job = ask(&tarn, &get, 200).await;
    assert_eq!(
        (&job["summary"], &job["cancelRequested"]),
        (&json!({"cancelled": 1, "landed": 1}), &json!(true))
    );
    assert!(job["finishedAt"].as_i64() >= job["startedAt"].as_i64(), "{job}");

    let tap =
        send(&tarn, "PUT taps", json!({"name": "slow", "cronExpression": "0 0 0 1 1 ? 2099"}), 200).await;
    assert_eq!((&tap["lastRunStatus"], &tap["lastRunRecordCount"]), (&json!("success"), &json!(2)));
    assert_eq!(
        (&tap["lastTestRunStatus"], &tap["cronExpression"]),
        (&json!("success"), &json!("0 0 0 1 1 ? 2099"))
    );
}
