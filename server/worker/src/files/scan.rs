//! A checked file as a relation that streams its rows, in order.

use std::sync::Arc;

use deltalake::{
    arrow::{array::ArrayRef, datatypes::SchemaRef},
    datafusion::{dataframe::DataFrame, error::DataFusionError, prelude::SessionContext},
};

use crate::{
    batches::{batch_of, streamed},
    error::{Error, Result},
};

pub const BATCH_ROWS: usize = 8192;
pub const BATCH_BYTES: usize = 4 << 20;
/// What a value takes in a batch beside its text, even if it is NULL.
pub const CELL_BYTES: usize = 8;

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
        let Self { schema, batches, .. } = self;
        streamed(context, schema.clone(), move |stream| {
            let (sender, schema, batches) = (stream.tx(), schema.clone(), batches.clone());
            stream.spawn_blocking(move || {
                let mut emit = |columns: Vec<ArrayRef>, rows: usize| -> Result<()> {
                    let batch = batch_of(schema.clone(), columns, rows)?;
                    sender
                        .blocking_send(Ok(batch))
                        .map_err(|_| Error::internal("the rows are no longer wanted"))
                };
                batches.read(&mut emit).map_err(DataFusionError::from)
            });
        })
    }
}
