//! Types, literals and column definitions, for any input.

use proptest::{collection::vec, prelude::*};
use tarn_proto::Column;

use crate::{
    definition::{columns, split, unquote},
    quote,
    types::{Spelling, read},
};

const TEXT: &str = "(a|é|'|`|\\\\|\\x00|,| |\\(|\\)|/\\*|\\*/|.){0,6}";
const REPORTED: &str = "(tinyint|smallint|int|bigint)( unsigned)?|tinyint\\(1\\)|float|double|text|blob|date|json|\
                        decimal\\([1-9][0-9]?,[0-9]\\)|(char|varchar|binary)\\([1-9][0-9]?\\)|\
                        (time|datetime|timestamp)(\\([1-6]\\))?";
const PIECES: &str =
    "(int|enum|decimal|double precision|1| |unsigned|\\(|\\)|,|'|'a'|\\\\|;|/\\*|\\*/|é|.){0,8}";

fn sql(data_type: &str) -> Option<String> {
    Spelling::of(&Column { data_type: data_type.into(), ..Column::default() }).ok().map(|it| it.sql())
}

proptest! {
    #[test]
    fn a_reported_type_is_created_as_it_was_reported(reported in REPORTED) {
        let column = Column { r#type: read(&reported), ..Column::default() };
        assert_eq!(Spelling::of(&column).unwrap().sql(), reported);
    }

    #[test]
    fn a_type_that_is_rebuilt_stays_the_same_and_is_one_part_of_a_list(text in PIECES) {
        if let Some(built) = sql(&text) {
            assert_eq!(split(format!("{built},next").as_bytes(), b',').len(), 2, "{built}");
            assert!(read(&built).is_some(), "{built}");
            assert_eq!(sql(&built), Some(built));
        }
    }

    #[test]
    fn quoted_text_comes_back_and_ends_at_its_quote(text in TEXT) {
        let quoted = quote::literal(&text) + ", next";
        assert_eq!(quote::read_literal(quoted.as_bytes()), Some((text.clone().into_bytes(), &b", next"[..])));
        assert_eq!(unquote(&quote::identifier(&text)), Some(text));
    }

    #[test]
    fn columns_are_found_whatever_their_names_and_comments_hold(given in vec((TEXT, TEXT), 1..4)) {
        let (mut lines, mut expected) = (Vec::new(), Vec::new());
        for (name, text) in given {
            let (quoted, literal) = (quote::identifier(&name), quote::literal(&text));
            let definition = format!("enum({literal}) NOT NULL COMMENT {literal}");
            lines.push(format!("  {quoted} {definition}"));
            expected.push((name, definition));
        }
        let statement = format!("CREATE TABLE `t` (\n{},\n  PRIMARY KEY (`a`)\n) ENGINE=InnoDB", lines.join(",\n"));
        let found = columns(statement.as_bytes()).into_iter().map(|(name, definition)| (name, definition.sql()));
        assert_eq!(found.collect::<Vec<_>>(), expected);
    }
}
