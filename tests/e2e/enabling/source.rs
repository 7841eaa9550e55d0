//! Endpoints for taps, which a test can hold up.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    routing::any,
};
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::watch};

/// `/empty…` has no records, `/broken…` fails, `/slow…` waits while it is held, and any other has two.
#[derive(Clone)]
pub struct Source {
    address: String,
    requests: Arc<Mutex<Vec<String>>>,
    is_held: watch::Sender<bool>,
}

async fn answer(State(source): State<Source>, Path(path): Path<String>) -> (StatusCode, Json<Value>) {
    source.requests.lock().unwrap().push(path.clone());
    if path.starts_with("slow") {
        source.is_held.subscribe().wait_for(|is_held| !is_held).await.map(drop).unwrap();
    }
    let status = if path.starts_with("broken") { StatusCode::GONE } else { StatusCode::OK };
    (status, Json(if path.starts_with("empty") { json!([]) } else { json!([{"id": 1}, {"id": 2}]) }))
}

impl Source {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let source = Self { address, requests: Arc::default(), is_held: watch::Sender::new(false) };
        let routes = Router::new().route("/{path}", any(answer)).with_state(source.clone());
        tokio::spawn(async move { axum::serve(listener, routes).await });
        source
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}/{path}", self.address)
    }

    pub fn hold(&self, is_held: bool) {
        self.is_held.send_replace(is_held);
    }

    /// The paths that were asked for, in order.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}
