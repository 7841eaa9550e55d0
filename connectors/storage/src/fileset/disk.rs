//! Files on the server's own disk. Every call here blocks.

use std::{
    ffi::CString,
    fs, io,
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    sync::Arc,
};

use rustix::{
    fs::{AtFlags, Dir, FileType, Mode, OFlags},
    io::Errno,
};
use tarn_connector::{Error, ErrorKind, HostPolicy, Page, PageRequest, Result};
use tarn_proto::{FileEntry, time};

use crate::location::prefix_of;

/// The disk as one catalog may use it.
pub struct Disk {
    pub host: Arc<HostPolicy>,
    pub catalog_id: i64,
}

impl Disk {
    /// The catalog's part of the server's managed folder.
    pub fn own_folder(&self) -> Option<PathBuf> {
        self.host.managed_dir().map(|managed| managed.join("filesets").join(self.catalog_id.to_string()))
    }

    /// Follows the links in a path that the catalog may use.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf> {
        let real = self.host.check_path(path)?;
        let is_in = |folder: Option<PathBuf>| folder.is_some_and(|folder| real.starts_with(folder));
        // The rest of the managed folder is other catalogs', and other metalakes'.
        if is_in(self.host.managed_dir()) && !is_in(self.own_folder()) {
            return Err(Error::config(format!(
                "{} is managed by Tarn, but not for this catalog",
                path.display()
            )));
        }
        Ok(real)
    }

    /// A fileset's path is stored with its links followed, so any link in it now was put there since.
    fn check_unmoved(&self, top: &Path) -> Result<()> {
        if self.resolve(top)? == top {
            return Ok(());
        }
        Err(Error::config(format!(
            "{} now leads elsewhere through a link, which Tarn does not follow",
            top.display()
        )))
    }

    pub fn create(&self, top: &Path) -> Result<()> {
        self.check_unmoved(top)?;
        fs::create_dir_all(top).map_err(|error| failure("create", top, error))
    }

    pub fn is_empty(&self, top: &Path) -> Result<bool> {
        match fs::read_dir(top) {
            Ok(mut entries) => Ok(entries.next().is_none()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(true),
            Err(error) => Err(failure("read", top, error)),
        }
    }

    pub fn delete(&self, top: &Path) -> Result<()> {
        self.check_unmoved(top)?;
        if self.host.managed_dir().is_some_and(|managed| managed.starts_with(top)) {
            return Err(Error::config(format!("{} holds the server's data directory", top.display())));
        }
        // This removes a link and not its target, even one that appears while it runs.
        match fs::remove_dir_all(top) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(failure("delete", top, error)),
            _ => Ok(()),
        }
    }

    pub fn list(&self, top: &Path, folders: &[String], page: &PageRequest) -> Result<Page<FileEntry>> {
        self.check_unmoved(top)?;
        let prefix = prefix_of(folders);
        let path = top.join(&prefix);
        let fail = |errno: Errno| match errno {
            Errno::LOOP | Errno::NOTDIR => {
                Error::invalid(format!("{} is not a folder; links are not followed", path.display()))
            }
            _ => failure("list", &path, errno.into()),
        };
        let folder = open_without_links(top, folders).map_err(fail)?;
        // An external fileset may enclose the server's data directory.
        self.resolve(&path)?;

        let mut names = Vec::new();
        for entry in Dir::read_from(&folder).map_err(fail)? {
            let name = entry.map_err(fail)?.file_name().to_owned();
            if !matches!(name.to_bytes(), b"." | b"..") {
                names.push(name);
            }
        }
        let text = |name: &CString| name.to_string_lossy().into_owned();
        let Page { items: names, next } = Page::of_all(names, page, text);
        let mut items = Vec::new();
        for name in names {
            let facts = match rustix::fs::statat(&folder, name.as_c_str(), AtFlags::SYMLINK_NOFOLLOW) {
                Err(Errno::NOENT) => continue,
                facts => facts.map_err(fail)?,
            };
            let file_type = FileType::from_raw_mode(facts.st_mode);
            let size = if file_type == FileType::RegularFile { facts.st_size } else { 0 };
            items.push(FileEntry {
                path: format!("{prefix}{}", text(&name)),
                folder: file_type == FileType::Directory,
                size_bytes: u64::try_from(size).unwrap_or_default(),
                update_time: time::reported(facts.st_mtime.saturating_mul(1000)),
            });
        }
        Ok(Page { items, next })
    }
}

/// Opens each folder from the one before, so that none can be swapped for a link after a check.
fn open_without_links(top: &Path, folders: &[String]) -> Result<OwnedFd, Errno> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let top = rustix::fs::open(top, flags, Mode::empty())?;
    folders
        .iter()
        .try_fold(top, |parent, name| rustix::fs::openat(parent, name.as_str(), flags, Mode::empty()))
}

fn failure(verb: &str, path: &Path, error: io::Error) -> Error {
    let kind = match error.kind() {
        io::ErrorKind::NotFound => ErrorKind::NotFound,
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => ErrorKind::Denied,
        io::ErrorKind::NotADirectory | io::ErrorKind::InvalidFilename => ErrorKind::Invalid,
        _ => ErrorKind::Source,
    };
    Error::new(kind, format!("cannot {verb} {}: {error}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A server whose data directory lies inside its one allowed root.
    fn disk_in(root: &Path) -> Disk {
        fs::create_dir_all(root.join("data/managed/filesets/8")).unwrap();
        fs::write(root.join("data/master.key"), "key").unwrap();
        let host = HostPolicy::new(Some(&root.join("data")), &[root.to_owned()], false).unwrap();
        Disk { host: Arc::new(host), catalog_id: 7 }
    }

    #[test]
    fn a_catalog_keeps_to_its_own_part_of_the_managed_folder() {
        let temp = tempfile::tempdir().unwrap();
        let root = temp.path().canonicalize().unwrap();
        let disk = disk_in(&root);
        assert!(disk.resolve(&root.join("data/managed/filesets/7/raw")).is_ok());
        for path in ["data/managed", "data/managed/filesets/8", "data/managed/filesets/70"] {
            assert!(disk.resolve(&root.join(path)).is_err(), "{path}");
        }
    }

    #[test]
    fn the_data_directory_is_neither_listed_nor_deleted_from_above() {
        let temp = tempfile::tempdir().unwrap();
        let root = temp.path().canonicalize().unwrap();
        let (disk, page) = (disk_in(&root), PageRequest::first(10));
        assert_eq!(disk.list(&root, &[], &page).unwrap().items.len(), 1);
        assert_eq!(disk.list(&root, &["data".into()], &page).unwrap_err().kind, ErrorKind::Config);
        assert_eq!(disk.delete(&root).unwrap_err().kind, ErrorKind::Config);
        assert!(root.join("data/master.key").exists());
    }
}
