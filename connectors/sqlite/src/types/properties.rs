use proptest::prelude::*;
use tarn_proto::{DataType, TypeKind};

use super::parse;

const DECLARED: &str = "(int|char|text|blob|real|date|decimal|varchar|x| |\\(|\\)|,|9|99999999999|-|é){0,6}";

proptest! {
    #[test]
    fn case_changes_no_meaning_and_an_unknown_type_keeps_its_spelling(declared in DECLARED) {
        let ((name, read), (capital_name, in_capitals)) = (parse(&declared), parse(&declared.to_uppercase()));
        assert_eq!((name, read.kind()), (capital_name, in_capitals.kind()));
        assert_eq!(read, if read.kind() == TypeKind::External { DataType::external(declared) } else { in_capitals });
    }

    #[test]
    fn sizes_are_read_however_they_are_spaced(precision in 1..99_u32, scale in 0..99_i32, gap in " {0,2}") {
        let declared = format!("numeric{gap}({gap}{precision}{gap},{gap}{scale}{gap})");
        assert_eq!(parse(&declared), ("NUMERIC".to_owned(), DataType::decimal(precision, scale)));
    }
}
