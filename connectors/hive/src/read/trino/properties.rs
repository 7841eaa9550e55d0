#[path = "../../../../../tests/e2e/properties/trees.rs"]
mod trees;

use proptest::prelude::*;
use tarn_proto::{DataType, NestedField, TypeKind};

use super::data_type;

const PIECES: &str = "(row\\(|array\\(|map\\(|\\(|\\)|\\)|,|\"| |a|integer|timestamp| with |3|é|.){0,12}";

fn any_type() -> impl Strategy<Value = DataType> {
    let instant = DataType { precision: Some(3), ..DataType::of(TypeKind::TimestampTz) };
    let leaves =
        vec![DataType::of(TypeKind::String), DataType::decimal(9, 3), instant, DataType::external("json")];
    trees::over(leaves, Just(true).boxed())
}

/// As Trino writes it.
fn spelled(tree: &DataType) -> String {
    let inner = |field: &NestedField| spelled(field.r#type.as_ref().unwrap());
    let named = |field: &NestedField| format!("\"{}\" {}", field.name.replace('"', "\"\""), inner(field));
    match tree.kind() {
        TypeKind::String => "varchar".into(),
        TypeKind::Decimal => "decimal(9,3)".into(),
        TypeKind::TimestampTz => "timestamp(3) with time zone".into(),
        TypeKind::List => format!("array({})", inner(&tree.fields[0])),
        TypeKind::Map => format!("map({},{})", inner(&tree.fields[0]), inner(&tree.fields[1])),
        TypeKind::Struct => format!("row({})", tree.fields.iter().map(named).collect::<Vec<_>>().join(",")),
        _ => tree.external_name.clone(),
    }
}

proptest! {
    #[test]
    fn a_type_is_read_as_it_was_written(tree in any_type()) {
        let text = spelled(&tree);
        assert_eq!(data_type(&text, 0), Some(tree), "{text}");
    }

    #[test]
    fn blanks_around_any_text_change_nothing(text in PIECES) {
        assert_eq!(data_type(&format!(" {text}\n"), 0), data_type(&text, 0));
    }
}
