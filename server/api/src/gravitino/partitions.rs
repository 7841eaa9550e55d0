//! A table's partitions, which can only be read.

use serde_json::{Value, json};
use tarn_core::Result;
use tarn_proto::{Asset, ListPartitionsRequest, Partition};

use super::{
    Reply, assets,
    at::{At, all},
    refusal::not_found,
    shown,
};

async fn listed(at: &At) -> Result<Vec<Partition>> {
    all!(at.list_partitions(ListPartitionsRequest { parent: at.asset().to_string() }).partitions)
}

fn show(table: &Asset, mut partition: Partition) -> Value {
    shown::add_property(&mut partition.properties, "location", &partition.storage_location);
    let levels = table.table().map(|table| table.partitioning.as_slice()).unwrap_or_default();
    let (columns, values): (Vec<Value>, Vec<Value>) = levels
        .iter()
        .zip(&partition.values)
        .map(|(level, value)| {
            (json!([level.column]), json!({"type": "literal", "dataType": "string", "value": value}))
        })
        .unzip();
    json!({
        "type": "identity",
        "name": partition.name,
        "fieldNames": columns,
        "values": values,
        "properties": partition.properties,
    })
}

pub async fn list(at: &At) -> Reply {
    let partitions = listed(at).await?;
    if !at.flag("details")? {
        let names: Value = partitions.into_iter().map(|partition| partition.name).collect();
        return Ok(json!({"names": names}));
    }
    let table = assets::get(at).await?;
    let shown: Value = partitions.into_iter().map(|partition| show(&table, partition)).collect();
    Ok(json!({"partitions": shown}))
}

pub async fn get(at: &At) -> Reply {
    let (table, name) = (assets::get(at).await?, at.part("partition"));
    let found = listed(at).await?.into_iter().find(|partition| partition.name == name);
    let partition =
        found.ok_or_else(|| not_found(format!("{} has no partition {name:.300}", table.full_name)))?;
    Ok(json!({"partition": show(&table, partition)}))
}
