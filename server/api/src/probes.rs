//! Health, readiness and metrics over plain HTTP.

use axum::{Router, extract::State, routing::get};
use http::{StatusCode, header};
use metrics_exporter_prometheus::PrometheusHandle;
use tarn_core::Core;

pub fn router(core: Core) -> Router {
    Router::new().route("/healthz", get("ok\n")).route("/readyz", get(ready).with_state(core))
}

async fn ready(State(core): State<Core>) -> (StatusCode, &'static str) {
    match core.check_ready().await {
        Ok(()) => (StatusCode::OK, "ready\n"),
        Err(error) => {
            tracing::warn!(%error, "not ready");
            (StatusCode::SERVICE_UNAVAILABLE, "not ready\n")
        }
    }
}

pub fn metrics_router(metrics: PrometheusHandle) -> Router {
    Router::new().route(
        "/metrics",
        get(async move || ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], metrics.render())),
    )
}
