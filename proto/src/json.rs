//! One order for the maps in a message's JSON, so that equal messages give equal text.

use std::{collections::HashMap, sync::LazyLock};

use prost::Message;
use prost_types::{DescriptorProto, MessageOptions, field_descriptor_proto::Type};
use serde_json::Value;

/// A `FileDescriptorSet` without its comments, which take the longest to decode.
#[derive(Clone, PartialEq, Message)]
struct Files {
    #[prost(message, repeated, tag = "1")]
    files: Vec<File>,
}

#[derive(Clone, PartialEq, Message)]
struct File {
    #[prost(string, tag = "2")]
    package: String,
    #[prost(message, repeated, tag = "4")]
    messages: Vec<DescriptorProto>,
}

struct Shape {
    is_map_entry: bool,
    /// The name and type of each field that holds messages.
    inner: Vec<(String, String)>,
}

/// By the message's full name.
static SHAPES: LazyLock<HashMap<String, Shape>> = LazyLock::new(|| {
    let mut shapes = HashMap::new();
    for file in Files::decode(crate::DESCRIPTORS).expect("the build wrote valid descriptors").files {
        add_shapes(&mut shapes, &file.package, &file.messages);
    }
    shapes
});

fn add_shapes(shapes: &mut HashMap<String, Shape>, scope: &str, messages: &[DescriptorProto]) {
    for message in messages {
        let name = format!("{scope}.{}", message.name());
        add_shapes(shapes, &name, &message.nested_type);
        let fields = message.field.iter().filter(|field| field.r#type() == Type::Message);
        let inner = fields
            .map(|field| (field.name().to_owned(), field.type_name().trim_start_matches('.').to_owned()))
            .collect();
        let is_map_entry = message.options.as_ref().is_some_and(MessageOptions::map_entry);
        shapes.insert(name, Shape { is_map_entry, inner });
    }
}

/// Sorts each map by key, and leaves fields in their order. `json` has the protos' own field names, and
/// `message` is its type, such as `tarn.v1.Tap`.
pub fn sort_maps(json: &mut Value, message: &str) {
    let Some(shape) = SHAPES.get(message) else { return };
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| sort_maps(item, message)),
        Value::Object(map) if shape.is_map_entry => {
            map.sort_keys();
            if let Some((_, of_values)) = shape.inner.first() {
                map.values_mut().for_each(|value| sort_maps(value, of_values));
            }
        }
        Value::Object(fields) => {
            for (name, inner) in &shape.inner {
                if let Some(value) = fields.get_mut(name.as_str()) {
                    sort_maps(value, inner);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn maps_are_sorted_inside_lists_and_fields_keep_their_order() {
        let text = r#"{"taps":[{"script":"","parameters":{"b":{"text":"1"},"a":{"text":"2"}}}]}"#;
        let mut json: Value = serde_json::from_str(text).unwrap();
        sort_maps(&mut json, "tarn.v1.ListTapsResponse");
        let sorted = r#"{"taps":[{"script":"","parameters":{"a":{"text":"2"},"b":{"text":"1"}}}]}"#;
        assert_eq!(serde_json::to_string(&json).unwrap(), sorted);
    }
}
