//! Splitting a file in a thread of its own, while the records before are put to use.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::mpsc::{Receiver, sync_channel},
    thread,
};

use super::{Record, Records};
use crate::error::{Error, Result};

const BLOCK_BYTES: usize = 256 << 10;

/// Where a record is in its block.
struct Place {
    line: u64,
    text: Range<usize>,
    ends: Range<usize>,
}

/// Many records in a few allocations.
#[derive(Default)]
struct Block {
    text: String,
    ends: Vec<usize>,
    places: VecDeque<Place>,
    /// How the file ends, if it does after these records.
    outcome: Option<Result<()>>,
}

impl Block {
    fn next_of(records: &mut Records) -> Self {
        let mut block = Self::default();
        while block.outcome.is_none() && block.text.len() + size_of_val(block.ends.as_slice()) < BLOCK_BYTES {
            match records.read() {
                Ok(Some(record)) => block.add(record),
                Ok(None) => block.outcome = Some(Ok(())),
                Err(error) => block.outcome = Some(Err(error)),
            }
        }
        block
    }

    fn add(&mut self, record: &Record) {
        let (text, ends) = (self.text.len(), self.ends.len());
        self.text.push_str(&record.text);
        self.ends.extend_from_slice(&record.ends);
        let (text, ends) = (text..self.text.len(), ends..self.ends.len());
        self.places.push_back(Place { line: record.line, text, ends });
    }
}

/// Dropping it ends the thread.
pub struct Ahead {
    blocks: Receiver<Block>,
    block: Block,
    record: Record,
}

impl Ahead {
    pub fn start(mut records: Records) -> Result<Self> {
        let (sender, blocks) = sync_channel::<Block>(1);
        thread::Builder::new().name("split".into()).spawn(move || {
            loop {
                let block = Block::next_of(&mut records);
                let is_last = block.outcome.is_some();
                if sender.send(block).is_err() || is_last {
                    break;
                }
            }
        })?;
        Ok(Self { blocks, block: Block::default(), record: Record::default() })
    }

    /// As [`Records::read`]. A fault comes only after all the records before it.
    pub fn read(&mut self) -> Result<Option<&Record>> {
        loop {
            if let Some(Place { line, text, ends }) = self.block.places.pop_front() {
                self.record.line = line;
                self.block.text[text].clone_into(&mut self.record.text);
                self.block.ends[ends].clone_into(&mut self.record.ends);
                return Ok(Some(&self.record));
            }
            if let Some(outcome) = self.block.outcome.clone() {
                return outcome.map(|()| None);
            }
            self.block =
                self.blocks.recv().map_err(|_| Error::internal("splitting a file ended in a panic"))?;
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio_util::sync::CancellationToken;

    use super::*;
    use crate::files::lines::Source;

    #[test]
    fn every_record_of_many_blocks_comes_before_the_fault() {
        let note = |line: u64| "é".repeat(line as usize % 40);
        let mut text = String::new();
        for line in 1..=20_000_u64 {
            text += &format!("{line},{}{}", note(line), ["\n", "\r\n", "\r"][line as usize % 3]);
        }
        text.push_str("\"open");
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), text).unwrap();

        let source = Source { path: file.path().to_owned(), encoding: None, stop: CancellationToken::new() };
        let mut rows = Ahead::start(Records::open(&source, ',', 0).unwrap()).unwrap();
        for line in 1..=20_000_u64 {
            let row = rows.read().unwrap().unwrap();
            let fields: Vec<String> = row.fields().map(str::to_owned).collect();
            assert_eq!((row.line, fields), (line, vec![line.to_string(), note(line)]));
        }
        assert!(rows.read().is_err_and(|error| error.message.starts_with("line 20001 opens a quote")));
    }
}
