//! A write in three steps: note it, have the worker commit it, and bring the catalog in step.

use tarn_proto::{AssetKind, Column, Privilege, Properties, WriteMode, names::AssetName};
use tarn_store::{Id, storage::UnsettledWrite};
use tarn_worker_api::{Location, WriteDelta, Written};

use super::{
    TableState,
    state::{Writer, commit},
};
use crate::{
    Caller, Code, Core, Error, Result,
    db::{Db, Work},
    index::Author,
    managed::{Found, Managed},
    runs::Lease,
    storage::Purpose,
    worker::Job,
};

const MOST_KEYS: usize = 64;
const LONGEST_COMMENT: usize = 1 << 20;
/// A second attempt finds the table that another writer made meanwhile.
const MOST_ATTEMPTS: usize = 3;
const NAME_TAKEN: &str = "TABLE_CHANGED";
const ABANDONED: &str = "WRITE_ABANDONED";

#[derive(Clone)]
pub(crate) struct TableWrite {
    pub name: AssetName,
    /// Never unspecified.
    pub mode: WriteMode,
    pub key_columns: Vec<String>,
    /// Empty leaves the table's as it is.
    pub comment: String,
    pub origin: Option<Origin>,
}

/// The step of a run that writes. When the run is resumed, the step does not write again.
#[derive(Clone)]
pub(crate) struct Origin {
    pub lease: Lease,
    pub step: String,
}

/// The columns that a table has before a write. At most one of the two is set.
#[derive(Default)]
pub(crate) struct StoredColumns {
    /// The rows must fit them.
    pub expected: Vec<Column>,
    /// The rows decide the columns, but one without values keeps its type.
    pub replaced: Vec<Column>,
}

/// A write that has been noted.
#[derive(Clone)]
struct Begun {
    note: UnsettledWrite,
    location: Location,
    metalake_id: Id,
    catalog_id: Id,
    pipeline_id: Id,
}

impl TableWrite {
    fn lease(&self) -> Option<Lease> {
        self.origin.as_ref().map(|origin| origin.lease)
    }

    fn validate(&self) -> Result<()> {
        let is_keyed = matches!(self.mode, WriteMode::Upsert | WriteMode::Delete);
        let (field, problem) = if self.mode == WriteMode::Unspecified {
            ("mode", "a write needs a mode".to_owned())
        } else if is_keyed && self.key_columns.is_empty() {
            (
                "key_columns",
                "an upsert or a delete needs at least one key column; give it with --key".to_owned(),
            )
        } else if !is_keyed && !self.key_columns.is_empty() {
            ("key_columns", "key columns are only for the modes upsert and delete".to_owned())
        } else if self.key_columns.len() > MOST_KEYS {
            ("key_columns", format!("a key has at most {MOST_KEYS} columns"))
        } else if self.comment.len() > LONGEST_COMMENT {
            ("comment", format!("a comment may hold {} MiB", LONGEST_COMMENT >> 20))
        } else {
            return Ok(());
        };
        Err(Error::invalid(field, problem))
    }

    fn check_fits(&self, table: &Managed) -> Result<()> {
        let name = table.name.full_name();
        // A resumed run may have made it itself, which the log will tell.
        let last_run_id = TableState::of(table)?.source_run_id;
        if self.mode == WriteMode::ErrorIfExists && self.lease().is_none_or(|it| it.run_id != last_run_id) {
            let message = format!("table {name} already exists; choose another name, or another mode");
            return Err(Error::taken(message));
        }
        if table.name.kind != AssetKind::Table {
            return Err(Error::refused(
                "VIRTUAL_TABLE",
                format!("{name} is a virtual table, which stores no rows"),
            ));
        }
        let columns: Vec<&str> = table.asset.columns.iter().map(|column| column.name.as_str()).collect();
        let is_column =
            |key: &&String| columns.iter().any(|column| column.to_lowercase() == key.to_lowercase());
        match self.key_columns.iter().find(|key| !is_column(key)) {
            Some(key) => Err(Error::invalid(
                "key_columns",
                format!(
                    "key {} is no column of table {name}; use one of: {}",
                    &key[..key.floor_char_boundary(255)],
                    columns[..columns.len().min(50)].join(", ")
                ),
            )),
            None => Ok(()),
        }
    }

    /// Warns against repeating a write that was cut off, since its commit may be in the log.
    fn in_doubt(&self, mut error: Error) -> Error {
        if error.code == Code::Unavailable || error.reason == ABANDONED {
            error.message = format!(
                "{}; the write may have been committed, so see `tarn table history {}` before you repeat it",
                error.message,
                self.name.full_name()
            );
        }
        error
    }

    fn command(&self, begun: &Begun, relation: u32) -> WriteDelta {
        let mut command = WriteDelta {
            location: Some(begun.location.clone()),
            relation,
            mode: self.mode.into(),
            key_columns: self.key_columns.clone(),
            metadata: Properties::from([
                (commit::USER.into(), begun.note.actor.clone()),
                (commit::WRITE_ID.into(), begun.note.id.to_string()),
            ]),
            must_exist: begun.note.table_id.is_some(),
            ..WriteDelta::default()
        };
        if begun.pipeline_id != 0 {
            command.metadata.insert(commit::PIPELINE_ID.into(), begun.pipeline_id.to_string());
        }
        if let Some(Origin { lease, step }) = &self.origin {
            command.metadata.insert(commit::ITEM_ID.into(), lease.item_id.to_string());
            command.metadata.insert(commit::RUN_ID.into(), lease.run_id.to_string());
            // An item's runs have rising ids, so this also shuts out a run that a later one has overtaken.
            (command.writer, command.sequence) = (format!("tarn/{}/{step}", lease.item_id), lease.run_id);
        }
        command
    }
}

impl Db<'_> {
    fn write_target(&mut self, caller: &Caller, write: &TableWrite) -> Result<Found> {
        if let Some(lease) = write.lease() {
            self.check_lease(lease)?;
        }
        let name = write.name.schema.asset(AssetKind::Table, &write.name.name);
        let found = self.managed_or_free(caller, &name, |rights, place, what| {
            rights.require(Privilege::ModifyTable, place, what)
        })?;
        write.validate()?;
        match &found {
            Found::Existing(table) => write.check_fits(table)?,
            Found::Free(_) if write.mode == WriteMode::Delete => {
                return Err(Error::not_found("table", &name.full_name()));
            }
            Found::Free(_) => {}
        }
        Ok(found)
    }

    fn begin_write(&mut self, caller: &Caller, write: &TableWrite, pipeline_id: Id) -> Result<Begun> {
        let mut note = UnsettledWrite {
            actor: caller.name().into(),
            run_id: write.lease().map(|lease| lease.run_id),
            due_time: self.lease_expiry(),
            ..UnsettledWrite::default()
        };
        let held = match self.write_target(caller, write)? {
            Found::Existing(table) => {
                note.known_version = TableState::of(&table)?.version;
                (note.table_id, note.url) = (Some(table.object.id), table.asset.storage_location);
                table.held
            }
            Found::Free(slot) => {
                note.url = self.new_folder(&slot.held, &slot.name.name)?;
                slot.held
            }
        };
        let location = self.location(&held, &note.url, Purpose::Managed)?;
        note.id = self.new_ids(1)?;
        self.insert_unsettled_write(&note)?;
        Ok(Begun {
            note,
            location,
            metalake_id: held.catalog.metalake_id,
            catalog_id: held.catalog.id,
            pipeline_id,
        })
    }

    /// A table that exists has its new version whatever the writer's rights have become. A new one
    /// exists only from here on.
    fn finish_write(
        &mut self,
        caller: Caller,
        write: &TableWrite,
        begun: &Begun,
        written: &Written,
    ) -> Result<Managed> {
        let log =
            written.state.as_ref().ok_or_else(|| Error::internal("the worker did not say what it wrote"))?;
        let (note, name) = (&begun.note, write.name.full_name());
        let author = Author { metalake_id: begun.metalake_id, caller, run_id: note.run_id };
        let table = if let Some(id) = note.table_id {
            let mut table = self.table_in_folder(id, &note.url)?.ok_or_else(|| {
                Error::new(
                    Code::Aborted,
                    "TABLE_DELETED",
                    format!("table {name} was deleted during the write"),
                )
            })?;
            if !write.comment.is_empty() {
                table.asset.comment.clone_from(&write.comment);
            }
            let writer =
                Writer { pipeline_id: begun.pipeline_id, replaces_rows: write.mode == WriteMode::Overwrite };
            self.follow_log(&author, table, log, writer)?
        } else {
            match self.write_target(&author.caller, write)? {
                Found::Free(slot) if slot.held.catalog.id == begun.catalog_id => self.create_physical_table(
                    &author,
                    slot,
                    &note.url,
                    &write.comment,
                    log,
                    begun.pipeline_id,
                )?,
                _ => {
                    let message = format!("table {name} was made by another write meanwhile; try again");
                    return Err(Error::new(Code::Aborted, NAME_TAKEN, message));
                }
            }
        };
        self.delete_unsettled_write(note.id)?;
        let deleted_nothing = write.mode == WriteMode::Delete && written.rows_deleted == 0;
        if !written.skipped && !deleted_nothing {
            self.announce_write(&author, &table)?;
        }
        Ok(table)
    }
}

impl Core {
    /// Refuses what a write would refuse before it has seen the rows.
    pub(crate) async fn check_table_write(
        &self,
        caller: &Caller,
        write: &TableWrite,
    ) -> Result<StoredColumns> {
        let (caller, write) = (caller.clone(), write.clone());
        let check = self.write_aside(move |db| {
            let found = db.write_target(&caller, &write)?;
            db.core.require_worker()?;
            Ok(match found {
                Found::Existing(table) if write.mode == WriteMode::Overwrite => {
                    StoredColumns { expected: Vec::new(), replaced: table.asset.columns }
                }
                Found::Existing(table) => {
                    StoredColumns { expected: table.asset.columns, replaced: Vec::new() }
                }
                Found::Free(_) => StoredColumns::default(),
            })
        });
        check.await
    }

    /// Commits a relation of the job's as one version of the table, which it makes if there is none.
    pub(crate) async fn write_relation(
        &self,
        job: &mut Job,
        caller: &Caller,
        write: TableWrite,
        relation: u32,
    ) -> Result<(Managed, Written)> {
        self.write_for_pipeline(job, caller, write, relation, 0).await
    }

    /// The same, and the table keeps track of whether all its rows are that pipeline's.
    pub(crate) async fn write_for_pipeline(
        &self,
        job: &mut Job,
        caller: &Caller,
        write: TableWrite,
        relation: u32,
        pipeline_id: Id,
    ) -> Result<(Managed, Written)> {
        let mut attempt = 1;
        loop {
            let (writer, wanted) = (caller.clone(), write.clone());
            let begun = self.write_aside(move |db| db.begin_write(&writer, &wanted, pipeline_id)).await?;
            let (error, was_refused) = match self.commit_write(job, &write, &begun, relation).await {
                Ok(mut written) => {
                    if begun.note.table_id.is_none() && write.mode != WriteMode::ErrorIfExists {
                        written
                            .notes
                            .push(format!("created table {}, which did not exist", write.name.full_name()));
                    }
                    let (writer, wanted, begun) = (caller.clone(), write.clone(), begun.clone());
                    let finish = self.write(move |db| {
                        let table = db.finish_write(writer, &wanted, &begun, &written)?;
                        Ok((table, written))
                    });
                    match finish.await {
                        Ok(done) => return Ok(done),
                        Err(error) => (error, false),
                    }
                }
                // The worker checks the rows before it commits.
                Err(error) => (error.clone(), error.code == Code::InvalidArgument),
            };
            // A new table exists only once the catalog has it, so only one that was there can be in doubt.
            let error = if begun.note.table_id.is_some() { write.in_doubt(error) } else { error };
            if let Err(error) = self.write_batch(move |db| db.hand_over_write(begun.note, was_refused)).await
            {
                tracing::warn!(%error, "cannot mark a write as ended; it is settled when its lease runs out");
            }
            if error.reason != NAME_TAKEN || attempt == MOST_ATTEMPTS {
                return Err(error);
            }
            attempt += 1;
        }
    }

    async fn commit_write(
        &self,
        job: &mut Job,
        write: &TableWrite,
        begun: &Begun,
        relation: u32,
    ) -> Result<Written> {
        tokio::select! {
            written = job.call(write.command(begun, relation)) => written,
            lost = self.keep_write_alive(&begun.note, write.lease()) => Err(lost),
        }
    }

    /// Ends only if the write must stop.
    async fn keep_write_alive(&self, note: &UnsettledWrite, lease: Option<Lease>) -> Error {
        loop {
            tokio::time::sleep(self.options.lease / 4).await;
            let note = note.clone();
            let renewed = self.write_batch(move |db| {
                if let Some(lease) = lease {
                    db.check_lease(lease)?;
                }
                let note = UnsettledWrite { due_time: db.lease_expiry(), ..note };
                if db.update_unsettled_write(&note)? {
                    return Ok(());
                }
                Err(Error::new(Code::Aborted, ABANDONED, "the write was taken to have died"))
            });
            match renewed.await {
                Err(error) if error.code == Code::Aborted => return error,
                Err(error) => tracing::warn!(%error, "cannot renew a write's lease"),
                Ok(()) => {}
            }
        }
    }

    /// A synced write in a task of its own, so that the call is not audited as done when it has only begun.
    async fn write_aside<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        let core = self.clone();
        tokio::spawn(async move { core.write(work).await }).await?
    }
}
