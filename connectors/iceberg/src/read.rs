//! From the server's JSON to Tarn's model.

use tarn_proto::{
    Asset, AssetKind, Detail, IcebergSnapshot, IcebergTable, PartitionField, Properties, Schema, Table,
    ViewDefinition, time,
};

use crate::{
    COMMENT, LOCATION, OWNER,
    types::{self, FieldNames},
    wire,
};

const MOST_SNAPSHOTS: usize = 100;

fn properties(sent: wire::Properties) -> Properties {
    sent.into_iter().flatten().filter_map(|(key, value)| Some((key, value?))).collect()
}

pub fn namespace(path: &[String], sent: wire::Namespace) -> Schema {
    let mut properties = properties(sent.properties);
    Schema {
        path: path.to_vec(),
        comment: properties.remove(COMMENT).unwrap_or_default(),
        owner: properties.get(OWNER).cloned().unwrap_or_default(),
        storage_location: properties.get(LOCATION).cloned().unwrap_or_default(),
        properties,
        ..Schema::default()
    }
}

/// What tables and views have in common.
fn asset(kind: AssetKind, name: &str, sent: wire::Properties, schema: Option<&wire::Schema>) -> Asset {
    let mut asset = Asset { properties: properties(sent), ..Asset::new(kind, name) };
    asset.comment = asset.properties.remove(COMMENT).unwrap_or_default();
    asset.owner = asset.properties.get(OWNER).cloned().unwrap_or_default();
    match schema {
        Some(schema) => asset.columns = types::columns(schema, &mut asset.warnings),
        None => {
            asset.columns_omitted = true;
            asset.warnings.push("the metadata lacks its current schema".into());
        }
    }
    asset
}

pub fn table(name: &str, loaded: wire::Loaded<wire::Table>) -> Asset {
    let mut sent = loaded.metadata;
    let (properties, snapshots) = (sent.properties.take(), sent.snapshots.take());
    let schema = sent.current_schema();
    let asset = asset(AssetKind::Table, name, properties, schema);
    let names = FieldNames::of(&asset.columns);
    let key_ids = schema.map(wire::Schema::key_ids).unwrap_or_default();
    let table = Table {
        table_type: "TABLE".into(),
        data_source_format: "ICEBERG".into(),
        partitioning: sent
            .partition_fields()
            .into_iter()
            .map(|field| partition_field(field, &names))
            .collect(),
        primary_key: key_ids.iter().filter_map(|id| names.name(*id)).map(String::from).collect(),
        iceberg: Some(IcebergTable {
            format_version: sent.format_version,
            metadata_location: loaded.metadata_location.unwrap_or_default(),
            current_snapshot_id: sent.current_snapshot(),
            current_schema_id: schema.map_or(0, |schema| schema.schema_id),
            snapshots: newest_snapshots(snapshots.unwrap_or_default()),
        }),
        ..Table::default()
    };
    Asset {
        native_id: sent.table_uuid.unwrap_or_default(),
        storage_location: sent.location.unwrap_or_default(),
        update_time: sent.last_updated_ms.and_then(time::reported),
        detail: Some(Detail::Table(table)),
        ..asset
    }
}

fn partition_field(sent: &wire::Derived, names: &FieldNames) -> PartitionField {
    let sources: Vec<&str> = sent.sources().iter().filter_map(|id| names.name(*id)).collect();
    PartitionField {
        column: sources.join(", "),
        transform: if sent.transform == "identity" { String::new() } else { sent.transform.clone() },
        name: sent.name.clone().unwrap_or_default(),
    }
}

fn newest_snapshots(mut sent: Vec<wire::Snapshot>) -> Vec<IcebergSnapshot> {
    sent.sort_by_key(|snapshot| snapshot.timestamp_ms);
    let older = sent.len().saturating_sub(MOST_SNAPSHOTS);
    sent.into_iter().skip(older).map(snapshot).collect()
}

fn snapshot(sent: wire::Snapshot) -> IcebergSnapshot {
    let (operation, records) = sent.summary.map(|it| (it.operation, it.total_records)).unwrap_or_default();
    IcebergSnapshot {
        id: sent.snapshot_id,
        parent_id: sent.parent_snapshot_id,
        commit_time: sent.timestamp_ms.and_then(time::reported),
        operation: operation.unwrap_or_default(),
        total_records: records.and_then(|count| count.parse().ok()),
    }
}

pub fn view(name: &str, sent: wire::View) -> Asset {
    let version = sent.versions.iter().find(|version| version.version_id == sent.current_version_id);
    let schema_id = version.map(|version| version.schema_id);
    let schema = sent.schemas.iter().flatten().find(|schema| Some(schema.schema_id) == schema_id);
    let mut asset = asset(AssetKind::View, name, sent.properties, schema);
    let definition = version.and_then(definition);
    if definition.is_none() {
        asset.warnings.push("the view's current version has no SQL".into());
    }
    let table =
        Table { table_type: "VIEW".into(), view: Some(definition.unwrap_or_default()), ..Table::default() };
    Asset {
        native_id: sent.view_uuid.unwrap_or_default(),
        storage_location: sent.location.unwrap_or_default(),
        update_time: version.and_then(|version| version.timestamp_ms).and_then(time::reported),
        detail: Some(Detail::Table(table)),
        ..asset
    }
}

/// A version can say the same in several dialects. Spark's is preferred, as one with a grammar of its own.
fn definition(version: &wire::ViewVersion) -> Option<ViewDefinition> {
    let dialect = |sent: &wire::Representation| sent.dialect.as_deref().unwrap_or_default().to_lowercase();
    let in_sql = version.representations.iter().flatten().filter(|sent| sent.sql.is_some());
    let chosen = in_sql.min_by_key(|&sent| dialect(sent) != "spark")?;
    Some(ViewDefinition {
        sql: chosen.sql.clone()?,
        dialect: dialect(chosen),
        default_catalog: version.default_catalog.clone().unwrap_or_default(),
        default_schema_path: version.default_namespace.clone().unwrap_or_default(),
        dependencies: Vec::new(),
    })
}
