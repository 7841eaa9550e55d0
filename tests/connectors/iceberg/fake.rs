//! A catalog whose every answer comes from a closure, and which remembers what it was asked.

use std::sync::Arc;

use axum::{
    Router,
    http::{HeaderMap, Method, StatusCode, Uri},
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tarn_test_support::serve;

/// A request with its path and query as they were on the wire.
#[derive(Clone)]
pub struct Asked {
    pub method: String,
    pub path: String,
    pub query: String,
    pub authorization: String,
    pub body: String,
}

impl Asked {
    pub fn parameter(&self, key: &str) -> Option<&str> {
        self.query.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }
}

pub type Answer = (u16, Value);

pub struct Fake {
    pub uri: String,
    log: Arc<Mutex<Vec<Asked>>>,
}

impl Fake {
    pub async fn start(config: Value, answer: impl Fn(&Asked) -> Answer + Send + Sync + 'static) -> Self {
        let log: Arc<Mutex<Vec<Asked>>> = Arc::default();
        let (seen, answer) = (Arc::clone(&log), Arc::new(answer));
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
            let authorization = headers.get("authorization").and_then(|value| value.to_str().ok());
            let asked = Asked {
                method: method.to_string(),
                path: uri.path().into(),
                query: uri.query().unwrap_or_default().into(),
                authorization: authorization.unwrap_or_default().into(),
                body,
            };
            let (status, body) =
                if asked.path == "/v1/config" { (200, config.clone()) } else { answer(&asked) };
            seen.lock().push(asked);
            std::future::ready((StatusCode::from_u16(status).expect("a valid status"), body.to_string()))
        };
        let router: Router = Router::new().fallback(handler);
        Self { uri: serve(router).await, log }
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.log.lock().clone()
    }

    pub fn count(&self, path: &str) -> usize {
        self.asked().iter().filter(|asked| asked.path == path).count()
    }
}

pub fn error(status: u16, name: &str) -> Answer {
    (status, json!({"error": {"message": "refused", "type": name, "code": status}}))
}

pub fn identifiers(names: &[&str], next: Option<String>) -> Answer {
    let identifiers: Vec<Value> =
        names.iter().map(|name| json!({"namespace": ["n"], "name": name})).collect();
    (200, json!({"identifiers": identifiers, "next-page-token": next}))
}
