//! From Tarn's model to the bodies of create requests.

use serde_json::{Value, json};
use tarn_connector::{
    AssetRef, Error, Result, SchemaRef,
    spark_json::{field_json, type_name},
    spark_types::{self, Flavor},
};
use tarn_proto::{Asset, Column, Detail, NestedField, Schema, Table};

fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn without_nulls(mut body: Value) -> Value {
    if let Value::Object(fields) = &mut body {
        fields.retain(|_, value| !value.is_null());
    }
    body
}

/// The type that was asked for, or else what the location implies.
fn managed_or_external(asked: &str, asset: &Asset) -> String {
    given(asked)
        .unwrap_or(if asset.storage_location.is_empty() { "MANAGED" } else { "EXTERNAL" })
        .to_uppercase()
}

pub fn schema(at: &SchemaRef, schema: &Schema) -> Value {
    without_nulls(json!({
        "name": at.name(),
        "catalog_name": at.catalog.remote_name,
        "comment": given(&schema.comment),
        "properties": schema.properties,
        "storage_root": given(&schema.storage_location),
    }))
}

pub fn volume(at: &AssetRef, asset: &Asset) -> Result<Value> {
    if !asset.properties.is_empty() {
        return Err(Error::invalid("a volume in Unity Catalog has no properties"));
    }
    let asked =
        if let Some(Detail::Volume(volume)) = &asset.detail { volume.volume_type.as_str() } else { "" };
    Ok(without_nulls(json!({
        "name": at.name,
        "catalog_name": at.schema.catalog.remote_name,
        "schema_name": at.schema.name(),
        "volume_type": managed_or_external(asked, asset),
        "comment": given(&asset.comment),
        "storage_location": given(&asset.storage_location),
    })))
}

pub fn table(at: &AssetRef, asset: &Asset) -> Result<Value> {
    let table = asset.table().cloned().unwrap_or_default();
    if !table.primary_key.is_empty() || !table.foreign_keys.is_empty() {
        return Err(Error::invalid("Unity Catalog's API cannot create a table with keys"));
    }
    if table.partitioning.iter().any(|field| !field.transform.is_empty()) {
        return Err(Error::invalid("Unity Catalog partitions by columns only, without a transform"));
    }
    let columns = asset.columns.iter().enumerate().map(|(position, it)| column(it, position, &table));
    Ok(without_nulls(json!({
        "name": at.name,
        "catalog_name": at.schema.catalog.remote_name,
        "schema_name": at.schema.name(),
        "table_type": managed_or_external(&table.table_type, asset),
        "data_source_format": given(&table.data_source_format).unwrap_or("DELTA").to_uppercase(),
        "columns": columns.collect::<Result<Vec<_>>>()?,
        "storage_location": given(&asset.storage_location),
        "comment": given(&asset.comment),
        "properties": asset.properties,
    })))
}

fn column(column: &Column, position: usize, table: &Table) -> Result<Value> {
    if column.auto_increment {
        return Err(Error::invalid(format!(
            "column {}: Unity Catalog's API has no auto-increment",
            column.name
        )));
    }
    let (text, parsed) = spark_types::spell(column, Flavor::Spark)?;
    let field = NestedField {
        comment: column.comment.clone(),
        ..NestedField::new(&column.name, parsed.clone(), column.nullable)
    };
    Ok(without_nulls(json!({
        "name": column.name,
        "type_text": text,
        "type_json": field_json(&field)?.to_string(),
        "type_name": type_name(&parsed).ok_or_else(|| Error::invalid(format!("column {}: Unity Catalog has no type {text}", column.name)))?,
        "type_precision": parsed.precision,
        "type_scale": parsed.scale,
        "position": position,
        "comment": given(&column.comment),
        "nullable": column.nullable,
        "partition_index": table.partitioning.iter().position(|field| field.column == column.name),
    })))
}
