//! Gives values a field's type. Text is read as in a file, and a value of another type as its text
//! would be, so that 3.0 is a whole number and 3.5 is not.

use std::sync::Arc;

use deltalake::arrow::{
    array::{
        Array, ArrayRef, AsArray, BinaryArray, ListArray, MapArray, StringArray, StructArray, new_null_array,
    },
    buffer::OffsetBuffer,
    compute::{CastOptions, cast_with_options},
    datatypes::{DataType, Field, FieldRef, Fields},
    json::ReaderBuilder,
};
use mongodb::bson::Binary;
use serde::de::IgnoredAny;

use crate::{
    columns::{key_and_value, list_of, map_of},
    delta::position,
    error::{Error, Result},
    files::{Notation, Scalar},
    query::json_texts,
};

/// Fails if any of the values does not fit.
pub fn cast(values: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    use DataType::*;
    match (values.data_type(), to) {
        (from, _) if from == to => Ok(values.clone()),
        _ if values.logical_null_count() == values.len() => Ok(new_null_array(to, values.len())),
        (Dictionary(_, plain), _) => cast(&strictly(values, plain)?, to),
        (Struct(_), Struct(fields)) => cast_struct(values.as_struct(), fields),
        (List(_), List(item)) => cast_list(values.as_list::<i32>(), item),
        (Map(..), Map(entries, _)) => cast_map(values.as_map(), entries),
        (LargeList(own) | FixedSizeList(own, _), List(_)) => cast(&strictly(values, &List(own.clone()))?, to),
        (LargeBinary | BinaryView | FixedSizeBinary(_), Binary) => strictly(values, to),
        (from, _) if from.is_integer() && (to.is_integer() || *to == Float64) => strictly(values, to),
        (from, _) if from.is_nested() => parse(json_texts(values, false)?, to),
        _ => parse(strictly(values, &Utf8)?.as_string::<i32>().clone(), to),
    }
}

fn strictly(values: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    Ok(cast_with_options(values, to, &CastOptions { safe: false, ..CastOptions::default() })?)
}

fn parse(texts: StringArray, to: &DataType) -> Result<ArrayRef> {
    match Scalar::of(to) {
        Some(scalar) => scalar.convert(texts, &Notation::default()),
        None if to.is_nested() => cast(&parse_json(&texts, with_text_leaves(to))?, to),
        None if *to == DataType::Binary => parse_base64(&texts),
        None => strictly(&texts, to),
    }
}

fn parse_base64(texts: &StringArray) -> Result<ArrayRef> {
    let decode = |text: &str| Binary::from_base64(text, None).map(|binary| binary.bytes);
    let decoded = texts.iter().map(|text| text.map(decode).transpose());
    let bytes: Result<BinaryArray, _> = decoded.collect();
    Ok(Arc::new(bytes.map_err(|error| Error::invalid(error.to_string()))?))
}

/// Arrow's JSON reader would cut 3.5 down to 3, so it only finds the shape.
fn with_text_leaves(data_type: &DataType) -> DataType {
    match data_type {
        DataType::List(item) => list_of(with_text_leaves(item.data_type())),
        DataType::Map(entries, _) => {
            let value =
                key_and_value(entries).map_or(DataType::Utf8, |(_, it)| with_text_leaves(it.data_type()));
            map_of(DataType::Utf8, value)
        }
        DataType::Struct(fields) => {
            let fields =
                fields.iter().map(|it| Field::new(it.name(), with_text_leaves(it.data_type()), true));
            DataType::Struct(fields.collect())
        }
        _ => DataType::Utf8,
    }
}

fn parse_json(texts: &StringArray, shape: DataType) -> Result<ArrayRef> {
    let reader = ReaderBuilder::new_with_field(Field::new("value", shape, true));
    let mut decoder = reader.with_coerce_primitive(true).with_batch_size(texts.len()).build_decoder()?;
    for text in texts {
        let text = text.filter(|text| !text.trim().is_empty()).unwrap_or("null");
        // Half a value, or two, would shift the rows that follow.
        serde_json::from_str::<IgnoredAny>(text).map_err(|error| Error::invalid(error.to_string()))?;
        decoder.decode(text.as_bytes())?;
        decoder.decode(b"\n")?;
    }
    let batch = decoder.flush()?.ok_or_else(|| Error::internal("JSON values gave no rows"))?;
    Ok(batch.column(0).clone())
}

fn cast_struct(values: &StructArray, fields: &Fields) -> Result<ArrayRef> {
    let mut columns = Vec::new();
    for field in fields {
        columns.push(match position(values.fields(), field.name()) {
            Some(index) => cast(values.column(index), field.data_type())?,
            None => new_null_array(field.data_type(), values.len()),
        });
    }
    Ok(Arc::new(StructArray::try_new(fields.clone(), columns, values.nulls().cloned())?))
}

/// A slice of lists still has the items of all the others, which must not count against it.
fn own_items(items: &ArrayRef, offsets: &OffsetBuffer<i32>) -> ArrayRef {
    items.slice(offsets[0] as usize, offsets.lengths().sum())
}

fn cast_list(values: &ListArray, item: &FieldRef) -> Result<ArrayRef> {
    let items = cast(&own_items(values.values(), values.offsets()), item.data_type())?;
    let offsets = OffsetBuffer::from_lengths(values.offsets().lengths());
    Ok(Arc::new(ListArray::try_new(item.clone(), offsets, items, values.nulls().cloned())?))
}

fn cast_map(values: &MapArray, entries: &FieldRef) -> Result<ArrayRef> {
    let DataType::Struct(pair) = entries.data_type() else {
        return Err(Error::internal("a map has no keys and values"));
    };
    let mut parts = Vec::new();
    for (part, field) in values.entries().columns().iter().zip(pair) {
        parts.push(cast(&own_items(part, values.offsets()), field.data_type())?);
    }
    let pairs = StructArray::try_new(pair.clone(), parts, None)?;
    let offsets = OffsetBuffer::from_lengths(values.offsets().lengths());
    Ok(Arc::new(MapArray::try_new(entries.clone(), offsets, pairs, values.nulls().cloned(), false)?))
}
