//! Sends `object_store`'s requests under Tarn's rules: no link-local address, and no redirect.

use std::{io, sync::Arc, time::Duration};

use async_trait::async_trait;
use object_store::{
    ClientOptions,
    client::{
        HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpResponseBody,
        HttpService,
    },
};
use reqwest::{
    Body,
    dns::{Name, Resolve, Resolving},
    redirect,
};
use tarn_connector::{
    check_address,
    cloud::options::{CA_CERT, SKIP_TLS_CHECK},
    describe_causes, resolve_host,
};
use tarn_proto::Properties;
use tarn_tls::Verify;
use url::{Host, Url};

use super::misconfigured;
use crate::error::Result;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
/// A reply can be all the columns of one Parquet row group.
const LARGEST_REPLY: usize = 1 << 30;

#[derive(Clone, Debug)]
pub struct CheckedClient(reqwest::Client);

impl CheckedClient {
    pub fn new(options: &Properties) -> Result<Self> {
        let client = Self::builder(options)?.read_timeout(LONGEST_SILENCE).build();
        client.map(Self).map_err(|error| misconfigured(describe_causes(&error)))
    }

    /// Each URL must also pass [`check_host`].
    pub fn builder(options: &Properties) -> Result<reqwest::ClientBuilder> {
        let verify = if options.contains_key(SKIP_TLS_CHECK) { Verify::Nothing } else { Verify::Full };
        let roots = options.get(CA_CERT).map(String::as_str);
        Ok(reqwest::Client::builder()
            .user_agent(concat!("tarn/", env!("CARGO_PKG_VERSION")))
            .tls_backend_preconfigured(tarn_tls::client_config(verify, roots).map_err(misconfigured)?)
            .dns_resolver(Arc::new(CheckedDns))
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT))
    }
}

struct CheckedDns;

impl Resolve for CheckedDns {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move { Ok(Box::new(resolve_host(name.as_str(), 0).await?.into_iter()) as _) })
    }
}

/// An address never passes through the resolver.
pub fn check_host(url: &Url) -> tarn_connector::Result<()> {
    match url.host() {
        Some(Host::Ipv4(address)) => check_address(address.into()),
        Some(Host::Ipv6(address)) => check_address(address.into()),
        Some(Host::Domain(_)) | None => Ok(()),
    }
}

/// Is not tried again.
fn refused(cause: impl ToString) -> HttpError {
    HttpError::new(HttpErrorKind::Unknown, io::Error::other(cause.to_string()))
}

fn failed(error: reqwest::Error) -> HttpError {
    let kind = if error.is_connect() {
        HttpErrorKind::Connect
    } else if error.is_timeout() {
        HttpErrorKind::Timeout
    } else {
        HttpErrorKind::Interrupted
    };
    // The URL may be signed.
    HttpError::new(kind, io::Error::other(describe_causes(&error.without_url())))
}

impl HttpConnector for CheckedClient {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait]
impl HttpService for CheckedClient {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let (head, body) = request.into_parts();
        let url = Url::parse(&head.uri.to_string()).map_err(refused)?;
        check_host(&url).map_err(refused)?;
        let body = body.as_bytes().cloned().map_or_else(|| Body::wrap(body), Body::from);
        let request = self.0.request(head.method, url).headers(head.headers).body(body);
        let mut reply = request.send().await.map_err(failed)?;

        let mut bytes: Vec<u8> = Vec::new();
        while let Some(part) = reply.chunk().await.map_err(failed)? {
            if bytes.len() + part.len() > LARGEST_REPLY {
                return Err(refused(format!("a reply may be at most {} MiB", LARGEST_REPLY >> 20)));
            }
            bytes.extend_from_slice(&part);
        }
        let mut response = HttpResponse::new(HttpResponseBody::from(bytes));
        *response.status_mut() = reply.status();
        *response.headers_mut() = std::mem::take(reply.headers_mut());
        Ok(response)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On the check itself: nothing is sent.
    #[test]
    fn an_endpoint_cannot_be_a_link_local_address() {
        let is_allowed = |url: &str| check_host(&Url::parse(url).unwrap()).is_ok();
        assert!(!is_allowed("http://169.254.0.7/lake") && !is_allowed("http://[fe80::1]:9000"));
        assert!(is_allowed("http://127.0.0.1:9000/lake"));
    }
}
