//! Builds CREATE TABLE.

use tarn_connector::{Error, Result};
use tarn_proto::{Asset, ForeignKey};

use crate::{COLLATION, ENGINE, NEXT_AUTO_INCREMENT, definition::Definition, quote};

pub fn table(schema: &str, name: &str, asset: &Asset) -> Result<String> {
    let table = asset.table().cloned().unwrap_or_default();
    let cannot_keep = [
        (!asset.storage_location.is_empty(), "a location"),
        (!asset.owner.is_empty(), "an owner"),
        (!table.data_source_format.is_empty(), "a format; use the property `engine`"),
        (!table.partitioning.is_empty(), "partitioning, which needs a list of partitions"),
        (
            !matches!(table.table_type.to_uppercase().as_str(), "" | "BASE TABLE" | "TABLE" | "MANAGED"),
            "that table type",
        ),
        (asset.columns.is_empty(), "no columns"),
    ];
    if let Some((_, what)) = cannot_keep.iter().find(|(is_asked, _)| *is_asked) {
        return Err(Error::invalid(format!("a MySQL table cannot be created with {what}")));
    }

    let mut entries = Vec::new();
    for column in &asset.columns {
        let is_key = table.primary_key.iter().any(|key| key.to_lowercase() == column.name.to_lowercase());
        entries.push(format!(
            "{} {}",
            quote::identifier(&column.name),
            Definition::new(column, is_key)?.sql()
        ));
    }
    if !table.primary_key.is_empty() {
        entries.push(format!("PRIMARY KEY ({})", column_list(&table.primary_key)));
    }
    for key in &table.foreign_keys {
        entries.push(foreign_key(schema, key)?);
    }
    let mut sql = format!("CREATE TABLE {} ({})", quote::qualified(schema, name), entries.join(", "));
    for (key, value) in &asset.properties {
        sql += &option(key, value)?;
    }
    Ok(format!("{sql} COMMENT = {}", quote::comment(&asset.comment)?))
}

fn column_list(names: &[String]) -> String {
    names.iter().map(|name| quote::identifier(name)).collect::<Vec<_>>().join(", ")
}

fn foreign_key(own_schema: &str, key: &ForeignKey) -> Result<String> {
    let parent =
        key.parent_table.as_ref().filter(|parent| parent.catalog.is_empty() && parent.schema_path.len() <= 1);
    let Some(parent) =
        parent.filter(|_| !key.columns.is_empty() && key.columns.len() == key.parent_columns.len())
    else {
        return Err(Error::invalid(
            "a foreign key needs a parent table in the same catalog, and a parent column for each of its own",
        ));
    };
    let name = if key.name.is_empty() {
        String::new()
    } else {
        format!("CONSTRAINT {} ", quote::identifier(&key.name))
    };
    Ok(format!(
        "{name}FOREIGN KEY ({}) REFERENCES {} ({})",
        column_list(&key.columns),
        quote::qualified(parent.schema_path.first().map_or(own_schema, String::as_str), &parent.table),
        column_list(&key.parent_columns),
    ))
}

fn option(key: &str, value: &str) -> Result<String> {
    match key {
        ENGINE => Ok(format!(" ENGINE = {}", quote::identifier(value))),
        COLLATION => Ok(format!(" COLLATE = {}", quote::identifier(value))),
        NEXT_AUTO_INCREMENT => match value.parse::<u64>() {
            Ok(next) => Ok(format!(" AUTO_INCREMENT = {next}")),
            Err(_) => Err(Error::invalid(format!("property `{key}` must be a whole number"))),
        },
        _ => Err(Error::invalid(format!(
            "a MySQL table cannot keep property {key:?}; it has `{ENGINE}`, `{COLLATION}` and `{NEXT_AUTO_INCREMENT}`"
        ))),
    }
}
