//! What can be told of a pipeline without a worker.

use std::collections::HashSet;

use tarn_connector::spark_types::{self, Flavor};
use tarn_proto::{Column, LandingMode, Pipeline, PipelineField, SqlStep, TypeKind};

use crate::{Error, Result, record::check_name, sql::tables_named};

const MOST_FIELDS: usize = 2000;
const MOST_RULES: usize = 100;
const MOST_KEYS: usize = 64;
const LONGEST_INSTRUCTION: usize = 8 << 10;
const LONGEST_DESCRIPTION: usize = 64 << 10;
/// The one table that a step reads.
const RECORDS: &str = "records";

#[derive(Clone, Copy)]
pub(super) enum StepKind {
    Rule,
    Transform,
}

/// With the other words that a file's `--type` takes.
fn spark_spelling(word: &str) -> &str {
    match word.trim().to_ascii_lowercase().as_str() {
        "text" | "varchar" => "string",
        "bool" => "boolean",
        "datetime" => "timestamp_ntz",
        _ => word,
    }
}

pub(super) fn columns_of(fields: &[PipelineField]) -> Result<Vec<Column>> {
    let (mut columns, mut taken) = (Vec::with_capacity(fields.len()), HashSet::new());
    for (place, PipelineField { name, r#type, .. }) in fields.iter().enumerate() {
        let field = format!("fields[{place}]");
        check_name(&field, name)?;
        if !taken.insert(name.to_lowercase()) {
            return Err(Error::invalid(
                field,
                format!("field {name} is there twice, in this case or another"),
            ));
        }
        let parsed = spark_types::parse(spark_spelling(r#type), Flavor::Spark).ok();
        let parsed = parsed.filter(|it| it.kind() != TypeKind::External).ok_or_else(|| {
            let problem = format!(
                "field {name} has {:?}, which is no type that Tarn knows; give one such as string, boolean, int, \
                 bigint, double, decimal(10,2), date, timestamp or array<string>",
                &r#type[..r#type.floor_char_boundary(100)]
            );
            Error::invalid(field, problem)
        })?;
        let (name, data_type) = (name.clone(), r#type.clone());
        columns.push(Column { name, data_type, r#type: Some(parsed), nullable: true, ..Column::default() });
    }
    Ok(columns)
}

impl StepKind {
    /// Gives what is wrong with the SQL, if anything is.
    pub fn fault(self, sql: &str) -> Option<String> {
        let query = match self {
            Self::Rule => format!("SELECT 1 FROM {RECORDS} WHERE (\n{sql}\n)"),
            Self::Transform => sql.to_owned(),
        };
        let is_records =
            |parts: &Vec<String>| matches!(parts.as_slice(), [only] if only.eq_ignore_ascii_case(RECORDS));
        match (self, tables_named(&query)) {
            (Self::Rule, Err(error)) => {
                Some(format!("it must be one SQL condition, such as `amount > 0` ({error})"))
            }
            (Self::Transform, Err(error)) => Some(error.message),
            (_, Ok(tables)) if !tables.is_empty() && tables.iter().all(is_records) => None,
            (_, Ok(_)) => Some(format!("it must read `{RECORDS}`, and no other table")),
        }
    }
}

/// Each with its field in a request, and its name in a message.
pub(super) fn named_steps(pipeline: &Pipeline) -> Vec<(StepKind, String, String, &SqlStep)> {
    let rules = pipeline.rules.iter().enumerate();
    let rules = rules.map(|(place, rule)| {
        (StepKind::Rule, format!("rules[{place}]"), format!("rule {}", place + 1), rule)
    });
    let transform = pipeline.transform.iter();
    rules
        .chain(
            transform.map(|it| (StepKind::Transform, "transform".to_owned(), "the transform".to_owned(), it)),
        )
        .collect()
}

fn check_mode(pipeline: &Pipeline) -> Result<()> {
    let keys = &pipeline.key_columns;
    let is_upsert = pipeline.mode() == LandingMode::Upsert;
    let folded: HashSet<String> = keys.iter().map(|key| key.to_lowercase()).collect();
    let (field, problem) = if LandingMode::try_from(pipeline.mode).is_err() {
        ("mode", "mode is not one that this server knows".to_owned())
    } else if is_upsert && keys.is_empty() {
        ("key_columns", "an upsert needs at least one key column; give it with --key".to_owned())
    } else if !is_upsert && !keys.is_empty() {
        ("key_columns", "key columns are only for the mode upsert".to_owned())
    } else if keys.len() > MOST_KEYS || folded.len() < keys.len() {
        ("key_columns", format!("a key has at most {MOST_KEYS} columns, and none twice"))
    } else {
        return keys.iter().try_for_each(|key| check_name("key_columns", key));
    };
    Err(Error::invalid(field, problem))
}

/// `columns` are those that land, or empty if they are not known.
pub(super) fn check_keys(keys: &[String], columns: &[Column]) -> Result<()> {
    let is_column =
        |key: &&String| columns.iter().any(|column| column.name.to_lowercase() == key.to_lowercase());
    let Some(key) = keys.iter().find(|key| !is_column(key)).filter(|_| !columns.is_empty()) else {
        return Ok(());
    };
    let names: Vec<&str> = columns.iter().take(50).map(|column| column.name.as_str()).collect();
    let problem = format!("key {key} is not among the columns that land; use one of: {}", names.join(", "));
    Err(Error::invalid("key_columns", problem))
}

/// All but the destination, and the SQL of steps that have an instruction, which may have yet to be written.
pub(super) fn check_declared(pipeline: &Pipeline) -> Result<()> {
    if pipeline.fields.len() > MOST_FIELDS {
        return Err(Error::invalid("fields", format!("a pipeline has at most {MOST_FIELDS} fields")));
    }
    if pipeline.rules.len() > MOST_RULES {
        return Err(Error::invalid("rules", format!("a pipeline has at most {MOST_RULES} rules")));
    }
    if pipeline.description.len() > LONGEST_DESCRIPTION {
        let problem = format!("a description may hold {} KiB", LONGEST_DESCRIPTION >> 10);
        return Err(Error::invalid("description", problem));
    }
    if pipeline.max_rejected_percent.is_some_and(|percent| !(0.0..=100.0).contains(&percent)) {
        return Err(Error::invalid("max_rejected_percent", "max_rejected_percent is from 0 to 100"));
    }
    let columns = columns_of(&pipeline.fields)?;
    check_mode(pipeline)?;
    if pipeline.transform.is_none() {
        check_keys(&pipeline.key_columns, &columns)?;
    }
    for (kind, field, name, step) in named_steps(pipeline) {
        let fault = if step.instruction.len() > LONGEST_INSTRUCTION {
            Some(format!("its instruction may hold {} KiB", LONGEST_INSTRUCTION >> 10))
        } else if !step.instruction.trim().is_empty() {
            None
        } else if step.sql.trim().is_empty() {
            Some("it needs SQL or an instruction".to_owned())
        } else {
            kind.fault(&step.sql)
        };
        if let Some(fault) = fault {
            return Err(Error::invalid(field, format!("{name}: {fault}")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_reads_only_the_records() {
        assert_eq!(StepKind::Rule.fault("amount > 0 -- no refunds"), None);
        assert_eq!(StepKind::Transform.fault("WITH r AS (SELECT * FROM Records) SELECT * FROM r"), None);
        for (kind, sql) in [
            (StepKind::Rule, "id IN (SELECT id FROM salaries)"),
            (StepKind::Rule, "true; DROP TABLE t"),
            (StepKind::Transform, "SELECT * FROM shop.records"),
            (StepKind::Transform, "SELECT 1"),
            (StepKind::Transform, "DELETE FROM records"),
        ] {
            assert!(kind.fault(sql).is_some(), "{sql}");
        }
    }
}
