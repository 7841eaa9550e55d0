//! Counts what is rejected, keeps the first of it, and holds a run to its limits.

use std::sync::LazyLock;

use deltalake::arrow::array::{Array, ArrayRef, RecordBatch};
use regex::{Captures, Regex};
use serde_json::Value;
use tarn_worker_api::{Refine, RejectedRecord, Rejects};

use super::judge::Fault;
use crate::{
    columns::spell,
    error::{Error, Result},
    query::json_texts,
};

const SAMPLE_RECORDS: usize = 1000;
const SAMPLE_BYTES: usize = 1 << 20;
/// A longer text is left out and not cut, since a part of a secret could not be masked.
const LONGEST_TEXT: usize = 2000;

static JSON_STRING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("a valid pattern"));

#[derive(Default)]
pub struct Limits {
    pub rows: Option<u64>,
    pub percent: Option<f64>,
    pub refuses_all: bool,
}

impl Limits {
    pub fn of(command: &Refine) -> Self {
        let (rows, percent) = (command.max_rejected_rows, command.max_rejected_percent);
        Self { rows, percent, refuses_all: command.refuse_all_rejected }
    }
}

#[derive(Default)]
pub struct Tally {
    limits: Limits,
    rejects: Rejects,
    sample_bytes: usize,
    /// All the records have been read, and the limits have held.
    pub is_complete: bool,
}

impl Tally {
    pub fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    pub fn rejects(&self) -> &Rejects {
        &self.rejects
    }

    /// `before` records came ahead of these. Those that another pass has counted are passed over.
    pub fn add(&mut self, before: u64, records: &RecordBatch, faults: &[Fault]) -> Result<()> {
        for of_one in faults.chunk_by(|left, right| left.row == right.row) {
            let number = before + of_one[0].row as u64 + 1;
            if number > self.rejects.read_count {
                self.reject(number, records, of_one);
            }
        }
        self.rejects.read_count = self.rejects.read_count.max(before + records.num_rows() as u64);
        match self.limits.rows {
            Some(most) if self.rejects.rejected_count > most => {
                Err(self.refusal(&format!("the limit is {most}")))
            }
            _ => Ok(()),
        }
    }

    pub fn finish(&mut self) -> Result<()> {
        let (read, rejected) = (self.rejects.read_count, self.rejects.rejected_count);
        if let Some(most) = self.limits.percent
            && rejected as f64 * 100.0 > most * read as f64
        {
            return Err(self.refusal(&format!("the limit is {most}%")));
        }
        if self.limits.refuses_all && read > 0 && rejected == read {
            return Err(self.refusal("a run needs one that passes"));
        }
        self.is_complete = true;
        Ok(())
    }

    fn reject(&mut self, number: u64, records: &RecordBatch, faults: &[Fault]) {
        self.rejects.rejected_count += 1;
        for fault in faults {
            *self.rejects.reason_counts.entry(fault.reason.to_string()).or_default() += 1;
        }
        if self.rejects.sample.len() < SAMPLE_RECORDS && self.sample_bytes < SAMPLE_BYTES {
            let record = record_of(records, faults[0].row);
            let reasons: Vec<String> = faults.iter().map(explain).collect();
            self.sample_bytes += record.len() + reasons.iter().map(String::len).sum::<usize>();
            self.rejects.sample.push(RejectedRecord { number, record, reasons });
        }
    }

    fn refusal(&self, limit: &str) -> Error {
        let Rejects { read_count, rejected_count, reason_counts, .. } = &self.rejects;
        let commonest = reason_counts.iter().max_by_key(|(_, count)| **count);
        Error::invalid(format!(
            "{rejected_count} of {read_count} rows were rejected, and {limit}, so nothing has landed; most often, {}",
            commonest.map_or("", |(reason, _)| reason.as_str())
        ))
    }
}

/// Masks each string by itself, so that escapes hide no secret and the whole stays JSON.
pub fn mask_strings(json: &str, mask: impl Fn(&str) -> String) -> String {
    let masked = JSON_STRING.replace_all(json, |found: &Captures<'_>| {
        let text: String = serde_json::from_str(&found[0]).unwrap_or_default();
        Value::from(mask(&text)).to_string()
    });
    masked.into_owned()
}

fn explain(fault: &Fault) -> String {
    match fault.cause.as_ref().filter(|cause| cause.len() <= LONGEST_TEXT) {
        Some(cause) => format!("{}: {cause}", fault.reason),
        None => fault.reason.to_string(),
    }
}

fn record_of(records: &RecordBatch, row: usize) -> String {
    let columns = records.schema_ref().fields().iter().zip(records.columns());
    let members = columns.map(|(field, values)| {
        format!("{}:{}", Value::from(field.name().as_str()), json_of(&values.slice(row, 1)))
    });
    format!("{{{}}}", members.collect::<Vec<_>>().join(","))
}

fn json_of(value: &ArrayRef) -> String {
    match json_texts(value, true) {
        Ok(json) if json.is_null(0) => "null".into(),
        Ok(json) if json.value(0).len() <= LONGEST_TEXT => json.value(0).into(),
        Ok(json) => format!("\"({} bytes)\"", json.value(0).len()),
        Err(_) => Value::from(format!("({})", spell(value.data_type()))).to_string(),
    }
}
