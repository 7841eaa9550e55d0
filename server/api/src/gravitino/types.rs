//! Data types and columns, both ways.

use serde_json::{Value, json};
use tarn_core::{Error, Result};
use tarn_proto::{Column, DataType, NestedField, TypeKind};

use super::{fields::Fields, refusal::unsupported, shown::or_null};
use crate::face::invalid;

const WORDS: [(TypeKind, &str); 18] = [
    (TypeKind::Boolean, "boolean"),
    (TypeKind::Byte, "byte"),
    (TypeKind::Short, "short"),
    (TypeKind::Integer, "integer"),
    (TypeKind::Long, "long"),
    (TypeKind::Float, "float"),
    (TypeKind::Double, "double"),
    (TypeKind::Decimal, "decimal"),
    (TypeKind::String, "string"),
    (TypeKind::Varchar, "varchar"),
    (TypeKind::Char, "char"),
    (TypeKind::Binary, "binary"),
    (TypeKind::Fixed, "fixed"),
    (TypeKind::Date, "date"),
    (TypeKind::Time, "time"),
    (TypeKind::Timestamp, "timestamp"),
    (TypeKind::TimestampTz, "timestamp_tz"),
    (TypeKind::Uuid, "uuid"),
];
/// The clients fail on a whole table if one of its types passes these.
const MOST_DECIMAL_DIGITS: u32 = 38;
const MOST_TIME_DIGITS: u32 = 12;

pub fn external(spelling: &str) -> Value {
    json!({"type": "external", "catalogString": spelling})
}

fn primitive(data_type: &DataType) -> Option<String> {
    use TypeKind::{Byte, Char, Decimal, Fixed, Integer, Long, Short, Time, Timestamp, TimestampTz, Varchar};
    let kind = data_type.kind();
    let (_, word) = WORDS.into_iter().find(|(known, _)| *known == kind)?;
    match (kind, data_type.length, data_type.precision) {
        (Byte | Short | Integer | Long, ..) if data_type.unsigned => Some(format!("{word} unsigned")),
        (Decimal, _, digits) => {
            let digits = digits.filter(|digits| (1..=MOST_DECIMAL_DIGITS).contains(digits))?;
            let scale = u32::try_from(data_type.scale.unwrap_or(0)).ok().filter(|scale| *scale <= digits)?;
            Some(format!("{word}({digits},{scale})"))
        }
        (Varchar, None, _) => Some("string".into()),
        (Varchar | Char | Fixed, length, _) => {
            length.filter(|it| *it > 0).map(|length| format!("{word}({length})"))
        }
        (Time | Timestamp | TimestampTz, _, Some(digits)) => {
            (digits <= MOST_TIME_DIGITS).then(|| format!("{word}({digits})"))
        }
        _ => Some(word.into()),
    }
}

/// Nothing if Gravitino has no such type.
pub fn show(data_type: &DataType) -> Option<Value> {
    let inner = |field: &NestedField| field.r#type.as_ref().and_then(show);
    match (data_type.kind(), data_type.fields.as_slice()) {
        (TypeKind::List, [element]) => {
            let element_type = inner(element)?;
            Some(json!({"type": "list", "containsNull": element.nullable, "elementType": element_type}))
        }
        (TypeKind::Map, [key, value]) => {
            let (keys, values, nullable) = (inner(key)?, inner(value)?, value.nullable);
            Some(json!({"type": "map", "valueContainsNull": nullable, "keyType": keys, "valueType": values}))
        }
        (TypeKind::Struct, [_, ..]) => {
            let mut fields = Vec::new();
            for field in &data_type.fields {
                let field_type = inner(field)?;
                let mut shown = json!({"name": field.name, "type": field_type, "nullable": field.nullable});
                // The Java client fails on a null here.
                if !field.comment.is_empty() {
                    shown["comment"] = json!(field.comment);
                }
                fields.push(shown);
            }
            Some(json!({"type": "struct", "fields": fields}))
        }
        (TypeKind::External, _) => Some(external(&data_type.external_name)),
        _ => primitive(data_type).map(Value::String),
    }
}

fn read_primitive(text: &str) -> Option<DataType> {
    use TypeKind::{Byte, Char, Decimal, Fixed, Integer, Long, Short, Time, Timestamp, TimestampTz, Varchar};
    let (word, numbers): (&str, Vec<u32>) = match text.split_once('(') {
        Some((word, rest)) => {
            let numbers = rest.strip_suffix(')')?.split(',').map(|number| number.trim().parse::<u32>().ok());
            (word, numbers.collect::<Option<Vec<u32>>>()?)
        }
        None => (text, Vec::new()),
    };
    let (word, unsigned) = word.strip_suffix(" unsigned").map_or((word, false), |signed| (signed, true));
    let (kind, _) = WORDS.into_iter().find(|(_, known)| *known == word)?;
    match (kind, numbers.as_slice()) {
        (Byte | Short | Integer | Long, []) => Some(DataType { unsigned, ..DataType::of(kind) }),
        _ if unsigned => None,
        (Decimal, &[digits, scale]) => Some(DataType::decimal(digits, i32::try_from(scale).ok()?)),
        (Varchar | Char | Fixed, &[length]) => Some(DataType::sized(kind, length)),
        (Time | Timestamp | TimestampTz, &[digits]) => {
            Some(DataType { precision: Some(digits), ..DataType::of(kind) })
        }
        (Decimal | Varchar | Char | Fixed, _) | (_, [_, ..]) => None,
        _ => Some(DataType::of(kind)),
    }
}

fn read_field(field: Fields<'_>) -> Result<NestedField> {
    let nullable = field.given("nullable")?.unwrap_or(true);
    let named = NestedField::new(field.text("name")?, read(field.required_value("type")?)?, nullable);
    Ok(NestedField { comment: field.optional("comment")?, ..named })
}

fn unknown(name: &str) -> Error {
    invalid(format!("Tarn has no type `{name:.100}`; give the source's own as an external type"))
}

pub fn read(value: &Value) -> Result<DataType> {
    if let Some(text) = value.as_str() {
        return read_primitive(&text.to_ascii_lowercase()).ok_or_else(|| unknown(text));
    }
    let fields = Fields::of("a type that is not text", value)?;
    let inner = |key: &str| read(fields.required_value(key)?);
    let allows_null = |key: &str| fields.given::<bool>(key).map(|given| given.unwrap_or(true));
    match fields.word("type")?.as_str() {
        "list" => Ok(DataType::list(inner("elementType")?, allows_null("containsNull")?)),
        "map" => Ok(DataType::map(inner("keyType")?, inner("valueType")?, allows_null("valueContainsNull")?)),
        "struct" => {
            let nested = fields.some_objects("fields")?.into_iter().map(read_field);
            nested.collect::<Result<Vec<_>>>().map(DataType::structure)
        }
        "external" => fields.text("catalogString").map(DataType::external),
        "unparsed" => fields.text("unparsedType").map(DataType::external),
        other => Err(unknown(other)),
    }
}

pub fn show_column(column: &Column) -> Value {
    let mut shown = json!({
        "name": column.name,
        "type": column.r#type.as_ref().and_then(show).unwrap_or_else(|| external(&column.data_type)),
        "comment": or_null(&column.comment),
        "nullable": column.nullable,
        "autoIncrement": column.auto_increment,
    });
    if !column.default_value.is_empty() {
        shown["defaultValue"] = json!({"type": "unparsed", "unparsedExpression": column.default_value});
    }
    shown
}

/// An external type goes to the source as it is spelled.
pub fn typed_column(name: String, data_type: &Value) -> Result<Column> {
    let data_type = read(data_type)?;
    if data_type.kind() == TypeKind::External {
        return Ok(Column { name, data_type: data_type.external_name, ..Column::default() });
    }
    Ok(Column { name, r#type: Some(data_type), ..Column::default() })
}

pub fn read_column(name: String, fields: Fields<'_>) -> Result<Column> {
    // A default of null is what a column has anyway.
    if fields.value("defaultValue").is_some_and(|default| default["dataType"] != "null") {
        return Err(unsupported(format!("column {name}: Tarn cannot give a column a default value")));
    }
    Ok(Column {
        comment: fields.optional("comment")?,
        nullable: fields.given("nullable")?.unwrap_or(true),
        auto_increment: fields.optional("autoIncrement")?,
        ..typed_column(name, fields.required_value("type")?)?
    })
}

pub fn read_columns(body: Fields<'_>) -> Result<Vec<Column>> {
    body.objects("columns")?.into_iter().map(|column| read_column(column.text("name")?, column)).collect()
}

#[cfg(test)]
mod properties;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_shown_as_it_was_given() {
        let point = json!({"type": "struct", "fields": [
            {"name": "x", "type": "double", "nullable": false, "comment": "east"},
            {"name": "shape", "type": {"type": "external", "catalogString": "geometry"}, "nullable": true},
        ]});
        let points = json!({"type": "list", "containsNull": false, "elementType": point});
        let nested =
            json!({"type": "map", "valueContainsNull": true, "keyType": "string", "valueType": points});
        let plain =
            ["long unsigned", "decimal(12,2)", "varchar(9)", "fixed(16)", "timestamp_tz(3)", "time", "uuid"];
        for given in plain.map(Value::from).into_iter().chain([nested]) {
            assert_eq!(show(&read(&given).unwrap()), Some(given));
        }
    }

    #[test]
    fn a_malformed_type_is_refused() {
        for text in [
            "",
            "int",
            "decimal",
            "decimal(1)",
            "varchar",
            "varchar(-1)",
            "date(3)",
            "float unsigned",
            "char(1",
        ] {
            assert!(read(&json!(text)).is_err(), "{text}");
        }
        for value in
            [json!(7), json!({}), json!({"type": "list"}), json!({"type": "union", "types": ["long"]})]
        {
            assert!(read(&value).is_err(), "{value}");
        }
    }

    #[test]
    fn a_type_that_clients_would_refuse_is_shown_in_the_sources_spelling() {
        let too_wide = DataType::list(DataType::decimal(65, 2), true);
        for data_type in [too_wide, DataType::of(TypeKind::Decimal), DataType::decimal(5, -2)] {
            let column = Column { data_type: "theirs".into(), r#type: Some(data_type), ..Column::default() };
            assert_eq!(show_column(&column)["type"], external("theirs"));
        }
    }
}
