//! How an export and a restore look to people.

use std::path::Path;

use tarn_proto::{
    ExportLabelResponse, LabelCounts, LabelItem, RestoreLabelResponse, RestoredStep, names::last_part,
};

use crate::{
    Format,
    failure::Result,
    output::{
        note, print, remark,
        text::{counted, printable, table, word},
    },
};

fn contents(counts: Option<LabelCounts>) -> String {
    let LabelCounts { taps, pipelines, ingestions, flows } = counts.unwrap_or_default();
    let kinds = [(taps, "tap"), (pipelines, "pipeline"), (ingestions, "ingestion"), (flows, "flow")];
    let held: Vec<String> = kinds.iter().filter(|it| it.0 > 0).map(|it| counted(it.0.into(), it.1)).collect();
    if held.is_empty() { "no items".into() } else { held.join(", ") }
}

fn named(item: &LabelItem) -> String {
    format!("{}:{}", word(item.kind()), item.full_name)
}

fn named_if_any(item: Option<&LabelItem>) -> String {
    item.map(named).unwrap_or_default()
}

/// Nothing for an empty list.
fn listing(heading: &str, names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| printable(&format!("{heading}: {}", names.join(", "))))
}

pub fn warn_of_export(reply: &ExportLabelResponse) {
    remark("warning", &reply.warnings);
    for omitted in &reply.omitted_fields {
        let item = named_if_any(omitted.item.as_ref());
        remark("warning", &[format!("a credential in `{}` of {item} was left out", omitted.field)]);
    }
}

pub fn exported(reply: &ExportLabelResponse, path: &Path, format: Format) -> Result {
    warn_of_export(reply);
    let summary = printable(&format!("Wrote {} with {}.", path.display(), contents(reply.counts)));
    if format != Format::Table {
        note(summary);
        return format.message(reply);
    }
    let lines: Vec<String> = [summary].into_iter().chain(listing("Secrets needed", &reply.secrets)).collect();
    print(lines.join("\n"))
}

fn step_row(step: &RestoredStep) -> Vec<String> {
    vec![step.pipeline.clone(), step.field.clone(), word(step.origin()), step.reason.clone()]
}

fn next_steps(reply: &RestoreLabelResponse, label: &str) -> Vec<String> {
    let mut lines = Vec::new();
    if reply.counts.is_some_and(|counts| counts.taps > 0) {
        lines.push(printable(&format!(
            "Its taps are disabled, with {} reading from others. `tarn label enable {label}` enables them in order.",
            reply.dependent_tap_count
        )));
    }
    if reply.cursor_count > 0 {
        let cursors = counted(reply.cursor_count.into(), "cursor");
        lines.push(format!(
            "It has {cursors}, so earlier records are not fetched again; --no-state leaves them out."
        ));
    }
    let paused: Vec<String> = reply.paused.iter().map(named).collect();
    lines.extend(listing("Paused until `tarn schedule resume`", &paused));
    lines
}

pub fn restored(reply: &RestoreLabelResponse, is_dry: bool, format: Format) -> Result {
    remark("warning", &reply.warnings);
    for failure in &reply.failed {
        note(printable(&format!("error: {}: {}", named_if_any(failure.item.as_ref()), failure.error)));
    }
    if format != Format::Table {
        return format.message(reply);
    }
    let (restored, deleted) =
        if is_dry { ("Would restore", "Would delete") } else { ("Restored", "Deleted") };
    let label = last_part(&reply.label);
    let mut lines = vec![printable(&format!("{restored} label {label} with {}.", contents(reply.counts)))];
    lines.extend(listing(deleted, &reply.deleted.iter().map(named).collect::<Vec<_>>()));
    lines.extend(reply.clashes.iter().map(|clash| printable(&format!("Clash: {clash}"))));
    lines.extend(listing("Missing secrets", &reply.missing_secrets));
    lines.extend(listing("Secrets not checked", &reply.unchecked_secrets));
    if !is_dry {
        lines.extend(next_steps(reply, &label));
    }
    let mut blocks = vec![lines.join("\n")];
    if !reply.fields_to_reenter.is_empty() {
        let fields = reply.fields_to_reenter.iter();
        let rows = fields.map(|it| vec![named_if_any(it.item.as_ref()), it.field.clone(), it.reason.clone()]);
        blocks.push(table(&["ITEM", "FIELD TO RE-ENTER", "WHY"], rows));
    }
    if !reply.steps.is_empty() {
        blocks.push(table(&["PIPELINE", "STEP", "SQL", "WHY"], reply.steps.iter().map(step_row)));
    }
    print(blocks.join("\n\n"))
}
