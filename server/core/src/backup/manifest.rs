//! The list of what a backup holds. Its fields are the file's format, so they are never renamed.

use std::io::Read;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tarn_store::{FORMAT, Id};

use super::{Contents, damaged, parts::Archive};
use crate::{Error, Result, archives::is_archive_manifest};

pub(super) const MANIFEST: &str = "manifest.json";
pub(super) const FILES: &str = "files";
/// Of the file itself, whatever the store's format.
pub(super) const LAYOUT: u32 = 1;
const LARGEST_MANIFEST: u64 = 1 << 20;

/// What every version's manifest starts with.
#[derive(Serialize, Deserialize)]
pub(super) struct Versions {
    pub tarn_backup: u32,
    pub store_format: usize,
    pub tarn_version: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    #[serde(flatten)]
    pub versions: Versions,
    pub create_time: String,
    /// How far the store had come. It only grows, also through a restore.
    #[serde(default)]
    pub last_id: Id,
    pub master_key_fingerprint: String,
    /// The paths by which the store knows the managed folder.
    pub managed_dirs: Vec<String>,
    pub files: SavedFiles,
    #[serde(default)]
    pub missing_folders: u64,
    pub tables: Vec<SavedTable>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedFiles {
    pub folders: u64,
    pub files: u64,
    pub sha256: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedTable {
    pub name: String,
    pub columns: Vec<String>,
    pub rows: u64,
    pub sha256: String,
}

pub(super) fn table_part(table: &str) -> String {
    format!("tables/{table}")
}

impl SavedFiles {
    pub fn is_empty(&self) -> bool {
        self.folders == 0 && self.files == 0
    }
}

fn read<T: DeserializeOwned>(archive: &mut Archive) -> Result<T> {
    let mut text = Vec::new();
    archive.part(MANIFEST)?.take(LARGEST_MANIFEST).read_to_end(&mut text).map_err(damaged)?;
    if is_archive_manifest(&text) {
        return Err(damaged("it is a label's archive, which `tarn label restore` loads"));
    }
    serde_json::from_slice(&text).map_err(|cause| damaged(format!("{MANIFEST}: {cause}")))
}

impl Versions {
    pub fn read(archive: &mut Archive) -> Result<Self> {
        read(archive)
    }

    fn check_known(&self) -> Result<()> {
        let (what, found, known) = if self.tarn_backup > LAYOUT {
            ("layout", self.tarn_backup as usize, LAYOUT as usize)
        } else if self.store_format > FORMAT {
            ("format", self.store_format, FORMAT)
        } else if self.tarn_backup == 0 || self.store_format == 0 {
            return Err(damaged("it has no version"));
        } else {
            return Ok(());
        };
        let message = format!(
            "the backup has {what} {found}, and this version of Tarn knows {what}s up to {known}; \
             restore it with Tarn {:.40} or later",
            self.tarn_version
        );
        Err(Error::refused("BACKUP_TOO_NEW", message))
    }
}

impl Manifest {
    pub fn read(archive: &mut Archive) -> Result<Self> {
        Versions::read(archive)?.check_known()?;
        read(archive)
    }

    pub fn contents(&self) -> Contents {
        let rows = self.tables.iter().map(|table| table.rows).fold(0, u64::saturating_add);
        Contents {
            create_time: self.create_time.clone(),
            rows,
            files: self.files.files,
            missing_folders: self.missing_folders,
        }
    }
}
