//! An object as each flavor sends it.

use serde_json::{Value, json};

use super::{Flavor, kind::Kind};

const METASTORE_ID: &str = "11111111-1111-4111-8111-111111111111";

pub fn whole(flavor: Flavor, kind: Kind, object: &Value) -> Value {
    let mut sent = object.clone();
    match flavor {
        Flavor::OpenSource => open_source(kind, &mut sent),
        Flavor::Databricks => databricks(kind, &mut sent),
    }
    sent
}

/// An entry of a list, where `omitted` holds the fields that the caller asked to go without.
pub fn listed(flavor: Flavor, kind: Kind, object: &Value, omitted: &[&str]) -> Value {
    let mut object = object.clone();
    remove(&mut object, omitted);
    if flavor == Flavor::Databricks {
        remove(&mut object, &["table_constraints", "view_dependencies", "aliases"]);
    }
    whole(flavor, kind, &object)
}

pub fn page(flavor: Flavor, kind: Kind, entries: Vec<Value>, token: Option<String>) -> Value {
    let mut sent = json!({});
    if flavor == Flavor::OpenSource || !entries.is_empty() {
        sent[kind.list_key()] = Value::Array(entries);
    }
    if flavor == Flavor::OpenSource || token.is_some() {
        sent["next_page_token"] = json!(token);
    }
    sent
}

fn full_name(kind: Kind, object: &Value) -> String {
    let mut parts: Vec<&str> = kind.parent_keys().iter().filter_map(|key| object[*key].as_str()).collect();
    parts.extend(object["name"].as_str());
    parts.join(".")
}

fn databricks(kind: Kind, sent: &mut Value) {
    sent["metastore_id"] = json!(METASTORE_ID);
    if kind != Kind::Version {
        sent["full_name"] = json!(full_name(kind, sent));
        sent["securable_type"] = json!(kind.word().to_uppercase());
    }
    if matches!(kind, Kind::Catalog | Kind::Model) {
        remove(sent, &["id"]);
    }
    drop_blanks(sent);
}

fn drop_blanks(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_blanks),
        Value::Object(fields) => {
            fields.values_mut().for_each(drop_blanks);
            fields.retain(|_, field| match field {
                Value::Null => false,
                Value::Array(items) => !items.is_empty(),
                Value::Object(inner) => !inner.is_empty(),
                _ => true,
            });
        }
        _ => {}
    }
}

fn open_source(kind: Kind, sent: &mut Value) {
    remove(sent, &["table_constraints", "aliases"]);
    add_nulls(sent, "comment created_by updated_by");
    add_nulls(sent, optional_keys(kind));
    if matches!(kind, Kind::Schema | Kind::Volume | Kind::Function | Kind::Model) {
        sent["full_name"] = json!(full_name(kind, sent));
    }
    if matches!(kind, Kind::Catalog | Kind::Schema | Kind::Table) && sent["properties"].is_null() {
        sent["properties"] = json!({});
    }
    if kind == Kind::Table && sent["columns"].is_null() {
        sent["columns"] = json!([]);
    }
    if sent["table_type"] == "VIEW" && sent["view_dependencies"].is_null() {
        sent["view_dependencies"] = json!({"dependencies": []});
    }
    for (pointer, keys) in [
        ("/columns", "type_precision type_scale type_interval_type comment partition_index"),
        ("/input_params/parameters", "type_precision type_scale type_interval_type comment"),
        ("/input_params/parameters", "parameter_mode parameter_type parameter_default"),
        ("/view_dependencies/dependencies", "table function"),
    ] {
        if let Some(Value::Array(items)) = sent.pointer_mut(pointer) {
            items.iter_mut().for_each(|item| add_nulls(item, keys));
        }
    }
}

fn optional_keys(kind: Kind) -> &'static str {
    match kind {
        Kind::Catalog | Kind::Schema => "storage_root storage_location",
        Kind::Table => "data_source_format storage_location view_definition view_dependencies",
        Kind::Volume | Kind::Model | Kind::Version => "storage_location",
        Kind::Function => {
            "input_params return_params data_type full_data_type routine_definition routine_dependencies \
             sql_data_access specific_name properties external_language"
        }
    }
}

fn add_nulls(object: &mut Value, keys: &str) {
    let Some(fields) = object.as_object_mut() else { return };
    for key in keys.split_whitespace() {
        fields.entry(key).or_insert(Value::Null);
    }
}

fn remove(object: &mut Value, keys: &[&str]) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, _| !keys.contains(&key.as_str()));
    }
}
