//! How changes look, with what they altered and what they can break.

use serde_json::Value;
use tarn_proto::{
    AssetDiff, Change, Difference, DifferenceType,
    names::{full_name, last_part},
};

use super::{
    Format, Show, print,
    text::{brief, exact_time, printable, word},
    to_json,
};
use crate::failure::Result;

/// How much of the start that two long texts share is shown.
const CONTEXT_CHARS: usize = 20;

/// What a run changed, or would change.
pub fn print_diffs(diffs: &[AssetDiff], format: Format) -> Result {
    if format != Format::Table {
        return print_for_scripts(diffs, format);
    }
    for diff in diffs {
        print(block(diff, ""))?;
    }
    let breaking = diffs.iter().filter(|diff| diff.breaking).count();
    match diffs.len() {
        0 => print("No changes."),
        1 => print(format!("\n1 change, {breaking} breaking.")),
        count => print(format!("\n{count} changes, {breaking} breaking.")),
    }
}

/// What happened to one object, with when and through whom.
pub fn print_history(diffs: &[AssetDiff], format: Format) -> Result {
    if format != Format::Table {
        return print_for_scripts(diffs, format);
    }
    if diffs.is_empty() {
        return print("No changes, as far back as the log is kept.");
    }
    diffs
        .iter()
        .try_for_each(|diff| print(block(diff, &diff.change.as_ref().map(origin).unwrap_or_default())))
}

/// One change of a stream: a line, a line of JSON, or a YAML document.
pub fn print_change(change: &Change, format: Format) -> Result {
    match format {
        Format::Table => print(printable(change.row().join("  ").trim_end())),
        Format::Json => print(to_json(change)?),
        Format::Yaml => print("---").and_then(|()| format.message(change)),
    }
}

fn print_for_scripts(diffs: &[AssetDiff], format: Format) -> Result {
    format.value(&Value::Array(diffs.iter().map(to_json).collect::<Result<Vec<_>>>()?))
}

/// The time has its milliseconds, so that `--as-of` with it shows the result of this very change.
fn origin(change: &Change) -> String {
    let time = exact_time(change.change_time);
    match last_part(&change.run).as_str() {
        "" => format!("{time}  {}  ", change.actor),
        run => format!("{time}  run {run}  "),
    }
}

fn block(diff: &AssetDiff, lead: &str) -> String {
    let mark = |breaking: bool| if breaking { "  BREAKING" } else { "" };
    let heading = diff.change.as_ref().map(heading).unwrap_or_default();
    let mut lines = vec![format!("{lead}{heading}{}", mark(diff.breaking))];
    for difference in &diff.differences {
        lines.push(format!("  {}{}", sentence(difference), mark(difference.breaking)));
        if !difference.likely_new_name.is_empty() {
            lines.push(format!("    likely renamed to {}", full_name([&difference.likely_new_name])));
            // A nested field has nothing of its own to move.
            if let (Some(change), [old]) = (&diff.change, difference.column_path.as_slice()) {
                let asset = shell_word(&change.full_name);
                let columns = shell_word(&format!("{old}={}", difference.likely_new_name));
                lines.push(format!(
                    "    to confirm: tarn annotation confirm-rename {asset} --column {columns}"
                ));
            }
        }
        if !difference.downstream.is_empty() {
            lines.push(format!("    read by: {}", difference.downstream.join(", ")));
        }
    }
    if !diff.downstream.is_empty() {
        let more = if diff.downstream_truncated { " (some readers are not listed)" } else { "" };
        lines.push(format!("  downstream: {}{more}", diff.downstream.join(", ")));
    }
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}

/// Names come from sources, and a command that is shown gets pasted.
fn shell_word(text: &str) -> String {
    if text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.=-".contains(letter)) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn heading(change: &Change) -> String {
    let (what, kind, name) = (word(change.r#type()), &change.kind, &change.full_name);
    match change.previous_full_name.as_str() {
        "" => format!("{what} {kind} {name}"),
        previous => format!("{what} {kind} {previous} -> {name}"),
    }
}

fn sentence(difference: &Difference) -> String {
    let Difference { attribute, before, after, .. } = difference;
    let column = full_name(&difference.column_path);
    let verb = word(difference.r#type());
    let verb = verb.trim_start_matches("column ");
    match difference.r#type() {
        DifferenceType::ColumnAdded => format!("{verb} column {column} {}", brief(after)),
        DifferenceType::ColumnDropped => format!("{verb} column {column} {}", brief(before)),
        DifferenceType::AttributeChanged | DifferenceType::Unspecified => {
            let place = if column.is_empty() { String::new() } else { format!(" of column {column}") };
            format!("changed {attribute}{place}: {}", contrast(before, after))
        }
        _ => format!("{verb} column {column}: {}", contrast(before, after)),
    }
}

/// Long texts, such as a view's SQL, are shown from where they part.
fn contrast(before: &str, after: &str) -> String {
    let shared = before.chars().zip(after.chars()).take_while(|(left, right)| left == right).count();
    let is_long = brief(before) != before || brief(after) != after;
    let skipped = if is_long { shared.saturating_sub(CONTEXT_CHARS) } else { 0 };
    let excerpt = |text: &str| match skipped {
        _ if text.is_empty() => "(none)".to_owned(),
        0 => brief(text),
        _ => format!("…{}", brief(&text.chars().skip(skipped).collect::<String>())),
    };
    format!("{} -> {}", excerpt(before), excerpt(after))
}

#[cfg(test)]
mod tests {
    use super::{contrast, shell_word};

    #[test]
    fn an_awkward_name_is_one_word_to_a_shell() {
        assert_eq!(shell_word("shop.sales.orders"), "shop.sales.orders");
        assert_eq!(shell_word("c.s.`it's`"), r"'c.s.`it'\''s`'");
    }

    #[test]
    fn long_texts_are_shown_from_where_they_part() {
        let (start, context) = ("é".repeat(100), "é".repeat(20));
        assert_eq!(
            contrast(&format!("{start}1"), &format!("{start}2")),
            format!("…{context}1 -> …{context}2")
        );
        assert_eq!(contrast("", "short"), "(none) -> short");
    }
}
