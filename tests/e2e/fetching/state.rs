//! A script's variables, its secret and its state.

use serde_json::json;

use super::{cursor, enable, fails, rows, sample, save, test, text};
use crate::start_with_worker;

const COUNTING: &str = r#"
import json, os
def fetch():
    global DATRIS_STATE
    assert os.environ.get("TARN_TAP_STATE") == os.environ.get("DATRIS_TAP_STATE")
    start = json.loads(os.environ.get("TARN_TAP_STATE", '{"next": 0}'))["next"]
    how = os.environ["TARN_TAP_PARAM_how"]
    count = {"well": 2, "idle": 0}.get(how, 20_000)
    DATRIS_STATE = {"next": start + count}
    yield from ({"n": n} for n in range(start, start + count))
    print("fetched", how)
    if how == "raise":
        raise RuntimeError("after the last record")
    DATRIS_STATE = {"list": [1], "large": {"x": "x" * 70_000}, "idle": None}.get(how, DATRIS_STATE)
"#;

#[tokio::test]
#[ignore = "needs the worker"]
async fn nothing_lands_unless_the_script_ends_well_with_a_good_state() {
    let tarn = start_with_worker().await;
    tarn.run("pipeline create numbers --field n:bigint").await.exits(0);
    save(&tarn, "count", COUNTING, "--pipeline numbers --param how=well").await;
    enable(&tarn, "count").await;
    assert_eq!(cursor(&tarn, "count").await, json!(null));
    tarn.run("tap run count").await.exits(0);
    for (how, words) in
        [("raise", "after the last record"), ("list", "must be a dict"), ("large", "over 64 KiB")]
    {
        let run = tarn.run(&format!("tap run count --param how={how} -o json")).await.exits(1).json();
        assert!(text(&run["message"]).contains(words), "{run}");
        assert!(text(&run["tap"]["log"]).starts_with(&format!("fetched {how}")), "{run}");
    }
    tarn.run("tap run count --param how=idle").await.exits(0);
    assert_eq!(cursor(&tarn, "count").await, json!({"next": 2}));
    tarn.run("tap run count").await.exits(0);
    assert_eq!(
        rows(&tarn, "SELECT n FROM numbers ORDER BY n").await,
        json!([{"n": 0}, {"n": 1}, {"n": 2}, {"n": 3}])
    );
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_secret_reaches_the_script_and_nobody_else() {
    let tarn = start_with_worker().await;
    tarn.run("secret create api -p KEY=dummy/key-123").await.exits(0);
    let start = "import os, urllib.parse\nkey = os.environ['KEY']\nprint(urllib.parse.quote_plus(key))\n";
    let shows = "def fetch(): return [{'key': key, 'in': [key], 'size': len(key)}]";
    save(&tarn, "shows", &format!("{start}{shows}"), "--secret api").await;
    assert_eq!(sample(&tarn, "shows").await, json!([{"key": "******", "in": "[\"******\"]", "size": 13}]));
    assert_eq!(test(&tarn, "shows").await["log"], "******\n");

    save(&tarn, "raises", &format!("{start}def fetch(): raise KeyError(key)"), "--secret api").await;
    assert!(!fails(&tarn, "raises", "KeyError: '******'").await.to_string().contains("key-123"));
    let keeps = "TARN_STATE = {'key': key}\ndef fetch(): return []";
    save(&tarn, "keeps", &format!("{start}{keeps}"), "--secret api").await;
    fails(&tarn, "keeps", "state holds a value of its secret").await;
    assert!(!tarn.log().contains("key-123"));
}
