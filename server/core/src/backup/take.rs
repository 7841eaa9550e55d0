//! Writing a backup while servers run.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{BufWriter, Write},
    mem::ManuallyDrop,
    path::{Path, PathBuf},
};

use tarn_proto::time;
use tarn_store::{FORMAT, Id, Location, backup::copied_tables};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::{
    Contents, cannot, cannot_write,
    earlier::check_is_replaceable,
    files,
    folders::{Expected, Folder},
    if_there, managed_dir,
    manifest::{FILES, LAYOUT, MANIFEST, Manifest, Versions, table_part},
    parts::Archive,
    rows, sync,
};
use crate::{Error, Result};

const ATTEMPTS: usize = 5;
/// Higher levels keep the snapshot open for longer, and save little.
const COMPRESSION_LEVEL: i64 = 2;

pub struct Taken {
    pub contents: Contents,
    /// Folders of tables, artifacts and filesets that the data directory should have had, and lacked.
    pub missing: Vec<PathBuf>,
    /// Links, pipes and devices in the managed folder, which are not copied.
    pub skipped: Vec<PathBuf>,
    /// How many tables and artifacts have their files outside the managed folder.
    pub elsewhere: u64,
    pub(super) last_id: Id,
}

/// Needs no key, and changes nothing in the store. `file` is replaced only by a whole backup.
pub async fn take(store: Location, data_dir: Option<PathBuf>, file: PathBuf) -> Result<Taken> {
    tokio::task::spawn_blocking(move || take_blocking(&store, data_dir.as_deref(), &file)).await?
}

fn take_blocking(store: &Location, data_dir: Option<&Path>, file: &Path) -> Result<Taken> {
    let managed = managed_dir(data_dir)?;
    let folder = folder_to_write_in(file, managed.as_deref())?;
    for _ in 0..ATTEMPTS {
        // Readable by its owner only, and removed unless it is kept.
        let draft = tempfile::Builder::new().prefix(".tarn-backup-").tempfile_in(&folder);
        let draft = draft.map_err(|cause| cannot("write", file, cause))?;
        let Some(taken) = attempt(store, managed.as_deref(), draft.as_file())? else { continue };
        check_is_replaceable(file, &taken, managed.as_deref())?;
        draft.as_file().sync_all().map_err(cannot_write)?;
        draft.persist(file).map_err(|failure| cannot("write", file, failure.error))?;
        return sync(&folder).map(|()| taken);
    }
    let message = format!(
        "a table, artifact or fileset was deleted while the files were copied, {ATTEMPTS} times in a row; \
         try again when fewer are deleted"
    );
    Err(Error::refused("FILES_DELETED", message))
}

fn folder_to_write_in(file: &Path, managed: Option<&Path>) -> Result<PathBuf> {
    let refuse = |problem: &str| Error::invalid("file", format!("{} {problem}", file.display()));
    if let Some(facts) = if_there(file, file.symlink_metadata())? {
        let is_backup = || Archive::open(file).and_then(|mut archive| Versions::read(&mut archive)).is_ok();
        if !(facts.is_file() && (facts.len() == 0 || is_backup())) {
            return Err(refuse("exists and is no backup, so it is not replaced"));
        }
    }
    let folder = file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let folder = folder.canonicalize().map_err(|cause| cannot("write", file, cause))?;
    if managed.is_some_and(|managed| folder.starts_with(managed)) {
        return Err(refuse("is in the managed folder, which the backup holds"));
    }
    Ok(folder)
}

/// Gives nothing if files that the snapshot needs may have been deleted before they were copied.
fn attempt(store: &Location, managed: Option<&Path>, out: &File) -> Result<Option<Taken>> {
    let mut snapshot = store.snapshot()?;
    let create_time = time::rfc3339(&time::now());
    let identity = snapshot.identity()?.ok_or_else(|| {
        Error::invalid("store", "the store is empty: no server has used it, so there is nothing to back up")
    })?;
    if identity.format > FORMAT {
        let message = format!(
            "the store has format {}, and this version of Tarn knows formats up to {FORMAT}; \
             back it up with the newer version",
            identity.format
        );
        return Err(Error::refused("STORE_TOO_NEW", message));
    }
    // Dropped unfinished, it would write on, and print its own failure to standard error.
    let mut zip = ManuallyDrop::new(ZipWriter::new(BufWriter::new(out)));
    let options = SimpleFileOptions::default().large_file(true).unix_permissions(0o600);
    let deflated =
        options.compression_method(CompressionMethod::Deflated).compression_level(Some(COMPRESSION_LEVEL));

    // The files come first, to leave a deletion the least time. Most are compressed already.
    let (expected, last_id) = (Expected::read(&mut snapshot)?, snapshot.last_given_id()?);
    zip.start_file(FILES, options.compression_method(CompressionMethod::Stored)).map_err(cannot_write)?;
    let packed = files::pack(managed, last_id, &mut *zip)?;
    let (found, missing): (Vec<&Folder>, Vec<&Folder>) =
        expected.folders.iter().partition(|folder| folder.is_in(managed));
    if managed.is_some() && !expected.lasted_until(&Expected::read(&mut store.snapshot()?)?) {
        return Ok(None);
    }
    let mut managed_dirs: BTreeSet<String> = found.iter().map(|folder| folder.managed_dir.clone()).collect();
    managed_dirs
        .extend(managed.and_then(Path::to_str).filter(|_| !packed.saved.is_empty()).map(String::from));

    let mut tables = Vec::new();
    for table in copied_tables(identity.format)? {
        zip.start_file(table_part(&table.name), deflated).map_err(cannot_write)?;
        tables.push(rows::save(&mut snapshot, &table, &mut *zip)?);
    }
    let tarn_version = env!("CARGO_PKG_VERSION").to_owned();
    let manifest = Manifest {
        versions: Versions { tarn_backup: LAYOUT, store_format: identity.format, tarn_version },
        create_time,
        last_id,
        master_key_fingerprint: identity.key_fingerprint,
        managed_dirs: managed_dirs.into_iter().collect(),
        files: packed.saved,
        missing_folders: missing.len() as u64,
        tables,
    };
    zip.start_file(MANIFEST, deflated).map_err(cannot_write)?;
    zip.write_all(&serde_json::to_vec_pretty(&manifest).map_err(cannot_write)?).map_err(cannot_write)?;
    ManuallyDrop::into_inner(zip).finish().map_err(cannot_write)?.flush().map_err(cannot_write)?;
    Ok(Some(Taken {
        contents: manifest.contents(),
        missing: missing.iter().map(|folder| Path::new(&folder.managed_dir).join(&folder.path)).collect(),
        skipped: packed.skipped,
        elsewhere: expected.elsewhere,
        last_id,
    }))
}
