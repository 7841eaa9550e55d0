//! Probes, metrics and logs.

use serde_json::{Value, json};
use tarn_test_support::{TOKEN, Tarn};

use super::{LIST_METALAKES, get, header, metrics, post, verdict};
use crate::{eventually, setup, start};

/// The whole lines so far, each of which must be JSON.
fn log_lines(tarn: &Tarn) -> Vec<Value> {
    let log = tarn.log();
    let whole = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    whole.map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn health_and_readiness_need_no_token_but_metrics_do() {
    let tarn = start().await;
    for (path, expected) in [("/healthz", "200"), ("/readyz", "200"), ("/metrics", "401 TOKEN_MISSING")] {
        assert_eq!(verdict(get(&tarn, path)).await, expected, "{path}");
    }
}

#[tokio::test]
async fn metrics_count_the_calls_of_every_face_by_method_and_code() {
    let tarn = start().await;
    tarn.run("metalake get default").await.exits(0);
    tarn.call("MetalakeService/GetMetalake", json!({"name": "metalakes/default"})).await.unwrap();
    tarn.run("metalake get none").await.exits(1);
    verdict(post(&tarn, "MetalakeService/GetMetalake")).await;
    verdict(post(&tarn, "MetalakeService/MadeUp").bearer_auth(TOKEN)).await;

    let metrics = metrics(&tarn).await;
    for expected in [
        r#"tarn_calls_total{method="GetMetalake",code="OK",face="grpc"} 1"#,
        r#"tarn_calls_total{method="GetMetalake",code="OK",face="json"} 1"#,
        r#"tarn_calls_total{method="GetMetalake",code="NOT_FOUND",face="grpc"} 1"#,
        r#"tarn_calls_total{method="GetMetalake",code="UNAUTHENTICATED",face="json"} 1"#,
        r#"tarn_call_seconds_count{method="GetMetalake"} 4"#,
    ] {
        assert!(metrics.lines().any(|line| line == expected), "{expected} is not in {metrics}");
    }
    assert!(!metrics.contains("MadeUp"), "callers must not be able to add labels");
}

#[tokio::test]
async fn the_metrics_port_serves_metrics_without_a_token_and_nothing_else() {
    let tarn = setup().await.start(&["--metrics-listen", "127.0.0.1:0"]).await;
    let log = tarn.log();
    let url = log.lines().find_map(|line| line.split_once("metrics on ")).unwrap().1;

    let metrics = tarn.http.get(url).send().await.unwrap().text().await.unwrap();
    assert!(metrics.contains("tarn_build_info"), "{metrics}");
    let call = tarn.http.post(url.replace("metrics", &format!("tarn.v1.{LIST_METALAKES}")));
    assert_eq!(verdict(call.bearer_auth(TOKEN)).await, "404");
    assert_eq!(verdict(get(&tarn, "/metrics")).await, "401 TOKEN_MISSING");
}

#[tokio::test]
async fn each_call_is_logged_under_the_request_id_that_its_reply_carries() {
    let tarn = setup().await.start(&["--log-format", "json"]).await;
    let mut ids = Vec::new();
    for (given, token, code) in
        [("mine-1", TOKEN, "OK"), ("", TOKEN, "OK"), ("not \"plain\"", "wrong", "UNAUTHENTICATED")]
    {
        let request = post(&tarn, LIST_METALAKES).bearer_auth(token).header("x-request-id", given);
        let id = header(&request.send().await.unwrap(), "x-request-id").to_owned();
        assert_eq!(id == given, given == "mine-1", "{given:?} became {id:?}");
        let lines = log_lines(&tarn);
        let line = lines.iter().find(|line| line["span"]["request_id"] == id.as_str()).unwrap();
        assert_eq!([&line["method"], &line["code"]], ["ListMetalakes", code]);
        ids.push(id);
    }
    assert_ne!(ids[1], ids[2]);
}

#[tokio::test]
async fn the_end_of_a_run_can_be_read_from_the_json_log() {
    let tarn = setup().await.start(&["--log-format", "json"]).await;
    tarn.ingest("runs: [{model: {catalog: ml}}]", 0).await;
    eventually("the run's end is logged", async || tarn.log().contains("run ended")).await;
    // A field named `message` would be written twice, and parsers keep only the last.
    assert!(log_lines(&tarn).iter().any(|line| line["message"] == "run ended"), "{}", tarn.log());
}
