//! What a run has counted and covered so far.

use std::collections::HashMap;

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
    /// What earlier attempts completed, by target and kinds: whether it stored anything.
    completed: HashMap<(String, Vec<i32>), bool>,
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
        scope_rows(run_id, &self.scopes, self.earlier_scopes)
    }
}

pub(crate) fn scope_rows(run_id: Id, scopes: &[Scope], earlier_scopes: i64) -> Vec<ScopeRow> {
    let row = |(scope, ordinal): (&Scope, i64)| ScopeRow {
        run_id,
        ordinal,
        has_problem: scope.has_problem(),
        body: scope.encode_to_vec(),
    };
    scopes.iter().zip(earlier_scopes + 1..).map(row).collect()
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
    /// `completed` are the scopes of earlier attempts that need not be read again.
    pub fn new(run: Run, completed: Vec<Scope>) -> Self {
        let report = Self(Mutex::new(Tally { run, ..Tally::default() }));
        report.count(|counts| {
            for scope in &completed {
                counts.stored += scope.added + scope.updated + scope.unchanged;
                counts.filtered += scope.filtered;
                counts.added += scope.added;
                counts.updated += scope.updated;
                counts.unchanged += scope.unchanged;
            }
        });
        let mut tally = report.0.lock();
        tally.run.scopes.get_or_insert_default().complete = completed.len() as u64;
        tally.saved_scopes = completed.len() as i64;
        let has_stored = |scope: &Scope| scope.found > scope.filtered;
        tally.completed =
            completed.iter().map(|it| ((it.target.clone(), it.kinds.clone()), has_stored(it))).collect();
        drop(tally);
        report
    }

    /// If an earlier attempt completed the scope, whether it stored anything.
    pub(super) fn earlier_result(&self, scope: &Scope) -> Option<bool> {
        self.0.lock().completed.get(&(scope.target.clone(), scope.kinds.clone())).copied()
    }

    pub(super) fn is_resumed(&self) -> bool {
        !self.0.lock().completed.is_empty()
    }

    pub(super) fn count(&self, change: impl FnOnce(&mut AssetCounts)) {
        let mut tally = self.0.lock();
        let counts = tally.run.counts.get_or_insert_default();
        change(counts);
        counts.found = counts.stored + counts.filtered + counts.failed;
    }

    pub(super) fn count_stored(&self, outcomes: impl IntoIterator<Item = Outcome>) {
        self.count(|counts| {
            for outcome in outcomes {
                counts.stored += 1;
                match outcome {
                    Outcome::Added => counts.added += 1,
                    Outcome::Unchanged => counts.unchanged += 1,
                    Outcome::Updated | Outcome::Renamed | Outcome::Replaced => counts.updated += 1,
                }
                counts.renamed += u64::from(outcome == Outcome::Renamed);
                counts.replaced += u64::from(outcome == Outcome::Replaced);
            }
        });
    }

    pub(super) fn warn(&self, warning: String) {
        let run = &mut self.0.lock().run;
        if run.attempt > 1 && run.warnings.contains(&warning) {
            return;
        }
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
            ScopeOutcome::Held => counts.held += 1,
            ScopeOutcome::Failed | ScopeOutcome::Unspecified => counts.failed += 1,
        }
        // A source that lists nothing at all has still answered.
        tally.has_read_anything |= scope.outcome() == ScopeOutcome::Held;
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

    pub(super) fn is_clean(&self) -> bool {
        self.0.lock().problems == 0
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
