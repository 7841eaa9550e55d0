//! Where jobs keep files. A worker locks its folder, so one that is not locked is a dead worker's.

use std::{
    fs::{self, DirBuilder, File, Permissions},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
    time::Duration,
};

use tarn_worker_api::SCRATCH_PREFIX;
use tokio::runtime::Handle;
use uuid::Uuid;

const OWNER_ONLY: u32 = 0o700;
const REMOVAL_ATTEMPTS: u32 = 5;

/// A worker's own folder, which is removed when this is dropped.
pub struct Scratch {
    path: PathBuf,
    _lock: File,
}

impl Scratch {
    pub fn new_path(parent: &Path) -> PathBuf {
        parent.join(format!("{SCRATCH_PREFIX}{}", Uuid::new_v4().simple()))
    }

    /// Also starts to remove what dead workers have left beside it.
    pub fn create(path: &Path) -> io::Result<Self> {
        let parent = path.parent().ok_or(io::ErrorKind::InvalidInput)?.to_owned();
        fs::create_dir_all(&parent)?;
        // It takes its name once it is locked, so that no other worker sweeps it away.
        let draft = parent.join(format!(".{}", Uuid::new_v4().simple()));
        DirBuilder::new().mode(OWNER_ONLY).create(&draft)?;
        let lock = File::open(&draft)?;
        lock.lock()?;
        fs::rename(&draft, path)?;
        std::thread::Builder::new().spawn(move || sweep(&parent))?;
        Ok(Self { path: path.canonicalize()?, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

/// A job's folder, which is removed soon after this is dropped.
pub struct Folder(PathBuf);

impl Folder {
    pub fn create(scratch: &Path) -> io::Result<Self> {
        let path = scratch.join(format!("job-{}", Uuid::new_v4().simple()));
        DirBuilder::new().mode(OWNER_ONLY).recursive(true).create(&path)?;
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let path = std::mem::take(&mut self.0);
        match Handle::try_current() {
            Ok(runtime) => drop(runtime.spawn_blocking(move || remove(&path))),
            Err(_) => remove(&path),
        }
    }
}

fn sweep(parent: &Path) {
    let user = rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX)
            && entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == user)
            && let Ok(folder) = File::open(entry.path())
            && folder.try_lock().is_ok()
        {
            remove(&entry.path());
        }
    }
}

/// Tries again, since cancelled work may still be adding files, and a script may have closed a folder.
fn remove(path: &Path) {
    for attempt in 1..=REMOVAL_ATTEMPTS {
        match fs::remove_dir_all(path) {
            Ok(()) => return,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return,
            Err(error) if attempt == REMOVAL_ATTEMPTS => {
                tracing::warn!(%error, path = %path.display(), "cannot remove a scratch folder");
            }
            Err(_) => {
                std::thread::sleep(Duration::from_millis(100) * attempt);
                open_up(path);
            }
        }
    }
}

/// Follows no link.
fn open_up(path: &Path) {
    let mut folders = vec![path.to_owned()];
    while let Some(folder) = folders.pop() {
        _ = fs::set_permissions(&folder, Permissions::from_mode(OWNER_ONLY));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let inner = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.extend(inner.map(|entry| entry.path()));
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_sweep_takes_only_what_dead_workers_left() {
        let parent = tempfile::tempdir().unwrap();
        let living = Scratch::create(&Scratch::new_path(parent.path())).unwrap();
        let (other, dead) = (parent.path().join("other"), Scratch::new_path(parent.path()));
        fs::create_dir(&other).unwrap();
        fs::write(other.join("kept"), "").unwrap();
        symlink(&other, Scratch::new_path(parent.path())).unwrap();

        let draft = parent.path().join("draft");
        fs::create_dir_all(draft.join("closed")).unwrap();
        symlink(&other, draft.join("closed/link")).unwrap();
        fs::set_permissions(draft.join("closed"), Permissions::from_mode(0o000)).unwrap();
        fs::rename(&draft, &dead).unwrap();

        // The sweep that `create` started may have the folder's lock.
        for _ in 0..1000 {
            sweep(parent.path());
            if !dead.exists() {
                break;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        assert!(!dead.exists());
        assert!(living.path().exists() && other.join("kept").exists());
    }
}
