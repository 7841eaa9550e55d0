//! Turns a relation into one new version of a table, in bounded memory.

use std::path::PathBuf;

use deltalake::{
    arrow::datatypes::{DataType, Fields},
    datafusion::prelude::DataFrame,
};
use tarn_proto::WriteMode;
use tarn_worker_api::{FailureKind, WriteDelta, Written};

use super::{
    commit::{Change, Removal, check_writable, commit, has_written},
    data_files::DataFiles,
    fit::Fitter,
    keyed::{Keyed, key_positions},
    required,
    shape::{extended, position, storable, widened},
    table::{Table, no_table},
};
use crate::{
    error::{Error, Result},
    job::Job,
};

/// Each attempt that fails is a version that another writer has committed.
const MOST_ATTEMPTS: usize = 50;
const MOST_LISTED: usize = 20;

pub async fn write_delta(job: &mut Job, command: WriteDelta) -> Result<Written> {
    let table = Table::mount(&job.context, required(command.location.as_ref())?)?;
    let rows = job.relation(command.relation)?;
    let files = DataFiles::new(table.delta.object_store());
    let scratch = job.new_path("parquet");
    let mut write = Write { table, rows, files, scratch, command, stagings: 0 };
    let written = write.run().await;
    write.files.discard().await;
    written
}

/// The server takes an invalid write to have changed nothing, which cannot be said once a commit is tried.
fn in_doubt(error: Error) -> Error {
    if error.kind == FailureKind::Invalid { Error { kind: FailureKind::Storage, ..error } } else { error }
}

fn listed(names: &[String]) -> String {
    let rest = if names.len() > MOST_LISTED { ", ..." } else { "" };
    format!("{}{rest}", names[..names.len().min(MOST_LISTED)].join(", "))
}

/// Such rows are nearly always those of another table.
fn check_overlap(stored: &Fields, given: &Fields) -> Result<()> {
    if given.iter().any(|field| position(stored, field.name()).is_some()) {
        return Ok(());
    }
    let names =
        |fields: &Fields| listed(&fields.iter().map(|field| field.name().clone()).collect::<Vec<_>>());
    Err(Error::invalid(format!(
        "the rows have no column in common with the table: they have {}, and it has {}",
        names(given),
        names(stored)
    )))
}

/// The columns, and the fields of structs, that `before` lacks.
fn added_columns(before: &Fields, after: &Fields) -> Vec<String> {
    let mut added = Vec::new();
    for field in after {
        match (position(before, field.name()).map(|index| before[index].data_type()), field.data_type()) {
            (None, _) => added.push(field.name().clone()),
            (Some(DataType::Struct(old)), DataType::Struct(new)) => {
                added.extend(added_columns(old, new).iter().map(|inner| format!("{}.{inner}", field.name())));
            }
            _ => {}
        }
    }
    added
}

struct Write {
    table: Table,
    rows: DataFrame,
    /// Holds only what no commit can have named.
    files: DataFiles,
    scratch: PathBuf,
    command: WriteDelta,
    stagings: usize,
}

impl Write {
    async fn run(&mut self) -> Result<Written> {
        let mut prepared: Option<Change> = None;
        for _ in 0..MOST_ATTEMPTS {
            let exists = self.table.load_if_there().await?;
            if has_written(&self.table, &self.command).await? {
                return self.skip().await;
            }
            self.check(exists)?;
            let mut change = match prepared.take().filter(|change| change.still_applies_to(&self.table)) {
                Some(change) => change,
                None => self.prepare().await?,
            };
            // A run's delete is committed even so. If the run were resumed, it would otherwise delete
            // what the run's later steps have added, and those are not repeated.
            if self.command.mode() == WriteMode::Delete
                && change.rows_deleted == 0
                && self.command.writer.is_empty()
            {
                return self.skip().await;
            }
            if self.command.mode() == WriteMode::Overwrite {
                change.rows_deleted = self.table.row_count().await?;
            }
            // After an error nobody knows whether the commit is there, so its files must stay.
            let added = std::mem::take(&mut self.files.added);
            if commit(&mut self.table, &self.command, &change, &added).await.map_err(in_doubt)? {
                let notes = self.notes_on(&change);
                let Change { rows_added, rows_updated, rows_deleted, .. } = change;
                let state = Some(self.table.describe().await.map_err(in_doubt)?);
                return Ok(Written { state, rows_added, rows_updated, rows_deleted, skipped: false, notes });
            }
            self.files.added = added;
            prepared = Some(change);
        }
        Err(Error::new(FailureKind::Conflict, "other writes to the table kept coming first; try again"))
    }

    async fn skip(&mut self) -> Result<Written> {
        Ok(Written { state: Some(self.table.describe().await?), skipped: true, ..Written::default() })
    }

    fn notes_on(&self, change: &Change) -> Vec<String> {
        let added = match &change.before {
            Some(before) if self.command.mode() != WriteMode::Overwrite => {
                added_columns(before, &change.after)
            }
            _ => Vec::new(),
        };
        if added.is_empty() { added } else { vec![format!("added columns to the table: {}", listed(&added))] }
    }

    fn check(&self, exists: bool) -> Result<()> {
        match self.command.mode() {
            WriteMode::Unspecified => Err(Error::internal("the write has no mode")),
            WriteMode::ErrorIfExists if exists => {
                Err(Error::new(FailureKind::Conflict, "the table already exists"))
            }
            mode if !exists && (self.command.must_exist || mode == WriteMode::Delete) => Err(no_table()),
            _ => check_writable(&self.table),
        }
    }

    fn is_keyed(&self) -> bool {
        matches!(self.command.mode(), WriteMode::Upsert | WriteMode::Delete)
    }

    /// The columns that are taken from the rows, in Delta's types.
    fn given(&self) -> Result<Fields> {
        let all = self.rows.schema().fields();
        if !self.is_keyed() {
            return storable(all);
        }
        let keys = key_positions(all, &self.command.key_columns, "the rows")?;
        if let Some(stored) = self.table.fields() {
            key_positions(&stored, &self.command.key_columns, "the table")?;
        }
        match self.command.mode() {
            WriteMode::Delete => storable(&keys.into_iter().map(|key| all[key].clone()).collect::<Fields>()),
            _ => storable(all),
        }
    }

    /// Writes the data files. A column is widened only once a value has shown that it must be,
    /// since that rewrites the whole table.
    async fn prepare(&mut self) -> Result<Change> {
        let given = self.given()?;
        let mut fields = match self.table.fields() {
            Some(stored) if self.command.mode() != WriteMode::Overwrite => {
                check_overlap(&stored, &given)?;
                extended(&stored, &given)
            }
            _ => given.clone(),
        };
        loop {
            self.files.discard().await;
            let (outcome, refused) = if self.is_keyed() {
                let taken: Fields =
                    fields.iter().filter(|field| position(&given, field.name()).is_some()).cloned().collect();
                let mut fitter = Fitter::new(self.rows.schema().fields(), &taken);
                (self.write_by_key(&fields, &mut fitter).await, fitter.refused)
            } else {
                let mut fitter = Fitter::new(self.rows.schema().fields(), &fields);
                (self.write_all(&fields, &mut fitter).await, fitter.refused)
            };
            let wider = refused.and_then(|column| widened(&fields, &given, &column));
            match wider.filter(|wider| self.may_widen(&fields, wider)) {
                Some(wider) => fields = wider,
                None => return outcome,
            }
        }
    }

    /// As floats, keys that differ could match.
    fn may_widen(&self, from: &Fields, to: &Fields) -> bool {
        let mut keys = self.command.key_columns.iter().filter_map(|key| position(from, key));
        self.command.mode() != WriteMode::Delete
            && !keys.any(|key| from[key] != to[key] && to[key].data_type().is_floating())
    }

    /// Whether the stored rows must be written again, since readers expect each file in the table's types.
    fn changes_a_type(&self, fields: &Fields) -> bool {
        let stored = self.table.fields().unwrap_or_default();
        stored.iter().zip(fields).any(|(before, after)| before.data_type() != after.data_type())
    }

    async fn copy(&mut self, rows: DataFrame, fields: &Fields) -> Result<u64> {
        let mut fitter = Fitter::new(rows.schema().fields(), fields);
        self.files.write(rows, &mut fitter).await
    }

    async fn write_all(&mut self, fields: &Fields, fitter: &mut Fitter) -> Result<Change> {
        let removal = if self.command.mode() == WriteMode::Overwrite {
            Removal::Whatever
        } else if self.changes_a_type(fields) {
            let stored = self.table.rows().await?;
            self.copy(stored, fields).await?;
            Removal::Rewritten(None)
        } else {
            Removal::Nothing
        };
        let rows_added = self.files.write(self.rows.clone(), fitter).await?;
        Ok(Change { rows_added, ..Change::new(&self.table, fields, removal) })
    }

    async fn write_by_key(&mut self, fields: &Fields, fitter: &mut Fitter) -> Result<Change> {
        let is_upsert = self.command.mode() == WriteMode::Upsert;
        // DataFusion remembers a file by its name.
        self.stagings += 1;
        let path = self.scratch.with_extension(format!("{}.parquet", self.stagings));
        let keys = &self.command.key_columns;
        let keyed = Keyed::stage(&self.table, fields, keys, self.rows.clone(), fitter, &path).await?;
        if is_upsert {
            keyed.refuse_repeated_keys().await?;
        }
        let matches = keyed.matches().await?;
        let rewritten = (!self.changes_a_type(fields)).then(|| matches.files.clone());
        let untouched = match rewritten.as_deref() {
            Some([]) => None,
            files => Some(keyed.untouched(files).await?),
        };
        let upserted = if is_upsert { Some(keyed.upserted(&matches.files).await?) } else { None };
        drop(keyed);

        let mut change = Change::new(&self.table, fields, Removal::Rewritten(rewritten));
        if let Some(rows) = untouched {
            self.copy(rows, fields).await?;
        }
        match upserted {
            Some(rows) => {
                change.rows_added = self.copy(rows, fields).await?.saturating_sub(matches.rows);
                change.rows_updated = matches.rows;
            }
            None => change.rows_deleted = matches.rows,
        }
        tokio::fs::remove_file(path).await?;
        Ok(change)
    }
}
