//! Connections to one server, each set up so that a statement means the same everywhere.

use std::{
    net::IpAddr,
    sync::LazyLock,
    time::{Duration, Instant},
};

use mysql_async::{Conn, DriverError, OptsBuilder, SslOpts, Value, prelude::Queryable};
use parking_lot::Mutex;
use tarn_connector::{Error, ErrorKind, MAX_REPLY_BYTES, Result, Settings, common, resolve_host};

use crate::{
    errors,
    target::{Target, Tls},
};

/// Overrides whatever the server's defaults or its `init_connect` chose. The character set and the
/// mode decide how quotes are read, and strictness turns a silent loss of data into an error.
const SESSION_SETUP: &str = "SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', \
    sql_quote_show_create = 1, explicit_defaults_for_timestamp = 1, time_zone = '+00:00', autocommit = 1, \
    sql_select_limit = 18446744073709551615, wait_timeout = 300";
/// Firewalls forget idle connections without a word, and using one would cost a whole deadline.
const LONGEST_IDLE: Duration = Duration::from_secs(60);

/// One unusable certificate would make the driver refuse them all.
static SYSTEM_ROOTS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let mut usable = rustls::RootCertStore::empty();
    let found = rustls_native_certs::load_native_certs().certs;
    found.iter().filter(|&root| usable.add(root.clone()).is_ok()).map(|root| root.to_vec()).collect()
});

/// How servers differ.
#[derive(Clone, Copy)]
pub struct Server {
    pub is_mariadb: bool,
    /// Whether it ignores the case of database and table names.
    pub folds_case: bool,
}

impl Server {
    pub fn same_name(self, left: &str, right: &str) -> bool {
        left == right || (self.folds_case && left.to_lowercase() == right.to_lowercase())
    }
}

struct Idle {
    connection: Conn,
    server: Server,
    since: Instant,
}

/// The driver's own pool would look the host up again unchecked. This one needs no limit, since
/// `Guarded` bounds the calls in flight and each takes one connection.
pub struct Pool {
    target: Target,
    ca_cert: Option<String>,
    setup: String,
    idle: Mutex<Vec<Idle>>,
}

impl Pool {
    pub fn new(settings: &Settings) -> Result<Self> {
        // The driver takes the process's default, and panics without one. It may be set already.
        _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        // A change that waits for a lock holds up every reader behind it, so it must not outlive its call.
        let lock_wait = (settings.number::<f64>(&common::TIMEOUT_SECONDS) - 1.0).floor().max(1.0);
        Ok(Self {
            target: Target::new(settings)?,
            ca_cert: settings.get(&common::CA_CERT).map(String::from),
            setup: format!("{SESSION_SETUP}, lock_wait_timeout = {lock_wait}"),
            idle: Mutex::default(),
        })
    }

    pub async fn session(&self) -> Result<Session<'_>> {
        while let Some(Idle { mut connection, server, .. }) = self.take_idle() {
            if connection.ping().await.is_ok() {
                return Ok(Session { pool: self, connection: Some(connection), server });
            }
        }
        let mut connection = self.open().await?;
        let facts: mysql_async::Result<Option<mysql_async::Row>> =
            connection.query_first("SELECT @@version, @@lower_case_table_names").await;
        let facts = facts.map_err(|error| errors::convert(error, ErrorKind::Source))?;
        let facts = Row(facts.ok_or_else(|| Error::from_source("the server did not tell its version"))?);
        let server =
            Server { is_mariadb: facts.text(0).contains("MariaDB"), folds_case: facts.text(1) != "0" };
        Ok(Session { pool: self, connection: Some(connection), server })
    }

    fn take_idle(&self) -> Option<Idle> {
        let mut idle = self.idle.lock();
        idle.retain(|it| it.since.elapsed() < LONGEST_IDLE);
        idle.pop()
    }

    async fn open(&self) -> Result<Conn> {
        let Target { host, port, user, password, tls } = &self.target;
        let addresses: Vec<IpAddr> =
            resolve_host(host, *port).await?.iter().map(|address| address.ip()).collect();
        let options = OptsBuilder::default()
            .ip_or_hostname(host.trim_matches(['[', ']']))
            .tcp_port(*port)
            .resolved_ips(Some(addresses))
            // Otherwise the server could name a Unix socket on this machine to switch to.
            .prefer_socket(false)
            .user(Some(user.as_str()))
            .pass(Some(password.as_str()).filter(|password| !password.is_empty()))
            // Given these two, the driver does not ask the server for them.
            .max_allowed_packet(Some(MAX_REPLY_BYTES))
            .wait_timeout(Some(300))
            .init(vec![self.setup.clone()]);
        let first_try = Conn::new(options.clone().ssl_opts(self.tls_options())).await;
        let opened = match first_try {
            Err(mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer))
                if *tls == Tls::Preferred =>
            {
                Conn::new(options).await
            }
            other => other,
        };
        opened.map_err(|error| {
            let mut error = errors::convert(error, ErrorKind::Source);
            // Nothing has been asked for yet, so nothing can be missing.
            if error.kind == ErrorKind::NotFound {
                error.kind = ErrorKind::Source;
            }
            Error::new(error.kind, format!("cannot connect to {host}:{port}: {error}"))
        })
    }

    fn tls_options(&self) -> Option<SslOpts> {
        match self.target.tls {
            Tls::Disabled => None,
            Tls::Preferred | Tls::Required => Some(SslOpts::default().with_danger_accept_invalid_certs(true)),
            Tls::Verified => {
                let roots = match &self.ca_cert {
                    Some(pem) => vec![pem.clone().into_bytes()],
                    None => SYSTEM_ROOTS.to_vec(),
                };
                let roots = roots.into_iter().map(Into::into).collect();
                Some(SslOpts::default().with_disable_built_in_roots(true).with_root_certs(roots))
            }
        }
    }
}

/// A connection that is in use. It returns to the pool unless a statement was cut short.
pub struct Session<'a> {
    pool: &'a Pool,
    connection: Option<Conn>,
    pub server: Server,
}

impl Session<'_> {
    pub async fn rows(&mut self, sql: &str) -> Result<Vec<Row>> {
        self.run(sql, ErrorKind::Source).await
    }

    /// Runs a statement that a user asked for, so a refusal is the request's fault.
    pub async fn change(&mut self, sql: &str) -> Result<()> {
        self.run(sql, ErrorKind::Invalid).await.map(drop)
    }

    /// Explains why `information_schema` has no row for an object. It hides what the user may not
    /// see, whereas `probe`, which names the object, tells a missing one from a forbidden one.
    pub async fn explain_absence(&mut self, probe: &str, what: &str) -> Error {
        match self.run(probe, ErrorKind::Source).await {
            Err(error) if error.kind != ErrorKind::NotFound => error,
            _ => Error::not_found(format!("{what} does not exist")),
        }
    }

    async fn run(&mut self, sql: &str, otherwise: ErrorKind) -> Result<Vec<Row>> {
        let mut connection =
            self.connection.take().ok_or_else(|| Error::unavailable("the connection was lost"))?;
        let result: mysql_async::Result<Vec<mysql_async::Row>> = connection.query(sql).await;
        if !result.as_ref().is_err_and(|error| error.is_fatal()) {
            self.connection = Some(connection);
        }
        Ok(result.map_err(|error| errors::convert(error, otherwise))?.into_iter().map(Row).collect())
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            self.pool.idle.lock().push(Idle { connection, server: self.server, since: Instant::now() });
        }
    }
}

/// A row of the text protocol, in which every value is bytes or NULL.
pub struct Row(mysql_async::Row);

impl Row {
    pub fn bytes(&self, index: usize) -> Option<&[u8]> {
        match self.0.as_ref(index) {
            Some(Value::Bytes(bytes)) => Some(bytes.as_slice()),
            _ => None,
        }
    }

    pub fn optional(&self, index: usize) -> Option<String> {
        self.bytes(index).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    /// NULL reads as empty.
    pub fn text(&self, index: usize) -> String {
        self.optional(index).unwrap_or_default()
    }
}
