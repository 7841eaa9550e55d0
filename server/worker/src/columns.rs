//! Arrow's types as Tarn's columns, and back. Types are spelled as Spark spells them.

use std::sync::Arc;

use deltalake::arrow::datatypes::{DataType, Field, Schema, TimeUnit};
use tarn_connector::spark_types::{self, Flavor};
use tarn_proto::{Column, DataType as Model, NestedField, TypeKind};

use crate::error::{Error, Result};

/// The most digits that a decimal holds.
pub const MOST_DIGITS: u8 = 38;

pub fn describe(schema: &Schema) -> Vec<Column> {
    schema.fields().iter().map(|field| column_of(field)).collect()
}

fn column_of(field: &Field) -> Column {
    let model = model_of(field.data_type());
    Column {
        name: field.name().clone(),
        data_type: spell(field.data_type()),
        type_name: model.kind().as_str_name().trim_start_matches("TYPE_KIND_").into(),
        r#type: Some(model),
        nullable: field.is_nullable(),
        ..Column::default()
    }
}

/// Such as `bigint` or `array<string>`. What Spark lacks keeps Arrow's name.
pub fn spell(data_type: &DataType) -> String {
    spark_types::render(&model_of(data_type), Flavor::Spark).unwrap_or_else(|_| data_type.to_string())
}

fn model_of(data_type: &DataType) -> Model {
    use DataType::*;
    let unsigned = |kind| Model { unsigned: true, ..Model::of(kind) };
    let nested =
        |field: &Field| NestedField::new(field.name(), model_of(field.data_type()), field.is_nullable());
    match data_type {
        Null => Model::external("void"),
        Boolean => Model::of(TypeKind::Boolean),
        Int8 => Model::of(TypeKind::Byte),
        Int16 => Model::of(TypeKind::Short),
        Int32 => Model::of(TypeKind::Integer),
        Int64 => Model::of(TypeKind::Long),
        UInt8 => unsigned(TypeKind::Byte),
        UInt16 => unsigned(TypeKind::Short),
        UInt32 => unsigned(TypeKind::Integer),
        UInt64 => unsigned(TypeKind::Long),
        Float16 | Float32 => Model::of(TypeKind::Float),
        Float64 => Model::of(TypeKind::Double),
        Decimal32(digits, scale)
        | Decimal64(digits, scale)
        | Decimal128(digits, scale)
        | Decimal256(digits, scale) => Model::decimal(u32::from(*digits), i32::from(*scale)),
        Utf8 | LargeUtf8 | Utf8View => Model::of(TypeKind::String),
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Model::of(TypeKind::Binary),
        Date32 | Date64 => Model::of(TypeKind::Date),
        Time32(_) | Time64(_) => Model::of(TypeKind::Time),
        Timestamp(_, None) => Model::of(TypeKind::Timestamp),
        Timestamp(_, Some(_)) => Model::of(TypeKind::TimestampTz),
        Duration(_) | Interval(_) => Model::external("interval"),
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) => {
            Model::list(model_of(item.data_type()), item.is_nullable())
        }
        Struct(fields) => Model::structure(fields.iter().map(|field| nested(field)).collect()),
        Map(entries, _) => match key_and_value(entries) {
            Some((key, value)) => {
                Model::map(model_of(key.data_type()), model_of(value.data_type()), value.is_nullable())
            }
            None => Model::external("map"),
        },
        Dictionary(_, values) => model_of(values),
        RunEndEncoded(_, values) => model_of(values.data_type()),
        Union(..) => Model::external("union"),
    }
}

/// The two fields of a map's entries.
pub fn key_and_value(entries: &Field) -> Option<(&Field, &Field)> {
    match entries.data_type() {
        DataType::Struct(fields) if fields.len() == 2 => Some((fields[0].as_ref(), fields[1].as_ref())),
        _ => None,
    }
}

/// With the names that Delta gives the parts, as has [`map_of`].
pub fn list_of(element: DataType) -> DataType {
    DataType::List(Arc::new(Field::new("element", element, true)))
}

pub fn map_of(key: DataType, value: DataType) -> DataType {
    let pair = vec![Field::new("key", key, false), Field::new("value", value, true)];
    DataType::Map(Arc::new(Field::new("key_value", DataType::Struct(pair.into()), false)), false)
}

/// Delta's two timestamps: an instant, or a wall-clock time.
pub fn timestamp(is_instant: bool) -> DataType {
    DataType::Timestamp(TimeUnit::Microsecond, is_instant.then(|| "UTC".into()))
}

pub fn arrow_type(column: &Column) -> Result<DataType> {
    let found = match &column.r#type {
        Some(model) => arrow_of(model),
        None => parse_type(&column.data_type).ok(),
    };
    found.ok_or_else(|| {
        Error::invalid(format!(
            "column {} has the type {}, which Tarn cannot read",
            column.name, column.data_type
        ))
    })
}

/// Reads a type as people write it, such as `string` or `DECIMAL(10, 2)`.
pub fn parse_type(text: &str) -> Result<DataType> {
    let spelling = match text.trim().to_ascii_lowercase().as_str() {
        "text" | "varchar" => "string",
        "bool" => "boolean",
        "datetime" => "timestamp_ntz",
        _ => text.trim(),
    };
    spark_types::parse(spelling, Flavor::Spark).ok().as_ref().and_then(arrow_of).ok_or_else(|| {
        Error::invalid(format!(
            "{:?} is not a type; use string, boolean, int, bigint, double, decimal(P,S) with P up to \
             {MOST_DIGITS}, date, timestamp, timestamp_ntz or binary",
            &text[..text.floor_char_boundary(100)]
        ))
    })
}

fn arrow_of(model: &Model) -> Option<DataType> {
    let part = |field: &NestedField| arrow_of(field.r#type.as_ref()?);
    let integer = |signed: DataType, unsigned: DataType| if model.unsigned { unsigned } else { signed };
    Some(match (model.kind(), model.fields.as_slice()) {
        (TypeKind::Boolean, _) => DataType::Boolean,
        (TypeKind::Byte, _) => integer(DataType::Int8, DataType::UInt8),
        (TypeKind::Short, _) => integer(DataType::Int16, DataType::UInt16),
        (TypeKind::Integer, _) => integer(DataType::Int32, DataType::UInt32),
        (TypeKind::Long, _) => integer(DataType::Int64, DataType::UInt64),
        (TypeKind::Float, _) => DataType::Float32,
        (TypeKind::Double, _) => DataType::Float64,
        (TypeKind::Decimal, _) => {
            let digits = u8::try_from(model.precision.unwrap_or(10)).ok()?;
            let scale = u8::try_from(model.scale()).ok()?;
            if !(1..=MOST_DIGITS).contains(&digits) || scale > digits {
                return None;
            }
            DataType::Decimal128(digits, scale as i8)
        }
        (TypeKind::String | TypeKind::Varchar | TypeKind::Char | TypeKind::Uuid, _) => DataType::Utf8,
        (TypeKind::Binary | TypeKind::Fixed, _) => DataType::Binary,
        (TypeKind::Date, _) => DataType::Date32,
        (TypeKind::Time, _) => DataType::Time64(TimeUnit::Microsecond),
        (TypeKind::Timestamp, _) => timestamp(false),
        (TypeKind::TimestampTz, _) => timestamp(true),
        (TypeKind::List, [element]) => list_of(part(element)?),
        (TypeKind::Map, [key, value]) => map_of(part(key)?, part(value)?),
        (TypeKind::Struct, fields) if !fields.is_empty() => {
            let fields = fields.iter().map(|field| Some(Field::new(&field.name, part(field)?, true)));
            DataType::Struct(fields.collect::<Option<Vec<Field>>>()?.into())
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_comes_back_as_it_was_written() {
        for text in
            ["bigint", "decimal(10,2)", "timestamp", "timestamp_ntz", "map<string,array<struct<A:date>>>"]
        {
            let parsed = parse_type(text).unwrap();
            let columns = describe(&Schema::new(vec![Field::new("a", parsed.clone(), true)]));
            assert_eq!(columns[0].data_type, text);
            assert_eq!(arrow_type(&columns[0]).unwrap(), parsed);
        }
        assert_eq!(parse_type(" TEXT ").unwrap(), DataType::Utf8);
    }

    #[test]
    fn what_is_no_type_is_refused_with_some_that_are() {
        for text in ["", "strng", "decimal(39,0)", "decimal(2,3)", "array<"] {
            assert!(parse_type(text).unwrap_err().message.contains("bigint"), "{text}");
        }
    }
}
