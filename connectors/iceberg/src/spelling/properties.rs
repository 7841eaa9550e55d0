#[path = "../../../../tests/e2e/properties/trees.rs"]
mod trees;

use proptest::prelude::*;
use tarn_proto::DataType;

use super::{parse, primitive, render};

const LEAVES: [&str; 12] = [
    "boolean",
    "int",
    "long",
    "string",
    "uuid",
    "time",
    "timestamptz",
    "timestamp_ns",
    "decimal(9, 2)",
    "fixed[16]",
    "variant",
    "geography(srid:4326, spherical)",
];
const PIECES: &str =
    "(struct<|list<|map<|>|>|,|:|`|\\(|\\)|\\[|\\]|int|a|decimal|fixed|geometry|9| |not null|é|.){0,12}";

fn any_type() -> impl Strategy<Value = DataType> {
    trees::over(LEAVES.map(|leaf| primitive(leaf).unwrap()).to_vec(), any::<bool>().boxed())
}

proptest! {
    #[test]
    fn a_type_is_read_as_it_was_written(data_type in any_type()) {
        let text = render(&data_type);
        assert_eq!(parse(&text).unwrap(), data_type, "{text}");
    }

    #[test]
    fn nothing_may_follow_a_type(data_type in any_type(), more in " *(>|,|;|int)") {
        assert!(parse(&format!("{} {more}", render(&data_type))).is_err());
    }

    #[test]
    fn any_text_is_read_or_refused_by_name(text in PIECES) {
        if let Err(error) = parse(&text) {
            assert!(error.message.starts_with(&format!("{text:?}")), "{error}");
        }
    }
}
