//! Ways for a reply to go wrong.

use std::{io, sync::Arc, time::Duration};

use axum::{
    Json,
    body::{Body, Bytes, to_bytes},
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Redirect, Response},
};
use futures::{StreamExt, stream};
use serde_json::Value;
use tokio::time::sleep;

use super::{Flavor, Seen, refusal::Refusal};

pub type Rule = Arc<dyn Fn(&Seen) -> Option<Fault> + Send + Sync>;

/// Only `Delay` and `Truncate` let the request take effect.
#[derive(Clone, Debug)]
pub enum Fault {
    /// An error body of the API's own shape.
    Error { status: u16, code: &'static str, message: String },
    /// Status 429, with `Retry-After` in seconds.
    Throttle { retry_after: u64 },
    /// Never answers.
    Stall,
    /// Waits, then answers normally.
    Delay(Duration),
    /// This body, with status 200.
    Json(Value),
    /// Plain text, as from a proxy.
    Raw { status: u16, body: String },
    /// Half the true body, then the connection breaks.
    Truncate,
    /// Status 307, to this location.
    Redirect(String),
}

impl Fault {
    pub fn denied(message: &str) -> Self {
        Self::Error { status: 403, code: "PERMISSION_DENIED", message: message.to_owned() }
    }

    pub fn unavailable() -> Self {
        let message = "The service is unavailable.".to_owned();
        Self::Error { status: 503, code: "TEMPORARILY_UNAVAILABLE", message }
    }

    pub(super) async fn respond(self, flavor: Flavor, normally: impl FnOnce() -> Response) -> Response {
        match self {
            Self::Error { status, code, message } => Refusal::new(status, code, message).response(flavor),
            Self::Throttle { retry_after } => {
                let mut response =
                    Refusal::new(429, "REQUEST_LIMIT_EXCEEDED", "Too many requests.").response(flavor);
                response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from(retry_after));
                response
            }
            Self::Stall => std::future::pending::<Response>().await,
            Self::Delay(time) => {
                sleep(time).await;
                normally()
            }
            Self::Json(body) => Json(body).into_response(),
            Self::Raw { status, body } => (StatusCode::from_u16(status).unwrap(), body).into_response(),
            Self::Truncate => truncate(normally()).await,
            Self::Redirect(location) => Redirect::temporary(&location).into_response(),
        }
    }
}

async fn truncate(response: Response) -> Response {
    let (mut head, body) = response.into_parts();
    let whole = to_bytes(body, usize::MAX).await.unwrap();
    head.headers.insert(header::CONTENT_LENGTH, HeaderValue::from(whole.len()));
    let half = stream::iter([Ok::<Bytes, io::Error>(whole.slice(..whole.len() / 2))]);
    let failure = stream::once(async {
        // Without a pause, the connection would close before the first half is flushed.
        sleep(Duration::from_millis(20)).await;
        Err::<Bytes, io::Error>(io::Error::other("truncated on purpose"))
    });
    Response::from_parts(head, Body::from_stream(half.chain(failure)))
}
