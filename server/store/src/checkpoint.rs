//! Copying SQLite's write-ahead log back into the database, while the writer goes on.
//!
//! The log starts over only once all of it has been copied, which a busy writer never lets another
//! thread achieve. So that thread copies the bulk, and the writer the little that was added meanwhile.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    thread::JoinHandle,
};

use diesel::SqliteConnection;

use crate::{Location, Result, Tx};

/// 32 MiB.
const PAGES_TO_COPY: u32 = 4000;
/// Past this the writer waits for the copy, so that a slow disk does not let the log grow without end.
const MOST_PAGES: u32 = 4 * PAGES_TO_COPY;

pub(crate) struct Checkpoints {
    location: Location,
    /// The log's length at the last commit.
    pages: Arc<AtomicU32>,
    copying: Option<JoinHandle<Result<()>>>,
}

/// The second pass copies what was added during the first, which has to wait for the disk.
fn copy_bulk(location: &Location) -> Result<()> {
    let mut tx = location.connect()?;
    tx.copy_log()?;
    tx.copy_log()
}

impl Checkpoints {
    /// Takes the place of SQLite's automatic checkpoints on this connection.
    pub fn of(connection: &mut SqliteConnection, location: Location) -> Self {
        let pages = Arc::new(AtomicU32::new(0));
        let noted = pages.clone();
        connection.on_wal(move |_, _, length| noted.store(length, Ordering::Relaxed));
        Self { location, pages, copying: None }
    }

    /// Blocks. Returns whether the writer is to copy the rest.
    fn is_writers_turn(&mut self) -> bool {
        let pages = self.pages.swap(0, Ordering::Relaxed);
        if pages < PAGES_TO_COPY {
            return false;
        }
        if let Some(copying) = self.copying.take_if(|it| it.is_finished() || pages > MOST_PAGES) {
            // If it failed, the writer's own copy either succeeds or says why.
            _ = copying.join();
            return true;
        }
        if self.copying.is_none() {
            let (location, thread) = (self.location.clone(), std::thread::Builder::new());
            self.copying = thread.name("checkpoint".into()).spawn(move || copy_bulk(&location)).ok();
        }
        self.copying.is_none()
    }
}

impl Tx {
    fn copy_log(&mut self) -> Result<()> {
        self.execute("PRAGMA wal_checkpoint(PASSIVE)")
    }

    /// The commit stands whatever happens here, and the next one tries again.
    pub(crate) fn checkpoint_after_commit(&mut self) {
        if self.checkpoints.as_mut().is_some_and(Checkpoints::is_writers_turn)
            && let Err(error) = self.copy_log()
        {
            tracing::warn!(%error, "cannot copy the write-ahead log into the database");
        }
    }
}
