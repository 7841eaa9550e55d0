use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::{DEFAULT, METALAKE, ONES, add_flow, changes_to, each, new_flow, run_all, schema};
use crate::{setup, start};

#[tokio::test]
async fn general_is_made_on_first_use_and_is_indexed_without_a_run() {
    let tarn = start().await;
    let before = tarn.call("FlowService/ListFlows", json!({"parent": DEFAULT})).await.unwrap();
    assert!(each(&before["flows"], "/name").is_empty());
    let astray = tarn.call("FlowService/CreateFlow", new_flow(&schema("General.nope"), "daily", ONES)).await;
    assert_eq!(astray.unwrap_err().message, "schema General.nope does not exist");
    assert_eq!(tarn.json("catalog list").await, json!([]));

    add_flow(&tarn, DEFAULT, "daily").await;
    assert_eq!(tarn.json("catalog get General").await["provider"], "tarn");
    for line in ["schema list General", "schema list General --indexed"] {
        assert_eq!(each(&tarn.json(line).await, "/full_name"), ["General.default"]);
    }
    assert_eq!(tarn.export().await.names(), ["General", "General.default.daily"]);
    assert_eq!(changes_to(&tarn, "catalog", "General").await, ["ADDED"]);

    tarn.run("schema delete General.default --cascade").await.exits(0);
    add_flow(&tarn, DEFAULT, "again").await;
    assert_eq!(each(&tarn.json("asset list General.default").await, "/short_name"), ["again"]);

    let run = tarn.ingest_with("runs: [{catalog: {name: General}}]", &[]).await;
    assert!(format!("{}{}", run.stdout, run.stderr).contains("always in the index"), "{run:#?}");
    assert_ne!(run.status, 0);
    assert_eq!(tarn.export().await.names(), ["General", "General.default.again"]);
}

#[tokio::test]
async fn a_schema_keeps_its_case_and_goes_only_when_empty_or_with_cascade() {
    let tarn = start().await;
    tarn.run("schema create General.Sales --comment figures -p tier=gold").await.exits(0);
    tarn.run("schema create General.SALES").await.exits(1).saying("already exists");
    tarn.run("schema create General.a.b").await.exits(2).saying("one part");
    tarn.run("schema create General.far --location s3://lake").await.exits(2).saying("no location");

    let updated = tarn.json("schema update General.sales -p team=core --remove-property tier").await;
    assert_eq!((&updated["full_name"], &updated["comment"]), (&json!("General.Sales"), &json!("figures")));
    assert_eq!(updated["properties"], json!({"team": "core"}));

    add_flow(&tarn, &schema("General.sales"), "daily").await;
    assert_eq!(each(&tarn.json("asset list General.SALES").await, "/full_name"), ["General.Sales.daily"]);
    tarn.run("schema delete General.sales").await.exits(1).saying("not empty");
    tarn.run("schema delete General.sales --cascade").await.exits(0);
    tarn.run("schema get General.sales").await.exits(1).saying("does not exist");
    assert_eq!(changes_to(&tarn, "schema", "General.Sales").await, ["ADDED", "ALTERED", "REMOVED"]);
    assert_eq!(changes_to(&tarn, "flow", "General.Sales.daily").await, ["ADDED", "REMOVED"]);

    tarn.run("schema create General.sales").await.exits(0);
    assert_eq!(tarn.json("asset list General.sales").await, json!([]));
}

#[tokio::test]
async fn a_catalog_that_cannot_take_an_asset_says_why() {
    let tarn = start().await;
    let (files, data) = (tarn.setup.files(), tarn.setup.data_dir());
    fs::write(files.join("plain"), "").unwrap();
    for (location, complaint) in [
        ("relative".to_owned(), "absolute path"),
        (data.with_file_name("elsewhere").display().to_string(), "--allow-path"),
        (data.join("managed/inner").display().to_string(), "own managed folder"),
        (files.join("plain").display().to_string(), "not a folder"),
    ] {
        let line = format!("catalog create own --provider tarn -p location={location}");
        tarn.run(&line).await.exits(2).saying(complaint);
    }
    let lines =
        ["catalog create own --provider tarn", "schema create own.s", "catalog create ml --type model"];
    run_all(&tarn, &lines).await;
    add_flow(&tarn, &schema("own.s"), "daily").await;
    let refusal = async |parent: &str| {
        tarn.call("FlowService/CreateFlow", new_flow(&schema(parent), "new", ONES)).await.unwrap_err().reason
    };
    assert_eq!(refusal("ml.s").await, "NOT_MANAGED");

    tarn.run("catalog update own -p read-only=true").await.exits(0);
    assert_eq!(refusal("own.s").await, "CATALOG_READ_ONLY");
    for line in ["asset delete own.s.daily", "asset alter own.s.daily --rename x", "schema create own.t"] {
        tarn.run(line).await.exits(1).saying("read-only");
    }

    tarn.run("catalog disable own").await.exits(0);
    assert_eq!(refusal("own.s").await, "CATALOG_DISABLED");
    let listed = tarn.call("FlowService/ListFlows", json!({"parent": METALAKE})).await.unwrap();
    assert!(each(&listed["flows"], "/name").is_empty());
    tarn.run("catalog delete own").await.exits(1).saying("still has schemas");
    tarn.run("catalog delete own --force").await.exits(0);
    assert_eq!(changes_to(&tarn, "flow", "own.s.daily").await, ["ADDED", "REMOVED"]);
}

#[tokio::test]
async fn a_new_master_key_takes_over_what_is_kept() {
    let setup = setup().await;
    let [old, new] = [1_u8, 2].map(|byte| BASE64_STANDARD.encode([byte; 32]));
    let mut first = setup.start(&["--master-key", &old]).await;
    add_flow(&first, DEFAULT, "daily").await;
    first.stop().await;

    let second = setup.start(&["--master-key", &new, "--previous-master-key", &old]).await;
    let flow = second.call("FlowService/GetFlow", json!({"name": format!("{DEFAULT}/flows/daily")})).await;
    assert_eq!(flow.unwrap()["yaml"], ONES);
}
