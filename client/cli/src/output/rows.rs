//! Rows of data, which arrive as text.

use serde_json::Value;
use tarn_proto::{Cell, Column, Row, TypeKind};

use super::{Format, text};
use crate::failure::Result;

/// For scripts, an array of objects.
pub fn print(columns: &[Column], rows: &[Row], format: Format) -> Result {
    if format == Format::Table {
        return super::print(table(columns, rows));
    }
    let object = |row: &Row| {
        let cells = columns.iter().zip(&row.cells);
        Value::Object(cells.map(|(column, cell)| (column.name.clone(), value(column, cell))).collect())
    };
    format.value(&Value::Array(rows.iter().map(object).collect()))
}

pub fn table(columns: &[Column], rows: &[Row]) -> String {
    let names: Vec<String> = columns.iter().map(|column| text::printable(&column.name)).collect();
    let header: Vec<&str> = names.iter().map(String::as_str).collect();
    let shown = |cell: &Cell| cell.text.as_deref().unwrap_or("NULL").to_owned();
    text::table(&header, rows.iter().map(|row| row.cells.iter().map(shown).collect::<Vec<_>>()))
}

/// A decimal stays text, since a JSON value here cannot hold all its digits. So does NaN.
fn value(column: &Column, cell: &Cell) -> Value {
    use TypeKind::{Boolean, Byte, Double, Float, Integer, Long, Short};
    let Some(text) = cell.text.as_deref() else { return Value::Null };
    let kind = column.r#type.as_ref().map(|data_type| data_type.kind());
    let is_literal = matches!(kind, Some(Boolean | Byte | Short | Integer | Long | Float | Double));
    is_literal.then(|| serde_json::from_str::<Value>(text).ok()).flatten().unwrap_or_else(|| text.into())
}
