//! A job's files: moving them to and from storage, and reading their rows.
//!
//! A text file is read once to check it and to find its types, and again whenever its rows are wanted.

mod columnar;
mod csv;
pub(crate) mod json;
mod lines;
mod options;
mod scan;
mod transfer;
mod types;

use std::path::Path;

use deltalake::datafusion::dataframe::DataFrame;
use tarn_proto::{FileFormat, FileOptions};
use tarn_worker_api::{ReadRows, Relation};
use tokio_util::sync::CancellationToken;

pub use self::transfer::{load, load_file, send_file, store_file};
pub(crate) use self::types::{Notation, Scalar};
use self::{lines::Source, scan::Checked, types::Wishes};
use crate::{
    error::{Error, Result},
    job::Job,
};

const MOST_COLUMNS: usize = 16_384;
const MOST_NOTES: usize = 20;
const MOST_SHOWN_CHARS: usize = 60;

pub async fn read_rows(job: &mut Job, command: ReadRows) -> Result<Relation> {
    let path = job.file(command.file)?;
    let mut checked = check(&path, command.clone()).await?;
    if checked.schema.fields().is_empty() {
        return Err(Error::invalid(format!("{}: the file is empty", command.name)));
    }
    let (mut notes, row_count) = (std::mem::take(&mut checked.notes), Some(checked.row_count));
    if notes.len() > MOST_NOTES {
        let more = notes.split_off(MOST_NOTES).len();
        notes.push(format!("and {more} more notes"));
    }
    let frame = checked.into_frame(&job.context)?;
    Ok(Relation { notes, row_count, ..job.add_relation(frame)? })
}

/// The rows of a JSON Lines file. An empty one has no columns. `name` is for messages.
pub async fn json_lines(job: &mut Job, path: &Path, name: &str) -> Result<DataFrame> {
    let options = FileOptions { format: FileFormat::JsonLines.into(), ..FileOptions::default() };
    check(path, plain_read(name, options)).await?.into_frame(&job.context)
}

/// The rows of a Parquet file, in order.
pub async fn parquet(job: &mut Job, path: &Path) -> Result<DataFrame> {
    let options = FileOptions { format: FileFormat::Parquet.into(), ..FileOptions::default() };
    check(path, plain_read("the rows", options)).await?.into_frame(&job.context)
}

fn plain_read(name: &str, options: FileOptions) -> ReadRows {
    ReadRows { name: name.to_owned(), options: Some(options), ..ReadRows::default() }
}

async fn check(path: &Path, read: ReadRows) -> Result<Checked> {
    let ReadRows { name, options, expected_columns, replaced_columns, is_for_pipeline, fields, .. } = read;
    let (path, options) = (path.to_owned(), options.unwrap_or_default());
    let (stop, file_name) = (CancellationToken::new(), name.clone());
    let stop_if_dropped = stop.clone().drop_guard();
    let checking = tokio::task::spawn_blocking(move || -> Result<Checked> {
        let format = options::format_of(&file_name, &options)?;
        if format == FileFormat::Parquet {
            return columnar::check(path);
        }
        let source = Source { path, encoding: options::encoding_of(&options)?, stop };
        let mut wishes = Wishes::new(&options.column_types, &expected_columns, &replaced_columns)?;
        if is_for_pipeline {
            wishes.add_pipeline(&fields)?;
        }
        match format {
            FileFormat::Csv => self::csv::check(source, &options, &wishes),
            _ => json::check(source, &options, &wishes),
        }
    });
    let checked = checking.await?;
    stop_if_dropped.disarm();
    checked.map_err(|mut error| {
        error.message = format!("{name}: {}", error.message);
        error
    })
}

/// A value or a name as a message shows it.
fn shown(text: &str) -> String {
    match text.char_indices().nth(MOST_SHOWN_CHARS) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
