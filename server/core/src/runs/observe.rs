//! The metrics and the span of each run.

use tarn_proto::{Run, RunState, time};
use tracing::{Span, field::Empty};

use super::{Lease, state_word};
use crate::items::ItemKind;

const ENDS: [RunState; 4] = [RunState::Succeeded, RunState::Partial, RunState::Failed, RunState::Cancelled];

fn count(kind: ItemKind, state: RunState, runs: u64) {
    metrics::counter!("tarn_runs_total", "kind" => kind.word(), "state" => state_word(state)).increment(runs);
}

fn set_last_success(kind: ItemKind, millis: i64) {
    metrics::gauge!("tarn_last_success_timestamp_seconds", "kind" => kind.word()).set(millis as f64 / 1e3);
}

/// Prometheus sees no increase in a series that is born at 1.
pub(super) fn start_at_zero() {
    for kind in ItemKind::ALL {
        set_last_success(kind, 0);
        for state in ENDS {
            count(kind, state, 0);
        }
    }
}

/// Call it once the run's end is committed.
pub(super) fn count_end(kind: ItemKind, run: &Run) {
    if !run.state().has_ended() {
        return;
    }
    count(kind, run.state(), 1);
    let now = time::now_millis();
    if let Some(start) = &run.start_time {
        let seconds = (now - time::to_millis(start)).max(0) as f64 / 1e3;
        metrics::histogram!("tarn_run_seconds", "kind" => kind.word()).record(seconds);
    }
    if run.state() == RunState::Succeeded {
        set_last_success(kind, now);
    }
}

/// Covers one attempt.
pub(super) fn span_of(lease: Lease, run: &Run) -> Span {
    tracing::info_span!(
        "run",
        id = lease.run_id,
        item = run.item.as_str(),
        state = Empty,
        otel.status_code = Empty
    )
}

pub(super) fn end_span(state: RunState) {
    let span = Span::current();
    span.record("state", state_word(state).as_str());
    if state == RunState::Failed {
        span.record("otel.status_code", "error");
    }
}
