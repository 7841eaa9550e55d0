//! Where rows, artifacts and archives go: standard output, or a file that is replaced only once it is whole.

use std::{
    fmt::Display,
    fs::{self, File},
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use tempfile::{Builder, NamedTempFile};

use super::text::printable;
use crate::{Failure, failure::Result};

pub enum Destination {
    Terminal,
    Piped,
    /// It takes the path once it is whole.
    Draft(NamedTempFile, PathBuf),
    /// A pipe or a device, which must not be replaced.
    Special(File, PathBuf),
}

fn cannot_write(path: &Path, cause: impl Display) -> Failure {
    Failure::Failed(format!("cannot write {}: {cause}", path.display()))
}

impl Destination {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        match path {
            Some(path) => Self::open_file(path).map_err(|error| cannot_write(path, error)),
            None if io::stdout().is_terminal() => Ok(Self::Terminal),
            None => Ok(Self::Piped),
        }
    }

    fn open_file(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Ok(Self::Special(File::options().write(true).open(path)?, path.into()));
        }
        let path = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        // Made as any other file is, where a temporary one would be for its owner alone.
        let folder = path.parent().unwrap_or(&path);
        let create = |draft: &Path| File::options().write(true).create_new(true).open(draft);
        let draft = Builder::new().prefix(".tarn-").make_in(folder, create)?;
        if let Some(existing) = existing {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self::Draft(draft, path))
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Terminal)
    }

    /// Text must not be cut within a character.
    pub fn write(&mut self, bytes: &[u8]) -> Result {
        match self {
            Self::Terminal => {
                let lines: Vec<String> = String::from_utf8_lossy(bytes).split('\n').map(printable).collect();
                Ok(io::stdout().write_all(lines.join("\n").as_bytes())?)
            }
            Self::Piped => Ok(io::stdout().write_all(bytes)?),
            Self::Draft(file, path) => file.write_all(bytes).map_err(|error| cannot_write(path, error)),
            Self::Special(file, path) => file.write_all(bytes).map_err(|error| cannot_write(path, error)),
        }
    }

    pub fn finish(self) -> Result {
        match self {
            Self::Terminal | Self::Piped => Ok(io::stdout().flush()?),
            Self::Draft(file, path) => {
                file.persist(&path).map(drop).map_err(|error| cannot_write(&path, error))
            }
            Self::Special(..) => Ok(()),
        }
    }
}
