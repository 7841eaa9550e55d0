//! A fetch's batches, a file for each. A batch has the columns that were known by then, in types of its own.

use std::{
    fmt,
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
};

use deltalake::{
    arrow::{
        array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, new_null_array},
        datatypes::{Field, Schema, SchemaRef},
        ipc::{reader::StreamReader, writer::StreamWriter},
    },
    datafusion::{
        catalog::streaming::StreamingTable,
        dataframe::DataFrame,
        error::DataFusionError,
        execution::{SendableRecordBatchStream, TaskContext},
        physical_plan::{stream::RecordBatchReceiverStreamBuilder, streaming::PartitionStream},
        prelude::SessionContext,
    },
};
use tarn_worker_api::FailureKind;
use tokio::{sync::watch, task::spawn_blocking};

use super::column::convert;
use crate::{Error, Result};

const BATCHES_AHEAD: usize = 2;

/// A fetch that has ended well.
pub struct Ended {
    pub record_count: u64,
    /// Each column has the type that holds all its values.
    pub schema: SchemaRef,
    pub state: Option<String>,
    pub log: String,
}

#[derive(Default)]
pub struct Progress {
    batches: usize,
    pub end: Option<Result<Arc<Ended>>>,
}

#[derive(Clone)]
pub struct Spool {
    folder: PathBuf,
    progress: watch::Receiver<Progress>,
}

pub struct Writer {
    folder: PathBuf,
    progress: watch::Sender<Progress>,
    bytes: u64,
    limit_mib: u64,
}

fn file_of(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("{number}.arrow"))
}

fn batch_of(schema: SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    Ok(RecordBatch::try_new_with_options(
        schema,
        columns,
        &RecordBatchOptions::new().with_row_count(Some(rows)),
    )?)
}

fn abandoned() -> Error {
    Error::internal("a fetch stopped without an outcome")
}

impl Writer {
    /// It blocks, and fails once nobody can read the spool.
    pub fn add(&mut self, columns: Vec<ArrayRef>, rows: usize) -> Result<()> {
        if self.progress.is_closed() {
            return Err(abandoned());
        }
        let fields = columns.iter().enumerate();
        let fields =
            fields.map(|(index, column)| Field::new(index.to_string(), column.data_type().clone(), true));
        let batch = batch_of(Arc::new(Schema::new(fields.collect::<Vec<_>>())), columns, rows)?;
        let path = file_of(&self.folder, self.progress.borrow().batches);
        let mut file = StreamWriter::try_new_buffered(File::create(&path)?, batch.schema_ref())?;
        file.write(&batch)?;
        file.finish()?;
        file.flush()?;
        self.bytes += fs::metadata(path)?.len();
        if self.bytes >> 20 >= self.limit_mib {
            let message = format!(
                "the records are over {} MiB, which is the worker's --script-output-mib; \
                 fetch less in a run, and go on from the state in the next",
                self.limit_mib
            );
            return Err(Error::new(FailureKind::Exhausted, message));
        }
        self.progress.send_modify(|progress| progress.batches += 1);
        Ok(())
    }
}

impl Spool {
    /// The sender is for the fetch's end.
    pub fn create(folder: PathBuf, limit_mib: u64) -> Result<(Self, Writer, watch::Sender<Progress>)> {
        fs::create_dir(&folder)?;
        let (sender, progress) = watch::channel(Progress::default());
        let writer = Writer { folder: folder.clone(), progress: sender.clone(), bytes: 0, limit_mib };
        Ok((Self { folder, progress }, writer, sender))
    }

    /// Waits until the batch is there, or the fetch has ended. It fails as soon as the fetch has.
    pub async fn has_batch(&self, number: usize) -> Result<bool> {
        let mut progress = self.progress.clone();
        let now =
            progress.wait_for(|it| it.batches > number || it.end.is_some()).await.map_err(|_| abandoned())?;
        match &now.end {
            Some(Err(error)) => Err(error.clone()),
            _ => Ok(now.batches > number),
        }
    }

    pub async fn end(&self) -> Result<Arc<Ended>> {
        let mut progress = self.progress.clone();
        let now = progress.wait_for(|it| it.end.is_some()).await.map_err(|_| abandoned())?;
        now.end.clone().ok_or_else(abandoned)?
    }

    /// Gives nothing after the last batch of a fetch that has ended well.
    pub async fn batch(&self, number: usize, schema: &SchemaRef) -> Result<Option<RecordBatch>> {
        if !self.has_batch(number).await? {
            return Ok(None);
        }
        let (path, schema) = (file_of(&self.folder, number), schema.clone());
        spawn_blocking(move || read(&path, schema)).await?.map(Some)
    }

    pub fn into_frame(self, schema: SchemaRef, context: &SessionContext) -> Result<DataFrame> {
        let scan: Arc<dyn PartitionStream> = Arc::new(Scan { spool: self, schema: schema.clone() });
        Ok(context.read_table(Arc::new(StreamingTable::try_new(schema, vec![scan])?))?)
    }
}

fn read(path: &Path, schema: SchemaRef) -> Result<RecordBatch> {
    let stored = StreamReader::try_new_buffered(File::open(path)?, None)?.next();
    let stored = stored.ok_or_else(|| Error::internal("a file of the spool is empty"))??;
    let mut columns = Vec::new();
    for (index, field) in schema.fields().iter().enumerate() {
        columns.push(match stored.columns().get(index) {
            Some(values) => convert(values, field.data_type())?,
            None => new_null_array(field.data_type(), stored.num_rows()),
        });
    }
    batch_of(schema, columns, stored.num_rows())
}

struct Scan {
    spool: Spool,
    schema: SchemaRef,
}

impl fmt::Debug for Scan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a tap's records")
    }
}

impl PartitionStream for Scan {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let mut stream = RecordBatchReceiverStreamBuilder::new(self.schema.clone(), BATCHES_AHEAD);
        let (sender, spool, schema) = (stream.tx(), self.spool.clone(), self.schema.clone());
        stream.spawn(async move {
            let mut number = 0;
            while let Some(batch) = spool.batch(number, &schema).await.map_err(DataFusionError::from)? {
                if sender.send(Ok(batch)).await.is_err() {
                    break;
                }
                number += 1;
            }
            Ok(())
        });
        stream.build()
    }
}
