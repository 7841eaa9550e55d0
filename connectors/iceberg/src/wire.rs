//! The protocol's JSON. A load's `config` and `storage-credentials` hold secrets, and are never read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};
use tarn_connector::AssetRef;

pub type Properties = Option<BTreeMap<String, Option<String>>>;

/// How a body names a table or view.
pub fn identifier(at: &AssetRef) -> Value {
    json!({"namespace": at.schema.path, "name": at.name})
}

#[derive(Deserialize)]
pub struct Failure {
    pub error: Fault,
}

#[derive(Deserialize)]
pub struct Fault {
    #[serde(rename = "type")]
    pub name: Option<String>,
    pub message: Option<String>,
}

#[derive(Deserialize)]
pub struct Config {
    #[serde(default)]
    pub defaults: Value,
    #[serde(default)]
    pub overrides: Value,
    pub endpoints: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Listed<T> {
    #[serde(rename = "namespaces", alias = "identifiers")]
    pub items: Option<Vec<T>>,
    pub next_page_token: Option<String>,
    pub error: Option<Value>,
}

#[derive(Deserialize)]
pub struct Identifier {
    pub name: String,
}

#[derive(Deserialize)]
pub struct Namespace {
    pub properties: Properties,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Loaded<T> {
    pub metadata_location: Option<String>,
    pub metadata: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Table {
    pub format_version: u32,
    pub table_uuid: Option<String>,
    pub location: Option<String>,
    pub last_updated_ms: Option<i64>,
    pub last_column_id: Option<i64>,
    pub properties: Properties,
    pub schemas: Option<Vec<Schema>>,
    pub current_schema_id: Option<i32>,
    /// Format 1 may have only this.
    pub schema: Option<Schema>,
    pub partition_specs: Option<Vec<PartitionSpec>>,
    pub default_spec_id: Option<i32>,
    /// Format 1 may have only this.
    pub partition_spec: Option<Vec<Derived>>,
    pub sort_orders: Option<Vec<SortOrder>>,
    pub default_sort_order_id: Option<i32>,
    pub current_snapshot_id: Option<i64>,
    pub snapshots: Option<Vec<Snapshot>>,
}

impl Table {
    pub fn current_schema(&self) -> Option<&Schema> {
        let mut schemas = self.schemas.iter().flatten();
        schemas.find(|schema| Some(schema.schema_id) == self.current_schema_id).or(self.schema.as_ref())
    }

    /// Without the `void` fields that stand for removed ones in format 1.
    pub fn partition_fields(&self) -> Vec<&Derived> {
        let current =
            self.partition_specs.iter().flatten().find(|spec| Some(spec.spec_id) == self.default_spec_id);
        let fields = current.map_or(&self.partition_spec, |spec| &spec.fields);
        fields.iter().flatten().filter(|field| field.transform != "void").collect()
    }

    pub fn sort_fields(&self) -> Vec<&Derived> {
        let orders = self.sort_orders.iter().flatten();
        let current = orders.filter(|order| Some(order.order_id) == self.default_sort_order_id);
        current.flat_map(|order| order.fields.iter().flatten()).collect()
    }

    pub fn current_snapshot(&self) -> Option<i64> {
        self.current_snapshot_id.filter(|id| *id != -1)
    }
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Schema {
    #[serde(default)]
    pub schema_id: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identifier_field_ids: Option<Vec<i64>>,
    pub fields: Vec<Field>,
}

impl Schema {
    pub fn key_ids(&self) -> &[i64] {
        self.identifier_field_ids.as_deref().unwrap_or_default()
    }
}

/// A top-level column. Its type stays text until it is needed, so that one that is too deep to parse
/// does not cost the table, and one that is unknown is written back as it came.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Field {
    pub id: i64,
    pub name: String,
    #[serde(default)]
    pub required: bool,
    #[serde(rename = "type")]
    pub field_type: Box<RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doc: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub initial_default: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub write_default: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct PartitionSpec {
    #[serde(default)]
    pub spec_id: i32,
    pub fields: Option<Vec<Derived>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct SortOrder {
    #[serde(default)]
    pub order_id: i32,
    pub fields: Option<Vec<Derived>>,
}

/// A partition or sort field: a transform of columns.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Derived {
    pub name: Option<String>,
    pub transform: String,
    pub source_id: Option<i64>,
    /// Format 3 allows several.
    pub source_ids: Option<Vec<i64>>,
}

impl Derived {
    pub fn sources(&self) -> &[i64] {
        self.source_ids.as_deref().unwrap_or(self.source_id.as_slice())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Snapshot {
    pub snapshot_id: i64,
    pub parent_snapshot_id: Option<i64>,
    pub timestamp_ms: Option<i64>,
    pub summary: Option<Summary>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Summary {
    pub operation: Option<String>,
    pub total_records: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct View {
    pub view_uuid: Option<String>,
    pub location: Option<String>,
    pub properties: Properties,
    pub current_version_id: i32,
    pub versions: Vec<ViewVersion>,
    pub schemas: Option<Vec<Schema>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct ViewVersion {
    pub version_id: i32,
    pub schema_id: i32,
    pub timestamp_ms: Option<i64>,
    pub representations: Option<Vec<Representation>>,
    pub default_catalog: Option<String>,
    pub default_namespace: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub struct Representation {
    pub sql: Option<String>,
    pub dialect: Option<String>,
}
