//! Decides which records of a batch pass.

use std::sync::Arc;

use deltalake::{
    arrow::{
        array::{Array, AsArray, BooleanArray, RecordBatch, new_null_array},
        compute::filter_record_batch,
        datatypes::{DataType, Fields, SchemaRef},
    },
    datafusion::prelude::SessionContext,
};
use tarn_worker_api::{QualityRule, Steps};

use super::{RECORDS, cast::cast, isolate::isolate, sql_of};
use crate::{
    batches::batch_of,
    columns::spell,
    delta::position,
    error::{Error, Result},
    query::{Condition, plan_condition},
    taps::SPELLINGS,
};

const LONGEST_RULE_NAME: usize = 300;
const MOST_LISTED: usize = 20;

/// One reason why a record is rejected.
pub struct Fault {
    pub row: usize,
    /// The same for all the records that one field or rule rejects.
    pub reason: Arc<str>,
    /// The error that a rule ended in.
    pub cause: Option<String>,
}

pub struct Verdict {
    pub passed: RecordBatch,
    /// In the order of the rows.
    pub faults: Vec<Fault>,
}

pub struct Judge {
    /// Of the records that pass.
    pub schema: SchemaRef,
    /// Where each of its columns is in the records.
    sources: Vec<Option<usize>>,
    required: Vec<(usize, Arc<str>)>,
    rules: Vec<(Condition, Arc<str>)>,
}

fn name_of(rule: &QualityRule) -> String {
    let name = if rule.name.is_empty() { sql_of(&rule.sql) } else { rule.name.clone() };
    match name.char_indices().nth(LONGEST_RULE_NAME) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name,
    }
}

pub fn rule_error(rule: &QualityRule, error: Error) -> Error {
    Error::new(error.kind, format!("rule `{}`: {error}", name_of(rule)))
}

fn listed(fields: &Fields, is_listed: impl Fn(usize) -> bool) -> String {
    let chosen = fields.iter().enumerate().filter(|(index, _)| is_listed(*index));
    let mut names: Vec<&str> = chosen.take(MOST_LISTED + 1).map(|(_, field)| field.name().as_str()).collect();
    if let Some(surplus) = names.get_mut(MOST_LISTED) {
        *surplus = "…";
    }
    names.join(", ")
}

/// Where each field is in the records. Names match as a tap's keys do, and no column fills two fields.
fn sources_of(given: &Fields, fields: &Fields) -> Vec<Option<usize>> {
    let mut sources: Vec<Option<usize>> = fields.iter().map(|it| position(given, it.name())).collect();
    for respell in SPELLINGS {
        let names: Vec<String> = given.iter().map(|it| respell(it.name())).collect();
        for (place, field) in fields.iter().enumerate() {
            if sources[place].is_none() {
                let wanted = respell(field.name());
                let mut alike = names.iter().enumerate().filter(|(_, name)| **name == wanted);
                let free = alike.find(|(index, _)| !sources.contains(&Some(*index))).map(|(index, _)| index);
                sources[place] = free;
            }
        }
    }
    sources
}

impl Judge {
    pub async fn new(
        context: &SessionContext,
        given: &Fields,
        schema: SchemaRef,
        steps: &Steps,
    ) -> Result<Self> {
        let sources = sources_of(given, schema.fields());
        if !sources.is_empty() && sources.iter().all(Option::is_none) {
            let (wanted, names) = (listed(schema.fields(), |_| true), listed(given, |_| true));
            return Err(Error::invalid(format!(
                "the records have none of the pipeline's fields ({wanted}); their columns are {names}"
            )));
        }
        let mut required = Vec::new();
        for name in &steps.required_fields {
            let index = position(schema.fields(), name);
            let index =
                index.ok_or_else(|| Error::invalid(format!("the required field {name} is no field")))?;
            required.push((index, format!("field {name} is required, and has no value").into()));
        }
        let mut rules = Vec::new();
        for rule in &steps.rules {
            let planned = plan_condition(context.clone(), sql_of(&rule.sql), RECORDS, schema.clone()).await;
            let condition = planned.map_err(|error| rule_error(rule, error))?;
            rules.push((condition, format!("rule `{}` is not met", name_of(rule)).into()));
        }
        Ok(Self { schema, sources, required, rules })
    }

    pub fn notes(&self, given: &Fields) -> Vec<String> {
        let left_out = listed(given, |index| !self.sources.contains(&Some(index)));
        let lacking = listed(self.schema.fields(), |index| self.sources[index].is_none());
        [
            ("left out, since they are not among the fields", left_out),
            ("NULL, since the records lack them", lacking),
        ]
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(what, names)| format!("{what}: {names}"))
        .collect()
    }

    pub fn judge(&self, records: &RecordBatch) -> Result<Verdict> {
        let (typed, mut faults) = self.typed(records)?;
        let mut passes = vec![true; records.num_rows()];
        faults.iter().for_each(|fault| passes[fault.row] = false);
        // A value that did not fit is NULL by now, so more reasons for its record would mislead.
        faults.extend(self.broken_rules(&typed)?.into_iter().filter(|fault| passes[fault.row]));
        if faults.is_empty() {
            return Ok(Verdict { passed: typed, faults });
        }
        faults.iter().for_each(|fault| passes[fault.row] = false);
        faults.sort_by_key(|fault| fault.row);
        Ok(Verdict { passed: filter_record_batch(&typed, &BooleanArray::from(passes))?, faults })
    }

    fn typed(&self, records: &RecordBatch) -> Result<(RecordBatch, Vec<Fault>)> {
        let (row_count, mut columns, mut faults) = (records.num_rows(), Vec::new(), Vec::new());
        for (field, source) in self.schema.fields().iter().zip(&self.sources) {
            let to = field.data_type();
            let Some(given) = source.map(|index| records.column(index)) else {
                columns.push(new_null_array(to, row_count));
                continue;
            };
            let fitted = isolate(row_count, to, |first, count| cast(&given.slice(first, count), to))?;
            if !fitted.failures.is_empty() {
                let reason: Arc<str> =
                    format!("field {} does not fit its type, {}", field.name(), spell(to)).into();
                let rows = fitted.failures.into_iter().map(|(row, _)| row);
                faults.extend(rows.map(|row| Fault { row, reason: reason.clone(), cause: None }));
            }
            columns.push(fitted.values);
        }
        Ok((batch_of(self.schema.clone(), columns, row_count)?, faults))
    }

    fn broken_rules(&self, typed: &RecordBatch) -> Result<Vec<Fault>> {
        let (row_count, mut faults) = (typed.num_rows(), Vec::new());
        for (index, reason) in &self.required {
            if let Some(nulls) = typed.column(*index).logical_nulls() {
                let rows = (0..row_count).filter(|row| nulls.is_null(*row));
                faults.extend(rows.map(|row| Fault { row, reason: reason.clone(), cause: None }));
            }
        }
        for (condition, reason) in &self.rules {
            let evaluate = |first, count| condition.evaluate(&typed.slice(first, count));
            let outcome = isolate(row_count, &DataType::Boolean, evaluate)?;
            let holds =
                outcome.values.as_boolean_opt().ok_or_else(|| Error::internal("a rule gave no boolean"))?;
            if holds.true_count() == row_count {
                continue;
            }
            let mut failures = outcome.failures.into_iter().peekable();
            for row in (0..row_count).filter(|row| holds.is_null(*row) || !holds.value(*row)) {
                let cause = failures.next_if(|(failed, _)| *failed == row).map(|(_, error)| error.message);
                faults.push(Fault { row, reason: reason.clone(), cause });
            }
        }
        Ok(faults)
    }
}
