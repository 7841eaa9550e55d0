//! A label's items as one zip file: exporting them, and restoring them here or on another server.

mod apply;
mod credentials;
mod entry;
mod export;
mod ingestion;
mod manifest;
mod needs;
mod package;
mod restore;
mod steps;
mod survey;

use std::fmt::Display;

use self::entry::Entry;
pub(crate) use self::manifest::is_archive_manifest;
use crate::{Code, Error};

const MOST_ITEMS: usize = 1000;

/// What an archive says, in no metalake's terms.
struct Archive {
    label: String,
    is_lasting: bool,
    entries: Vec<Entry>,
}

fn invalid_archive(cause: impl Display) -> Error {
    let message = format!("the archive cannot be restored: {:.600}", cause.to_string());
    Error::new(Code::InvalidArgument, "ARCHIVE_INVALID", message)
}

/// `limit` is such as `8 MiB`.
fn too_large(limit: impl Display) -> Error {
    Error::new(Code::InvalidArgument, "ARCHIVE_TOO_LARGE", format!("an archive may have at most {limit}"))
}

fn check_item_count(count: usize) -> crate::Result<()> {
    if count > MOST_ITEMS { Err(too_large(format!("{MOST_ITEMS} items"))) } else { Ok(()) }
}
