//! The async entry point: pooled connections, used on blocking threads.

use std::{
    any::Any,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::{runtime::Handle, sync::Semaphore, task::spawn_blocking, time::timeout};

use crate::{
    Error, Fault, Location, Result, Tx,
    db::Access,
    error::count_error,
    watchdog::{Connection, NO_ANSWER, Watchdog},
};

const READERS: usize = 8;
const MONITOR_TIMEOUT: Duration = Duration::from_secs(3);

/// Both are boxed, so that the pool and its tasks are compiled once and not for each of hundreds of calls.
type Value = Box<dyn Any + Send>;
type Work<E> = Box<dyn FnOnce(&mut Tx) -> Result<Value, E> + Send>;

struct Pool {
    /// The one that opened the store, so that a connection never depends on whoever first needed it.
    runtime: Handle,
    watchdog: Arc<Watchdog>,
    turns: Arc<Semaphore>,
    idle: Mutex<Vec<Connection>>,
    /// If set, a transaction starts only while the store is under this master key.
    fingerprint: OnceLock<String>,
    /// Set from a write that the database had no means to keep, until a trial shows that it has.
    write_fault: Mutex<Option<Fault>>,
}

impl Pool {
    fn new(watchdog: &Arc<Watchdog>, size: usize) -> Arc<Self> {
        Arc::new(Self {
            runtime: Handle::current(),
            watchdog: watchdog.clone(),
            turns: Arc::new(Semaphore::new(size)),
            idle: Mutex::default(),
            fingerprint: OnceLock::new(),
            write_fault: Mutex::default(),
        })
    }

    async fn run<T: Send + 'static, E: From<Error> + Send + 'static>(
        self: &Arc<Self>,
        access: Access,
        queued: Instant,
        work: impl FnOnce(&mut Tx) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let work: Work<E> = Box::new(|tx| work(tx).map(|value| Box::new(value) as Value));
        let value = self.run_boxed(access, queued, work).await?;
        Ok(*value.downcast().expect("the work gave a T"))
    }

    async fn run_boxed<E: From<Error> + Send + 'static>(
        self: &Arc<Self>,
        access: Access,
        queued: Instant,
        work: Work<E>,
    ) -> Result<Value, E> {
        let turn = self.turns.clone().acquire_owned().await;
        let pool = self.clone();
        let job = move || {
            let _turn = turn;
            // What the thread's last transaction left, if it panicked.
            Fault::take_first();
            let result = pool.transact(access, queued, work);
            match Fault::take_first() {
                Some(fault) if result.is_err() => {
                    pool.note(&fault);
                    Err(E::from(Error::Fault(fault)))
                }
                _ => result,
            }
        };
        let ended = if Handle::current().id() == self.runtime.id() {
            spawn_blocking(job).await
        } else {
            // A new thread inherits the priority of the one that starts it, and goes on to serve others.
            self.runtime.spawn(async { spawn_blocking(job).await }).await.flatten()
        };
        ended.map_err(|error| Error::Interrupted(error.to_string()))?
    }

    /// Blocks.
    fn transact<E: From<Error>>(&self, access: Access, queued: Instant, work: Work<E>) -> Result<Value, E> {
        let idle = std::iter::from_fn(|| self.idle.lock().pop()).find(|it| self.watchdog.trusts(it));
        let connected = idle.map_or_else(|| self.watchdog.connect(queued), Ok);
        if connected.is_err() && Fault::first().is_none() {
            count_error("unavailable");
        }
        let mut connection = connected?;
        let watch = self.watchdog.watch(&connection);
        let result = connection.tx.transact(access, |tx| -> Result<Value, E> {
            if let Some(fingerprint) = self.fingerprint.get() {
                tx.check_key_fingerprint(fingerprint)?;
            }
            let value = work(tx)?;
            // Work that went on after a fault has not done all that it meant to.
            match Fault::first() {
                Some(fault) => Err(E::from(Error::Fault(fault))),
                None => Ok(value),
            }
        });
        if watch.was_cut_off() && Fault::first().is_some() {
            Fault::Unavailable(NO_ANSWER.into()).make_first();
        }
        // After a failover, only a new connection finds the server that takes writes.
        let is_spoilt = !connection.tx.is_sqlite() && Fault::first().is_some();
        if !is_spoilt && self.watchdog.trusts(&connection) {
            self.idle.lock().push(connection);
        }
        result
    }

    fn note(&self, fault: &Fault) {
        fault.count();
        if !matches!(fault, Fault::Unavailable(_)) {
            *self.write_fault.lock() = Some(fault.clone());
        }
    }
}

#[derive(Clone)]
pub struct Store {
    readers: Arc<Pool>,
    writer: Arc<Pool>,
    /// Apart from the readers, so that a busy store does not look like one that is down.
    monitor: Arc<Pool>,
    /// Batches queue here first, so that an API call waits for one batch at most.
    batch_gate: Arc<tokio::sync::Mutex<()>>,
    pending_writes: Arc<AtomicUsize>,
}

struct Counted<'a>(&'a AtomicUsize);

impl<'a> Counted<'a> {
    fn among(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Ordering::Relaxed);
        Self(count)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Store {
    /// Opens the store, and creates or upgrades its tables.
    pub async fn open(location: Location) -> Result<Self> {
        let watchdog = Watchdog::start(location);
        let store = Self {
            readers: Pool::new(&watchdog, READERS),
            writer: Pool::new(&watchdog, 1),
            monitor: Pool::new(&watchdog, 1),
            batch_gate: Arc::default(),
            pending_writes: Arc::default(),
        };
        store.write(Tx::migrate).await?;
        Ok(store)
    }

    /// From now on, every write fails once another replica has changed the master key.
    pub fn write_only_under(&self, fingerprint: &str) {
        _ = self.writer.fingerprint.set(fingerprint.into());
        _ = self.monitor.fingerprint.set(fingerprint.into());
    }

    pub async fn read<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tx) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        self.readers.run(Access::Read, Instant::now(), work).await
    }

    /// One transaction, which an error undoes. It is on disk when this returns.
    pub async fn write<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tx) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let _pending = Counted::among(&self.pending_writes);
        self.writer.run(Access::Write, Instant::now(), work).await
    }

    /// A transaction that can be redone: it gives way to others, and the next `write` syncs it.
    pub async fn write_batch<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tx) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E> {
        let queued = Instant::now();
        let _gate = self.batch_gate.lock().await;
        self.writer.run(Access::UnsyncedWrite, queued, work).await
    }

    pub fn pending_writes(&self) -> usize {
        self.pending_writes.load(Ordering::Relaxed)
    }

    /// A read for probes and metrics, which waits behind no call and gives up soon.
    pub async fn monitor<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let silent = || Fault::Unavailable(format!("no answer within {MONITOR_TIMEOUT:?}"));
        let read = self.monitor.run(Access::Read, Instant::now(), work);
        timeout(MONITOR_TIMEOUT, read).await.map_err(|_| silent())?
    }

    /// Succeeds if the store can be read, is under this server's key, and is not known to refuse writes.
    pub async fn check_health(&self) -> Result<()> {
        self.monitor(|tx| tx.key_fingerprint()).await?;
        let write_fault = self.writer.write_fault.lock().clone();
        let Some(fault) = write_fault else { return Ok(()) };
        let trial = async {
            self.write_batch(Tx::put_ballast).await?;
            self.write_batch(Tx::drop_ballast).await
        };
        timeout(MONITOR_TIMEOUT, trial).await.map_err(|_| fault)??;
        *self.writer.write_fault.lock() = None;
        Ok(())
    }
}
