//! A pipeline from flags, and from a file.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tarn_proto::{LandingMode, Pipeline, PipelineField, SqlStep};

use super::destination::DestinationFlags;
use crate::{config::read_message, failure::Result};

/// The paths of an update's mask, with `-` for `_`.
pub const CLEARABLE: [&str; 9] = [
    "description",
    "fields",
    "rules",
    "transform",
    "destination",
    "max-rejected-rows",
    "max-rejected-percent",
    "file-options",
    "label",
];

/// What a file replaces. Its label counts only if it has one.
const IN_FILE: [&str; 10] = [
    "description",
    "fields",
    "rules",
    "transform",
    "destination",
    "mode",
    "key_columns",
    "max_rejected_rows",
    "max_rejected_percent",
    "file_options",
];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mode {
    /// Add the rows
    Append,
    /// Replace the rows that have the same key, and add the others
    Upsert,
    /// Replace all rows, unless a run has no records
    Truncate,
}

#[derive(Args)]
pub struct Settings {
    /// A pipeline in YAML or JSON, as `tarn pipeline get -o yaml` prints it. Flags win over it
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// A field of the records, such as id:bigint. End it with ! to reject rows without a value. Repeatable
    #[arg(long = "field", value_name = "NAME:TYPE", value_parser = field)]
    fields: Vec<PipelineField>,
    /// A SQL condition that each row must meet, such as 'amount >= 0'. Repeatable
    #[arg(long = "rule", value_name = "SQL", allow_hyphen_values = true)]
    rules: Vec<String>,
    /// A rule in English, which the code model turns into SQL. Repeatable
    #[arg(long = "rule-instruction", value_name = "TEXT")]
    rule_instructions: Vec<String>,
    /// A SELECT from `records`, whose result lands
    #[arg(long, value_name = "SQL", allow_hyphen_values = true, conflicts_with = "transform_instruction")]
    transform: Option<String>,
    /// A transform in English, which the code model turns into SQL
    #[arg(long, value_name = "TEXT")]
    transform_instruction: Option<String>,
    /// What a run does to the rows that are there [default: append]
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// For upsert: a column of the key. Repeatable
    #[arg(long = "key", value_name = "COLUMN")]
    keys: Vec<String>,
    /// Fail a run that rejects more rows than this, and land nothing
    #[arg(long, value_name = "N")]
    max_rejected_rows: Option<u64>,
    /// The same, as a share of the rows read
    #[arg(long, value_name = "PERCENT")]
    max_rejected_percent: Option<f64>,
    /// Its label. Empty means none
    #[arg(long)]
    label: Option<String>,
    #[command(flatten)]
    destination: DestinationFlags,
}

/// The first colon ends the name, since a struct's type has some of its own.
fn field(text: &str) -> Result<PipelineField, &'static str> {
    let (name, word) =
        text.split_once(':').map(|(name, word)| (name.trim(), word.trim())).unwrap_or_default();
    let (word, required) = word.strip_suffix('!').map_or((word, false), |word| (word.trim_end(), true));
    if name.is_empty() || word.is_empty() {
        return Err("write it as NAME:TYPE");
    }
    Ok(PipelineField { name: name.into(), r#type: word.into(), required })
}

fn typed(sql: String) -> SqlStep {
    SqlStep { sql, ..SqlStep::default() }
}

fn instructed(instruction: String) -> SqlStep {
    SqlStep { instruction, ..SqlStep::default() }
}

impl Settings {
    pub fn edits_destination(&self) -> bool {
        self.file.is_none() && self.destination.is_given()
    }

    /// Gives the file's pipeline, or else `base`, with the flags applied, and the fields that were given.
    pub fn parse(self, base: Pipeline) -> Result<(Pipeline, Vec<String>)> {
        let (mut pipeline, mut paths): (Pipeline, Vec<&str>) = match &self.file {
            Some(file) => (read_message(file)?, IN_FILE.to_vec()),
            None => (base, Vec::new()),
        };
        if self.label.is_some() || !pipeline.label.is_empty() {
            paths.push("label");
        }
        if let Some(label) = self.label {
            pipeline.label = label;
        }
        if let Some(description) = self.description {
            pipeline.description = description;
            paths.push("description");
        }
        if !self.fields.is_empty() {
            pipeline.fields = self.fields;
            paths.push("fields");
        }
        let rules: Vec<SqlStep> = self
            .rules
            .into_iter()
            .map(typed)
            .chain(self.rule_instructions.into_iter().map(instructed))
            .collect();
        if !rules.is_empty() {
            pipeline.rules = rules;
            paths.push("rules");
        }
        if let Some(transform) = self.transform.map(typed).or(self.transform_instruction.map(instructed)) {
            pipeline.transform = Some(transform);
            paths.push("transform");
        }
        if let Some(mode) = self.mode {
            pipeline.set_mode(match mode {
                Mode::Append => LandingMode::Append,
                Mode::Upsert => LandingMode::Upsert,
                Mode::Truncate => LandingMode::Truncate,
            });
            paths.push("mode");
        }
        // The other modes have no key.
        if !self.keys.is_empty() || self.mode.is_some_and(|mode| mode != Mode::Upsert) {
            pipeline.key_columns = self.keys;
            paths.push("key_columns");
        }
        if self.max_rejected_rows.is_some() {
            pipeline.max_rejected_rows = self.max_rejected_rows;
            paths.push("max_rejected_rows");
        }
        if self.max_rejected_percent.is_some() {
            pipeline.max_rejected_percent = self.max_rejected_percent;
            paths.push("max_rejected_percent");
        }
        if self.destination.is_given() {
            pipeline.destination = Some(self.destination.apply(pipeline.destination.take())?);
            paths.push("destination");
        }
        Ok((pipeline, paths.into_iter().map(str::to_owned).collect()))
    }
}
