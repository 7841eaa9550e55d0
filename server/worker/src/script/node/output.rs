//! Making a relation of what a script gave as its output.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
    sync::Arc,
};

use deltalake::{
    arrow::{datatypes::Schema, error::ArrowError, json::ReaderBuilder},
    parquet::{arrow::ArrowWriter, file::properties::WriterProperties},
};
use tarn_worker_api::{FailureKind, Relation};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::shape::{Columns, Shape, fields_of};
use crate::{
    error::{Error, Result},
    files,
    job::Job,
};

const LONGEST_ROW: usize = 64 << 20;
const BATCH_ROWS: usize = 4096;
const BATCH_BYTES: usize = 8 << 20;
const ROW_GROUP_BYTES: usize = 64 << 20;

/// The file is JSON Lines if it comes with columns, and otherwise Parquet.
pub async fn relation(job: &mut Job, file: &Path, columns: Option<Columns>) -> Result<Relation> {
    let mut parquet = file.to_owned();
    if let Some(columns) = columns {
        parquet = job.new_path("parquet");
        let (from, to, cancelled) = (file.to_owned(), parquet.clone(), CancellationToken::new());
        let _guard = cancelled.clone().drop_guard();
        spawn_blocking(move || convert(&from, &to, &columns, &cancelled)).await??;
        tokio::fs::remove_file(file).await?;
    }
    let frame = files::parquet(job, &parquet).await?;
    let row_count = frame.clone().count().await? as u64;
    Ok(Relation { row_count: Some(row_count), ..job.add_relation(frame)? })
}

fn convert(from: &Path, to: &Path, columns: &[(String, Shape)], cancelled: &CancellationToken) -> Result<()> {
    let unreadable =
        |error: ArrowError| Error::new(FailureKind::Script, format!("cannot read the output: {error}"));
    let schema = Arc::new(Schema::new(fields_of(columns)));
    let decoder = ReaderBuilder::new(schema.clone()).with_batch_size(BATCH_ROWS).build_decoder();
    let mut decoder = decoder.map_err(unreadable)?;
    let properties = WriterProperties::builder().set_max_row_group_bytes(Some(ROW_GROUP_BYTES)).build();
    let mut writer = ArrowWriter::try_new(File::create(to)?, schema, Some(properties))?;
    let (mut lines, mut line, mut held) = (BufReader::new(File::open(from)?), Vec::new(), 0);
    while !cancelled.is_cancelled() {
        line.clear();
        let length = lines.by_ref().take(LONGEST_ROW as u64 + 1).read_until(b'\n', &mut line)?;
        if length > LONGEST_ROW {
            let message = format!("a row of the output is over {} MiB", LONGEST_ROW >> 20);
            return Err(Error::new(FailureKind::Exhausted, message));
        }
        held += decoder.decode(&line).map_err(unreadable)?;
        if length == 0 || decoder.len() >= BATCH_ROWS || held >= BATCH_BYTES {
            if let Some(batch) = decoder.flush().map_err(unreadable)? {
                writer.write(&batch)?;
            }
            held = 0;
        }
        if length == 0 {
            break;
        }
    }
    writer.close()?;
    Ok(())
}
