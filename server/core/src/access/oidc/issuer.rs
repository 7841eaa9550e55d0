//! Fetching the keys and endpoints that an issuer publishes, and keeping them.

mod code_flow;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use code_flow::Endpoints;
use jsonwebtoken::{Algorithm, DecodingKey, Header, jwk::Jwk};
use parking_lot::Mutex;
use reqwest::redirect;
use serde_json::Value;
use tarn_connector::{describe_causes, tls};
use url::{Host, Url};

use crate::{Code, Error, Result};

/// A key that the issuer withdraws is refused after this long.
const FRESH_FOR: Duration = Duration::from_secs(5 * 60);
/// How long keys serve while the issuer cannot be reached.
const USABLE_FOR: Duration = Duration::from_secs(24 * 60 * 60);
/// Anyone can send a token with an unknown `kid`, so that must not make the server flood the issuer.
const BETWEEN_FETCHES: Duration = Duration::from_secs(5);
const ANSWER_WITHIN: Duration = Duration::from_secs(10);
const LARGEST_DOCUMENT: usize = 1 << 20;

struct PublicKey {
    id: Option<String>,
    algorithm: Option<String>,
    key: DecodingKey,
}

impl PublicKey {
    /// A set may also hold keys for encryption, and of types that are not known here.
    fn parse(published: &Value) -> Option<Self> {
        let text = |field: &str| published[field].as_str().map(str::to_owned);
        if text("use").is_some_and(|purpose| purpose != "sig") {
            return None;
        }
        let jwk: Jwk = serde_json::from_value(published.clone()).ok()?;
        Some(Self { id: text("kid"), algorithm: text("alg"), key: DecodingKey::from_jwk(&jwk).ok()? })
    }

    fn fits(&self, header: &Header) -> bool {
        (header.kid.is_none() || header.kid == self.id)
            && self.key.family() == header.alg.family()
            && self.algorithm.as_ref().is_none_or(|name| name.parse::<Algorithm>().ok() == Some(header.alg))
    }
}

#[derive(Default)]
struct Published {
    keys: Vec<PublicKey>,
    endpoints: Option<Endpoints>,
    fetched_at: Option<Instant>,
    is_unreachable: bool,
}

/// What is known now about the keys that may have signed one token.
struct Candidates {
    keys: Vec<DecodingKey>,
    is_fresh: bool,
    is_unreachable: bool,
}

pub(crate) struct Issuer {
    name: String,
    is_local: bool,
    http: reqwest::Client,
    published: Mutex<Published>,
    /// Held during a fetch, so that the calls that need one share it.
    attempted_at: tokio::sync::Mutex<Option<Instant>>,
}

fn is_local(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    is_loopback && url.scheme() == "http"
}

impl Issuer {
    pub fn new(name: &str) -> Result<Self> {
        let url = Url::parse(name).ok().filter(|url| url.scheme() == "https" || is_local(url));
        let url = url.ok_or_else(|| {
            Error::invalid(
                "issuer",
                "the OIDC issuer must be an https URL, or an http one on a loopback address",
            )
        })?;
        let tls = tls::client_config(tls::Verify::Full, None)
            .map_err(|error| Error::internal(format!("cannot set up TLS for the OIDC issuer: {error}")))?;
        let http = reqwest::Client::builder()
            .user_agent(concat!("tarn/", env!("CARGO_PKG_VERSION")))
            .tls_backend_preconfigured(tls)
            .redirect(redirect::Policy::none())
            .timeout(ANSWER_WITHIN)
            .build()
            .map_err(|error| Error::internal(describe_causes(&error)))?;
        Ok(Self {
            name: name.into(),
            is_local: is_local(&url),
            http,
            published: Mutex::default(),
            attempted_at: tokio::sync::Mutex::default(),
        })
    }

    /// The keys that may have signed a token with this header.
    pub async fn keys_for(self: &Arc<Self>, header: &Header) -> Result<Vec<DecodingKey>> {
        let known = self.candidates(header);
        if known.is_fresh && !known.keys.is_empty() {
            return Ok(known.keys);
        }
        // A task of its own, so that a caller who hangs up does not cancel it for the others.
        let refresh = tokio::spawn(self.clone().refresh());
        if known.is_unreachable && !known.keys.is_empty() {
            return Ok(known.keys);
        }
        refresh.await?;
        let known = self.candidates(header);
        if known.is_unreachable && known.keys.is_empty() {
            let message = "the server cannot get the OIDC issuer's keys; its log has the cause";
            return Err(Error::new(Code::Unavailable, "ISSUER_UNAVAILABLE", message));
        }
        Ok(known.keys)
    }

    fn candidates(&self, header: &Header) -> Candidates {
        let published = self.published.lock();
        let age = published.fetched_at.map_or(Duration::MAX, |then| then.elapsed());
        let fitting = published.keys.iter().filter(|key| age < USABLE_FOR && key.fits(header));
        let keys = fitting.map(|it| it.key.clone()).collect();
        Candidates { keys, is_fresh: age < FRESH_FOR, is_unreachable: published.is_unreachable }
    }

    async fn refresh(self: Arc<Self>) {
        let mut attempted_at = self.attempted_at.lock().await;
        if attempted_at.is_some_and(|then| then.elapsed() < BETWEEN_FETCHES) {
            return;
        }
        let fetched = self.fetch().await;
        *attempted_at = Some(Instant::now());
        match fetched {
            Ok(published) => *self.published.lock() = Published { fetched_at: *attempted_at, ..published },
            Err(cause) => {
                tracing::warn!(%cause, "cannot get the OIDC issuer's keys");
                self.published.lock().is_unreachable = true;
            }
        }
    }

    /// A URL from the discovery document, unless what is sent to it could be overheard.
    fn endpoint(&self, published: &Value) -> Option<Url> {
        let url = Url::parse(published.as_str()?).ok()?;
        (url.scheme() == "https" || (self.is_local && is_local(&url))).then_some(url)
    }

    async fn fetch(&self) -> Result<Published, String> {
        let discovery = format!("{}/.well-known/openid-configuration", self.name.trim_end_matches('/'));
        let discovery = self.document(&discovery).await?;
        if discovery["issuer"].as_str() != Some(self.name.as_str()) {
            return Err(format!("the issuer calls itself {}, and not {:?}", discovery["issuer"], self.name));
        }
        let url =
            self.endpoint(&discovery["jwks_uri"]).ok_or("the discovery document has no https `jwks_uri`")?;
        let set = self.document(url.as_str()).await?;
        let keys = set["keys"].as_array().ok_or("the key set has no `keys`")?;
        let keys = keys.iter().filter_map(PublicKey::parse).collect();
        Ok(Published { keys, endpoints: self.endpoints_in(&discovery), ..Published::default() })
    }

    async fn document(&self, url: &str) -> Result<Value, String> {
        let response = self.http.get(url).send().await.map_err(|error| describe_causes(&error))?;
        if !response.status().is_success() {
            return Err(format!("{url} answered HTTP {}", response.status().as_u16()));
        }
        json_of(response).await
    }
}

async fn json_of(mut response: reqwest::Response) -> Result<Value, String> {
    let (url, mut body) = (response.url().clone(), Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(|error| describe_causes(&error))? {
        body.extend_from_slice(&chunk);
        if body.len() > LARGEST_DOCUMENT {
            return Err(format!("{url} is larger than {} MiB", LARGEST_DOCUMENT >> 20));
        }
    }
    serde_json::from_slice(&body).map_err(|error| format!("{url} is not JSON: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On the check alone, which opens no socket.
    #[test]
    fn keys_are_never_fetched_in_the_clear_from_another_machine() {
        for name in ["http://id.example", "http://localhost.example", "ftp://127.0.0.1", "id.example", ""] {
            assert!(Issuer::new(name).is_err_and(|error| error.message.contains("https")), "{name}");
        }
    }
}
