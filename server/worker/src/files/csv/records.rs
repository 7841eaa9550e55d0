//! Splitting lines into fields. General CSV readers let a quote that is not closed swallow the rest
//! of the file, and do not tell spaces that pad a field from spaces in quotes.

mod ahead;

pub use self::ahead::Ahead;
use crate::{
    error::{Error, Result},
    files::{
        MOST_COLUMNS,
        lines::{LONGEST_ROW, Lines, Source},
    },
};

const QUOTING: &str = "write a quote within quotes as \"\", and check --delimiter and --skip-lines";

#[derive(Clone, Default)]
pub struct Record {
    /// Where it starts.
    pub line: u64,
    text: String,
    ends: Vec<usize>,
    has_quotes: bool,
}

impl Record {
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    pub fn size(&self) -> usize {
        self.text.len()
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.ends.iter().scan(0, move |start, &end| Some(&self.text[std::mem::replace(start, end)..end]))
    }

    /// Its width without the empty fields at its end.
    pub fn extent(&self) -> usize {
        if self.text.is_empty() { 0 } else { self.ends.partition_point(|&end| end < self.text.len()) + 1 }
    }

    /// A lone `""` is how a file of one column writes NULL.
    fn is_blank(&self) -> bool {
        self.text.is_empty() && !(self.has_quotes && self.width() == 1)
    }

    fn end_field(&mut self) -> Result<()> {
        if self.ends.len() == MOST_COLUMNS {
            return Err(Error::invalid(format!("line {} has more than {MOST_COLUMNS} fields", self.line)));
        }
        self.ends.push(self.text.len());
        Ok(())
    }

    /// Adds a line, which may start within quotes. Returns whether it ends within them.
    fn add_line(&mut self, mut rest: &str, delimiter: char, mut is_quoted: bool) -> Result<bool> {
        let is_padding = |letter: char| letter != delimiter && matches!(letter, ' ' | '\t' | '\r' | '\n');
        loop {
            if is_quoted {
                let Some((inside, after)) = rest.split_once('"') else {
                    self.text.push_str(rest);
                    return Ok(true);
                };
                self.text.push_str(inside);
                if let Some(after) = after.strip_prefix('"') {
                    self.text.push('"');
                    rest = after;
                    continue;
                }
                (rest, is_quoted) = (after.trim_start_matches(is_padding), false);
            } else {
                rest = rest.trim_start_matches(is_padding);
                if let Some(inside) = rest.strip_prefix('"') {
                    (rest, is_quoted) = (inside, true);
                    self.has_quotes = true;
                    continue;
                }
                let (field, after) = rest.split_at(end_of_field(rest, delimiter));
                self.text.push_str(field.trim_end_matches(is_padding));
                rest = after;
            }
            self.end_field()?;
            if rest.is_empty() {
                return Ok(false);
            }
            let stray =
                || Error::invalid(format!("line {} has text after a closing quote; {QUOTING}", self.line));
            rest = rest.strip_prefix(delimiter).ok_or_else(stray)?;
        }
    }
}

fn end_of_field(text: &str, delimiter: char) -> usize {
    // Fields are short, so a loop over bytes beats setting up a search.
    let found = if delimiter.is_ascii() {
        text.bytes().position(|byte| byte == delimiter as u8)
    } else {
        text.find(delimiter)
    };
    found.unwrap_or(text.len())
}

pub struct Records {
    lines: Lines,
    delimiter: char,
    record: Record,
}

impl Records {
    pub fn open(source: &Source, delimiter: char, skip_lines: u64) -> Result<Self> {
        let mut lines = source.lines()?;
        lines.skip(skip_lines)?;
        Ok(Self { lines, delimiter, record: Record::default() })
    }

    /// The next record that is not blank.
    pub fn read(&mut self) -> Result<Option<&Record>> {
        while self.advance()? {
            if !self.record.is_blank() {
                return Ok(Some(&self.record));
            }
        }
        Ok(None)
    }

    fn advance(&mut self) -> Result<bool> {
        let record = &mut self.record;
        let Some((line, text)) = self.lines.read()? else { return Ok(false) };
        record.text.clear();
        record.ends.clear();
        (record.line, record.has_quotes) = (line, false);
        let mut is_quoted = record.add_line(text, self.delimiter, false)?;
        while is_quoted {
            let Some((_, text)) = self.lines.read()?.filter(|_| record.size() <= LONGEST_ROW) else {
                return Err(Error::invalid(format!(
                    "line {line} opens a quote that is not closed; {QUOTING}"
                )));
            };
            is_quoted = record.add_line(text, self.delimiter, true)?;
        }
        Ok(true)
    }
}

#[cfg(test)]
mod properties;

#[cfg(test)]
mod tests {
    use super::*;

    fn split(lines: &[&str], delimiter: char) -> Result<Vec<String>> {
        let (mut record, mut is_quoted) = (Record::default(), false);
        for line in lines {
            is_quoted = record.add_line(line, delimiter, is_quoted)?;
        }
        Ok(record.fields().map(str::to_owned).collect())
    }

    #[test]
    fn padding_goes_and_what_is_in_quotes_stays() {
        let fields = split(&[" a , \" b, \"\"c\"\"\r\n", "d\" ,5\" pipe,\r\n"], ',').ok().unwrap();
        assert_eq!(fields, ["a", " b, \"c\"\r\nd", "5\" pipe", ""]);
        assert_eq!(split(&["\ta\t\t\n"], '\t').ok().unwrap(), ["", "a", "", ""]);
        assert_eq!(split(&["ä¦ö"], '¦').ok().unwrap(), ["ä", "ö"]);
        assert!(split(&["\"a\"b,c"], ',').is_err());
    }
}
