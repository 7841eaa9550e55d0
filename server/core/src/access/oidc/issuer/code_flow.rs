//! The issuer's side of signing in from a browser.

use std::sync::Arc;

use serde_json::Value;
use tarn_connector::describe_causes;
use url::{Url, form_urlencoded};

use super::{FRESH_FOR, Issuer, json_of};
use crate::{AuthorizationCode, Code, Error, OidcClient, Result};

#[derive(Clone)]
pub(super) struct Endpoints {
    authorization: Url,
    token: Url,
    /// The standard's default is a header.
    takes_secret_in_form: bool,
}

fn unavailable() -> Error {
    let message = "the server cannot reach the OIDC issuer; its log has the cause";
    Error::new(Code::Unavailable, "ISSUER_UNAVAILABLE", message)
}

/// RFC 6749 asks for it in Basic credentials too.
fn form_encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

impl Issuer {
    pub(super) fn endpoints_in(&self, discovery: &Value) -> Option<Endpoints> {
        let methods = discovery["token_endpoint_auth_methods_supported"].as_array();
        let lists =
            |method: &str| methods.is_some_and(|all| all.iter().any(|it| it.as_str() == Some(method)));
        Some(Endpoints {
            authorization: self.endpoint(&discovery["authorization_endpoint"])?,
            token: self.endpoint(&discovery["token_endpoint"])?,
            takes_secret_in_form: lists("client_secret_post") && !lists("client_secret_basic"),
        })
    }

    /// They are fetched with the keys, and so no more often, whoever asks.
    async fn endpoints(self: &Arc<Self>) -> Result<Endpoints> {
        let is_fresh = self.published.lock().fetched_at.is_some_and(|then| then.elapsed() < FRESH_FOR);
        if !is_fresh {
            tokio::spawn(self.clone().refresh()).await?;
        }
        let published = self.published.lock();
        match &published.endpoints {
            Some(endpoints) => Ok(endpoints.clone()),
            None if published.is_unreachable => Err(unavailable()),
            None => Err(Error::refused(
                "OIDC_NOT_CONFIGURED",
                "the issuer's discovery document has no https `authorization_endpoint` and `token_endpoint`",
            )),
        }
    }

    pub async fn authorization_endpoint(self: &Arc<Self>) -> Result<String> {
        Ok(self.endpoints().await?.authorization.into())
    }

    /// What the token endpoint answers: tokens, or OAuth's `error`.
    pub async fn exchange(self: &Arc<Self>, client: &OidcClient, given: &AuthorizationCode) -> Result<Value> {
        let endpoints = self.endpoints().await?;
        let mut request = self.http.post(endpoints.token);
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", given.code.as_str()),
            ("code_verifier", given.code_verifier.as_str()),
            ("redirect_uri", given.redirect_uri.as_str()),
        ];
        match client.secret.as_deref() {
            None => form.push(("client_id", client.id.as_str())),
            Some(secret) if endpoints.takes_secret_in_form => {
                form.extend([("client_id", client.id.as_str()), ("client_secret", secret)]);
            }
            Some(secret) => {
                request = request.basic_auth(form_encoded(&client.id), Some(form_encoded(secret)))
            }
        }
        let reply = match request.form(&form).send().await {
            Ok(response) if response.status().is_server_error() => Err(format!("HTTP {}", response.status())),
            Ok(response) => json_of(response).await,
            Err(error) => Err(describe_causes(&error)),
        };
        reply.map_err(|cause| {
            tracing::warn!(%cause, "cannot redeem a code at the OIDC issuer");
            unavailable()
        })
    }
}
