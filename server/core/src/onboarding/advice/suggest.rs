//! Having a model write a list of values, or a cron expression.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;
use tarn_proto::{Schedule, schedule::Cadence};

use super::text::{line, scalar, unless_null};
use crate::{
    Error, Result,
    llm::{
        Message, Model,
        reply::{self, is_invisible, unusable},
    },
    schedules::check_schedule,
};

const LONGEST_QUESTION: usize = 8 << 10;
/// As JSON. It is what a tap's parameter may hold.
const LONGEST_LIST: usize = 100 << 10;
const LONGEST_QUOTE: usize = 300;

#[derive(Deserialize)]
#[serde(untagged, expecting = "it needs an array under `values`")]
enum Listed {
    /// Only of texts, so that a remark's `[1]` is not taken for it.
    Bare(Vec<String>),
    AsAsked {
        values: Vec<Value>,
    },
}

#[derive(Deserialize)]
struct Timing {
    cron: Option<String>,
    time_zone: Option<String>,
    problem: Option<String>,
}

fn question(task: &str, field: &str, text: &str) -> Result<Vec<Message>> {
    if text.trim().is_empty() || text.len() > LONGEST_QUESTION {
        return Err(Error::invalid(field, format!("`{field}` is required, and may be at most 8 KiB long")));
    }
    Ok(vec![Message::system(task), Message::user(text)])
}

fn values_in(answer: &str) -> Result<Vec<String>> {
    let values: Option<Vec<String>> = match reply::json::<Listed>(answer)? {
        Listed::Bare(texts) => Some(texts.iter().map(|text| text.trim().to_owned()).collect()),
        Listed::AsAsked { values } => values.iter().map(scalar).collect(),
    };
    let mut values = values.ok_or_else(|| unusable("lists something other than texts and numbers"))?;
    let mut seen = HashSet::new();
    values.retain(|value| !value.is_empty() && seen.insert(value.clone()));
    if values.is_empty() {
        Err(unusable("lists no values"))
    } else if values.iter().any(|value| value.contains(['\n', '\t']) || value.contains(is_invisible)) {
        Err(unusable("lists a value with control characters"))
    } else if Value::from(values.clone()).to_string().len() > LONGEST_LIST {
        Err(unusable("lists more than the 100 KiB that a parameter holds"))
    } else {
        Ok(values)
    }
}

fn cron_in(answer: &str) -> Result<String> {
    let timing: Timing = reply::json(answer)?;
    let Some(cron) = unless_null(timing.cron) else {
        let problem = unless_null(timing.problem).ok_or_else(|| unusable("has no `cron`"))?;
        let problem = line(&problem, LONGEST_QUOTE);
        return Err(Error::invalid("text", format!("the model finds no schedule in that: {problem}")));
    };
    // Cron cannot hold it, and dropping it would shift every run.
    if let Some(zone) = unless_null(timing.time_zone) {
        let zone = line(&zone, LONGEST_QUOTE);
        let problem = format!("leave the time zone out of the words, and set it on its own, as in {zone}");
        return Err(Error::invalid("text", problem));
    }
    // With six, Sunday and the first field would mean something else than the model was told.
    let fields: Vec<&str> = cron.split_whitespace().collect();
    if fields.len() != 5 {
        return Err(unusable("has a `cron` that is not of five fields"));
    }
    let cron = fields.join(" ");
    let schedule = Schedule { cadence: Some(Cadence::Cron(cron.clone())), ..Schedule::default() };
    check_schedule(&schedule).map_err(|error| unusable(&format!("has a fault: {error}")))?;
    Ok(cron)
}

/// At least one value, each once, in the model's order.
pub(crate) async fn list_of(model: &Model, instruction: &str) -> Result<Vec<String>> {
    model.ask_twice(question(include_str!("prompts/list.txt"), "instruction", instruction)?, values_in).await
}

/// Five fields that are valid, and match a time to come.
pub(crate) async fn cron(model: &Model, english: &str) -> Result<String> {
    model.ask_twice(question(include_str!("prompts/cron.txt"), "text", english)?, cron_in).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_has_each_value_once() {
        assert_eq!(values_in(r#"See [1]: {"values": [" SE", 7, "SE", ""]}"#).unwrap(), ["SE", "7"]);
        assert_eq!(values_in(r#"["a, b"]"#).unwrap(), ["a, b"]);
        for answer in ["SE, NO", r#"{"values": []}"#, r#"{"values": [{"a": 1}]}"#, r#"["a\u001b[2K"]"#] {
            assert_eq!(values_in(answer).unwrap_err().reason, reply::UNUSABLE, "{answer}");
        }
    }

    #[test]
    fn cron_is_checked_as_if_it_had_been_typed() {
        for cron in ["0 6 L * *", "0 6 * * MON#1"] {
            assert_eq!(cron_in(&format!(r#"{{"cron": " {cron}"}}"#)).unwrap(), cron);
        }
        for cron in ["61 * * * *", "0 0 6 * * ?", "0 0 30 2 *", "soon", ""] {
            assert_eq!(
                cron_in(&format!(r#"{{"cron": "{cron}"}}"#)).unwrap_err().reason,
                reply::UNUSABLE,
                "{cron}"
            );
        }
    }
}
