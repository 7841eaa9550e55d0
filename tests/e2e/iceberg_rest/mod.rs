//! The Iceberg REST protocol, served over Iceberg catalogs and Hive Metastores.

mod access;
mod engines;
// Shared with the connector's tests, which use the rest of it.
#[allow(dead_code)]
#[path = "../../connectors/iceberg/fake.rs"]
mod fake;
mod passing;

use fake::{Answer, Asked, Fake};
use serde_json::{Value, json};
use tarn_test_support::{TOKEN, Tarn};

use crate::start;

/// Every secret of the fake source holds this.
const CANARY: &str = "dummy-canary";
const ORDERS: &str = "lake/namespaces/sales/tables/orders";

fn loaded(metadata: Value) -> Answer {
    let body = json!({
        "metadata-location": "s3://lake/1.metadata.json",
        "metadata": metadata,
        "config": {"token": CANARY},
        "storage-credentials": [{"prefix": "s3://lake", "config": {"s3.session-token": CANARY}}],
    });
    (200, body)
}

fn table(name: &str) -> Answer {
    loaded(json!({
        "format-version": 2,
        "table-uuid": format!("id-of-{name}"),
        "current-snapshot-id": 9_007_199_254_740_993_i64,
        "properties": {"tier": "gold", "s3.secret-access-key": CANARY},
        "not-yet-invented": [1],
    }))
}

fn view(name: &str) -> Answer {
    let (id, properties) = (format!("id-of-{name}"), json!({"password": CANARY}));
    loaded(json!({"view-uuid": id, "current-version-id": 1, "versions": [], "properties": properties}))
}

/// The namespace `sales` has the table `orders` and the view `recent`. Changes succeed and change nothing,
/// but for commits that require what `answer_with` says.
fn answer(asked: &Asked) -> Answer {
    let path: Vec<&str> = asked.path.split('/').skip(2).collect();
    let sent: Value = serde_json::from_str(&asked.body).unwrap_or_default();
    if let Some(status) = sent["requirements"][0]["answer_with"].as_u64() {
        return fake::error(status as u16, "SomeException");
    }
    match (asked.method.as_str(), path.as_slice()) {
        ("GET", ["namespaces"]) if asked.parameter("parent").is_some() => (200, json!({"namespaces": []})),
        ("GET", ["namespaces"]) => (200, json!({"namespaces": [["sales"]]})),
        ("GET", ["namespaces", "sales" | "other"]) => (200, json!({"properties": {"token": CANARY}})),
        ("GET", ["namespaces", "sales", "tables"]) => fake::identifiers(&["orders"], None),
        ("GET", ["namespaces", "sales", "views"]) => fake::identifiers(&["recent"], None),
        ("GET", ["namespaces", "sales", "tables", "orders"]) => table("orders"),
        ("GET", ["namespaces", "sales", "views", "recent"]) => view("recent"),
        ("GET", [_, _, _, _]) => fake::error(404, "NoSuchTableException"),
        ("GET", _) => fake::error(404, "NoSuchNamespaceException"),
        ("POST", [_, _, "tables", rest @ ..]) => table(rest.first().unwrap_or(&"new")),
        ("POST", [_, _, "views", rest @ ..]) => view(rest.first().unwrap_or(&"new_view")),
        _ => (200, json!({})),
    }
}

/// A server whose catalog `lake` is on a fake source.
async fn lake() -> (Tarn, Fake) {
    let config = json!({"defaults": {"view-endpoints-supported": "true"}, "overrides": {"token": CANARY}});
    let (tarn, source) = (start().await, Fake::start(config, answer).await);
    let settings = format!("-p uri={} -p token={CANARY} -p max_retries=0", source.uri);
    tarn.json(&format!("catalog create lake --provider iceberg {settings}")).await;
    (tarn, source)
}

/// What has been sent to change the source.
fn changes(source: &Fake) -> Vec<Asked> {
    source.asked().into_iter().filter(|asked| asked.method != "GET").collect()
}

/// `line` is such as `GET lake/namespaces`. A null body is not sent, and an empty reply is null.
async fn send_as(tarn: &Tarn, token: Option<&str>, line: &str, body: &Value) -> (u16, Value) {
    let (method, path) = line.split_once(' ').unwrap();
    let mut request = tarn.http.request(method.parse().unwrap(), format!("{}/iceberg/v1/{path}", tarn.url));
    if let Some(token) = token {
        request = request.bearer_auth(token);
    }
    if !body.is_null() {
        request = request.json(body);
    }
    let response = request.send().await.unwrap();
    let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
    assert!(!text.contains(CANARY), "{line} gave away a secret: {text}");
    (status, if text.is_empty() { Value::Null } else { serde_json::from_str(&text).unwrap() })
}

/// As the administrator.
async fn send(tarn: &Tarn, line: &str, body: Value, status: u16) -> Value {
    let (given, reply) = send_as(tarn, Some(TOKEN), line, &body).await;
    assert_eq!(given, status, "{line}: {reply}");
    reply
}

async fn ask(tarn: &Tarn, line: &str, status: u16) -> Value {
    send(tarn, line, Value::Null, status).await
}

fn commit() -> Value {
    json!({"requirements": [], "updates": [{"action": "set-properties", "updates": {"a": "b"}}]})
}

fn first_commit() -> Value {
    json!({"requirements": [{"type": "assert-create"}], "updates": []})
}

fn transaction(namespace: &str, table: &str) -> Value {
    let mut change = commit();
    change["identifier"] = json!({"namespace": [namespace], "name": table});
    json!({"table-changes": [change]})
}

/// From `sales`.
fn rename(name: &str, namespace: &str, new_name: &str) -> Value {
    json!({
        "source": {"namespace": ["sales"], "name": name},
        "destination": {"namespace": [namespace], "name": new_name},
    })
}
