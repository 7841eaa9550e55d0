//! Loading a backup, in one transaction.

use std::{
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tarn_store::{Id, Location, MAX_KEYS, Store, Tx, backup::copied_tables};
use tokio::task::spawn_blocking;

use super::{
    Contents, cannot, files, if_there, managed_dir,
    manifest::{FILES, Manifest, table_part},
    parts::Archive,
    relocate::Relocation,
    rows, sync,
};
use crate::{Core, Error, MasterKey, Options, Result, SqlLimits, Workers, db::Db};

/// Beside the managed folder, whose name it takes once it is whole.
const UNPACKING: &str = "managed.restoring";

/// A file of a version that can be restored.
pub struct Backup {
    archive: Archive,
    manifest: Manifest,
}

fn check_empty(tx: &mut Tx) -> Result<()> {
    if tx.identity()?.is_none() {
        return Ok(());
    }
    Err(Error::invalid(
        "store",
        "the store is not empty, and was not changed; restore into a new data directory or database, \
         before any server starts on it",
    ))
}

fn cannot_open(cause: tarn_store::Error) -> Error {
    let mut error = Error::from(cause);
    if error.message.contains("already exists") {
        error.message.push_str("; Tarn needs that name for itself, so restore into a database of its own");
    }
    error
}

/// The files arrive all at once, by a rename, which cannot replace a link or a mount point.
fn check_can_be_renamed_over(managed: &Path) -> Result<()> {
    let Some(own) = if_there(managed, managed.symlink_metadata())? else { return Ok(()) };
    let around = managed.parent().and_then(|parent| parent.metadata().ok());
    if own.is_dir() && around.is_none_or(|around| around.dev() == own.dev()) {
        return Ok(());
    }
    let message = format!(
        "{} is a link or a mount point, which a restore cannot fill; restore into a scratch data directory, \
         copy what its managed folder holds here with `cp -a`, and run this again",
        managed.display()
    );
    Err(Error::invalid("data_dir", message))
}

/// A core that only reads and writes the store: it starts no background work.
fn idle_core(store: Store, master_key: MasterKey) -> Core {
    let options = Options {
        providers: Vec::new(),
        host: Arc::default(),
        master_key: Arc::new(master_key),
        previous_master_key: None,
        admin_token: None,
        oidc: None,
        lease: Duration::ZERO,
        change_retention: Duration::MAX,
        run_retention: Duration::MAX,
        audit_retention: Duration::MAX,
        workers: Workers::default(),
        sql: SqlLimits::default(),
    };
    Core::new(store, options)
}

fn rebuild_search(db: &mut Db<'_>) -> Result<()> {
    let mut ids = db.all_object_ids_after(0, MAX_KEYS as i64)?;
    while let Some(&last) = ids.last() {
        db.refresh_search(&ids)?;
        ids = db.all_object_ids_after(last, MAX_KEYS as i64)?;
    }
    Ok(())
}

/// A folder that was being filled is deleted unless it is kept. Outside the managed folder there is
/// only one of it, and the old store may have kept it since.
fn spare_shared_drafts(db: &mut Db<'_>, managed: Option<&Path>) -> Result<()> {
    for row in db.all_discarded_folders()? {
        let path = row.url.strip_prefix("file://").map(Path::new);
        let is_own = path.zip(managed).is_some_and(|(path, managed)| path.starts_with(managed));
        if row.is_draft && !is_own {
            db.delete_discarded_folder(row.id)?;
        }
    }
    Ok(())
}

impl Backup {
    /// Reads only the manifest. Blocks.
    pub fn open(file: &Path) -> Result<Self> {
        let mut archive = Archive::open(file)?;
        Ok(Self { manifest: Manifest::read(&mut archive)?, archive })
    }

    /// The data directory must exist. Unless this succeeds, the store stays empty.
    pub async fn restore(
        self,
        store: Location,
        data_dir: Option<PathBuf>,
        key: MasterKey,
    ) -> Result<Contents> {
        let (managed, contents) = (managed_dir(data_dir.as_deref())?, self.manifest.contents());
        if managed.is_none() && !self.manifest.files.is_empty() {
            let message = "the backup holds a managed folder; give --data-dir, where the server will find it";
            return Err(Error::invalid("data_dir", message));
        }
        // Before it is opened, which would upgrade a store that is in use.
        let looked_at = store.clone();
        spawn_blocking(move || -> Result<()> { check_empty(&mut looked_at.snapshot()?) }).await??;
        self.check_key(&key)?;
        let core = idle_core(Store::open(store).await.map_err(cannot_open)?, key);
        core.write(move |db| self.load(db, managed.as_deref())).await?;
        Ok(contents)
    }

    fn load(mut self, db: &mut Db<'_>, managed: Option<&Path>) -> Result<()> {
        db.lift_time_limits()?;
        check_empty(db)?;
        let unpack_to = self.place_for_files(managed)?;
        self.load_rows(db)?;
        if let Some(managed) = managed {
            let to = managed.to_str().ok_or_else(|| cannot("use", managed, "its path is not UTF-8"))?;
            if let Some(relocation) = Relocation::between(&self.manifest.managed_dirs, to) {
                relocation.apply(db)?;
            }
        }
        spare_shared_drafts(db, managed)?;
        rebuild_search(db)?;
        // Last, but before the commit, so that no store is ever without its files.
        unpack_to.map_or(Ok(()), |managed| self.put_files(managed))
    }

    fn check_key(&self, key: &MasterKey) -> Result<()> {
        if key.has_fingerprint(&self.manifest.master_key_fingerprint) {
            return Ok(());
        }
        Err(Error::invalid(
            "master_key",
            "the backup was encrypted with another master key; set TARN_MASTER_KEY to the key that its \
             store had at the time",
        ))
    }

    /// Nothing if there are no files to put there. It has them already when only the store is moved, or
    /// when an earlier restore died just before its commit.
    fn place_for_files<'a>(&self, managed: Option<&'a Path>) -> Result<Option<&'a Path>> {
        let Some(managed) = managed.filter(|_| !self.manifest.files.is_empty()) else { return Ok(None) };
        if files::names_in(managed)?.is_empty() {
            return check_can_be_renamed_over(managed).map(|()| Some(managed));
        }
        if files::pack(Some(managed), Id::MAX, io::sink())?.saved.sha256 == self.manifest.files.sha256 {
            return Ok(None);
        }
        let message = format!(
            "{} holds other files than the backup; move it away, or restore into a new data directory",
            managed.display()
        );
        Err(Error::invalid("data_dir", message))
    }

    /// No row is loaded before every part has been checked.
    fn load_rows(&mut self, tx: &mut Tx) -> Result<()> {
        let format = self.manifest.versions.store_format;
        let tables = copied_tables(format)?;
        rows::check_whole(&self.manifest.tables, &tables, format)?;
        for table in &self.manifest.tables {
            self.archive.verify(&table_part(&table.name), &table.sha256)?;
        }
        self.archive.verify(FILES, &self.manifest.files.sha256)?;
        tx.start_over_at(format)?;
        for table in &tables {
            rows::load(tx, table, self.archive.part(&table_part(&table.name))?)?;
        }
        Ok(tx.take_over_loaded_rows()?)
    }

    fn put_files(&mut self, managed: &Path) -> Result<()> {
        let draft = managed.with_file_name(UNPACKING);
        // What a restore that was killed has left.
        if_there(&draft, fs::remove_dir_all(&draft))?;
        let placed = files::unpack(&draft, self.archive.part(FILES)?)
            .and_then(|()| fs::rename(&draft, managed).map_err(|cause| cannot("create", managed, cause)));
        if placed.is_err() {
            _ = fs::remove_dir_all(&draft);
        }
        placed.and_then(|()| managed.parent().map_or(Ok(()), sync))
    }
}
