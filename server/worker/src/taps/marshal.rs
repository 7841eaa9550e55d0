//! Reading the batches of tarn_records.py, which are in format 4 of Python's `marshal`. Values go from
//! the bytes straight into columns, with no tree of objects between.

use std::fmt::Write;

use super::{
    cell::{Cell, DATE, DECIMAL, INSTANT, LOCAL_TIME, TEXT},
    records::{LARGEST_RECORD, Records},
    script::garbled,
};
use crate::Result;

/// On the tag of a value that later ones may refer to.
const IS_REFERRED_TO: u8 = 0x80;
const DEEPEST: usize = 64;
const MOST_MARKS: usize = 1 << 21;
/// A long integer has digits of 15 bits, in two bytes each.
const DIGIT_BITS: u32 = 15;
const MOST_DIGITS: usize = 1000;

#[derive(Clone, Copy)]
enum Item<'a> {
    Cell(Cell<'a>),
    /// An integer of more than 64 bits.
    Long {
        is_negative: bool,
        digits: &'a [u8],
    },
    /// Its contents are at `start`. So are those of the next two.
    List {
        start: usize,
        count: usize,
    },
    Dict {
        start: usize,
    },
    /// `(..., kind, text)`.
    Tagged {
        start: usize,
    },
    EndOfDict,
}

enum Fault {
    Garbled,
    /// What is wrong with the record.
    Unfit(&'static str),
}

type Read<T> = Result<T, Fault>;

struct Reader<'a> {
    data: &'a [u8],
    at: usize,
    /// What references count in.
    marks: Vec<Item<'a>>,
    /// It is reading again what a reference led to, so the marks there are known.
    is_rereading: bool,
}

pub fn read_batch(data: &[u8], records: &mut Records) -> Result<()> {
    let mut reader = Reader { data, at: 0, marks: Vec::new(), is_rereading: false };
    let Ok(Item::List { count, .. }) = reader.item() else { return Err(garbled()) };
    let (mut key_text, mut value_text) = (String::new(), String::new());
    for _ in 0..count {
        if records.is_full() || !matches!(reader.item(), Ok(Item::Dict { start }) if start == reader.at) {
            return Err(garbled());
        }
        loop {
            match reader.member(&mut key_text, &mut value_text) {
                Ok(Some((key, cell))) => records.put(key, cell)?,
                Ok(None) => break,
                Err(Fault::Garbled) => return Err(garbled()),
                Err(Fault::Unfit(problem)) => return Err(records.refuse(problem)),
            }
        }
        records.end_record()?;
    }
    Ok(())
}

fn digits_in(bytes: &[u8]) -> impl Iterator<Item = u16> {
    bytes.as_chunks::<2>().0.iter().rev().map(|pair| u16::from_le_bytes(*pair))
}

fn long(is_negative: bool, digits: &[u8]) -> Item<'_> {
    let sign = if is_negative { -1 } else { 1 };
    let grow = |sum: i64, digit: u16| sum.checked_mul(1 << DIGIT_BITS)?.checked_add(sign * i64::from(digit));
    match digits_in(digits).try_fold(0, grow) {
        Some(value) => Item::Cell(Cell::Integer(value)),
        None => Item::Long { is_negative, digits },
    }
}

fn spell_long(is_negative: bool, digits: &[u8], out: &mut String) {
    // The lowest first.
    let mut decimals: Vec<u8> = Vec::new();
    for digit in digits_in(digits) {
        let mut carry = u32::from(digit);
        for decimal in &mut decimals {
            carry += u32::from(*decimal) << DIGIT_BITS;
            *decimal = (carry % 10) as u8;
            carry /= 10;
        }
        while carry > 0 {
            decimals.push((carry % 10) as u8);
            carry /= 10;
        }
    }
    out.extend(is_negative.then_some('-'));
    out.extend(decimals.iter().rev().map(|decimal| char::from(b'0' + decimal)));
}

fn write_json(cell: Cell<'_>, out: &mut String) {
    _ = match cell {
        Cell::Float(value) if value.is_nan() => write!(out, "null"),
        Cell::Float(value) if value.is_infinite() => write!(out, "\"{cell}\""),
        Cell::Bytes(_) => write!(out, "\"{cell}\""),
        Cell::Spelled(kind, text) if kind != DECIMAL => write!(out, "{}", serde_json::Value::from(text)),
        _ => write!(out, "{cell}"),
    };
}

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Read<&'a [u8]> {
        let data = self.data;
        let taken = data.get(self.at..).and_then(|rest| rest.get(..count)).ok_or(Fault::Garbled)?;
        self.at += count;
        Ok(taken)
    }

    fn array<const N: usize>(&mut self) -> Read<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| Fault::Garbled)
    }

    fn length(&mut self, is_short: bool) -> Read<usize> {
        Ok(if is_short {
            usize::from(self.array::<1>()?[0])
        } else {
            u32::from_le_bytes(self.array()?) as usize
        })
    }

    /// Of a container, it reads only the head.
    fn item(&mut self) -> Read<Item<'a>> {
        let [flagged] = self.array::<1>()?;
        let tag = flagged & !IS_REFERRED_TO;
        let item = match tag {
            b'r' => {
                let index = self.length(false)?;
                return self.marks.get(index).copied().ok_or(Fault::Garbled);
            }
            b'0' => Item::EndOfDict,
            b'N' => Item::Cell(Cell::Null),
            b'F' | b'T' => Item::Cell(Cell::Boolean(tag == b'T')),
            b'i' => Item::Cell(Cell::Integer(i32::from_le_bytes(self.array()?).into())),
            b'g' => Item::Cell(Cell::Float(f64::from_le_bytes(self.array()?))),
            b'l' => {
                let signed = i32::from_le_bytes(self.array()?);
                let count = signed.unsigned_abs() as usize;
                if count > MOST_DIGITS {
                    return Err(Fault::Unfit("has an integer of thousands of digits"));
                }
                long(signed < 0, self.take(count * 2)?)
            }
            b's' => {
                let length = self.length(false)?;
                Item::Cell(Cell::Bytes(self.take(length)?))
            }
            b'z' | b'Z' | b'a' | b'A' | b'u' | b't' => {
                let length = self.length(matches!(tag, b'z' | b'Z'))?;
                let text = std::str::from_utf8(self.take(length)?);
                Item::Cell(Cell::Spelled(
                    TEXT,
                    text.map_err(|_| Fault::Unfit("has text with a lone surrogate"))?,
                ))
            }
            b')' | b'(' | b'[' | b'<' | b'>' => {
                let count = self.length(tag == b')')?;
                let start = self.at;
                if tag == b')' && count == 3 && self.data.get(start) == Some(&b'.') {
                    Item::Tagged { start }
                } else {
                    Item::List { start, count }
                }
            }
            b'{' => Item::Dict { start: self.at },
            _ => return Err(Fault::Unfit("has a value that no table holds, such as a complex number")),
        };
        if flagged != tag && !self.is_rereading {
            if self.marks.len() == MOST_MARKS {
                return Err(Fault::Unfit("has millions of values"));
            }
            self.marks.push(item);
        }
        Ok(item)
    }

    /// Reads a container's contents, which come next unless a reference led to it.
    fn within<T>(&mut self, start: usize, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        if start == self.at {
            return read(self);
        }
        let before = (self.at, self.is_rereading);
        (self.at, self.is_rereading) = (start, true);
        let contents = read(self);
        (self.at, self.is_rereading) = before;
        contents
    }

    fn tagged(&mut self) -> Read<Cell<'a>> {
        self.take(1)?;
        let (Item::Cell(Cell::Spelled(_, kind)), Item::Cell(Cell::Spelled(_, text))) =
            (self.item()?, self.item()?)
        else {
            return Err(Fault::Garbled);
        };
        let kind = match kind {
            "date" => DATE,
            "local_time" => LOCAL_TIME,
            "instant" => INSTANT,
            "decimal" => DECIMAL,
            _ => return Err(Fault::Garbled),
        };
        Ok(Cell::Spelled(kind, text))
    }

    /// The next key and value of a record. The buffers take what has to be spelled out.
    fn member<'b>(
        &mut self,
        key_text: &'b mut String,
        value_text: &'b mut String,
    ) -> Read<Option<(&'b str, Cell<'b>)>>
    where
        'a: 'b,
    {
        let Some(key) = self.key(key_text)? else { return Ok(None) };
        let cell = match self.item()? {
            Item::Cell(cell) => cell,
            Item::Tagged { start } => self.within(start, Self::tagged)?,
            other => {
                value_text.clear();
                self.json(other, 0, value_text)?;
                Cell::Spelled(if matches!(other, Item::Long { .. }) { DECIMAL } else { TEXT }, value_text)
            }
        };
        Ok(Some((key, cell)))
    }

    fn key<'b>(&mut self, buffer: &'b mut String) -> Read<Option<&'b str>>
    where
        'a: 'b,
    {
        match self.item()? {
            Item::EndOfDict => Ok(None),
            Item::Cell(Cell::Spelled(_, key)) => Ok(Some(key)),
            Item::Cell(Cell::Bytes(_)) | Item::List { .. } | Item::Dict { .. } | Item::Tagged { .. } => {
                Err(Fault::Unfit("has a key that is neither text nor a number"))
            }
            number => {
                buffer.clear();
                self.json(number, 0, buffer)?;
                Ok(Some(buffer.as_str()))
            }
        }
    }

    fn json(&mut self, item: Item<'a>, depth: usize, out: &mut String) -> Read<()> {
        if depth > DEEPEST {
            return Err(Fault::Unfit("is nested more than 64 deep"));
        }
        if out.len() > LARGEST_RECORD {
            return Err(Fault::Unfit("is over 32 MiB"));
        }
        match item {
            Item::Cell(cell) => write_json(cell, out),
            Item::Tagged { start } => write_json(self.within(start, Self::tagged)?, out),
            Item::Long { is_negative, digits } => spell_long(is_negative, digits, out),
            Item::List { start, count } => {
                self.within(start, |reader| reader.json_array(count, depth + 1, out))?
            }
            Item::Dict { start } => self.within(start, |reader| reader.json_object(depth + 1, out))?,
            Item::EndOfDict => return Err(Fault::Garbled),
        }
        Ok(())
    }

    fn json_array(&mut self, count: usize, depth: usize, out: &mut String) -> Read<()> {
        out.push('[');
        for index in 0..count {
            out.extend((index > 0).then_some(','));
            let item = self.item()?;
            self.json(item, depth, out)?;
        }
        out.push(']');
        Ok(())
    }

    fn json_object(&mut self, depth: usize, out: &mut String) -> Read<()> {
        out.push('{');
        let (mut buffer, mut separator) = (String::new(), "");
        while let Some(key) = self.key(&mut buffer)? {
            out.push_str(std::mem::replace(&mut separator, ","));
            write_json(Cell::Spelled(TEXT, key), out);
            out.push(':');
            let item = self.item()?;
            self.json(item, depth, out)?;
        }
        out.push('}');
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        collection::vec,
        prelude::{any, proptest},
    };

    use super::*;

    fn as_json(data: &[u8]) -> Option<String> {
        let (mut reader, mut out) =
            (Reader { data, at: 0, marks: Vec::new(), is_rereading: false }, String::new());
        let item = reader.item().ok()?;
        reader.json(item, 0, &mut out).ok().map(|()| out)
    }

    const SAMPLE: &[u8] =
        b"[\x06\x00\x00\x00\xdb\x02\x00\x00\x00\xf5\x02\x00\x00\x00\xc3\xa9Nr\x00\x00\x00\x00\
        {\xe9\x07\x00\x00\x00\xec\xfb\xff\xff\xff\x00\x00\x00\x00\x00\x00\x00\x00\x08\x00\
        \xda\x03big\xec\xfb\xff\xff\xff\x00\x00\x20F\xb5x:^V\x000\xa9\x03.\xda\x04date\xfa\
        \x0a2024-02-29\xe7\x00\x00\x00\x00\x00\x00\xe0?T";

    #[test]
    fn what_python_wrote_is_read_back() {
        let expected = r#"[["é",null],["é",null],{"7":-9223372036854775808,"big":-100000000000000000000},"2024-02-29",0.5,true]"#;
        assert_eq!(as_json(SAMPLE).as_deref(), Some(expected));
    }

    #[test]
    fn what_is_cut_off_or_holds_itself_is_refused() {
        assert!((0..SAMPLE.len()).all(|end| as_json(&SAMPLE[..end]).is_none()));
        assert_eq!(as_json(b"\xdb\x01\0\0\0r\0\0\0\0"), None);
    }

    proptest! {
        #[test]
        fn a_damaged_batch_is_refused_or_gives_json(changes in vec((0..SAMPLE.len(), any::<u8>()), 1..4)) {
            let mut damaged = SAMPLE.to_vec();
            for (place, byte) in changes {
                damaged[place] = byte;
            }
            if let Some(text) = as_json(&damaged) {
                assert!(crate::files::json::value::parse(&text).is_ok(), "{text}");
            }
        }
    }
}
