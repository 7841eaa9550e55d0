//! Batches as CSV. Arrow's own writer has no text for lists and structs, and lets formulas through.

use std::mem;

use deltalake::arrow::{datatypes::Schema, record_batch::RecordBatch};

use super::encode::{formatters, unfit};
use crate::error::Result;

pub struct CsvText {
    /// The header, until it goes with the first rows.
    pub unsent: Vec<u8>,
    pub escaped_count: u64,
    is_verbatim: bool,
}

/// A sign before no letter, as in a phone number, can call nothing.
fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with(['=', '@']) || (text.starts_with(['+', '-']) && text.contains(char::is_alphabetic))
}

impl CsvText {
    pub fn new(schema: &Schema, is_verbatim: bool) -> Result<Self> {
        let mut text = Self { unsent: Vec::new(), escaped_count: 0, is_verbatim };
        let mut names: Vec<String> = schema.fields().iter().map(|field| field.name().clone()).collect();
        names.iter_mut().for_each(|name| text.escape(name));
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(&names).map_err(unfit)?;
        text.unsent = writer.into_inner().map_err(unfit)?;
        Ok(text)
    }

    fn escape(&mut self, cell: &mut String) {
        if !self.is_verbatim && is_formula(cell) {
            cell.insert(0, '\'');
            self.escaped_count += 1;
        }
    }

    pub fn encode(&mut self, batch: &RecordBatch) -> Result<Vec<u8>> {
        let (mut writer, mut cell) = (csv::Writer::from_writer(mem::take(&mut self.unsent)), String::new());
        let formatters = formatters(batch)?;
        for row in 0..batch.num_rows() {
            for (formatter, column) in formatters.iter().zip(batch.columns()) {
                cell.clear();
                formatter.value(row).write(&mut cell).map_err(unfit)?;
                if !column.data_type().is_numeric() && !column.data_type().is_temporal() {
                    self.escape(&mut cell);
                }
                writer.write_field(&cell).map_err(unfit)?;
            }
            writer.write_record(None::<&[u8]>).map_err(unfit)?;
        }
        writer.into_inner().map_err(unfit)
    }
}
