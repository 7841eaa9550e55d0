//! The types that text can be read as, and reading it.

use std::{fmt, sync::Arc};

use deltalake::arrow::{
    array::{
        ArrayRef, BooleanArray, Date32Array, Decimal128Array, Float32Array, Float64Array, Int64Array,
        StringArray, TimestampMicrosecondArray,
    },
    compute::cast,
    datatypes::DataType,
};

use super::{Moment, Notation, Number, boolean, is_absent, number};
use crate::{
    columns::timestamp,
    error::{Error, Result},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Boolean,
    Integer { bits: u8 },
    Float,
    Double,
    Decimal { precision: u8, scale: i8 },
    Date,
    Timestamp { zoned: bool },
    Text,
}

impl Scalar {
    pub fn of(data_type: &DataType) -> Option<Self> {
        Some(match data_type {
            DataType::Boolean => Self::Boolean,
            DataType::Int8 => Self::Integer { bits: 8 },
            DataType::Int16 => Self::Integer { bits: 16 },
            DataType::Int32 => Self::Integer { bits: 32 },
            DataType::Int64 => Self::Integer { bits: 64 },
            DataType::Float32 => Self::Float,
            DataType::Float64 => Self::Double,
            DataType::Decimal128(precision, scale) => Self::Decimal { precision: *precision, scale: *scale },
            DataType::Date32 => Self::Date,
            DataType::Timestamp(_, zone) => Self::Timestamp { zoned: zone.is_some() },
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Self::Text,
            _ => return None,
        })
    }

    pub fn data_type(self) -> DataType {
        match self {
            Self::Boolean => DataType::Boolean,
            Self::Integer { bits: 8 } => DataType::Int8,
            Self::Integer { bits: 16 } => DataType::Int16,
            Self::Integer { bits: 32 } => DataType::Int32,
            Self::Integer { .. } => DataType::Int64,
            Self::Float => DataType::Float32,
            Self::Double => DataType::Float64,
            Self::Decimal { precision, scale } => DataType::Decimal128(precision, scale),
            Self::Date => DataType::Date32,
            Self::Timestamp { zoned } => timestamp(zoned),
            Self::Text => DataType::Utf8,
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer { .. } | Self::Float | Self::Double | Self::Decimal { .. })
    }

    pub fn takes(self, text: &str, notation: &Notation) -> bool {
        match self {
            Self::Boolean => boolean(text).is_some(),
            Self::Integer { bits } => notation.integer(text, bits).is_some(),
            Self::Float => notation.float(text).is_some(),
            Self::Double => notation.double(text).is_some(),
            Self::Decimal { precision, scale } => notation.decimal(text, precision, scale).is_some(),
            Self::Date => notation.days(text).is_some(),
            Self::Timestamp { zoned } => notation.microseconds(text, zoned).is_some(),
            Self::Text => true,
        }
    }

    /// For values that it [takes](Self::takes).
    pub fn convert(self, texts: StringArray, notation: &Notation) -> Result<ArrayRef> {
        let array: ArrayRef = match self {
            Self::Boolean => Arc::new(BooleanArray::from(read(&texts, boolean)?)),
            Self::Integer { bits } => {
                let wide = Int64Array::from(read(&texts, |text| notation.integer(text, bits))?);
                cast(&wide, &self.data_type())?
            }
            Self::Float => Arc::new(Float32Array::from(read(&texts, |text| notation.float(text))?)),
            Self::Double => Arc::new(Float64Array::from(read(&texts, |text| notation.double(text))?)),
            Self::Decimal { precision, scale } => {
                let values = read(&texts, |text| notation.decimal(text, precision, scale))?;
                Arc::new(Decimal128Array::from(values).with_precision_and_scale(precision, scale)?)
            }
            Self::Date => Arc::new(Date32Array::from(read(&texts, |text| notation.days(text))?)),
            Self::Timestamp { zoned } => {
                let values = read(&texts, |text| notation.microseconds(text, zoned))?;
                Arc::new(TimestampMicrosecondArray::from(values).with_timezone_opt(zoned.then_some("UTC")))
            }
            Self::Text => Arc::new(texts),
        };
        Ok(array)
    }
}

fn read<T>(texts: &StringArray, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<Option<T>>> {
    let changed = || Error::internal("a file has changed since it was checked");
    // Collecting results would not know their number.
    let mut values = Vec::with_capacity(texts.iter().len());
    for text in texts {
        let present = text.map(str::trim).filter(|text| !is_absent(text));
        values.push(present.map(|text| parse(text).ok_or_else(changed)).transpose()?);
    }
    Ok(values)
}

/// What a value of the type is, for messages.
impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boolean => out.write_str("true or false"),
            Self::Integer { bits } => write!(out, "a whole number of {bits} bits"),
            Self::Float | Self::Double => out.write_str("a number"),
            Self::Decimal { precision, scale } => write!(out, "a decimal({precision},{scale})"),
            Self::Date => out.write_str("a date"),
            Self::Timestamp { zoned: true } => out.write_str("a timestamp"),
            Self::Timestamp { zoned: false } => out.write_str("a timestamp without a zone"),
            Self::Text => out.write_str("text"),
        }
    }
}

impl Notation {
    /// Whether a number in the plain form would mean something else here.
    pub(super) fn misreads(&self, text: &str) -> bool {
        self.decimal_comma && text.contains('.')
    }

    /// Most numbers are in the plain form already, and need no copy.
    fn number<T>(&self, text: &str, read: impl Fn(&str) -> Option<T>) -> Option<T> {
        let as_written = if self.misreads(text) { None } else { read(text) };
        as_written.or_else(|| read(&number::respell(text, self.decimal_comma)?))
    }

    fn integer(&self, text: &str, bits: u8) -> Option<i64> {
        let value = self.number(text, |plain| {
            plain.parse::<i64>().ok().or_else(|| i64::try_from(Number::parse(plain)?.scaled(0)?).ok())
        })?;
        matches!(value >> (bits - 1), 0 | -1).then_some(value)
    }

    fn double(&self, text: &str) -> Option<f64> {
        self.number(text, number::double)
    }

    fn float(&self, text: &str) -> Option<f32> {
        let wide = self.double(text)?;
        let narrow = wide as f32;
        (narrow.is_normal() || !wide.is_normal()).then_some(narrow)
    }

    fn decimal(&self, text: &str, precision: u8, scale: i8) -> Option<i128> {
        let value = self.number(text, |plain| Number::parse(plain)?.scaled(scale))?;
        (value.unsigned_abs() < 10_u128.checked_pow(u32::from(precision))?).then_some(value)
    }

    fn days(&self, text: &str) -> Option<i32> {
        Moment::parse(text, &self.date_format)?.days()
    }

    /// Where an instant is wanted, a time without an offset is in UTC.
    fn microseconds(&self, text: &str, zoned: bool) -> Option<i64> {
        Moment::parse(text, &self.date_format)
            .filter(|moment| zoned || moment.offset.is_none())?
            .microseconds()
    }
}
