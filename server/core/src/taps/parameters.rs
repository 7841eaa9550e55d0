//! A tap's parameters: what they may be, and the text that they come to in a test or a run.

use std::collections::BTreeMap;

use futures::TryStreamExt;
use jiff::{Timestamp, tz::TimeZone};
use tarn_proto::{
    Properties, QueryRequest, ResultFormat, TapColumn, TapParameter, names, tap_parameter::Value,
};

use super::check::check_text;
use crate::{Caller, Core, Error, Result};

pub(super) type Parameters = BTreeMap<String, TapParameter>;

const TODAY: &str = "{{TODAY}}";
const MOST_PARAMETERS: usize = 100;
const LONGEST_KEY: usize = 100;
/// Under what Linux allows one variable of the environment.
const LONGEST_VALUE: usize = 100 << 10;
const LONGEST_TOGETHER: usize = 512 << 10;
const MOST_COLUMN_VALUES: u64 = 20_000;

/// With `{{TODAY}}` left in. A column stands for its names.
fn spelled(value: &Value) -> String {
    match value {
        Value::Text(text) => text.clone(),
        Value::List(list) => serde_json::Value::from(list.values.clone()).to_string(),
        Value::Column(column) => format!("{}.{}", column.table, column.column),
    }
}

/// Replaces `{{TODAY}}` in any case.
fn with_day(text: &str, day: &str) -> String {
    let (mut replaced, mut end) = (String::new(), 0);
    // ASCII case moves no byte, so the positions hold for `text`.
    for (start, _) in text.to_ascii_uppercase().match_indices(TODAY) {
        replaced.push_str(&text[end..start]);
        replaced.push_str(day);
        end = start + TODAY.len();
    }
    replaced.push_str(&text[end..]);
    replaced
}

/// For what is declared, for overrides, and for what they come to together.
pub(super) fn check_values(values: &Properties) -> Result<()> {
    if values.len() > MOST_PARAMETERS {
        return Err(Error::invalid(
            "parameters",
            format!("a tap may have at most {MOST_PARAMETERS} parameters"),
        ));
    }
    for (key, value) in values {
        let is_plain = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_plain || !(1..=LONGEST_KEY).contains(&key.len()) {
            let problem =
                format!("a parameter's key needs from 1 to {LONGEST_KEY} ASCII letters, digits and `_`");
            return Err(Error::invalid("parameters", problem));
        }
        check_text(&format!("parameters.{key}"), value, LONGEST_VALUE)?;
    }
    if values.values().map(String::len).sum::<usize>() > LONGEST_TOGETHER {
        let problem = format!("a tap's parameters may be at most {} KiB together", LONGEST_TOGETHER >> 10);
        return Err(Error::invalid("parameters", problem));
    }
    Ok(())
}

pub(crate) fn check_parameters(parameters: &Parameters) -> Result<()> {
    let spell = |it: &TapParameter| it.value.as_ref().map(spelled).unwrap_or_default();
    check_values(&parameters.iter().map(|(key, it)| (key.clone(), spell(it))).collect())?;
    for (key, parameter) in parameters {
        let problem = match &parameter.value {
            None => "needs a text, a list or a column".to_owned(),
            Some(Value::Column(read)) if read.column.is_empty() => "needs the name of its column".to_owned(),
            Some(Value::Column(read)) => match names::parse_full_name(&read.table) {
                Ok(_) => continue,
                Err(cause) => format!("names no table: {cause}"),
            },
            Some(_) => continue,
        };
        return Err(Error::invalid(format!("parameters.{key}"), format!("parameter {key} {problem}")));
    }
    Ok(())
}

/// The parts of the name of each table that a parameter reads.
pub(super) fn tables_of(parameters: &Parameters) -> impl Iterator<Item = Vec<String>> {
    parameters.values().filter_map(|parameter| match &parameter.value {
        Some(Value::Column(read)) => names::parse_full_name(&read.table).ok(),
        _ => None,
    })
}

fn quoted(identifier: &str) -> String {
    format!("\"{}\"", identifier.replace('"', "\"\""))
}

fn query_of(read: &TapColumn) -> Result<String> {
    let table: Vec<String> = names::parse_full_name(&read.table)?.iter().map(|part| quoted(part)).collect();
    let (table, column) = (table.join("."), quoted(&read.column));
    Ok(format!("SELECT DISTINCT {column} FROM {table} WHERE {column} IS NOT NULL ORDER BY 1"))
}

impl Core {
    /// As a JSON array.
    async fn column_values(&self, runner: &Caller, metalake: &str, read: &TapColumn) -> Result<String> {
        let request = QueryRequest {
            parent: names::metalake(metalake),
            sql: query_of(read)?,
            format: ResultFormat::Rows.into(),
            max_rows: MOST_COLUMN_VALUES,
            ..QueryRequest::default()
        };
        let mut replies = self.query(runner.clone(), request).await?;
        let (mut values, mut length) = (Vec::<String>::new(), 0);
        while let Some(reply) = replies.try_next().await? {
            for text in reply.rows.into_iter().flat_map(|row| row.cells).filter_map(|cell| cell.text) {
                length += text.len();
                values.push(text);
            }
            if length > LONGEST_VALUE || reply.summary.is_some_and(|summary| summary.truncated) {
                let problem = format!(
                    "its column has more values than fit: at most {MOST_COLUMN_VALUES}, the server's \
                     limit on a query's rows, and {} KiB",
                    LONGEST_VALUE >> 10
                );
                return Err(Error::refused("TOO_MANY_VALUES", problem));
            }
        }
        Ok(serde_json::Value::from(values).to_string())
    }

    /// A column takes a job of its own, so call this before taking the tap's.
    pub(super) async fn parameter_values(
        &self,
        runner: &Caller,
        metalake: &str,
        mut parameters: Parameters,
        overrides: Properties,
    ) -> Result<Properties> {
        let as_text = |text: String| TapParameter { value: Some(Value::Text(text)) };
        parameters.extend(overrides.into_iter().map(|(key, text)| (key, as_text(text))));
        let today = Timestamp::now().to_zoned_datetime(TimeZone::UTC).date().to_string();
        let mut values = Properties::new();
        for (key, parameter) in parameters {
            let text = match &parameter.value {
                Some(Value::Column(read)) => self.column_values(runner, metalake, read).await,
                Some(value) => Ok(with_day(&spelled(value), &today)),
                None => continue,
            };
            let text =
                text.map_err(|error| Error { message: format!("parameter {key}: {error}"), ..error })?;
            values.insert(key, text);
        }
        check_values(&values).map(|()| values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn today_is_replaced_in_any_case() {
        assert_eq!(with_day("ß{{today}}/{{TODAY}}{{Today}} today", "D"), "ßD/DD today");
    }

    #[test]
    fn the_names_of_a_column_and_its_table_stay_names() {
        let read = TapColumn { table: "s.`a.\"b`".into(), column: "x\" OR \"y".into() };
        let expected =
            r#"SELECT DISTINCT "x"" OR ""y" FROM "s"."a.""b" WHERE "x"" OR ""y" IS NOT NULL ORDER BY 1"#;
        assert_eq!(query_of(&read).unwrap(), expected);
    }
}
