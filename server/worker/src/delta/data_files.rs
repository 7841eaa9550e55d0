//! Streams rows into a table's folder. They are no part of the table until a commit names them.

use deltalake::{
    arrow::array::{Array, RecordBatch},
    datafile::writer::{DeltaWriter, WriterConfig},
    datafusion::{execution::SendableRecordBatchStream, prelude::DataFrame},
    kernel::Add,
    logstore::ObjectStoreRef,
    parquet::{basic::Compression, file::properties::WriterProperties},
};
use futures::TryStreamExt;
use object_store::{ObjectStoreExt, path::Path};

use super::fit::Fitter;
use crate::error::Result;

/// As Arrow holds the rows. An upsert rewrites whole files, so they are kept fairly small.
const FILE_BYTES: usize = 384 << 20;
/// A row group is in memory until it is complete.
const ROW_GROUP_BYTES: usize = 32 << 20;

pub fn parquet_properties() -> WriterProperties {
    WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_max_row_group_bytes(Some(ROW_GROUP_BYTES))
        .build()
}

pub fn bytes_in(batch: &RecordBatch) -> usize {
    batch.columns().iter().map(|column| column.to_data().get_slice_memory_size().unwrap_or_default()).sum()
}

pub struct DataFiles {
    store: ObjectStoreRef,
    pub added: Vec<Add>,
}

impl DataFiles {
    pub fn new(store: ObjectStoreRef) -> Self {
        Self { store, added: Vec::new() }
    }

    /// Returns how many rows there were.
    pub async fn write(&mut self, rows: DataFrame, fitter: &mut Fitter) -> Result<u64> {
        // No size for files: Delta would hold several in memory while it uploads them.
        let (properties, statistics) = (Some(parquet_properties()), Default::default());
        let config = WriterConfig::new(fitter.schema(), Vec::new(), properties, None, None, statistics, None);
        let mut batches = rows.execute_stream().await?;
        let mut count = 0;
        loop {
            let mut file = DeltaWriter::new(self.store.clone(), config.clone());
            match fill(&mut file, &mut batches, fitter, &mut count).await {
                Ok(is_last) => {
                    let written = file.close().await?;
                    self.added.extend(written);
                    if is_last {
                        return Ok(count);
                    }
                }
                Err(error) => {
                    // Delta logs why, and the first error says more.
                    _ = file.abort().await;
                    return Err(error);
                }
            }
        }
    }

    /// Deletes what was written. No commit may name it.
    pub async fn discard(&mut self) {
        for file in std::mem::take(&mut self.added) {
            if self.store.delete(&Path::from(file.path.as_str())).await.is_err() {
                tracing::warn!(file = file.path.as_str(), "cannot delete a file of a write that failed");
            }
        }
    }
}

/// Returns whether the rows have ended.
async fn fill(
    file: &mut DeltaWriter,
    batches: &mut SendableRecordBatchStream,
    fitter: &mut Fitter,
    count: &mut u64,
) -> Result<bool> {
    let mut bytes = 0;
    while bytes < FILE_BYTES {
        let Some(batch) = batches.try_next().await? else { return Ok(true) };
        let batch = fitter.fit(&batch)?;
        bytes += bytes_in(&batch);
        *count += batch.num_rows() as u64;
        file.write(&batch).await?;
    }
    Ok(false)
}
