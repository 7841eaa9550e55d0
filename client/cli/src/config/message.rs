//! An API message from a JSON or YAML file.

use std::path::Path;

use prost::Name;
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MessageDescriptor};
use serde_json::Value as Json;

use super::{
    Problem, hint, located, read_text,
    yaml::{self, Node, Value},
};
use crate::{Failure, failure::Result, output::descriptor};

pub fn read_message<T: Name + Default>(path: &Path) -> Result<T> {
    let root = yaml::parse(&read_text(path)?).map_err(|problem| located(path, vec![problem]))?;
    let descriptor = descriptor::<T>()?;
    let json = to_json(&root, &Kind::Message(descriptor.clone()));
    let message = DynamicMessage::deserialize(descriptor.clone(), json).map_err(|error| {
        let Problem { line, description } =
            first_fault(&root, &descriptor).unwrap_or_else(|| Problem::new(root.line, error.to_string()));
        located(path, vec![Problem::new(line, format!("not a valid {}: {description}", T::NAME))])
    })?;
    message.transcode_to::<T>().map_err(Failure::failed)
}

/// The deserializer does not say where it failed, so each key is tried alone.
fn first_fault(node: &Node, message: &MessageDescriptor) -> Option<Problem> {
    let Value::Map(entries) = &node.value else { return None };
    entries.iter().filter(|(_, node)| !node.is_null()).find_map(|(key, node)| {
        let Some(field) = field_named(message, key) else {
            let fields: Vec<FieldDescriptor> = message.fields().collect();
            let known: Vec<&str> = fields.iter().map(FieldDescriptor::name).collect();
            return Some(Problem::new(node.line, format!("unknown key `{key}`; {}", hint(key, &known))));
        };
        let kind = field.kind();
        let alone = Json::Object([(key.clone(), to_json(node, &kind))].into_iter().collect());
        let error = DynamicMessage::deserialize(message.clone(), alone).err()?;
        let items = match &node.value {
            Value::List(items) => items.as_slice(),
            _ => std::slice::from_ref(node),
        };
        let inner = kind.as_message().filter(|inner| !inner.is_map_entry());
        let deeper = inner.and_then(|inner| items.iter().find_map(|item| first_fault(item, inner)));
        deeper.or_else(|| {
            let cause = if kind == Kind::Bool { "expected true or false".into() } else { error.to_string() };
            Some(Problem::new(node.line, format!("`{key}`: {cause}")))
        })
    })
}

fn field_named(message: &MessageDescriptor, key: &str) -> Option<FieldDescriptor> {
    message.get_field_by_name(key).or_else(|| message.get_field_by_json_name(key))
}

/// The field's type decides what a scalar means, so a column called `no` or `007` keeps its name.
/// Protobuf's JSON takes numbers as strings.
fn to_json(node: &Node, kind: &Kind) -> Json {
    match (&node.value, kind) {
        (Value::Null, _) => Json::Null,
        (Value::Text(text), Kind::Bool) => {
            yaml::boolean(text).map_or_else(|| Json::from(text.as_str()), Json::Bool)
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
        Kind::Message(message) => field_named(message, key),
        _ => None,
    };
    field.map_or(Kind::String, |field| field.kind())
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tarn_proto::Asset;

    use super::*;

    fn column(line: &str) -> Node {
        yaml::parse(&format!("columns:\n  - name: id\n    {line}\n")).unwrap()
    }

    #[test]
    fn a_boolean_takes_any_case() {
        let asset = Kind::Message(descriptor::<Asset>().unwrap());
        for (word, expected) in [("TRUE", true), ("False", false), ("yes", true)] {
            let json = to_json(&column(&format!("nullable: {word}")), &asset);
            assert_eq!(json, json!({"columns": [{"name": "id", "nullable": expected}]}));
        }
    }

    #[test]
    fn a_fault_has_its_line_and_key() {
        for (line, expected) in [
            ("nullable: maybe", "`nullable`: expected true or false"),
            ("nulable: true", "unknown key `nulable`; did you mean `nullable`?"),
        ] {
            let fault = first_fault(&column(line), &descriptor::<Asset>().unwrap());
            assert_eq!(fault, Some(Problem::new(3, expected)));
        }
    }
}
