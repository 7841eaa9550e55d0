//! The files that people write.

pub mod cadence;
pub mod env;
mod ingest;
mod message;
mod yaml;

use std::{fs::File, io::Read, path::Path};

pub use ingest::IngestFile;
pub use message::read_message;

use crate::{Failure, failure::Result};

const MAX_FILE_MIB: u64 = 1;

/// Something wrong at a line of a file. It never quotes a value, which could be a secret.
#[derive(Debug, PartialEq)]
struct Problem {
    line: usize,
    description: String,
}

impl Problem {
    fn new(line: usize, description: impl Into<String>) -> Self {
        Self { line, description: description.into() }
    }
}

fn located(path: &Path, mut problems: Vec<Problem>) -> Failure {
    problems.sort_by_key(|problem| problem.line);
    // A mistake under an anchor is found once for each alias.
    problems.dedup();
    let lines = problems.iter().map(|it| format!("{}:{}: {}", path.display(), it.line, it.description));
    Failure::Located(lines.collect())
}

fn hint(key: &str, known: &[&str]) -> String {
    let nearest = known.iter().map(|candidate| (strsim::osa_distance(key, candidate), *candidate)).min();
    match nearest {
        Some((0..=2, candidate)) => format!("did you mean `{candidate}`?"),
        _ => format!("expected one of: {}", known.join(", ")),
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    read_text_up_to(path, MAX_FILE_MIB)
}

pub fn read_text_up_to(path: &Path, mebibytes: u64) -> Result<String> {
    let refuse = |cause: String| Failure::Usage(format!("cannot read {}: {cause}", path.display()));
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take((mebibytes << 20) + 1).read_to_end(&mut bytes))
        .map_err(|error| refuse(error.to_string()))?;
    if bytes.len() as u64 > mebibytes << 20 {
        return Err(refuse(format!("it is larger than the limit of {mebibytes} MiB")));
    }
    String::from_utf8(bytes).map_err(|_| refuse("it is not UTF-8 text; save it as UTF-8".to_owned()))
}
