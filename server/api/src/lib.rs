//! The faces of a server. One port serves gRPC, gRPC-Web, JSON and plain HTTP, and none holds a rule.

mod console;
mod datris;
mod face;
mod gate;
mod gravitino;
mod grpc;
mod iceberg;
mod json;
mod mcp;
mod observe;
mod openlineage;
mod probes;
mod sign_in;
mod status;
mod unity;

use axum::{
    Router,
    middleware::{from_fn, from_fn_with_state},
    routing::post,
};
pub use console::ConsoleFile;
use metrics_exporter_prometheus::PrometheusHandle;
pub use observe::install_metrics;
pub use probes::metrics_router;
use tarn_core::{Core, Result};

pub async fn router(
    core: Core,
    metrics: PrometheusHandle,
    console_files: Vec<ConsoleFile>,
) -> Result<Router> {
    let grpc = grpc::router(core.clone()).await?;
    Ok(probes::router(core.clone())
        .merge(metrics_router(metrics))
        .merge(console::router(console_files))
        .merge(sign_in::router(core.clone()))
        .merge(datris::router(core.clone()))
        .merge(gravitino::router(core.clone()))
        .merge(unity::router(core.clone()))
        .merge(iceberg::router(core.clone()))
        .merge(mcp::router(core.clone()))
        .merge(openlineage::router(core.clone()))
        .route("/{service}/{method}", post(json::grpc_or_json).fallback(json::no_such_route).with_state(grpc))
        .fallback(json::no_such_route)
        .layer(from_fn_with_state(core, gate::admit))
        .layer(from_fn(observe::observe)))
}
