//! Putting records' values into columns, and the columns into the spool.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use deltalake::arrow::datatypes::{Field, Schema, SchemaRef};

use super::{
    cell::Cell,
    column::Column,
    names::{SPELLINGS, snake_case},
    shown,
    spool::Writer,
};
use crate::{Error, Result};

pub const LARGEST_RECORD: usize = 32 << 20;
const MOST_COLUMNS: usize = 2000;
const LONGEST_KEY: usize = 1024;
const MOST_KNOWN_KEYS: usize = 10_000;
const MOST_NOTED: usize = 20;
const BATCH_ROWS: usize = 8192;
const BATCH_BYTES: usize = 4 << 20;
const BATCH_CELLS: usize = 1 << 20;

/// What is known once all the records are in.
pub struct Totals {
    pub record_count: u64,
    pub schema: SchemaRef,
    /// Lines for the log.
    pub notes: String,
}

pub struct Records {
    spool: Writer,
    columns: Vec<Column>,
    /// The columns are the pipeline's fields, and other keys are left out.
    is_declared: bool,
    /// Each key's column, if it has one.
    known_keys: HashMap<String, Option<usize>>,
    /// The same by place in the record, since most records have their keys in one order.
    usual_keys: Vec<(String, Option<usize>)>,
    left_out: BTreeSet<String>,
    limit: Option<u64>,
    count: u64,
    rows_in_batch: usize,
    bytes_in_batch: usize,
    keys_in_record: usize,
    bytes_in_record: usize,
}

impl Records {
    pub fn new(spool: Writer, fields: &[String], limit: Option<u64>) -> Self {
        Self {
            spool,
            columns: fields.iter().cloned().map(Column::new).collect(),
            is_declared: !fields.is_empty(),
            known_keys: HashMap::new(),
            usual_keys: Vec::new(),
            left_out: BTreeSet::new(),
            limit,
            count: 0,
            rows_in_batch: 0,
            bytes_in_batch: 0,
            keys_in_record: 0,
            bytes_in_record: 0,
        }
    }

    /// Whether a test has all that it wants.
    pub fn is_full(&self) -> bool {
        self.limit.is_some_and(|limit| self.count >= limit)
    }

    /// Blames the record that is being read. `problem` goes on from `record 7`.
    pub fn refuse(&self, problem: &str) -> Error {
        Error::invalid(format!("record {} {problem}", self.count + 1))
    }

    /// Adds a value to the record that is being read.
    pub fn put(&mut self, key: &str, cell: Cell<'_>) -> Result<()> {
        self.bytes_in_record += cell.size();
        if self.bytes_in_record > LARGEST_RECORD {
            return Err(self.refuse(&format!("is over {} MiB", LARGEST_RECORD >> 20)));
        }
        let Some(index) = self.column_for(key)? else { return Ok(()) };
        let number = self.count + 1;
        if std::mem::replace(&mut self.columns[index].last_record, number) == number {
            let (column, key) = (shown(&self.columns[index].name), shown(key));
            return Err(self.refuse(&format!("has two keys for the column {column}; the second is {key}")));
        }
        self.columns[index].push(self.rows_in_batch, cell)
    }

    pub fn end_record(&mut self) -> Result<()> {
        self.count += 1;
        self.rows_in_batch += 1;
        self.keys_in_record = 0;
        self.bytes_in_batch += std::mem::take(&mut self.bytes_in_record);
        let cells = self.rows_in_batch * self.columns.len();
        if self.rows_in_batch >= BATCH_ROWS || self.bytes_in_batch >= BATCH_BYTES || cells >= BATCH_CELLS {
            self.end_batch()?;
        }
        Ok(())
    }

    fn end_batch(&mut self) -> Result<()> {
        let rows = std::mem::take(&mut self.rows_in_batch);
        self.bytes_in_batch = 0;
        if rows == 0 {
            return Ok(());
        }
        self.spool.add(self.columns.iter_mut().map(|column| column.take(rows)).collect(), rows)
    }

    fn column_for(&mut self, key: &str) -> Result<Option<usize>> {
        let place = self.keys_in_record;
        self.keys_in_record += 1;
        if let Some((usual, index)) = self.usual_keys.get(place)
            && usual == key
        {
            return Ok(*index);
        }
        let index = match self.known_keys.get(key).copied() {
            Some(index) => index,
            None => self.meet(key)?,
        };
        if place < self.usual_keys.len() {
            key.clone_into(&mut self.usual_keys[place].0);
            self.usual_keys[place].1 = index;
        } else if place < MOST_COLUMNS {
            self.usual_keys.push((key.to_owned(), index));
        }
        Ok(index)
    }

    fn meet(&mut self, key: &str) -> Result<Option<usize>> {
        if key.len() > LONGEST_KEY {
            return Err(self.refuse(&format!("has a key of more than {LONGEST_KEY} bytes")));
        }
        let index = if self.is_declared { self.field_for(key) } else { Some(self.own_column_for(key)?) };
        if index.is_none() && self.left_out.len() < MOST_NOTED {
            self.left_out.insert(shown(key));
        }
        if self.known_keys.len() < MOST_KNOWN_KEYS {
            self.known_keys.insert(key.to_owned(), index);
        }
        Ok(index)
    }

    fn field_for(&self, key: &str) -> Option<usize> {
        SPELLINGS.into_iter().find_map(|spell| {
            let wanted = spell(key);
            self.columns.iter().position(|column| spell(&column.name) == wanted)
        })
    }

    fn own_column_for(&mut self, key: &str) -> Result<usize> {
        let name = snake_case(key);
        if let Some(index) = self.columns.iter().position(|column| column.name == name) {
            return Ok(index);
        }
        if self.columns.len() == MOST_COLUMNS {
            return Err(self.refuse(&format!("brings the columns to more than {MOST_COLUMNS}")));
        }
        self.columns.push(Column::new(name));
        Ok(self.columns.len() - 1)
    }

    pub fn finish(mut self) -> Result<Totals> {
        let listed = |names: Vec<String>| names.join(", ");
        let left_out = listed(self.left_out.iter().cloned().collect());
        let absent = self.columns.iter().filter(|column| self.count > 0 && column.last_record == 0);
        let absent = listed(absent.take(MOST_NOTED).map(|column| shown(&column.name)).collect());
        if self.count > 0 && self.columns.iter().all(|column| column.last_record == 0) {
            return Err(Error::invalid(if left_out.is_empty() {
                "the records have no keys".to_owned()
            } else {
                format!("no record has any of the pipeline's fields; their keys are {left_out}")
            }));
        }
        self.end_batch()?;
        let mut notes = String::new();
        for (what, names) in [("left out, as no fields of the pipeline", left_out), ("in no record", absent)]
        {
            if !names.is_empty() {
                notes += &format!("[{what}: {names}]\n");
            }
        }
        let fields = self.columns.iter().map(|column| Field::new(&column.name, column.data_type(), true));
        Ok(Totals {
            record_count: self.count,
            schema: Arc::new(Schema::new(fields.collect::<Vec<_>>())),
            notes,
        })
    }
}
