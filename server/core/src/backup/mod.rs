//! Copying a whole store and the managed folder into one file, and loading that into an empty store.
//! Both reach the store directly, so they have no caller.

mod delta;
mod earlier;
mod files;
mod folders;
mod manifest;
mod parts;
mod relocate;
mod restore;
mod rows;
mod take;

use std::{
    fmt::Display,
    fs::File,
    io,
    path::{Path, PathBuf},
};

pub use restore::Backup;
pub use take::{Taken, take};
use tarn_connector::HostPolicy;

use crate::{Error, Result};

/// What a backup holds.
pub struct Contents {
    /// In RFC 3339.
    pub create_time: String,
    pub rows: u64,
    pub files: u64,
    /// How many folders of tables, artifacts and filesets were not found when it was taken.
    pub missing_folders: u64,
}

fn damaged(problem: impl Display) -> Error {
    Error::refused(
        "DAMAGED_BACKUP",
        format!("the file is damaged, cut short, or no backup of Tarn's: {problem}"),
    )
}

fn cannot(verb: &str, path: &Path, cause: impl Display) -> Error {
    Error::internal(format!("cannot {verb} {}: {cause}", path.display()))
}

fn cannot_write(cause: impl Display) -> Error {
    Error::internal(format!("cannot write the backup: {cause}"))
}

/// Nothing if it is not there, which anything may come to be while servers run.
fn if_there<T>(path: &Path, outcome: io::Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some).map_err(|cause| cannot("read", path, cause)),
    }
}

fn sync(path: &Path) -> Result<()> {
    File::open(path).and_then(|opened| opened.sync_all()).map_err(|cause| cannot("sync", path, cause))
}

/// Spelled as a server on this data directory spells it.
fn managed_dir(data_dir: Option<&Path>) -> Result<Option<PathBuf>> {
    let host = HostPolicy::new(data_dir, &[], false);
    Ok(host.map_err(|cause| Error::invalid("data_dir", format!("--data-dir {cause}")))?.managed_dir())
}
