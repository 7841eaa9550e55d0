//! Writing a relation as the JSON Lines that tarn_rows.py reads.

use std::{io::Write, path::Path, sync::Arc};

use deltalake::{
    arrow::{
        array::{Array, AsArray, Float64Array},
        compute::cast,
        datatypes::{DataType, FieldRef, Float64Type},
        error::ArrowError,
        json::writer::{
            Encoder, EncoderFactory, EncoderOptions, LineDelimited, NullableEncoder, WriterBuilder,
        },
        util::display::{ArrayFormatter, FormatOptions},
    },
    datafusion::prelude::DataFrame,
};
use futures::TryStreamExt;
use tokio::{fs::File, io::AsyncWriteExt};

use crate::error::{Error, Result};

/// Python 3.10 reads no other form.
const LOCAL_TIME: &str = "%Y-%m-%dT%H:%M:%S%.6f";

/// Plain JSON would turn NaN into null, and Python would read a decimal as a float.
#[derive(Debug)]
struct ExactNumbers;

struct Floats(Float64Array);

struct Quoted<'a>(ArrayFormatter<'a>);

impl Encoder for Floats {
    fn encode(&mut self, index: usize, out: &mut Vec<u8>) {
        let value = self.0.value(index);
        if value.is_finite() {
            _ = write!(out, "{value:?}");
        } else if value.is_nan() {
            out.extend_from_slice(b"NaN");
        } else {
            out.extend_from_slice(if value > 0.0 { "Infinity" } else { "-Infinity" }.as_bytes());
        }
    }
}

impl Encoder for Quoted<'_> {
    fn encode(&mut self, index: usize, out: &mut Vec<u8>) {
        _ = write!(out, "\"{}\"", self.0.value(index));
    }
}

impl EncoderFactory for ExactNumbers {
    fn make_default_encoder<'a>(
        &self,
        _field: &'a FieldRef,
        array: &'a dyn Array,
        _options: &'a EncoderOptions,
    ) -> std::result::Result<Option<NullableEncoder<'a>>, ArrowError> {
        let encoder: Box<dyn Encoder + 'a> = match array.data_type() {
            DataType::Float16 | DataType::Float32 | DataType::Float64 => {
                Box::new(Floats(cast(array, &DataType::Float64)?.as_primitive::<Float64Type>().clone()))
            }
            DataType::Decimal32(..)
            | DataType::Decimal64(..)
            | DataType::Decimal128(..)
            | DataType::Decimal256(..) => {
                Box::new(Quoted(ArrayFormatter::try_new(array, &FormatOptions::new())?))
            }
            _ => return Ok(None),
        };
        Ok(Some(NullableEncoder::new(encoder, array.nulls().cloned())))
    }
}

pub async fn write_rows(frame: DataFrame, path: &Path) -> Result<()> {
    let format = WriterBuilder::new()
        .with_explicit_nulls(true)
        .with_encoder_factory(Arc::new(ExactNumbers))
        .with_datetime_format(LOCAL_TIME.to_owned())
        .with_timestamp_format(LOCAL_TIME.to_owned())
        .with_timestamp_tz_format(format!("{LOCAL_TIME}%:z"));
    let (mut batches, mut file) = (frame.execute_stream().await?, File::create(path).await?);
    while let Some(batch) = batches.try_next().await? {
        let mut lines = format.clone().build::<_, LineDelimited>(Vec::<u8>::new());
        lines.write(&batch).map_err(|error| {
            Error::invalid(format!("rows() cannot give this input ({error}); read it with arrow()"))
        })?;
        file.write_all(&lines.into_inner()).await?;
    }
    Ok(file.flush().await?)
}
