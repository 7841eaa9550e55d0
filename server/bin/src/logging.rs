use std::io::IsTerminal;

use tracing_subscriber::{
    EnvFilter, Layer,
    filter::{LevelFilter, filter_fn},
    fmt,
    layer::SubscriberExt,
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

pub fn start(filter: &str, format: LogFormat) -> Result<(), Misconfigured> {
    let filter = EnvFilter::try_new(filter)
        .map_err(|error| Misconfigured(format!("--log is not a valid filter: {error}")))?;
    let is_safe = filter_fn(|event| *event.level() <= most_detailed(event.target()));
    let lines = fmt::layer().with_writer(std::io::stderr).log_internal_errors(false);
    let lines = match format {
        LogFormat::Text => lines.with_target(false).with_ansi(std::io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    tracing_subscriber::registry().with(filter).with(lines.with_filter(is_safe)).init();
    Ok(())
}
