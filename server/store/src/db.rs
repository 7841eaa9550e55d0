//! Opening a connection to either database, and running a transaction on it.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use diesel::{Connection, SqliteConnection, connection::SimpleConnection};
use diesel_async::{AsyncPgConnection, async_connection_wrapper::AsyncConnectionWrapper};
use tarn_tls::Verify;
use tokio::{runtime::Handle, task::JoinHandle};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result, checkpoint::Checkpoints};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

const SQLITE_SETUP: &str = "
    PRAGMA busy_timeout = 30000;
    PRAGMA page_size = 8192;
    PRAGMA journal_mode = WAL;
    PRAGMA journal_size_limit = 134217728;";

/// In KiB. It holds a batch's pages, which would otherwise be written to the log several times over.
const WRITER_CACHE: &str = "PRAGMA cache_size = -12000";

/// Every query has an index, but a plan cached while a table was empty would ignore it. The idle
/// timeout frees the write lock of a replica that has frozen.
const POSTGRES_SETUP: &str = "
    SET enable_seqscan = off;
    SET jit = off;
    SET client_min_messages = warning;
    SET idle_in_transaction_session_timeout = '20s';";

/// The number spells "tarn".
const POSTGRES_WRITE_LOCK: &str = "SELECT pg_advisory_xact_lock(1952543342)";

/// Where the store is.
#[derive(Clone)]
pub struct Location(Place);

#[derive(Clone)]
enum Place {
    Sqlite(PathBuf),
    Postgres(Box<tokio_postgres::Config>, MakeRustlsConnect),
}

impl Location {
    pub fn sqlite(file: &Path) -> Self {
        Self(Place::Sqlite(file.into()))
    }

    /// Reads a `postgres://` URL. `sslmode` and `sslrootcert` mean what they do to libpq, but a CA implies `verify-full`.
    pub fn postgres(text: &str) -> Result<Self> {
        let mut url = url::Url::parse(text).map_err(|error| Error::Url(error.to_string()))?;
        if !matches!(url.scheme(), "postgres" | "postgresql") {
            return Err(Error::Url("it must start with postgres://".into()));
        }
        let option = |key: &str| url.query_pairs().find(|pair| pair.0 == key).map(|pair| pair.1.into_owned());
        let read = |file| {
            std::fs::read_to_string(&file).map_err(|error| Error::Url(format!("sslrootcert {file}: {error}")))
        };
        let (asked, ca) = (option("sslmode"), option("sslrootcert"));
        let modes = [SslMode::Disable, SslMode::Prefer, SslMode::Require];
        let (mode, verify) = tarn_tls::postgres_mode(asked.as_deref(), ca.is_some(), modes)
            .map_err(|problem| Error::Url(problem.into()))?;
        // Anyone can get a certificate from a public CA, so it proves nothing without the name.
        if ca.as_deref() == Some("system") && verify != Verify::Full {
            return Err(Error::Url("sslrootcert=system goes only with sslmode=verify-full".into()));
        }
        let roots = ca.filter(|file| file != "system").map(read).transpose()?;
        let is_ours = |pair: &&str| pair.starts_with("sslmode=") || pair.starts_with("sslrootcert=");
        let others: Vec<&str> = url
            .query()
            .into_iter()
            .flat_map(|query| query.split('&'))
            .filter(|pair| !is_ours(pair))
            .collect();
        let others = others.join("&");
        url.set_query(Some(others.as_str()).filter(|query| !query.is_empty()));

        let mut config: tokio_postgres::Config =
            url.as_str().parse().map_err(|error| Error::Url(with_cause(&error)))?;
        config.ssl_mode(mode).application_name("tarn").keepalives_idle(Duration::from_secs(30));
        let tls = tarn_tls::client_config(verify, roots.as_deref())
            .map_err(|error| Error::Url(format!("sslrootcert: {error}")))?;
        Ok(Self(Place::Postgres(Box::new(config), MakeRustlsConnect::new(tls))))
    }

    /// Blocks.
    pub(crate) fn connect(&self) -> Result<Tx> {
        let (db, setup) = match &self.0 {
            Place::Sqlite(file) => {
                let opened = SqliteConnection::establish(&file.to_string_lossy());
                (
                    Db::Sqlite(
                        opened.map_err(|error| Error::Connect(format!("{}: {error}", file.display())))?,
                    ),
                    SQLITE_SETUP,
                )
            }
            Place::Postgres(config, tls) => {
                (Handle::current().block_on(connect_postgres(config, tls))?, POSTGRES_SETUP)
            }
        };
        let mut tx = Tx { db, is_in_doubt: false, checkpoints: None };
        tx.execute(setup).map_err(|error| Error::Connect(error.to_string()))?;
        if let Db::Sqlite(connection) = &mut tx.db {
            tx.checkpoints = Some(Checkpoints::of(connection, self.clone()));
        }
        Ok(tx)
    }
}

fn with_cause(error: &tokio_postgres::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}

async fn connect_postgres(config: &tokio_postgres::Config, tls: &MakeRustlsConnect) -> Result<Db> {
    let silent = || Error::Connect(format!("no answer within {CONNECT_TIMEOUT:?}"));
    let connected = tokio::time::timeout(CONNECT_TIMEOUT, config.connect(tls.clone())).await;
    let connected = connected.map_err(|_| silent())?;
    let (client, socket) = connected.map_err(|error| Error::Connect(with_cause(&error)))?;
    let socket = tokio::spawn(async move { _ = socket.await });
    let Ok(connection) = tokio::time::timeout(CONNECT_TIMEOUT, AsyncPgConnection::try_from(client)).await
    else {
        socket.abort();
        return Err(silent());
    };
    let connection = connection.map_err(|error| Error::Connect(error.to_string()))?;
    Ok(Db::Postgres { connection: connection.into(), socket })
}

#[allow(clippy::large_enum_variant)]
pub(crate) enum Db {
    Sqlite(SqliteConnection),
    Postgres { connection: AsyncConnectionWrapper<AsyncPgConnection>, socket: JoinHandle<()> },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// A write that need not be on disk when it returns.
    UnsyncedWrite,
}

/// A connection inside a transaction. Its methods are the store's queries.
pub struct Tx {
    pub(crate) db: Db,
    is_in_doubt: bool,
    pub(crate) checkpoints: Option<Checkpoints>,
}

impl Tx {
    pub(crate) fn execute(&mut self, statements: &str) -> Result<()> {
        on_db!(self, |c| c.batch_execute(statements))
    }

    /// Starts a part of a write that can be undone alone. Parts nest, and each is then kept or undone.
    pub fn begin_part(&mut self) -> Result<()> {
        self.execute("SAVEPOINT part")
    }

    pub fn keep_part(&mut self) -> Result<()> {
        self.execute("RELEASE SAVEPOINT part")
    }

    pub fn undo_part(&mut self) -> Result<()> {
        self.execute("ROLLBACK TO SAVEPOINT part; RELEASE SAVEPOINT part")
    }

    pub(crate) fn is_sqlite(&self) -> bool {
        matches!(self.db, Db::Sqlite(_))
    }

    pub(crate) fn is_usable(&self) -> bool {
        !self.is_in_doubt && !matches!(&self.db, Db::Postgres { socket, .. } if socket.is_finished())
    }

    pub(crate) fn transact<T, E: From<Error>>(
        &mut self,
        access: Access,
        work: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let begin = match (self.is_sqlite(), access) {
            (true, Access::Read) => "BEGIN".into(),
            (true, Access::Write) => format!("{WRITER_CACHE}; PRAGMA synchronous = FULL; BEGIN IMMEDIATE"),
            (true, Access::UnsyncedWrite) => {
                format!("{WRITER_CACHE}; PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE")
            }
            // A snapshot would cost two more round trips, and readers cope with rows that vanish.
            (false, Access::Read) => return work(self),
            // Always synced: PostgreSQL can crash and return unnoticed, and a run must not outlive its batches.
            (false, _) => format!("BEGIN ISOLATION LEVEL READ COMMITTED; {POSTGRES_WRITE_LOCK}"),
        };
        self.is_in_doubt = true;
        self.execute(&begin)?;
        let result = work(self);
        let ended = self.execute(if result.is_ok() { "COMMIT" } else { "ROLLBACK" });
        self.is_in_doubt = ended.is_err();
        let value = result?;
        ended?;
        self.checkpoint_after_commit();
        Ok(value)
    }
}
