use std::time::{Duration, Instant};

use serde::Deserialize;
use tarn_connector::{Error, ErrorKind, Result};
use tokio::sync::Mutex;

use crate::client::exchange;

/// OAuth 2's client credentials grant, with renewal.
pub struct ClientCredentials {
    token_url: String,
    client_id: String,
    client_secret: String,
    scope: String,
    in_header: bool,
    /// Locked during a renewal, so that concurrent calls share it.
    current: Mutex<Option<Token>>,
}

struct Token {
    value: String,
    renew_at: Option<Instant>,
}

#[derive(Deserialize)]
struct Grant {
    access_token: String,
    expires_in: Option<serde_json::Value>,
}

impl ClientCredentials {
    /// Sends the id and secret in the form. `token_url` must come from [`crate::base_url`].
    pub fn new(token_url: String, client_id: &str, client_secret: &str, scope: &str) -> Self {
        Self {
            token_url,
            client_id: client_id.trim().into(),
            client_secret: client_secret.trim().into(),
            scope: scope.into(),
            in_header: false,
            current: Mutex::default(),
        }
    }

    /// Sends the id and secret by basic authentication.
    pub fn in_header(self) -> Self {
        Self { in_header: true, ..self }
    }

    /// A token that is still good, and is not the one that was just `refused`.
    pub(crate) async fn token(&self, http: &reqwest::Client, refused: Option<&str>) -> Result<String> {
        let mut current = self.current.lock().await;
        let is_good = |token: &&Token| {
            Some(token.value.as_str()) != refused && token.renew_at.is_none_or(|at| Instant::now() < at)
        };
        match current.as_ref().filter(is_good) {
            Some(token) => Ok(token.value.clone()),
            None => {
                *current = None;
                Ok(current.insert(self.fetch(http).await?).value.clone())
            }
        }
    }

    async fn fetch(&self, http: &reqwest::Client) -> Result<Token> {
        let mut form = vec![("grant_type", "client_credentials"), ("scope", &self.scope)];
        let mut request = http.post(&self.token_url);
        if self.in_header {
            request = request.basic_auth(&self.client_id, Some(&self.client_secret));
        } else {
            form.extend([("client_id", self.client_id.as_str()), ("client_secret", &self.client_secret)]);
        }
        form.retain(|(_, value)| !value.is_empty());

        let asked = Instant::now();
        let reply = exchange(request.form(&form)).await?;
        if !reply.is_success() {
            let error = reply.error(None);
            let kind =
                if matches!(reply.status, 400 | 401 | 403) { ErrorKind::Unauthenticated } else { error.kind };
            return Err(Error { kind, message: format!("cannot get an OAuth token: {error}"), ..error });
        }
        // The parser's own message could quote the token.
        let grant: Grant =
            reply.json().map_err(|_| Error::from_source("the OAuth server's reply has no access_token"))?;
        let seconds =
            grant.expires_in.and_then(|value| value.as_f64().or_else(|| value.as_str()?.parse().ok()));
        let lifetime = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds * 0.9).ok());
        Ok(Token {
            value: grant.access_token,
            renew_at: lifetime.and_then(|lifetime| asked.checked_add(lifetime)),
        })
    }
}
