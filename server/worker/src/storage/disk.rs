//! What `object_store` leaves out on a local disk: syncing what it writes, and minding links.

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path as FilePath, PathBuf},
};

use async_trait::async_trait;
use object_store::{
    Error, MultipartUpload, ObjectStore, PutMultipartOptions, PutPayload, PutResult, Result, UploadPart,
    path::Path,
};
use tokio::task::spawn_blocking;

use super::folder::leads_outside;

fn file_at(path: &Path) -> PathBuf {
    format!("/{path}").into()
}

fn folder_of(file: &FilePath) -> &FilePath {
    file.parent().unwrap_or(file)
}

/// Does blocking work on the file at `path`.
async fn on_file(path: &Path, work: impl FnOnce(&FilePath) -> io::Result<()> + Send + 'static) -> Result<()> {
    let file = file_at(path);
    spawn_blocking(move || work(&file)).await?.map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Error::AlreadyExists { path: path.to_string(), source: error.into() },
        _ => Error::Generic { store: "disk", source: error.into() },
    })
}

/// `root` has had its own links followed. What cannot be found is left for the read to report.
pub async fn check_readable(root: &Path, path: &Path) -> Result<()> {
    let (root, file) = (file_at(root), file_at(path));
    let check = move || match file.canonicalize() {
        Ok(real) if !real.starts_with(&root) => Err(leads_outside()),
        // Opening a pipe would wait for ever.
        Ok(real) if real.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) => {
            Err(Error::Generic { store: "disk", source: "a pipe or device is no file to read".into() })
        }
        _ => Ok(()),
    };
    spawn_blocking(check).await?
}

fn sync(path: &FilePath) -> io::Result<()> {
    File::open(path)?.sync_all()
}

fn create_folder(folder: &FilePath) -> io::Result<()> {
    let Some(parent) = folder.parent().filter(|_| !folder.is_dir()) else { return Ok(()) };
    create_folder(parent)?;
    match fs::create_dir(folder) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => sync(parent),
    }
}

/// The file is on the disk before it has its name, so a power cut cannot leave half a commit.
pub async fn put(path: &Path, payload: PutPayload, may_replace: bool) -> Result<PutResult> {
    let write = move |file: &FilePath| -> io::Result<()> {
        let folder = folder_of(file);
        create_folder(folder)?;
        // Listings leave out a name that ends so. The umask decides who may read it.
        let mut staged = tempfile::Builder::new()
            .suffix("#0")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        for part in &payload {
            staged.write_all(part)?;
        }
        staged.as_file().sync_all()?;
        if may_replace {
            staged.persist(file)?;
        } else {
            staged.persist_noclobber(file)?;
        }
        sync(folder)
    };
    on_file(path, write).await?;
    Ok(PutResult { e_tag: None, version: None })
}

pub async fn upload(
    store: &dyn ObjectStore,
    path: &Path,
    options: PutMultipartOptions,
) -> Result<Box<dyn MultipartUpload>> {
    on_file(path, |file| create_folder(folder_of(file))).await?;
    let parts = store.put_multipart_opts(path, options).await?;
    Ok(Box::new(SyncedUpload { parts, path: path.clone() }))
}

#[derive(Debug)]
struct SyncedUpload {
    parts: Box<dyn MultipartUpload>,
    path: Path,
}

#[async_trait]
impl MultipartUpload for SyncedUpload {
    fn put_part(&mut self, data: PutPayload) -> UploadPart {
        self.parts.put_part(data)
    }

    async fn complete(&mut self) -> Result<PutResult> {
        let done = self.parts.complete().await?;
        on_file(&self.path, |file| sync(file).and_then(|()| sync(folder_of(file)))).await?;
        Ok(done)
    }

    async fn abort(&mut self) -> Result<()> {
        self.parts.abort().await
    }
}
