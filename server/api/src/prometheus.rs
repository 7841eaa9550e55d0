//! The list of metrics, and `/metrics`. Every label's values come from a fixed list.

use std::{sync::Arc, time::Duration};

use axum::{Router, extract::State, response::IntoResponse, routing::get};
use http::header;
use metrics_exporter_prometheus::{BuildError, Matcher, PrometheusBuilder, PrometheusHandle};
use tarn_core::Core;

use crate::{capacity::Capacity, probes::Readiness, process};

const SECONDS: &[f64] = &[0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0];
const RUN_SECONDS: &[f64] = &[1.0, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0, 14_400.0, 86_400.0];

const COUNTERS: &[(&str, &str)] = &[
    ("tarn_calls_total", "RPCs that have ended."),
    ("tarn_http_requests_total", "Requests to the faces that are not RPCs."),
    ("tarn_mcp_calls_total", "Calls of MCP tools."),
    ("tarn_runs_total", "Runs that this server ended."),
    ("tarn_shed_total", "Calls that were turned away at a limit."),
    ("tarn_source_calls_total", "Tries at calls to sources."),
    ("tarn_source_retries_total", "Reads from sources that were tried again."),
    ("tarn_store_errors_total", "Transactions and queries that the store failed."),
    ("tarn_webhook_deliveries_total", "Tries at sending a change to a webhook."),
    ("tarn_worker_jobs_total", "Jobs that were offered to a worker."),
    ("tarn_worker_starts_total", "Starts of the server's own worker."),
];

const GAUGES: &[(&str, &str)] = &[
    ("tarn_active_runs", "Runs that have not ended, on all replicas."),
    ("tarn_build_info", "Always 1."),
    ("tarn_capacity", "The size of each limit."),
    ("tarn_held_removals", "Removals that wait for approval, on all replicas."),
    ("tarn_in_flight", "How much of each limit is in use."),
    ("tarn_last_success_timestamp_seconds", "When a run last succeeded on this server, or 0."),
    ("tarn_ready", "1 if /readyz succeeds, else 0."),
];

const HISTOGRAMS: &[(&str, &str)] = &[
    ("tarn_call_seconds", "How long RPCs took to answer, or to open their stream."),
    ("tarn_http_request_seconds", "How long the other faces took to answer."),
    ("tarn_run_seconds", "How long runs took, from their first start."),
    ("tarn_source_call_seconds", "How long sources took over one try."),
];

/// Prometheus sees no increase in a series that is born at 1, so those of rare events start at 0.
const RARE: &[(&str, &str, &[&str])] = &[
    ("tarn_shed_total", "limit", &["calls", "streams", "bytes", "source", "connections"]),
    ("tarn_store_errors_total", "kind", &["unavailable", "full", "other"]),
    ("tarn_webhook_deliveries_total", "outcome", &["accepted", "failed"]),
];

fn declare() {
    for &(name, help) in COUNTERS {
        metrics::describe_counter!(name, help);
    }
    for &(name, help) in GAUGES {
        metrics::describe_gauge!(name, help);
    }
    for &(name, help) in HISTOGRAMS {
        metrics::describe_histogram!(name, help);
    }
    for &(name, label, values) in RARE {
        for &value in values {
            metrics::counter!(name, label => value).increment(0);
        }
    }
    metrics::gauge!("tarn_build_info", "version" => env!("CARGO_PKG_VERSION")).set(1);
}

/// Call it once, inside the runtime.
pub fn install_metrics() -> Result<PrometheusHandle, BuildError> {
    let handle = PrometheusBuilder::new()
        .set_buckets(SECONDS)?
        .set_buckets_for_metric(Matcher::Full("tarn_run_seconds".into()), RUN_SECONDS)?
        .install_recorder()?;
    declare();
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

#[derive(Clone)]
pub struct Scraped {
    pub core: Core,
    pub recorded: PrometheusHandle,
    pub readiness: Readiness,
    pub capacity: Arc<Capacity>,
}

async fn scrape(State(scraped): State<Scraped>) -> impl IntoResponse {
    let (health, backlog) = tokio::join!(scraped.readiness.now(), scraped.core.measure_backlog());
    if let Err(error) = backlog {
        tracing::debug!(%error, "the store's gauges keep their last values");
    }
    metrics::gauge!("tarn_ready").set(u8::from(health.is_ok()));
    scraped.capacity.measure();
    (
        [(header::CONTENT_TYPE, "text/plain; version=0.0.4")],
        [scraped.recorded.render(), process::render()].concat(),
    )
}

pub fn router(scraped: Scraped) -> Router {
    Router::new().route("/metrics", get(scrape).with_state(scraped))
}
