//! The way of a request: recorded, offered to the fault rule, authenticated, answered.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    Router,
    body::Bytes,
    extract::{Query, State},
    http::{HeaderMap, Method, Uri, header},
    response::Response,
};
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;

use super::{
    Flavor, Seen,
    auth::Auth,
    estate::Estate,
    fault::Rule,
    refusal::{Refusal, no_endpoint},
    rest,
    traffic::Traffic,
};

const PREFIX: &str = "/api/2.1/unity-catalog/";

pub struct Shared {
    flavor: Flavor,
    pub url: String,
    pub estate: Mutex<Estate>,
    pub auth: Mutex<Auth>,
    pub rule: Mutex<Option<Rule>>,
    pub traffic: Traffic,
}

impl Shared {
    pub fn new(flavor: Flavor, url: String) -> Self {
        Self {
            flavor,
            url,
            estate: Mutex::new(Estate::new(flavor)),
            auth: Mutex::default(),
            rule: Mutex::new(None),
            traffic: Traffic::default(),
        }
    }

    fn answer(&self, is_api: bool, seen: &Seen, body: &[u8]) -> Response {
        if !is_api {
            return self
                .auth
                .lock()
                .answer(&self.url, seen, body)
                .unwrap_or_else(|| no_endpoint(self.flavor));
        }
        if !self.auth.lock().admits(seen) {
            let message = "The token is missing, wrong or expired.";
            return Refusal::new(401, "UNAUTHENTICATED", message).response(self.flavor);
        }
        rest::answer(&mut self.estate.lock(), seen, body)
    }

    fn rule(&self) -> Option<Rule> {
        self.rule.lock().clone()
    }
}

pub fn router(shared: Arc<Shared>) -> Router {
    Router::new().fallback(handle).with_state(shared)
}

async fn handle(
    State(shared): State<Arc<Shared>>,
    Query(query): Query<BTreeMap<String, String>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let is_api = uri.path().starts_with(PREFIX);
    let path = uri.path().strip_prefix(PREFIX).unwrap_or(uri.path().trim_start_matches('/'));
    let seen = Seen {
        method: method.to_string(),
        path: percent_decode_str(path).decode_utf8_lossy().into_owned(),
        query,
        authorization: headers.get(header::AUTHORIZATION).and_then(|it| it.to_str().ok()).map(str::to_owned),
    };
    let _in_flight = shared.traffic.record(&seen);
    // No lock is held while the rule runs, so it may call back into the fake.
    let fault = shared.rule().and_then(|rule| rule(&seen));
    let normally = || shared.answer(is_api, &seen, &body);
    match fault {
        Some(fault) => fault.respond(shared.flavor, normally).await,
        None => normally(),
    }
}
