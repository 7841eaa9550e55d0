//! Computing a relation: for the server, or into a file.

use std::{mem, path::Path};

use deltalake::datafusion::dataframe::DataFrame;
use futures::TryStreamExt;
use prost::Message;
use tarn_proto::Row;
use tarn_worker_api::{FailureKind, Fetch, Fetched, Materialize, Output, Relation};
use tokio::{fs::File, io::AsyncWriteExt};

use super::encode::{Encoder, rows_of};
use crate::{
    error::{Error, Result},
    files,
    job::Job,
};

/// About what one message holds.
const OUTPUT_BYTES: usize = 1 << 20;
/// A row of JSON or of text is never split, so it must fit in a message.
const MAX_ROW_BYTES: usize = 8 << 20;
/// A limit in the plan turns a sort into a heap, which is slower for many rows, and cannot spill.
const LARGEST_PLANNED_LIMIT: u64 = 10_000;

pub async fn fetch(job: &mut Job, command: Fetch) -> Result<Fetched> {
    let mut frame = job.relation(command.relation)?;
    let max_rows = if command.max_rows == 0 { u64::MAX } else { command.max_rows };
    if max_rows <= LARGEST_PLANNED_LIMIT {
        // One more shows whether that was all.
        frame = frame.limit(0, Some(max_rows as usize + 1))?;
    }
    let mut batches = frame.execute_stream().await?;
    let mut encoder = Encoder::new(command.format(), &batches.schema(), command.verbatim)?;
    let mut fetched = Fetched::default();
    while !fetched.truncated {
        let Some(batch) = batches.try_next().await? else { break };
        let taken = (batch.num_rows() as u64).min(max_rows - fetched.row_count);
        fetched.row_count += taken;
        fetched.truncated = taken < batch.num_rows() as u64;
        let batch = batch.slice(0, taken as usize);
        match &mut encoder {
            Some(encoder) => {
                let (bytes, is_text) = (encoder.encode(&batch)?, encoder.is_text());
                send_bytes(job, &bytes, is_text).await?;
            }
            None => send_rows(job, rows_of(&batch)?).await?,
        }
    }
    drop(batches);
    if let Some(encoder) = encoder {
        fetched.escaped_count = encoder.escaped_count();
        let bytes = encoder.finish()?;
        send_bytes(job, &bytes, false).await?;
    }
    Ok(fetched)
}

fn check_row_size(bytes: usize) -> Result<()> {
    if bytes <= MAX_ROW_BYTES {
        return Ok(());
    }
    let message = format!("a row is larger than {} MiB; ask for Parquet", MAX_ROW_BYTES >> 20);
    Err(Error::new(FailureKind::Exhausted, message))
}

/// Text is cut only at the end of a line.
async fn send_bytes(job: &Job, mut bytes: &[u8], is_text: bool) -> Result<()> {
    while !bytes.is_empty() {
        let mut end = bytes.len().min(OUTPUT_BYTES);
        if is_text && end < bytes.len() {
            let is_newline = |byte: &u8| *byte == b'\n';
            let last =
                bytes[..end].iter().rposition(is_newline).or_else(|| bytes.iter().position(is_newline));
            end = last.map_or(bytes.len(), |last| last + 1);
            check_row_size(end)?;
        }
        job.send(Output { data: bytes[..end].to_vec(), rows: Vec::new() }).await?;
        bytes = &bytes[end..];
    }
    Ok(())
}

async fn send_rows(job: &Job, rows: Vec<Row>) -> Result<()> {
    let (mut output, mut bytes) = (Output::default(), 0);
    for row in rows {
        let size = row.encoded_len();
        check_row_size(size)?;
        bytes += size;
        output.rows.push(row);
        if bytes >= OUTPUT_BYTES {
            job.send(mem::take(&mut output)).await?;
            bytes = 0;
        }
    }
    if output.rows.is_empty() { Ok(()) } else { job.send(output).await }
}

pub async fn materialize(job: &mut Job, command: Materialize) -> Result<Relation> {
    let (frame, path) = (job.relation(command.relation)?, job.new_path("parquet"));
    let row_count = materialize_to(frame, &path).await?;
    let frame = files::parquet(job, &path).await?;
    Ok(Relation { row_count: Some(row_count), ..job.add_relation(frame)? })
}

/// Writes one Parquet file, which has the columns even if there are no rows. Returns how many there are.
pub async fn materialize_to(frame: DataFrame, path: &Path) -> Result<u64> {
    let mut batches = frame.execute_stream().await?;
    let mut encoder = Encoder::parquet(&batches.schema())?;
    let (mut file, mut row_count) = (File::create(path).await?, 0);
    while let Some(batch) = batches.try_next().await? {
        row_count += batch.num_rows() as u64;
        let bytes = encoder.encode(&batch)?;
        file.write_all(&bytes).await?;
    }
    let bytes = encoder.finish()?;
    file.write_all(&bytes).await?;
    file.flush().await?;
    Ok(row_count)
}
