//! How runs and their scopes look.

use tarn_proto::{Run, Scope, ScopeOutcome, names::last_part, time::to_millis};

use super::{
    Show,
    text::{printable, time, word},
};

/// How many problem scopes a summary lists.
pub const PROBLEMS_SHOWN: usize = 50;

fn duration(run: &Run) -> Option<String> {
    let millis = to_millis(&run.end_time?).saturating_sub(to_millis(&run.start_time?));
    Some(format!("{:.1}s", millis.max(0) as f64 / 1000.0))
}

pub fn summary(title: &str, run: &Run, problems: &[Scope]) -> String {
    let (counts, scopes) = (run.counts.unwrap_or_default(), run.scopes.unwrap_or_default());
    let took = duration(run).map(|duration| format!(" in {duration}")).unwrap_or_default();
    let mut lines = vec![format!("{title}: {}{took}", word(run.state()))];
    // The message quotes the first problem, and a hold is long enough to be said once.
    let is_said_below = problems.iter().any(|scope| {
        scope.outcome() == ScopeOutcome::Held
            && run.message.starts_with(&format!("{}: {}", scope.describe(), scope.reason))
    });
    if !run.message.is_empty() && !is_said_below {
        lines.push(format!("  {}", run.message));
    }
    lines.push(format!(
        "  assets   {} found: {} stored, {} filtered, {} failed",
        counts.found, counts.stored, counts.filtered, counts.failed
    ));
    let if_any = |count: u64, what: &str| if count > 0 { format!(", {count} {what}") } else { String::new() };
    lines.push(format!(
        "  changes  {} added, {} updated{}{}, {} unchanged, {} removed{}, {} out of scope",
        counts.added,
        counts.updated.saturating_sub(counts.renamed + counts.replaced),
        if_any(counts.renamed, "renamed"),
        if_any(counts.replaced, "replaced"),
        counts.unchanged,
        counts.removed,
        if_any(counts.held, "held"),
        counts.out_of_scope
    ));
    lines.push(format!(
        "  scopes   {} complete, {} denied, {} failed, {} filtered{}",
        scopes.complete,
        scopes.denied,
        scopes.failed,
        scopes.filtered,
        if_any(scopes.held, "held")
    ));
    lines.extend((!run.only.is_empty()).then(|| format!("  only     {}", run.only)));
    lines.extend((run.attempt > 1).then(|| format!("  resumed  attempt {}", run.attempt)));
    if !run.warnings.is_empty() {
        lines.push("Warnings:".to_owned());
        lines.extend(run.warnings.iter().map(|warning| format!("  {warning}")));
        let unlisted = run.warning_count.saturating_sub(run.warnings.len() as u64);
        lines.extend((unlisted > 0).then(|| format!("  and {unlisted} more")));
    }
    if !problems.is_empty() {
        lines.push("Problems:".to_owned());
        lines.extend(problems.iter().map(problem));
    }
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}

fn problem(scope: &Scope) -> String {
    let outcome = match scope.outcome() {
        ScopeOutcome::Complete => format!("{} of {} failed", scope.failed, scope.found),
        outcome => word(outcome),
    };
    format!("  {}: {outcome}: {}", scope.describe(), scope.reason)
}

impl Show for Run {
    const HEADER: &'static [&'static str] =
        &["RUN", "ITEM", "STATE", "TRIGGER", "CREATED", "TOOK", "FOUND", "STORED", "FAILED", "WARNINGS"];

    fn row(&self) -> Vec<String> {
        let counts = self.counts.unwrap_or_default();
        vec![
            last_part(&self.name),
            last_part(&self.item),
            word(self.state()),
            word(self.trigger()),
            time(self.create_time),
            duration(self).unwrap_or_default(),
            counts.found.to_string(),
            counts.stored.to_string(),
            counts.failed.to_string(),
            self.warning_count.to_string(),
        ]
    }
}

impl Show for Scope {
    const HEADER: &'static [&'static str] = &["SCOPE", "OUTCOME", "FOUND", "FILTERED", "FAILED", "REASON"];

    fn row(&self) -> Vec<String> {
        vec![
            self.describe(),
            word(self.outcome()),
            self.found.to_string(),
            self.filtered.to_string(),
            self.failed.to_string(),
            self.reason.clone(),
        ]
    }
}
