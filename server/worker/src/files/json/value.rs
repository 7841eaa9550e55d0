//! Parsing a line of JSON. `serde_json` would round long numbers, and refuse the `NaN` that Python writes.

use std::borrow::Cow;

const DEEPEST: usize = 128;
const MOST_VALUES: usize = 1 << 20;

pub struct Value<'a> {
    /// As it is written.
    pub raw: &'a str,
    pub kind: Kind<'a>,
}

pub enum Kind<'a> {
    Null,
    /// A number, `true` or `false`.
    Literal,
    Text(Cow<'a, str>),
    List(Vec<Value<'a>>),
    Object(Vec<(Cow<'a, str>, Value<'a>)>),
}

/// The error says what is wrong, and where in the line.
pub fn parse(line: &str) -> Result<Value<'_>, String> {
    let mut parser = Parser { rest: line, value_count: 0 };
    let parsed = parser.value(0).and_then(|value| match parser.rest.trim_ascii_start() {
        "" => Ok(value),
        _ => Err("there is more after the value"),
    });
    let done = &line[..line.len() - parser.rest.len()];
    parsed.map_err(|problem| format!("{problem} at character {}", done.chars().count() + 1))
}

type Parsed<T> = Result<T, &'static str>;

struct Parser<'a> {
    rest: &'a str,
    value_count: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, mark: char) -> bool {
        self.rest = self.rest.trim_ascii_start();
        let Some(rest) = self.rest.strip_prefix(mark) else { return false };
        self.rest = rest;
        true
    }

    fn value(&mut self, depth: usize) -> Parsed<Value<'a>> {
        self.value_count += 1;
        if depth > DEEPEST {
            return Err("it nests more than 128 deep");
        }
        if self.value_count > MOST_VALUES {
            return Err("it has more than 1,048,576 values");
        }
        self.rest = self.rest.trim_ascii_start();
        let start = self.rest;
        let kind = match start.bytes().next() {
            Some(b'"') => Kind::Text(self.text()?),
            Some(b'[') => Kind::List(self.items(']', |parser| parser.value(depth + 1))?),
            Some(b'{') => Kind::Object(self.items('}', |parser| parser.member(depth + 1))?),
            _ => self.literal()?,
        };
        Ok(Value { raw: &start[..start.len() - self.rest.len()], kind })
    }

    /// From the opening bracket to the closing one.
    fn items<T>(&mut self, close: char, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.rest = &self.rest[1..];
        let mut items = Vec::new();
        while !self.eat(close) {
            if self.rest.is_empty() {
                return Err("a bracket is still open");
            }
            if !items.is_empty() && !self.eat(',') {
                return Err("a comma is missing");
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn member(&mut self, depth: usize) -> Parsed<(Cow<'a, str>, Value<'a>)> {
        self.rest = self.rest.trim_ascii_start();
        if !self.rest.starts_with('"') {
            return Err("a key in double quotes is missing");
        }
        let key = self.text()?;
        if !self.eat(':') {
            return Err("a colon is missing");
        }
        Ok((key, self.value(depth)?))
    }

    fn text(&mut self) -> Parsed<Cow<'a, str>> {
        let (start, mut end, mut has_escapes) = (self.rest, 1, false);
        loop {
            match start.as_bytes().get(end) {
                Some(b'"') => break,
                Some(b'\\') => (end, has_escapes) = (end + 2, true),
                Some(_) => end += 1,
                None => return Err("a string is not closed"),
            }
        }
        let text = if has_escapes {
            Cow::Owned(
                serde_json::from_str::<String>(&start[..=end]).map_err(|_| "a string has a bad escape")?,
            )
        } else {
            Cow::Borrowed(&start[1..end])
        };
        self.rest = &start[end + 1..];
        Ok(text)
    }

    fn literal(&mut self) -> Parsed<Kind<'a>> {
        let is_within = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.');
        let end = self.rest.bytes().position(|byte| !is_within(byte)).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        let kind = match word {
            "null" => Kind::Null,
            "true" | "false" => Kind::Literal,
            _ if word.parse::<f64>().is_ok() => Kind::Literal,
            _ => return Err("a value is missing"),
        };
        self.rest = rest;
        Ok(kind)
    }
}

#[cfg(test)]
mod properties;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_digits_and_text_loses_its_escapes() {
        let line = r#" {"id": 123456789012345678901234567890, "\u00e9\"": [NaN, "\ud83d\ude00", {}]} "#;
        let Kind::Object(members) = parse(line).unwrap().kind else { panic!("not an object") };
        assert_eq!(members[0].1.raw, "123456789012345678901234567890");
        assert_eq!(members[1].0, "é\"");
        let Kind::List(items) = &members[1].1.kind else { panic!("not a list") };
        assert!(matches!(&items[1].kind, Kind::Text(text) if text == "😀"));
    }

    #[test]
    fn what_is_not_json_is_refused() {
        let deep = "[".repeat(100_000);
        for line in
            ["{", r#"{"a":1,}"#, "[1,]", "[,1]", "{'a':1}", r#"{"a":"\"#, r#""\é""#, "{} {}", "é", &deep]
        {
            assert!(parse(line).is_err(), "{line}");
        }
    }
}
