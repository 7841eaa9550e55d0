//! An API message from a JSON or YAML file.

use std::path::Path;

use prost::Name;
use prost_reflect::{DynamicMessage, Kind};
use serde_json::Value as Json;

use super::{
    located, read_text,
    yaml::{self, Node, Value},
};
use crate::{Failure, failure::Result, output::descriptor};

pub fn read_message<T: Name + Default>(path: &Path) -> Result<T> {
    let root = yaml::parse(&read_text(path)?).map_err(|problem| located(path, vec![problem]))?;
    let descriptor = descriptor::<T>()?;
    let json = to_json(&root, &Kind::Message(descriptor.clone()));
    let message = DynamicMessage::deserialize(descriptor, json)
        .map_err(|error| Failure::Usage(format!("{}: not a valid {}: {error}", path.display(), T::NAME)))?;
    message.transcode_to::<T>().map_err(Failure::failed)
}

/// The field's type decides what a scalar means, so a column called `no` or `007` keeps its name.
/// Protobuf's JSON takes numbers as strings.
fn to_json(node: &Node, kind: &Kind) -> Json {
    match (&node.value, kind) {
        (Value::Null, _) => Json::Null,
        (Value::Text(text), Kind::Bool) => {
            text.parse::<bool>().map_or_else(|_| Json::from(text.as_str()), Json::Bool)
        }
        (Value::Text(text), Kind::Enum(choices)) => {
            let suffix = format!("_{}", text.to_uppercase());
            let choice = choices.values().find(|choice| choice.name().ends_with(&suffix));
            Json::String(choice.map_or_else(|| text.clone(), |choice| choice.name().to_owned()))
        }
        (Value::Text(text), _) => Json::from(text.as_str()),
        (Value::List(items), _) => Json::Array(items.iter().map(|item| to_json(item, kind)).collect()),
        (Value::Map(entries), _) => {
            let given = entries.iter().filter(|(_, node)| !node.is_null());
            Json::Object(
                given.map(|(key, node)| (key.clone(), to_json(node, &field_kind(kind, key)))).collect(),
            )
        }
    }
}

fn field_kind(parent: &Kind, key: &str) -> Kind {
    let field = match parent {
        Kind::Message(message) if message.is_map_entry() => Some(message.map_entry_value_field()),
        Kind::Message(message) => {
            message.get_field_by_name(key).or_else(|| message.get_field_by_json_name(key))
        }
        _ => None,
    };
    field.map_or(Kind::String, |field| field.kind())
}
