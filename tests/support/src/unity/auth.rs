//! Bearer tokens, and the OAuth endpoints that grant them.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use base64::{Engine as _, engine::general_purpose::STANDARD};
use serde_json::json;

use super::Seen;

#[derive(Default)]
pub struct Auth {
    /// The `Authorization` headers that the API accepts. Unset while it is open to all.
    accepted: Option<Vec<String>>,
    /// The header that the token endpoint accepts.
    client: Option<String>,
    grants: u64,
}

impl Auth {
    pub fn require_token(&mut self, token: &str) {
        self.accepted = Some(vec![format!("Bearer {token}")]);
        self.client = None;
    }

    pub fn require_oauth(&mut self, client_id: &str, secret: &str) {
        self.accepted = Some(Vec::new());
        self.client = Some(format!("Basic {}", STANDARD.encode(format!("{client_id}:{secret}"))));
    }

    pub fn expire_tokens(&mut self) {
        if let Some(accepted) = &mut self.accepted {
            accepted.clear();
        }
    }

    pub fn admits(&self, seen: &Seen) -> bool {
        match &self.accepted {
            Some(accepted) => seen.authorization.as_ref().is_some_and(|header| accepted.contains(header)),
            None => true,
        }
    }

    /// The calls outside the API's path. Databricks' SDK reads both documents to find the token endpoint.
    pub fn answer(&mut self, url: &str, seen: &Seen, body: &[u8]) -> Option<Response> {
        let document = match (seen.method.as_str(), seen.path.as_str()) {
            ("POST", "oidc/v1/token") => return Some(self.grant(seen, &String::from_utf8_lossy(body))),
            ("GET", ".well-known/databricks-config") => {
                json!({"oidc_endpoint": format!("{url}/oidc"), "workspace_id": "1"})
            }
            ("GET", "oidc/.well-known/oauth-authorization-server") => json!({
                "issuer": format!("{url}/oidc"),
                "authorization_endpoint": format!("{url}/oidc/v1/authorize"),
                "token_endpoint": format!("{url}/oidc/v1/token"),
            }),
            _ => return None,
        };
        Some(Json(document).into_response())
    }

    fn grant(&mut self, seen: &Seen, form: &str) -> Response {
        let has = |pair: &str| form.split('&').any(|sent| sent == pair);
        if self.client.is_none() || seen.authorization != self.client {
            return refuse(StatusCode::UNAUTHORIZED, "invalid_client", "The client id or secret is wrong");
        }
        if !has("grant_type=client_credentials") {
            return refuse(StatusCode::BAD_REQUEST, "unsupported_grant_type", "Use client_credentials");
        }
        if !has("scope=all-apis") {
            return refuse(StatusCode::BAD_REQUEST, "invalid_scope", "Ask for all-apis");
        }
        self.grants += 1;
        let token = format!("dummy-access-{}", self.grants);
        self.accepted.get_or_insert_with(Vec::new).push(format!("Bearer {token}"));
        Json(json!({"access_token": token, "token_type": "Bearer", "expires_in": 3600})).into_response()
    }
}

fn refuse(status: StatusCode, error: &str, description: &str) -> Response {
    (status, Json(json!({"error": error, "error_description": description}))).into_response()
}
