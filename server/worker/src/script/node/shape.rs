//! Types as Python sees them. tarn_rows.py spells them the same way.

use deltalake::arrow::datatypes::{DataType, Field, Fields};
use serde::{Deserialize, Serialize};

use crate::columns::{key_and_value, list_of, map_of, timestamp};

pub type Columns = Vec<(String, Shape)>;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Boolean,
    Integer,
    Float,
    /// With its scale.
    Decimal(i8),
    Text,
    Bytes,
    Date,
    Timestamp,
    LocalTimestamp,
    List(Box<Shape>),
    /// From text to this.
    Map(Box<Shape>),
    Struct(Columns),
}

pub fn columns_of(fields: &Fields) -> Columns {
    fields.iter().map(|field| (field.name().clone(), Shape::of(field.data_type()))).collect()
}

pub fn fields_of(columns: &[(String, Shape)]) -> Fields {
    columns.iter().map(|(name, shape)| Field::new(name, shape.data_type(), true)).collect()
}

impl Shape {
    fn of(data_type: &DataType) -> Self {
        match data_type {
            DataType::Boolean => Self::Boolean,
            _ if data_type.is_integer() => Self::Integer,
            _ if data_type.is_floating() => Self::Float,
            DataType::Decimal32(_, scale)
            | DataType::Decimal64(_, scale)
            | DataType::Decimal128(_, scale)
            | DataType::Decimal256(_, scale) => Self::Decimal((*scale).clamp(0, 38)),
            DataType::Binary
            | DataType::LargeBinary
            | DataType::BinaryView
            | DataType::FixedSizeBinary(_) => Self::Bytes,
            DataType::Date32 => Self::Date,
            DataType::Timestamp(_, Some(_)) => Self::Timestamp,
            DataType::Timestamp(_, None) | DataType::Date64 => Self::LocalTimestamp,
            DataType::List(item)
            | DataType::LargeList(item)
            | DataType::ListView(item)
            | DataType::LargeListView(item)
            | DataType::FixedSizeList(item, _) => Self::List(Box::new(Self::of(item.data_type()))),
            DataType::Map(entries, _) => match key_and_value(entries) {
                Some((_, value)) => Self::Map(Box::new(Self::of(value.data_type()))),
                None => Self::Text,
            },
            DataType::Struct(fields) => Self::Struct(columns_of(fields)),
            DataType::Dictionary(_, values) => Self::of(values),
            _ => Self::Text,
        }
    }

    fn data_type(&self) -> DataType {
        match self {
            Self::Boolean => DataType::Boolean,
            Self::Integer => DataType::Int64,
            Self::Float => DataType::Float64,
            Self::Decimal(scale) => DataType::Decimal128(38, (*scale).clamp(0, 38)),
            Self::Text => DataType::Utf8,
            Self::Bytes => DataType::Binary,
            Self::Date => DataType::Date32,
            Self::Timestamp => timestamp(true),
            Self::LocalTimestamp => timestamp(false),
            Self::List(item) => list_of(item.data_type()),
            Self::Map(value) => map_of(DataType::Utf8, value.data_type()),
            Self::Struct(columns) => DataType::Struct(fields_of(columns)),
        }
    }
}
