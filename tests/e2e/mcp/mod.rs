//! The Model Context Protocol, at `/mcp` and through `tarn mcp`.

mod access;
mod bridge;
mod catalog;
mod data;
mod labels;
mod official_client;
mod protocol;

use reqwest::RequestBuilder;
use serde_json::{Value, json};
use tarn_test_support::{TOKEN, Tarn};

/// `orders` reaches `report` through `big`.
const SHOP: &str = "
    CREATE TABLE buyers (id int PRIMARY KEY, email text);
    CREATE TABLE orders (id int PRIMARY KEY, buyer int REFERENCES buyers (id), total int NOT NULL, note text);
    CREATE VIEW big AS SELECT id AS order_id, total FROM orders;
    CREATE VIEW report AS SELECT total * 2 AS doubled FROM big";

/// Runs the statements on a SQLite file, and gives its path.
fn alter_database(tarn: &Tarn, file: &str, statements: &str) -> String {
    let path = tarn.setup.files().join(file);
    rusqlite::Connection::open(&path).unwrap().execute_batch(statements).unwrap();
    path.display().to_string()
}

/// Runs the statements, and discovers their database as the catalog `shop`.
async fn discover_shop(tarn: &Tarn, statements: &str) {
    let path = alter_database(tarn, "shop.db", statements);
    let file = json!({"name": "shop", "runs": [{"sqlite": {"catalog": "shop", "path": path}}]});
    tarn.ingest(&file.to_string(), 0).await;
}

/// One JSON-RPC request, without a token.
fn request(tarn: &Tarn, method: &str, params: Value) -> RequestBuilder {
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    tarn.http
        .post(format!("{}/mcp", tarn.url))
        .header("accept", "application/json, text/event-stream")
        .json(&body)
}

async fn answer(request: RequestBuilder) -> Value {
    let response = request.send().await.unwrap();
    let (status, text) = (response.status(), response.text().await.unwrap());
    assert_eq!(status, 200, "{text}");
    serde_json::from_str(&text).unwrap()
}

/// A tool's reply or its error, from a JSON-RPC response.
#[track_caller]
fn outcome(response: &Value) -> Result<Value, Value> {
    let result = &response["result"];
    let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no tool result: {response}"));
    let reply: Value = serde_json::from_str(text).unwrap();
    assert_eq!(reply, result["structuredContent"]);
    if result["isError"] == true { Err(reply) } else { Ok(reply) }
}

struct Agent<'a> {
    tarn: &'a Tarn,
    token: &'a str,
}

impl<'a> Agent<'a> {
    /// With the administrator's token.
    fn on(tarn: &'a Tarn) -> Self {
        Self { tarn, token: TOKEN }
    }

    async fn tools(&self) -> Vec<Value> {
        let listed = answer(request(self.tarn, "tools/list", json!({})).bearer_auth(self.token)).await;
        listed["result"]["tools"].as_array().unwrap().clone()
    }

    async fn attempt(&self, tool: &str, arguments: Value) -> Result<Value, Value> {
        let call = request(self.tarn, "tools/call", json!({"name": tool, "arguments": arguments}));
        outcome(&answer(call.bearer_auth(self.token)).await)
    }

    async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.attempt(tool, arguments).await.unwrap_or_else(|error| panic!("{tool} failed: {error}"))
    }

    /// The error, which must hold these words.
    async fn refused(&self, tool: &str, arguments: Value, words: &str) -> Value {
        let error = self.attempt(tool, arguments).await.unwrap_err();
        assert!(error.to_string().contains(words), "{tool}: expected {words:?} in {error}");
        error
    }

    /// The list `key` of every page.
    async fn pages(&self, tool: &str, mut arguments: Value, key: &str) -> Vec<Value> {
        let mut pages = Vec::new();
        loop {
            let mut page = self.call(tool, arguments.clone()).await;
            pages.push(page[key].take());
            arguments["page_token"] = page["next_page_token"].take();
            if arguments["page_token"].is_null() {
                return pages;
            }
        }
    }
}

/// One field of each entry in the lists.
fn each<'a>(lists: impl IntoIterator<Item = &'a Value>, field: &str) -> Vec<&'a str> {
    let entries = lists.into_iter().flat_map(|list| list.as_array().unwrap());
    entries.map(|entry| entry[field].as_str().unwrap()).collect()
}
