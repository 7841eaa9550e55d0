//! Reading Parquet.

use std::{fmt::Display, fs::File, path::PathBuf, sync::Arc};

use deltalake::{
    arrow::datatypes::{DataType, Field, FieldRef, Schema, TimeUnit},
    parquet::{
        arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder},
        basic::Type,
    },
};

use super::{
    scan::{BATCH_BYTES, BATCH_ROWS, Batches, Checked, Emit},
    shown,
};
use crate::error::{Error, Result};

struct Parquet {
    path: PathBuf,
    metadata: ArrowReaderMetadata,
}

fn damaged(cause: impl Display) -> Error {
    Error::invalid(format!("the file is not Parquet, or is cut off or damaged ({cause})"))
}

pub fn check(path: PathBuf) -> Result<Checked> {
    let metadata =
        ArrowReaderMetadata::load(&File::open(&path)?, ArrowReaderOptions::new()).map_err(damaged)?;
    let mut notes = Vec::new();
    let metadata = with_legacy_times(metadata, &mut notes)?;
    let plain = |field: &FieldRef| Field::new(field.name(), field.data_type().clone(), true);
    let schema = Arc::new(Schema::new(metadata.schema().fields().iter().map(plain).collect::<Vec<_>>()));
    let row_count = u64::try_from(metadata.metadata().file_metadata().num_rows()).map_err(damaged)?;
    Ok(Checked { schema, row_count, notes, batches: Arc::new(Parquet { path, metadata }) })
}

/// Spark and Hive write times as INT96. Read as nanoseconds, a year such as 9999 would wrap around.
fn with_legacy_times(metadata: ArrowReaderMetadata, notes: &mut Vec<String>) -> Result<ArrowReaderMetadata> {
    let legacy: Vec<String> = (metadata.parquet_schema().columns().iter())
        .filter(|leaf| leaf.physical_type() == Type::INT96)
        .map(|leaf| leaf.path().string())
        .collect();
    if legacy.is_empty() {
        return Ok(metadata);
    }
    let retyped = |field: &FieldRef| match field.data_type() {
        DataType::Timestamp(TimeUnit::Nanosecond, zone) if legacy.contains(field.name()) => {
            notes.push(format!(
                "column {} holds INT96 times, which are read to the microsecond",
                shown(field.name())
            ));
            Field::clone(field).with_data_type(DataType::Timestamp(TimeUnit::Microsecond, zone.clone()))
        }
        _ => Field::clone(field),
    };
    let schema = Schema::new(metadata.schema().fields().iter().map(retyped).collect::<Vec<_>>());
    let options = ArrowReaderOptions::new().with_schema(Arc::new(schema));
    ArrowReaderMetadata::try_new(metadata.metadata().clone(), options).map_err(damaged)
}

impl Batches for Parquet {
    fn read(&self, emit: &mut Emit<'_>) -> Result<()> {
        let groups = self.metadata.metadata().row_groups().iter();
        let widest_row = groups.map(|group| group.total_byte_size() / group.num_rows().max(1)).max();
        let row_bytes = usize::try_from(widest_row.unwrap_or(1)).unwrap_or(1).max(1);
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(
            File::open(&self.path)?,
            self.metadata.clone(),
        )
        .with_batch_size((BATCH_BYTES / row_bytes).clamp(1, BATCH_ROWS))
        .build()
        .map_err(damaged)?;
        for batch in reader {
            let batch = batch.map_err(damaged)?;
            emit(batch.columns().to_vec(), batch.num_rows())?;
        }
        Ok(())
    }
}
