//! The zip file. It is read in memory, so nothing in it ever names a file on the server.

use std::{
    collections::BTreeMap,
    io::{Cursor, Read, Write},
};

use zip::{CompressionMethod, ZipArchive, ZipWriter, result::ZipResult, write::SimpleFileOptions};

use super::{invalid_archive, too_large};
use crate::{Error, Result};

pub(super) const MANIFEST: &str = "manifest.json";
/// As base64 in JSON, it is still under the limit on a request.
const LARGEST_ARCHIVE: usize = 8 << 20;
const LARGEST_MANIFEST: usize = 8 << 20;
const LARGEST_UNPACKED: usize = 32 << 20;
/// With room for what a desktop adds when it packs a folder.
const MOST_FILES: usize = 5000;

/// By path from the manifest's folder.
pub(super) type Files = BTreeMap<String, Vec<u8>>;

fn check_size(size: usize, largest: usize, what: &str) -> Result<()> {
    if size > largest { Err(too_large(format!("{} MiB{what}", largest >> 20))) } else { Ok(()) }
}

pub(super) fn check_unpacked_size(size: usize) -> Result<()> {
    check_size(size, LARGEST_UNPACKED, " when it is unpacked")
}

fn check_manifest_size(files: &Files) -> Result<()> {
    check_size(files.get(MANIFEST).map_or(0, Vec::len), LARGEST_MANIFEST, " in its manifest")
}

/// With `/` between its parts, which some packers on Windows write as `\`.
pub(super) fn enclosed(path: &str) -> Result<String> {
    let parts: Vec<&str> = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    let has_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if path.starts_with(['/', '\\']) || has_drive || parts.contains(&"..") || path.contains('\0') {
        return Err(invalid_archive(format!("the path {path:?} leads outside it")));
    }
    Ok(parts.join("/"))
}

fn zipped(files: &Files) -> ZipResult<Vec<u8>> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in files {
        writer
            .start_file(path, SimpleFileOptions::default().compression_method(CompressionMethod::Deflated))?;
        writer.write_all(bytes)?;
    }
    Ok(writer.finish()?.into_inner())
}

/// Refuses what [`unpack`] would.
pub(super) fn pack(files: &Files) -> Result<Vec<u8>> {
    check_manifest_size(files)?;
    check_unpacked_size(files.values().map(Vec::len).sum())?;
    let packed =
        zipped(files).map_err(|cause| Error::internal(format!("cannot write a zip file: {cause}")))?;
    check_size(packed.len(), LARGEST_ARCHIVE, "").map(|()| packed)
}

/// Reads every file to its end, since only there is its checksum compared.
fn unzipped(packed: &[u8]) -> Result<Files> {
    let mut archive = ZipArchive::new(Cursor::new(packed))
        .map_err(|cause| invalid_archive(format!("it is damaged, or not a zip file ({cause})")))?;
    if archive.len() > MOST_FILES {
        return Err(too_large(format!("{MOST_FILES} files")));
    }
    let (mut files, mut size) = (Files::new(), 0);
    for index in 0..archive.len() {
        let file = archive
            .by_index(index)
            .map_err(|cause| invalid_archive(format!("file {} in it cannot be read ({cause})", index + 1)))?;
        let (path, is_folder) = (enclosed(&String::from_utf8_lossy(file.name_raw()))?, file.is_dir());
        if file.is_symlink() {
            return Err(invalid_archive(format!("{path:?} is a link, which could lead outside it")));
        }
        // The size that a file states for itself may be a lie.
        let (mut limited, mut bytes) = (file.take((LARGEST_UNPACKED - size + 1) as u64), Vec::new());
        size += limited
            .read_to_end(&mut bytes)
            .map_err(|cause| invalid_archive(format!("{path:?} is damaged ({cause})")))?;
        check_unpacked_size(size)?;
        if !is_folder && files.insert(path.clone(), bytes).is_some() {
            return Err(invalid_archive(format!("it has {path:?} twice")));
        }
    }
    Ok(files)
}

pub(super) fn unpack(packed: &[u8]) -> Result<Files> {
    check_size(packed.len(), LARGEST_ARCHIVE, "")?;
    let files = unzipped(packed)?;
    // Whoever unpacks an archive and packs it again tends to put a folder around it.
    let folders = files.keys().filter_map(|path| path.strip_suffix(MANIFEST));
    let folders: Vec<&str> = folders.filter(|folder| folder.is_empty() || folder.ends_with('/')).collect();
    let top = match folders.as_slice() {
        [only] => (*only).to_owned(),
        [] => {
            return Err(invalid_archive(format!(
                "it has no {MANIFEST}, so `tarn label export` did not write it"
            )));
        }
        _ => return Err(invalid_archive(format!("it has more than one {MANIFEST}"))),
    };
    let inside =
        |(path, bytes): (String, Vec<u8>)| Some((path.strip_prefix(top.as_str())?.to_owned(), bytes));
    let files: Files = files.into_iter().filter_map(inside).collect();
    check_manifest_size(&files).map(|()| files)
}

#[cfg(test)]
mod properties;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_inside_however_it_is_spelled() {
        assert_eq!(enclosed(r".\taps\a..b.py").unwrap(), "taps/a..b.py");
        for path in ["../a", "taps/../../a", r"taps\..\a", "/a", r"\\host\a", "C:a", r"C:\a"] {
            assert!(enclosed(path).is_err(), "{path}");
        }
    }

    #[test]
    fn no_changed_byte_changes_what_is_unpacked() {
        let files = Files::from([(MANIFEST.to_owned(), b"{\"label\": \"sales\"}".to_vec())]);
        let packed = pack(&files).unwrap();
        assert_eq!(unpack(&packed).unwrap(), files);
        for place in 0..packed.len() {
            let mut damaged = packed.clone();
            damaged[place] ^= 0x10;
            assert!(unpack(&damaged).ok().is_none_or(|unpacked| unpacked == files), "byte {place}");
        }
    }
}
