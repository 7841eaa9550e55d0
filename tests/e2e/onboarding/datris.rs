//! Datris's routes for discovery.

use serde_json::{Value, json};
use tarn_test_support::{ScriptedModel, TOKEN, Tarn};

use super::model::{BROKEN, SETTLED, WORKING, listing};
use crate::{start, start_with_worker};

async fn post_as(tarn: &Tarn, token: &str, path: &str, body: Value, status: u16) -> Value {
    let request = tarn.http.post(format!("{}/api/v1/{path}", tarn.url)).header("x-api-key", token);
    let response = request.json(&body).send().await.unwrap();
    let (given, text) = (response.status().as_u16(), response.text().await.unwrap());
    assert_eq!(given, status, "{text}");
    serde_json::from_str(&text).unwrap()
}

async fn post(tarn: &Tarn, path: &str, body: Value, status: u16) -> Value {
    post_as(tarn, TOKEN, path, body, status).await
}

#[track_caller]
fn says(reply: &Value, text: &str) {
    assert!(reply["error"].as_str().unwrap().contains(text), "{reply}");
}

#[tokio::test]
async fn discover_chats_or_lists_datasets() {
    let (tarn, model) = (start().await, ScriptedModel::start().await);
    let messages =
        json!([{"role": "assistant", "content": "Hello."}, {"role": "user", "content": "shop orders"}]);
    let chat = json!({"messages": messages, "mode": "chat"});
    says(&post_as(&tarn, "wrong", "discover", chat.clone(), 401).await, "not valid");
    says(&post(&tarn, "discover", chat.clone(), 409).await, "tarn llm set chat");
    tarn.use_model(&model).await;
    tarn.json("secret create shop -p SHOP_KEY=canary-one").await;

    model.say(SETTLED);
    let expected = json!({"reply": "The Shop API it is.", "sourceIdentified": true, "ready": false});
    assert_eq!(post(&tarn, "discover", chat, 200).await, expected);
    model.say(r#"{"reply": "Which shop?", "datasets": []}"#);
    let expected = json!({"reply": "Which shop?", "sourceIdentified": false, "ready": false, "datasets": []});
    assert_eq!(post(&tarn, "discover", json!({"messages": messages}), 200).await, expected);

    model.say(listing());
    let body = json!({"messages": messages, "mode": "discover", "authContext": "X-Key: canary-one"});
    let found = post(&tarn, "discover", body, 200).await;
    let store = json!({"name": "store", "type": "string", "label": "store", "default": null, "required": true, "multiple": true});
    let orders = json!({
        "id": "orders", "category": "Sales", "name": "Orders", "description": "", "parameters": [store],
        "tapInstruction": "List the orders of {{store}}", "packages": [], "requiresAuth": true,
        "suggestedEnvVars": ["SHOP_KEY"],
    });
    assert_eq!((&found["ready"], &found["datasets"][0]), (&json!(true), &orders));
    let sent = model.requests()[2]["messages"].clone();
    assert_eq!(sent.as_array().unwrap().len(), 2, "{sent}");
    assert!(sent[1]["content"].as_str().unwrap().ends_with("X-Key: ******"), "{sent}");

    for (body, problem) in [
        (json!({}), "messages"),
        (json!({"messages": []}), "which data"),
        (json!({"messages": [], "mode": "chat"}), "the last message"),
        (json!({"messages": messages, "mode": "guess"}), "guess"),
        (json!({"messages": [{"role": "system", "content": "x"}]}), "system"),
    ] {
        says(&post(&tarn, "discover", body, 400).await, problem);
    }
    assert_eq!(model.requests().len(), 3);
}

#[tokio::test]
async fn a_build_is_checked_whole_before_a_model_is_called() {
    let (tarn, model) = (start().await, ScriptedModel::start().await);
    tarn.use_model(&model).await;
    tarn.json("secret create shop -p SHOP_KEY=dummy-key").await;
    let plain = json!({"id": "stores", "tapInstruction": "List the stores"});
    for (second, problem) in [
        (plain.clone(), "twice"),
        (json!({"id": "../a", "tapInstruction": "a"}), "a tap's name"),
        (json!({"id": "a", "tapInstruction": " "}), "tapInstruction"),
        (
            json!({"id": "a", "tapInstruction": "{{TODAY}} or {{today}} in {{store}}"}),
            "in place of {{store}}",
        ),
        (json!({"id": "a", "tapInstruction": "a", "packages": ["--pre"]}), "packages"),
    ] {
        says(&post(&tarn, "discover/build", json!({"datasets": [plain, second]}), 400).await, problem);
    }
    says(&post(&tarn, "discover/build", json!({"datasets": []}), 400).await, "from 1 to 200");

    let ann = tarn.user("ann").await;
    let orders = json!({"id": "orders", "tapInstruction": "a", "secretName": "shop", "createPipeline": true});
    let body = json!({"datasets": [plain, orders]});
    for (privilege, object) in [
        ("USE_LANGUAGE_MODEL", "metalake"),
        ("CREATE_PIPELINE", "metalake"),
        ("CREATE_TAP", "metalake"),
        ("WRITE_SCRIPT", "metalake"),
        ("RUN_TAP", "metalake"),
        ("USE_SECRET", "secret:shop"),
    ] {
        says(&post_as(&tarn, &ann.token, "discover/build", body.clone(), 403).await, privilege);
        ann.grant(privilege, object).await;
    }
    assert_eq!(post_as(&tarn, &ann.token, "discover/build", body, 409).await["reason"], "WORKER_MISSING");
    assert!(model.requests().is_empty());
    let log = tarn.json("audit list").await;
    assert!(
        log.as_array().unwrap().iter().any(|entry| entry["action"] == "BuildTaps" && entry["actor"] == "ann")
    );
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn build_saves_disabled_taps_and_their_pipelines() {
    let (tarn, model) = (start_with_worker().await, ScriptedModel::start().await);
    tarn.use_model(&model).await;
    tarn.json("pipeline create shop_taken").await;
    let order =
        |id: &str| json!({"id": id, "name": "Any", "tapInstruction": "List them", "createPipeline": true});

    (0..2).for_each(|_| model.say(WORKING));
    let body = json!({"prefix": "shop", "datasets": [order("stores"), order("taken")]});
    let built = post(&tarn, "discover/build", body, 200).await;
    assert_eq!((&built["totalRequested"], &built["totalSuccess"]), (&json!(2), &json!(2)), "{built}");
    let stores = json!({"id": "stores", "tapName": "shop_stores", "status": "success", "script": WORKING, "pipelineCreated": true});
    assert_eq!(built["results"][0], stores);
    assert!(built["results"][1]["pipelineError"].as_str().unwrap().contains("already exists"), "{built}");
    assert_eq!(tarn.json("tap get shop_stores").await["enabled"], false);
    tarn.run("tap run shop_stores").await.exits(0);
    assert_eq!(
        tarn.cli(&["sql", "SELECT id FROM shop_stores", "-o", "json"]).await.exits(0).json(),
        json!([{"id": 1}])
    );

    tarn.json("tap update shop_stores --param day=monday --label shop").await;
    tarn.json("tap enable shop_stores").await;
    model.say(WORKING.replace('1', "2"));
    let again =
        post(&tarn, "discover/build", json!({"prefix": "shop", "datasets": [order("stores")]}), 200).await;
    assert_eq!(again["results"][0]["pipelineCreated"], true, "{again}");
    let tap = tarn.json("tap get shop_stores").await;
    let kept = json!([tap["enabled"], tap["pipeline"], tap["label"], tap["parameters"]["day"]["text"]]);
    assert_eq!(kept, json!([false, "shop_stores", "shop", "monday"]));

    (0..4).for_each(|_| model.say(BROKEN));
    let failed = post(&tarn, "discover/build", json!({"datasets": [order("shut")]}), 200).await;
    assert_eq!(
        (&failed["totalSuccess"], &failed["results"][0]["tapName"]),
        (&json!(0), &json!("discovery_shut"))
    );
    says(&failed["results"][0], "the shop is shut");
    tarn.run("pipeline get discovery_shut").await.exits(1);
}
