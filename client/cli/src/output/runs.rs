//! How runs, their scopes and their nodes look.

use tarn_proto::{
    AssetKind, BuildStatus, BuiltTap, EnablingPhase, EnablingRun, EnablingStep, FlowRun, NodeRun,
    OnboardingRun, PipelineRun, Run, Scope, ScopeOutcome, TapRun,
    names::{AssetName, last_part},
    run::Detail,
    time::to_millis,
};

use super::{
    Show,
    text::{printable, table, time, word},
};

/// How many problem scopes a summary lists.
pub const PROBLEMS_SHOWN: usize = 50;

fn duration(run: &Run) -> Option<String> {
    let millis = to_millis(&run.end_time?).saturating_sub(to_millis(&run.start_time?));
    Some(format!("{:.1}s", millis.max(0) as f64 / 1000.0))
}

/// The resource name of an item or a table, as commands take it.
pub fn typed_name(name: &str) -> String {
    match AssetName::parse(name) {
        Ok(flow) if flow.kind == AssetKind::Flow => format!("flow:{}", flow.full_name()),
        Ok(asset) => asset.full_name(),
        Err(_) => match name.split('/').nth(2).and_then(|collection| collection.strip_suffix('s')) {
            Some(kind @ ("tap" | "pipeline" | "label" | "onboarding")) => {
                format!("{kind}:{}", last_part(name))
            }
            _ => last_part(name),
        },
    }
}

pub fn typed_names(names: &[String], separator: &str) -> String {
    names.iter().map(|name| typed_name(name)).collect::<Vec<_>>().join(separator)
}

pub fn flow_of(run: &Run) -> Option<&FlowRun> {
    if let Some(Detail::Flow(flow)) = &run.detail { Some(flow) } else { None }
}

pub fn summary(title: &str, run: &Run, problems: &[Scope]) -> String {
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
    lines.extend(match &run.detail {
        Some(Detail::Flow(flow)) => node_lines(flow),
        Some(Detail::Tap(tap)) => tap_lines(tap, &last_part(&run.name)),
        Some(Detail::Pipeline(landing)) => landing_lines(landing),
        Some(Detail::Enabling(enabling)) => step_lines(enabling),
        Some(Detail::Onboarding(build)) => build_lines(build),
        None => count_lines(run),
    });
    lines.extend((!run.only.is_empty()).then(|| format!("  only     {}", run.only)));
    for (label, names) in [("updated", &run.trigger_tables), ("after", &run.trigger_chain)] {
        lines.extend((!names.is_empty()).then(|| format!("  {label:9}{}", typed_names(names, ", "))));
    }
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

fn count_lines(run: &Run) -> Vec<String> {
    let (counts, scopes) = (run.counts.unwrap_or_default(), run.scopes.unwrap_or_default());
    let mut lines = vec![format!(
        "  assets   {} found: {} stored, {} filtered, {} failed",
        counts.found, counts.stored, counts.filtered, counts.failed
    )];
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
    lines
}

fn node_row(node: &NodeRun) -> Vec<String> {
    let seconds = node.duration.map(|took| took.seconds as f64 + f64::from(took.nanos) / 1e9);
    vec![
        node.id.clone(),
        word(node.kind()),
        word(node.state()),
        seconds.map(|seconds| format!("{seconds:.1}s")).unwrap_or_default(),
        node.row_count.map(|count| count.to_string()).unwrap_or_default(),
        node.table_version.map(|version| version.to_string()).unwrap_or_default(),
    ]
}

fn node_lines(flow: &FlowRun) -> Vec<String> {
    let mut lines = vec![format!("  nodes    {} of {} completed", flow.completed_nodes, flow.total_nodes)];
    let nodes = table(&["NODE", "KIND", "STATE", "TOOK", "ROWS", "VERSION"], flow.nodes.iter().map(node_row));
    lines.extend(nodes.lines().map(|line| format!("    {line}")));
    for node in &flow.nodes {
        for (label, text) in [("log", &node.log), ("error", &node.error)] {
            lines.extend((!text.is_empty()).then(|| format!("  {label} of {}:", node.id)));
            lines.extend(text.lines().map(|line| format!("    {line}")));
        }
    }
    lines
}

fn landing_lines(landing: &PipelineRun) -> Vec<String> {
    let (read, rejected, landed) = (landing.rows_read, landing.rows_rejected, landing.rows_landed);
    let counts = format!("  rows     {read} read: {rejected} rejected, {landed} landed");
    [counts].into_iter().chain(landing.notes.iter().map(|note| format!("  note     {note}"))).collect()
}

fn tap_lines(tap: &TapRun, run: &str) -> Vec<String> {
    let mut lines: Vec<String> =
        tap.parameters.iter().map(|(key, it)| format!("  given    {key}={it}")).collect();
    if let Some(landing) = &tap.landing {
        lines.push(format!("  records  {} fetched for pipeline {}", tap.record_count, tap.pipeline));
        lines.extend(landing_lines(landing));
        if landing.rows_rejected > 0 {
            lines.push(format!("  rejects  see `tarn pipeline rejects {} --run {run}`", tap.pipeline));
        }
        lines.extend(tap.cursor_moved.then(|| "  cursor   moved".to_owned()));
    }
    lines.extend((!tap.log.is_empty()).then(|| "  log:".to_owned()));
    lines.extend(tap.log.lines().map(|line| format!("    {line}")));
    lines
}

pub fn landed_taps(enabling: &EnablingRun) -> String {
    let landed = enabling.steps.iter().filter(|step| step.phase() == EnablingPhase::Landed).count();
    format!("{landed} of {} landed", enabling.steps.len())
}

fn step_lines(enabling: &EnablingRun) -> Vec<String> {
    let row = |step: &EnablingStep| {
        let records = if step.run.is_empty() { String::new() } else { step.record_count.to_string() };
        let (level, run) = (step.level.to_string(), last_part(&step.run));
        vec![level, step.tap.clone(), word(step.phase()), run, records, step.message.clone()]
    };
    let steps = table(&["LEVEL", "TAP", "STATE", "RUN", "RECORDS", "NOTE"], enabling.steps.iter().map(row));
    let mut lines = vec![format!("  taps     {}", landed_taps(enabling))];
    lines.extend(steps.lines().map(|line| format!("    {line}")));
    lines
}

pub fn built_taps(build: &OnboardingRun) -> String {
    let built = build.taps.iter().filter(|tap| tap.status() == BuildStatus::Built).count();
    format!("{built} of {} built", build.taps.len())
}

fn build_lines(build: &OnboardingRun) -> Vec<String> {
    let row = |tap: &BuiltTap| {
        vec![
            tap.dataset.clone(),
            tap.tap.clone(),
            word(tap.status()),
            tap.repairs.to_string(),
            tap.message.clone(),
        ]
    };
    let taps = table(&["DATASET", "TAP", "STATE", "REPAIRS", "NOTE"], build.taps.iter().map(row));
    let mut lines = vec![format!("  taps     {}", built_taps(build))];
    lines.extend(taps.lines().map(|line| format!("    {line}")));
    lines
}

/// What a run found, stored and could not store: assets, or else rows.
fn totals(run: &Run) -> Option<[u64; 3]> {
    let rows = |landing: &PipelineRun| [landing.rows_read, landing.rows_landed, landing.rows_rejected];
    match &run.detail {
        Some(Detail::Tap(tap)) => tap.landing.as_ref().map(rows),
        Some(Detail::Pipeline(landing)) => Some(rows(landing)),
        _ => run.counts.map(|assets| [assets.found, assets.stored, assets.failed]),
    }
}

fn problem(scope: &Scope) -> String {
    let outcome = match scope.outcome() {
        ScopeOutcome::Complete => format!("{} of {} failed", scope.failed, scope.found),
        outcome => word(outcome),
    };
    format!("  {}: {outcome}: {}", scope.describe(), scope.reason)
}

impl Show for Run {
    const HEADER: &'static [&'static str] = &[
        "RUN", "ITEM", "STATE", "TRIGGER", "CREATED", "TOOK", "FOUND", "STORED", "FAILED", "WARNINGS",
        "NODES",
    ];

    fn row(&self) -> Vec<String> {
        let counts = totals(self).map(|totals| totals.map(|count| count.to_string()));
        let [found, stored, failed] = counts.unwrap_or_default();
        let nodes = flow_of(self).map(|flow| format!("{}/{}", flow.completed_nodes, flow.total_nodes));
        vec![
            last_part(&self.name),
            typed_name(&self.item),
            word(self.state()),
            word(self.trigger()),
            time(self.create_time),
            duration(self).unwrap_or_default(),
            found,
            stored,
            failed,
            self.warning_count.to_string(),
            nodes.unwrap_or_default(),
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
