//! Results on standard output: tables for people, JSON or YAML for scripts.

mod assets;
pub mod destination;
pub mod diffs;
mod providers;
mod registry;
pub mod rows;
pub mod runs;
pub mod text;

use std::{
    fmt::Display,
    io::{self, Write},
};

use clap::ValueEnum;
use futures::{Stream, TryStreamExt};
use prost::Name;
use prost_reflect::{DynamicMessage, MessageDescriptor};
use serde_json::{Value, json};

use crate::{Failure, failure::Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Yaml,
}

/// Labels and values. Those with an empty value are not shown.
pub type Facts = Vec<(String, String)>;

/// How a message looks to people.
pub trait Show: Name + Sized {
    const HEADER: &'static [&'static str];

    /// Its line in a list, one cell per header.
    fn row(&self) -> Vec<String>;

    /// What it adds to its row when it is shown alone.
    fn more_facts(&self) -> Facts {
        Vec::new()
    }

    /// Blocks of printable text that follow the facts.
    fn sections(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Unlike `println!`, this does not panic on a closed pipe.
pub fn print(text: impl Display) -> Result {
    Ok(writeln!(io::stdout().lock(), "{text}")?)
}

/// A line on standard error. If that is closed there is nobody left to tell.
pub fn note(text: impl Display) {
    _ = writeln!(io::stderr().lock(), "{text}");
}

/// A line such as `warning: TEXT` on standard error for each text.
pub fn remark(kind: &str, texts: &[String]) {
    texts.iter().for_each(|line| note(format!("{kind}: {}", text::printable(line))));
}

pub fn descriptor<T: Name>() -> Result<MessageDescriptor> {
    let name = T::full_name();
    let descriptor = tarn_grpc::DESCRIPTOR_POOL.get_message_by_name(&name);
    descriptor.ok_or_else(|| Failure::Failed(format!("the API has no message {name}")))
}

fn to_json<T: Name>(message: &T) -> Result<Value> {
    let mut dynamic = DynamicMessage::new(descriptor::<T>()?);
    dynamic.transcode_from(message).map_err(Failure::failed)?;
    tarn_grpc::to_json(&dynamic).map_err(Failure::failed)
}

fn table_of<T: Show>(items: &[T]) -> String {
    text::table(T::HEADER, items.iter().map(T::row))
}

fn fact_table(facts: Facts) -> String {
    let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
    text::table(&[], known.map(|(label, value)| vec![label, value]))
}

impl Format {
    pub(crate) fn one<T: Show>(self, item: &T) -> Result {
        if self != Self::Table {
            return self.message(item);
        }
        let labels = T::HEADER.iter().map(|label| label.to_lowercase());
        let facts = labels.zip(item.row()).chain(item.more_facts());
        let mut blocks = vec![fact_table(facts.collect())];
        blocks.extend(item.sections());
        print(blocks.join("\n\n"))
    }

    /// Prints nothing unless the whole list arrives, so that a part is never taken for the whole.
    pub(crate) async fn list<T: Show>(self, items: impl Stream<Item = tarn_client::Result<T>>) -> Result {
        let items: Vec<T> = items.try_collect().await?;
        match self {
            Self::Table => print(table_of(&items)),
            _ => self.value(&Value::Array(items.iter().map(to_json).collect::<Result<Vec<_>>>()?)),
        }
    }

    pub(crate) fn deleted(self, noun: &str, name: &str) -> Result {
        match self {
            Self::Table => print(format!("Deleted {noun} {}.", text::printable(name))),
            _ => self.value(&json!({"deleted": name})),
        }
    }

    /// A message for scripts.
    pub(crate) fn message<T: Name>(self, message: &T) -> Result {
        self.value(&to_json(message)?)
    }

    /// Prints YAML if that is the format, and JSON otherwise.
    pub fn value(self, value: &Value) -> Result {
        if self == Self::Yaml {
            let yaml = serde_saphyr::to_string(value).map_err(Failure::failed)?;
            return print(yaml.strip_suffix('\n').unwrap_or(&yaml));
        }
        print(format!("{value:#}"))
    }
}
