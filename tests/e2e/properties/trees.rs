//! Nested types of any shape. Connectors' own property tests share this file.

use proptest::{collection::vec, prelude::*, sample::select};
use tarn_proto::{DataType, NestedField};

/// Holds what each syntax has to quote.
const FIELD_NAME: &str = "[a-cA_1é客 .,:<>()`'\"\\\\]{1,5}|not|comment|int";

/// Lists, maps and structs over these leaves. `nullable` is for elements, values and fields.
pub fn over(leaves: Vec<DataType>, nullable: BoxedStrategy<bool>) -> impl Strategy<Value = DataType> {
    select(leaves).prop_recursive(4, 24, 3, move |inner| {
        let field = (FIELD_NAME, inner.clone(), nullable.clone())
            .prop_map(|(name, data_type, nullable)| NestedField::new(name, data_type, nullable));
        prop_oneof![
            (inner.clone(), nullable.clone())
                .prop_map(|(element, nullable)| DataType::list(element, nullable)),
            (inner.clone(), inner, nullable.clone())
                .prop_map(|(key, value, nullable)| DataType::map(key, value, nullable)),
            vec(field, 1..4).prop_map(DataType::structure),
        ]
    })
}
