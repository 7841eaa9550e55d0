use std::{error::Error as _, sync::Arc, time::Duration};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{
    ClientBuilder, Method, RequestBuilder,
    dns::{Name, Resolve, Resolving},
    header, redirect,
};
use tarn_connector::{Error, Result, Settings, check_address, describe_causes, resolve_host, tls};
use url::{Host, Url};

use crate::{ClientCredentials, Reply};

const MOST_REDIRECTS: usize = 5;

/// How requests prove who sends them.
pub enum Auth {
    None,
    Bearer(String),
    Basic { user: String, password: String },
    OAuth(ClientCredentials),
}

pub struct HttpClient {
    http: reqwest::Client,
    auth: Auth,
}

/// Starts a client that checks the addresses of each host that it looks up, and follows no redirect.
/// Its URLs must have passed [`base_url`].
pub fn checked_client(tls: tls::ClientConfig) -> ClientBuilder {
    reqwest::Client::builder()
        .user_agent(concat!("tarn/", env!("CARGO_PKG_VERSION")))
        .tls_backend_preconfigured(tls)
        .dns_resolver(Arc::new(CheckedDns))
        .redirect(redirect::Policy::none())
}

impl HttpClient {
    /// TLS follows the `verify_ssl` and `ca_cert` settings.
    pub fn new(settings: &Settings, auth: Auth) -> Result<Self> {
        let http = checked_client(settings.tls()?)
            .redirect(redirect::Policy::custom(follow_on_same_origin))
            .pool_idle_timeout(Duration::from_secs(30))
            .build()
            .map_err(|error| Error::config(describe_causes(&error)))?;
        Ok(Self { http, auth })
    }

    /// Starts a request to a URL under one that [`base_url`] has checked.
    pub fn request(&self, method: Method, url: &str) -> RequestBuilder {
        self.http.request(method, url).header("accept", "application/json")
    }

    /// Sends a request with the credentials. Any status is a reply; only a failure to get one is an error.
    pub async fn send(&self, request: RequestBuilder) -> Result<Reply> {
        match &self.auth {
            Auth::None => exchange(request).await,
            Auth::Bearer(token) => exchange(request.bearer_auth(token.trim())).await,
            Auth::Basic { user, password } => exchange(request.basic_auth(user, Some(password))).await,
            Auth::OAuth(credentials) => {
                let token = credentials.token(&self.http, None).await?;
                let again = request.try_clone();
                let reply = exchange(request.bearer_auth(&token)).await?;
                // A refused request did nothing, so even a write can be sent again. 419 is how some servers say "expired".
                match again.filter(|_| matches!(reply.status, 401 | 419)) {
                    Some(again) => {
                        exchange(again.bearer_auth(credentials.token(&self.http, Some(&token)).await?)).await
                    }
                    None => Ok(reply),
                }
            }
        }
    }
}

pub(crate) async fn exchange(request: RequestBuilder) -> Result<Reply> {
    let (http, request) = request.build_split();
    let request = request.map_err(transport_error)?;
    let authorization = request.headers().get(header::AUTHORIZATION).cloned();
    Reply::read(http.execute(request).await.map_err(transport_error)?, authorization).await
}

pub(crate) fn transport_error(error: reqwest::Error) -> Error {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    if let Some(refusal) = causes.find_map(|cause| cause.downcast_ref::<Error>()) {
        return refusal.clone();
    }
    let origin = error.url().map_or("the source".into(), |url| url.origin().ascii_serialization());
    let is_builder = error.is_builder();
    let cause = describe_causes(&error.without_url());
    if is_builder {
        Error::config(format!("cannot make a request from these settings: {cause}"))
    } else if cause.contains("invalid peer certificate") {
        Error::config(format!("cannot trust {origin}: {cause}. {}", tls::remedy(&cause)))
    } else {
        Error::unavailable(format!("cannot reach {origin}: {cause}"))
    }
}

/// Every request carries credentials, so none is ever sent on to another host.
fn follow_on_same_origin(attempt: redirect::Attempt<'_>) -> redirect::Action {
    let is_same_origin =
        attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
    if is_same_origin && attempt.previous().len() <= MOST_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

struct CheckedDns;

impl Resolve for CheckedDns {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move { Ok(Box::new(resolve_host(name.as_str(), 0).await?.into_iter()) as _) })
    }
}

/// Checks a configured URL, and returns it without a trailing slash.
pub fn base_url(text: &str) -> Result<String> {
    let mut url = Url::parse(text.trim()).map_err(|error| Error::config(format!("not a URL: {error}")))?;
    // An address never passes through the resolver.
    match url.host() {
        Some(Host::Ipv4(address)) => check_address(address.into())?,
        Some(Host::Ipv6(address)) => check_address(address.into())?,
        Some(Host::Domain(_)) | None => {}
    }
    url.set_query(None);
    url.set_fragment(None);
    Ok(url.as_str().trim_end_matches('/').into())
}

/// A configured URL without its credentials.
pub fn endpoint_of(text: &str) -> String {
    let endpoint = |url: Url| url.origin().ascii_serialization() + url.path().trim_end_matches('/');
    Url::parse(text.trim()).map(endpoint).unwrap_or_default()
}

/// One name as it stands in a path or a query.
pub fn escape(name: &str) -> Result<String> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.').remove(b'~');
    if matches!(name, "" | "." | "..") {
        // However they are escaped, these would address the collection or its parent.
        return Err(Error::invalid(format!("{name:?} cannot be a name in this source")));
    }
    Ok(utf8_percent_encode(name, ESCAPED).to_string())
}
