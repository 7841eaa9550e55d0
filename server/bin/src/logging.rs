use std::io::IsTerminal;

use opentelemetry_sdk::trace::SdkTracer;
use tracing::{Metadata, Subscriber};
use tracing_subscriber::{
    EnvFilter, Layer,
    filter::{LevelFilter, filter_fn},
    fmt,
    layer::SubscriberExt,
    registry::LookupSpan,
    util::SubscriberInitExt,
};

use crate::{Misconfigured, flags::LogFormat};

fn most_detailed(target: &str) -> LevelFilter {
    if target.starts_with("tarn") {
        LevelFilter::TRACE
    } else if target.starts_with("rmcp") {
        // At `info`, it announces a service's start and end for every request.
        LevelFilter::WARN
    } else {
        // Below it, libraries log what they send, and that holds secrets.
        LevelFilter::INFO
    }
}

/// Only these spans leave the server, and no log line does, so a trace holds what they were given and no more.
fn is_traced(span: &Metadata<'_>) -> bool {
    span.is_span() && span.target().starts_with("tarn") && matches!(span.name(), "request" | "run" | "source")
}

fn lines<S: Subscriber + for<'a> LookupSpan<'a>>(format: LogFormat) -> Box<dyn Layer<S> + Send + Sync> {
    let lines = fmt::layer::<S>().with_writer(std::io::stderr).log_internal_errors(false);
    match format {
        LogFormat::Text => lines.with_target(false).with_ansi(std::io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    }
}

pub fn start(filter: &str, format: LogFormat) -> Result<(), Misconfigured> {
    start_with(filter, format, None)
}

pub fn start_with(filter: &str, format: LogFormat, tracer: Option<SdkTracer>) -> Result<(), Misconfigured> {
    let filter = EnvFilter::try_new(filter)
        .map_err(|error| Misconfigured(format!("--log is not a valid filter: {error}")))?;
    let is_safe = filter_fn(|event| *event.level() <= most_detailed(event.target()));
    let Some(tracer) = tracer else {
        tracing_subscriber::registry().with(filter).with(lines(format).with_filter(is_safe)).init();
        return Ok(());
    };
    // Here the operator's filter is for the log alone, so that a quiet log does not thin the traces.
    let spans = tracing_opentelemetry::layer()
        .with_tracer(tracer)
        .with_location(false)
        .with_threads(false)
        .with_target(false)
        .with_tracked_inactivity(false)
        .with_filter(filter_fn(is_traced));
    tracing_subscriber::registry().with(lines(format).with_filter(filter)).with(spans).with(is_safe).init();
    Ok(())
}
