//! How a column is written in the flags that define an asset, and in those that change one.

mod alterations;
mod definition;

use tarn_proto::Column;

pub use self::{alterations::Alterations, definition::Definition};
use crate::{Failure, failure::Result};

/// A column's name, in backticks if it holds a space, and the text after it.
fn split_name(text: &str) -> Result<(String, &str)> {
    let text = text.trim();
    let parts = match text.strip_prefix('`') {
        Some(quoted) => quoted.split_once('`'),
        None => text.split_once(char::is_whitespace).or(Some((text, ""))),
    };
    match parts {
        Some((name, rest)) if !name.is_empty() => Ok((name.to_owned(), rest.trim_start())),
        _ => Err(Failure::Usage(format!("{text:?} does not start with a column's name"))),
    }
}

/// Reads `NAME TYPE [not null]`.
fn parse_column(text: &str) -> Result<Column> {
    let (name, rest) = split_name(text)?;
    let required_type_length = rest.to_ascii_lowercase().strip_suffix("not null").map(str::len);
    let data_type = rest[..required_type_length.unwrap_or(rest.len())].trim_end().to_owned();
    if data_type.is_empty() {
        return Err(Failure::Usage(format!("{text:?} has no type: write a column as in 'id bigint'")));
    }
    Ok(Column { name, data_type, nullable: required_type_length.is_none(), ..Column::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_is_a_name_a_type_and_perhaps_not_null() {
        let column = parse_column("`unit price` decimal(10, 2) NOT NULL").unwrap();
        assert_eq!((column.name.as_str(), column.data_type.as_str()), ("unit price", "decimal(10, 2)"));
        assert!(!column.nullable);
        assert!(parse_column("id int").unwrap().nullable);
        for text in ["", "id", "id not null", "`id int"] {
            assert!(parse_column(text).is_err(), "{text}");
        }
    }
}
