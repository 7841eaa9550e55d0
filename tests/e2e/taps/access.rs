//! Who may save, see and run a tap, and whose rights it has.

use serde_json::{Value, json};

use super::{COUNTING, ONE_RECORD, count, create, script};
use crate::{start, start_with_worker};

#[tokio::test]
async fn each_thing_that_a_tap_uses_takes_its_own_privilege() {
    let tarn = start().await;
    tarn.json("secret create source -p TOKEN=dummy-token").await;
    tarn.json("pipeline create p").await;
    script(&tarn, "t", ONE_RECORD);
    script(&tarn, "other", COUNTING);
    let ann = tarn.user("ann").await;
    let line = "tap create t --script t.py --secret source --pipeline p --param api_key=dummy-key";
    for (privilege, object) in [
        ("CREATE_TAP", "metalake"),
        ("WRITE_SCRIPT", "metalake"),
        ("USE_SECRET", "secret:source"),
        ("RUN_PIPELINE", "pipeline:p"),
    ] {
        ann.run(line).await.exits(1).saying(privilege);
        ann.grant(privilege, object).await;
    }
    ann.json(line).await;
    ann.json(r#"tap reset-cursor t --to {"next":"dummy-token"}"#).await;
    assert_eq!(ann.json("tap get t").await["cursor"], r#"{"next":"******"}"#);

    ann.revoke("WRITE_SCRIPT", "metalake").await;
    ann.revoke("USE_SECRET", "secret:source").await;
    ann.json("tap update t --script t.py --description same").await;
    ann.run("tap update t --script other.py").await.exits(1).saying("WRITE_SCRIPT");
    ann.run("tap update t --package requests").await.exits(1).saying("WRITE_SCRIPT");
    for rerouting in
        ["update t --endpoint https://source.invalid", "update t --param host=x", "run t --param host=x"]
    {
        ann.run(&format!("tap {rerouting}")).await.exits(1).saying("USE_SECRET");
    }

    let bob = tarn.user("bob").await;
    let (hidden, missing) = (bob.run("tap get t").await.exits(1), bob.run("tap get u").await.exits(1));
    assert_eq!(hidden.stderr, missing.stderr.replace("tap u", "tap t"));
    assert_eq!(bob.json("tap list").await, json!([]));
    bob.grant("VIEW_RUNS", "tap:t").await;
    let seen = bob.json("tap get t").await;
    assert_eq!((&seen["cursor"], &seen["parameters"]["api_key"]["text"]), (&Value::Null, &json!("******")));
    for verb in ["test", "run"] {
        bob.run(&format!("tap {verb} t")).await.exits(1).saying("RUN_TAP");
    }
    for verb in ["enable", "disable", "reset-cursor", "delete"] {
        bob.run(&format!("tap {verb} t")).await.exits(1).saying("ownership");
    }
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_tap_runs_as_its_owner_and_shows_its_output_to_them_alone() {
    let tarn = start_with_worker().await;
    create(&tarn, "t", COUNTING, "").await;
    let ann = tarn.user("ann").await;
    ann.grant("RUN_TAP", "tap:t").await;
    let test = ann.json("tap test t").await;
    assert_eq!((&test["passed"], &test["records"], &test["log"]), (&json!(true), &json!([]), &json!("")));
    assert_eq!(ann.json("tap run t").await["tap"]["log"], "");
    let owned = tarn.json("tap get t").await;
    assert_eq!(owned["last_test"]["records"].as_array().unwrap().len(), 2);
    assert!(owned["last_run"]["tap"]["log"].as_str().unwrap().contains("after 0"), "{owned:#}");

    tarn.json("owner set tap:t --user ann").await;
    tarn.run("tap run t").await.exits(1).saying("RUN_PIPELINE");
    ann.grant("RUN_PIPELINE", "pipeline:t").await;
    ann.json("tap update t --description mine").await;
    tarn.json("tap run t").await;
    tarn.user("bob").await;
    tarn.json("owner set tap:t --user bob").await;
    tarn.run("tap run t").await.exits(1).saying("changed hands");
    assert_eq!(count(&tarn, "t").await, 4);
}
