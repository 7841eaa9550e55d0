//! How to reach the shared real servers, and how to fill them without Tarn.

use serde_json::{Value, json};
use tarn_proto::Properties;
use tarn_test_support::{RealServer, python};

pub fn properties(pairs: &[(&str, &str)]) -> Properties {
    pairs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect()
}

/// The settings of a provider that needs only an endpoint, which is this fact about the server.
pub fn uri_of(server: &str, fact: &str) -> Properties {
    Properties::from([("uri".to_owned(), RealServer::shared(server).get(fact))])
}

pub fn mysql_settings(server: &str) -> Properties {
    let [host, port, user, password] =
        ["host", "port", "user", "password"].map(|fact| RealServer::shared(server).get(fact));
    let url = format!("jdbc:mysql://{host}:{port}");
    properties(&[
        ("jdbc-url", url.as_str()),
        ("jdbc-user", user.as_str()),
        ("jdbc-password", password.as_str()),
    ])
}

pub fn s3_settings() -> Properties {
    [
        ("s3-endpoint", "s3_endpoint"),
        ("s3-access-key-id", "access_key"),
        ("s3-secret-access-key", "secret_key"),
    ]
    .map(|(key, fact)| (key.to_owned(), RealServer::shared("seaweedfs").get(fact)))
    .into()
}

/// Runs a script whose first arguments are facts about the server.
fn run_client(script: &str, server: &str, facts: &[&str], rest: &[&str]) {
    let facts: Vec<String> = facts.iter().map(|fact| RealServer::shared(server).get(fact)).collect();
    let mut arguments: Vec<&str> = facts.iter().map(String::as_str).collect();
    arguments.extend_from_slice(rest);
    python(script, &arguments);
}

pub fn run_mysql(server: &str, statements: &[&str]) {
    run_client("mysql_client.py", server, &["host", "port", "user", "password"], statements);
}

/// Gives a database the tables `customers` and `orders`, the view `big` and the function `shout`.
pub fn fill_hive_database(server: &str, database: &str) {
    run_client("hive_client.py", server, &["host", "port"], &["seed", database]);
}

/// Makes the bucket if need be.
pub fn put_in_bucket(bucket: &str, keys: &[&str]) {
    let mut rest = vec![bucket];
    rest.extend_from_slice(keys);
    run_client("storage_s3.py", "seaweedfs", &["s3_endpoint", "access_key", "secret_key"], &rest);
}

/// One entry of an ingestion's `runs`.
pub fn source(provider: &str, settings: &Properties, mut keys: Value) -> Value {
    for (key, value) in settings {
        keys[key.as_str()] = json!(value);
    }
    json!({provider: keys})
}

/// An `ingest.yaml`. JSON is YAML, and needs no thought about quoting.
pub fn ingestion(runs: &[Value]) -> String {
    json!({"runs": runs}).to_string()
}

/// A run's counts of assets that were added, updated, unchanged and removed.
pub fn outcome(run: &Value) -> [usize; 4] {
    ["added", "updated", "unchanged", "removed"]
        .map(|count| run["counts"][count].as_str().unwrap().parse::<usize>().unwrap())
}
