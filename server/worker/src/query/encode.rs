//! Batches as the bytes of each format, and as text for people.

use std::{fmt::Display, mem, sync::Arc};

use deltalake::{
    arrow::{
        array::{Array, ArrayRef, StringArray, StringBuilder},
        datatypes::{DataType, Field, Schema, SchemaRef},
        ipc::writer::StreamWriter,
        json::{
            WriterBuilder,
            writer::{EncoderOptions, LineDelimited, make_encoder},
        },
        record_batch::RecordBatch,
        util::display::{ArrayFormatter, FormatOptions},
    },
    parquet::arrow::ArrowWriter,
};
use tarn_proto::{Cell, ResultFormat, Row};

use super::csv_text::CsvText;
use crate::{
    batches::cast_batch,
    delta::parquet_properties,
    error::{Error, Result},
};

/// Encoding writes to memory, so it fails only for a type or value that the format cannot hold.
pub fn unfit(cause: impl Display) -> Error {
    Error::invalid(format!("the result does not fit this format, so cast the column: {cause}"))
}

pub enum Encoder {
    JsonLines,
    Csv(CsvText),
    Parquet(SchemaRef, Box<ArrowWriter<Vec<u8>>>),
    Arrow(SchemaRef, Box<StreamWriter<Vec<u8>>>),
}

impl Encoder {
    /// None for the format that is not bytes.
    pub fn new(format: ResultFormat, schema: &Schema, is_verbatim: bool) -> Result<Option<Self>> {
        Ok(Some(match format {
            ResultFormat::Rows => return Ok(None),
            ResultFormat::Unspecified | ResultFormat::JsonLines => Self::JsonLines,
            ResultFormat::Csv => Self::Csv(CsvText::new(schema, is_verbatim)?),
            ResultFormat::Parquet => Self::parquet(schema)?,
            ResultFormat::Arrow => {
                let schema = plain_schema(schema);
                let writer = StreamWriter::try_new(Vec::new(), &schema).map_err(unfit)?;
                Self::Arrow(schema, Box::new(writer))
            }
        }))
    }

    pub fn parquet(schema: &Schema) -> Result<Self> {
        let schema = plain_schema(schema);
        let writer =
            ArrowWriter::try_new(Vec::new(), schema.clone(), Some(parquet_properties())).map_err(unfit)?;
        Ok(Self::Parquet(schema, Box::new(writer)))
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::JsonLines | Self::Csv(_))
    }

    pub fn escaped_count(&self) -> u64 {
        if let Self::Csv(text) = self { text.escaped_count } else { 0 }
    }

    /// Returns the bytes that are ready, which may be none.
    pub fn encode(&mut self, batch: &RecordBatch) -> Result<Vec<u8>> {
        match self {
            Self::JsonLines => {
                let builder = WriterBuilder::new().with_explicit_nulls(true);
                let mut writer = builder.build::<_, LineDelimited>(Vec::new());
                writer.write(batch).map_err(unfit)?;
                Ok(writer.into_inner())
            }
            Self::Csv(text) => text.encode(batch),
            Self::Parquet(schema, writer) => {
                writer.write(&cast_batch(batch, schema)?).map_err(unfit)?;
                Ok(mem::take(writer.inner_mut()))
            }
            Self::Arrow(schema, writer) => {
                writer.write(&cast_batch(batch, schema)?).map_err(unfit)?;
                Ok(mem::take(writer.get_mut()))
            }
        }
    }

    /// Returns the last bytes.
    pub fn finish(self) -> Result<Vec<u8>> {
        match self {
            Self::JsonLines => Ok(Vec::new()),
            Self::Csv(text) => Ok(text.unsent),
            Self::Parquet(_, writer) => (*writer).into_inner().map_err(unfit),
            Self::Arrow(_, writer) => (*writer).into_inner().map_err(unfit),
        }
    }
}

/// Each value as JSON. NULL stays NULL. Without `keeps_nulls`, an object lacks its members that are NULL.
pub fn json_texts(values: &ArrayRef, keeps_nulls: bool) -> Result<StringArray> {
    let field = Arc::new(Field::new("value", values.data_type().clone(), true));
    let options = EncoderOptions::default().with_explicit_nulls(keeps_nulls);
    let mut encoder = make_encoder(&field, values.as_ref(), &options).map_err(unfit)?;
    let (nulls, mut texts, mut json) = (values.logical_nulls(), StringBuilder::new(), Vec::new());
    for row in 0..values.len() {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            texts.append_null();
        } else {
            json.clear();
            encoder.encode(row, &mut json);
            texts.append_value(String::from_utf8_lossy(&json));
        }
    }
    Ok(texts.finish())
}

pub fn rows_of(batch: &RecordBatch) -> Result<Vec<Row>> {
    let mut rows = vec![Row::default(); batch.num_rows()];
    for (column, formatter) in batch.columns().iter().zip(formatters(batch)?) {
        let nulls = column.logical_nulls();
        for (index, row) in rows.iter_mut().enumerate() {
            let has_value = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(index));
            let text =
                has_value.then(|| formatter.value(index).try_to_string()).transpose().map_err(unfit)?;
            row.cells.push(Cell { text });
        }
    }
    Ok(rows)
}

pub fn formatters(batch: &RecordBatch) -> Result<Vec<ArrayFormatter<'_>>> {
    let options = FormatOptions::new();
    batch
        .columns()
        .iter()
        .map(|column| ArrayFormatter::try_new(column.as_ref(), &options).map_err(unfit))
        .collect()
}

/// Views and dictionaries are the engine's own affair, and not every reader knows them.
fn plain_type(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Utf8View => DataType::Utf8,
        DataType::BinaryView => DataType::Binary,
        DataType::Dictionary(_, values) => plain_type(values),
        other => other.clone(),
    }
}

fn plain_schema(schema: &Schema) -> SchemaRef {
    let fields = schema.fields().iter().map(|it| Field::new(it.name(), plain_type(it.data_type()), true));
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}
