//! Requests to the REST API, and its errors.

use serde::Deserialize;
use tarn_connector::{Error, ErrorKind, PageRequest, Result, Settings};
use tarn_http::{Auth, ClientCredentials, HttpClient, Method, Reply, RequestBuilder, base_url, escape};

use crate::{CLIENT_ID, CLIENT_SECRET, HOST, TOKEN};

const PREFIX: &str = "/api/2.1/unity-catalog";

/// People paste the host with and without the API's path.
pub fn host_root(url: &str) -> &str {
    url.trim_end_matches(PREFIX)
}

/// The path of one object, such as `tables/c.s.t`.
pub fn path_of(collection: &str, parts: &[&str]) -> Result<String> {
    let escaped = parts.iter().map(|part| match part.contains('.') {
        true => Err(Error::invalid(format!(
            "{part:?} cannot be a name in Unity Catalog, where a dot separates names"
        ))),
        false => escape(part),
    });
    Ok(format!("{collection}/{}", escaped.collect::<Result<Vec<_>>>()?.join(".")))
}

pub struct Api {
    http: HttpClient,
    root: String,
}

#[derive(Deserialize)]
struct ErrorBody {
    error_code: String,
    message: Option<String>,
}

impl Api {
    pub fn new(settings: &Settings) -> Result<Self> {
        let root = host_root(&base_url(settings.text(&HOST))?).to_owned();
        let auth = match (settings.get(&TOKEN), settings.get(&CLIENT_ID), settings.get(&CLIENT_SECRET)) {
            (None, None, None) => Auth::None,
            (Some(token), None, None) => Auth::Bearer(token.into()),
            (None, Some(id), Some(secret)) => Auth::OAuth(
                ClientCredentials::new(format!("{root}/oidc/v1/token"), id, secret, "all-apis").in_header(),
            ),
            (Some(_), ..) => {
                return Err(Error::config(
                    "give either `token`, or `client_id` and `client_secret`, not both",
                ));
            }
            (None, ..) => return Err(Error::config("`client_id` and `client_secret` go together")),
        };
        Ok(Self { http: HttpClient::new(settings, auth)?, root })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, &format!("{}{PREFIX}/{path}", self.root))
    }

    /// Always asks for pages: Databricks refuses to list a large schema otherwise.
    pub fn listing(&self, path: &str, page: &PageRequest) -> RequestBuilder {
        self.request(Method::GET, path)
            .query(&[("max_results", page.size)])
            .query(&[("page_token", &page.token)])
    }

    pub async fn get(&self, path: &str) -> Result<Reply> {
        self.send(self.request(Method::GET, path)).await
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Reply> {
        checked(self.http.send(request).await?)
    }

    /// For a part of the API that older servers lack altogether.
    pub async fn send_optional(&self, request: RequestBuilder, part: &str) -> Result<Reply> {
        let reply = self.http.send(request).await?;
        let is_404 = reply.status == 404;
        checked(reply).map_err(|error| match error.kind {
            ErrorKind::Source if is_404 => Error::unsupported(format!("the server has no API for {part}")),
            _ => error,
        })
    }
}

fn checked(reply: Reply) -> Result<Reply> {
    if reply.is_success() {
        return Ok(reply);
    }
    let Ok(ErrorBody { error_code: code, message }) = reply.json() else { return Err(reply.error(None)) };
    let message = message.unwrap_or_default();
    let mut error = reply.error(Some(format!("{code}: {message}")));
    // The code decides, since the same fault has different statuses on different servers.
    error.kind = match code.as_str() {
        "ENDPOINT_NOT_FOUND" => ErrorKind::Source,
        "RESOURCE_EXHAUSTED" | "REQUEST_LIMIT_EXCEEDED" => ErrorKind::Throttled,
        "PERMISSION_DENIED" => ErrorKind::Denied,
        "UNAUTHENTICATED" => ErrorKind::Unauthenticated,
        // How the open-source server, as of 0.7, trips over a volume that does not exist.
        "INTERNAL" if message.contains("getVolumeDAO") && message.ends_with("is null") => {
            return Err(Error::not_found("the source has no such volume"));
        }
        _ if code.ends_with("NOT_FOUND") || code.ends_with("DOES_NOT_EXIST") => ErrorKind::NotFound,
        _ if code.ends_with("ALREADY_EXISTS") => ErrorKind::AlreadyExists,
        _ if code.ends_with("NOT_EMPTY") || message.contains("not empty") => ErrorKind::NotEmpty,
        "FAILED_PRECONDITION" if message.contains("Cannot delete") => ErrorKind::NotEmpty,
        _ => error.kind,
    };
    Err(error)
}
