//! A table at one version, whose log has been checked to stay inside its folder.

use std::sync::Arc;

use deltalake::{
    DeltaTable, DeltaTableError,
    arrow::datatypes::Fields,
    datafusion::{
        execution::{TaskContext, object_store::ObjectStoreUrl},
        prelude::{DataFrame, SessionContext},
    },
    delta_datafusion::engine::DataFusionEngine,
    kernel::{LogicalFileView, Snapshot, StorageType},
    logstore::{StorageConfig, default_logstore},
    table::state::DeltaTableState,
};
use futures::TryStreamExt;
use object_store::{path::Path, prefix::PrefixStore};
use tarn_connector::cloud::options::FOREIGN;
use tarn_worker_api::{DeltaState, FailureKind, Location};
use url::{ParseError, Url};

use super::history::read_commit;
use crate::{
    columns,
    error::{Error, Result},
    storage,
};

/// A deletion vector's path ends with its id, in this many characters.
const VECTOR_ID_LENGTH: usize = 20;

pub struct Table {
    pub delta: DeltaTable,
    pub context: SessionContext,
    /// Knows the table's own store and no other, not even the disk.
    confined: Arc<TaskContext>,
    is_foreign: bool,
}

fn leads_outside() -> Error {
    Error::invalid("the table's log names a file by an absolute path or outside the table's folder")
}

pub fn no_table() -> Error {
    Error::new(FailureKind::NotFound, "the table's folder is missing, or holds no Delta log")
}

fn explain(error: DeltaTableError) -> Error {
    match error {
        DeltaTableError::NotATable(_) => no_table(),
        _ if error.to_string().contains("No suitable object store") => leads_outside(),
        _ => error.into(),
    }
}

fn stays_inside(path: &str) -> bool {
    let path = path.trim_start_matches(|letter: char| letter <= ' ');
    matches!(Url::parse(path), Err(ParseError::RelativeUrlWithoutBase))
        && !path.starts_with('/')
        && path.split('/').all(|part| part != "..")
}

fn file_stays_inside(file: &LogicalFileView) -> bool {
    let vector_stays = file.deletion_vector_descriptor().is_none_or(|vector| {
        let path = vector.path_or_inline_dv;
        match vector.storage_type {
            StorageType::Inline => true,
            StorageType::AbsolutePath => false,
            StorageType::UuidRelativePath => {
                path.get(..path.len().saturating_sub(VECTOR_ID_LENGTH)).is_some_and(stays_inside)
            }
        }
    });
    vector_stays && stays_inside(&file.path())
}

impl Table {
    /// Reads nothing yet.
    pub fn mount(context: &SessionContext, location: &Location) -> Result<Self> {
        let (store, url) = storage::mount(location)?;
        context.register_object_store(&url, store.clone());
        let confined = TaskContext::default();
        let stores = confined.runtime_env();
        stores.deregister_object_store(ObjectStoreUrl::local_filesystem().as_ref())?;
        stores.register_object_store(&url, store.clone());

        let inside = Arc::new(PrefixStore::new(store.clone(), Path::from(url.path())));
        Ok(Self {
            delta: DeltaTable::new(default_logstore(inside, store, &url, &StorageConfig::default())),
            context: context.clone(),
            confined: Arc::new(confined),
            is_foreign: location.options.contains_key(FOREIGN),
        })
    }

    fn confined_engine(&self) -> Arc<DataFusionEngine> {
        DataFusionEngine::new_from_context(self.confined.clone())
    }

    async fn confined_snapshot(&self, version: Option<u64>) -> Result<Snapshot, DeltaTableError> {
        Snapshot::try_new_with_engine(self.confined_engine(), self.delta.table_url().clone(), version).await
    }

    pub async fn newest_version(&self) -> Result<u64> {
        Ok(self.confined_snapshot(None).await.map_err(explain)?.version())
    }

    /// Unset means the newest.
    pub async fn load(&mut self, version: Option<i64>) -> Result<()> {
        let Some(wanted) = version else {
            return if self.load_if_there().await? { Ok(()) } else { Err(no_table()) };
        };
        let newest = self.newest_version().await?;
        let Some(version) = u64::try_from(wanted).ok().filter(|version| *version <= newest) else {
            let message = format!("the table has no version {wanted}; its newest is {newest}");
            return Err(Error::new(FailureKind::NotFound, message));
        };
        self.replay(Some(version)).await.map_err(explain)?;
        self.check_paths()
    }

    /// Loads the newest version, and says whether there is one.
    pub async fn load_if_there(&mut self) -> Result<bool> {
        match self.replay(None).await {
            Ok(()) => self.check_paths().map(|()| true),
            Err(DeltaTableError::NotATable(_)) => Ok(false),
            Err(error) => Err(explain(error)),
        }
    }

    async fn replay(&mut self, mut version: Option<u64>) -> Result<(), DeltaTableError> {
        // A checkpoint can name its parts by URL, and Delta's usual reader would fetch them.
        if self.is_foreign {
            let snapshot = self.confined_snapshot(version).await?;
            let mut batches = snapshot.scan_builder().build()?.scan_metadata(self.confined_engine());
            while batches.try_next().await?.is_some() {}
            version = Some(snapshot.version());
        }
        self.delta.update_incremental(version).await
    }

    fn check_paths(&self) -> Result<()> {
        if self.files()?.iter().all(file_stays_inside) { Ok(()) } else { Err(leads_outside()) }
    }

    /// Unset if there is no table yet.
    pub fn state(&self) -> Option<&DeltaTableState> {
        self.delta.state.as_ref()
    }

    /// The columns, if there is a table.
    pub fn fields(&self) -> Option<Fields> {
        self.state().map(|state| state.snapshot().arrow_schema().fields().clone())
    }

    pub fn files(&self) -> Result<Vec<LogicalFileView>> {
        let Some(state) = self.state() else { return Ok(Vec::new()) };
        Ok(state.snapshot().try_log_data()?.into_iter().collect())
    }

    pub async fn rows(&self) -> Result<DataFrame> {
        let provider = self.delta.table_provider().await?;
        Ok(self.context.read_table(provider)?)
    }

    pub async fn row_count(&self) -> Result<u64> {
        let live_rows = |file: &LogicalFileView| {
            let deleted = file.deletion_vector_descriptor().map_or(0, |vector| vector.cardinality);
            Some((file.num_records()? as u64).saturating_sub(deleted.unsigned_abs()))
        };
        let logged: Option<u64> = self.files()?.iter().map(live_rows).sum();
        match logged {
            Some(count) => Ok(count),
            // Statistics are optional.
            None => Ok(self.rows().await?.count().await? as u64),
        }
    }

    pub async fn describe(&self) -> Result<DeltaState> {
        let state = self.state().ok_or_else(no_table)?;
        let commit = read_commit(&self.delta, state.version()).await?;
        let row_count = self.row_count().await?;
        Ok(DeltaState {
            version: state.version() as i64,
            columns: columns::describe(&state.snapshot().arrow_schema()),
            row_count,
            size_bytes: self.files()?.iter().map(|file| file.size().unsigned_abs()).sum(),
            metadata: commit.map(|commit| commit.metadata).unwrap_or_default(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_that_goes_down_stays_inside() {
        for path in ["", "part-0.parquet", "day=2024-01-01 10:00/a..b.parquet"] {
            assert!(stays_inside(path), "{path}");
        }
        for path in ["file:///a", " file:///a", "s3://lake/a", "/a", "//host/a", "../a", "a/../../b"] {
            assert!(!stays_inside(path), "{path}");
        }
    }
}
