//! Pooled connections, and the one transaction in which each call runs.
//!
//! Settings are local to the transaction and statements are unnamed, so that nothing is lost when
//! a pooler such as PgBouncer hands the next transaction to another backend.

use std::{pin::pin, time::Duration};

use deadpool::managed::{self, Manager, Metrics, Object, PoolError, RecycleError, RecycleResult};
use futures::TryStreamExt;
use tarn_connector::{Error, MAX_REPLY_BYTES, Result, Settings, common, resolve_host};
use tokio::task::AbortHandle;
use tokio_postgres::{
    Client, Row,
    types::{FromSqlOwned, Type},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{CONCURRENCY, errors, target::Target};

/// A connection that has rested for longer is tried before it is used, since writes get no retry.
const TRUSTED_IDLE_TIME: Duration = Duration::from_secs(5);
const KEEPALIVE: Duration = Duration::from_secs(60);
/// While a change waits for a table's lock, every query on that table waits behind it.
const LONGEST_LOCK_WAIT: Duration = Duration::from_secs(5);

struct Connection {
    client: Client,
    driver: AbortHandle,
}

impl Drop for Connection {
    /// Left alone, the driver would keep the socket open for a reply that may never come.
    fn drop(&mut self) {
        self.driver.abort();
    }
}

struct Dialer {
    target: Target,
    tls: MakeRustlsConnect,
    deadline: Duration,
}

impl Manager for Dialer {
    type Type = Connection;
    type Error = Error;

    async fn create(&self) -> Result<Connection> {
        let Target { host, port, login, .. } = &self.target;
        let addresses = resolve_host(host, *port).await?;
        let mut config = login.clone();
        // An address that never answers must leave time for the next.
        let patience = self.deadline.div_f64(addresses.len().max(1) as f64);
        config.port(*port).connect_timeout(patience).keepalives_idle(KEEPALIVE);
        for address in addresses {
            config.host(host.as_str()).hostaddr(address.ip());
        }
        let (client, driver) = config.connect(self.tls.clone()).await.map_err(|error| {
            let error = errors::of_query(error);
            Error::new(error.kind, format!("cannot connect to {host}:{port}: {error}"))
        })?;
        Ok(Connection { client, driver: tokio::spawn(driver).abort_handle() })
    }

    async fn recycle(&self, connection: &mut Connection, metrics: &Metrics) -> RecycleResult<Error> {
        if connection.client.is_closed() {
            return Err(RecycleError::message("the server closed the connection"));
        }
        if metrics.last_used() > TRUSTED_IDLE_TIME {
            connection.client.check_connection().await.map_err(errors::of_query)?;
        }
        Ok(())
    }
}

pub struct Pool {
    connections: managed::Pool<Dialer>,
    local_settings: String,
}

impl Pool {
    pub fn new(settings: &Settings) -> Result<Self> {
        let target = Target::parse(settings)?;
        let tls = MakeRustlsConnect::new(settings.tls_verifying(target.verify)?);
        let deadline = Duration::from_secs_f64(settings.number(&common::TIMEOUT_SECONDS));
        let connections = managed::Pool::<Dialer>::builder(Dialer { target, tls, deadline })
            .max_size(settings.number(&CONCURRENCY))
            .build()
            .map_err(|error| Error::config(error.to_string()))?;
        // With no search path the server writes every name with its schema, and nobody's function
        // can stand in for a built-in one.
        let local_settings = format!(
            "SET LOCAL search_path = ''; SET LOCAL quote_all_identifiers = off; SET LOCAL jit = off; \
             SET LOCAL statement_timeout = {}; SET LOCAL lock_timeout = {}",
            deadline.as_millis(),
            (deadline / 2).min(LONGEST_LOCK_WAIT).as_millis(),
        );
        Ok(Self { connections, local_settings })
    }

    /// One snapshot serves all its queries, so a table is never seen without its columns.
    pub async fn read(&self) -> Result<Transaction> {
        self.begin("ISOLATION LEVEL REPEATABLE READ READ ONLY").await
    }

    pub async fn write(&self) -> Result<Transaction> {
        self.begin("ISOLATION LEVEL READ COMMITTED").await
    }

    async fn begin(&self, mode: &str) -> Result<Transaction> {
        let connection = self.connections.get().await.map_err(|error| match error {
            PoolError::Backend(error) => error,
            other => Error::unavailable(other.to_string()),
        })?;
        let transaction = Transaction { connection: Some(connection) };
        let begin = format!("BEGIN {mode}; {}", self.local_settings);
        transaction.client()?.batch_execute(&begin).await.map_err(errors::of_query)?;
        Ok(transaction)
    }
}

/// Dropped before [`Transaction::end`] has finished, it closes its connection, which rolls it back.
pub struct Transaction {
    connection: Option<Object<Dialer>>,
}

impl Transaction {
    fn client(&self) -> Result<&Client> {
        let client = self.connection.as_ref().map(|connection| &connection.client);
        client.ok_or_else(|| Error::from_source("the transaction has ended"))
    }

    /// Parameters are sent as text, and the query casts them.
    pub async fn query(&self, sql: &str, parameters: &[&str]) -> Result<Vec<Record>> {
        let typed: Vec<(String, Type)> =
            parameters.iter().map(|text| (text.to_string(), Type::TEXT)).collect();
        let rows = self.client()?.query_typed_raw(sql, typed).await.map_err(errors::of_query)?;
        let mut rows = pin!(rows);
        let (mut records, mut size) = (Vec::new(), 0);
        while let Some(row) = rows.try_next().await.map_err(errors::of_query)? {
            size += row.raw_size_bytes();
            if size > MAX_REPLY_BYTES {
                let limit = MAX_REPLY_BYTES >> 20;
                return Err(Error::from_source(format!("the reply is over {limit} MiB; lower `page_size`")));
            }
            records.push(Record(row));
        }
        Ok(records)
    }

    /// Uses the extended protocol, in which the server refuses a text that holds a second statement.
    pub async fn execute(&self, statements: &[String]) -> Result<()> {
        for statement in statements {
            self.client()?.query_typed(statement, &[]).await.map_err(errors::of_change)?;
        }
        Ok(())
    }

    /// Commits if the work succeeded, rolls back if not, and passes its outcome on.
    pub async fn end<T>(mut self, outcome: Result<T>) -> Result<T> {
        let command = if outcome.is_ok() { "COMMIT" } else { "ROLLBACK" };
        let ended = self.client()?.batch_execute(command).await.map_err(errors::of_query);
        if ended.is_ok() {
            // Back to the pool.
            self.connection = None;
        }
        let value = outcome?;
        ended.map_err(|error| Error::new(error.kind, format!("the commit was not confirmed: {error}")))?;
        Ok(value)
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            drop(Object::take(connection));
        }
    }
}

/// A row whose fields are read without panicking.
pub struct Record(Row);

impl Record {
    pub fn get<T: FromSqlOwned>(&self, field: &str) -> Result<T> {
        self.0.try_get::<_, T>(field).map_err(errors::of_query)
    }

    /// Null reads as empty.
    pub fn text(&self, field: &str) -> Result<String> {
        Ok(self.get::<Option<String>>(field)?.unwrap_or_default())
    }

    /// A `text[]`. Null reads as empty.
    pub fn texts(&self, field: &str) -> Result<Vec<String>> {
        Ok(self.get::<Option<Vec<String>>>(field)?.unwrap_or_default())
    }
}
