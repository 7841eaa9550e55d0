//! The metrics and the span of each call to a source. Neither holds a name or a message.

use std::time::Instant;

use tracing::{Instrument, field::Empty, instrument::Instrumented};

use crate::{ErrorKind, Provider, Result};

fn outcome_of<T>(result: &Result<T>) -> &'static str {
    let Err(error) = result else { return "ok" };
    match error.kind {
        ErrorKind::NotFound => "not_found",
        ErrorKind::AlreadyExists
        | ErrorKind::NotEmpty
        | ErrorKind::Conflict
        | ErrorKind::Invalid
        | ErrorKind::Unsupported => "refused",
        ErrorKind::Config => "misconfigured",
        ErrorKind::Unauthenticated => "unauthenticated",
        ErrorKind::Denied => "denied",
        ErrorKind::Throttled => "throttled",
        ErrorKind::Unavailable => "unavailable",
        ErrorKind::TimedOut => "timed_out",
        ErrorKind::Source => "failed",
    }
}

/// One try at a call.
pub(crate) struct Attempt {
    provider: &'static str,
    started: Instant,
    span: tracing::Span,
}

impl Attempt {
    pub fn start(provider: &'static Provider, operation: &'static str) -> Self {
        let span = tracing::debug_span!(
            "source",
            otel.name = format!("{} {operation}", provider.name),
            otel.kind = "client",
            otel.status_code = Empty,
            provider = provider.name,
            outcome = Empty,
        );
        Self { provider: provider.name, started: Instant::now(), span }
    }

    pub fn cover<F: Future>(&self, call: F) -> Instrumented<F> {
        call.instrument(self.span.clone())
    }

    pub fn end<T>(self, result: &Result<T>) {
        let (provider, outcome) = (self.provider, outcome_of(result));
        self.span.record("outcome", outcome);
        if !matches!(outcome, "ok" | "not_found" | "refused") {
            self.span.record("otel.status_code", "error");
        }
        metrics::counter!("tarn_source_calls_total", "provider" => provider, "outcome" => outcome)
            .increment(1);
        metrics::histogram!("tarn_source_call_seconds", "provider" => provider)
            .record(self.started.elapsed());
    }
}
