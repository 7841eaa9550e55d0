//! Deleting the files of discarded folders. Doing it twice is harmless, so a claim only saves work.

use std::{fs, io, path::Path, time::Duration};

use futures::future::join_all;
use tarn_connector::HostPolicy;
use tarn_proto::time;
use tarn_store::storage::DiscardedFolder;
use tarn_worker_api::{DeleteFolder, Location};

use super::{LOCAL, misconfigured};
use crate::{Core, Error, Result, db::Db};

const PAUSE: Duration = Duration::from_millis(500);
const LOCAL_AT_ONCE: i64 = 32;
/// Each takes a job of the worker's.
const REMOTE_AT_ONCE: i64 = 2;
const LONGEST_WAIT_SECONDS: i64 = 600;
/// About a week of them.
const MOST_ATTEMPTS: i64 = 1000;

/// When to try again what has failed this many times.
pub(crate) fn retry_time(failures: i64) -> i64 {
    time::now_millis() + (1_i64 << failures.clamp(0, 20)).min(LONGEST_WAIT_SECONDS) * 1000
}

/// Removes a link and not what it leads to.
fn delete_on_disk(host: &HostPolicy, url: &str) -> Result<()> {
    let path = Path::new(url.strip_prefix(LOCAL).unwrap_or(url));
    let (parent, name) =
        path.parent().zip(path.file_name()).ok_or_else(|| Error::internal("it has no name"))?;
    if host.check_path(parent)? != parent {
        return Err(misconfigured("a link has been put in its path"));
    }
    match fs::remove_dir_all(parent.join(name)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::internal(error.to_string())),
        _ => Ok(()),
    }
}

impl Db<'_> {
    fn claim_folders(&mut self, is_local: bool) -> Result<Vec<(DiscardedFolder, Option<Location>)>> {
        let now = time::now_millis();
        let due_time = now + self.core.options.lease.as_millis() as i64;
        let mut claimed = Vec::new();
        for row in self.due_folders(now, is_local, if is_local { LOCAL_AT_ONCE } else { REMOTE_AT_ONCE })? {
            let location = self.discarded_location(&row)?;
            let row =
                DiscardedFolder { is_draft: false, due_time, attempt_count: row.attempt_count + 1, ..row };
            self.update_discarded_folder(&row)?;
            claimed.push((row, location));
        }
        Ok(claimed)
    }
}

impl Core {
    /// Never ends. Disks and buckets each have their own, so a bucket that is down holds up no disk.
    pub(crate) async fn sweep_folders(&self, is_local: bool) {
        loop {
            match self.sweep_some(is_local).await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::warn!(%error, "cannot delete discarded folders"),
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// Says whether there were any.
    async fn sweep_some(&self, is_local: bool) -> Result<bool> {
        let due = self.read(move |db| Ok(db.due_folders(time::now_millis(), is_local, 1)?)).await?;
        if due.is_empty() || !(is_local || self.has_worker()) {
            return Ok(false);
        }
        // Synced, or a power cut could bring back a table whose files are gone.
        let claimed = self.write(move |db| db.claim_folders(is_local)).await?;
        let sweeps: Vec<_> = claimed.into_iter().map(|(row, location)| self.sweep(row, location)).collect();
        let outcomes = join_all(sweeps).await;
        outcomes.into_iter().collect::<Result<()>>().map(|()| true)
    }

    async fn sweep(&self, row: DiscardedFolder, location: Option<Location>) -> Result<()> {
        if let Err(error) = self.delete_files(&row, location).await {
            let folder = row.url.as_str();
            if row.attempt_count < MOST_ATTEMPTS {
                tracing::warn!(%error, folder, "cannot delete a discarded folder yet");
                let row = DiscardedFolder { due_time: retry_time(row.attempt_count), ..row };
                return self.write_batch(move |db| Ok(db.update_discarded_folder(&row)?)).await;
            }
            tracing::error!(%error, folder, "giving up on a discarded folder; its files remain");
        }
        self.write_batch(move |db| Ok(db.delete_discarded_folder(row.id)?)).await
    }

    async fn delete_files(&self, row: &DiscardedFolder, location: Option<Location>) -> Result<()> {
        if row.is_local {
            let (host, url) = (self.options.host.clone(), row.url.clone());
            return tokio::task::spawn_blocking(move || delete_on_disk(&host, &url)).await?;
        }
        let location = location.ok_or_else(|| misconfigured("its catalog has no credentials for it"))?;
        self.job().await?.call(DeleteFolder { location: Some(location) }).await
    }
}
