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

const MAX_FILE_BYTES: u64 = 1 << 20;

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
    let refuse = |cause: String| Failure::Usage(format!("cannot read {}: {cause}", path.display()));
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| refuse(error.to_string()))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(refuse("it is larger than the limit of 1 MiB".to_owned()));
    }
    String::from_utf8(bytes).map_err(|_| refuse("it is not UTF-8 text; save it as UTF-8".to_owned()))
}
