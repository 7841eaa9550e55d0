//! The faces of a server. One port serves gRPC, gRPC-Web, JSON and plain HTTP, and none holds a rule.

mod body;
mod capacity;
mod console;
mod datris;
mod face;
mod failure;
mod gate;
mod gravitino;
mod grpc;
mod iceberg;
mod json;
mod mcp;
mod methods;
mod observe;
mod openlineage;
mod probes;
mod process;
mod prometheus;
mod sign_in;
mod status;
mod trace;
mod unity;

use std::sync::Arc;

use axum::{Router, middleware::from_fn_with_state, routing::post};
use capacity::Capacity;
pub use console::ConsoleFile;
use metrics_exporter_prometheus::PrometheusHandle;
use probes::Readiness;
pub use process::max_descriptors;
use prometheus::Scraped;
pub use prometheus::install_metrics;
use tarn_core::Core;

pub struct Options {
    pub metrics: PrometheusHandle,
    pub console_files: Vec<ConsoleFile>,
    /// The calls that are served at once, from which the other limits follow.
    pub max_calls: usize,
    /// Whether spans are sent anywhere.
    pub is_traced: bool,
}

pub struct Routers {
    pub main: Router,
    /// Only `/metrics`, without a token.
    pub metrics: Router,
}

pub fn routers(core: Core, options: Options) -> Routers {
    let grpc = grpc::router(&core);
    let readiness = Readiness::new(core.clone());
    let capacity = Arc::new(Capacity::new(core.clone(), options.max_calls));
    let metrics = prometheus::router(Scraped {
        core: core.clone(),
        recorded: options.metrics,
        readiness: readiness.clone(),
        capacity: capacity.clone(),
    });
    let main = probes::router(readiness)
        .merge(metrics.clone())
        .merge(console::router(options.console_files))
        .merge(sign_in::router(core.clone()))
        .merge(datris::router(core.clone()))
        .merge(gravitino::router(core.clone()))
        .merge(unity::router(core.clone()))
        .merge(iceberg::router(core.clone()))
        .merge(mcp::router(core.clone()))
        .merge(openlineage::router(core.clone()))
        .route("/{service}/{method}", post(json::grpc_or_json).fallback(json::no_such_route).with_state(grpc))
        .fallback(json::no_such_route)
        // Outermost first. Each `layer` call boxes every route again, and each request clones the boxes.
        .layer((
            from_fn_with_state(options.is_traced, observe::observe),
            from_fn_with_state(capacity, capacity::shed_excess),
            from_fn_with_state(core, gate::admit),
        ));
    Routers { main, metrics }
}
