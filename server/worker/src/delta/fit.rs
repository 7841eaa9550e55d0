//! Casts rows to a table's types, and refuses any value that would not come out as it went in.

use std::{ops::RangeInclusive, sync::Arc};

use deltalake::arrow::{
    array::{Array, ArrayRef, AsArray, ListArray, MapArray, RecordBatch, StructArray, new_null_array},
    compute::{cast, kernels::cmp::distinct, max, min},
    datatypes::{
        DataType, Date32Type, FieldRef, Fields, Schema, SchemaRef, TimeUnit, TimestampMicrosecondType,
        TimestampNanosecondType,
    },
    error::ArrowError,
    util::display::array_value_to_string,
};

use super::shape::position;
use crate::{
    columns::{spell, timestamp},
    error::{Error, Result},
};

/// The years 1 to 9999, which is what Delta's readers agree on.
const DAYS: RangeInclusive<i64> = -719_162..=2_932_896;
const MICROSECONDS_A_DAY: i64 = 86_400_000_000;
const LONGEST_QUOTE: usize = 60;

pub struct Fitter {
    schema: SchemaRef,
    /// Where each of the schema's columns is in the rows. The others are null.
    sources: Vec<Option<usize>>,
    /// The column that had a value which does not fit.
    pub refused: Option<String>,
}

impl Fitter {
    /// Columns of `from` that `to` lacks are left out.
    pub fn new(from: &Fields, to: &Fields) -> Self {
        let sources = to.iter().map(|field| position(from, field.name())).collect();
        Self { schema: Arc::new(Schema::new(to.clone())), sources, refused: None }
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    pub fn fit(&mut self, batch: &RecordBatch) -> Result<RecordBatch> {
        let mut columns = Vec::new();
        for (field, source) in self.schema.fields().iter().zip(&self.sources) {
            let fitted = match source {
                Some(index) => convert(batch.column(*index), field.data_type()),
                None => Ok(new_null_array(field.data_type(), batch.num_rows())),
            };
            match fitted {
                Ok(column) => columns.push(column),
                Err(Loss(cause)) => {
                    self.refused = Some(field.name().clone());
                    return Err(Error::invalid(format!("column {}: {cause}", field.name())));
                }
            }
        }
        Ok(RecordBatch::try_new(self.schema(), columns)?)
    }
}

#[derive(Debug)]
struct Loss(String);

impl From<ArrowError> for Loss {
    fn from(error: ArrowError) -> Self {
        Self(error.to_string())
    }
}

/// A value as a message shows it.
pub fn quote(values: &dyn Array, row: usize) -> String {
    let text = array_value_to_string(values, row).unwrap_or_default();
    format!("{:?}", &text[..text.floor_char_boundary(LONGEST_QUOTE)])
}

fn changed(values: &ArrayRef, row: usize, to: &DataType) -> Loss {
    let remedy = match values.data_type() {
        DataType::Timestamp(TimeUnit::Nanosecond, _) if matches!(to, DataType::Timestamp(..)) => {
            "Delta keeps microseconds, so round it with date_trunc('microsecond', ...)"
        }
        _ => "cast it first, or overwrite the table to change the column's type",
    };
    Loss(format!("{} cannot be stored as {} without loss; {remedy}", quote(values, row), spell(to)))
}

fn mismatched(from: &DataType, to: &DataType) -> Loss {
    Loss(format!(
        "the rows have {} where the table has {}; cast it first, or overwrite the table to change the \
         column's type",
        spell(from),
        spell(to)
    ))
}

fn convert(values: &ArrayRef, to: &DataType) -> Result<ArrayRef, Loss> {
    use DataType::*;
    match (values.data_type(), to) {
        _ if values.logical_null_count() == values.len() => Ok(new_null_array(to, values.len())),
        (Dictionary(_, plain), _) => convert(&cast(values, plain)?, to),
        (RunEndEncoded(_, plain), _) => convert(&cast(values, plain.data_type())?, to),
        (Struct(_), Struct(fields)) => convert_struct(values.as_struct(), fields),
        (List(_), List(item)) => convert_list(values.as_list::<i32>(), item),
        (LargeList(own) | ListView(own) | LargeListView(own) | FixedSizeList(own, _), List(_)) => {
            convert(&cast(values, &List(own.clone()))?, to)
        }
        (Map(..), Map(entries, _)) => convert_map(values.as_map(), entries),
        (from, _) if from.is_nested() || to.is_nested() => Err(mismatched(from, to)),
        // The same instants. Casts would otherwise go by the zone's own clock.
        (Timestamp(unit, Some(zone)), _) if &**zone != "UTC" => {
            convert(&cast(values, &Timestamp(*unit, Some("UTC".into())))?, to)
        }
        _ => check_years(convert_plain(values, to)?),
    }
}

fn convert_struct(values: &StructArray, fields: &Fields) -> Result<ArrayRef, Loss> {
    let mut columns = Vec::new();
    for field in fields {
        columns.push(match position(values.fields(), field.name()) {
            Some(index) => convert(values.column(index), field.data_type())?,
            None => new_null_array(field.data_type(), values.len()),
        });
    }
    Ok(Arc::new(StructArray::try_new(fields.clone(), columns, values.nulls().cloned())?))
}

fn convert_list(values: &ListArray, item: &FieldRef) -> Result<ArrayRef, Loss> {
    let items = convert(values.values(), item.data_type())?;
    Ok(Arc::new(ListArray::try_new(item.clone(), values.offsets().clone(), items, values.nulls().cloned())?))
}

fn convert_map(values: &MapArray, entries: &FieldRef) -> Result<ArrayRef, Loss> {
    let DataType::Struct(pair) = entries.data_type() else {
        return Err(mismatched(values.data_type(), entries.data_type()));
    };
    // By place, since writers differ in what they call the two.
    let parts = values.entries().columns().iter().zip(pair).map(|(part, to)| convert(part, to.data_type()));
    let pairs = StructArray::try_new(pair.clone(), parts.collect::<Result<_, Loss>>()?, None)?;
    let (offsets, nulls) = (values.offsets().clone(), values.nulls().cloned());
    Ok(Arc::new(MapArray::try_new(entries.clone(), offsets, pairs, nulls, false)?))
}

fn is_text(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View)
}

fn is_bytes(data_type: &DataType) -> bool {
    use DataType::*;
    matches!(data_type, Binary | LargeBinary | BinaryView | FixedSizeBinary(_))
}

fn is_moment(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Date32 | DataType::Date64 | DataType::Timestamp(..))
}

fn convert_plain(values: &ArrayRef, to: &DataType) -> Result<ArrayRef, Loss> {
    let from = values.data_type();
    if from == to {
        Ok(values.clone())
    } else if is_text(to) || (is_bytes(to) && (is_bytes(from) || is_text(from))) {
        cast_all(values, to)
    } else if is_text(from) && is_moment(to) {
        convert_plain(&parse_moments(values)?, to)
    } else if is_text(from) || (from.is_numeric() && to.is_numeric()) || (is_moment(from) && is_moment(to)) {
        let stored = cast(values, to)?;
        let differences = distinct(values, &cast(&stored, from)?)?;
        let first = differences.values().set_indices().next();
        first.map_or(Ok(stored), |row| Err(changed(values, row, to)))
    } else {
        Err(mismatched(from, to))
    }
}

/// Arrow turns what it cannot cast into null.
fn cast_all(values: &ArrayRef, to: &DataType) -> Result<ArrayRef, Loss> {
    let stored = cast(values, to)?;
    if stored.null_count() > values.null_count()
        && let Some(row) = (0..values.len()).find(|row| values.is_valid(*row) && stored.is_null(*row))
    {
        return Err(changed(values, row, to));
    }
    Ok(stored)
}

/// A moment has many spellings, so casting it back would prove nothing.
fn parse_moments(texts: &ArrayRef) -> Result<ArrayRef, Loss> {
    let finest = cast(texts, &DataType::Timestamp(TimeUnit::Nanosecond, None))?;
    let mut nanoseconds = finest.as_primitive::<TimestampNanosecondType>().iter();
    match nanoseconds.position(|moment| moment.is_some_and(|moment| moment % 1000 != 0)) {
        Some(row) => Err(changed(texts, row, &timestamp(false))),
        None => cast_all(texts, &timestamp(false)),
    }
}

fn check_years(values: ArrayRef) -> Result<ArrayRef, Loss> {
    let days = if let Some(dates) = values.as_primitive_opt::<Date32Type>() {
        [min(dates), max(dates)].map(|day| day.map(i64::from))
    } else if let Some(times) = values.as_primitive_opt::<TimestampMicrosecondType>() {
        [min(times), max(times)].map(|time| time.map(|time| time.div_euclid(MICROSECONDS_A_DAY)))
    } else {
        [None, None]
    };
    if days.into_iter().flatten().all(|day| DAYS.contains(&day)) {
        Ok(values)
    } else {
        Err(Loss("a value is outside the years 1 to 9999".into()))
    }
}

#[cfg(test)]
mod tests {
    use deltalake::arrow::array::{
        Date32Array, Float64Array, Int64Array, StringArray, TimestampNanosecondArray, UInt64Array,
    };

    use super::*;
    use crate::columns::parse_type;

    fn stored(values: impl Array + 'static, to: &str) -> Result<String, String> {
        let values: ArrayRef = Arc::new(values);
        let converted = convert(&values, &parse_type(to).unwrap()).map_err(|loss| loss.0)?;
        Ok(array_value_to_string(&converted, 0).unwrap())
    }

    #[test]
    fn what_fits_is_cast() {
        assert_eq!(stored(Float64Array::from(vec![3.0]), "int").unwrap(), "3");
        assert_eq!(stored(Float64Array::from(vec![1.1]), "decimal(4,2)").unwrap(), "1.10");
        assert_eq!(stored(UInt64Array::from(vec![u64::MAX]), "decimal(20,0)").unwrap(), u64::MAX.to_string());
        assert_eq!(stored(StringArray::from(vec!["2024-02-29"]), "date").unwrap(), "2024-02-29");
        let zoned = TimestampNanosecondArray::from(vec![1000]).with_timezone("+02:00");
        assert_eq!(stored(zoned, "timestamp_ntz").unwrap(), "1970-01-01T00:00:00.000001");
    }

    #[test]
    fn what_would_change_is_refused_and_quoted() {
        for (refusal, expected) in [
            (stored(Float64Array::from(vec![1.0, 1.5]), "bigint"), "\"1.5\" cannot be stored as bigint"),
            (stored(Int64Array::from(vec![1 << 40]), "int"), "1099511627776"),
            (stored(Int64Array::from(vec![(1 << 53) + 1]), "double"), "9007199254740993"),
            (stored(Float64Array::from(vec![1.005]), "decimal(4,2)"), "1.005"),
            (stored(StringArray::from(vec!["007"]), "int"), "007"),
            (stored(StringArray::from(vec!["2024-02-29 10:00:00"]), "date"), "10:00:00"),
            (stored(TimestampNanosecondArray::from(vec![1]), "timestamp_ntz"), "date_trunc"),
            (stored(Date32Array::from(vec![i32::MAX]), "date"), "9999"),
            (stored(Int64Array::from(vec![1]), "date"), "the rows have bigint where the table has date"),
        ] {
            let message = refusal.unwrap_err();
            assert!(message.contains(expected), "{message}");
        }
    }
}
