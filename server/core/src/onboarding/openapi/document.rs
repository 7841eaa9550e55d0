//! An OpenAPI document as a tree, with its local references. Nothing is ever fetched.

use std::cell::Cell;

use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, MessageFormatter, NonFiniteFloatPolicy, UserMessageFormatter};

use super::words::line;
use crate::{Error, Result};

const LARGEST: usize = 12 << 20;
const MOST_YAML_NODES: usize = 1_000_000;
/// Lower, since a few lines can ask for all of them.
const MOST_COPIED_BY_ALIASES: usize = 200_000;
const LONGEST_CHAIN: usize = 32;
const MOST_STEPS: usize = 5_000_000;

pub(super) fn invalid(problem: impl Into<String>) -> Error {
    Error::invalid("openapi_document", problem)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}

/// A text, number or flag as a request spells it.
pub(super) fn spelled(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn from_yaml(source: &str) -> Result<Value> {
    let options = serde_saphyr::options! {
        with_snippet: false,
        emit_comments: false,
        strict_booleans: true,
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        // What aliases copy counts too.
        budget: serde_saphyr::budget! {
            max_nodes: MOST_YAML_NODES,
            max_events: 2 * MOST_YAML_NODES,
            max_total_scalar_bytes: 2 * LARGEST,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MOST_COPIED_BY_ALIASES },
    };
    serde_saphyr::from_str_with_options(source, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line());
        let cause = UserMessageFormatter.format_message(&error);
        invalid(format!("the document cannot be read as YAML: line {line}: {cause}"))
    })
}

pub(super) struct Document {
    pub root: Value,
    steps: Cell<usize>,
    broken_reference: Cell<Option<String>>,
}

impl Document {
    pub fn parse(source: &str) -> Result<Self> {
        if source.len() > LARGEST {
            return Err(invalid(format!("the document is larger than the limit of {} MiB", LARGEST >> 20)));
        }
        let source = source.trim_start_matches('\u{feff}');
        let root: Value = if source.trim_start().starts_with('{') {
            serde_json::from_str(source)
                .map_err(|cause| invalid(format!("the document cannot be read as JSON: {cause}")))?
        } else {
            from_yaml(source)?
        };
        let has_version = |key: &str, major: &str| {
            spelled(&root[key]).is_some_and(|version| version.split('.').next() == Some(major))
        };
        if !has_version("openapi", "3") && !has_version("swagger", "2") {
            return Err(invalid(
                "this is no OpenAPI document: it has neither `openapi: 3.x` nor `swagger: 2.0`",
            ));
        }
        Ok(Self { root, steps: Cell::new(0), broken_reference: Cell::new(None) })
    }

    /// Counts work, since references let a small document stand for a vast one. False once it is too much.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        self.steps.get() <= MOST_STEPS
    }

    pub fn check_effort(&self) -> Result<()> {
        if self.spend(0) {
            return Ok(());
        }
        Err(invalid(
            "the document expands to too much through its `$ref`s; keep only the paths that you need",
        ))
    }

    /// The last one that led nowhere.
    pub fn take_broken_reference(&self) -> Option<String> {
        self.broken_reference.take()
    }

    fn target(&self, reference: &str) -> Option<&Value> {
        let pointer = reference.strip_prefix('#')?;
        self.root.pointer(&percent_encoding::percent_decode_str(pointer).decode_utf8().ok()?)
    }

    /// What a value stands for. That is null if it refers to another file, to nothing or to itself.
    pub fn resolve<'a>(&'a self, mut value: &'a Value) -> &'a Value {
        for _ in 0..LONGEST_CHAIN {
            let Some(reference) = value["$ref"].as_str() else { return value };
            if !self.spend(1 + reference.len() / 16) {
                break;
            }
            let Some(target) = self.target(reference) else {
                self.broken_reference.set(Some(line(reference, 200)));
                break;
            };
            value = target;
        }
        &Value::Null
    }
}
