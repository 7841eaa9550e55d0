//! From values as text to typed columns. CSV and JSON Lines share these rules.

mod moment;
mod number;
mod scalar;
mod survey;
mod wishes;

use self::{moment::Moment, number::Number};
pub use self::{
    scalar::Scalar,
    survey::{Spelling, Survey},
    wishes::Wishes,
};

/// How a file writes numbers and dates.
#[derive(Default)]
pub struct Notation {
    pub decimal_comma: bool,
    /// The file is of a kind that usually has decimal commas.
    pub is_continental: bool,
    pub date_format: String,
}

/// What stands for NULL among values that are not text.
pub fn is_absent(text: &str) -> bool {
    matches!(text, "" | "NA" | "N/A" | "n/a" | "#N/A" | "NULL" | "null" | "None" | "\\N")
}

fn boolean(text: &str) -> Option<bool> {
    [("true", true), ("false", false)].into_iter().find(|it| text.eq_ignore_ascii_case(it.0)).map(|it| it.1)
}

/// Whether text reads as a number or a date, and so is unlikely to be a column's name. A year may be one.
pub fn looks_like_data(text: &str) -> bool {
    let is_year = text.len() == 4 && matches!(text.parse::<u16>(), Ok(1800..=2199));
    let is_number = Number::parse(text).is_some() || number::respell(text, true).is_some();
    (is_number && !is_year) || Moment::parse(text, "").is_some()
}

/// The flag that gives a column a type, as it is typed in a shell.
pub fn type_flag(column: &str, word: &str) -> String {
    if column.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '-' | '.')) {
        format!("--type {column}={word}")
    } else {
        format!("--type '{}={word}'", column.replace('\'', "'\\''"))
    }
}

#[cfg(test)]
mod properties;
