use proptest::prelude::*;
use tarn_proto::{Column, DataType, TypeKind};

use super::{family, parse, spell};

/// As `format_type` writes them.
const REPORTED: &str = "(boolean|smallint|integer|bigint|real|double precision|text|bytea|date|uuid|jsonb|app\\.mood|\
                        numeric|numeric\\([1-9][0-9]?,-?[1-9]\\))(\\[\\])?";
const PIECES: &str =
    "(int|numeric|time|a|1| |\\(|\\)|,|\\.|\\[\\]|\"|\"|'|;|--|/\\*|\\$|\\n|default|array|é|.){0,7}";

proptest! {
    #[test]
    fn a_reported_type_is_created_as_it_was_reported(reported in REPORTED) {
        let column = Column { r#type: Some(parse(&reported)), ..Column::default() };
        assert_eq!(spell(&column).unwrap(), reported);
    }

    #[test]
    fn a_size_is_read_wherever_it_stands(size in 0..10_000_u32) {
        assert_eq!(parse(&format!("character varying({size})")), DataType::sized(TypeKind::Varchar, size));
        let instant = parse(&format!("timestamp({size}) with time zone"));
        assert_eq!((instant.kind(), instant.precision), (TypeKind::TimestampTz, Some(size)));
    }

    #[test]
    fn any_text_has_a_type_that_agrees_with_its_family(text in PIECES) {
        let parsed = parse(&text);
        assert!(parsed.kind() != TypeKind::List || family(&text) == "ARRAY");
        assert!(parsed.kind() != TypeKind::External || parsed.external_name == text);
    }

    #[test]
    fn what_may_stand_in_a_statement_cannot_leave_its_place(text in PIECES) {
        if let Ok(spelled) = spell(&Column { data_type: text, ..Column::default() }) {
            assert!(spelled.matches('"').count().is_multiple_of(2), "{spelled}");
            let bare: String = spelled.split('"').step_by(2).collect();
            assert!(["'", ";", "--", "/*", "$", "\n"].into_iter().all(|mark| !bare.contains(mark)), "{spelled}");
            assert_eq!(bare.matches('(').count(), bare.matches(')').count(), "{spelled}");
        }
    }
}
