use std::time::{Duration, SystemTime};

use reqwest::{
    Response,
    header::{self, HeaderValue},
};
use serde::Deserialize;
use tarn_connector::{Error, ErrorKind, MAX_REPLY_BYTES, Result, secrets::Redactor};

use crate::client::transport_error;

/// A whole HTTP reply.
pub struct Reply {
    pub status: u16,
    pub body: Vec<u8>,
    retry_after: Option<Duration>,
    redirect: Option<String>,
    /// The request's header, which some servers echo.
    authorization: Option<HeaderValue>,
}

impl Reply {
    pub(crate) async fn read(mut response: Response, authorization: Option<HeaderValue>) -> Result<Self> {
        let too_large =
            || Error::from_source(format!("the source's reply is larger than {} MiB", MAX_REPLY_BYTES >> 20));
        let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let retry_after = header(header::RETRY_AFTER).and_then(parse_retry_after);
        let redirect = header(header::LOCATION).filter(|_| response.status().is_redirection());
        let redirect = redirect.map(|location| location.split('?').next().unwrap_or_default().to_owned());

        let announced = response.content_length().unwrap_or_default();
        if announced > MAX_REPLY_BYTES as u64 {
            return Err(too_large());
        }
        let mut body = Vec::with_capacity(announced as usize);
        while let Some(chunk) = response.chunk().await.map_err(transport_error)? {
            if body.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(too_large());
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Self { status: response.status().as_u16(), body, retry_after, redirect, authorization })
    }

    /// Masks the request's credentials in text from this reply. An encoded password and a granted
    /// token are not among the settings, so nothing later would know them.
    pub fn redact(&self, text: &str) -> String {
        let sent = self.authorization.as_ref().and_then(|header| header.to_str().ok()?.split_once(' '));
        Redactor::of(sent.map(|(_, credentials)| credentials.trim_end_matches('='))).mask_known(text)
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        let unreadable = |cause: String| {
            let cause = self.redact(&cause);
            Error::from_source(format!("the source's reply is not the expected JSON: {cause}"))
        };
        // Checking the whole text once is faster than letting the parser check each string.
        let text = str::from_utf8(&self.body).map_err(|error| unreadable(error.to_string()))?;
        serde_json::from_str(text).map_err(|error| unreadable(error.to_string()))
    }

    /// The error that the status alone implies. A 404 is not `NotFound`: it may be a proxy's or a
    /// wrong path's, so the connector must recognise its source's own error body for that.
    pub fn error(&self, detail: Option<String>) -> Error {
        let kind = match self.status {
            400 | 422 => ErrorKind::Invalid,
            401 | 419 => ErrorKind::Unauthenticated,
            403 => ErrorKind::Denied,
            409 => ErrorKind::Conflict,
            429 => ErrorKind::Throttled,
            501 => ErrorKind::Unsupported,
            408 | 500.. => ErrorKind::Unavailable,
            _ => ErrorKind::Source,
        };
        let detail = match (&self.redirect, detail) {
            (Some(location), _) => format!(
                "a redirect to {location}, which is not followed. Point the connection there if it is right"
            ),
            (None, Some(detail)) => detail,
            // Cut after redaction, so that no secret is left half in.
            (None, None) => String::from_utf8_lossy(&self.body[..self.body.len().min(8192)])
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
        };
        let verb = if kind == ErrorKind::Throttled { "is throttling:" } else { "answered" };
        let message = format!("the source {verb} HTTP {}: {}", self.status, self.redact(&detail));
        Error { kind, message: message.trim_end_matches([':', ' ']).into(), retry_after: self.retry_after }
    }
}

/// Reads seconds or a date.
pub fn parse_retry_after(text: &str) -> Option<Duration> {
    match text.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok(),
    }
}
