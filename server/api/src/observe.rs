//! Request ids, and what the log, the metrics and the traces say of each request.

use std::{
    task::{Context, Poll},
    time::{Duration, Instant},
};

use axum::{
    body::{Body, HttpBody},
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use http::{HeaderMap, HeaderValue, Uri};
use prost_reflect::MethodDescriptor;
use tonic::Code;
use tracing::{Instrument, Span, field::Empty};

use crate::{
    body::{Polled, Watcher, poll_next, watched},
    console, datris,
    failure::{self, Failure},
    gravitino, iceberg, mcp,
    methods::method_at,
    probes, sign_in, status, trace, unity,
};

const REQUEST_ID: &str = "x-request-id";

/// The caller's own id, if it is one that a log line can hold.
fn request_id(request: &Request) -> String {
    let given = request.headers().get(REQUEST_ID).and_then(|value| value.to_str().ok());
    let is_plain = |id: &&str| {
        (1..=128).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte))
    };
    given.filter(is_plain).map_or_else(|| format!("{:016x}", fastrand::u64(..)), String::from)
}

/// A word from a fixed list. A path holds names that callers choose, so it is never a label.
fn face_at(path: &str) -> Option<&'static str> {
    match path {
        _ if console::serves(path) || sign_in::serves(path) => Some("console"),
        _ if datris::serves(path) || path.starts_with("/api/v1/query/") => Some("datris"),
        _ if gravitino::serves(path) => Some("gravitino"),
        _ if iceberg::serves(path) => Some("iceberg"),
        _ if mcp::serves(path) => Some("mcp"),
        _ if unity::serves(path) => Some("unity"),
        "/api/v1/lineage" => Some("openlineage"),
        _ => None,
    }
}

fn face_of_rpc(headers: &HeaderMap) -> &'static str {
    match status::grpc_content_type(headers) {
        Some(content_type) if status::is_grpc_web(content_type) => "grpc-web",
        Some(_) => "grpc",
        None => "json",
    }
}

fn grpc_status(headers: &HeaderMap) -> Option<Code> {
    headers.get("grpc-status").map(|code| Code::from_bytes(code.as_bytes()))
}

/// One request. It is recorded when it ends, or else as cancelled when it is dropped.
struct Observed {
    span: Span,
    is_traced: bool,
    uri: Uri,
    /// Only known methods become labels, or callers could grow the metrics without bound.
    method: Option<&'static MethodDescriptor>,
    face: Option<&'static str>,
    started: Instant,
    /// How long the reply's headers took.
    latency: Option<Duration>,
    http_status: Option<u16>,
    failure: Option<Failure>,
    has_ended: bool,
}

impl Observed {
    fn begin(request: &Request, id: &str, is_traced: bool) -> Self {
        let span = tracing::info_span!(
            "request",
            request_id = id,
            trace_id = Empty,
            otel.name = Empty,
            otel.kind = Empty
        );
        let (uri, path) = (request.uri().clone(), request.uri().path());
        let method = method_at(path);
        let face = if method.is_some() { Some(face_of_rpc(request.headers())) } else { face_at(path) };
        if is_traced {
            trace::begin(&span, request, method, face);
        }
        Self {
            span,
            is_traced,
            uri,
            method,
            face,
            started: Instant::now(),
            latency: None,
            http_status: None,
            failure: None,
            has_ended: false,
        }
    }

    fn end(&mut self, code: Code) {
        if std::mem::replace(&mut self.has_ended, true) {
            return;
        }
        let _entered = self.span.enter();
        if self.is_traced {
            let reason =
                self.failure.filter(|failure| failure.code == code).and_then(|failure| failure.reason);
            trace::end(&self.span, code, reason, self.http_status.filter(|_| self.method.is_none()));
        }
        let ((code, like_http_status), elapsed) = (status::describe(code), self.started.elapsed());
        let latency = self.latency.unwrap_or(elapsed);
        if let Some((method, face)) = self.method.zip(self.face) {
            let (method, milliseconds) = (method.name(), (elapsed.as_secs_f64() * 1e4).round() / 10.0);
            tracing::info!(method, code, milliseconds, "call");
            metrics::counter!("tarn_calls_total", "method" => method, "code" => code, "face" => face)
                .increment(1);
            metrics::histogram!("tarn_call_seconds", "method" => method).record(latency);
            return;
        }
        let status = self.http_status.unwrap_or(like_http_status);
        tracing::debug!(path = self.uri.path(), code, status, "request");
        if let Some(face) = self.face {
            metrics::counter!("tarn_http_requests_total", "face" => face, "status" => status.to_string())
                .increment(1);
            metrics::histogram!("tarn_http_request_seconds", "face" => face).record(latency);
        }
    }

    fn end_as_noted(&mut self, otherwise: Code) {
        self.end(self.failure.map_or(otherwise, |failure| failure.code));
    }
}

impl Drop for Observed {
    fn drop(&mut self) {
        self.end_as_noted(Code::Cancelled);
    }
}

impl Watcher for Observed {
    fn poll(&mut self, body: &mut Body, context: &mut Context<'_>) -> Polled {
        let (polled, failure) = self.span.in_scope(|| failure::noted_in(|| poll_next(body, context)));
        self.failure = self.failure.or(failure);
        match &polled {
            Poll::Pending => {}
            Poll::Ready(None) => self.end_as_noted(Code::Ok),
            Poll::Ready(Some(Err(_))) => self.end_as_noted(Code::Internal),
            Poll::Ready(Some(Ok(frame))) => match frame.trailers_ref().and_then(grpc_status) {
                Some(code) => self.end(code),
                None if body.is_end_stream() => self.end_as_noted(Code::Ok),
                None => {}
            },
        }
        polled
    }
}

pub async fn observe(State(is_traced): State<bool>, request: Request, next: Next) -> Response {
    let id = request_id(&request);
    let mut response = if probes::serves(request.uri().path()) {
        next.run(request).await
    } else {
        let observed = Observed::begin(&request, &id, is_traced);
        follow(observed, request, next).await
    };
    if let Ok(id) = HeaderValue::try_from(id) {
        response.headers_mut().insert(REQUEST_ID, id);
    }
    response
}

async fn follow(mut observed: Observed, request: Request, next: Next) -> Response {
    let serving = next.run(request).instrument(observed.span.clone());
    let (mut response, failure) = failure::noted_while(serving).await;
    observed.latency = Some(observed.started.elapsed());
    observed.http_status = Some(response.status().as_u16());
    // A reply that succeeds may still tell of an error, as that to a connection's test does.
    let refusal = failure.filter(|_| !response.status().is_success());
    // A call that fails before its first reply has its status in the headers.
    let code = grpc_status(response.headers()).or(refusal.map(|failure| failure.code));
    if code.is_none() && observed.method.is_some_and(MethodDescriptor::is_server_streaming) {
        return response.map(|body| watched(body, observed));
    }
    observed.failure = failure.filter(|failure| Some(failure.code) == code);
    if let Some(wait) = observed.failure.and_then(Failure::retry_after) {
        response.headers_mut().insert(http::header::RETRY_AFTER, HeaderValue::from(wait.as_secs()));
    }
    observed.end(code.unwrap_or(Code::Ok));
    response
}
