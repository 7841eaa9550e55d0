//! Reading JSON Lines: an object on each line.

mod build;
mod shape;
pub mod value;

use std::sync::Arc;

use deltalake::arrow::datatypes::Schema;
use tarn_proto::FileOptions;

use self::{
    build::Members,
    shape::{ObjectShape, Reading},
    value::{Kind, Value},
};
use super::{
    lines::Source,
    scan::{BATCH_BYTES, BATCH_ROWS, Batches, CELL_BYTES, Checked, Emit},
    types::{Notation, Wishes},
};
use crate::error::{Error, Result};

/// A parsed line takes many times its size.
const PARSED_BYTES: usize = 1 << 20;
const BATCH_CELLS: usize = BATCH_BYTES / CELL_BYTES;
const MOST_CELLS_IN_ROW: usize = 8 << 20;

struct JsonLines {
    source: Source,
    notation: Notation,
    columns: Members,
}

fn parse(line: u64, text: &str) -> Result<Value<'_>> {
    let problem = match value::parse(text) {
        Ok(value) if matches!(value.kind, Kind::Object(_)) => return Ok(value),
        _ if text.trim_start().starts_with('[') => {
            "starts an array; `jq -c '.[]'` makes lines of one".to_owned()
        }
        Ok(_) => "is not an object".to_owned(),
        Err(_) if text.trim() == "{" => {
            "has only the start of an object; `jq -c .` puts each on a line".to_owned()
        }
        Err(problem) => format!("is not JSON: {problem}"),
    };
    Err(Error::invalid(format!("JSON Lines has an object on each line, but line {line} {problem}")))
}

pub fn check(source: Source, options: &FileOptions, wishes: &Wishes) -> Result<Checked> {
    let notation = Notation { date_format: options.date_format.clone(), ..Notation::default() };
    let mut reading = Reading { notation: &notation, wishes, line: 0, paths: Vec::new() };
    let (mut lines, mut shape, mut row_count) = (source.lines()?, ObjectShape::default(), 0);
    while let Some((line, text)) = lines.read()? {
        if text.trim().is_empty() {
            continue;
        }
        if let Kind::Object(members) = &parse(line, text)?.kind {
            reading.line = line;
            shape.observe(None, members, 0, &mut reading)?;
            row_count += 1;
        }
    }
    wishes.check_names(&reading.paths)?;
    let mut notes = Vec::new();
    let columns = shape.conclude(&notation, &mut notes)?;
    let schema = Arc::new(Schema::new(columns.fields()));
    Ok(Checked { schema, row_count, notes, batches: Arc::new(JsonLines { source, notation, columns }) })
}

impl JsonLines {
    /// Emits numbered lines, as several batches if they have many cells.
    fn convert(&self, lines: &[(u64, String)], emit: &mut Emit<'_>) -> Result<()> {
        let (mut objects, mut cells, width) = (Vec::new(), 0, self.columns.width());
        for (index, (line, text)) in lines.iter().enumerate() {
            let object = parse(*line, text)?;
            let row_cells = width + self.columns.cells_in_lists(&object);
            if row_cells > MOST_CELLS_IN_ROW {
                return Err(Error::invalid(format!(
                    "line {line} has a list of objects with too many different keys; \
                     --type COLUMN=string keeps it as JSON text"
                )));
            }
            cells += row_cells;
            objects.push(object);
            if cells >= BATCH_CELLS || index + 1 == lines.len() {
                let columns =
                    self.columns.build(&objects.iter().map(Some).collect::<Vec<_>>(), &self.notation)?;
                emit(columns, objects.len())?;
                objects.clear();
                cells = 0;
            }
        }
        Ok(())
    }
}

impl Batches for JsonLines {
    fn read(&self, emit: &mut Emit<'_>) -> Result<()> {
        let (mut lines, mut held, mut size) = (self.source.lines()?, Vec::new(), 0);
        while let Some((line, text)) = lines.read()? {
            if text.trim().is_empty() {
                continue;
            }
            size += text.len();
            held.push((line, text.to_owned()));
            if held.len() == BATCH_ROWS || size >= PARSED_BYTES {
                self.convert(&held, emit)?;
                held.clear();
                size = 0;
            }
        }
        self.convert(&held, emit)
    }
}
