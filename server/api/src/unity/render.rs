//! Tarn's model as Unity Catalog's JSON. Its clients refuse a word that their enums lack, so such a word is
//! replaced or left out.

use prost_types::Timestamp;
use serde_json::{Value, json};
use tarn_proto::{
    Asset, AssetKind, Catalog, Detail, ForeignKey, Function, ModelVersion, Properties, Schema, Table,
    TableReference,
    names::{AssetName, last_part},
    time,
};

use super::{
    names::{spell, spell_full, spell_path},
    types,
};

const FORMATS: [&str; 8] = ["DELTA", "ICEBERG", "CSV", "JSON", "AVRO", "PARQUET", "ORC", "TEXT"];
const DATA_ACCESS: [&str; 3] = ["CONTAINS_SQL", "READS_SQL_DATA", "NO_SQL"];
const VERSION_STATUSES: [&str; 3] = ["PENDING_REGISTRATION", "FAILED_REGISTRATION", "READY"];
/// Under which Spark records where a view's short names are looked up.
const VIEW_NAMESPACE: &str = "view.catalogAndNamespace";

fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn millis(time: Option<Timestamp>) -> Option<i64> {
    time.as_ref().map(time::to_millis)
}

fn one_of(words: &[&'static str], word: &str) -> Option<&'static str> {
    let word = word.replace(' ', "_");
    words.iter().copied().find(|known| known.eq_ignore_ascii_case(&word))
}

/// Its properties are how to reach its source, and stay in Tarn.
pub fn catalog(catalog: &Catalog) -> Value {
    let audit = catalog.audit.clone().unwrap_or_default();
    json!({
        "name": spell(&last_part(&catalog.name)),
        "id": catalog.id,
        "comment": given(&catalog.comment),
        "properties": {"provider": catalog.provider},
        "created_at": millis(audit.create_time),
        "updated_at": millis(audit.update_time),
    })
}

pub fn schema(catalog: &str, schema: &Schema) -> Value {
    let (catalog, name) = (spell(catalog), spell_path(&schema.path));
    json!({
        "name": name,
        "catalog_name": catalog,
        "full_name": format!("{catalog}.{name}"),
        "schema_id": given(&schema.native_id),
        "comment": given(&schema.comment),
        "owner": given(&schema.owner),
        "properties": schema.properties,
        "storage_location": given(&schema.storage_location),
        "created_at": millis(schema.create_time),
        "updated_at": millis(schema.update_time),
    })
}

/// `home` is the asset's catalog.
pub fn asset(home: &Catalog, asset: &Asset) -> Value {
    let mut shown = json!({
        "name": spell(&asset.short_name),
        "catalog_name": spell(&asset.catalog),
        "schema_name": spell_path(&asset.schema_path),
        "comment": given(&asset.comment),
        "owner": given(&asset.owner),
        "created_at": millis(asset.create_time),
        "updated_at": millis(asset.update_time),
    });
    let own = match asset.kind().family() {
        AssetKind::Table => table(home, asset, &asset.table().cloned().unwrap_or_default()),
        AssetKind::Function => function(asset),
        AssetKind::Model => model(asset),
        _ => volume(asset),
    };
    if let (Value::Object(shown), Value::Object(own)) = (&mut shown, own) {
        shown.extend(own);
    }
    shown
}

fn full_name(asset: &Asset) -> String {
    spell_full(&asset.catalog, &asset.schema_path, &asset.short_name)
}

/// Tarn's name for a catalog that a definition names. Only a source of many catalogs can mean another.
fn catalog_meant<'a>(home: &Catalog, asset: &'a Asset, named: &'a str) -> &'a str {
    let is_other = home.properties.get("remote-catalog").is_some_and(|own| own != named);
    if is_other && !named.is_empty() { named } else { &asset.catalog }
}

fn referred(home: &Catalog, asset: &Asset, table: &TableReference) -> String {
    let path = if table.schema_path.is_empty() { &asset.schema_path } else { &table.schema_path };
    spell_full(catalog_meant(home, asset, &table.catalog), path, &table.table)
}

fn table_type(asset: &Asset, table: &Table) -> &'static str {
    let word = table.table_type.as_str();
    if asset.kind() == AssetKind::View {
        one_of(&["MATERIALIZED_VIEW", "METRIC_VIEW"], word).unwrap_or("VIEW")
    } else if word == "MANAGED_TABLE" {
        "MANAGED"
    } else {
        one_of(&["MANAGED", "STREAMING_TABLE"], word).unwrap_or("EXTERNAL")
    }
}

/// A partition by a transform of a column is not one by the column.
fn columns(asset: &Asset, table: &Table) -> Vec<Value> {
    let by_value = || table.partitioning.iter().filter(|level| level.transform.is_empty());
    let columns = asset.columns.iter().enumerate().map(|(position, column)| {
        types::column(column, position, by_value().position(|level| level.column == column.name))
    });
    columns.collect()
}

/// In Databricks' shape: the open-source server has none.
fn constraints(home: &Catalog, asset: &Asset, table: &Table) -> Vec<Value> {
    let primary = json!({"primary_key_constraint": {
        "name": format!("{}_pk", asset.short_name),
        "child_columns": table.primary_key,
    }});
    // A key whose parent is hidden from the caller has none.
    let foreign = |key: &ForeignKey| {
        let parent = referred(home, asset, key.parent_table.as_ref()?);
        Some(json!({"foreign_key_constraint": {
            "name": key.name,
            "child_columns": key.columns,
            "parent_table": parent,
            "parent_columns": key.parent_columns,
        }}))
    };
    let primary = Some(primary).filter(|_| !table.primary_key.is_empty());
    primary.into_iter().chain(table.foreign_keys.iter().filter_map(foreign)).collect()
}

fn properties(home: &Catalog, asset: &Asset, table: &Table) -> Properties {
    let mut properties = asset.properties.clone();
    if let Some(view) = table.view.as_ref().filter(|view| !view.default_schema_path.is_empty()) {
        let catalog = spell(catalog_meant(home, asset, &view.default_catalog));
        let parts = [
            ("numParts", "2".to_owned()),
            ("part.0", catalog),
            ("part.1", spell_path(&view.default_schema_path)),
        ];
        properties.extend(parts.map(|(key, value)| (format!("{VIEW_NAMESPACE}.{key}"), value)));
    }
    properties
}

/// Without `full_name`, from which a client would infer that this is Databricks, and get each table again.
fn table(home: &Catalog, asset: &Asset, table: &Table) -> Value {
    let format = if table.data_source_format == "TEXTFILE" { "TEXT" } else { &table.data_source_format };
    let dependency =
        |base: &TableReference| json!({"table": {"table_full_name": referred(home, asset, base)}});
    let dependencies = table.view.as_ref().map(|view| {
        let dependencies: Vec<Value> = view.dependencies.iter().map(dependency).collect();
        json!({"dependencies": dependencies})
    });
    let columns = if asset.columns_omitted { None } else { Some(columns(asset, table)) };
    json!({
        "table_id": given(&asset.native_id),
        "table_type": table_type(asset, table),
        "data_source_format": one_of(&FORMATS, format),
        "storage_location": given(&asset.storage_location),
        "columns": columns,
        "properties": properties(home, asset, table),
        "table_constraints": constraints(home, asset, table),
        "view_definition": table.view.as_ref().and_then(|view| given(&view.sql)),
        "view_dependencies": dependencies,
    })
}

fn volume(asset: &Asset) -> Value {
    let is_external = match &asset.detail {
        Some(Detail::Fileset(fileset)) => fileset.external,
        Some(Detail::Volume(volume)) => volume.volume_type != "MANAGED",
        _ => true,
    };
    let volume_type = if is_external { "EXTERNAL" } else { "MANAGED" };
    json!({
        "full_name": full_name(asset),
        "volume_id": given(&asset.native_id),
        "volume_type": volume_type,
        "storage_location": given(&asset.storage_location),
    })
}

/// Its first signature: Unity Catalog has no overloads.
fn function(asset: &Asset) -> Value {
    let function = match &asset.detail {
        Some(Detail::Function(function)) => function.clone(),
        _ => Function::default(),
    };
    let parameters = function.parameters.iter().enumerate();
    let parameters: Vec<Value> = parameters.map(|(position, it)| types::parameter(it, position)).collect();
    let is_sql = function.routine_body == "SQL";
    let routine_body = if is_sql { "SQL" } else { "EXTERNAL" };
    json!({
        "full_name": full_name(asset),
        "function_id": given(&asset.native_id),
        "specific_name": spell(&asset.short_name),
        "input_params": {"parameters": parameters},
        "data_type": given(&function.return_type).map(types::family_of_text),
        "full_data_type": given(&function.return_type),
        "routine_body": routine_body,
        "routine_definition": given(&function.definition),
        "external_language": given(&function.language).filter(|_| !is_sql),
        "is_deterministic": function.deterministic,
        "sql_data_access": one_of(&DATA_ACCESS, &function.sql_data_access),
        "properties": json!(asset.properties).to_string(),
    })
}

fn model(asset: &Asset) -> Value {
    json!({
        "full_name": full_name(asset),
        "id": given(&asset.native_id),
        "storage_location": given(&asset.storage_location),
    })
}

pub fn model_version(model: &AssetName, version: &ModelVersion) -> Value {
    let alias = |name: &String| json!({"alias_name": name, "version_num": version.version});
    let aliases: Vec<Value> = version.aliases.iter().map(alias).collect();
    json!({
        "model_name": spell(&model.name),
        "catalog_name": spell(&model.schema.catalog.catalog),
        "schema_name": spell_path(&model.schema.path),
        "version": version.version,
        "source": given(&version.uri),
        "storage_location": given(&version.uri),
        "status": one_of(&VERSION_STATUSES, &version.status).unwrap_or("MODEL_VERSION_STATUS_UNKNOWN"),
        "comment": given(&version.comment),
        "aliases": aliases,
        "created_at": millis(version.create_time),
    })
}
