//! Checks that a reply holds as much as its lists announce. The decoder reserves room for whatever
//! length it reads, so one garbled length could otherwise abort the whole server.

pub enum Field {
    /// So many bytes, of one field or of several in a row.
    Fixed(usize),
    Text,
    /// A list of 32-bit numbers.
    Ints,
    /// A list of entries with these fields.
    List(&'static [Field]),
    /// Fields that exist from this version on.
    Since(i16, &'static [Field]),
}

/// Compact versions write lengths as varints, and end each entry with tagged fields.
pub fn fits(body: &[u8], fields: &[Field], version: i16, is_compact: bool) -> bool {
    Walk { rest: body, version, is_compact }.fields(fields).is_some()
}

struct Walk<'a> {
    rest: &'a [u8],
    version: i16,
    is_compact: bool,
}

impl<'a> Walk<'a> {
    fn fields(&mut self, fields: &[Field]) -> Option<()> {
        for field in fields {
            let size = match *field {
                Field::Fixed(size) => size,
                Field::Text => self.length(2)?,
                Field::Ints => self.length(4)?.checked_mul(4)?,
                Field::List(entry) => {
                    for _ in 0..self.length(4)? {
                        self.fields(entry)?;
                        self.tagged_fields()?;
                    }
                    continue;
                }
                Field::Since(first, added) => {
                    if self.version >= first {
                        self.fields(added)?;
                    }
                    continue;
                }
            };
            self.take(size)?;
        }
        Some(())
    }

    fn tagged_fields(&mut self) -> Option<()> {
        let count = if self.is_compact { self.varint()? } else { 0 };
        for _ in 0..count {
            let (_tag, size) = (self.varint()?, self.varint()?);
            self.take(size)?;
        }
        Some(())
    }

    /// Null counts as empty.
    fn length(&mut self, width: usize) -> Option<usize> {
        if self.is_compact {
            return Some(self.varint()?.saturating_sub(1));
        }
        let bytes = self.take(width)?;
        let is_null = bytes.iter().all(|byte| *byte == 0xff);
        Some(if is_null { 0 } else { bytes.iter().fold(0, |high, byte| (high << 8) | usize::from(*byte)) })
    }

    fn varint(&mut self) -> Option<usize> {
        let mut value = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = *self.take(1)?.first()?;
            value |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    fn take(&mut self, size: usize) -> Option<&'a [u8]> {
        let (taken, rest) = self.rest.split_at_checked(size)?;
        self.rest = rest;
        Some(taken)
    }
}
