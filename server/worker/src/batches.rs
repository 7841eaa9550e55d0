//! Making batches, and relations that stream them.

use std::{fmt, sync::Arc};

use deltalake::{
    arrow::{
        array::{ArrayRef, RecordBatch, RecordBatchOptions},
        compute::cast,
        datatypes::SchemaRef,
    },
    datafusion::{
        catalog::streaming::StreamingTable,
        execution::{SendableRecordBatchStream, TaskContext},
        physical_plan::{stream::RecordBatchReceiverStreamBuilder, streaming::PartitionStream},
        prelude::{DataFrame, SessionContext},
    },
};

use crate::error::Result;

const BATCHES_AHEAD: usize = 2;

/// It may have rows and no columns.
pub fn batch_of(schema: SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema, columns, &options)?)
}

/// For types that hold all its values, since any other value would turn into NULL.
pub fn cast_batch(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let mut columns = Vec::new();
    for (column, field) in batch.columns().iter().zip(schema.fields()) {
        columns.push(cast(column.as_ref(), field.data_type())?);
    }
    batch_of(schema.clone(), columns, batch.num_rows())
}

/// Each time that the relation is read, `start` spawns what sends its batches.
pub fn streamed(
    context: &SessionContext,
    schema: SchemaRef,
    start: impl Fn(&mut RecordBatchReceiverStreamBuilder) + Send + Sync + 'static,
) -> Result<DataFrame> {
    let scan: Arc<dyn PartitionStream> = Arc::new(Scan { schema: schema.clone(), start: Box::new(start) });
    Ok(context.read_table(Arc::new(StreamingTable::try_new(schema, vec![scan])?))?)
}

type Start = dyn Fn(&mut RecordBatchReceiverStreamBuilder) + Send + Sync;

struct Scan {
    schema: SchemaRef,
    start: Box<Start>,
}

impl fmt::Debug for Scan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("streamed rows")
    }
}

impl PartitionStream for Scan {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let mut stream = RecordBatchReceiverStreamBuilder::new(self.schema.clone(), BATCHES_AHEAD);
        (self.start)(&mut stream);
        stream.build()
    }
}
