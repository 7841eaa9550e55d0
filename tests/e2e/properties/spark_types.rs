//! The types of Hive, Spark and Unity Catalog.

use proptest::{prelude::*, sample::select};
use tarn_connector::{
    MAX_NESTING,
    spark_types::{Flavor, column, parse, render},
};
use tarn_proto::{DataType, TypeKind};

use super::trees;

const PIECES: &str = "(struct<|array<|map<|uniontype<|>|>|,|:|`|'|\\(|\\)|int|a|decimal|char|9| |not null|comment|\\\\|é|.){0,14}";

fn any_type() -> impl Strategy<Value = DataType> {
    use TypeKind as Kind;
    let plain =
        [Kind::Boolean, Kind::Byte, Kind::Short, Kind::Integer, Kind::Long, Kind::Float, Kind::Double];
    let more = [Kind::String, Kind::Binary, Kind::Date, Kind::Timestamp, Kind::TimestampTz];
    let mut leaves: Vec<DataType> = plain.into_iter().chain(more).map(DataType::of).collect();
    leaves.extend([
        DataType::decimal(38, 4),
        DataType::sized(Kind::Varchar, 8),
        DataType::sized(Kind::Char, 1),
    ]);
    leaves.extend(["variant", "interval day to second", "uniontype<int,string>"].map(DataType::external));
    trees::over(leaves, Just(true).boxed())
}

fn flavor() -> impl Strategy<Value = Flavor> {
    select(vec![Flavor::Hive, Flavor::Spark])
}

proptest! {
    #[test]
    fn a_type_is_read_as_it_was_written(data_type in any_type(), flavor in flavor()) {
        let text = render(&data_type, flavor).unwrap();
        assert_eq!(parse(&text, flavor).unwrap(), data_type, "{text}");
    }

    #[test]
    fn a_nested_type_that_is_cut_short_is_refused(element in any_type(), cut in any::<prop::sample::Index>()) {
        let text = render(&DataType::list(element, true), Flavor::Spark).unwrap();
        let opening = "array<".len();
        let end = text.floor_char_boundary(opening + cut.index(text.len() - opening));
        assert!(parse(&text[..end], Flavor::Spark).is_err(), "{}", &text[..end]);
    }

    #[test]
    fn any_text_gives_a_column_with_a_type_or_a_warning(text in PIECES, flavor in flavor()) {
        let mut warnings = Vec::new();
        let read = column("c".into(), text.clone(), flavor, &mut warnings);
        let parsed = parse(&text, flavor).ok();
        assert_eq!(warnings.len(), usize::from(parsed.is_none()));
        assert_eq!(read.r#type, Some(parsed.unwrap_or_else(|| DataType::external(&text))));
        assert_eq!(read.data_type, text);
    }

    #[test]
    fn only_depth_decides_whether_nesting_is_read(depth in 120..136_usize, opening in "array<|struct<a:|map<int,") {
        let text = format!("{}int{}", opening.repeat(depth), ">".repeat(depth));
        assert_eq!(parse(&text, Flavor::Hive).is_ok(), depth < MAX_NESTING);
    }
}
