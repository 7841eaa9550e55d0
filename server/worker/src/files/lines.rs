//! A text file as numbered lines of UTF-8.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::PathBuf,
};

use encoding_rs::Encoding;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};

pub const LONGEST_ROW_MIB: usize = 32;
pub const LONGEST_ROW: usize = LONGEST_ROW_MIB << 20;
const BUFFER_BYTES: usize = 256 << 10;

pub struct Source {
    pub path: PathBuf,
    pub encoding: Option<&'static Encoding>,
    pub stop: CancellationToken,
}

impl Source {
    pub fn lines(&self) -> Result<Lines> {
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(self.encoding)
            .utf8_passthru(self.encoding.is_none())
            .bom_override(true)
            .strip_bom(true)
            .build(File::open(&self.path)?);
        Ok(Lines {
            input: BufReader::with_capacity(BUFFER_BYTES, decoded),
            encoding: self.encoding,
            stop: self.stop.clone(),
            bytes: Vec::new(),
            number: 0,
        })
    }
}

pub struct Lines {
    input: BufReader<DecodeReaderBytes<File, Vec<u8>>>,
    encoding: Option<&'static Encoding>,
    stop: CancellationToken,
    bytes: Vec<u8>,
    number: u64,
}

impl Lines {
    /// The next line's number, from 1, and its text with its end: LF, CRLF or CR.
    pub fn read(&mut self) -> Result<Option<(u64, &str)>> {
        if !self.advance()? {
            return Ok(None);
        }
        let number = self.number;
        if number == 1 && self.bytes.contains(&0) {
            return Err(Error::invalid(
                "line 1 has NUL bytes; give --encoding utf-16le if it is UTF-16, or --format if it is not text",
            ));
        }
        match (std::str::from_utf8(&self.bytes), self.encoding) {
            (Ok(text), Some(encoding)) if text.contains(char::REPLACEMENT_CHARACTER) => Err(Error::invalid(
                format!("line {number} is not {}; give another --encoding", encoding.name()),
            )),
            (Ok(text), _) => Ok(Some((number, text))),
            (Err(_), _) => Err(Error::invalid(format!(
                "line {number} is not UTF-8; give its encoding, such as --encoding windows-1252"
            ))),
        }
    }

    /// Passes over lines, whatever they hold.
    pub fn skip(&mut self, count: u64) -> Result<()> {
        while self.number < count && self.advance()? {}
        Ok(())
    }

    fn advance(&mut self) -> Result<bool> {
        self.bytes.clear();
        self.number += 1;
        loop {
            if self.input.buffer().is_empty() && self.stop.is_cancelled() {
                return Err(Error::internal("the job has ended"));
            }
            let buffer = self.input.fill_buf()?;
            if buffer.is_empty() {
                return Ok(!self.bytes.is_empty());
            }
            let end = end_of_line(buffer);
            let taken = end.map_or(buffer.len(), |end| end + 1);
            self.bytes.extend_from_slice(&buffer[..taken]);
            self.input.consume(taken);
            if self.bytes.len() > LONGEST_ROW {
                let number = self.number;
                return Err(Error::invalid(format!("line {number} is longer than {LONGEST_ROW_MIB} MiB")));
            }
            if end.is_some() {
                if self.bytes.ends_with(b"\r") && self.input.fill_buf()?.starts_with(b"\n") {
                    self.bytes.push(b'\n');
                    self.input.consume(1);
                }
                return Ok(true);
            }
        }
    }
}

fn end_of_line(bytes: &[u8]) -> Option<usize> {
    let is_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let mut start = 0;
    for chunk in bytes.as_chunks::<16>().0 {
        // With no early exit, the compiler tests the whole chunk at once.
        if chunk.iter().fold(false, |found, byte| found | is_end(byte)) {
            break;
        }
        start += chunk.len();
    }
    bytes[start..].iter().position(is_end).map(|index| start + index)
}
