//! Cutting a stream of JSON into values, without holding more than one. `serde_json` could not stop at a
//! value that is too large, nor pass over `NaN`.

use bytes::{Buf, Bytes};

use super::records::LARGEST_RECORD;
use crate::{Error, Result};

pub struct Splitter<I> {
    chunks: I,
    rest: Bytes,
}

/// Follows one value, far enough to know where it ends.
#[derive(Default)]
struct Extent {
    depth: usize,
    is_in_text: bool,
    is_escaped: bool,
}

impl Extent {
    /// How many of these bytes belong to the value, if it ends among them.
    fn end_in(&mut self, bytes: &[u8]) -> Option<usize> {
        for (index, &byte) in bytes.iter().enumerate() {
            if self.is_in_text {
                self.is_in_text = self.is_escaped || byte != b'"';
                self.is_escaped = !self.is_escaped && byte == b'\\';
                if !self.is_in_text && self.depth == 0 {
                    return Some(index + 1);
                }
                continue;
            }
            match (byte, self.depth) {
                (b'"', _) => self.is_in_text = true,
                (b'{' | b'[', _) => self.depth += 1,
                (b'}' | b']' | b',' | b':' | b' ' | b'\t' | b'\r' | b'\n', 0) => return Some(index),
                (b'}' | b']', 1) => return Some(index + 1),
                (b'}' | b']', _) => self.depth -= 1,
                _ => {}
            }
        }
        None
    }
}

impl<I: Iterator<Item = Bytes>> Splitter<I> {
    pub fn new(chunks: I) -> Self {
        let mut splitter = Self { chunks, rest: Bytes::new() };
        _ = "\u{feff}".bytes().all(|byte| splitter.eat(byte));
        splitter
    }

    fn has_more(&mut self) -> bool {
        while self.rest.is_empty() {
            let Some(chunk) = self.chunks.next() else { return false };
            self.rest = chunk;
        }
        true
    }

    /// The next byte that is no blank.
    pub fn peek(&mut self) -> Option<u8> {
        while self.has_more() {
            let blanks = self.rest.len() - self.rest.trim_ascii_start().len();
            self.rest.advance(blanks);
            if let Some(&byte) = self.rest.first() {
                return Some(byte);
            }
        }
        None
    }

    pub fn eat(&mut self, mark: u8) -> bool {
        let is_next = self.peek() == Some(mark);
        self.rest.advance(usize::from(is_next));
        is_next
    }

    /// The next value's text, which may yet prove not to be JSON.
    pub fn value(&mut self) -> Result<String> {
        self.peek();
        let (mut extent, mut value) = (Extent::default(), Vec::new());
        while self.has_more() {
            let end = extent.end_in(&self.rest);
            let taken = end.unwrap_or(self.rest.len());
            value.extend_from_slice(&self.rest[..taken]);
            self.rest.advance(taken);
            if value.len() > LARGEST_RECORD {
                return Err(Error::invalid(format!(
                    "the reply has a value of over {} MiB",
                    LARGEST_RECORD >> 20
                )));
            }
            if end.is_some() {
                break;
            }
        }
        String::from_utf8(value).map_err(|_| Error::invalid("the reply is not UTF-8"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_found_wherever_the_chunks_end() {
        let text = "\u{feff} {\"a\": [\"}\\\\\", \"\\\"é\"]}\r\n-1.5,\"x\"";
        for size in 1..text.len() {
            let mut splitter = Splitter::new(text.as_bytes().chunks(size).map(Bytes::copy_from_slice));
            assert_eq!(splitter.value().unwrap(), r#"{"a": ["}\\", "\"é"]}"#);
            assert_eq!(splitter.value().unwrap(), "-1.5");
            assert!(splitter.eat(b','));
            assert_eq!(splitter.value().unwrap(), "\"x\"");
            assert_eq!(splitter.peek(), None);
        }
    }
}
