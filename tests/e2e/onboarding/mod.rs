//! From a request or an OpenAPI document to landed tables.

mod datris;
mod model;
mod openapi;
mod real_model;
mod steps;
mod wizard;

use std::{collections::HashMap, fs, sync::Arc};

use axum::{
    Json, Router,
    extract::{Query, State},
    http::{HeaderMap, StatusCode, Uri},
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tarn_test_support::{Tarn, serve};
use tokio::sync::watch;

#[derive(Clone)]
struct Traffic {
    paths: Arc<Mutex<Vec<String>>>,
    is_open: watch::Receiver<bool>,
}

/// An API with four datasets: `stores`; `orders`, which takes a token and a store; `broken`; and `slow`,
/// which does not answer until it is released.
struct Shop {
    url: String,
    paths: Arc<Mutex<Vec<String>>>,
    gate: watch::Sender<bool>,
}

async fn answer(
    State(mut traffic): State<Traffic>,
    Query(query): Query<HashMap<String, String>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Json<Value>, StatusCode> {
    traffic.paths.lock().push(uri.path().to_owned());
    let has_token = headers.get("authorization").is_some_and(|it| it == "Bearer dummy-token");
    let records = match uri.path() {
        "/stores" => json!([{"code": "north"}, {"code": "south"}]),
        "/orders" if has_token => {
            json!([{"code": query.get("store"), "since": format!("from {:?}", query.get("day"))}])
        }
        "/slow" => {
            _ = traffic.is_open.wait_for(|is_open| *is_open).await;
            json!([{"code": "late"}])
        }
        _ => return Err(StatusCode::FORBIDDEN),
    };
    Ok(Json(records))
}

impl Shop {
    /// Saves its document as `shop.json`.
    async fn start(tarn: &Tarn) -> Self {
        let (gate, is_open) = watch::channel(false);
        let paths = Arc::new(Mutex::new(Vec::new()));
        let url =
            serve(Router::new().fallback(answer).with_state(Traffic { paths: paths.clone(), is_open })).await;
        let shop = Self { url, paths, gate };
        save(tarn, "shop.json", &shop.document());
        shop
    }

    fn document(&self) -> String {
        let schema =
            json!({"type": "array", "items": {"type": "object", "properties": {"code": {"type": "string"}}}});
        let responses =
            json!({"200": {"description": "All", "content": {"application/json": {"schema": schema}}}});
        let get =
            |id: &str, tag: &str| json!({"get": {"operationId": id, "tags": [tag], "responses": responses}});
        let mut orders = get("orders", "Sales");
        orders["get"]["security"] = json!([{"token": []}]);
        orders["get"]["parameters"] = json!([
            {"name": "store", "in": "query", "required": true, "schema": {"type": "string"}},
            {"name": "day", "in": "query", "schema": {"type": "string"}},
        ]);
        let document = json!({
            "openapi": "3.0.3",
            "info": {"title": "Shop", "version": "1"},
            "servers": [{"url": self.url}],
            "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
            "paths": {
                "/stores": get("stores", "Places"),
                "/orders": orders,
                "/broken": get("broken", "Trouble"),
                "/slow": get("slow", "Waiting"),
            },
        });
        document.to_string()
    }

    fn calls_of(&self, path: &str) -> usize {
        self.paths.lock().iter().filter(|seen| *seen == path).count()
    }

    fn release(&self) {
        self.gate.send_replace(true);
    }
}

fn save(tarn: &Tarn, name: &str, text: &str) {
    fs::write(tarn.setup.files().join(name), text).unwrap();
}

/// A dataset's `OnboardedTap`.
#[track_caller]
fn tap_of<'a>(onboarding: &'a Value, dataset: &str) -> &'a Value {
    let found = onboarding["taps"].as_array().unwrap().iter().find(|tap| tap["dataset"] == dataset);
    found.unwrap_or_else(|| panic!("no {dataset} in {onboarding:#}"))
}

/// A column of text, sorted.
async fn column(tarn: &Tarn, table: &str, name: &str) -> Vec<String> {
    let query = format!("SELECT {name} FROM {table} ORDER BY 1");
    let rows = tarn.cli(&["sql", &query, "-o", "json"]).await.exits(0).json();
    rows.as_array().unwrap().iter().map(|row| row[name].as_str().unwrap().to_owned()).collect()
}
