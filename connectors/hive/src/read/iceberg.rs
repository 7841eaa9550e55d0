//! What Iceberg copies from its metadata file into a table's parameters at each commit.

use serde_json::Value;
use tarn_proto::{IcebergTable, PartitionField, Properties};

pub fn state(parameters: &Properties) -> IcebergTable {
    let schema_id = json(parameters, "current-schema").and_then(|schema| schema["schema-id"].as_i64());
    IcebergTable {
        format_version: parameters.get("format-version").and_then(|it| it.parse().ok()).unwrap_or_default(),
        metadata_location: parameters.get("metadata_location").cloned().unwrap_or_default(),
        current_snapshot_id: parameters.get("current-snapshot-id").and_then(|it| it.parse().ok()),
        current_schema_id: schema_id.and_then(|id| i32::try_from(id).ok()).unwrap_or_default(),
        snapshots: Vec::new(),
    }
}

pub fn partitioning(parameters: &Properties) -> Option<Vec<PartitionField>> {
    let spec = json(parameters, "default-partition-spec")?;
    let schema = json(parameters, "current-schema")?;
    let levels = spec["fields"].as_array()?.iter().map(|level| {
        Some(PartitionField {
            column: path_to(&schema, &level["source-id"])?,
            transform: level["transform"].as_str().filter(|it| *it != "identity").unwrap_or_default().into(),
            name: level["name"].as_str().unwrap_or_default().into(),
        })
    });
    levels.collect()
}

fn json(parameters: &Properties, key: &str) -> Option<Value> {
    serde_json::from_str(parameters.get(key)?).ok()
}

/// The dotted name of the field with that id.
fn path_to(structure: &Value, id: &Value) -> Option<String> {
    structure["fields"].as_array()?.iter().find_map(|field| {
        let name = field["name"].as_str()?;
        if field["id"] == *id {
            return Some(name.to_owned());
        }
        path_to(&field["type"], id).map(|rest| format!("{name}.{rest}"))
    })
}
