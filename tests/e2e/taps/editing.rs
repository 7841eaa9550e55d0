//! Saving taps, which takes no worker.

use serde_json::{Value, json};

use super::{ONE_RECORD, create, cursor, script};
use crate::{setup, start};

const DEFAULT: &str = "metalakes/default";

#[tokio::test]
async fn a_tap_is_kept_as_declared_and_an_update_changes_only_what_it_names() {
    let tarn = start().await;
    script(&tarn, "t", "\u{feff}def fetch():\r\n    return []\r\n");
    let flags = "--package requests --secret later --pipeline later --param day={{TODAY}} --list-param ids=1,2 \
                 --column-param codes=raw.places.code --depends-on other --label Prices";
    let made = tarn.json(&format!("tap create t --script t.py {flags}")).await;
    assert_eq!(made["script"], "def fetch():\r\n    return []\r\n");
    let parameters = json!({
        "day": {"text": "{{TODAY}}"},
        "ids": {"list": {"values": ["1", "2"]}},
        "codes": {"column": {"table": "raw.places", "column": "code"}},
    });
    assert_eq!((&made["parameters"], &made["depends_on"]), (&parameters, &json!({"taps": ["other"]})));
    assert_eq!((&made["label"], &made["enabled"]), (&json!("Prices"), &json!(false)));
    assert_eq!(tarn.json("tap get t").await, made);
    tarn.run("tap create t --script t.py").await.exits(1).saying("already exists");

    let same = json!({"tap": made, "update_mask": "*"});
    assert_eq!(tarn.call("TapService/UpdateTap", same).await.unwrap(), made);
    let changed = tarn.json("tap update t --param day=x --remove-param ids --infer-depends-on").await;
    assert_eq!(changed["parameters"], json!({"day": {"text": "x"}, "codes": parameters["codes"]}));
    assert_eq!((&changed["depends_on"], &changed["label"]), (&Value::Null, &made["label"]));
    let stale = format!("tap update t --description late --etag {}", made["etag"].as_str().unwrap());
    tarn.run(&stale).await.exits(1).saying("has changed");

    // Nothing is sent to it, since this server has no worker.
    let moved = tarn.json("tap update t --endpoint https://source.invalid/rows?api_key=dummy-key").await;
    assert_eq!((&moved["script"], &moved["packages"]), (&json!(""), &json!([])));
    assert_eq!(moved["endpoint"], "https://source.invalid/rows?api_key=******");
    let same = json!({"tap": moved, "update_mask": "*"});
    assert_eq!(tarn.call("TapService/UpdateTap", same).await.unwrap()["etag"], moved["etag"]);

    tarn.json("schedule set tap:t daily --paused").await;
    tarn.json(r#"tap reset-cursor t --to {"page":3}"#).await;
    assert_eq!(tarn.json("tap delete t").await, json!({"deleted": "t", "warnings": []}));
    assert_eq!(tarn.json("schedule list").await, json!([]));
    tarn.json("tap create t --script t.py").await;
    assert_eq!(cursor(&tarn, "t").await, Value::Null);
}

#[tokio::test]
async fn what_could_not_work_is_refused_with_its_cause() {
    let tarn = start().await;
    for (id, tap, cause) in [
        ("../t", json!({"script": "x"}), "a tap's name"),
        ("t", json!({}), "a script or an endpoint"),
        ("t", json!({"script": "x", "endpoint": "https://source.invalid"}), "not both"),
        ("t", json!({"endpoint": "ftp://source.invalid"}), "http://"),
        ("t", json!({"script": "x".repeat((1 << 20) + 1)}), "1024 KiB"),
        ("t", json!({"script": "x", "packages": ["--pre"]}), "no option"),
        ("t", json!({"script": "x", "parameters": {"a b": {"text": ""}}}), "parameter's key"),
        ("t", json!({"script": "x", "parameters": {"a": {}}}), "a text, a list or a column"),
        ("t", json!({"script": "x", "depends_on": {"taps": ["t"]}}), "itself"),
        ("t", json!({"script": "x", "enabled": true}), "passed a test"),
        ("t", json!({"script": "x", "label": "L", "schedule": {"cron": "0 0 * * *"}}), "passed a test"),
    ] {
        let request = json!({"parent": DEFAULT, "tap_id": id, "tap": tap});
        let refusal = tarn.call("TapService/CreateTap", request).await.unwrap_err();
        assert!(refusal.message.contains(cause), "{cause}: {refusal:?}");
    }
    assert_eq!(tarn.json("tap list").await, json!([]));

    create(&tarn, "t", ONE_RECORD, "").await;
    tarn.run("tap enable t").await.exits(1).saying("tarn tap test t");
    tarn.json("schedule set tap:t daily --paused").await;
    tarn.run("schedule resume tap:t").await.exits(1).saying("tarn tap test t");
    tarn.run("tap test t").await.exits(1).saying("tarn-worker");
    tarn.run("tap run t").await.exits(1).saying("tarn-worker");
    tarn.run("tap reset-cursor t --to [1]").await.exits(2).saying("JSON object");
    tarn.run("run start tap:t --full").await.exits(2).saying("for ingestions");
    tarn.run("run start pipeline:t").await.exits(1).saying("pipeline load");
    tarn.run("schedule set pipeline:t daily").await.exits(1).saying("pipeline load");
}

#[tokio::test]
async fn upstream_taps_are_inferred_from_queries_and_columns() {
    let tarn = start().await;
    let reader = "from datetime import date\ndef fetch():\n    return sql('SELECT * FROM Orders, notes')\n";
    let early = create(&tarn, "report", reader, " --param-from-table codes=regions.code").await;
    assert_eq!(early["inferred_depends_on"], json!([]));
    for name in ["orders", "regions", "datetime"] {
        create(&tarn, name, ONE_RECORD, "").await;
    }
    assert_eq!(tarn.json("tap get report").await["inferred_depends_on"], json!(["orders", "regions"]));

    let ann = tarn.user("ann").await;
    for tap in ["tap:report", "tap:regions"] {
        ann.grant("VIEW_RUNS", tap).await;
    }
    assert_eq!(ann.json("tap get report").await["inferred_depends_on"], json!(["regions"]));
    let first = ann.call("TapService/ListTaps", json!({"parent": DEFAULT, "page_size": 1})).await.unwrap();
    let request = json!({"parent": DEFAULT, "page_size": 1, "page_token": first["next_page_token"]});
    let second = ann.call("TapService/ListTaps", request).await.unwrap();
    assert_eq!(
        (&first["taps"][0]["pipeline"], &second["taps"][0]["pipeline"]),
        (&json!("regions"), &json!("report"))
    );
    assert_eq!(second["next_page_token"], "");
}

#[tokio::test]
async fn a_cursor_survives_a_new_master_key() {
    let setup = setup().await;
    let (old, new) = (format!("{}A=", "B".repeat(42)), format!("{}A=", "C".repeat(42)));
    let mut tarn = setup.start(&["--master-key", &old]).await;
    script(&tarn, "t", ONE_RECORD);
    let etag = tarn.json("tap create t --script t.py").await["etag"].clone();
    assert_eq!(tarn.json(r#"tap reset-cursor t --to {"page":3}"#).await["etag"], etag);
    tarn.stop().await;
    let tarn = setup.start(&["--master-key", &new, "--previous-master-key", &old]).await;
    assert_eq!(cursor(&tarn, "t").await, json!({"page": 3}));
}
