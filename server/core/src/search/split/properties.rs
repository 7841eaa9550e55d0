use proptest::prelude::*;

use super::{LONGEST_WORD, Split};

const TEXT: &str = "(a|B|s|HTTP|9|_| |é|ß|İ|Σ|Я|客|户|Ｉ|ก|क|\\u0301|x{70}|.){0,10}";

fn words(text: &str) -> Vec<String> {
    Split::of(text).words().map(String::from).collect()
}

proptest! {
    #[test]
    fn no_key_holds_what_a_store_would_take_for_syntax(text in TEXT) {
        let is_plain = |byte: u8| !byte.is_ascii() || byte.is_ascii_lowercase() || byte.is_ascii_digit();
        for key in Split::of(&text).keys(true) {
            assert!((1..=LONGEST_WORD).contains(&key.len()) && key.bytes().all(is_plain), "{key:?}");
        }
    }

    #[test]
    fn words_do_not_depend_on_what_lies_beyond_a_separator(left in TEXT, right in TEXT, gap in "[ _./-]") {
        assert_eq!(words(&format!("{left}{gap}{right}")), [words(&left), words(&right)].concat());
    }

    #[test]
    fn a_split_that_is_used_again_keeps_nothing(first in TEXT, second in TEXT) {
        let (mut reused, fresh) = (Split::of(&first), Split::of(&second));
        reused.read(&second);
        assert!(reused.keys(true).eq(fresh.keys(true)));
    }
}
