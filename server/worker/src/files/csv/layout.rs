//! Telling from a file's first lines what parts its fields, and where its header is.

use std::collections::BTreeMap;

use tarn_proto::FileOptions;

use super::records::{Record, Records};
use crate::{
    error::{Error, Result},
    files::{
        lines::Source,
        options, shown,
        types::{is_absent, looks_like_data},
    },
};

/// Of those that fit equally well the last is taken, so the one that is least likely in text is last.
const DELIMITERS: [char; 4] = [',', '|', ';', '\t'];
const SAMPLE_ROWS: usize = 200;
const SAMPLE_BYTES: usize = 4 << 20;
const MOST_TITLE_ROWS: usize = 10;

pub struct Layout {
    pub delimiter: char,
    /// How many lines stand above the header, or above the first row if there is none.
    pub skip_lines: u64,
}

pub fn find(source: &Source, options: &FileOptions, notes: &mut Vec<String>) -> Result<Layout> {
    let announced = if options.skip_lines.is_some_and(|count| count > 1) { None } else { announced(source)? };
    let skip_lines = u64::from(options.skip_lines.unwrap_or(0)).max(u64::from(announced.is_some()));
    let delimiter = match options::delimiter_of(options)?.or(announced) {
        Some(delimiter) => delimiter,
        None => likeliest_delimiter(source, skip_lines, options.decimal_comma)?,
    };
    if options.skip_lines.is_some() || options.no_header {
        return Ok(Layout { delimiter, skip_lines });
    }
    let rows = sample(source, delimiter, skip_lines)?;
    let index = header_among(&rows)?;
    let Some(header) = rows.get(index) else { return Ok(Layout { delimiter, skip_lines }) };
    let (line, above) = (header.line, header.line - 1);
    if let Some(value) = header.fields().find(|field| looks_like_data(field)) {
        return Err(Error::invalid(format!(
            "line {line} has {} where a column's name belongs; give --no-header if it is data, \
             or --skip-lines {above} if it is the header",
            shown(value)
        )));
    }
    if index > 0 {
        notes.push(format!("line {line} is taken as the header, and what is above it is left out; --skip-lines chooses another"));
    }
    if let Some(rival) = rival_header(&rows[index..]) {
        notes.push(format!(
            "line {line} is taken as the header, but may be a title; give --skip-lines {} if line {} is the header",
            rival.line - 1,
            rival.line
        ));
    }
    Ok(Layout { delimiter, skip_lines: above })
}

/// A later row that could be the header, if the first is a title as wide as the table. It could also be
/// data, so it is only pointed out.
fn rival_header(rows: &[Record]) -> Option<&Record> {
    let is_name =
        |text: &str| text.contains(char::is_alphabetic) && !is_absent(text) && !looks_like_data(text);
    let is_set_apart = |index: usize| rows[index].line > rows[index - 1].line + 1;
    let heads_data = |index: usize| {
        // For each column that has a value below the row, whether all are numbers or dates.
        let mut columns: Vec<Option<bool>> = vec![None; rows[index].width()];
        for row in &rows[index + 1..] {
            for (is_data, text) in columns.iter_mut().zip(row.fields()).filter(|(_, text)| !is_absent(text)) {
                *is_data = Some(is_data.unwrap_or(true) && looks_like_data(text));
            }
        }
        columns.contains(&Some(true))
    };
    let mut named = (1..rows.len().saturating_sub(1).min(MOST_TITLE_ROWS + 1))
        .filter(|&index| rows[index].fields().all(is_name));
    // Some files have an empty line after every row.
    let found = named.find(|&index| (is_set_apart(index) && !is_set_apart(index + 1)) || heads_data(index));
    found.map(|index| &rows[index])
}

/// Excel reads a first line such as `sep=;`.
fn announced(source: &Source) -> Result<Option<char>> {
    let mut lines = source.lines()?;
    // What is wrong with the line is reported when it is read as a row, unless it is skipped.
    let Ok(Some((_, text))) = lines.read() else { return Ok(None) };
    let mut letters =
        text.trim_end_matches(['\r', '\n']).trim_matches('"').strip_prefix("sep=").unwrap_or("").chars();
    Ok(letters.next().filter(|_| letters.as_str().is_empty()))
}

/// It ends at a row that cannot be read, which may only mean that the delimiter is another.
fn sample(source: &Source, delimiter: char, skip_lines: u64) -> Result<Vec<Record>> {
    let mut records = Records::open(source, delimiter, skip_lines)?;
    let (mut rows, mut size) = (Vec::new(), 0);
    while rows.len() < SAMPLE_ROWS && size < SAMPLE_BYTES {
        let Ok(Some(record)) = records.read() else { break };
        size += record.size();
        rows.push(record.clone());
    }
    Ok(rows)
}

/// The most common number, or the largest of those, and how often it occurs.
fn commonest(numbers: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::<usize, usize>::new();
    for number in numbers {
        *counts.entry(number).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or_default()
}

fn likeliest_delimiter(source: &Source, skip_lines: u64, decimal_comma: bool) -> Result<char> {
    let mut fits = Vec::new();
    for delimiter in DELIMITERS {
        let rows = sample(source, delimiter, skip_lines)?;
        let (width, count) = commonest(rows.iter().map(Record::width).filter(|&width| width > 1));
        let is_all_split = rows.first().is_some_and(|first| first.width() > 1);
        if count > 0 && (is_all_split || count * 2 >= rows.len()) {
            // With decimal commas, every row but the header has commas in it.
            let is_doubtful = decimal_comma && delimiter == ',' && !is_all_split;
            fits.extend((!is_doubtful).then_some(((count, width), delimiter)));
        }
    }
    let unused = if decimal_comma { ';' } else { ',' };
    Ok(fits.into_iter().max_by_key(|&(fit, _)| fit).map_or(unused, |(_, delimiter)| delimiter))
}

/// The index of the header. Rows above the first full one are left out only where there is a sign that
/// they are no header with a few names missing.
fn header_among(rows: &[Record]) -> Result<usize> {
    let (width, _) = commonest(rows.iter().map(Record::width));
    let is_comment = |row: &Record| {
        let start = row.fields().next().unwrap_or_default();
        if width == 1 { start.starts_with("# ") } else { start.starts_with('#') && row.width() != width }
    };
    // Data frames leave the first column, their index, without a name.
    let filled = |row: &Record| {
        if is_comment(row) { 0 } else { 1 + row.fields().skip(1).filter(|field| !field.is_empty()).count() }
    };
    let has_data = |row: &Record| row.fields().any(looks_like_data);

    let (usual, _) = commonest(rows.iter().map(filled).filter(|&count| count > 0));
    let first = rows.iter().position(|row| !is_comment(row)).unwrap_or(0);
    let full = rows.iter().position(|row| filled(row) >= usual).unwrap_or(first);
    if full <= first {
        return Ok(first);
    }
    let is_set_apart = rows[full].line > rows[full - 1].line + 1;
    let are_titles = rows[..full].iter().all(|row| filled(row) <= 1);
    // If nearly every row has a number or a date, one that has none is not among them.
    let below = &rows[full + 1..];
    let heads_data =
        !below.is_empty() && below.iter().filter(|row| has_data(row)).count() * 10 >= below.len() * 9;
    if !has_data(&rows[full]) && (is_set_apart || are_titles || heads_data) {
        return Ok(full);
    }
    if filled(&rows[first]) * 2 < usual {
        return Err(Error::invalid(format!(
            "line {} has too few names to be the header; give --skip-lines with the number of lines above \
             the header, and --no-header if there is none",
            rows[first].line
        )));
    }
    Ok(first)
}
