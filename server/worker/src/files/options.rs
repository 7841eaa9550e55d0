//! Checking what was said about a file.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use tarn_proto::{FileFormat, FileOptions};

use super::shown;
use crate::error::{Error, Result};

/// Refuses an option that the format has no use for, since it would be ignored.
pub fn format_of(name: &str, options: &FileOptions) -> Result<FileFormat> {
    let format = match options.format() {
        FileFormat::Unspecified => format_by_name(name)?,
        given => given,
    };
    let for_csv = [
        ("--delimiter", !options.delimiter.is_empty()),
        ("--skip-lines", options.skip_lines.is_some()),
        ("--skip-last-rows", options.skip_last_rows.is_some()),
        ("--no-header", options.no_header),
        ("--pad-short-rows", options.pad_short_rows),
        ("--decimal-comma", options.decimal_comma),
    ];
    let for_text = [
        ("--encoding", !options.encoding.is_empty()),
        ("--type", !options.column_types.is_empty()),
        ("--date-format", !options.date_format.is_empty()),
    ];
    let given = |flags: &[(&'static str, bool)]| flags.iter().find(|flag| flag.1).map(|flag| flag.0);
    let (useless, word) = match format {
        FileFormat::Parquet => (given(&for_csv).or(given(&for_text)), "Parquet"),
        FileFormat::JsonLines => (given(&for_csv), "JSON Lines"),
        FileFormat::Csv | FileFormat::Unspecified => return Ok(format),
    };
    useless.map_or(Ok(format), |flag| Err(Error::invalid(format!("{flag} does not apply to {word}"))))
}

fn format_by_name(name: &str) -> Result<FileFormat> {
    let extension = Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let problem = match extension.as_str() {
        "csv" | "tsv" | "tab" | "txt" => return Ok(FileFormat::Csv),
        "jsonl" | "ndjson" | "json" => return Ok(FileFormat::JsonLines),
        "parquet" | "parq" | "pq" => return Ok(FileFormat::Parquet),
        "xlsx" | "xls" | "ods" => "workbooks are not read; save the sheet as CSV",
        "gz" | "zip" | "zst" | "bz2" | "xz" => "compressed files are not read; unpack it first",
        _ => "the name does not tell the format; give --format csv, jsonl or parquet",
    };
    Err(Error::invalid(problem))
}

/// `None` is UTF-8, or what a byte order mark says.
pub fn encoding_of(options: &FileOptions) -> Result<Option<&'static Encoding>> {
    if options.encoding.is_empty() {
        return Ok(None);
    }
    match Encoding::for_label_no_replacement(options.encoding.as_bytes()) {
        Some(encoding) => Ok((encoding != UTF_8).then_some(encoding)),
        None => Err(Error::invalid(format!(
            "--encoding {} is not known; give one such as windows-1252, shift_jis or utf-16le",
            shown(&options.encoding)
        ))),
    }
}

pub fn delimiter_of(options: &FileOptions) -> Result<Option<char>> {
    let mut letters = options.delimiter.chars();
    match (letters.next(), letters.as_str()) {
        (None, _) => Ok(None),
        (Some('\\'), "t") | (Some('t'), "ab") => Ok(Some('\t')),
        (Some(letter), "") if !matches!(letter, '"' | '\r' | '\n') => Ok(Some(letter)),
        _ => {
            Err(Error::invalid("--delimiter takes `tab`, or one character other than a quote or a line end"))
        }
    }
}
