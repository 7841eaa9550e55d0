//! A test's records, as people are shown them.

use deltalake::arrow::{
    array::{Array, AsArray},
    datatypes::{DataType, SchemaRef},
};
use serde_json::Value;

use super::{column::convert, mask::Mask, spool::Spool};
use crate::Result;

const LONGEST_VALUE: usize = 1000;
/// The test is stored with its tap. Past this size, a record's values are cut shorter.
const USUAL_RECORD: usize = 16 << 10;
const SHORTEST_CUT: usize = 40;

fn json_of(text: &str, data_type: &DataType, longest: usize, mask: &Mask) -> String {
    let mut masked = mask.text(text);
    let is_bare = data_type.is_numeric() || *data_type == DataType::Boolean;
    if is_bare && masked == text && !text.ends_with("inf") {
        return masked;
    }
    if masked.len() > longest {
        masked.truncate(masked.floor_char_boundary(longest));
        masked.push('…');
    }
    Value::from(masked).to_string()
}

/// Each is a JSON object.
pub async fn records(spool: &Spool, schema: &SchemaRef, mask: &Mask) -> Result<Vec<String>> {
    let (mut records, mut number) = (Vec::new(), 0);
    while let Some(batch) = spool.batch(number, schema).await? {
        let texts =
            batch.columns().iter().map(|it| convert(it, &DataType::Utf8)).collect::<Result<Vec<_>>>()?;
        for row in 0..batch.num_rows() {
            let (mut members, mut size) = (Vec::new(), 0);
            for (field, values) in schema.fields().iter().zip(&texts) {
                let longest = if size < USUAL_RECORD { LONGEST_VALUE } else { SHORTEST_CUT };
                let value = if values.is_null(row) {
                    "null".to_owned()
                } else {
                    json_of(values.as_string::<i32>().value(row), field.data_type(), longest, mask)
                };
                size += value.len();
                members.push(format!("{}:{value}", Value::from(mask.text(field.name()))));
            }
            records.push(format!("{{{}}}", members.join(",")));
        }
        number += 1;
    }
    Ok(records)
}
