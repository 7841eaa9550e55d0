//! Datris's tools, and saving taps and pipelines. None of it needs a worker.

use serde_json::json;
use tarn_test_support::ScriptedModel;

use super::{Agent, each};
use crate::start;

const SCRIPT: &str = "def fetch():\n    yield {'id': 1}\n";

/// In the label `sales`, the tap `totals` reads what `orders` lands through the pipeline `landing`.
async fn add_items(agent: &Agent<'_>) {
    agent.call("create_pipeline", json!({"name": "landing", "catalog": "sales"})).await;
    let orders =
        json!({"name": "orders", "script": SCRIPT, "target_pipeline": "landing", "secret_name": "shop"});
    agent.call("create_tap", orders).await;
    let moved =
        agent.call("set_catalog", json!({"tap": "orders", "catalog": "sales", "reason": "asked"})).await;
    assert_eq!(moved, json!({"tap": "orders", "catalog": "sales"}));
    let totals = json!({"name": "totals", "script": SCRIPT, "depends_on": ["orders"], "catalog": "sales"});
    agent.call("create_tap", totals).await;
}

#[tokio::test]
async fn deleting_a_label_only_ever_detaches() {
    let tarn = start().await;
    let agent = Agent::on(&tarn);
    add_items(&agent).await;
    let cleared = agent.call("set_catalog", json!({"pipeline": "landing"})).await;
    assert_eq!(cleared, json!({"pipeline": "landing", "catalog": null}));

    let renamed = agent.call("rename_catalog", json!({"catalog": "sales", "new_name": "trade"})).await;
    assert_eq!(
        renamed,
        json!({"catalog": "trade", "renamed": ["orders", "totals"], "failed": [], "affectedKeys": []})
    );
    assert_eq!(
        agent.call("list_labels", json!({})).await,
        json!({"labels": [{"name": "trade", "counts": {"taps": 2}}]})
    );

    let cascade = json!({"catalog": "trade", "mode": "cascade", "confirm": "trade"});
    agent.refused("delete_catalog", cascade, "unknown field").await;
    let deleted = agent.call("delete_catalog", json!({"catalog": "trade"})).await;
    assert_eq!(deleted, json!({"detached": ["orders", "totals"], "failed": [], "affectedKeys": []}));
    let pages = agent.pages("list_taps", json!({"limit": 1}), "taps").await;
    assert_eq!(each(&pages, "name"), ["orders", "totals"]);
    assert!(pages[0][0]["label"].is_null() && pages[0][0]["script"].is_null(), "{pages:?}");
}

#[tokio::test]
async fn an_export_is_restored_and_never_merged() {
    let tarn = start().await;
    let agent = Agent::on(&tarn);
    add_items(&agent).await;
    let exported = agent.call("export_catalog", json!({"catalog": "sales"})).await;
    let manifest = &exported["manifest"];
    assert_eq!(
        (&manifest["taps"], &manifest["pipelines"]),
        (&json!(["orders", "totals"]), &json!(["landing"]))
    );
    assert_eq!(manifest["requiredSecrets"], json!(["shop"]));
    let brief = agent.call("export_catalog", json!({"catalog": "sales", "manifest_only": true})).await;
    assert_eq!((&brief["manifest"], brief.get("archiveBase64")), (manifest, None));

    agent.call("update_tap", json!({"name": "orders", "script": "def fetch(): return []"})).await;
    let mut restore =
        json!({"catalog": "sales", "archive_base64": exported["archiveBase64"], "dry_run": true});
    assert!(agent.call("restore_catalog", restore.clone()).await["clashes"].to_string().contains("orders"));
    restore["dry_run"] = json!(false);
    agent.refused("restore_catalog", restore.clone(), "NAMES_TAKEN").await;
    restore["mode"] = json!("overwrite");
    agent.refused("restore_catalog", restore.clone(), "CONFIRMATION_REQUIRED").await;
    restore["confirm"] = json!("sales");
    let restored = agent.call("restore_catalog", restore).await;
    assert_eq!(restored["restored"].as_array().unwrap().len(), 3, "{restored}");
    assert_eq!((&restored["missingSecrets"], &restored["failed"]), (&json!(["shop"]), &json!([])));
    assert_eq!(agent.call("get_tap", json!({"name": "orders"})).await["script"], SCRIPT);
}

#[tokio::test]
async fn an_update_changes_only_what_is_given_and_the_order_follows_it() {
    let tarn = start().await;
    let agent = Agent::on(&tarn);
    add_items(&agent).await;
    let order = agent.call("catalog_enable_order", json!({"catalog": "sales"})).await;
    let second = &order["levels"][1]["taps"][0];
    assert_eq!((&second["name"], &second["blockedBy"]), (&json!("totals"), &json!(["orders"])));
    assert_eq!(order["job"], json!({"active": false}));

    let changes =
        json!({"name": "orders", "depends_on": ["totals"], "secret_name": "", "parameters": {"day": "1"}});
    let tap = agent.call("update_tap", changes).await;
    assert_eq!([&tap["script"], &tap["pipeline"], &tap["label"]], [SCRIPT, "landing", "sales"]);
    assert_eq!((tap.get("secret"), &tap["parameters"]), (None, &json!({"day": {"text": "1"}})));
    let order = agent.call("catalog_enable_order", json!({"catalog": "sales"})).await;
    assert_eq!(order["cycles"], json!([["orders", "totals"]]));
    agent.refused("update_tap", json!({"name": "orders", "enabled": true}), "Call `test_tap` first").await;

    let fields = json!([{"name": "id", "type": "bigint", "required": true}]);
    let changes = json!({"name": "landing", "fields": fields, "mode": "upsert", "key_columns": ["id"]});
    agent.call("update_pipeline", changes).await;
    let pipeline = agent.call("get_pipeline", json!({"name": "landing"})).await;
    assert_eq!(
        (&pipeline["fields"], &pipeline["mode"], &pipeline["label"]),
        (&fields, &json!("upsert"), &json!("sales"))
    );
}

#[tokio::test]
async fn a_discovered_dataset_becomes_a_tap_that_the_model_writes() {
    let (tarn, model) = (start().await, ScriptedModel::start().await);
    let agent = Agent::on(&tarn);
    agent.refused("discover_source", json!({"message": "shop data"}), "tarn llm set chat").await;
    tarn.use_model(&model).await;

    model.say(r#"{"reply": "Which shop?", "datasets": []}"#);
    let asked = agent.call("discover_source", json!({"message": "shop data"})).await;
    assert_eq!((&asked["reply"], &asked["ready"]), (&json!("Which shop?"), &json!(false)));
    model.say(r#"{"reply": "One.", "datasets": [{"id": "stores", "instruction": "List the stores"}]}"#);
    let turns = [("user", "shop data"), ("assistant", "Which shop?"), ("user", "the corner shop")];
    let messages = turns.map(|(role, content)| json!({"role": role, "content": content}));
    let found =
        agent.call("discover_source", json!({"message": "the corner shop", "messages": messages})).await;
    assert!(model.requests()[1].to_string().contains("Which shop?"));

    model.say(format!("```python\n{SCRIPT}```"));
    let instruction = &found["datasets"][0]["tapInstruction"];
    let tap = agent.call("create_tap", json!({"name": "stores", "instruction": instruction})).await;
    assert_eq!(tap["script"].as_str().unwrap().trim(), SCRIPT.trim());
    assert!(model.requests()[2].to_string().contains("List the stores"));
}
