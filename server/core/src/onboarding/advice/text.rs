//! Making what a model wrote fit to be saved and shown.

use serde_json::Value;

use crate::{llm::reply::is_invisible, text::abridged};

/// Without what a terminal would act on.
pub(super) fn visible(text: &str) -> String {
    text.replace(is_invisible, "").trim().to_owned()
}

/// As [`visible`], and cut after `longest` bytes.
pub(super) fn prose(text: &str, longest: usize) -> String {
    abridged(&visible(text), longest)
}

/// As [`prose`], on one line.
pub(super) fn line(text: &str, longest: usize) -> String {
    prose(&text.split_whitespace().collect::<Vec<_>>().join(" "), longest)
}

/// Its ASCII letters and digits, with `_` for each run of anything else. It may be empty.
pub(super) fn identifier(text: &str, longest: usize) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut joined = words.collect::<Vec<_>>().join("_");
    joined.truncate(longest);
    joined
}

/// Models write `2030` as often as `"2030"`.
pub(super) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Models also write a word where they were asked for null.
pub(super) fn unless_null(text: Option<String>) -> Option<String> {
    text.filter(|text| !["", "null", "none", "unknown"].contains(&text.trim().to_lowercase().as_str()))
}
