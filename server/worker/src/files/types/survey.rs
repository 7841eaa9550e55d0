//! Finding the type that holds every value of a column.

use super::{
    Moment, Notation, Number, Scalar, Wishes, boolean, is_absent, moment, number, type_flag, wishes::Wish,
};
use crate::{
    columns::MOST_DIGITS,
    error::{Error, Result},
    files::shown,
};

// The kinds of value, as bits.
const BOOLEAN: u16 = 1;
const INTEGER: u16 = 1 << 1;
const FRACTION: u16 = 1 << 2;
const EXPONENT: u16 = 1 << 3;
const NOT_FINITE: u16 = 1 << 4;
const DATE: u16 = 1 << 5;
const LOCAL_TIME: u16 = 1 << 6;
const INSTANT: u16 = 1 << 7;
/// Digits that only text keeps, such as leading zeros or a long id.
const CODE: u16 = 1 << 8;
/// A number only if its comma is a decimal one, which nobody has said.
const COMMA: u16 = 1 << 9;
const TEXT: u16 = 1 << 10;
const NUMERIC: u16 = INTEGER | FRACTION | EXPONENT | NOT_FINITE;

/// After so many values of text, there is nothing more to learn about a column.
const ENOUGH_TEXTS: u64 = 100;
const FLOAT_DIGITS: usize = 7;
const DOUBLE_DIGITS: usize = 17;
/// A longer one could be too small for a double.
const LONGEST_FRACTION: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// The text alone tells what it is.
    Bare,
    /// A JSON string, which is text or a date, however much it looks like a number.
    Quoted,
}

struct Sighting {
    line: u64,
    text: String,
}

fn keep_first(slot: &mut Option<Sighting>, text: &str, line: u64) {
    slot.get_or_insert_with(|| Sighting { line, text: text.chars().take(100).collect() });
}

#[derive(Default)]
pub struct Survey {
    pub column: String,
    wish: Option<Wish>,
    /// The type that it keeps if it has no values.
    former: Option<Scalar>,
    seen: u16,
    typed_count: u64,
    text_count: u64,
    whole_digits: usize,
    scale: usize,
    /// Of the longest number that a double might not keep. 0 if there is none.
    excess_digits: usize,
    /// A value such as `12.5` or `1,234,567` has shown that commas stand between thousands.
    has_decimal_points: bool,
    first_text: Option<Sighting>,
    first_absent: Option<Sighting>,
    /// Such as `12,5`.
    first_comma: Option<Sighting>,
    /// Such as `1,234`.
    first_doubtful_comma: Option<Sighting>,
    /// Such as `1.234`.
    first_doubtful_point: Option<Sighting>,
    /// Such as `1E5`, which may be a product's code.
    first_doubtful_exponent: Option<Sighting>,
    /// What is not of the type that is wished for.
    first_misfit: Option<Sighting>,
    is_for_pipeline: bool,
}

impl Survey {
    pub fn new(column: String, wishes: &Wishes) -> Self {
        Self {
            wish: wishes.for_column(&column),
            former: wishes.former_type(&column),
            is_for_pipeline: wishes.is_for_pipeline,
            column,
            ..Self::default()
        }
    }

    /// Whether only its values can tell its type.
    pub fn needs_values(&self) -> bool {
        self.wish.is_none() && self.former.is_none()
    }

    pub fn wished_type(&self) -> Option<Scalar> {
        self.wish.map(|wish| wish.scalar)
    }

    pub fn observe(&mut self, text: &str, spelling: Spelling, line: u64, notation: &Notation) {
        let is_text = self.text_count >= ENOUGH_TEXTS;
        if self.wish.map_or(is_text, |wish| wish.scalar == Scalar::Text) {
            return;
        }
        let text = text.trim();
        if is_absent(text) {
            if !text.is_empty() {
                keep_first(&mut self.first_absent, text, line);
            }
            return;
        }
        if let Some(wish) = self.wish {
            if !wish.scalar.takes(text, notation) || (!wish.is_declared && would_lose(wish.scalar, text)) {
                keep_first(&mut self.first_misfit, text, line);
            }
            if wish.is_declared || is_text {
                return;
            }
        }
        let kind = match Moment::parse(text, &notation.date_format) {
            Some(Moment { offset: Some(_), .. }) => INSTANT,
            Some(Moment { time: Some(_), .. }) => LOCAL_TIME,
            Some(_) => DATE,
            None if spelling == Spelling::Quoted => TEXT,
            None => self.kind_of_bare(text, line, notation),
        };
        self.seen |= kind;
        if kind == TEXT {
            self.text_count += 1;
            keep_first(&mut self.first_text, text, line);
        } else {
            self.typed_count += 1;
        }
    }

    fn kind_of_bare(&mut self, text: &str, line: u64, notation: &Notation) -> u16 {
        if let Some(number) = Number::parse(text).filter(|_| !notation.misreads(text)) {
            if number.fraction.len() == 3 && matches!(number.whole.len(), 1..=3) && number.whole != "0" {
                keep_first(&mut self.first_doubtful_point, text, line);
            } else {
                self.has_decimal_points |= !number.fraction.is_empty();
            }
            if number.exponent.is_some() && text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                keep_first(&mut self.first_doubtful_exponent, text, line);
            }
            return self.measure(&number, text);
        }
        if boolean(text).is_some() {
            return BOOLEAN;
        }
        if number::is_not_finite(text) {
            return NOT_FINITE;
        }
        let Some(plain) = number::respell(text, notation.decimal_comma) else {
            if text.contains(',') && number::respell(text, true).is_some() {
                keep_first(&mut self.first_comma, text, line);
                return COMMA;
            }
            return TEXT;
        };
        if !notation.decimal_comma {
            match (text.matches(',').count(), text.contains('.')) {
                (0, false) => {}
                (1, false) => keep_first(&mut self.first_doubtful_comma, text, line),
                _ => self.has_decimal_points = true,
            }
        }
        Number::parse(&plain).map_or(TEXT, |number| self.measure(&number, &plain))
    }

    fn measure(&mut self, number: &Number<'_>, plain: &str) -> u16 {
        self.whole_digits = self.whole_digits.max(number.whole.len());
        self.scale = self.scale.max(number.fraction.len());
        if number.outgrows_double() {
            self.excess_digits = self.excess_digits.max(number.significant_digits());
        }
        match number.exponent {
            _ if number.is_code() || number.fraction.len() > LONGEST_FRACTION => CODE,
            Some(_) => number::double(plain).map_or(CODE, |_| EXPONENT),
            None if !number.is_whole() => FRACTION,
            None if number.whole.len() < 19 || plain.parse::<i64>().is_ok() => INTEGER,
            None => CODE,
        }
    }

    fn has_only(&self, kinds: u16) -> bool {
        self.seen & !kinds == 0
    }

    /// Refuses a value that could be read in two ways, or that does not fit the type wished for.
    pub fn conclude(&self, notation: &Notation, notes: &mut Vec<String>) -> Result<Scalar> {
        self.check_commas()?;
        let scalar = match (self.wish, &self.first_misfit) {
            (None, _) => self.former.filter(|_| self.seen == 0).unwrap_or_else(|| self.inferred()),
            (Some(wish), None) => wish.scalar,
            // Whether the table's column can be widened is for the write to say.
            (Some(wish), Some(_))
                if !wish.is_declared && wish.scalar.is_numeric() && self.inferred().is_numeric() =>
            {
                self.inferred()
            }
            (Some(wish), Some(misfit)) => return Err(self.refuse(wish, misfit)),
        };
        if scalar == Scalar::Text {
            notes.extend(self.why_text());
            return Ok(scalar);
        }
        if let Some(absent) = &self.first_absent {
            notes.push(format!("{}, which is read as NULL", self.at(absent)));
        }
        if let Some(doubtful) = self.first_doubtful_exponent.as_ref().filter(|_| self.wish.is_none()) {
            let (at, flag) = (self.at(doubtful), type_flag(&self.column, "string"));
            notes.push(format!("{at}, which is read as a number; give {flag} if it is a code"));
        }
        let may_be_thousands = notation.is_continental && !self.has_decimal_points;
        if let Some(doubtful) = self.first_doubtful_point.as_ref().filter(|_| may_be_thousands) {
            let at = self.at(doubtful);
            notes.push(format!("{at}, which is read as a fraction; give --decimal-comma if it is thousands"));
        }
        Ok(scalar)
    }

    fn inferred(&self) -> Scalar {
        let were_doubles = self.seen & (EXPONENT | NOT_FINITE) != 0 && self.excess_digits <= DOUBLE_DIGITS;
        match self.seen {
            0 | NOT_FINITE => Scalar::Text,
            BOOLEAN => Scalar::Boolean,
            INTEGER => Scalar::Integer { bits: 64 },
            DATE => Scalar::Date,
            INSTANT => Scalar::Timestamp { zoned: true },
            _ if self.has_only(DATE | LOCAL_TIME) => Scalar::Timestamp { zoned: false },
            _ if self.has_only(NUMERIC) && (self.excess_digits == 0 || were_doubles) => Scalar::Double,
            _ if self.has_only(INTEGER | FRACTION)
                && self.whole_digits + self.scale <= usize::from(MOST_DIGITS) =>
            {
                Scalar::Decimal { precision: MOST_DIGITS, scale: self.scale as i8 }
            }
            _ => Scalar::Text,
        }
    }

    fn at(&self, sighting: &Sighting) -> String {
        format!("line {} has {} in column {}", sighting.line, shown(&sighting.text), shown(&self.column))
    }

    fn check_commas(&self) -> Result<()> {
        let flag = |word: &str| type_flag(&self.column, word);
        let message = match (&self.first_comma, &self.first_doubtful_comma) {
            _ if !self.has_only(NUMERIC | COMMA) => return Ok(()),
            (Some(comma), _) => format!(
                "{}; give --decimal-comma if that is a number, or {} if it is text",
                self.at(comma),
                flag("string")
            ),
            (None, Some(doubtful)) if !self.has_decimal_points => format!(
                "{}; give --decimal-comma if that is a fraction, or {} if it is thousands",
                self.at(doubtful),
                flag("bigint")
            ),
            _ => return Ok(()),
        };
        Err(Error::invalid(message))
    }

    fn refuse(&self, wish: Wish, misfit: &Sighting) -> Error {
        let (text, scalar) = (misfit.text.as_str(), wish.scalar);
        let whose = if wish.is_declared { "as --type asks" } else { "as the table has it" };
        let advice = match moment::likely_format(text) {
            Some(format) if !scalar.is_numeric() => {
                format!("give its format, such as --date-format '{format}'")
            }
            _ if scalar.is_numeric() && text.contains(',') && number::respell(text, true).is_some() => {
                "give --decimal-comma".to_owned()
            }
            _ if wish.is_declared => "correct it, or give another type".to_owned(),
            _ if self.is_for_pipeline => {
                "correct it, or give the pipeline fields with --field, so that only such rows are rejected"
                    .to_owned()
            }
            _ => format!("correct it, or overwrite the table with {}", type_flag(&self.column, "string")),
        };
        Error::invalid(format!("{}, which cannot be kept as {scalar}, {whose}; {advice}", self.at(misfit)))
    }

    /// For a column that its owner may have expected to be more than text.
    fn why_text(&self) -> Option<String> {
        let column = shown(&self.column);
        let Some(first) = &self.first_text else {
            let is_mixed = self.seen.count_ones() > 1 && !self.has_only(INTEGER | CODE);
            return is_mixed
                .then(|| format!("column {column} is text, since no other type keeps all its values"));
        };
        let at = self.at(first);
        if let Some(format) = moment::likely_format(&first.text) {
            return Some(format!(
                "{at}, which is text unless you give a format such as --date-format '{format}'"
            ));
        }
        let bare = first.text.trim_matches(['$', '€', '£', '¥', '%', '(', ')', '-', ' ', '\u{a0}']);
        let is_number = [false, true].into_iter().any(|comma| number::respell(bare, comma).is_some());
        let is_nearly_typed = self.typed_count >= self.text_count || (is_number && bare != first.text);
        is_nearly_typed.then(|| format!("{at}, so the column is text; correct such values to give it a type"))
    }
}

/// Whether a number fits a type only by giving up digits.
fn would_lose(scalar: Scalar, text: &str) -> bool {
    scalar.is_numeric()
        && Number::parse(text).is_some_and(|number| match scalar {
            _ if number.is_code() => true,
            Scalar::Float => number.significant_digits() > FLOAT_DIGITS,
            Scalar::Double => number.outgrows_double(),
            _ => false,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn type_of(values: &[&str]) -> Result<Scalar> {
        let (mut survey, notation) = (Survey::new("x".into(), &Wishes::default()), Notation::default());
        for value in values {
            survey.observe(value, Spelling::Bare, 2, &notation);
        }
        survey.conclude(&notation, &mut Vec::new())
    }

    #[test]
    fn a_column_takes_the_type_that_keeps_every_value() {
        let cases: [(&[&str], Scalar); 10] = [
            (&["1", "", "n/a", "-9223372036854775808"], Scalar::Integer { bits: 64 }),
            (&["1", "0.30000000000000004", "1E+03", "NaN"], Scalar::Double),
            (&["1,234", "1,234.5"], Scalar::Double),
            (&["9007199254740993", "0.5"], Scalar::Decimal { precision: 38, scale: 1 }),
            (&["TRUE", "false"], Scalar::Boolean),
            (&["2024-01-31", "2024-01-31 10:00"], Scalar::Timestamp { zoned: false }),
            (&["2024-01-31T10:00Z", "2024-01-31 10:00"], Scalar::Text),
            (&["12345", "01234"], Scalar::Text),
            (&["1", "9223372036854775808"], Scalar::Text),
            (&["1,2", "Smith, J"], Scalar::Text),
        ];
        for (values, expected) in cases {
            assert_eq!(type_of(values).ok(), Some(expected), "{values:?}");
        }
    }

    #[test]
    fn a_comma_is_not_guessed_at() {
        for values in [["1", "12,5"], ["1", "1,234"]] {
            assert!(type_of(&values).is_err_and(|error| error.message.contains("--decimal-comma")));
        }
    }
}
