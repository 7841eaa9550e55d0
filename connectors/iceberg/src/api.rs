//! Requests to a configured catalog, and what its errors mean.

use std::sync::{Arc, atomic::AtomicBool};

use serde::de::DeserializeOwned;
use serde_json::Value;
use tarn_connector::{Error, ErrorKind, Result};
use tarn_http::{HttpClient, Method, Reply, RequestBuilder};

use crate::{routes::Routes, wire};

/// The most requests that one call has in flight.
pub const FAN_OUT: usize = 8;

/// Error types that say that the object is missing, and not the route, prefix or warehouse.
const MISSING_OBJECT: &[&str] = &["NoSuchNamespace", "NoSuchTable", "NoSuchIcebergTable", "NoSuchView"];

/// SeaweedFS refuses a name with status 500 and one of these.
const BAD_NAME: &[&str] = &["invalid namespace name", "invalid table name", "name must"];

pub struct Api {
    http: Arc<HttpClient>,
    pub routes: Routes,
    /// Set once the server has listed a level that holds a dot.
    pub keeps_dots: AtomicBool,
}

impl Api {
    pub fn new(http: Arc<HttpClient>, routes: Routes) -> Self {
        Self { http, routes, keeps_dots: AtomicBool::new(false) }
    }

    pub async fn get<T: DeserializeOwned>(&self, url: &str) -> Result<T> {
        let reply = self.http.send(self.http.request(Method::GET, url)).await?;
        checked(reply)?.json()
    }

    /// `action` completes "the server cannot …", for one that lacks the route.
    pub async fn post(&self, url: &str, body: &Value, action: &str) -> Result<Reply> {
        self.write(self.http.request(Method::POST, url).json(body), action).await
    }

    pub async fn delete(&self, url: &str, action: &str) -> Result<()> {
        self.write(self.http.request(Method::DELETE, url), action).await.map(drop)
    }

    async fn write(&self, request: RequestBuilder, action: &str) -> Result<Reply> {
        let reply = self.http.send(request).await?;
        let status = reply.status;
        checked(reply).map_err(|error| match (status, error.kind) {
            (404 | 405, ErrorKind::Source) => {
                Error::unsupported(format!("the server cannot {action}: {error}"))
            }
            (500.., ErrorKind::Unavailable) => {
                Error { message: format!("{error}; the change may or may not have been made"), ..error }
            }
            _ => error,
        })
    }
}

pub fn checked(reply: Reply) -> Result<Reply> {
    if reply.is_success() {
        return Ok(reply);
    }
    let Ok(wire::Failure { error: fault }) = reply.json() else { return Err(reply.error(None)) };
    let (name, message) = (fault.name.unwrap_or_default(), fault.message.unwrap_or_default());
    let mut error = reply.error(Some(format!("{name}: {message}")));
    error.kind = match reply.status {
        404 if MISSING_OBJECT.iter().any(|known| name.contains(*known)) => ErrorKind::NotFound,
        404 if name.contains("NoSuchWarehouse") => ErrorKind::Config,
        406 => ErrorKind::Unsupported,
        500 if BAD_NAME.iter().any(|known| message.contains(*known)) => ErrorKind::Invalid,
        _ if name.contains("AlreadyExists") => ErrorKind::AlreadyExists,
        _ if name.contains("NotEmpty") => ErrorKind::NotEmpty,
        _ => error.kind,
    };
    Err(error)
}

/// Turns the source's "no such object" into `None`.
pub fn if_found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
