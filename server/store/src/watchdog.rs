//! Ending transactions that wait on a PostgreSQL which will never answer.
//!
//! A deadline cannot tell those from long ones, such as a purge. So a new connection asks the server.

use std::{
    collections::HashMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use diesel::{
    dsl::sql,
    prelude::*,
    sql_types::{Bool, Integer},
};
use parking_lot::Mutex;
use tokio::task::AbortHandle;

use crate::{Error, Location, Result, Tx, db::Db};

/// How long a transaction lasts before the server is asked about it, and how long the server has to answer.
const PATIENCE: Duration = Duration::from_secs(5);
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// A failure that took longer than this is shared, for as long, with the calls that queue behind it.
const SLOW_FAILURE: Duration = Duration::from_secs(1);

pub(crate) const NO_ANSWER: &str = "it has stopped answering";

struct Busy {
    backend: i32,
    trusted_since: Instant,
    socket: AbortHandle,
}

pub(crate) struct Connection {
    pub tx: Tx,
    /// The process that serves it on PostgreSQL.
    backend: i32,
    era: u64,
}

/// Opens a store's connections, and watches them.
pub(crate) struct Watchdog {
    location: Location,
    busy: Mutex<HashMap<u64, Busy>>,
    next_key: AtomicU64,
    /// Grows when a connection is found frozen, since those that are idle may be too.
    era: AtomicU64,
    /// Why a call that queued before this time gets no new connection.
    refusal: Mutex<Option<(Instant, String)>>,
}

/// Lasts while a connection is in use.
pub(crate) struct Watch<'a> {
    watchdog: &'a Watchdog,
    key: Option<u64>,
}

impl Watch<'_> {
    pub fn was_cut_off(&self) -> bool {
        self.key.is_some_and(|key| !self.watchdog.busy.lock().contains_key(&key))
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        if let Some(key) = self.key {
            self.watchdog.busy.lock().remove(&key);
        }
    }
}

impl Tx {
    fn backend(&mut self) -> Result<i32> {
        on_db!(self, |c| diesel::select(sql::<Integer>("pg_backend_pid()")).get_result::<i32>(c))
    }

    /// False if the backend is gone, or has long had no query from a client that is waiting for it.
    fn is_at_work(&mut self, backend: i32) -> Result<bool> {
        let exists = format!(
            "EXISTS (SELECT 1 FROM pg_stat_activity WHERE pid = {backend} \
             AND (state = 'idle' AND state_change < now() - interval '15 seconds') IS NOT TRUE)"
        );
        on_db!(self, |c| diesel::select(sql::<Bool>(&exists)).get_result::<bool>(c))
    }
}

/// Blocks. Each suspect is a key and a backend, and the keys of the frozen ones come back.
fn frozen_among(location: &Location, suspects: Vec<(u64, i32)>) -> Result<Vec<u64>> {
    let (mut tx, mut frozen) = (location.connect()?, Vec::new());
    for (key, backend) in suspects {
        if !tx.is_at_work(backend)? {
            frozen.push(key);
        }
    }
    Ok(frozen)
}

async fn keep_watch(watchdog: Weak<Watchdog>) {
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        let Some(watchdog) = watchdog.upgrade() else { return };
        watchdog.look().await;
    }
}

impl Watchdog {
    pub fn start(location: Location) -> Arc<Self> {
        let watchdog = Arc::new(Self {
            location,
            busy: Mutex::default(),
            next_key: AtomicU64::new(0),
            era: AtomicU64::new(0),
            refusal: Mutex::default(),
        });
        tokio::spawn(keep_watch(Arc::downgrade(&watchdog)));
        watchdog
    }

    /// Blocks.
    pub fn connect(&self, queued: Instant) -> Result<Connection> {
        let refusal = self.refusal.lock().clone();
        if let Some((_, cause)) = refusal.filter(|(until, _)| queued < *until) {
            return Err(Error::Connect(cause));
        }
        let (started, era) = (Instant::now(), self.era.load(Ordering::Relaxed));
        let connected = self.location.connect();
        match &connected {
            Ok(_) => *self.refusal.lock() = None,
            Err(Error::Connect(cause)) if started.elapsed() > SLOW_FAILURE => self.refuse(cause),
            Err(_) => {}
        }
        let mut connection = Connection { tx: connected?, backend: 0, era };
        if !connection.tx.is_sqlite() {
            let _watch = self.watch(&connection);
            connection.backend = connection.tx.backend()?;
        }
        Ok(connection)
    }

    pub fn trusts(&self, connection: &Connection) -> bool {
        connection.tx.is_usable() && connection.era == self.era.load(Ordering::Relaxed)
    }

    pub fn watch(&self, connection: &Connection) -> Watch<'_> {
        let Db::Postgres { socket, .. } = &connection.tx.db else {
            return Watch { watchdog: self, key: None };
        };
        let key = self.next_key.fetch_add(1, Ordering::Relaxed);
        let busy = Busy {
            backend: connection.backend,
            trusted_since: Instant::now(),
            socket: socket.abort_handle(),
        };
        self.busy.lock().insert(key, busy);
        Watch { watchdog: self, key: Some(key) }
    }

    fn refuse(&self, cause: &str) {
        *self.refusal.lock() = Some((Instant::now() + SLOW_FAILURE, cause.to_owned()));
    }

    fn take_suspects(&self) -> Vec<(u64, i32)> {
        let mut suspects = Vec::new();
        for (key, busy) in self.busy.lock().iter_mut() {
            if busy.trusted_since.elapsed() > PATIENCE {
                busy.trusted_since = Instant::now();
                suspects.push((*key, busy.backend));
            }
        }
        suspects
    }

    async fn look(&self) {
        let (suspects, location) = (self.take_suspects(), self.location.clone());
        if suspects.is_empty() {
            return;
        }
        let asked = tokio::task::spawn_blocking(move || frozen_among(&location, suspects));
        match tokio::time::timeout(PATIENCE, asked).await {
            Ok(Ok(Ok(frozen))) => self.cut_off(|key| frozen.contains(&key)),
            // The server itself refused, as when it has no connection to spare, so it is alive.
            Ok(Ok(Err(Error::Connect(cause)))) if cause.starts_with("db error") => {}
            Ok(Ok(Err(Error::Connect(_) | Error::Fault(_)))) | Err(_) => {
                self.refuse(NO_ANSWER);
                self.cut_off(|_| true);
            }
            Ok(_) => {}
        }
    }

    /// Closing a connection fails the query that waits on it.
    fn cut_off(&self, is_frozen: impl Fn(u64) -> bool) {
        self.busy.lock().retain(|key, busy| {
            if !is_frozen(*key) {
                return true;
            }
            tracing::warn!(backend = busy.backend, "closing a connection to the database: {NO_ANSWER}");
            self.era.fetch_add(1, Ordering::Relaxed);
            busy.socket.abort();
            false
        });
    }
}
