//! What a run has counted and covered so far.

use parking_lot::Mutex;
use prost::Message;
use tarn_connector::ErrorKind;
use tarn_proto::{AssetCounts, Run, RunState, Scope, ScopeLevel, ScopeOutcome, time};
use tarn_store::{Id, ScopeRow};

use crate::index::Outcome;

const MOST_WARNINGS: usize = 100;

#[derive(Default)]
struct Tally {
    run: Run,
    unsaved_scopes: Vec<Scope>,
    saved_scopes: i64,
    problems: u64,
    first_problem: String,
    has_read_anything: bool,
}

pub(crate) struct Report(Mutex<Tally>);

/// The run as it stands, and the scopes that ended since progress was last taken.
pub(crate) struct Progress {
    pub run: Run,
    pub scopes: Vec<Scope>,
    earlier_scopes: i64,
    /// How the run would end, and why, if it has now done all its work.
    pub verdict: (RunState, String),
}

impl Progress {
    pub fn scope_rows(&self, run_id: Id) -> Vec<ScopeRow> {
        let numbered = self.scopes.iter().zip(self.earlier_scopes + 1..);
        numbered
            .map(|(scope, ordinal)| ScopeRow {
                run_id,
                ordinal,
                has_problem: scope.has_problem(),
                body: scope.encode_to_vec(),
            })
            .collect()
    }
}

pub(super) fn new_scope(level: ScopeLevel, target: impl Into<String>) -> Scope {
    Scope {
        level: level.into(),
        target: target.into(),
        outcome: ScopeOutcome::Complete.into(),
        ..Scope::default()
    }
}

pub(super) fn ended_as(scope: Scope, outcome: ScopeOutcome, reason: impl ToString) -> Scope {
    Scope { outcome: outcome.into(), reason: reason.to_string(), ..scope }
}

pub(super) fn ended_by(scope: Scope, error: &tarn_connector::Error) -> Scope {
    let is_denied = matches!(error.kind, ErrorKind::Denied | ErrorKind::Unauthenticated);
    ended_as(scope, if is_denied { ScopeOutcome::Denied } else { ScopeOutcome::Failed }, error)
}

impl Report {
    pub fn new(run: Run) -> Self {
        Self(Mutex::new(Tally { run, ..Tally::default() }))
    }

    pub(super) fn count(&self, change: impl FnOnce(&mut AssetCounts)) {
        let mut tally = self.0.lock();
        let counts = tally.run.counts.get_or_insert_default();
        change(counts);
        counts.found = counts.stored + counts.filtered + counts.failed;
    }

    /// A preview stores nothing, and so has no outcomes.
    pub(super) fn count_stored(&self, outcomes: impl IntoIterator<Item = Option<Outcome>>) {
        self.count(|counts| {
            for outcome in outcomes {
                counts.stored += 1;
                counts.added += u64::from(outcome == Some(Outcome::Added));
                counts.updated += u64::from(outcome == Some(Outcome::Updated));
                counts.unchanged += u64::from(outcome == Some(Outcome::Unchanged));
            }
        });
    }

    pub(super) fn warn(&self, warning: String) {
        let run = &mut self.0.lock().run;
        run.warning_count += 1;
        if run.warnings.len() < MOST_WARNINGS {
            run.warnings.push(warning);
        }
    }

    pub(super) fn start_millis(&self) -> i64 {
        self.0.lock().run.start_time.as_ref().map_or(0, time::to_millis)
    }

    pub(super) fn set_message(&self, message: String) {
        self.0.lock().run.message = message;
    }

    pub(super) fn end_scope(&self, scope: Scope) {
        let mut tally = self.0.lock();
        let counts = tally.run.scopes.get_or_insert_default();
        match scope.outcome() {
            ScopeOutcome::Complete => counts.complete += 1,
            ScopeOutcome::Denied => counts.denied += 1,
            ScopeOutcome::Filtered => counts.filtered += 1,
            ScopeOutcome::Failed | ScopeOutcome::Unspecified => counts.failed += 1,
        }
        if scope.has_problem() {
            tracing::warn!(scope = scope.describe(), reason = scope.reason, "a scope was not read in full");
            tally.problems += 1;
            if tally.problems == 1 {
                tally.first_problem = format!("{}: {}", scope.describe(), scope.reason);
            }
        }
        tally.unsaved_scopes.push(scope);
    }

    /// Notes that a source gave a catalog's schemas, or its buckets.
    pub(super) fn note_reading(&self) {
        self.0.lock().has_read_anything = true;
    }

    pub(super) fn has_failed(&self) -> bool {
        let tally = self.0.lock();
        tally.problems > 0 && !tally.has_read_anything
    }

    pub fn take_progress(&self) -> Progress {
        let mut tally = self.0.lock();
        let state = if tally.has_read_anything { RunState::Partial } else { RunState::Failed };
        let verdict = match tally.problems {
            0 => (RunState::Succeeded, String::new()),
            1 => (state, tally.first_problem.clone()),
            problems => (state, format!("{} (and {} more)", tally.first_problem, problems - 1)),
        };
        let (scopes, earlier_scopes) = (std::mem::take(&mut tally.unsaved_scopes), tally.saved_scopes);
        tally.saved_scopes += scopes.len() as i64;
        Progress { run: tally.run.clone(), scopes, earlier_scopes, verdict }
    }
}
