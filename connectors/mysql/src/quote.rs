//! The only ways by which outside text enters a statement.

use tarn_connector::{Error, Result};

pub fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

pub fn qualified(schema: &str, name: &str) -> String {
    format!("{}.{}", identifier(schema), identifier(name))
}

/// Quotes are doubled and never escaped by a backslash, so the literal ends where it should with
/// or without `NO_BACKSLASH_ESCAPES`.
pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', r"\\").replace('\'', "''").replace('\0', r"\0"))
}

/// A literal for a value that need not be text.
pub fn bytes(value: &[u8]) -> String {
    match str::from_utf8(value) {
        Ok(text) => literal(text),
        Err(_) => value.iter().fold("0x".to_owned(), |hex, byte| hex + &format!("{byte:02X}")),
    }
}

/// Refuses a comment of which the server would silently keep only a part.
pub fn comment(text: &str) -> Result<String> {
    if !fits_dictionary(text) {
        return Err(Error::invalid(
            "a comment in MySQL cannot hold NUL or a character beyond U+FFFF, such as an emoji",
        ));
    }
    Ok(literal(text))
}

/// The server keeps names and comments in UTF-8 of at most three bytes a character.
pub fn fits_dictionary(text: &str) -> bool {
    text.chars().all(|it| it != '\0' && it.len_utf8() < 4)
}

/// A condition that `column` is `name` to the byte. `information_schema` often ignores case, but
/// needs the plain comparison to avoid reading every database.
pub fn is_exactly(column: &str, name: &str) -> String {
    format!("{column} = {0} AND CAST({column} AS BINARY) = {0}", literal(name))
}

/// A condition that holds for `names`, and may also hold for their other spellings.
pub fn is_among(column: &str, names: &[String]) -> String {
    let names: Vec<String> = names.iter().map(|name| literal(name)).collect();
    format!("{column} IN ({})", names.join(", "))
}

/// Splits text that starts with a string literal into the literal's value and the rest.
pub fn read_literal(text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let mut rest = text.strip_prefix(b"'")?;
    let mut value = Vec::new();
    loop {
        let (byte, after) = match rest {
            [b'\'', b'\'', after @ ..] => (b'\'', after),
            [b'\'', after @ ..] => return Some((value, after)),
            [b'\\', escaped, after @ ..] => (unescape(*escaped), after),
            [byte, after @ ..] => (*byte, after),
            [] => return None,
        };
        value.push(byte);
        rest = after;
    }
}

fn unescape(byte: u8) -> u8 {
    match byte {
        b'0' => 0,
        b'b' => 8,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'Z' => 26,
        same => same,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_literal_reads_back_and_has_no_lone_quote() {
        for text in ["", "it's", r"\", r"\'; DROP TABLE t; -- ", "''", "a\0b", "縗'"] {
            let quoted = literal(text);
            let (value, rest) = read_literal(quoted.as_bytes()).unwrap();
            assert_eq!(value, text.as_bytes());
            assert!(rest.is_empty());
            // This is how a server that has no backslash escapes looks for the end.
            assert!(!quoted[1..quoted.len() - 1].replace("''", "").contains('\''), "{quoted}");
        }
    }

    #[test]
    fn names_and_bytes_are_quoted() {
        assert_eq!(qualified("a.b", "c`d"), "`a.b`.`c``d`");
        assert_eq!(bytes(&[0xff, 0, 0x27]), "0xFF0027");
    }
}
