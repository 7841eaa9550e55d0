//! The managed folder, as one part of the file. The same files always give the same bytes.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File, Permissions},
    io::{self, BufRead, Read, Write},
    os::unix::{
        ffi::OsStrExt,
        fs::{MetadataExt, PermissionsExt},
    },
    path::{Component, Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use prost::{Message, Oneof};
use tarn_store::Id;

use super::{
    cannot, damaged,
    delta::{Cut, LOG},
    folders::CATALOGS,
    if_there,
    manifest::SavedFiles,
    parts::{PartWriter, next_record},
    sync,
};
use crate::Result;

const CHUNK_BYTES: u64 = 1 << 20;
const PERMISSIONS: u32 = 0o777;

#[derive(Clone, PartialEq, Message)]
struct Record {
    #[prost(oneof = "Piece", tags = "1, 2, 3")]
    piece: Option<Piece>,
}

/// Paths start in the managed folder. A folder comes before what it holds, and a file before its chunks.
#[derive(Clone, PartialEq, Oneof)]
enum Piece {
    #[prost(bytes = "vec", tag = "1")]
    Folder(Vec<u8>),
    #[prost(message, tag = "2")]
    File(Header),
    #[prost(bytes = "vec", tag = "3")]
    Chunk(Vec<u8>),
}

#[derive(Clone, PartialEq, Message)]
struct Header {
    #[prost(bytes = "vec", tag = "1")]
    path: Vec<u8>,
    #[prost(uint32, tag = "2")]
    mode: u32,
    /// Since the epoch. Delta dates a version by it.
    #[prost(uint64, tag = "3")]
    modified_seconds: u64,
}

/// In order. A folder that is not there has none.
pub(super) fn names_in(folder: &Path) -> Result<Vec<OsString>> {
    let listed = fs::read_dir(folder).and_then(|entries| {
        entries.map(|entry| entry.map(|it| it.file_name())).collect::<io::Result<Vec<_>>>()
    });
    let mut names = if_there(folder, listed)?.unwrap_or_default();
    names.sort_unstable();
    Ok(names)
}

/// A worker gives a file such a name until it is whole.
fn is_unfinished(name: &str) -> bool {
    name.rsplit_once('#').is_some_and(|(_, number)| number.parse::<u64>().is_ok())
}

pub(super) struct Packed {
    pub saved: SavedFiles,
    /// Links, pipes and devices, which are not copied.
    pub skipped: Vec<PathBuf>,
}

struct Packer<'a, W: Write> {
    top: &'a Path,
    last_id: Id,
    part: PartWriter<W>,
    folders: u64,
    files: u64,
    skipped: Vec<PathBuf>,
}

impl<W: Write> Packer<'_, W> {
    fn put(&mut self, piece: Piece) -> Result<()> {
        self.part.put(&Record { piece: Some(piece) })
    }

    /// `cut` is set if the folder is a table's log.
    fn pack_inside(&mut self, folder: &Path, cut: Option<Cut>) -> Result<()> {
        let (whole, is_workers) = (self.top.join(folder), folder.starts_with(CATALOGS));
        let may_be_table = is_workers && folder.components().count() == 3;
        // Before the listing, which then has every file that the copied commits name.
        let cut_of_log = may_be_table.then(|| Cut::find(&whole.join(LOG), self.last_id)).transpose()?;
        for name in names_in(&whole)? {
            let (path, on_disk, text) = (folder.join(&name), whole.join(&name), name.to_string_lossy());
            if (is_workers && is_unfinished(&text)) || cut.is_some_and(|cut| !cut.keeps(&text)) {
                continue;
            }
            let Some(facts) = if_there(&on_disk, on_disk.symlink_metadata())? else { continue };
            if facts.is_dir() {
                self.folders += 1;
                self.put(Piece::Folder(path.as_os_str().as_bytes().to_vec()))?;
                self.pack_inside(&path, cut_of_log.filter(|_| text == LOG))?;
            } else if facts.is_file() {
                let header = Header {
                    path: path.as_os_str().as_bytes().to_vec(),
                    mode: facts.mode() & PERMISSIONS,
                    modified_seconds: u64::try_from(facts.mtime()).unwrap_or_default(),
                };
                self.pack_file(&on_disk, header, facts.len())?;
            } else {
                self.skipped.push(on_disk);
            }
        }
        Ok(())
    }

    /// Stops at `size`, so that a file which keeps growing cannot keep the backup going.
    fn pack_file(&mut self, on_disk: &Path, header: Header, size: u64) -> Result<()> {
        let Some(file) = if_there(on_disk, File::open(on_disk))? else { return Ok(()) };
        self.files += 1;
        self.put(Piece::File(header))?;
        let mut rest = file.take(size);
        loop {
            let mut chunk = Vec::with_capacity(rest.limit().min(CHUNK_BYTES) as usize);
            let read = Read::take(&mut rest, CHUNK_BYTES).read_to_end(&mut chunk);
            if read.map_err(|cause| cannot("read", on_disk, cause))? == 0 {
                return Ok(());
            }
            self.put(Piece::Chunk(chunk))?;
        }
    }
}

/// Tables are packed without the writes whose id is above `last_id`.
pub(super) fn pack(managed: Option<&Path>, last_id: Id, out: impl Write) -> Result<Packed> {
    let (top, part) = (managed.unwrap_or(Path::new("")), PartWriter::new(out));
    let mut packer = Packer { top, last_id, part, folders: 0, files: 0, skipped: Vec::new() };
    if managed.is_some() {
        packer.pack_inside(Path::new(""), None)?;
    }
    let Packer { part, folders, files, skipped, .. } = packer;
    Ok(Packed { saved: SavedFiles { folders, files, sha256: part.finish()? }, skipped })
}

fn inside(top: &Path, path: &[u8]) -> Result<PathBuf> {
    let path = Path::new(OsStr::from_bytes(path));
    if path.components().all(|part| matches!(part, Component::Normal(_))) {
        return Ok(top.join(path));
    }
    Err(damaged(format!("the path {path:?} leads outside the managed folder")))
}

/// A file whose chunks are still coming.
struct Filling {
    file: File,
    path: PathBuf,
    modified_seconds: u64,
}

impl Filling {
    fn start(top: &Path, header: &Header) -> Result<Self> {
        let path = inside(top, &header.path)?;
        let file = File::create_new(&path).map_err(|cause| cannot("create", &path, cause))?;
        let mode = Permissions::from_mode(header.mode & PERMISSIONS);
        file.set_permissions(mode).map_err(|cause| cannot("create", &path, cause))?;
        Ok(Self { file, path, modified_seconds: header.modified_seconds })
    }

    fn finish(self) -> Result<()> {
        let time = UNIX_EPOCH.checked_add(Duration::from_secs(self.modified_seconds)).unwrap_or(UNIX_EPOCH);
        let finished = self.file.set_modified(time).and_then(|()| self.file.sync_all());
        finished.map_err(|cause| cannot("write", &self.path, cause))
    }
}

/// Makes the folder `top`. All of it is on the disk when this returns.
pub(super) fn unpack(top: &Path, mut part: impl BufRead) -> Result<()> {
    fs::create_dir(top).map_err(|cause| cannot("create", top, cause))?;
    let mut filling: Option<Filling> = None;
    while let Some((Record { piece }, _)) = next_record::<Record>(&mut part)? {
        match piece.ok_or_else(|| damaged("a record of its files is empty"))? {
            Piece::Folder(path) => {
                let path = inside(top, &path)?;
                fs::create_dir(&path).map_err(|cause| cannot("create", &path, cause))?;
            }
            Piece::File(header) => {
                filling.replace(Filling::start(top, &header)?).map_or(Ok(()), Filling::finish)?;
            }
            Piece::Chunk(bytes) => {
                let open = filling.as_mut().ok_or_else(|| damaged("it has bytes that belong to no file"))?;
                open.file.write_all(&bytes).map_err(|cause| cannot("write", &open.path, cause))?;
            }
        }
    }
    filling.map_or(Ok(()), Filling::finish)?;
    sync_folders(top)
}

fn sync_folders(folder: &Path) -> Result<()> {
    for path in names_in(folder)?.into_iter().map(|name| folder.join(name)).filter(|path| path.is_dir()) {
        sync_folders(&path)?;
    }
    sync(folder)
}

#[cfg(test)]
mod properties;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_leads_outside() {
        assert_eq!(inside(Path::new("/top"), b"a/b..c").unwrap(), Path::new("/top/a/b..c"));
        for path in ["/a", "../a", "a/../../b"] {
            assert!(inside(Path::new("/top"), path.as_bytes()).is_err(), "{path}");
        }
    }

    #[test]
    fn an_unpacked_folder_packs_to_the_same_bytes() {
        let temp = tempfile::tempdir().unwrap();
        let (old, new) = (temp.path().join("old"), temp.path().join("new"));
        let large: Vec<u8> = (0..CHUNK_BYTES + 7).map(|number| (number % 251) as u8).collect();
        fs::create_dir_all(old.join("filesets/7/empty")).unwrap();
        fs::write(old.join("filesets/7/take #2"), &large).unwrap();
        fs::write(old.join("filesets/7/take#1"), "").unwrap();
        std::os::unix::fs::symlink("take#1", old.join("filesets/7/link")).unwrap();

        let mut part = Vec::new();
        let packed = pack(Some(old.as_path()), 0, &mut part).unwrap();
        assert_eq!((packed.saved.folders, packed.saved.files), (3, 2));
        assert_eq!(packed.skipped, [old.join("filesets/7/link")]);
        unpack(&new, part.as_slice()).unwrap();
        assert!(fs::read(new.join("filesets/7/take #2")).unwrap() == large);
        assert_eq!(pack(Some(new.as_path()), 0, io::sink()).unwrap().saved.sha256, packed.saved.sha256);
    }
}
