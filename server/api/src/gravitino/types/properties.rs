#[path = "../../../../../tests/e2e/properties/trees.rs"]
mod trees;

use proptest::prelude::*;
use serde_json::Value;
use tarn_proto::{DataType, TypeKind};

use super::{read, show};

const PIECES: &str =
    "(integer|decimal|varchar|timestamp_tz|time|fixed)(\\(|\\)|\\)|,|9|0|-| | unsigned|é|.){0,5}";

fn any_type() -> impl Strategy<Value = DataType> {
    let leaves = vec![
        DataType::of(TypeKind::String),
        DataType { unsigned: true, ..DataType::of(TypeKind::Long) },
        DataType { precision: Some(3), ..DataType::of(TypeKind::TimestampTz) },
        DataType::decimal(38, 4),
        DataType::sized(TypeKind::Fixed, 16),
        DataType::external("jsonb"),
    ];
    trees::over(leaves, any::<bool>().boxed())
}

proptest! {
    #[test]
    fn a_type_is_read_as_it_was_shown(data_type in any_type()) {
        assert_eq!(read(&show(&data_type).unwrap()).unwrap(), data_type);
    }

    #[test]
    fn any_text_is_refused_or_keeps_its_meaning(text in PIECES) {
        if let Ok(data_type) = read(&Value::String(text))
            && let Some(shown) = show(&data_type)
        {
            assert_eq!(read(&shown).unwrap(), data_type);
        }
    }
}
