//! The pieces that tables are made of.

use std::fmt::Debug;

use comfy_table::{Table, presets};
use prost_types::Timestamp;
use tarn_proto::Properties;

use super::Facts;

/// Longer cells are cut, or one comment would pad every row of a list. JSON has the whole text.
const MAX_CELL_CHARS: usize = 2000;
const BRIEF_CHARS: usize = 60;

/// Text from a source could otherwise move the cursor, or reorder what the terminal shows.
pub fn printable(text: &str) -> String {
    let neutral = |letter: char| match letter {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if letter.is_control() => char::REPLACEMENT_CHARACTER,
        _ => letter,
    };
    text.chars().map(neutral).collect()
}

/// The same for a text whose lines are kept, such as SQL.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

fn cut(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The start of a long text.
pub fn brief(text: &str) -> String {
    cut(text, BRIEF_CHARS)
}

/// Aligned columns without borders, so that `grep` and `awk` work on them.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    if !header.is_empty() {
        table.set_header(header.to_vec());
    }
    for row in rows {
        table.add_row(row.iter().map(|cell| printable(&cut(cell, MAX_CELL_CHARS))).collect::<Vec<_>>());
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// An enum's value in plain words: `OutOfScope` is `out of scope`, and `Unspecified` is nothing.
pub fn word(value: impl Debug) -> String {
    let mut words = String::new();
    for letter in format!("{value:?}").trim_start_matches("Unspecified").chars() {
        if letter.is_ascii_uppercase() && !words.is_empty() {
            words.push(' ');
        }
        words.push(letter.to_ascii_lowercase());
    }
    words
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn yes_no(value: bool) -> String {
    String::from(if value { "yes" } else { "no" })
}

pub fn time(value: Option<Timestamp>) -> String {
    value.as_ref().map(tarn_proto::time::rfc3339).unwrap_or_default()
}

/// With its milliseconds.
pub fn exact_time(value: Option<Timestamp>) -> String {
    let millis = value.as_ref().map(tarn_proto::time::to_millis);
    let time = millis.and_then(|millis| jiff::Timestamp::from_millisecond(millis).ok());
    time.map(|time| format!("{time:.3}")).unwrap_or_default()
}

/// The words whose condition holds.
pub fn marks(candidates: &[(bool, &str)]) -> String {
    candidates.iter().filter(|(holds, _)| *holds).map(|(_, mark)| *mark).collect::<Vec<_>>().join(", ")
}

pub fn fact(label: &str, value: impl Into<String>) -> (String, String) {
    (label.to_owned(), value.into())
}

pub fn properties(properties: &Properties) -> Facts {
    properties.iter().map(|(key, value)| (format!("properties.{key}"), value.clone())).collect()
}

#[cfg(test)]
mod tests {
    use tarn_proto::ChangeType;

    use super::*;

    #[test]
    fn control_characters_never_reach_the_terminal() {
        assert_eq!(printable("a\u{1b}[2Jb\nc\u{202e}é"), "a\u{fffd}[2Jb c\u{fffd}é");
    }

    #[test]
    fn enum_values_read_as_words() {
        assert_eq!(word(ChangeType::OutOfScope), "out of scope");
        assert_eq!(word(ChangeType::Unspecified), "");
    }
}
