//! A relation as both databases take it: in the few types that a table has, and with whole keys.

use deltalake::{
    arrow::{array::RecordBatch, datatypes::Fields},
    datafusion::{execution::SendableRecordBatchStream, prelude::DataFrame},
};
use futures::TryStreamExt;
use tarn_proto::WriteMode;

use crate::{
    delta::{Fitter, key_positions, refuse_null_keys, storable},
    error::{Error, Result},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Append,
    Upsert,
    Replace,
}

#[derive(Clone)]
pub struct Shape {
    pub mode: Mode,
    pub fields: Fields,
    /// Among `fields`. Only an upsert has any.
    pub keys: Vec<usize>,
}

impl Shape {
    pub fn new(frame: &DataFrame, mode: WriteMode, keys: &[String]) -> Result<Self> {
        let mode = match mode {
            WriteMode::Append => Mode::Append,
            WriteMode::Upsert => Mode::Upsert,
            WriteMode::Overwrite => Mode::Replace,
            other => return Err(Error::internal(format!("a database is not written with {other:?}"))),
        };
        let fields = storable(frame.schema().fields())?;
        let keys = if mode == Mode::Upsert { key_positions(&fields, keys, "the rows")? } else { Vec::new() };
        Ok(Self { mode, fields, keys })
    }
}

pub struct Rows {
    batches: SendableRecordBatchStream,
    fitter: Fitter,
    keys: Vec<usize>,
}

impl Rows {
    pub async fn read(frame: DataFrame, shape: &Shape) -> Result<Self> {
        let fitter = Fitter::new(frame.schema().fields(), &shape.fields);
        Ok(Self { batches: frame.execute_stream().await?, fitter, keys: shape.keys.clone() })
    }

    pub async fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let Some(batch) = self.batches.try_next().await? else { return Ok(None) };
        let batch = self.fitter.fit(&batch)?;
        refuse_null_keys(&batch, &self.keys)?;
        Ok(Some(batch))
    }
}
