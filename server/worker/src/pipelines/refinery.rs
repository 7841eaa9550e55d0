//! The records that pass, as a relation. They are judged in a task of their own while they are written.

use std::sync::Arc;

use deltalake::{
    arrow::{
        array::RecordBatch,
        datatypes::{Field, Schema, SchemaRef},
    },
    datafusion::{
        error::DataFusionError,
        prelude::{DataFrame, SessionContext},
    },
};
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::{judge::Judge, tally::Tally};
use crate::{
    batches::{cast_batch, streamed},
    error::{Error, Result},
    taps::Spool,
};

type Sender = mpsc::Sender<Result<RecordBatch, DataFusionError>>;

pub struct Refinery {
    /// Gives the same records in the same order each time.
    pub source: DataFrame,
    /// What `source` reads, if the records are a tap's.
    pub spool: Option<Spool>,
    pub judge: Judge,
    pub tally: Arc<Mutex<Tally>>,
}

impl Refinery {
    pub fn passed(self: Arc<Self>, context: &SessionContext) -> Result<DataFrame> {
        let schema = self.judge.schema.clone();
        streamed(context, schema, move |stream| {
            let (refinery, reader) = (self.clone(), stream.tx());
            stream.spawn(async move { refinery.pass(Some(&reader)).await.map_err(DataFusionError::from) });
        })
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
        streamed(context, schema.clone(), move |stream| {
            let (refinery, reader) = (self.clone(), stream.tx());
            let (transformed, schema) = (transformed.clone(), schema.clone());
            stream.spawn(async move {
                refinery.transform(transformed, &schema, &reader).await.map_err(DataFusionError::from)
            });
        })
    }

    /// Goes through the records until they end, or the reader leaves.
    async fn pass(&self, reader: Option<&Sender>) -> Result<()> {
        let given: SchemaRef = self.source.schema().inner().clone();
        let mut batches: BoxStream<'static, Result<RecordBatch>> = match self.spool.clone() {
            Some(spool) => spool.into_unspelled(given.clone()),
            None => self.source.clone().execute_stream().await?.map_err(Error::from).boxed(),
        };
        let mut before = 0;
        while let Some(mut records) = batches.try_next().await? {
            let verdict = self.judge.judge(&records)?;
            if self.spool.is_some() && !verdict.faults.is_empty() {
                // How a rejected record is shown must not depend on the others in its batch.
                records = cast_batch(&records, &given)?;
            }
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
            // The optimizer may change what can be NULL.
            let batch = cast_batch(&batch, schema)?;
            if reader.send(Ok(batch)).await.is_err() {
                return Ok(());
            }
        }
        drop(batches);
        let is_complete = self.tally.lock().is_complete;
        if is_complete { Ok(()) } else { self.pass(None).await }
    }
}
