//! One value of a record.

use std::fmt;

// The kinds of value, as bits.
pub const BOOLEAN: u16 = 1;
pub const INTEGER: u16 = 1 << 1;
pub const FLOAT: u16 = 1 << 2;
/// Any number that neither of those two holds exactly.
pub const DECIMAL: u16 = 1 << 3;
pub const DATE: u16 = 1 << 4;
pub const LOCAL_TIME: u16 = 1 << 5;
pub const INSTANT: u16 = 1 << 6;
/// Also a list or an object, as JSON.
pub const TEXT: u16 = 1 << 7;
pub const BYTES: u16 = 1 << 8;

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Bytes(&'a [u8]),
    /// A value of this kind, as it is written.
    Spelled(u16, &'a str),
}

impl Cell<'_> {
    pub fn size(self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Spelled(_, text) => text.len(),
            _ => size_of::<i64>(),
        }
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => out.write_str("null"),
            Self::Boolean(value) => write!(out, "{value}"),
            Self::Integer(value) => write!(out, "{value}"),
            Self::Float(value) => write!(out, "{value:?}"),
            Self::Bytes(bytes) => bytes.iter().try_for_each(|byte| write!(out, "{byte:02x}")),
            Self::Spelled(_, text) => out.write_str(text),
        }
    }
}
