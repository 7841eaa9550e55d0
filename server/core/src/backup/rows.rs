//! A table's rows, as a part of the file.

use std::io::{BufRead, Write};

use prost::{Message, Oneof};
use tarn_store::{
    Tx,
    backup::{Table, Value},
};

use super::{
    damaged,
    manifest::SavedTable,
    parts::{PartWriter, next_record},
};
use crate::{Error, Result};

const BYTES_AT_ONCE: usize = 1 << 20;

#[derive(Clone, PartialEq, Message)]
struct Row {
    #[prost(message, repeated, tag = "1")]
    cells: Vec<Cell>,
}

#[derive(Clone, PartialEq, Message)]
struct Cell {
    /// Unset for NULL.
    #[prost(oneof = "Content", tags = "1, 2, 3, 4")]
    content: Option<Content>,
}

#[derive(Clone, PartialEq, Oneof)]
enum Content {
    #[prost(int64, tag = "1")]
    Integer(i64),
    #[prost(bool, tag = "2")]
    Boolean(bool),
    #[prost(string, tag = "3")]
    Text(String),
    #[prost(bytes = "vec", tag = "4")]
    Bytes(Vec<u8>),
}

fn cell(value: Value) -> Cell {
    let content = match value {
        Value::Null => None,
        Value::Integer(number) => Some(Content::Integer(number)),
        Value::Boolean(flag) => Some(Content::Boolean(flag)),
        Value::Text(text) => Some(Content::Text(text)),
        Value::Bytes(bytes) => Some(Content::Bytes(bytes)),
    };
    Cell { content }
}

fn value(cell: Cell) -> Value {
    match cell.content {
        None => Value::Null,
        Some(Content::Integer(number)) => Value::Integer(number),
        Some(Content::Boolean(flag)) => Value::Boolean(flag),
        Some(Content::Text(text)) => Value::Text(text),
        Some(Content::Bytes(bytes)) => Value::Bytes(bytes),
    }
}

fn column_names(table: &Table) -> Vec<String> {
    table.columns.iter().map(|column| column.name.clone()).collect()
}

pub(super) fn save(snapshot: &mut Tx, table: &Table, out: impl Write) -> Result<SavedTable> {
    let (mut part, mut rows) = (PartWriter::new(out), 0);
    snapshot.for_each_row(table, |values| -> Result<()> {
        rows += 1;
        part.put(&Row { cells: values.into_iter().map(cell).collect() })
    })?;
    Ok(SavedTable { name: table.name.clone(), columns: column_names(table), rows, sha256: part.finish()? })
}

/// A backup must have each table and column of its format, and no other.
pub(super) fn check_whole(saved: &[SavedTable], tables: &[Table], format: usize) -> Result<()> {
    let is_same = |(saved, table): (&SavedTable, &Table)| {
        saved.name == table.name && saved.columns == column_names(table)
    };
    if saved.len() == tables.len() && saved.iter().zip(tables).all(is_same) {
        return Ok(());
    }
    Err(damaged(format!("its tables are not those of format {format}")))
}

pub(super) fn load(tx: &mut Tx, table: &Table, mut part: impl BufRead) -> Result<()> {
    let mut insert = |rows: Vec<Vec<Value>>| {
        let failed = |cause| Error::internal(format!("cannot load table {}: {cause}", table.name));
        tx.load_rows(table, rows).map_err(failed)
    };
    let (mut rows, mut bytes) = (Vec::new(), 0);
    while let Some((row, size)) = next_record::<Row>(&mut part)? {
        let row: Vec<Value> = row.cells.into_iter().map(value).collect();
        if !table.takes(&row) {
            return Err(damaged(format!("a row does not fit table {}", table.name)));
        }
        rows.push(row);
        bytes += size;
        if bytes >= BYTES_AT_ONCE {
            insert(std::mem::take(&mut rows))?;
            bytes = 0;
        }
    }
    insert(rows)
}

#[cfg(test)]
mod properties;
