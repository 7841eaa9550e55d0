//! Step 3: the values that the taps are given.

use std::path::Path;

use clap::Args;
use tarn_proto::{
    NeededParameter, SuggestParameterValuesRequest, TapParameter, TapValues, tap_parameter::Value,
};

use super::{
    csv_column, pair,
    questions::{ask, confirm, say},
    wizard::{Wizard, forgive},
};
use crate::{
    Failure,
    commands::tap::settings::{column_of, filled},
    config::env::expanded,
    failure::Result,
    output::{
        note,
        text::{brief, marks, table},
    },
};

#[derive(Args)]
pub struct ParameterFlags {
    /// A parameter of every dataset that has it, or with DATASET.KEY of one. {{TODAY}} becomes the day of
    /// the run, and an empty value removes it. Repeatable, as are the next four
    #[arg(long, value_name = "KEY=VALUE")]
    param: Vec<String>,
    /// A parameter that is a list
    #[arg(long, value_name = "KEY=A,B,C")]
    list_param: Vec<String>,
    /// A parameter that lists the values which a table's column has at each run
    #[arg(long, value_name = "KEY=TABLE.COLUMN")]
    param_from_table: Vec<String>,
    /// A parameter that lists the values which a CSV file's column has now
    #[arg(long, value_name = "KEY=FILE:COLUMN")]
    param_from_csv: Vec<String>,
    /// A parameter whose list the chat model writes, such as 'country=the Nordic ISO codes'
    #[arg(long, value_name = "KEY=TEXT")]
    param_generated: Vec<String>,
}

#[derive(Debug, PartialEq)]
enum Entry {
    Value(Value),
    Generated(String),
    Removed,
}

pub struct Assignment {
    /// `KEY` or `DATASET.KEY`.
    target: String,
    entry: Entry,
}

type Reader = fn(&str) -> Result<Entry>;

fn text(typed: &str) -> Result<Entry> {
    Ok(if typed.is_empty() { Entry::Removed } else { Entry::Value(Value::Text(expanded(typed)?)) })
}

fn list(typed: &str) -> Result<Entry> {
    let values = filled(expanded(typed)?.split(','));
    if values.is_empty() {
        return Err(Failure::usage("a list needs a value"));
    }
    Ok(Entry::Value(Value::List(TapValues { values })))
}

fn from_table(typed: &str) -> Result<Entry> {
    Ok(Entry::Value(Value::Column(column_of(typed)?)))
}

fn from_csv(typed: &str) -> Result<Entry> {
    let named = typed.rsplit_once(':').filter(|(_, column)| !column.trim().is_empty());
    let (path, column) = named.ok_or_else(|| Failure::usage("write a CSV file's column as FILE:COLUMN"))?;
    Ok(Entry::Value(Value::List(TapValues { values: csv_column::read(Path::new(path), column.trim())? })))
}

fn generated(typed: &str) -> Result<Entry> {
    Ok(Entry::Generated(typed.to_owned()))
}

/// An answer is text unless it starts with the name of another form.
fn answered(answer: &str) -> Result<Entry> {
    let (read, rest): (Reader, &str) = match answer.split_once(':') {
        Some(("list", rest)) => (list as Reader, rest),
        Some(("table", rest)) => (from_table as Reader, rest),
        Some(("csv", rest)) => (from_csv as Reader, rest),
        Some(("generate", rest)) => (generated as Reader, rest),
        Some(("text", rest)) => (text as Reader, rest),
        _ => (text as Reader, answer),
    };
    read(rest.trim())
}

impl ParameterFlags {
    pub fn read(self) -> Result<Vec<Assignment>> {
        let forms: [(Vec<String>, &str, Reader); 5] = [
            (self.param, "--param KEY=VALUE", text as Reader),
            (self.list_param, "--list-param KEY=A,B,C", list as Reader),
            (self.param_from_table, "--param-from-table KEY=TABLE.COLUMN", from_table as Reader),
            (self.param_from_csv, "--param-from-csv KEY=FILE:COLUMN", from_csv as Reader),
            (self.param_generated, "--param-generated KEY=TEXT", generated as Reader),
        ];
        let mut assignments: Vec<Assignment> = Vec::new();
        for (given, shape, read) in forms {
            for typed in &given {
                let (target, value) = pair(typed, shape)?;
                if assignments.iter().any(|earlier| earlier.target == target) {
                    return Err(Failure::Usage(format!("the parameter {target} is given twice")));
                }
                assignments.push(Assignment { target: target.to_owned(), entry: read(value)? });
            }
        }
        Ok(assignments)
    }
}

fn key_of(needed: &NeededParameter) -> &str {
    needed.parameter.as_ref().map_or("", |parameter| parameter.name.as_str())
}

fn need_row(needed: &NeededParameter) -> Vec<String> {
    let parameter = needed.parameter.clone().unwrap_or_default();
    vec![
        parameter.name,
        marks(&[(parameter.required, "required"), (parameter.multi_valued, "several")]),
        parameter.default_value,
        brief(&needed.datasets.join(", ")),
        brief(&parameter.description),
    ]
}

impl Wizard {
    fn needed(&self) -> &[NeededParameter] {
        self.onboarding.needs.as_ref().map(|needs| needs.parameters.as_slice()).unwrap_or_default()
    }

    /// The keys that a dataset cannot be built without.
    pub fn missing_parameters(&self) -> Vec<String> {
        self.needed().iter().filter(|needed| needed.missing).map(|needed| key_of(needed).to_owned()).collect()
    }

    /// Tells whether anything has changed.
    pub async fn choose_parameters(&mut self, assignments: &[Assignment]) -> Result<bool> {
        let mut has_changed = false;
        for Assignment { target, entry } in assignments {
            has_changed |= self.assign(target, entry).await?;
        }
        Ok(has_changed)
    }

    /// Asks for those that are missing, and then for any other.
    pub async fn ask_for_parameters(&mut self) -> Result {
        if self.needed().is_empty() {
            return Ok(());
        }
        note(table(
            &["PARAMETER", "KIND", "DEFAULT", "DATASETS", "ABOUT"],
            self.needed().iter().map(need_row),
        ));
        say("A value is text, in which {{TODAY}} becomes the day of the run, or one of:");
        say("  list:A,B,C   table:TABLE.COLUMN   csv:FILE:COLUMN   generate:WHAT TO LIST");
        for key in self.missing_parameters() {
            loop {
                let answer = ask(&format!("Value of {key} (Enter to leave it for now):"))?;
                if answer.is_empty() || forgive(self.assign_as_answered(&key, &answer).await)?.is_some() {
                    break;
                }
            }
        }
        self.collect("Another, as KEY=VALUE or DATASET.KEY=VALUE (Enter to build):", Self::assign_pair).await
    }

    async fn assign_pair(&mut self, answer: &str) -> Result {
        let (target, value) = pair(answer, "KEY=VALUE")?;
        self.assign_as_answered(target, value.trim()).await
    }

    async fn assign_as_answered(&mut self, target: &str, answer: &str) -> Result {
        self.assign(target, &answered(answer)?).await.map(|_| ())
    }

    async fn assign(&mut self, target: &str, entry: &Entry) -> Result<bool> {
        let (dataset, key) =
            target.split_once('.').map_or((None, target), |(dataset, key)| (Some(dataset), key));
        self.check_target(dataset, key)?;
        let value = match entry {
            Entry::Value(value) => Some(value.clone()),
            Entry::Generated(instruction) => Some(Value::List(self.generate(key, instruction).await?)),
            Entry::Removed => None,
        };
        self.choose(|choices| {
            let parameters = match dataset {
                Some(dataset) => &mut choices.settings.entry(dataset.to_owned()).or_default().parameters,
                None => &mut choices.parameters,
            };
            if value.is_some() {
                parameters.insert(key.to_owned(), TapParameter { value });
            } else {
                parameters.remove(key);
            }
        })
        .await
    }

    /// A misspelt key would otherwise reach no tap, and the fetch would be wider than was meant.
    fn check_target(&self, dataset: Option<&str>, key: &str) -> Result {
        if let Some(dataset) = dataset {
            self.selected(dataset)?;
        }
        let applies =
            |needed: &&NeededParameter| dataset.is_none_or(|id| needed.datasets.iter().any(|it| it == id));
        let keys: Vec<&str> = self.needed().iter().filter(applies).map(key_of).collect();
        if keys.contains(&key) {
            return Ok(());
        }
        let known = if keys.is_empty() { "none".to_owned() } else { keys.join(", ") };
        let owner = dataset.unwrap_or("the selection");
        Err(Failure::Usage(format!("{owner} has no parameter {key}; it has {known}")))
    }

    async fn generate(&self, key: &str, instruction: &str) -> Result<TapValues> {
        let request =
            SuggestParameterValuesRequest { name: self.name(), instruction: instruction.to_owned() };
        let list = self.client.onboardings().suggest_parameter_values(request).await?.into_inner();
        say(format!("The model's list for {key}: {}", list.values.join(", ")));
        if self.asks && !confirm("Use it?", true)? {
            return Err(Failure::Usage(format!("the list for {key} was not taken")));
        }
        Ok(list)
    }
}

#[cfg(test)]
mod tests {
    use tarn_proto::TapColumn;

    use super::*;

    #[test]
    fn an_answer_is_text_unless_it_names_another_form() {
        let column = TapColumn { table: "s.t".into(), column: "a.b".into() };
        for (answer, value) in [
            ("12:30, {{TODAY}}", Value::Text("12:30, {{TODAY}}".into())),
            ("text:list:a", Value::Text("list:a".into())),
            ("list: a, b,", Value::List(TapValues { values: vec!["a".into(), "b".into()] })),
            ("table:s.t.`a.b`", Value::Column(column)),
        ] {
            assert_eq!(answered(answer).unwrap(), Entry::Value(value));
        }
        for answer in ["list: ,", "table:t", "csv:file.csv", "csv:file.csv:"] {
            assert!(answered(answer).is_err(), "{answer}");
        }
    }
}
