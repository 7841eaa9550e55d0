//! Adds one entry to a table's log, on top of exactly the version that the write has read.

use std::collections::{HashMap, HashSet};

use deltalake::{
    DeltaTableError,
    arrow::datatypes::{Fields, Schema},
    kernel::{
        Action, Add, MetadataExt, Protocol, StructType, Transaction, contains_timestampntz,
        engine::arrow_conversion::TryFromArrow,
        new_metadata,
        transaction::{CommitBuilder, CommitProperties, TableReference, TransactionError},
    },
    protocol::{DeltaOperation, MergePredicate, SaveMode},
    table::state::DeltaTableState,
};
use serde_json::{Value, json};
use tarn_proto::WriteMode;
use tarn_worker_api::WriteDelta;
use uuid::Uuid;

use super::{history::read_commit, table::Table};
use crate::error::{Error, Result};

/// The feature that a table needs for timestamps without a zone.
const WALL_CLOCK: &str = "timestampNtz";
const COMMIT_ID: &str = "txnId";

/// Which of the table's files a write replaces.
pub enum Removal {
    Nothing,
    /// Whatever the table holds by the time of the commit.
    Whatever,
    /// Those that were read, by URL. Unset means all.
    Rewritten(Option<Vec<String>>),
}

/// A write whose data files are in place.
pub struct Change {
    pub before: Option<Fields>,
    pub after: Fields,
    pub removal: Removal,
    pub rows_added: u64,
    pub rows_updated: u64,
    pub rows_deleted: u64,
}

impl Change {
    pub fn new(table: &Table, after: &Fields, removal: Removal) -> Self {
        let (before, after) = (table.fields(), after.clone());
        Self { before, after, removal, rows_added: 0, rows_updated: 0, rows_deleted: 0 }
    }

    /// Whether the same files can be committed after another writer came first.
    pub fn still_applies_to(&self, table: &Table) -> bool {
        match self.removal {
            Removal::Whatever => true,
            Removal::Nothing => self.before == table.fields(),
            Removal::Rewritten(_) => false,
        }
    }
}

pub async fn has_written(table: &Table, command: &WriteDelta) -> Result<bool> {
    let Some(state) = table.state().filter(|_| !command.writer.is_empty()) else { return Ok(false) };
    let log = table.delta.log_store();
    let last = state.transaction_version(log.as_ref(), command.writer.clone()).await?;
    Ok(last.is_some_and(|last| last >= command.sequence))
}

fn protocol_of(state: &DeltaTableState) -> Value {
    json!(state.protocol())
}

fn features(protocol: &Value) -> impl Iterator<Item = &str> {
    protocol["writerFeatures"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Refuses a table that another writer has given rules which Tarn's writes would break.
pub fn check_writable(table: &Table) -> Result<()> {
    let Some(state) = table.state() else { return Ok(()) };
    let protocol = protocol_of(state);
    let is_harmless = |feature: &&str| matches!(*feature, WALL_CLOCK | "appendOnly" | "invariants");
    let fields = table.fields().unwrap_or_default();
    let obstacle = if !state.metadata().partition_columns().is_empty() {
        "partitions"
    } else if fields.iter().any(|field| field.metadata().contains_key("delta.invariants")) {
        "invariants"
    } else if matches!(protocol["minWriterVersion"].as_i64(), Some(3..=6)) {
        "constraints, a change feed, or generated or mapped columns"
    } else if let Some(feature) = features(&protocol).find(|feature| !is_harmless(feature)) {
        feature
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!("another writer has given the table {obstacle}, so Tarn can only read it")))
}

/// The protocol that the columns need, if the table does not have it.
fn new_protocol(state: Option<&DeltaTableState>, columns: &StructType) -> Result<Option<Protocol>> {
    let current = state.map(protocol_of).unwrap_or_default();
    let needed = if contains_timestampntz(columns.fields()) && !features(&current).any(|it| it == WALL_CLOCK)
    {
        // The old versions of the protocol imply what the new one must list.
        let implied = state.is_some().then_some("appendOnly");
        let writers: Vec<&str> = implied.into_iter().chain([WALL_CLOCK]).collect();
        json!({"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": [WALL_CLOCK], "writerFeatures": writers})
    } else if state.is_none() {
        json!({"minReaderVersion": 1, "minWriterVersion": 2})
    } else {
        return Ok(None);
    };
    serde_json::from_value(needed).map(Some).map_err(|error| Error::internal(error.to_string()))
}

fn schema_actions(table: &Table, fields: &Fields) -> Result<Vec<Action>> {
    if table.fields().as_ref() == Some(fields) {
        return Ok(Vec::new());
    }
    let columns = StructType::try_from_arrow(&Schema::new(fields.clone()))?;
    let metadata = match table.state() {
        Some(state) => state.metadata().clone().with_schema(&columns)?,
        None => new_metadata(&columns, Vec::<String>::new(), Vec::<(String, String)>::new())?,
    };
    let protocol = new_protocol(table.state(), &columns)?.map(Action::Protocol);
    Ok(protocol.into_iter().chain([Action::Metadata(metadata)]).collect())
}

fn removals(table: &Table, removal: &Removal) -> Result<Vec<Action>> {
    let files = match removal {
        Removal::Nothing => Vec::new(),
        Removal::Whatever | Removal::Rewritten(None) => table.files()?,
        Removal::Rewritten(Some(urls)) => {
            let (root, urls) =
                (table.delta.table_url(), urls.iter().map(String::as_str).collect::<HashSet<_>>());
            let mut files = table.files()?;
            files.retain(|file| root.join(&file.path()).is_ok_and(|url| urls.contains(url.as_str())));
            if files.len() != urls.len() {
                return Err(Error::internal("a file that was rewritten is not in the table's log"));
            }
            files
        }
    };
    Ok(files.iter().map(|file| Action::Remove(file.remove_action(true))).collect())
}

fn operation(command: &WriteDelta) -> DeltaOperation {
    let write = |mode| DeltaOperation::Write { mode, partition_by: None, predicate: None };
    let keys = command.key_columns.iter().map(|key| format!("target.{key} = source.{key}"));
    let same_key = Some(keys.collect::<Vec<_>>().join(" AND "));
    let always = |action: &str| vec![MergePredicate { action_type: action.into(), predicate: None }];
    match command.mode() {
        WriteMode::Unspecified | WriteMode::ErrorIfExists => write(SaveMode::ErrorIfExists),
        WriteMode::Overwrite => write(SaveMode::Overwrite),
        WriteMode::Append => write(SaveMode::Append),
        WriteMode::Delete => DeltaOperation::Delete { predicate: same_key },
        WriteMode::Upsert => DeltaOperation::Merge {
            predicate: None,
            merge_predicate: same_key,
            matched_predicates: always("update"),
            not_matched_predicates: always("insert"),
            not_matched_by_source_predicates: Vec::new(),
        },
    }
}

fn builder(
    table: &Table,
    command: &WriteDelta,
    change: &Change,
    added: &[Add],
    id: &str,
) -> Result<CommitBuilder> {
    let removed = removals(table, &change.removal)?;
    let metrics = json!({
        "num_added_rows": change.rows_added,
        "num_updated_rows": change.rows_updated,
        "num_deleted_rows": change.rows_deleted,
        "num_added_files": added.len(),
        "num_removed_files": removed.len(),
    });
    let mut metadata: HashMap<String, Value> =
        command.metadata.iter().map(|(key, value)| (key.clone(), json!(value))).collect();
    metadata.insert("operationMetrics".into(), metrics);
    metadata.insert(COMMIT_ID.into(), json!(id));

    // Delta's own retries would let two overwrites both stand. Old entries stay, as the history.
    let mut properties = CommitProperties::default()
        .with_metadata(metadata)
        .with_max_retries(0)
        .with_cleanup_expired_logs(Some(false));
    if !command.writer.is_empty() {
        properties =
            properties.with_application_transaction(Transaction::new(&command.writer, command.sequence));
    }
    let mut actions = schema_actions(table, &change.after)?;
    actions.extend(removed);
    actions.extend(added.iter().cloned().map(Action::Add));
    Ok(CommitBuilder::from(properties).with_actions(actions))
}

/// Returns false if another writer came first. Otherwise `table` is at the new version.
pub async fn commit(table: &mut Table, command: &WriteDelta, change: &Change, added: &[Add]) -> Result<bool> {
    let id = Uuid::new_v4().to_string();
    let version = table.delta.version().map_or(0, |read| read + 1);
    let read = table.state().cloned();
    let read = read.as_ref().map(|state| state as &dyn TableReference);
    let entry =
        builder(table, command, change, added, &id)?.build(read, table.delta.log_store(), operation(command));
    let entry = entry.into_prepared_commit_future().await?;
    match entry.await {
        Ok(committed) => match committed.await {
            Ok(finished) => {
                table.delta.state = Some(finished.snapshot);
                return Ok(true);
            }
            Err(_) => tracing::warn!(version, "cannot write a checkpoint after a commit"),
        },
        Err(DeltaTableError::Transaction { source: TransactionError::MaxCommitAttempts(_) }) => {
            // If a reply was lost and the request sent again, the entry that came first is this one.
            let first = read_commit(&table.delta, version).await?;
            if first.is_none_or(|first| first.metadata.get(COMMIT_ID) != Some(&id)) {
                return Ok(false);
            }
        }
        Err(error) => return Err(error.into()),
    }
    table.load(Some(version as i64)).await?;
    Ok(true)
}
