//! When a new backup may take the place of an earlier one, which may be the only copy of what it lacks.

use std::path::Path;

use super::{Taken, manifest::Manifest, parts::Archive};
use crate::{Error, Result};

pub(super) fn check_is_replaceable(file: &Path, taken: &Taken, managed: Option<&Path>) -> Result<()> {
    if !file.metadata().is_ok_and(|facts| facts.len() > 0) {
        return Ok(());
    }
    let refuse = |cause: &str, flags: &str| {
        let message =
            format!("{} was not replaced, since {cause}; check {flags}, or name a new file", file.display());
        Err(Error::invalid("file", message))
    };
    if let Some(folder) = taken.missing.first() {
        return refuse(&format!("the new backup would lack {}", folder.display()), "--data-dir");
    }
    // A newer version's manifest cannot be compared.
    let Ok(earlier) = Archive::open(file).and_then(|mut archive| Manifest::read(&mut archive)) else {
        return Ok(());
    };
    if earlier.last_id > taken.last_id {
        let cause = "this store is behind the one that it holds, as a new or abandoned store would be";
        return refuse(cause, "--data-dir and --database-url");
    }
    if earlier.files.files > 0 && !managed.is_some_and(Path::is_dir) {
        return refuse("it holds managed files, and no managed folder was found", "--data-dir");
    }
    Ok(())
}
