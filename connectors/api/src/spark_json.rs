//! The two forms that Unity Catalog gives a type beside its text: its family's name, and Spark's JSON.

use serde_json::{Value, json};
use tarn_proto::{DataType, NestedField, TypeKind};

use crate::{
    Result,
    spark_types::{Flavor, render},
};

/// For a type that Spark has.
pub fn type_name(data_type: &DataType) -> Option<&'static str> {
    Some(match data_type.kind() {
        TypeKind::Integer => "INT",
        TypeKind::Varchar => "STRING",
        TypeKind::Timestamp => "TIMESTAMP_NTZ",
        TypeKind::TimestampTz => "TIMESTAMP",
        TypeKind::List => "ARRAY",
        TypeKind::External => match data_type.external_name.to_lowercase().split(' ').next()? {
            "variant" => "VARIANT",
            "interval" => "INTERVAL",
            "void" => "NULL",
            _ => return None,
        },
        same => same.as_str_name().trim_start_matches("TYPE_KIND_"),
    })
}

/// A field as Spark writes it, which is what engines read a table's schema from.
pub fn field_json(field: &NestedField) -> Result<Value> {
    let metadata = if field.comment.is_empty() { json!({}) } else { json!({"comment": field.comment}) };
    Ok(
        json!({"name": field.name, "type": type_json(field)?, "nullable": field.nullable, "metadata": metadata}),
    )
}

fn type_json(field: &NestedField) -> Result<Value> {
    let data_type = field.r#type.clone().unwrap_or_default();
    Ok(match (data_type.kind(), data_type.fields.as_slice()) {
        (TypeKind::Byte, _) => "byte".into(),
        (TypeKind::Short, _) => "short".into(),
        (TypeKind::Integer, _) => "integer".into(),
        (TypeKind::Long, _) => "long".into(),
        (TypeKind::List, [element]) => {
            json!({"type": "array", "elementType": type_json(element)?, "containsNull": element.nullable})
        }
        (TypeKind::Map, [key, value]) => {
            json!({"type": "map", "keyType": type_json(key)?, "valueType": type_json(value)?, "valueContainsNull": value.nullable})
        }
        (TypeKind::Struct, fields) => {
            json!({"type": "struct", "fields": fields.iter().map(field_json).collect::<Result<Vec<_>>>()?})
        }
        _ => render(&data_type, Flavor::Spark)?.to_lowercase().into(),
    })
}
