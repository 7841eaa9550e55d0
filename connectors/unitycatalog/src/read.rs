//! From the server's JSON to Tarn's model.

use std::collections::BTreeMap;

use serde::de::{DeserializeOwned, IgnoredAny};
use tarn_connector::{
    Error, Page, Result,
    spark_types::{self, Flavor},
};
use tarn_http::Reply;
use tarn_proto::{
    Asset, AssetKind, Column, Detail, ForeignKey, Function, FunctionParameter, Model, ModelVersion,
    PartitionField, Properties, Schema, Table, TableReference, ViewDefinition, Volume, names, time,
};

use crate::wire;

/// `key` is where the reply holds its list.
pub fn page<T: DeserializeOwned>(reply: &Reply, key: &str) -> Result<Page<T>> {
    let listed: wire::Listed<T> = reply.json()?;
    if let Some(code) = listed.error_code {
        let code = reply.redact(&code.to_string());
        return Err(Error::from_source(format!("the source sent error {code} in place of a list")));
    }
    let items = listed.items.unwrap_or_default();
    if items.is_empty() {
        // Databricks' empty list is `{}`. Any other object is some other answer, and must remove nothing.
        let sent: BTreeMap<String, IgnoredAny> = reply.json()?;
        if !sent.is_empty() && !sent.contains_key(key) && !sent.contains_key("next_page_token") {
            return Err(Error::from_source(format!("the source's reply is not a list: it has no `{key}`")));
        }
    }
    Ok(Page { items, next: listed.next_page_token.filter(|token| !token.is_empty()) })
}

fn properties(sent: wire::Properties) -> Properties {
    sent.into_iter().flatten().filter_map(|(key, value)| Some((key, value?))).collect()
}

/// A catalog, volume or model.
pub fn securable(kind: AssetKind, sent: wire::Securable) -> Asset {
    Asset {
        native_id: sent.volume_id.or(sent.id).unwrap_or_default(),
        comment: sent.comment.unwrap_or_default(),
        owner: sent.owner.unwrap_or_default(),
        properties: properties(sent.properties),
        storage_location: sent.storage_location.unwrap_or_default(),
        create_time: sent.created_at.and_then(time::reported),
        update_time: sent.updated_at.and_then(time::reported),
        detail: match kind {
            AssetKind::Volume => {
                Some(Detail::Volume(Volume { volume_type: sent.volume_type.unwrap_or_default() }))
            }
            AssetKind::Model => Some(Detail::Model(Model::default())),
            _ => None,
        },
        ..Asset::new(kind, sent.name)
    }
}

pub fn schema(sent: wire::Securable) -> Schema {
    Schema {
        path: vec![sent.name],
        native_id: sent.schema_id.unwrap_or_default(),
        comment: sent.comment.unwrap_or_default(),
        owner: sent.owner.unwrap_or_default(),
        properties: properties(sent.properties),
        storage_location: sent.storage_location.unwrap_or_default(),
        create_time: sent.created_at.and_then(time::reported),
        update_time: sent.updated_at.and_then(time::reported),
        ..Schema::default()
    }
}

pub fn table(sent: wire::Table) -> Asset {
    let table_type = sent.table_type.unwrap_or_default();
    let kind = if table_type.ends_with("VIEW") { AssetKind::View } else { AssetKind::Table };
    let mut table =
        Table { data_source_format: sent.data_source_format.unwrap_or_default(), ..Table::default() };
    let properties = properties(sent.properties);

    if kind == AssetKind::View {
        let dependencies = sent.view_dependencies.and_then(|list| list.dependencies).unwrap_or_default();
        let dependencies =
            dependencies.into_iter().filter_map(|dependency| dependency.table?.table_full_name);
        // Spark records where short names were looked up when the view was made.
        let namespace =
            |part: usize| properties.get(&format!("view.catalogAndNamespace.part.{part}")).cloned();
        let (default_catalog, default_schema) = namespace(0).zip(namespace(1)).unzip();
        table.view = Some(ViewDefinition {
            sql: sent.view_definition.unwrap_or_default(),
            dialect: if table_type == "METRIC_VIEW" { "yaml" } else { "spark" }.into(),
            default_catalog: default_catalog.unwrap_or_default(),
            default_schema_path: default_schema.into_iter().collect(),
            dependencies: dependencies.map(reference).collect(),
        });
    }
    table.table_type = table_type;

    for constraint in sent.table_constraints.into_iter().flatten() {
        if let Some(key) = constraint.primary_key_constraint {
            table.primary_key = key.child_columns.unwrap_or_default();
        }
        table.foreign_keys.extend(constraint.foreign_key_constraint.map(|key| ForeignKey {
            name: key.name.unwrap_or_default(),
            columns: key.child_columns.unwrap_or_default(),
            parent_table: key.parent_table.map(reference),
            parent_columns: key.parent_columns.unwrap_or_default(),
        }));
    }

    let columns_omitted = sent.columns.is_none();
    let columns = in_position_order(sent.columns);
    table.partitioning = partitioning(&columns);
    let mut warnings = Vec::new();
    Asset {
        native_id: sent.table_id.unwrap_or_default(),
        comment: sent.comment.unwrap_or_default(),
        owner: sent.owner.unwrap_or_default(),
        properties,
        storage_location: sent.storage_location.unwrap_or_default(),
        create_time: sent.created_at.and_then(time::reported),
        update_time: sent.updated_at.and_then(time::reported),
        columns: columns.into_iter().map(|sent| column(sent, &mut warnings)).collect(),
        columns_omitted,
        warnings,
        detail: Some(Detail::Table(table)),
        ..Asset::new(kind, sent.name)
    }
}

fn reference(full_name: String) -> TableReference {
    TableReference::from_parts(names::parse_full_name(&full_name).unwrap_or_else(|_| vec![full_name]))
}

fn in_position_order(columns: Option<Vec<wire::Column>>) -> Vec<wire::Column> {
    let mut columns = columns.unwrap_or_default();
    columns.sort_by_key(|column| column.position);
    columns
}

fn partitioning(columns: &[wire::Column]) -> Vec<PartitionField> {
    let mut partitioned: Vec<_> = columns.iter().filter(|column| column.partition_index >= Some(0)).collect();
    partitioned.sort_by_key(|column| column.partition_index);
    partitioned
        .iter()
        .map(|column| PartitionField { column: column.name.clone(), ..Default::default() })
        .collect()
}

fn column(sent: wire::Column, warnings: &mut Vec<String>) -> Column {
    let type_name = sent.type_name.unwrap_or_default();
    let data_type = sent.type_text.unwrap_or_else(|| type_name.to_lowercase());
    let mut column = spark_types::column(sent.name, data_type, Flavor::Spark, warnings);
    column.type_name = type_name;
    column.nullable = sent.nullable.unwrap_or(true);
    column.comment = sent.comment.unwrap_or_default();
    column
}

pub fn function(sent: wire::Function) -> Asset {
    let parameters = in_position_order(sent.input_params.and_then(|list| list.parameters));
    let parameters = parameters.into_iter().map(|parameter| FunctionParameter {
        name: parameter.name,
        data_type: parameter.type_text.or(parameter.type_name).unwrap_or_default(),
        comment: parameter.comment.unwrap_or_default(),
    });
    let routine_body = sent.routine_body.unwrap_or_default();
    let function = Function {
        parameters: parameters.collect(),
        return_type: sent
            .full_data_type
            .filter(|text| !text.is_empty())
            .or(sent.data_type)
            .unwrap_or_default(),
        language: if routine_body == "EXTERNAL" {
            sent.external_language.unwrap_or_default()
        } else {
            "SQL".into()
        },
        routine_body,
        definition: sent.routine_definition.unwrap_or_default(),
        deterministic: sent.is_deterministic,
        sql_data_access: sent.sql_data_access.unwrap_or_default(),
        overloads: Vec::new(),
    };
    Asset {
        native_id: sent.function_id.unwrap_or_default(),
        comment: sent.comment.unwrap_or_default(),
        owner: sent.owner.unwrap_or_default(),
        create_time: sent.created_at.and_then(time::reported),
        update_time: sent.updated_at.and_then(time::reported),
        detail: Some(Detail::Function(function)),
        ..Asset::new(AssetKind::Function, sent.name)
    }
}

pub fn model_version(sent: wire::ModelVersion) -> ModelVersion {
    ModelVersion {
        version: sent.version,
        uri: sent.storage_location.or(sent.source).unwrap_or_default(),
        aliases: sent.aliases.into_iter().flatten().filter_map(|alias| alias.alias_name).collect(),
        comment: sent.comment.unwrap_or_default(),
        status: sent.status.unwrap_or_default(),
        create_time: sent.created_at.and_then(time::reported),
        ..ModelVersion::default()
    }
}
