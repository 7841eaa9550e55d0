//! What a create request must hold. It is as strict as a real server, so that a bad client fails here too.

use serde_json::{Value, json};

use super::{
    Flavor,
    estate::Estate,
    kind::{Kind, split_name},
    refusal::Refusal,
    rest::find,
};

/// The new object's full name, and the fields to store.
pub fn checked(estate: &Estate, kind: Kind, body: &Value) -> Result<(String, Value), Refusal> {
    let flavor = estate.flavor;
    let mut parts: Vec<&str> = kind.parent_keys().iter().map(|key| text(body, key)).collect();
    parts.push(text(body, "name"));
    if !is_name(flavor, text(body, "name")) {
        let message = "Name cannot contain a period, space, forward-slash, or control characters";
        return Err(Refusal::invalid(flavor, message));
    }
    let full_name = estate.fold(&parts.join("."));
    let (parent, name) = split_name(&full_name);
    if let Some(above) = kind.parent() {
        find(estate, above, parent)?;
    }
    if estate.get(kind, &full_name).is_some() {
        return Err(Refusal::duplicate(kind, if kind == Kind::Table { full_name.as_str() } else { name }));
    }

    let accepted = match kind {
        Kind::Table => {
            "comment properties table_type data_source_format columns view_definition view_dependencies"
        }
        Kind::Volume => "comment volume_type",
        _ => "comment properties storage_root",
    };
    let mut fields = json!({});
    for key in accepted.split(' ') {
        fields[key] = body[key].clone();
    }
    let location = match kind {
        Kind::Table => {
            check_columns(flavor, body)?;
            table_location(flavor, body)?
        }
        Kind::Volume => Some(volume_location(estate, &full_name, body)?),
        _ => body["storage_root"].as_str().map(|root| managed_location(root, kind, &full_name)),
    };
    fields["storage_location"] = json!(location);
    Ok((full_name, fields))
}

fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}

fn is_name(flavor: Flavor, name: &str) -> bool {
    let is_allowed = |letter: char| match flavor {
        Flavor::OpenSource => letter.is_ascii_alphanumeric() || "_@-".contains(letter),
        Flavor::Databricks => !letter.is_control() && !". /".contains(letter),
    };
    (1..=255).contains(&name.chars().count()) && name.chars().all(is_allowed)
}

fn check_columns(flavor: Flavor, table: &Value) -> Result<(), Refusal> {
    for column in table["columns"].as_array().into_iter().flatten() {
        let name = text(column, "name");
        for key in ["name", "type_text", "type_name", "type_json", "position"] {
            if column[key].is_null() {
                return Err(Refusal::invalid(flavor, format!("Column {name} has no {key}")));
            }
        }
        let field = serde_json::from_str::<Value>(text(column, "type_json")).unwrap_or_default();
        let agrees =
            field["name"] == name && field["nullable"] == column["nullable"].as_bool().unwrap_or(true);
        if !agrees || field["type"].is_null() || !field["metadata"].is_object() {
            return Err(Refusal::invalid(flavor, format!("Invalid type_json for column {name}")));
        }
    }
    Ok(())
}

fn table_location(flavor: Flavor, table: &Value) -> Result<Option<String>, Refusal> {
    match (flavor, text(table, "table_type")) {
        (_, "EXTERNAL") => external_location(flavor, Kind::Table, table).map(Some),
        (Flavor::OpenSource, "VIEW") if text(table, "view_definition").is_empty() => {
            Err(Refusal::invalid(flavor, "view_definition is required for view"))
        }
        (Flavor::OpenSource, "VIEW") => Ok(None),
        // An engine has to stage a managed table's files first.
        (Flavor::OpenSource, "MANAGED") => {
            let message = format!("Staging table not found: {}", text(table, "storage_location"));
            Err(Refusal::new(404, "TABLE_NOT_FOUND", message))
        }
        (_, other) => Err(Refusal::invalid(flavor, format!("A table of type {other:?} cannot be created"))),
    }
}

fn volume_location(estate: &Estate, full_name: &str, volume: &Value) -> Result<String, Refusal> {
    let flavor = estate.flavor;
    match text(volume, "volume_type") {
        "EXTERNAL" => return external_location(flavor, Kind::Volume, volume),
        "MANAGED" if volume["storage_location"].is_null() => {}
        "MANAGED" => {
            return Err(Refusal::invalid(
                flavor,
                "Storage location should not be specified for managed volume",
            ));
        }
        other => return Err(Refusal::invalid(flavor, format!("Unknown volume_type {other:?}"))),
    }
    let schema = split_name(full_name).0;
    let root = [(Kind::Schema, schema), (Kind::Catalog, split_name(schema).0)]
        .into_iter()
        .find_map(|(kind, name)| estate.get(kind, name)?["storage_root"].as_str());
    match (flavor, root) {
        (_, Some(root)) => Ok(managed_location(root, Kind::Volume, full_name)),
        (Flavor::Databricks, None) => Ok(managed_location("s3://metastore-root", Kind::Volume, full_name)),
        (Flavor::OpenSource, None) => Err(Refusal::new(
            400,
            "FAILED_PRECONDITION",
            "Neither catalog nor schema has a managed location.",
        )),
    }
}

fn managed_location(root: &str, kind: Kind, full_name: &str) -> String {
    format!("{}/__unitystorage/{}s/{full_name}", root.trim_end_matches('/'), kind.word())
}

fn external_location(flavor: Flavor, kind: Kind, body: &Value) -> Result<String, Refusal> {
    let location = text(body, "storage_location").trim_end_matches('/');
    match location.split_once("://") {
        Some(("s3" | "gs" | "abfs" | "abfss" | "file", _)) => Ok(location.to_owned()),
        Some((scheme, _)) => Err(Refusal::invalid(flavor, format!("Unsupported URI scheme: {scheme}"))),
        None if location.starts_with('/') => Ok(format!("file://{location}")),
        None => Err(Refusal::invalid(
            flavor,
            format!("Storage location is required for external {}", kind.word()),
        )),
    }
}
