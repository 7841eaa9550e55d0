//! The order, and what refuses a job. None of it needs a worker.

use std::fs;

use serde_json::{Value, json};

use super::{add_tap, source::Source, texts};
use crate::start;

fn levels(order: &Value) -> Vec<Vec<&str>> {
    order["levels"].as_array().unwrap().iter().map(|level| texts(&level["taps"], "tap")).collect()
}

#[tokio::test]
async fn taps_come_after_what_they_read_and_a_cycle_is_reported() {
    let (tarn, source) = (start().await, Source::start().await);
    let url = source.url("rows");
    add_tap(&tarn, "symbols", &url, &[]).await;
    add_tap(&tarn, "report", &url, &["prices", "earnings", "absent"]).await;
    add_tap(&tarn, "prices", &url, &["symbols"]).await;
    let script = "def fetch():\n    return sql(\"SELECT id FROM symbols\")\n";
    fs::write(tarn.setup.files().join("earnings.py"), script).unwrap();
    tarn.json("tap create earnings --script earnings.py --label market").await;

    let order = tarn.json("label order market").await;
    assert_eq!(levels(&order), [vec!["symbols"], vec!["earnings", "prices"], vec!["report"]]);
    let (earnings, report) = (&order["levels"][1]["taps"][0], &order["levels"][2]["taps"][0]);
    assert_eq!((&earnings["upstream"], &earnings["upstream_declared"]), (&json!(["symbols"]), &json!(false)));
    assert_eq!(
        (&earnings["landing"], &earnings["test_passed"]),
        (&json!("LANDING_STATE_NEVER_RUN"), &Value::Null)
    );
    assert_eq!(report["waits_for"], json!(["absent", "earnings", "prices"]));
    assert!(tarn.run("label order market").await.exits(0).stdout.contains("untested"));

    tarn.run("label enable market --wait 2d").await.exits(2).saying("from a second to a day");
    tarn.run("label enable market").await.exits(1).saying("worker");
    tarn.run("label enable Uncataloged").await.exits(2).saying("not a label");
    tarn.run("label order missing").await.exits(1).saying("does not exist");
    tarn.json("label create bare").await;
    tarn.run("label enable bare").await.exits(1).saying("has no taps");

    tarn.json("tap update symbols --depends-on prices").await;
    let order = tarn.run("label order market -o json").await.exits(3).saying("prices, symbols").json();
    assert_eq!(order["cycles"], json!([{"taps": ["prices", "symbols"]}]));
    assert_eq!(texts(&order["unordered"], "tap"), ["earnings", "prices", "report", "symbols"]);
    tarn.run("label enable market").await.exits(1).saying("in a cycle");
    assert_eq!(tarn.json("run list").await, json!([]));
    assert!(source.requests().is_empty());
}

#[tokio::test]
async fn a_job_takes_every_tap_and_names_none_that_is_hidden() {
    let (tarn, source) = (start().await, Source::start().await);
    add_tap(&tarn, "classified", &source.url("rows"), &[]).await;
    add_tap(&tarn, "own", &source.url("rows"), &[]).await;
    let ann = tarn.user("ann").await;
    ann.run("label order market").await.exits(1).saying("lacks");
    tarn.run("owner set tap:own --user ann").await.exits(0);

    assert_eq!(levels(&ann.json("label order market").await), [["own"]]);
    let request = json!({"name": "metalakes/default/labels/market", "landing_timeout": "0s"});
    let refusal = ann.call("EnablingService/EnableLabel", request).await.unwrap_err();
    assert_eq!(refusal.status, "PERMISSION_DENIED");
    assert!(refusal.message.contains("label market holds taps that ann cannot see"), "{refusal:?}");
    assert!(!refusal.message.contains("classified"), "{refusal:?}");

    ann.grant("RUN_TAP", "tap:classified").await;
    ann.run("label enable market").await.exits(1).saying("ownership");
    tarn.run("owner set tap:classified --user ann").await.exits(0);
    ann.deny("RUN_TAP", "tap:own").await;
    ann.run("label enable market").await.exits(1).saying("RUN_TAP");
}
