//! Rows in the text format of `COPY`.

use std::sync::Arc;

use bytes::Bytes;
use deltalake::arrow::{
    array::{Array, ArrayRef, RecordBatch},
    datatypes::DataType,
    util::display::{ArrayFormatter, FormatOptions},
};

use crate::{
    error::{Error, Result},
    query::json_texts,
};

pub fn encode(batch: &RecordBatch) -> Result<Bytes> {
    let mut columns: Vec<ArrayRef> = Vec::new();
    for column in batch.columns() {
        if column.data_type().is_nested() {
            columns.push(Arc::new(json_texts(column, true)?));
        } else {
            columns.push(column.clone());
        }
    }
    let options = FormatOptions::new();
    let formatters = columns.iter().map(|column| ArrayFormatter::try_new(column.as_ref(), &options));
    let formatters = formatters.collect::<Result<Vec<_>, _>>()?;

    let (mut out, mut text) = (Vec::new(), String::new());
    for row in 0..batch.num_rows() {
        for (index, (column, formatter)) in columns.iter().zip(&formatters).enumerate() {
            if index > 0 {
                out.push(b'\t');
            }
            if column.is_null(row) {
                out.extend_from_slice(br"\N");
                continue;
            }
            text.clear();
            if *column.data_type() == DataType::Binary {
                text.push_str(r"\x");
            }
            formatter.value(row).write(&mut text)?;
            if text.contains('\0') {
                let name = batch.schema_ref().field(index).name();
                return Err(Error::invalid(format!(
                    "column {name} has a NUL character, which text in PostgreSQL cannot hold; take it out with \
                     replace(..., chr(0), '')"
                )));
            }
            escape(&text, &mut out);
        }
        out.push(b'\n');
    }
    Ok(out.into())
}

fn escape(text: &str, out: &mut Vec<u8>) {
    for byte in text.bytes() {
        match byte {
            b'\\' => out.extend_from_slice(br"\\"),
            b'\t' => out.extend_from_slice(br"\t"),
            b'\n' => out.extend_from_slice(br"\n"),
            b'\r' => out.extend_from_slice(br"\r"),
            _ => out.push(byte),
        }
    }
}
