//! The async entry point: pooled connections, used on blocking threads.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::{Error, Location, Result, Tx, db::Access};

const READERS: usize = 8;

struct Pool {
    location: Location,
    turns: Arc<Semaphore>,
    idle: Mutex<Vec<Tx>>,
    /// If set, a transaction starts only while the store is under this master key.
    fingerprint: OnceLock<String>,
}

impl Pool {
    fn new(location: Location, size: usize) -> Arc<Self> {
        let turns = Arc::new(Semaphore::new(size));
        Arc::new(Self { location, turns, idle: Mutex::default(), fingerprint: OnceLock::new() })
    }

    async fn run<T: Send + 'static, E: From<Error> + Send + 'static>(
        self: &Arc<Self>,
        access: Access,
        work: impl FnOnce(&mut Tx) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let turn = self.turns.clone().acquire_owned().await;
        let pool = self.clone();
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let idle = std::iter::from_fn(|| pool.idle.lock().pop()).find(Tx::is_usable);
            let mut tx = idle.map_or_else(|| pool.location.connect(), Ok)?;
            let result = tx.transact(access, |tx| -> Result<T, E> {
                if let Some(fingerprint) = pool.fingerprint.get() {
                    tx.check_key_fingerprint(fingerprint)?;
                }
                work(tx)
            });
            if tx.is_usable() {
                pool.idle.lock().push(tx);
            }
            result
        });
        task.await.map_err(|error| Error::Interrupted(error.to_string()))?
    }
}

#[derive(Clone)]
pub struct Store {
    readers: Arc<Pool>,
    writer: Arc<Pool>,
    /// Batches queue here first, so that an API call waits for one batch at most.
    batch_gate: Arc<tokio::sync::Mutex<()>>,
}

impl Store {
    /// Opens the store, and creates or upgrades its tables.
    pub async fn open(location: Location) -> Result<Self> {
        let store = Self {
            readers: Pool::new(location.clone(), READERS),
            writer: Pool::new(location, 1),
            batch_gate: Arc::default(),
        };
        store.write(Tx::migrate).await?;
        Ok(store)
    }

    /// From now on, every write fails once another replica has changed the master key.
    pub fn write_only_under(&self, fingerprint: &str) {
        _ = self.writer.fingerprint.set(fingerprint.into());
    }

    pub async fn read<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tx) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        self.readers.run(Access::Read, work).await
    }

    /// One transaction, which an error undoes. It is on disk when this returns.
    pub async fn write<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tx) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        self.writer.run(Access::Write, work).await
    }

    /// A transaction that can be redone: it gives way to others, and the next `write` syncs it.
    pub async fn write_batch<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tx) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let _gate = self.batch_gate.lock().await;
        self.writer.run(Access::UnsyncedWrite, work).await
    }
}
