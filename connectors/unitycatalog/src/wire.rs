//! The JSON that servers send. The open-source one writes nulls and Databricks leaves keys out, so
//! everything but a name is optional, and enums are plain text since both keep adding values.

use std::collections::BTreeMap;

use serde::{Deserialize, de::IgnoredAny};

pub type Properties = Option<BTreeMap<String, Option<String>>>;

#[derive(Deserialize)]
pub struct Listed<T> {
    #[serde(
        alias = "catalogs",
        alias = "schemas",
        alias = "tables",
        alias = "volumes",
        alias = "functions",
        alias = "registered_models",
        alias = "model_versions"
    )]
    pub items: Option<Vec<T>>,
    pub next_page_token: Option<String>,
    /// Some gateways report a failure with status 200, which must not read as an empty list.
    #[serde(alias = "error")]
    pub error_code: Option<serde_json::Value>,
}

pub type TablePage = Listed<Table>;

/// A catalog, schema, volume or registered model.
#[derive(Deserialize)]
pub struct Securable {
    pub name: String,
    pub id: Option<String>,
    pub schema_id: Option<String>,
    pub volume_id: Option<String>,
    pub volume_type: Option<String>,
    pub comment: Option<String>,
    pub owner: Option<String>,
    pub properties: Properties,
    pub storage_location: Option<String>,
    pub created_at: Option<i64>,
    pub updated_at: Option<i64>,
}

#[derive(Deserialize)]
pub struct Table {
    pub name: String,
    pub table_id: Option<String>,
    pub table_type: Option<String>,
    pub data_source_format: Option<String>,
    pub columns: Option<Vec<Column>>,
    pub storage_location: Option<String>,
    pub comment: Option<String>,
    pub owner: Option<String>,
    pub properties: Properties,
    pub created_at: Option<i64>,
    pub updated_at: Option<i64>,
    pub view_definition: Option<String>,
    pub view_dependencies: Option<Dependencies>,
    pub table_constraints: Option<Vec<Constraint>>,
    // Only Databricks sends these three.
    pub metastore_id: Option<IgnoredAny>,
    pub full_name: Option<IgnoredAny>,
    pub securable_type: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Column {
    pub name: String,
    pub type_text: Option<String>,
    pub type_name: Option<String>,
    pub position: Option<i32>,
    pub comment: Option<String>,
    pub nullable: Option<bool>,
    pub partition_index: Option<i32>,
}

#[derive(Deserialize)]
pub struct Dependencies {
    pub dependencies: Option<Vec<Dependency>>,
}

#[derive(Deserialize)]
pub struct Dependency {
    pub table: Option<TableDependency>,
}

#[derive(Deserialize)]
pub struct TableDependency {
    pub table_full_name: Option<String>,
}

#[derive(Deserialize)]
pub struct Constraint {
    pub primary_key_constraint: Option<Key>,
    pub foreign_key_constraint: Option<Key>,
}

#[derive(Deserialize)]
pub struct Key {
    pub name: Option<String>,
    pub child_columns: Option<Vec<String>>,
    pub parent_table: Option<String>,
    pub parent_columns: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct Function {
    pub name: String,
    pub function_id: Option<String>,
    pub input_params: Option<Parameters>,
    pub data_type: Option<String>,
    pub full_data_type: Option<String>,
    pub routine_body: Option<String>,
    pub routine_definition: Option<String>,
    pub external_language: Option<String>,
    pub is_deterministic: Option<bool>,
    pub sql_data_access: Option<String>,
    pub comment: Option<String>,
    pub owner: Option<String>,
    pub created_at: Option<i64>,
    pub updated_at: Option<i64>,
}

#[derive(Deserialize)]
pub struct Parameters {
    pub parameters: Option<Vec<Column>>,
}

#[derive(Deserialize)]
pub struct ModelVersion {
    pub version: i64,
    pub status: Option<String>,
    pub source: Option<String>,
    pub storage_location: Option<String>,
    pub comment: Option<String>,
    pub aliases: Option<Vec<Alias>>,
    pub created_at: Option<i64>,
}

#[derive(Deserialize)]
pub struct Alias {
    pub alias_name: Option<String>,
}
