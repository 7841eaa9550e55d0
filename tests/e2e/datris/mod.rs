//! Datris's REST routes.

mod catalogs;
mod items;

use reqwest::RequestBuilder;
use serde_json::{Value, json};
use tarn_test_support::{TOKEN, Tarn};

use crate::start;

/// `line` is such as `GET taps`. It has no token yet.
fn request(tarn: &Tarn, line: &str) -> RequestBuilder {
    let (method, path) = line.split_once(' ').unwrap();
    tarn.http.request(method.parse().unwrap(), format!("{}/api/v1/{path}", tarn.url))
}

async fn answer(request: RequestBuilder, status: u16) -> Value {
    let response = request.send().await.unwrap();
    let (given, text) = (response.status().as_u16(), response.text().await.unwrap());
    assert_eq!(given, status, "{text}");
    serde_json::from_str(&text).unwrap()
}

/// As the administrator, with no body.
async fn ask(tarn: &Tarn, line: &str, status: u16) -> Value {
    answer(request(tarn, line).header("x-api-key", TOKEN), status).await
}

async fn send(tarn: &Tarn, line: &str, body: Value, status: u16) -> Value {
    answer(request(tarn, line).header("x-api-key", TOKEN).json(&body), status).await
}

#[track_caller]
fn says(reply: &Value, text: &str) {
    assert!(reply["error"].as_str().unwrap().contains(text), "{reply}");
}

#[tokio::test]
async fn the_metalake_is_the_keys_or_else_the_headers_or_else_default() {
    let tarn = start().await;
    tarn.json("metalake create two").await;
    tarn.json("user create bob --metalake two").await;
    tarn.run("owner set metalake --user bob --metalake two").await.exits(0);
    let key = tarn.json("key create bob --user bob --metalake two").await;
    let as_bob = |line: &str| {
        request(&tarn, line)
            .header("x-api-key", key["token"].as_str().unwrap())
            .header("X-Tarn-Metalake", "default")
    };
    let in_metalake =
        |name: &str| request(&tarn, "GET pipelines").bearer_auth(TOKEN).header("X-Tarn-Metalake", name);

    send(&tarn, "POST pipelines", json!({"name": "in_default", "catalog": "sales"}), 200).await;
    answer(as_bob("POST pipelines").json(&json!({"name": "in_two"})), 200).await;
    let listed = answer(as_bob("GET pipelines"), 200).await;
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["name"]), (1, &json!("in_two")));
    answer(as_bob("DELETE catalog/sales"), 404).await;
    assert_eq!(answer(in_metalake("two"), 200).await, listed);
    answer(in_metalake("missing"), 404).await;
    assert_eq!(ask(&tarn, "GET pipelines", 200).await[0]["catalog"], "sales");

    says(&answer(request(&tarn, "GET taps"), 401).await, "needs a token");
    says(&answer(request(&tarn, "GET taps").header("x-api-key", "wrong"), 401).await, "not valid");
}

#[tokio::test]
async fn changes_and_denials_are_audited_as_their_rpcs() {
    let tarn = start().await;
    let ann = tarn.user("ann").await;
    let body = json!({"name": "orders", "catalog": "sales"});
    send(&tarn, "POST pipelines", body.clone(), 200).await;
    answer(request(&tarn, "PUT pipelines").bearer_auth(&ann.token).json(&body), 403).await;
    send(&tarn, "PUT catalog/sales", json!({"newName": "trade"}), 200).await;

    let log = tarn.json("audit list").await;
    for (actor, action, object, outcome) in [
        ("admin", "CreatePipeline", "pipelines/orders", "SUCCEEDED"),
        ("ann", "UpdatePipeline", "pipelines/orders", "DENIED"),
        ("admin", "RenameLabel", "labels/sales", "SUCCEEDED"),
    ] {
        let found: Vec<&Value> =
            log.as_array().unwrap().iter().filter(|entry| entry["action"] == action).collect();
        assert_eq!(found.len(), 1, "{action} in {log:#}");
        assert_eq!(found[0]["actor"], actor);
        assert_eq!(found[0]["object"], format!("metalakes/default/{object}"));
        assert_eq!(found[0]["outcome"], format!("AUDIT_OUTCOME_{outcome}"));
    }
}
