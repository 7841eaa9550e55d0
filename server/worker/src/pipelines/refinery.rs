//! The records that pass, as a relation. They are judged in a task of their own while they are written.

use std::{fmt, sync::Arc};

use deltalake::{
    arrow::{
        array::{RecordBatch, RecordBatchOptions},
        compute::cast,
        datatypes::{Field, Schema, SchemaRef},
    },
    datafusion::{
        catalog::streaming::StreamingTable,
        error::DataFusionError,
        execution::{SendableRecordBatchStream, TaskContext},
        physical_plan::{stream::RecordBatchReceiverStreamBuilder, streaming::PartitionStream},
        prelude::{DataFrame, SessionContext},
    },
};
use futures::TryStreamExt;
use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::{judge::Judge, tally::Tally};
use crate::error::Result;

const BATCHES_AHEAD: usize = 2;

type Sender = mpsc::Sender<Result<RecordBatch, DataFusionError>>;

pub struct Refinery {
    /// Gives the same records in the same order each time.
    pub source: DataFrame,
    pub judge: Judge,
    pub tally: Arc<Mutex<Tally>>,
}

impl Refinery {
    pub fn passed(self: Arc<Self>, context: &SessionContext) -> Result<DataFrame> {
        Scan { schema: self.judge.schema.clone(), refinery: self, transformed: None }.into_frame(context)
    }

    /// A transform with a LIMIT stops early, yet the run depends on how the records end.
    pub fn read_to_end_after(
        self: Arc<Self>,
        transformed: DataFrame,
        context: &SessionContext,
    ) -> Result<DataFrame> {
        let fields = transformed
            .schema()
            .fields()
            .iter()
            .map(|it| Field::new(it.name(), it.data_type().clone(), true));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<Field>>()));
        Scan { schema, refinery: self, transformed: Some(transformed) }.into_frame(context)
    }

    /// Goes through the records until they end, or the reader leaves.
    async fn pass(&self, reader: Option<&Sender>) -> Result<()> {
        let mut batches = self.source.clone().execute_stream().await?;
        let mut before = 0;
        while let Some(records) = batches.try_next().await? {
            let verdict = self.judge.judge(&records)?;
            self.tally.lock().add(before, &records, &verdict.faults)?;
            before += records.num_rows() as u64;
            if let Some(reader) = reader
                && verdict.passed.num_rows() > 0
                && reader.send(Ok(verdict.passed)).await.is_err()
            {
                return Ok(());
            }
        }
        self.tally.lock().finish()
    }

    async fn transform(&self, transformed: DataFrame, schema: &SchemaRef, reader: &Sender) -> Result<()> {
        let mut batches = transformed.execute_stream().await?;
        while let Some(batch) = batches.try_next().await? {
            let batch = as_planned(&batch, schema)?;
            if reader.send(Ok(batch)).await.is_err() {
                return Ok(());
            }
        }
        drop(batches);
        let is_complete = self.tally.lock().is_complete;
        if is_complete { Ok(()) } else { self.pass(None).await }
    }
}

/// The optimizer may change what can be NULL.
fn as_planned(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let mut columns = Vec::new();
    for (column, field) in batch.columns().iter().zip(schema.fields()) {
        columns.push(cast(column, field.data_type())?);
    }
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
}

struct Scan {
    schema: SchemaRef,
    refinery: Arc<Refinery>,
    transformed: Option<DataFrame>,
}

impl Scan {
    fn into_frame(self, context: &SessionContext) -> Result<DataFrame> {
        let schema = self.schema.clone();
        let scan: Arc<dyn PartitionStream> = Arc::new(self);
        Ok(context.read_table(Arc::new(StreamingTable::try_new(schema, vec![scan])?))?)
    }
}

impl fmt::Debug for Scan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("records")
    }
}

impl PartitionStream for Scan {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let mut stream = RecordBatchReceiverStreamBuilder::new(self.schema.clone(), BATCHES_AHEAD);
        let (reader, schema) = (stream.tx(), self.schema.clone());
        let (refinery, transformed) = (self.refinery.clone(), self.transformed.clone());
        stream.spawn(async move {
            let outcome = match transformed {
                Some(transformed) => refinery.transform(transformed, &schema, &reader).await,
                None => refinery.pass(Some(&reader)).await,
            };
            outcome.map_err(DataFusionError::from)
        });
        stream.build()
    }
}
