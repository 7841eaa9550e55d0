//! A column's whole definition. MySQL changes one aspect of a column only by restating them all,
//! and `information_schema` lacks several, so this edits the words of SHOW CREATE TABLE and passes
//! on those that it does not know.

use tarn_connector::Result;
use tarn_proto::Column;

use crate::{quote, types::Spelling};

/// Splits at each `separator` that is outside quotes, brackets and comments, and leaves out empty parts.
pub fn split(text: &[u8], separator: u8) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    let (mut start, mut at, mut depth) = (0, 0, 0_usize);
    let mut open_quote = None;
    while let Some(&byte) = text.get(at) {
        let next = text.get(at + 1).copied();
        match (open_quote, byte, next) {
            (Some(b'\''), b'\\', _) => at += 1,
            (Some(open), _, _) if open == byte => open_quote = None,
            (Some(_), _, _) => {}
            (None, b'\'' | b'`', _) => open_quote = Some(byte),
            (None, b'(', _) | (None, b'/', Some(b'*')) => depth += 1,
            (None, b')', _) | (None, b'*', Some(b'/')) => depth = depth.saturating_sub(1),
            _ if byte == separator && depth == 0 => {
                parts.push(&text[start..at]);
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    parts.push(&text[start..]);
    parts.into_iter().map(|part| part.trim_ascii()).filter(|part| !part.is_empty()).collect()
}

/// The name, if `text` is one quoted identifier and nothing else.
pub fn unquote(text: &str) -> Option<String> {
    let name = text.strip_prefix('`')?.strip_suffix('`')?.replace("``", "`");
    (quote::identifier(&name) == text).then_some(name)
}

/// The names and definitions of the columns in the output of SHOW CREATE TABLE.
pub fn columns(statement: &[u8]) -> Vec<(String, Definition)> {
    let body =
        split(statement, b' ').into_iter().find_map(|word| word.strip_prefix(b"(")?.strip_suffix(b")"));
    let read = |entry: &[u8]| {
        let mut words = split(entry, b' ').into_iter().map(word_as_text);
        // Keys and constraints start with a keyword.
        let name = unquote(&words.next()?)?;
        Some((name, Definition::from_words(words.collect())))
    };
    split(body.unwrap_or_default(), b',').into_iter().filter_map(read).collect()
}

/// MariaDB shows a binary default as raw bytes between quotes.
fn word_as_text(word: &[u8]) -> String {
    match quote::read_literal(word) {
        Some((value, [])) if str::from_utf8(word).is_err() => quote::bytes(&value),
        _ => String::from_utf8_lossy(word).into_owned(),
    }
}

#[derive(Debug, Default)]
pub struct Definition {
    data_type: String,
    /// Such as the collation, the default, AUTO_INCREMENT and INVISIBLE, in the server's order.
    attributes: Vec<String>,
    pub nullable: bool,
    /// As a literal.
    pub comment: Option<String>,
    /// MariaDB's check on the column, which must come last.
    check: Option<String>,
    /// The server shows `?` for each character of an enum's or set's members beyond U+FFFF.
    has_doubtful_members: bool,
}

impl Definition {
    pub fn new(column: &Column, is_key: bool) -> Result<Self> {
        Ok(Self {
            data_type: Spelling::of(column)?.sql(),
            attributes: column.auto_increment.then(|| "AUTO_INCREMENT".to_owned()).into_iter().collect(),
            nullable: column.nullable && !column.auto_increment && !is_key,
            comment: Some(quote::comment(&column.comment)?),
            ..Self::default()
        })
    }

    fn from_words(words: Vec<String>) -> Self {
        let mut words = words.into_iter().peekable();
        let mut data_type = words.next().unwrap_or_default();
        while let Some(word) = words.next_if(|word| word == "unsigned" || word == "zerofill") {
            data_type = format!("{data_type} {word}");
        }
        let mut definition = Self {
            has_doubtful_members: data_type.contains('?'),
            data_type,
            nullable: true,
            ..Self::default()
        };
        while let Some(word) = words.next() {
            match word.as_str() {
                "NULL" => {}
                "NOT" if words.next_if(|next| next == "NULL").is_some() => definition.nullable = false,
                // This is implied while the column is nullable, and an error once it is not.
                "DEFAULT" if words.next_if(|next| next == "NULL").is_some() => {}
                "COMMENT" => definition.comment = words.next(),
                "CHECK" => definition.check = words.next(),
                _ => definition.attributes.push(word),
            }
        }
        definition
    }

    pub fn set_type(&mut self, spelling: &Spelling) {
        self.data_type = spelling.sql();
        self.has_doubtful_members = false;
        if !spelling.keeps_collation() {
            for (keyword, length) in [("CHARACTER", 3), ("COLLATE", 2)] {
                if let Some(start) = self.position(keyword) {
                    let end = (start + length).min(self.attributes.len());
                    self.attributes.drain(start..end);
                }
            }
        }
    }

    fn position(&self, keyword: &str) -> Option<usize> {
        self.attributes.iter().position(|word| word == keyword)
    }

    pub fn is_auto_increment(&self) -> bool {
        self.position("AUTO_INCREMENT").is_some()
    }

    pub fn is_float(&self) -> bool {
        self.data_type.starts_with("float")
    }

    pub fn default_mut(&mut self) -> Option<&mut String> {
        let keyword = self.position("DEFAULT")?;
        self.attributes.get_mut(keyword + 1)
    }

    /// Whether the server may have left characters out when it showed this.
    pub fn may_be_garbled(&self) -> bool {
        // In an expression, MySQL shows a `?` for each byte of a character beyond U+FFFF.
        let is_garbled =
            |word: &String| word.starts_with('(') && (word.contains("????") || word.contains('\u{fffd}'));
        self.has_doubtful_members || self.attributes.iter().chain(&self.check).any(is_garbled)
    }

    /// Makes expressions follow columns that the same statement renames.
    pub fn follow_renames(&mut self, renames: &[(String, String)]) {
        for word in self.attributes.iter_mut().chain(&mut self.check) {
            *word = rename_in(word, renames);
        }
    }

    pub fn sql(&self) -> String {
        let mut words = vec![self.data_type.as_str()];
        words.extend(self.attributes.iter().map(String::as_str));
        // Unsaid means nullable, and MariaDB refuses the word on a generated column.
        if !self.nullable {
            words.push("NOT NULL");
        }
        for (keyword, value) in [("COMMENT", &self.comment), ("CHECK", &self.check)] {
            if let Some(value) = value {
                words.extend([keyword, value.as_str()]);
            }
        }
        words.join(" ")
    }
}

fn rename_in(expression: &str, renames: &[(String, String)]) -> String {
    let mut renamed = String::new();
    let mut rest = expression;
    while let Some(start) = rest.find(['\'', '`']) {
        let (before, from_quote) = rest.split_at(start);
        let (quoted, after) = from_quote.split_at(quoted_length(from_quote));
        // A qualified name is a sequence's or a function's.
        let name = unquote(quoted).filter(|_| !before.ends_with('.') && !after.starts_with(['.', '(']));
        renamed.push_str(before);
        match renames.iter().find(|(old, _)| Some(old) == name.as_ref()) {
            Some((_, new)) => renamed.push_str(&quote::identifier(new)),
            None => renamed.push_str(quoted),
        }
        rest = after;
    }
    renamed + rest
}

/// The length of the literal or identifier with which `text` starts.
fn quoted_length(text: &str) -> usize {
    if let Some((_, rest)) = quote::read_literal(text.as_bytes()) {
        return text.len() - rest.len();
    }
    // A doubled backtick closes and at once reopens, so the end is an even-numbered one that no other follows.
    let mut closing = text.match_indices('`').map(|(at, _)| at + 1).skip(1).step_by(2);
    closing.find(|&end| !text[end..].starts_with('`')).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only_column(entry: &[u8]) -> Definition {
        let start: &[u8] = b"CREATE TABLE `a (b` (\n  `c, ``d` ";
        let end: &[u8] = b",\n  KEY `k` (`e`,`f`)\n) ENGINE=InnoDB COMMENT='(x)'";
        let mut found = columns(&[start, entry, end].concat());
        assert_eq!(found.len(), 1);
        let (name, definition) = found.remove(0);
        assert_eq!(name, "c, `d");
        definition
    }

    #[test]
    fn a_definition_is_restated_whole() {
        for (shown, restated) in [
            (
                "int(4) unsigned zerofill NOT NULL AUTO_INCREMENT",
                "int(4) unsigned zerofill AUTO_INCREMENT NOT NULL",
            ),
            ("int DEFAULT NULL /*!80023 INVISIBLE */", "int /*!80023 INVISIBLE */"),
            ("timestamp NULL DEFAULT now() ON UPDATE now()", "timestamp DEFAULT now() ON UPDATE now()"),
            (
                r"char(9) DEFAULT 'NOT NULL' COMMENT 'a'', \\'",
                r"char(9) DEFAULT 'NOT NULL' COMMENT 'a'', \\'",
            ),
            (
                r"text DEFAULT (concat('\') ',`a`)) CHECK (`a` <> '')",
                r"text DEFAULT (concat('\') ',`a`)) CHECK (`a` <> '')",
            ),
        ] {
            assert_eq!(only_column(shown.as_bytes()).sql(), restated);
        }
        assert_eq!(only_column(b"binary(3) DEFAULT '\xff\\0'''").sql(), "binary(3) DEFAULT 0xFF0027");
    }

    #[test]
    fn a_new_type_keeps_the_collation_if_it_can_have_one() {
        for (data_type, restated) in [
            ("text", "text CHARACTER SET latin1 COLLATE latin1_bin DEFAULT '1'"),
            ("text charset ascii", "text CHARACTER SET `ascii` DEFAULT '1'"),
            ("int", "int DEFAULT '1'"),
        ] {
            let mut definition = only_column(b"char(2) CHARACTER SET latin1 COLLATE latin1_bin DEFAULT '1'");
            definition.set_type(
                &Spelling::of(&Column { data_type: data_type.into(), ..Column::default() }).unwrap(),
            );
            assert_eq!(definition.sql(), restated);
        }
    }

    #[test]
    fn renames_reach_columns_but_not_text() {
        let renames = [("a".to_owned(), "b".to_owned()), ("b".to_owned(), "a".to_owned())];
        assert_eq!(
            rename_in("(`a` + `b` + `a``a` + '`a`' + `a`.`b`)", &renames),
            "(`b` + `a` + `a``a` + '`a`' + `a`.`b`)"
        );
    }
}
