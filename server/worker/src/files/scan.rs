//! A checked file as a relation that streams its rows, in order.

use std::{fmt, sync::Arc};

use deltalake::{
    arrow::{
        array::{ArrayRef, RecordBatch, RecordBatchOptions},
        datatypes::SchemaRef,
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

use crate::error::{Error, Result};

pub const BATCH_ROWS: usize = 8192;
pub const BATCH_BYTES: usize = 4 << 20;
/// What a value takes in a batch beside its text, even if it is NULL.
pub const CELL_BYTES: usize = 8;
const BATCHES_AHEAD: usize = 2;

/// Takes a batch's columns and its number of rows. It fails once nobody wants more.
pub type Emit<'a> = dyn FnMut(Vec<ArrayRef>, usize) -> Result<()> + 'a;

pub trait Batches: Send + Sync {
    /// Goes through the whole file. It blocks.
    fn read(&self, emit: &mut Emit<'_>) -> Result<()>;
}

pub struct Checked {
    pub schema: SchemaRef,
    pub row_count: u64,
    pub notes: Vec<String>,
    pub batches: Arc<dyn Batches>,
}

impl Checked {
    pub fn into_frame(self, context: &SessionContext) -> Result<DataFrame> {
        let scan: Arc<dyn PartitionStream> =
            Arc::new(Scan { schema: self.schema.clone(), batches: self.batches });
        Ok(context.read_table(Arc::new(StreamingTable::try_new(self.schema, vec![scan])?))?)
    }
}

struct Scan {
    schema: SchemaRef,
    batches: Arc<dyn Batches>,
}

impl fmt::Debug for Scan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a file")
    }
}

impl PartitionStream for Scan {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let mut stream = RecordBatchReceiverStreamBuilder::new(self.schema.clone(), BATCHES_AHEAD);
        let (sender, schema, batches) = (stream.tx(), self.schema.clone(), self.batches.clone());
        stream.spawn_blocking(move || {
            let mut emit = |columns: Vec<ArrayRef>, rows: usize| -> Result<()> {
                let options = RecordBatchOptions::new().with_row_count(Some(rows));
                let batch = RecordBatch::try_new_with_options(schema.clone(), columns, &options)?;
                sender.blocking_send(Ok(batch)).map_err(|_| Error::internal("the rows are no longer wanted"))
            };
            batches.read(&mut emit).map_err(DataFusionError::from)
        });
        stream.build()
    }
}
