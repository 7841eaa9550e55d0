//! The records in an endpoint's reply: an array, JSON Lines, or an envelope with an array under `data`.

use bytes::Bytes;

use super::{
    cell::{Cell, DECIMAL, FLOAT, TEXT},
    fetch::Harvest,
    records::{LARGEST_RECORD, Records},
    split::Splitter,
};
use crate::{
    Error, Result,
    files::json::value::{self, Kind, Value},
    script::LOG_IS_CUT,
};

const DOUBLE_DIGITS: usize = 17;
const LONGEST_LOG: usize = 16 << 10;
const AS_LINES: &str = "if it is JSON Lines, send it as application/x-ndjson";

struct Reply<I> {
    input: Splitter<I>,
    records: Records,
    /// The first of the records that are arrays.
    header: Option<Vec<String>>,
    state: Option<String>,
    log: String,
}

/// It blocks. With `is_lines`, no object is an envelope.
pub fn read(chunks: impl Iterator<Item = Bytes>, is_lines: bool, records: Records) -> Result<Harvest> {
    let mut reply =
        Reply { input: Splitter::new(chunks), records, header: None, state: None, log: String::new() };
    match reply.input.peek() {
        None => {}
        Some(b'{' | b'[') if is_lines => reply.lines()?,
        Some(b'{') => reply.first_object()?,
        Some(b'[') => {
            reply.array()?;
            reply.end()?;
        }
        Some(_) => return Err(Error::invalid("the reply is neither JSON nor JSON Lines of records")),
    }
    Ok(Harvest { totals: reply.records.finish()?, state: reply.state, log: reply.log })
}

fn malformed(problem: &str) -> Error {
    Error::invalid(format!("the reply is not JSON, or is cut off: {problem}"))
}

/// A number stays as it is written, so that a decimal field gets every digit.
fn cell_of<'v>(value: &'v Value<'_>) -> Cell<'v> {
    match (&value.kind, value.raw) {
        (Kind::Null, _) | (Kind::Literal, "NaN") => Cell::Null,
        (Kind::Text(text), _) => Cell::Spelled(TEXT, text),
        (Kind::List(_) | Kind::Object(_), raw) => Cell::Spelled(TEXT, raw),
        (Kind::Literal, "true") => Cell::Boolean(true),
        (Kind::Literal, "false") => Cell::Boolean(false),
        (Kind::Literal, raw) => {
            raw.parse::<i64>().map_or_else(|_| Cell::Spelled(kind_of(raw), raw), Cell::Integer)
        }
    }
}

fn kind_of(number: &str) -> u16 {
    let mantissa = number.split(['e', 'E']).next().unwrap_or(number);
    let digits = mantissa.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
    let is_double = number.contains(['.', 'e', 'E']) && number.parse::<f64>().is_ok_and(f64::is_finite);
    if is_double && digits <= DOUBLE_DIGITS { FLOAT } else { DECIMAL }
}

fn text_of<'v>(value: &'v Value<'_>) -> Option<&'v str> {
    if let Kind::Text(text) = &value.kind { Some(text) } else { None }
}

impl<I: Iterator<Item = Bytes>> Reply<I> {
    fn lines(&mut self) -> Result<()> {
        while !self.records.is_full() && self.input.peek().is_some() {
            self.record()?;
        }
        Ok(())
    }

    fn array(&mut self) -> Result<()> {
        self.input.eat(b'[');
        let mut is_first = true;
        while !self.records.is_full() && !self.input.eat(b']') {
            if !std::mem::take(&mut is_first) && !self.input.eat(b',') {
                return Err(malformed("the array of records lacks a comma, or its end"));
            }
            self.record()?;
        }
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        if !self.records.is_full() && self.input.peek().is_some() {
            return Err(Error::invalid(format!("the reply goes on after its array of records; {AS_LINES}")));
        }
        Ok(())
    }

    fn record(&mut self) -> Result<()> {
        let text = self.input.value()?;
        let value =
            value::parse(&text).map_err(|problem| self.records.refuse(&format!("is not JSON: {problem}")))?;
        self.add(&value)
    }

    fn add(&mut self, record: &Value<'_>) -> Result<()> {
        match (&record.kind, &self.header) {
            (Kind::Object(members), _) => {
                members.iter().try_for_each(|(key, value)| self.records.put(key, cell_of(value)))?;
            }
            (Kind::List(values), None) => {
                let names: Option<Vec<String>> =
                    values.iter().map(|it| text_of(it).map(str::to_owned)).collect();
                self.header =
                    Some(names.ok_or_else(|| Error::invalid("the first row must be the columns' names"))?);
                return Ok(());
            }
            (Kind::List(values), Some(header)) if values.len() == header.len() => {
                header
                    .iter()
                    .zip(values)
                    .try_for_each(|(key, value)| self.records.put(key, cell_of(value)))?;
            }
            (Kind::List(values), Some(header)) => {
                return Err(self.records.refuse(&format!(
                    "has {} values, and the header {}",
                    values.len(),
                    header.len()
                )));
            }
            _ => return Err(self.records.refuse("is neither an object nor a row")),
        }
        self.records.end_record()
    }

    /// Reads the object, and streams the records if it has an array under `data`. Gives the rest of it as JSON.
    fn around_data(&mut self) -> Result<(String, bool)> {
        self.input.eat(b'{');
        let (mut rest, mut has_records, mut is_first) = (String::new(), false, true);
        while !self.records.is_full() && !self.input.eat(b'}') {
            if !std::mem::take(&mut is_first) && !self.input.eat(b',') {
                return Err(malformed("the first object lacks a comma, or its end"));
            }
            let key = self.input.value()?;
            if !self.input.eat(b':') {
                return Err(malformed("the first object lacks a colon"));
            }
            if key == "\"data\"" && self.input.peek() == Some(b'[') {
                has_records = true;
                self.array()?;
                continue;
            }
            rest += &format!("{}{key}:{}", if rest.is_empty() { "" } else { "," }, self.input.value()?);
            if rest.len() > LARGEST_RECORD {
                return Err(self.records.refuse(&format!("is over {} MiB", LARGEST_RECORD >> 20)));
            }
        }
        Ok((format!("{{{rest}}}"), has_records))
    }

    /// An envelope, or the first of the records.
    fn first_object(&mut self) -> Result<()> {
        let (text, has_records) = self.around_data()?;
        let object = value::parse(&text).map_err(|problem| malformed(&problem))?;
        let Kind::Object(members) = &object.kind else { return Err(malformed("an object is missing")) };
        let member = |name: &str| members.iter().find(|(key, _)| key == name).map(|(_, value)| value);
        if !has_records {
            let is_alone = self.input.peek().is_none();
            match (member("type").and_then(text_of).filter(|_| is_alone), member("data").map(text_of)) {
                (Some("text" | "xml"), Some(Some(""))) => {}
                (Some("text" | "xml"), Some(Some(data))) => {
                    self.records.put("text", Cell::Spelled(TEXT, data))?;
                    self.records.end_record()?;
                }
                (Some("json" | "csv" | "document"), _) => {
                    return Err(Error::invalid("the reply's envelope must have an array under `data`"));
                }
                _ => return self.add(&object).and_then(|()| self.lines()),
            }
        }
        self.state = member("state").filter(|it| !matches!(it.kind, Kind::Null)).map(|it| it.raw.to_owned());
        let log = member("logs").and_then(text_of).unwrap_or_default();
        let start = log.floor_char_boundary(log.len().saturating_sub(LONGEST_LOG));
        self.log = format!("{}{}", if start > 0 { LOG_IS_CUT } else { "" }, &log[start..]);
        self.end()
    }
}
