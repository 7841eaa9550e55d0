//! Request ids, the request log and metrics.

use std::time::{Duration, Instant};

use axum::{extract::Request, middleware::Next, response::Response};
use http::HeaderValue;
use metrics_exporter_prometheus::{BuildError, PrometheusBuilder, PrometheusHandle};
use tracing::Instrument;

use crate::{console, datris, gravitino, iceberg, json::method_at, mcp, sign_in, status, unity};

const REQUEST_ID: &str = "x-request-id";
const SECONDS: &[f64] = &[0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0];

/// Call it once, inside the runtime.
pub fn install_metrics() -> Result<PrometheusHandle, BuildError> {
    let handle = PrometheusBuilder::new().set_buckets(SECONDS)?.install_recorder()?;
    metrics::gauge!("tarn_build_info", "version" => env!("CARGO_PKG_VERSION")).set(1);
    let upkept = handle.clone();
    // Samples pile up until they are folded into their buckets, even if nobody scrapes.
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_secs(5)).await;
            upkept.run_upkeep();
        }
    });
    Ok(handle)
}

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
        _ if datris::serves(path) => Some("datris"),
        _ if gravitino::serves(path) => Some("gravitino"),
        _ if iceberg::serves(path) => Some("iceberg"),
        _ if mcp::serves(path) => Some("mcp"),
        _ if unity::serves(path) => Some("unity"),
        _ => None,
    }
}

pub async fn observe(request: Request, next: Next) -> Response {
    let (id, path, started) = (request_id(&request), request.uri().path().to_owned(), Instant::now());
    let span = tracing::info_span!("request", request_id = id);
    let mut response = next.run(request).instrument(span.clone()).await;
    if let Ok(id) = HeaderValue::try_from(id) {
        response.headers_mut().insert(REQUEST_ID, id);
    }
    // A call that fails before its first reply has its status in the headers.
    let in_headers =
        response.headers().get("grpc-status").map(|code| tonic::Code::from_bytes(code.as_bytes()));
    let code =
        status::describe(in_headers.or(response.extensions().get().copied()).unwrap_or(tonic::Code::Ok)).0;
    let seconds = started.elapsed().as_secs_f64();
    // Only known methods become labels, or callers could grow the metrics without bound.
    if let Some(method) = method_at(&path) {
        span.in_scope(|| {
            tracing::info!(
                method = method.name(),
                code,
                milliseconds = (seconds * 1e4).round() / 10.0,
                "call"
            )
        });
        metrics::counter!("tarn_calls_total", "method" => method.name().to_owned(), "code" => code)
            .increment(1);
        metrics::histogram!("tarn_call_seconds", "method" => method.name().to_owned()).record(seconds);
    } else {
        let status = response.status().as_u16();
        span.in_scope(|| tracing::debug!(path, code, status, "request"));
        if let Some(face) = face_at(&path) {
            metrics::counter!("tarn_http_requests_total", "face" => face, "status" => status.to_string())
                .increment(1);
            metrics::histogram!("tarn_http_request_seconds", "face" => face).record(seconds);
        }
    }
    response
}
