//! A column's values in the batch that is being filled, and the type that holds all that it has had.

use std::{fmt::Write, sync::Arc};

use deltalake::arrow::{
    array::{
        Array, ArrayBuilder, ArrayRef, AsArray, BinaryBuilder, BooleanBuilder, Float64Builder, Int64Builder,
        NullArray, StringArray, StringBuilder, new_null_array,
    },
    compute::{CastOptions, cast_with_options},
    datatypes::DataType,
};

use super::{
    cell::{BOOLEAN, BYTES, Cell, DATE, DECIMAL, FLOAT, INSTANT, INTEGER, LOCAL_TIME, TEXT},
    shown,
};
use crate::{
    Error, Result,
    columns::{MOST_DIGITS, timestamp},
};

/// Beyond it, a double skips integers.
const LARGEST_IN_DOUBLE: u64 = 1 << 53;

/// Values of several kinds in one batch are kept as text, from which each can be read back.
#[derive(Default)]
enum Values {
    #[default]
    None,
    Booleans(BooleanBuilder),
    Integers(Int64Builder),
    Floats(Float64Builder),
    Bytes(BinaryBuilder),
    Texts(StringBuilder),
}

impl Values {
    /// Nulls stand for the records that lacked the key.
    fn pad(&mut self, rows: usize) {
        macro_rules! pad {
            ($builder:ident) => {
                if $builder.len() < rows {
                    $builder.append_nulls(rows - $builder.len());
                }
            };
        }
        match self {
            Self::None => {}
            Self::Booleans(builder) => pad!(builder),
            Self::Integers(builder) => pad!(builder),
            Self::Floats(builder) => pad!(builder),
            Self::Bytes(builder) => pad!(builder),
            Self::Texts(builder) => pad!(builder),
        }
    }

    fn take(&mut self, rows: usize) -> ArrayRef {
        self.pad(rows);
        match std::mem::take(self) {
            Self::None => Arc::new(NullArray::new(rows)),
            Self::Booleans(mut builder) => Arc::new(builder.finish()),
            Self::Integers(mut builder) => Arc::new(builder.finish()),
            Self::Floats(mut builder) => Arc::new(builder.finish()),
            Self::Bytes(mut builder) => Arc::new(builder.finish()),
            Self::Texts(mut builder) => Arc::new(builder.finish()),
        }
    }

    fn push(&mut self, row: usize, cell: Cell<'_>) -> Result<()> {
        if matches!(self, Self::None) {
            *self = match cell {
                Cell::Boolean(_) => Self::Booleans(BooleanBuilder::new()),
                Cell::Integer(_) => Self::Integers(Int64Builder::new()),
                Cell::Float(_) => Self::Floats(Float64Builder::new()),
                Cell::Bytes(_) => Self::Bytes(BinaryBuilder::new()),
                Cell::Null | Cell::Spelled(..) => Self::Texts(StringBuilder::new()),
            };
        }
        self.pad(row);
        match (&mut *self, cell) {
            (Self::Booleans(builder), Cell::Boolean(value)) => builder.append_value(value),
            (Self::Integers(builder), Cell::Integer(value)) => builder.append_value(value),
            (Self::Floats(builder), Cell::Float(value)) => builder.append_value(value),
            (Self::Bytes(builder), Cell::Bytes(value)) => builder.append_value(value),
            (Self::Texts(builder), Cell::Spelled(_, text)) => builder.append_value(text),
            (Self::Texts(builder), _) => {
                _ = write!(builder, "{cell}");
                builder.append_value("");
            }
            _ => {
                let (earlier, mut builder) =
                    (convert(&self.take(row), &DataType::Utf8)?, StringBuilder::new());
                builder.extend(earlier.as_string::<i32>().iter());
                *self = Self::Texts(builder);
                return self.push(row, cell);
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Column {
    pub name: String,
    /// The number of the last record that had it, from 1.
    pub last_record: u64,
    values: Values,
    kinds: u16,
    largest_integer: u64,
    /// Of the decimals.
    whole_digits: usize,
    scale: usize,
}

impl Column {
    pub fn new(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    /// Each row may come once, and in order.
    pub fn push(&mut self, row: usize, cell: Cell<'_>) -> Result<()> {
        let kind = match cell {
            Cell::Null => return Ok(()),
            // As data frames spell a missing value, whatever the column's type.
            Cell::Float(value) if value.is_nan() => return Ok(()),
            Cell::Float(_) => FLOAT,
            Cell::Boolean(_) => BOOLEAN,
            Cell::Integer(value) => {
                self.largest_integer = self.largest_integer.max(value.unsigned_abs());
                INTEGER
            }
            Cell::Bytes(_) => BYTES,
            Cell::Spelled(DECIMAL, text) => self.measure(text),
            Cell::Spelled(kind, _) => kind,
        };
        self.kinds |= kind;
        if self.kinds & BYTES != 0 && self.kinds != BYTES {
            return Err(Error::invalid(format!(
                "column {} has both bytes and other values",
                shown(&self.name)
            )));
        }
        self.values.push(row, cell)
    }

    fn measure(&mut self, number: &str) -> u16 {
        let digits = number.strip_prefix('-').unwrap_or(number);
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        if !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
            return TEXT;
        }
        self.whole_digits = self.whole_digits.max(whole.trim_start_matches('0').len());
        self.scale = self.scale.max(fraction.len());
        DECIMAL
    }

    /// Ends the batch.
    pub fn take(&mut self, rows: usize) -> ArrayRef {
        self.values.take(rows)
    }

    pub fn data_type(&self) -> DataType {
        let has_only = |kinds: u16| self.kinds & !kinds == 0;
        let integer_digits = self.largest_integer.checked_ilog10().map_or(0, |log| log as usize + 1);
        let digits = self.whole_digits.max(integer_digits) + self.scale;
        match self.kinds {
            0 => DataType::Utf8,
            BOOLEAN => DataType::Boolean,
            INTEGER => DataType::Int64,
            DATE => DataType::Date32,
            INSTANT => timestamp(true),
            BYTES => DataType::Binary,
            _ if has_only(DATE | LOCAL_TIME) => timestamp(false),
            _ if has_only(INTEGER | FLOAT) && self.largest_integer <= LARGEST_IN_DOUBLE => DataType::Float64,
            _ if has_only(INTEGER | DECIMAL) && digits <= usize::from(MOST_DIGITS) => {
                DataType::Decimal128(MOST_DIGITS, self.scale as i8)
            }
            _ => DataType::Utf8,
        }
    }
}

/// From a batch's own type to text, to bytes, or to its column's [`Column::data_type`].
pub fn convert(values: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    match (values.data_type(), to) {
        (DataType::Null, _) => Ok(new_null_array(to, values.len())),
        (DataType::Binary, DataType::Utf8) => {
            let spelled =
                values.as_binary::<i32>().iter().map(|it| it.map(|bytes| Cell::Bytes(bytes).to_string()));
            Ok(Arc::new(spelled.collect::<StringArray>()))
        }
        (DataType::Boolean | DataType::Int64 | DataType::Float64, DataType::Binary) => {
            convert(&convert(values, &DataType::Utf8)?, to)
        }
        _ => Ok(cast_with_options(
            values.as_ref(),
            to,
            &CastOptions { safe: false, ..CastOptions::default() },
        )?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The column's type, and its values as text once they have it.
    fn landed(cells: &[Cell<'_>]) -> (DataType, Vec<String>) {
        let mut column = Column::new("x".into());
        for (row, cell) in cells.iter().enumerate() {
            column.push(row, *cell).unwrap();
        }
        let typed = convert(&column.take(cells.len()), &column.data_type()).unwrap();
        let texts = convert(&typed, &DataType::Utf8).unwrap();
        let texts = texts.as_string::<i32>().iter().map(|it| it.unwrap_or("NULL").to_owned()).collect();
        (column.data_type(), texts)
    }

    #[test]
    fn a_column_takes_the_type_that_keeps_every_value() {
        let (data_type, values) =
            landed(&[Cell::Null, Cell::Integer(1), Cell::Float(0.5), Cell::Float(f64::NAN)]);
        assert_eq!((data_type, values.join(" ")), (DataType::Float64, "NULL 1.0 0.5 NULL".into()));
        let (data_type, values) = landed(&[Cell::Integer((1 << 53) + 1), Cell::Float(0.5)]);
        assert_eq!((data_type, values.join(" ")), (DataType::Utf8, "9007199254740993 0.5".into()));
        let (data_type, values) = landed(&[Cell::Integer(7), Cell::Spelled(DECIMAL, "-0.25")]);
        assert_eq!((data_type, values.join(" ")), (DataType::Decimal128(38, 2), "7.00 -0.25".into()));
        let (data_type, values) = landed(&[Cell::Boolean(true), Cell::Spelled(TEXT, "007")]);
        assert_eq!((data_type, values.join(" ")), (DataType::Utf8, "true 007".into()));
    }
}
