//! The API's messages as an agent reads them: without defaults, ids or resource names, and bounded in size.

use std::collections::BTreeMap;

use prost::Name;
use prost_reflect::{DynamicMessage, Kind, ReflectMessage, Value as Field};
use serde_json::{Map, Value, json};
use tarn_grpc::DESCRIPTOR_POOL;
use tarn_proto::{TableReference, names::last_part, time::rfc3339};

pub const LONGEST_TEXT: usize = 2000;
const LONGEST_CODE: usize = 20_000;
const MOST_ENTRIES: usize = 100;

/// No tool takes these, or another field says the same. Each is a field's name, or `Message.field`.
const LEFT_OUT: &[&str] = &[
    "audit",
    "column_id",
    "etag",
    "id",
    "native_id",
    "object_id",
    "Asset.catalog",
    "Asset.name",
    "Asset.schema_path",
    "Asset.short_name",
    "Change.sequence",
    "Column.type",
    "Column.type_name",
    "IcebergTable.snapshots",
    "ObjectReference.name",
    "Schedule.name",
    "Schema.name",
    "Schema.path",
    "SqlStep.generated",
];
/// Resource names, of which tools take the last part.
const SHORTENED: &[&str] = &[
    "Catalog.name",
    "Change.run",
    "Label.active_run",
    "Label.name",
    "LastLanding.run",
    "Pipeline.name",
    "Run.name",
    "Tap.name",
];
const CODE: &[&str] = &["definition", "script", "sql"];

pub fn compact<T: Name>(message: &T) -> Value {
    let descriptor = DESCRIPTOR_POOL.get_message_by_name(&T::full_name());
    let message =
        descriptor.and_then(|it| DynamicMessage::decode(it, message.encode_to_vec().as_slice()).ok());
    message.map_or_else(|| json!({}), |message| of_message(&message))
}

/// The first's fields, and then the second's.
pub fn joined(mut first: Value, second: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (first.as_object_mut(), second) {
        fields.extend(more);
    }
    first
}

/// Puts the fields of an inner object in its place.
pub fn flattened(mut outer: Value, key: &str) -> Value {
    match outer.as_object_mut().and_then(|fields| fields.shift_remove(key)) {
        Some(inner) => joined(inner, outer),
        None => outer,
    }
}

pub fn without(mut shown: Value, keys: &[&str]) -> Value {
    if let Some(fields) = shown.as_object_mut() {
        fields.retain(|key, _| !keys.contains(&key.as_str()));
    }
    shown
}

pub fn clipped(text: &str, longest: usize) -> String {
    let kept = &text[..text.floor_char_boundary(longest)];
    match text.len() - kept.len() {
        0 => text.to_owned(),
        rest => format!("{kept}… [{rest} more bytes]"),
    }
}

/// What went wrong is at the end of a log.
fn end_of(log: &str) -> String {
    match log.floor_char_boundary(log.len().saturating_sub(LONGEST_TEXT)) {
        0 => log.to_owned(),
        start => format!("[{start} earlier bytes] …{}", &log[start..]),
    }
}

/// The few messages that read better as one value.
fn as_scalar(message: &DynamicMessage) -> Option<Value> {
    Some(match message.descriptor().name() {
        "Timestamp" => json!(rfc3339(&message.transcode_to::<prost_types::Timestamp>().ok()?)),
        "Duration" => json!(format!("{}s", message.transcode_to::<prost_types::Duration>().ok()?.seconds)),
        "TableReference" => json!(message.transcode_to::<TableReference>().ok()?.to_string()),
        "EdgeEnd" => json!(message.get_field_by_name("full_name")?.as_str()),
        _ => return None,
    })
}

fn of_message(message: &DynamicMessage) -> Value {
    let mut shown = Map::new();
    for (field, value) in message.fields() {
        let (name, path) = (field.name(), field.full_name().trim_start_matches("tarn.v1."));
        if LEFT_OUT.contains(&name) || LEFT_OUT.contains(&path) {
            continue;
        }
        let compacted = match value {
            Field::String(text) if SHORTENED.contains(&path) => json!(last_part(text)),
            Field::String(text) if CODE.contains(&name) => json!(clipped(text, LONGEST_CODE)),
            Field::String(text) if name == "log" => json!(end_of(text)),
            _ => of_value(&field.kind(), value),
        };
        shown.insert(if name == "full_name" { "name" } else { name }.to_owned(), compacted);
        let count = value.as_list().map(<[Field]>::len).or(value.as_map().map(|map| map.len())).unwrap_or(0);
        if count > MOST_ENTRIES {
            shown.insert(format!("{name}_left_out"), json!(count - MOST_ENTRIES));
        }
    }
    Value::Object(shown)
}

/// `EDGE_TYPE_VIEW_OF` is `view_of`.
fn word_of(kind: &Kind, number: i32) -> Option<String> {
    let values = kind.as_enum()?;
    let (unspecified, value) = (values.default_value(), values.get_value(number)?);
    let prefix = unspecified.name().trim_end_matches("UNSPECIFIED");
    Some(value.name().strip_prefix(prefix)?.to_ascii_lowercase())
}

fn of_value(kind: &Kind, value: &Field) -> Value {
    match value {
        Field::Bool(truth) => json!(truth),
        Field::I32(number) => json!(number),
        Field::I64(number) => json!(number),
        Field::U32(number) => json!(number),
        Field::U64(number) => json!(number),
        Field::F32(number) => json!(number),
        Field::F64(number) => json!(number),
        Field::String(text) => json!(clipped(text, LONGEST_TEXT)),
        Field::Bytes(bytes) => json!(format!("[{} bytes]", bytes.len())),
        Field::EnumNumber(number) => json!(word_of(kind, *number)),
        Field::Message(message) => as_scalar(message).unwrap_or_else(|| of_message(message)),
        Field::List(entries) => {
            entries.iter().take(MOST_ENTRIES).map(|entry| of_value(kind, entry)).collect()
        }
        Field::Map(entries) => {
            let kind = kind.as_message().map_or(Kind::String, |entry| entry.map_entry_value_field().kind());
            let mut sorted = BTreeMap::new();
            for (key, value) in entries {
                // The API's only other keys are a model's version numbers.
                let text = key.as_str().map(str::to_owned).or_else(|| Some(key.as_i64()?.to_string()));
                sorted.insert(text.unwrap_or_default(), value);
            }
            let first = sorted.into_iter().take(MOST_ENTRIES);
            Value::Object(first.map(|(key, value)| (key, of_value(&kind, value))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use tarn_proto::{Asset, AssetKind, TapTest, time::from_millis};

    use super::*;

    #[test]
    fn every_field_that_is_named_exists() {
        for path in LEFT_OUT.iter().chain(SHORTENED).filter_map(|path| path.split_once('.')) {
            let message = DESCRIPTOR_POOL.get_message_by_name(&format!("tarn.v1.{}", path.0));
            assert!(message.is_some_and(|message| message.get_field_by_name(path.1).is_some()), "{path:?}");
        }
    }

    #[test]
    fn a_message_keeps_only_what_says_something() {
        let asset = Asset {
            name: "metalakes/m/catalogs/c/schemas/s/views/v".into(),
            full_name: "c.s.v".into(),
            create_time: Some(from_millis(86_400_000)),
            properties: [("id".into(), "7".into())].into(),
            ..Asset::new(AssetKind::View, "v")
        };
        let expected = json!({"kind": "view", "name": "c.s.v", "properties": {"id": "7"}, "create_time": "1970-01-02T00:00:00Z"});
        assert_eq!(compact(&asset), expected);
    }

    #[test]
    fn long_texts_and_lists_are_cut_and_say_so() {
        let (message, log) = ("€".repeat(1000), format!("{}end", "€".repeat(1000)));
        let shown = compact(&TapTest { message, log, columns: vec!["c".into(); 130], ..TapTest::default() });
        assert_eq!(shown["message"], format!("{}… [1002 more bytes]", "€".repeat(666)));
        assert_eq!(shown["log"], format!("[1002 earlier bytes] …{}end", "€".repeat(666)));
        assert_eq!(shown["columns"].as_array().map(Vec::len), Some(100));
        assert_eq!(shown["columns_left_out"], 30);
    }
}
