//! Every provider's types as Spark's, which are the only ones that Unity Catalog has.

use serde_json::{Value, json};
use tarn_core::{
    spark_json,
    spark_types::{self, Flavor},
};
use tarn_proto::{Column, DataType, FunctionParameter, NestedField, TypeKind};

/// The type in which Spark would hold the values.
fn nearest(mut data_type: DataType) -> DataType {
    for field in &mut data_type.fields {
        field.r#type = field.r#type.take().map(nearest);
    }
    match (data_type.kind(), data_type.unsigned) {
        (TypeKind::Byte, true) => DataType::of(TypeKind::Short),
        (TypeKind::Short, true) => DataType::of(TypeKind::Integer),
        (TypeKind::Integer, true) => DataType::of(TypeKind::Long),
        (TypeKind::Long, true) => DataType::decimal(20, 0),
        (TypeKind::Decimal, _) if data_type.precision.is_none() => DataType::decimal(38, 18),
        (TypeKind::Char, _) if data_type.length.is_none() => DataType::of(TypeKind::String),
        (TypeKind::Uuid | TypeKind::Time, _) => DataType::of(TypeKind::String),
        (TypeKind::Fixed, _) => DataType::of(TypeKind::Binary),
        _ => DataType { unsigned: false, ..data_type },
    }
}

fn parsed(text: &str) -> DataType {
    spark_types::parse(text, Flavor::Spark).unwrap_or_else(|_| DataType::external(text))
}

fn family(data_type: &DataType) -> &'static str {
    spark_json::type_name(data_type).unwrap_or("USER_DEFINED_TYPE")
}

/// For a type that is known only as its source spells it.
pub fn family_of_text(text: &str) -> &'static str {
    family(&parsed(text))
}

/// What columns and parameters have in common. A type that Spark lacks keeps the source's spelling.
fn typed(column: &Column, position: usize) -> Value {
    let known = column.r#type.clone().map_or_else(|| parsed(&column.data_type), nearest);
    let (text, data_type) = match spark_types::render(&known, Flavor::Spark) {
        Ok(text) => (text, known),
        Err(_) => (column.data_type.clone(), DataType::external(&column.data_type)),
    };
    let is_decimal = data_type.kind() == TypeKind::Decimal;
    let field = NestedField {
        comment: column.comment.clone(),
        ..NestedField::new(&column.name, data_type.clone(), column.nullable)
    };
    json!({
        "name": column.name,
        "type_text": text,
        "type_json": spark_json::field_json(&field).unwrap_or_default().to_string(),
        "type_name": family(&data_type),
        "type_precision": data_type.precision.filter(|_| is_decimal),
        "type_scale": data_type.scale.filter(|_| is_decimal),
        "position": position,
        "comment": Some(&column.comment).filter(|comment| !comment.is_empty()),
    })
}

pub fn column(column: &Column, position: usize, partition_index: Option<usize>) -> Value {
    let mut shown = typed(column, position);
    shown["nullable"] = column.nullable.into();
    shown["partition_index"] = json!(partition_index);
    shown
}

pub fn parameter(parameter: &FunctionParameter, position: usize) -> Value {
    let FunctionParameter { name, data_type, comment } = parameter.clone();
    typed(&Column { name, data_type, comment, nullable: true, ..Column::default() }, position)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_becomes_the_nearest_that_spark_has_or_keeps_its_spelling() {
        let unsigned = DataType { unsigned: true, ..DataType::of(TypeKind::Long) };
        for (data_type, text, name) in [
            (DataType::list(DataType::of(TypeKind::Uuid), true), "array<string>", "ARRAY"),
            (unsigned, "decimal(20,0)", "DECIMAL"),
            (DataType::of(TypeKind::Decimal), "decimal(38,18)", "DECIMAL"),
            (DataType::of(TypeKind::Timestamp), "timestamp_ntz", "TIMESTAMP_NTZ"),
            (DataType::external("jsonb"), "jsonb", "USER_DEFINED_TYPE"),
            (DataType::default(), "odd", "USER_DEFINED_TYPE"),
        ] {
            let given = Column { r#type: Some(data_type), data_type: "odd".into(), ..Column::default() };
            let shown = typed(&given, 0);
            assert_eq!((&shown["type_text"], &shown["type_name"]), (&json!(text), &json!(name)));
        }
    }
}
