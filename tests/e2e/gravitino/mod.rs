//! Gravitino's REST API.

mod access;
mod assets;
mod clients;
mod marks;
mod namespaces;
mod principals;

use reqwest::RequestBuilder;
use serde_json::{Value, json};
use tarn_test_support::{TOKEN, Tarn};

use crate::start;

/// `line` is such as `GET tags`, in the metalake `default`, or `GET /api/version`. It has no token yet.
fn request(tarn: &Tarn, line: &str) -> RequestBuilder {
    let (method, path) = line.split_once(' ').unwrap();
    let start = if path.starts_with('/') { "" } else { "/api/metalakes/default/" };
    tarn.http.request(method.parse().unwrap(), format!("{}{start}{path}", tarn.url))
}

/// A null body is not sent.
async fn send(tarn: &Tarn, token: &str, line: &str, body: Value) -> (u16, Value) {
    let request =
        request(tarn, line).bearer_auth(token).header("Accept", "application/vnd.gravitino.v1+json");
    answer(if body.is_null() { request } else { request.json(&body) }).await
}

async fn answer(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
    (status, serde_json::from_str(&text).unwrap_or_else(|error| panic!("{status}, {error}: {text}")))
}

/// As the administrator. It must succeed.
async fn done(tarn: &Tarn, line: &str, body: Value) -> Value {
    let (status, reply) = send(tarn, TOKEN, line, body).await;
    assert_eq!((status, &reply["code"]), (200, &json!(0)), "{line}: {reply}");
    reply
}

async fn get(tarn: &Tarn, path: &str) -> Value {
    done(tarn, &format!("GET {path}"), Value::Null).await
}

async fn update(tarn: &Tarn, path: &str, updates: Value) -> Value {
    done(tarn, &format!("PUT {path}"), json!({"updates": updates})).await
}

async fn dropped(tarn: &Tarn, path: &str) -> bool {
    done(tarn, &format!("DELETE {path}"), Value::Null).await["dropped"].as_bool().unwrap()
}

/// As the administrator. `expected` is such as `404 1003 NoSuchTable`. Gives the message.
async fn refused(tarn: &Tarn, line: &str, body: Value, expected: &str) -> String {
    let (status, reply) = send(tarn, TOKEN, line, body).await;
    let given = format!("{status} {} {}", reply["code"], reply["type"].as_str().unwrap_or_default());
    assert_eq!((given, &reply["stack"]), (format!("{expected}Exception"), &json!([])), "{line}: {reply}");
    reply["message"].as_str().unwrap().to_owned()
}

async fn missing(tarn: &Tarn, path: &str, subject: &str) {
    refused(tarn, &format!("GET {path}"), Value::Null, &format!("404 1003 NoSuch{subject}")).await;
}

/// The `name` of each element of a list.
#[track_caller]
fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|element| element["name"].as_str().unwrap()).collect()
}

fn set_property(key: &str, value: &str) -> Value {
    json!({"@type": "setProperty", "property": key, "value": value})
}

fn rename(new_name: &str) -> Value {
    json!({"@type": "rename", "newName": new_name})
}

const ILLEGAL: &str = "400 1001 IllegalArgument";
const UNSUPPORTED: &str = "405 1006 UnsupportedOperation";

/// Writes a SQLite file, and gives the body that registers it.
fn sqlite_catalog(tarn: &Tarn, name: &str, statements: &str) -> Value {
    let path = tarn.setup.files().join(format!("{name}.db"));
    rusqlite::Connection::open(&path).unwrap().execute_batch(statements).unwrap();
    json!({"name": name, "type": "relational", "provider": "sqlite", "properties": {"path": path}})
}

/// A server with the table `shop.main.buyers` and the view `shop.main.emails`.
async fn shop() -> Tarn {
    let tarn = start().await;
    let statements =
        "CREATE TABLE buyers (id INTEGER PRIMARY KEY, email VARCHAR(120) NOT NULL, note TEXT DEFAULT 'none');
        CREATE VIEW emails AS SELECT email FROM buyers;";
    done(&tarn, "POST catalogs", sqlite_catalog(&tarn, "shop", statements)).await;
    tarn
}
