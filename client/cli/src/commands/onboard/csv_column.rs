//! The values of one column of a CSV file, as people save it.

use std::{cmp::Reverse, collections::HashSet, path::Path};

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::{Failure, config::read_text_up_to, failure::Result, output::text::brief};

const LARGEST_FILE_MIB: u64 = 16;
const DELIMITERS: [u8; 4] = *b",;\t|";
/// A title and notes may come before the header.
const HEADER_WITHIN_ROWS: usize = 20;
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];
/// Put after the text as a row of its own. The parser takes an open quote to the end without complaint,
/// and this row is then missing.
const END: &str = "\u{1}";

/// Each value once, in the file's order, without the empty ones.
pub fn read(path: &Path, column: &str) -> Result<Vec<String>> {
    let text = read_text_up_to(path, LARGEST_FILE_MIB)?;
    values(&text, column).map_err(|problem| Failure::Usage(format!("{}: {problem}", path.display())))
}

/// The rows that are not blank. Reading text with rows of any width cannot fail.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
    builder
        .from_reader(text.as_bytes())
        .into_records()
        .map_while(|row| row.ok())
        .filter(|row| filled(row) > 0)
}

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// The parser's own count is off after a blank line or a CRLF.
fn line_of(text: &str, row: &StringRecord) -> usize {
    let offset = row.position().map_or(0, |position| position.byte() as usize);
    let rest = text.get(offset..).unwrap_or_default().trim_start_matches(['\r', '\n']);
    let before = &text[..text.len() - rest.len()];
    1 + before.matches('\n').count().max(before.matches('\r').count())
}

/// Where the row has this name. Case counts only if that tells columns apart.
fn places(row: &StringRecord, name: &str) -> Vec<usize> {
    let exact: Vec<usize> = (0..row.len()).filter(|place| &row[*place] == name).collect();
    if !exact.is_empty() {
        return exact;
    }
    (0..row.len()).filter(|place| row[*place].to_lowercase() == name.to_lowercase()).collect()
}

/// Of the early rows that `is_wanted`, the first with the most cells, and the delimiter that gives it.
fn fullest(text: &str, is_wanted: impl Fn(&StringRecord) -> bool) -> Option<(u8, StringRecord)> {
    let early =
        |delimiter: u8| rows(text, delimiter).take(HEADER_WITHIN_ROWS).map(move |row| (delimiter, row));
    let wanted = DELIMITERS.into_iter().flat_map(early).filter(|(_, row)| is_wanted(row));
    wanted.min_by_key(|(_, row)| Reverse(filled(row)))
}

fn no_such_column(text: &str, column: &str) -> String {
    match fullest(text, |row| &row[0] != END) {
        Some((_, header)) => {
            let names: Vec<String> = header.iter().filter(|name| !name.is_empty()).map(brief).collect();
            format!("there is no column {column}; the header has {}", names.join(", "))
        }
        None => "the file is empty".to_owned(),
    }
}

/// Why the cell at `place` cannot be trusted to be a value of the column.
fn doubt(row: &StringRecord, header: &StringRecord, place: usize) -> Option<&'static str> {
    let cell = row.get(place).filter(|cell| !cell.is_empty());
    if row.iter().skip(header.len()).any(|extra| !extra.is_empty()) {
        Some("has more fields than the header; put quotes around a value that holds the delimiter")
    } else if cell?.contains(['\n', '\r']) {
        Some("has a value that runs over several lines; check its quotes")
    } else if cell?.trim_start_matches('=').starts_with('"') {
        Some("has quotes that would become part of a value; put nothing between the delimiter and a quote")
    } else if row.len() == 1 && filled(header) > 1 {
        Some("has one field where the header has more; remove it if it is a note, or add the delimiters")
    } else {
        None
    }
}

fn is_totals(row: &StringRecord) -> bool {
    let label = row.iter().find(|cell| !cell.is_empty()).unwrap_or_default().trim_end_matches(':');
    filled(row) > 1 && TOTALS.iter().any(|word| label.eq_ignore_ascii_case(word))
}

fn values(text: &str, column: &str) -> Result<Vec<String>, String> {
    let text = format!("{}\n{END}", text.trim_start_matches('\u{feff}'));
    let (delimiter, header) =
        fullest(&text, |row| !places(row, column).is_empty()).ok_or_else(|| no_such_column(&text, column))?;
    let [place] = places(&header, column)[..] else {
        return Err(format!("more than one column is named {column}"));
    };
    let at = |row: &StringRecord, problem: &str| format!("line {} {problem}", line_of(&text, row));

    let (mut values, mut seen) = (Vec::new(), HashSet::new());
    let mut last = header.clone();
    // Files that were joined have the header again.
    for row in rows(&text, delimiter).skip_while(|row| *row != header).filter(|row| *row != header) {
        if &row[0] == END {
            if is_totals(&last) && last.get(place).is_some_and(|cell| !cell.is_empty()) {
                return Err(at(&last, "looks like a row of totals; remove it, or move it up if it is data"));
            }
            return if values.is_empty() {
                Err(format!("the column {column} has no values"))
            } else {
                Ok(values)
            };
        }
        if let Some(problem) = doubt(&row, &header, place) {
            return Err(at(&row, problem));
        }
        if let Some(cell) = row.get(place).filter(|cell| !cell.is_empty())
            && seen.insert(cell.to_owned())
        {
            values.push(cell.to_owned());
        }
        last = row;
    }
    Err(at(&last, "opens a quote that is never closed"))
}

#[cfg(test)]
mod tests {
    use super::values;

    #[test]
    fn a_file_as_people_save_it_reads_like_a_clean_one() {
        for text in [
            "code,name\n007,x\n\"a,b\",y",
            "\u{feff}code,name\r\n007,x\r\n\"a,b\",y\r\n\r\n",
            "sep=;\nname;Code\nx;007\n;\ny;a,b\nz;007\nw;\n",
            "Code\t\t\nExported today, by hand\n\nname\t code \tnote\nx\t 007 \t\ny\ta,b\n",
            "code|name\r007|\"two\nlines\"\rcode|name\ra,b|y|\r",
            "code\n007\n\n\"a,b\"\n",
        ] {
            assert_eq!(values(text, "code").unwrap(), ["007", "a,b"], "{text:?}");
        }
    }

    #[test]
    fn what_could_be_misread_is_refused_with_its_cause() {
        for (text, cause) in [
            (" \n", "the file is empty"),
            ("id;name\n1;x\n", "there is no column code; the header has id, name"),
            ("code,code\n1,2\n", "more than one column"),
            ("code,name\n,x\n", "has no values"),
            ("code\r\n\r\n1\r\n1,5\r\n", "line 4 has more fields"),
            ("code,name\n1,\"x\n2,y\n", "line 2 opens a quote"),
            ("code,name\n\"1,x\n\"2,y\n", "line 2 has a value that runs over"),
            ("code,name\n1,x\nExported today\n", "line 3 has one field"),
            ("name, code\nx, \"1\"\n", "line 2 has quotes"),
            ("code,count\na,1\nTotal,1\n", "line 3 looks like a row of totals"),
        ] {
            let problem = values(text, "code").unwrap_err();
            assert!(problem.contains(cause), "{text:?}: {problem}");
        }
    }
}
