//! An asset's facts under the keys that `tarn export` writes and that ingestion tags can name.

use prost_types::Timestamp;
use serde_json::{Map, Value, json};

use crate::{Asset, AssetKind, Column, Detail, Function, Table, TableReference, names, time};

/// A JSON object that leaves out what the source did not say.
#[derive(Default)]
struct Facts(Map<String, Value>);

impl Facts {
    fn set(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        let value = value.into();
        let is_absent = match &value {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(entries) => entries.is_empty(),
            Value::Bool(_) | Value::Number(_) => false,
        };
        if !is_absent {
            self.0.insert(key.to_owned(), value);
        }
        self
    }

    fn text(&mut self, key: &str, value: &str) -> &mut Self {
        self.set(key, value)
    }

    fn time(&mut self, key: &str, value: Option<Timestamp>) -> &mut Self {
        self.set(key, value.as_ref().map(time::rfc3339))
    }
}

pub fn of_asset(asset: &Asset) -> Map<String, Value> {
    let noun = asset.kind().family().word();
    let mut facts = Facts::default();
    if AssetKind::IN_SCHEMA.contains(&asset.kind()) {
        let schema = match asset.schema_path.as_slice() {
            [level] => level.clone(),
            levels => names::full_name(levels),
        };
        facts.text("catalog", &asset.catalog).set("schema", schema);
    }
    facts.text(&format!("{noun}_name"), &asset.short_name).text(&format!("{noun}_id"), &asset.native_id);
    match &asset.detail {
        Some(Detail::Table(table)) => add_table(&mut facts, asset, table),
        Some(Detail::Function(function)) => add_function(&mut facts, function),
        Some(Detail::Volume(volume)) => _ = facts.text("volume_type", &volume.volume_type),
        Some(Detail::Bucket(bucket)) => _ = facts.text("region", &bucket.region),
        Some(Detail::Fileset(fileset)) => {
            facts.text("fileset_type", if fileset.external { "EXTERNAL" } else { "MANAGED" });
        }
        Some(Detail::Topic(topic)) => {
            facts
                .set("partition_count", topic.partition_count)
                .set("replication_factor", topic.replication_factor)
                .set("key_format", topic.key_schema.as_ref().map(|schema| schema.format.clone()))
                .set("value_format", topic.value_schema.as_ref().map(|schema| schema.format.clone()));
        }
        Some(Detail::Model(model)) => {
            facts
                .set("version_count", model.versions.len())
                .set("latest_version", model.versions.keys().next_back().copied())
                .set("versions", json!(model.versions));
        }
        Some(Detail::CatalogSummary(summary)) => {
            facts.set("schema_count", summary.schema_count).set("table_count", summary.table_count);
        }
        None => {}
    }
    facts
        .text("storage_location", &asset.storage_location)
        .text("comment", &asset.comment)
        .text("owner", &asset.owner)
        .set("properties", json!(asset.properties))
        .time("created_at", asset.create_time)
        .time("updated_at", asset.update_time);
    facts.0
}

fn add_table(facts: &mut Facts, asset: &Asset, table: &Table) {
    let foreign_keys = table.foreign_keys.iter().map(|key| {
        let parent = key.parent_table.clone().map(|parent| qualified(parent, asset).to_string());
        json!({"columns": key.columns, "parent_table": parent, "parent_columns": key.parent_columns})
    });
    facts
        .text("table_type", &table.table_type)
        .text("data_source_format", &table.data_source_format)
        .set(
            "partition_columns",
            Value::from_iter(table.partitioning.iter().map(|field| field.column.clone())),
        )
        .set("primary_key", table.primary_key.clone())
        .set("foreign_keys", Value::from_iter(foreign_keys))
        .set("view_definition", table.view.as_ref().map(|view| view.sql.clone()));
}

fn qualified(mut reference: TableReference, from: &Asset) -> TableReference {
    if reference.catalog.is_empty() {
        reference.catalog.clone_from(&from.catalog);
    }
    if reference.schema_path.is_empty() {
        reference.schema_path.clone_from(&from.schema_path);
    }
    reference
}

fn add_function(facts: &mut Facts, function: &Function) {
    let parameters =
        function.parameters.iter().map(|it| format!("{} {}", it.name, it.data_type).trim().to_owned());
    facts
        .set("parameters", Value::from_iter(parameters))
        .text("return_type", &function.return_type)
        .text("routine_body", &function.routine_body)
        .text("routine_definition", &function.definition)
        .text("language", &function.language)
        .set("is_deterministic", function.deterministic)
        .text("sql_data_access", &function.sql_data_access);
}

pub fn of_column(column: &Column) -> Map<String, Value> {
    let mut facts = Facts::default();
    facts
        .text("column_name", &column.name)
        .set("column_id", Some(column.id).filter(|id| *id > 0))
        .text("data_type", &column.data_type)
        .text("type_name", &column.type_name)
        .set("is_nullable", column.nullable)
        .set("is_primary_key", column.primary_key)
        .set("partition_index", column.partition_index)
        .text("description", &column.comment);
    facts.0
}
