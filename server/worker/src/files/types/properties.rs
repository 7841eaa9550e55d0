//! Numbers and dates, for any input.

use jiff::Timestamp;
use proptest::prelude::*;

use super::{
    moment::Moment,
    number::{Number, respell},
};

/// Up to the year 9000.
const MOST_MICROSECONDS: i64 = 221_845_392_000_000_000;

proptest! {
    #[test]
    fn a_number_keeps_every_digit_wherever_its_point_is(whole in any::<i64>(), scale in 1..12_i8) {
        let (sign, places) = (if whole < 0 { "-" } else { "" }, scale as usize);
        let digits = format!("{:013}", whole.unsigned_abs());
        let (before, after) = digits.split_at(digits.len() - places);
        for text in [format!("{sign}{before}.{after}"), format!("{whole}e-{scale}")] {
            let number = Number::parse(&text).unwrap();
            assert_eq!(number.scaled(scale), Some(i128::from(whole)), "{text}");
            assert_eq!(number.scaled(scale - 1).is_some(), whole % 10 == 0, "{text}");
        }
    }

    #[test]
    fn what_is_taken_for_a_number_is_one_with_the_same_digits(
        text in "(1|0|234|,|\\.|-|\\+|e| |'|\\u2212|.){0,7}",
        has_decimal_comma in any::<bool>(),
    ) {
        if let Some(plain) = respell(&text, has_decimal_comma) {
            assert!(plain.parse::<f64>().is_ok(), "{plain}");
            assert!(plain.bytes().filter(u8::is_ascii_digit).eq(text.bytes().filter(u8::is_ascii_digit)));
        }
    }

    #[test]
    fn an_instant_is_read_as_it_was_written(microseconds in 0..MOST_MICROSECONDS) {
        let iso = Timestamp::from_microsecond(microseconds).unwrap().to_string();
        for text in [iso.replace('T', " ").replace('Z', " UTC"), iso.replace('-', "/"), iso] {
            assert_eq!(Moment::parse(&text, "").unwrap().microseconds(), Some(microseconds), "{text}");
        }
    }

    #[test]
    fn any_moment_that_is_read_has_a_time_since_1970(text in "[0-9/é]{4}[/-]0[1-9][/-][0-3][0-9]([T ]2[0-4]:[0-9]{2})?.{0,3}") {
        assert!(Moment::parse(&text, "").is_none_or(|moment| moment.microseconds().is_some()));
    }
}
