//! A fetch's batches, a file for each. A batch has the columns that were known by then, in types of its own.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
};

use deltalake::{
    arrow::{
        array::{Array, ArrayRef, RecordBatch, new_null_array},
        datatypes::{DataType, Field, Schema, SchemaRef},
        ipc::{reader::StreamReader, writer::StreamWriter},
    },
    datafusion::{dataframe::DataFrame, error::DataFusionError, prelude::SessionContext},
};
use futures::{
    StreamExt,
    stream::{BoxStream, try_unfold},
};
use tarn_worker_api::FailureKind;
use tokio::{sync::watch, task::spawn_blocking};

use super::column::convert;
use crate::{
    Error, Result,
    batches::{batch_of, streamed},
};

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
        self.load(number, schema.clone(), false).await
    }

    async fn load(
        &self,
        number: usize,
        schema: SchemaRef,
        keeps_numbers: bool,
    ) -> Result<Option<RecordBatch>> {
        if !self.has_batch(number).await? {
            return Ok(None);
        }
        let path = file_of(&self.folder, number);
        spawn_blocking(move || read(&path, &schema, keeps_numbers)).await?.map(Some)
    }

    pub fn into_frame(self, schema: SchemaRef, context: &SessionContext) -> Result<DataFrame> {
        streamed(context, schema.clone(), move |stream| {
            let (sender, spool, schema) = (stream.tx(), self.clone(), schema.clone());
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
        })
    }

    /// The frame's batches, but numbers and booleans stay what they are where `schema` has text. A pipeline
    /// would only read that text back.
    pub fn into_unspelled(self, schema: SchemaRef) -> BoxStream<'static, Result<RecordBatch>> {
        let batches = try_unfold(0_usize, move |number| {
            let (spool, schema) = (self.clone(), schema.clone());
            async move {
                let batch = spool.load(number, schema, true).await?;
                Ok::<_, Error>(batch.map(|batch| (batch, number + 1)))
            }
        });
        batches.boxed()
    }
}

fn read(path: &Path, schema: &Schema, keeps_numbers: bool) -> Result<RecordBatch> {
    let stored = StreamReader::try_new_buffered(File::open(path)?, None)?.next();
    let stored = stored.ok_or_else(|| Error::internal("a file of the spool is empty"))??;
    let (mut fields, mut columns) = (Vec::new(), Vec::new());
    for (index, field) in schema.fields().iter().enumerate() {
        let column: ArrayRef = match stored.columns().get(index) {
            Some(values) => match (values.data_type(), field.data_type()) {
                (DataType::Boolean | DataType::Int64 | DataType::Float64, DataType::Utf8)
                    if keeps_numbers =>
                {
                    values.clone()
                }
                (_, to) => convert(values, to)?,
            },
            None => new_null_array(field.data_type(), stored.num_rows()),
        };
        fields.push(Field::new(field.name(), column.data_type().clone(), true));
        columns.push(column);
    }
    batch_of(Arc::new(Schema::new(fields)), columns, stored.num_rows())
}
