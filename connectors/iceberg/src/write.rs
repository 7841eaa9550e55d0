//! From Tarn's model to the bodies of create requests.

use serde_json::{Value, json};
use tarn_connector::{AssetRef, Error, Result};
use tarn_proto::{Asset, PartitionField, Properties, Table, time};

use crate::{
    COMMENT, NEWEST_FORMAT, OWNER,
    types::{self, FieldNames, FieldWriter},
    wire,
};

const FORMAT_VERSION: &str = "format-version";
/// What servers choose when no version is asked for.
const USUAL_FORMAT: u32 = 2;
const FIRST_PARTITION_FIELD_ID: i64 = 1000;

/// The given properties, and those of `own` that have a value.
pub fn properties(given: &Properties, own: &[(&str, &str)]) -> Properties {
    let mut properties = given.clone();
    for &(key, value) in own {
        if !value.is_empty() {
            properties.insert(key.into(), value.into());
        }
    }
    properties
}

pub fn table(at: &AssetRef, asset: &Asset) -> Result<Value> {
    let table = asset.table().cloned().unwrap_or_default();
    if !table.foreign_keys.is_empty() {
        return Err(Error::invalid("Iceberg has no foreign keys"));
    }
    if !matches!(table.data_source_format.to_uppercase().as_str(), "" | "ICEBERG") {
        return Err(Error::invalid(
            "the format of a table here is ICEBERG; the property write.format.default chooses its files' format",
        ));
    }
    let format_version = format_version(asset, &table)?;
    let mut schema = schema(asset, format_version.unwrap_or(USUAL_FORMAT))?;
    let names = FieldNames::of(&types::columns(&schema, &mut Vec::new()));

    let key_ids = table.primary_key.iter().map(|name| names.id(name)).collect::<Result<Vec<_>>>()?;
    for field in schema.fields.iter_mut().filter(|field| key_ids.contains(&field.id)) {
        make_key(field)?;
    }
    schema.identifier_field_ids = Some(key_ids);

    let partitioning = table.partitioning.iter().zip(FIRST_PARTITION_FIELD_ID..);
    let partitioning =
        partitioning.map(|(field, id)| partition_field(field, id, &names)).collect::<Result<Vec<_>>>()?;

    let mut body = body(at, asset, &schema)?;
    body["partition-spec"] = json!({"spec-id": 0, "fields": partitioning});
    if let Some(version) = format_version {
        body["properties"][FORMAT_VERSION] = json!(version.to_string());
    }
    Ok(body)
}

pub fn view(at: &AssetRef, asset: &Asset) -> Result<Value> {
    let table = asset.table().cloned().unwrap_or_default();
    if !table.primary_key.is_empty() || !table.foreign_keys.is_empty() || !table.partitioning.is_empty() {
        return Err(Error::invalid("an Iceberg view has no keys or partitions"));
    }
    if table.table_type.to_uppercase().contains("MATERIALIZED") {
        return Err(Error::invalid("Iceberg has no materialized views"));
    }
    let Some(view) = table.view.filter(|view| !view.sql.trim().is_empty()) else {
        return Err(Error::invalid("a view needs its SQL"));
    };
    let dialect = if view.dialect.is_empty() { "spark" } else { view.dialect.as_str() };
    let namespace =
        if view.default_schema_path.is_empty() { &at.schema.path } else { &view.default_schema_path };
    let mut version = json!({
        "version-id": 1,
        "schema-id": 0,
        "timestamp-ms": time::now_millis(),
        "summary": {"engine-name": "tarn"},
        "representations": [{"type": "sql", "sql": view.sql, "dialect": dialect}],
        "default-namespace": namespace,
    });
    if !view.default_catalog.is_empty() {
        version["default-catalog"] = json!(view.default_catalog);
    }
    let mut body = body(at, asset, &schema(asset, NEWEST_FORMAT)?)?;
    body["view-version"] = version;
    Ok(body)
}

fn body(at: &AssetRef, asset: &Asset, schema: &wire::Schema) -> Result<Value> {
    let own = [(COMMENT, asset.comment.as_str()), (OWNER, asset.owner.as_str())];
    let schema = types::schema_json(schema)?;
    let mut body =
        json!({"name": at.name, "schema": schema, "properties": properties(&asset.properties, &own)});
    if !asset.storage_location.is_empty() {
        body["location"] = json!(asset.storage_location);
    }
    Ok(body)
}

fn schema(asset: &Asset, format_version: u32) -> Result<wire::Schema> {
    if asset.columns.is_empty() {
        return Err(Error::invalid("Iceberg needs the columns of a table, and of a view too"));
    }
    let mut writer = FieldWriter { last_id: 0, format_version };
    let fields = asset.columns.iter().map(|column| writer.field(column)).collect::<Result<Vec<_>>>()?;
    Ok(wire::Schema { fields, ..wire::Schema::default() })
}

fn make_key(field: &mut wire::Field) -> Result<()> {
    let column = types::column(field, &mut Vec::new());
    if matches!(column.type_name.as_str(), "FLOAT" | "DOUBLE" | "LIST" | "MAP" | "STRUCT") {
        return Err(Error::invalid(format!(
            "column {}: a key cannot be of type {}",
            column.name, column.data_type
        )));
    }
    // As in SQL, a key's columns cannot be null.
    field.required = true;
    Ok(())
}

fn format_version(asset: &Asset, table: &Table) -> Result<Option<u32>> {
    let in_detail =
        table.iceberg.as_ref().map(|iceberg| iceberg.format_version).filter(|version| *version > 0);
    let in_property =
        asset.properties.get(FORMAT_VERSION).map(|text| text.trim().parse::<u32>().unwrap_or(0));
    match in_detail.or(in_property) {
        None => Ok(None),
        Some(version @ 1..=NEWEST_FORMAT) => Ok(Some(version)),
        Some(_) => Err(Error::invalid(format!("{FORMAT_VERSION} must be from 1 to {NEWEST_FORMAT}"))),
    }
}

fn partition_field(field: &PartitionField, id: i64, names: &FieldNames) -> Result<Value> {
    let source_id = names.id(&field.column)?;
    let transform =
        if field.transform.is_empty() { "identity".to_owned() } else { field.transform.to_lowercase() };
    let has_width = |start: &str| {
        let width = transform.strip_prefix(start).and_then(|rest| rest.strip_suffix(']'));
        width.is_some_and(|width| width.parse::<i32>().is_ok_and(|width| width > 0))
    };
    // The names that Iceberg's own libraries give.
    let usual_name = match transform.as_str() {
        "identity" => field.column.clone(),
        "year" | "month" | "day" | "hour" => format!("{}_{transform}", field.column),
        _ if has_width("bucket[") => format!("{}_bucket", field.column),
        _ if has_width("truncate[") => format!("{}_trunc", field.column),
        _ => {
            return Err(Error::invalid(format!(
                "Iceberg has no partition transform {transform:?}; use year, month, day, hour, bucket[N] or truncate[N]"
            )));
        }
    };
    let name = if field.name.is_empty() { usual_name } else { field.name.clone() };
    Ok(json!({"source-id": source_id, "field-id": id, "name": name, "transform": transform}))
}
