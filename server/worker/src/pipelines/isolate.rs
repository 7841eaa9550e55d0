//! Finds the rows for which a computation fails, by halving. Rows without faults are computed at once.

use std::ops::Range;

use deltalake::arrow::{
    array::{Array, ArrayRef, new_empty_array, new_null_array},
    compute::concat,
    datatypes::DataType,
};

use crate::error::{Error, Result};

pub struct Isolated {
    /// NULL where it failed.
    pub values: ArrayRef,
    /// In the order of the rows.
    pub failures: Vec<(usize, Error)>,
}

/// `compute` takes the first of some rows and their number, and gives a value of `data_type` for each.
pub fn isolate(
    row_count: usize,
    data_type: &DataType,
    compute: impl Fn(usize, usize) -> Result<ArrayRef>,
) -> Result<Isolated> {
    let (mut parts, mut failures) = (Vec::new(), Vec::new());
    let mut pending: Vec<Range<usize>> = Vec::new();
    pending.extend((row_count > 0).then_some(0..row_count));
    while let Some(rows) = pending.pop() {
        match compute(rows.start, rows.len()) {
            Ok(values) => parts.push(values),
            Err(error) if rows.len() == 1 => {
                parts.push(new_null_array(data_type, 1));
                failures.push((rows.start, error));
            }
            Err(_) => {
                let middle = rows.start + rows.len() / 2;
                pending.extend([middle..rows.end, rows.start..middle]);
            }
        }
    }
    let values = match parts.as_slice() {
        [] => new_empty_array(data_type),
        [whole] => whole.clone(),
        _ => concat(&parts.iter().map(|part| part.as_ref()).collect::<Vec<&dyn Array>>())?,
    };
    Ok(Isolated { values, failures })
}
