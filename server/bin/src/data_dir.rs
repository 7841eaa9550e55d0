//! The folder that holds the embedded store and generated secrets.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::Context;

use crate::Misconfigured;

pub struct DataDir(PathBuf);

fn read_secret(file: &Path) -> anyhow::Result<Option<String>> {
    match fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => Ok(Some(read.with_context(|| format!("cannot read {}", file.display()))?.trim().into())),
    }
}

impl DataDir {
    /// It may not exist.
    pub fn find(given: Option<&Path>) -> Result<Self, Misconfigured> {
        let path = given.map(PathBuf::from).or_else(|| Some(dirs::data_local_dir()?.join("tarn")));
        path.map(Self).ok_or_else(|| Misconfigured("this user has no data folder; give --data-dir".into()))
    }

    pub fn create(given: Option<&Path>) -> anyhow::Result<Self> {
        let Self(path) = Self::find(given)?;
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(&path)
            .with_context(|| format!("cannot create the data directory {}", path.display()))?;
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("tarn.db")
    }

    /// Creates the file for its owner alone. SQLite gives its other files the same mode.
    pub fn private_database(&self) -> anyhow::Result<PathBuf> {
        let (file, mut options) = (self.database(), fs::OpenOptions::new());
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options
            .create(true)
            .append(true)
            .open(&file)
            .with_context(|| format!("cannot open {}", file.display()))?;
        Ok(file)
    }

    /// With SQLite's files beside it. What cannot be removed stays.
    pub fn remove_database(&self) {
        for suffix in ["-wal", "-shm", ""] {
            let mut file = self.database().into_os_string();
            file.push(suffix);
            _ = fs::remove_file(file);
        }
    }

    pub fn token_file(&self) -> PathBuf {
        self.0.join("admin.token")
    }

    pub fn admin_token(&self) -> anyhow::Result<String> {
        self.secret(&self.token_file(), || Ok(tarn_core::generate_token()?))
    }

    pub fn key_file(&self) -> PathBuf {
        self.0.join("master.key")
    }

    /// Never generates one.
    pub fn saved_master_key(&self) -> anyhow::Result<Option<String>> {
        read_secret(&self.key_file())
    }

    pub fn master_key(&self) -> anyhow::Result<String> {
        let file = self.key_file();
        self.secret(&file, || {
            if self.database().exists() {
                let message = format!(
                    "the store is there but {} is not; restore it, or set TARN_MASTER_KEY",
                    file.display()
                );
                return Err(Misconfigured(message).into());
            }
            Ok(tarn_core::MasterKey::generate()?)
        })
    }

    fn secret(
        &self,
        file: &Path,
        generate: impl FnOnce() -> anyhow::Result<String>,
    ) -> anyhow::Result<String> {
        if let Some(secret) = read_secret(file)? {
            return Ok(secret);
        }
        let secret = generate()?;
        let write = || {
            // A temporary file is readable by its owner only, and takes its name only once it is whole.
            let mut draft = tempfile::NamedTempFile::new_in(&self.0)?;
            writeln!(draft, "{secret}")?;
            draft.as_file().sync_all()?;
            draft.persist_noclobber(file).map_err(|failure| failure.error)
        };
        write().with_context(|| format!("cannot write {}", file.display()))?;
        Ok(secret)
    }
}
