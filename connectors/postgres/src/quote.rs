//! Names and text as they are written in statements, which take no parameters.

use tarn_connector::{Error, Result};

/// The server cuts a longer name short, and would then act on another object.
const LONGEST_NAME_BYTES: usize = 63;

pub fn name(name: &str) -> Result<String> {
    if name.is_empty() || name.len() > LONGEST_NAME_BYTES || name.contains('\0') {
        return Err(Error::invalid(format!(
            "{name:?} cannot be a name in PostgreSQL, which allows 1 to {LONGEST_NAME_BYTES} bytes and no NUL"
        )));
    }
    Ok(format!("\"{}\"", name.replace('"', "\"\"")))
}

pub fn qualified(schema: &str, object: &str) -> Result<String> {
    Ok(format!("{}.{}", name(schema)?, name(object)?))
}

pub fn list(names: &[String]) -> Result<String> {
    Ok(names.iter().map(|it| name(it)).collect::<Result<Vec<_>>>()?.join(", "))
}

/// The `E` form means the same whatever `standard_conforming_strings` is.
pub fn text(text: &str) -> Result<String> {
    if text.contains('\0') {
        return Err(Error::invalid("text in PostgreSQL cannot hold a NUL character"));
    }
    Ok(format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_cannot_be_closed_from_inside() {
        assert_eq!(qualified("a.b", "c\"d").unwrap(), r#""a.b"."c""d""#);
        assert_eq!(text(r"it\'s").unwrap(), r"E'it\\''s'");
    }

    #[test]
    fn what_the_server_would_cut_is_refused() {
        assert!(name(&"a".repeat(63)).is_ok());
        for refused in ["", "a\0b", "é".repeat(32).as_str()] {
            assert!(name(refused).is_err(), "{refused:?}");
        }
        assert!(text("a\0b").is_err());
    }
}
