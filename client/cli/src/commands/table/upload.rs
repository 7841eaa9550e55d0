//! Sending a file to a table, and the flags that say how to read it.

use std::{fs, path::Path};

use clap::{Args, ValueEnum};
use futures::{StreamExt, TryStreamExt};
use indicatif::{ProgressBar, ProgressStyle};
use tarn_client::{
    Client, Items,
    tables::{Chunk, chunks_of},
};
use tarn_proto::{FileFormat, FileOptions, WriteMode, WriteTableRequest};

use crate::{Failure, Format, failure::Result, output::remark};

#[derive(Clone, Copy, ValueEnum)]
pub enum Mode {
    /// Replace its rows and columns
    Overwrite,
    /// Add the rows
    Append,
    /// Fail if the table exists
    Error,
    /// Replace the rows that have the same key, and add the others
    Upsert,
    /// Delete the rows that have the same key
    Delete,
}

impl From<Mode> for WriteMode {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Overwrite => Self::Overwrite,
            Mode::Append => Self::Append,
            Mode::Error => Self::ErrorIfExists,
            Mode::Upsert => Self::Upsert,
            Mode::Delete => Self::Delete,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Csv,
    Jsonl,
    Parquet,
}

#[derive(Args)]
pub struct FileFlags {
    /// What kind of file it is [default: told from its name]
    #[arg(long, value_enum, value_name = "FORMAT")]
    format: Option<Kind>,
    /// Such as windows-1252 [default: UTF-8, or what a byte order mark says]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Give a column a type, such as zip=string or 'price=decimal(10,2)'. Repeatable
    #[arg(long = "type", value_name = "COLUMN=TYPE", value_parser = column_and_type)]
    types: Vec<(String, String)>,
    /// How dates that do not start with the year are written, such as %d/%m/%Y
    #[arg(long, value_name = "FORMAT")]
    date_format: Option<String>,
    /// CSV: one character, or `tab` [default: told from the first lines]
    #[arg(long, value_name = "CHARACTER")]
    delimiter: Option<String>,
    /// CSV: how many lines stand above the header [default: told from the first lines]
    #[arg(long, value_name = "N")]
    skip_lines: Option<u32>,
    /// CSV: how many rows at the end are not data, such as totals
    #[arg(long, value_name = "N")]
    skip_last_rows: Option<u32>,
    /// CSV: the first row is data
    #[arg(long)]
    no_header: bool,
    /// CSV: a row may have fewer fields than the header. The rest are NULL
    #[arg(long)]
    pad_short_rows: bool,
    /// CSV: numbers are written as 1.234,5
    #[arg(long)]
    decimal_comma: bool,
}

fn column_and_type(text: &str) -> Result<(String, String), &'static str> {
    match text.rsplit_once('=').map(|(column, word)| (column.trim(), word.trim())) {
        Some((column, word)) if !column.is_empty() && !word.is_empty() => Ok((column.into(), word.into())),
        _ => Err("write it as COLUMN=TYPE"),
    }
}

impl FileFlags {
    pub fn options(&self) -> FileOptions {
        let format = match self.format {
            None => FileFormat::Unspecified,
            Some(Kind::Csv) => FileFormat::Csv,
            Some(Kind::Jsonl) => FileFormat::JsonLines,
            Some(Kind::Parquet) => FileFormat::Parquet,
        };
        FileOptions {
            format: format.into(),
            delimiter: self.delimiter.clone().unwrap_or_default(),
            skip_lines: self.skip_lines,
            no_header: self.no_header,
            encoding: self.encoding.clone().unwrap_or_default(),
            decimal_comma: self.decimal_comma,
            column_types: self.types.iter().cloned().collect(),
            date_format: self.date_format.clone().unwrap_or_default(),
            pad_short_rows: self.pad_short_rows,
            skip_last_rows: self.skip_last_rows,
        }
    }
}

/// A name that SQL needs no quotes for: `Sales 2024 (final).csv` gives `Sales_2024_final`.
pub fn name_from(file: &Path) -> Result<String> {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let words = stem.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    if name.is_empty() {
        return Err(Failure::usage("the file's name has no letter or digit; give a name yourself"));
    }
    Ok(name)
}

/// It shows only on a terminal.
fn progress_bar(file: &Path) -> ProgressBar {
    let size = fs::metadata(file).map_or(0, |metadata| metadata.len());
    let style = ProgressStyle::with_template("{msg} {bytes} of {total_bytes} {wide_bar}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(size).with_style(style).with_message("Sending")
}

/// The file's chunks, and a bar that follows them.
pub fn with_progress(file: &Path) -> (Items<Chunk>, ProgressBar) {
    let bar = progress_bar(file);
    let sent = bar.clone();
    let chunks = chunks_of(file).inspect_ok(move |chunk| {
        sent.inc(chunk.data.len() as u64);
        if chunk.last {
            sent.set_message("Writing");
        }
    });
    (chunks.boxed(), bar)
}

pub async fn run(
    client: &Client,
    request: WriteTableRequest,
    file: &Path,
    flags: &FileFlags,
    format: Format,
) -> Result {
    let file_name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let request = WriteTableRequest { file_name, options: Some(flags.options()), ..request };
    let (chunks, bar) = with_progress(file);
    let written = client.write_table(request, chunks).await;
    bar.finish_and_clear();
    let written = written?;
    remark("note", &written.notes);
    format.one(&written)
}
