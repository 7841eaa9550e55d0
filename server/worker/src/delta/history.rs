//! What each commit says of itself.

use deltalake::DeltaTable;
use futures::future::try_join_all;
use serde_json::{Deserializer, Value};
use tarn_proto::{Properties, TableVersion, time};
use tarn_worker_api::{History, ReadHistory};

use super::{required, table::Table};
use crate::{error::Result, job::Job};

const READS_AT_ONCE: u64 = 16;

pub async fn read_history(job: &mut Job, command: ReadHistory) -> Result<History> {
    let table = Table::mount(&job.context, required(command.location.as_ref())?)?;
    let before = command.before_version.map_or(u64::MAX, |version| version.max(0).unsigned_abs());
    let mut end = before.min(table.newest_version().await? + 1);
    let oldest = if command.limit == 0 { 0 } else { end.saturating_sub(command.limit.into()) };

    let mut versions = Vec::new();
    while end > oldest {
        let start = oldest.max(end.saturating_sub(READS_AT_ONCE));
        let reads: Vec<_> = (start..end).rev().map(|version| read_commit(&table.delta, version)).collect();
        for commit in try_join_all(reads).await? {
            // Another writer has cleaned up this one, and all before it.
            let Some(commit) = commit else { return Ok(History { versions }) };
            versions.push(commit);
        }
        end = start;
    }
    Ok(History { versions })
}

pub async fn read_commit(table: &DeltaTable, version: u64) -> Result<Option<TableVersion>> {
    let log = table.log_store();
    Ok(log.read_commit_entry(version).await?.map(|entry| describe(version, &entry)))
}

fn describe(version: u64, entry: &[u8]) -> TableVersion {
    let mut actions = Deserializer::from_slice(entry).into_iter::<Value>().map_while(|action| action.ok());
    let info =
        actions.find_map(|mut action| action.get_mut("commitInfo").map(Value::take)).unwrap_or_default();
    let mut metadata = texts(&info);
    for shown_apart in
        ["timestamp", "inCommitTimestamp", "operation", "operationParameters", "operationMetrics"]
    {
        metadata.remove(shown_apart);
    }
    let millis = info["inCommitTimestamp"].as_i64().or(info["timestamp"].as_i64());
    TableVersion {
        version: version as i64,
        commit_time: millis.and_then(time::reported),
        operation: info["operation"].as_str().unwrap_or_default().into(),
        parameters: texts(&info["operationParameters"]),
        metrics: texts(&info["operationMetrics"]),
        metadata,
    }
}

fn texts(object: &Value) -> Properties {
    let members = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    members
        .map(|(key, value)| (key.clone(), value.as_str().map_or_else(|| value.to_string(), String::from)))
        .collect()
}
