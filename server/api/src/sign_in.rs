//! What the console asks before it has a token.

use axum::{
    Json, Router,
    body::{Body, to_bytes},
    extract::State,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use http::header;
use serde::Deserialize;
use serde_json::{Value, json};
use tarn_core::{AuthorizationCode, Code, Core, Error, Result};

use crate::{json::no_such_route, status};

const LARGEST_BODY: usize = 16 << 10;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CodeJson {
    code: String,
    code_verifier: String,
    redirect_uri: String,
}

pub fn serves(path: &str) -> bool {
    matches!(path, "/sign-in" | "/sign-in/token")
}

pub fn router(core: Core) -> Router {
    Router::new()
        .route("/sign-in", get(ways))
        .route("/sign-in/token", post(token))
        .method_not_allowed_fallback(no_such_route)
        .with_state(core)
}

fn reply(outcome: Result<Value>) -> Response {
    match outcome {
        Ok(body) => ([(header::CACHE_CONTROL, "no-store")], Json(body)).into_response(),
        Err(error) => status::json_error(error),
    }
}

async fn ways(State(core): State<Core>) -> Response {
    reply(core.oidc_sign_in().await.map(|oidc| {
        let oidc = oidc.map(|it| {
            json!({"authorizationEndpoint": it.authorization_endpoint, "clientId": it.client_id, "scope": it.scope})
        });
        json!({"needsToken": core.needs_token(), "oidc": oidc})
    }))
}

async fn redeem(core: &Core, body: Body) -> Result<Value> {
    let bytes = to_bytes(body, LARGEST_BODY).await.map_err(|_| {
        let message = format!("the body was cut off, or is larger than {} KiB", LARGEST_BODY >> 10);
        Error::new(Code::InvalidArgument, "REQUEST_TOO_LARGE", message)
    })?;
    let CodeJson { code, code_verifier, redirect_uri } = serde_json::from_slice(&bytes).map_err(|error| {
        Error::new(Code::InvalidArgument, "INVALID_JSON", format!("the body cannot be read: {error}"))
    })?;
    let token = core.redeem_code(AuthorizationCode { code, code_verifier, redirect_uri }).await?;
    Ok(json!({"token": token}))
}

async fn token(State(core): State<Core>, body: Body) -> Response {
    reply(redeem(&core, body).await)
}
