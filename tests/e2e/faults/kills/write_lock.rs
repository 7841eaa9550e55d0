//! Seeing from outside whether a process is in a write transaction, without touching its store.

use std::fs;

use tarn_test_support::Setup;

use crate::faults::soon;

/// The byte of the `-shm` file that SQLite's one writer locks.
const SQLITE_WRITER_BYTE: &str = "120";

const POSTGRES_WRITER: &str = "SELECT EXISTS (
    SELECT 1 FROM pg_locks JOIN pg_database ON pg_database.oid = pg_locks.database
    WHERE locktype = 'advisory' AND granted AND datname = current_database())";

pub enum WriteLock {
    Sqlite,
    Postgres(Box<tokio_postgres::Client>),
}

/// A line such as `lock: 1: POSIX ADVISORY WRITE 4242 fe:00:99 120 120`, which ends with a range.
fn is_writers_lock(line: &str) -> bool {
    line.starts_with("lock:")
        && line.contains(" WRITE ")
        && line.split_whitespace().nth_back(1) == Some(SQLITE_WRITER_BYTE)
}

fn holds_sqlite_lock(pid: u32) -> bool {
    let Ok(descriptors) = fs::read_dir(format!("/proc/{pid}/fdinfo")) else { return false };
    descriptors
        .flatten()
        .any(|file| fs::read_to_string(file.path()).is_ok_and(|info| info.lines().any(is_writers_lock)))
}

impl WriteLock {
    pub async fn of(setup: &Setup) -> Self {
        let Some(url) = &setup.database_url else { return Self::Sqlite };
        let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        Self::Postgres(Box::new(client))
    }

    /// The process must be the only one that uses the store.
    pub async fn is_held(&self, pid: u32) -> bool {
        match self {
            Self::Sqlite => holds_sqlite_lock(pid),
            Self::Postgres(client) => client.query_one(POSTGRES_WRITER, &[]).await.unwrap().get::<_, bool>(0),
        }
    }

    pub async fn until_held(&self, pid: u32) {
        soon("a write is under way", async || self.is_held(pid).await).await;
    }
}
