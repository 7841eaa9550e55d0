//! A script's queries, and the token that goes with them.

use std::fs;

use serde_json::{Value, json};
use tarn_test_support::{TOKEN, Tarn};

use super::{enable, rows, sample, save};
use crate::{setup, start};

/// The token is given back reversed, since it would be masked.
const READING: &str = r#"
import json, os, urllib.error, urllib.request
base = f"http://{os.environ['DATRIS_PLATFORM_HOST']}:{os.environ['DATRIS_PLATFORM_PORT']}"
def post(path, body):
    request = urllib.request.Request(base + path, json.dumps(body).encode(), {"content-type": "application/json"})
    try:
        return json.load(urllib.request.urlopen(request))
    except urllib.error.HTTPError as error:
        return error.code
def fetch():
    assert sql("SELECT n FROM shown ORDER BY n") == [{"n": 1}, {"n": 2}]
    assert sql("SELECT n FROM shown WHERE n > 2") == []
    first = post("/api/v1/query/postgres", {"sql": "SELECT n FROM shown ORDER BY n", "limit": 1})
    assert first == {"results": [{"n": 1}], "count": 1, "truncated": True}, first
    assert post("/tarn.v1.TapService/ListTaps", {"parent": "metalakes/default"}) == 403
    assert post("/tarn.v1.SqlService/Query", {"parent": "metalakes/other", "sql": "SELECT 1"}) == 403
    assert post("/metrics", {}) == 403
    try:
        hidden = len(sql("SELECT n FROM hidden"))
    except PermissionError:
        hidden = -1
    return [{"hidden": hidden, "reversed": os.environ["TARN_PLATFORM_TOKEN"][::-1]}]
"#;

async fn query(tarn: &Tarn, token: &str, body: Value) -> (u16, Value) {
    let request = tarn.http.post(format!("{}/api/v1/query/sql", tarn.url)).bearer_auth(token).json(&body);
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

async fn assert_ended(tarn: &Tarn, record: &Value) {
    let token: String = record["reversed"].as_str().unwrap().chars().rev().collect();
    let (status, reply) = query(tarn, &token, json!({"sql": "SELECT 1"})).await;
    assert!(status == 401 && reply.to_string().contains("has ended"), "{reply}");
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_script_selects_what_its_owner_may_while_it_runs() {
    // The tap holds the only place.
    let tarn = setup().await.with_worker().start(&["--max-jobs", "1"]).await;
    fs::write(tarn.setup.files().join("n.csv"), "n\n1\n2\n").unwrap();
    for line in ["table register n.csv shown", "table register n.csv hidden", "pipeline create seen"] {
        tarn.run(line).await.exits(0);
    }
    save(&tarn, "all", READING, "--pipeline seen").await;
    let records = sample(&tarn, "all").await;
    assert_eq!(records[0]["hidden"], 2);
    assert_ended(&tarn, &records[0]).await;

    let ann = tarn.user("ann").await;
    ann.grant("CREATE_TAP,WRITE_SCRIPT,USE_CATALOG,USE_SCHEMA", "metalake").await;
    ann.grant("SELECT_TABLE", "General.default.shown").await;
    ann.run("tap create anns --script all.py").await.exits(0);
    // The administrator asks for the test, and lends it nothing.
    assert_eq!(sample(&tarn, "anns").await[0]["hidden"], -1);

    enable(&tarn, "all").await;
    tarn.run("tap run all").await.exits(0);
    let (landed, replica) = (rows(&tarn, "SELECT * FROM seen").await, tarn.setup.start(&[]).await);
    assert_ended(&tarn, &landed[0]).await;
    assert_ended(&replica, &landed[0]).await;
}

#[tokio::test]
async fn a_bad_query_or_token_is_refused_without_a_worker() {
    let tarn = start().await;
    assert_eq!(query(&tarn, "tarn_tap_AAAA", json!({"sql": "SELECT 1"})).await.0, 401);
    for (body, words) in [
        (json!(["SELECT 1"]), "in `sql`"),
        (json!({"sql": "SELECT 1", "limit": 0}), "`limit` must be"),
        (json!({"sql": "DROP TABLE t"}), "read-only"),
    ] {
        let (status, reply) = query(&tarn, TOKEN, body).await;
        assert!(status == 400 && reply.to_string().contains(words), "{reply}");
    }
}
