//! Which broker a request goes to, and the pool of connections.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use kafka_protocol::{ResponseError, messages::MetadataRequest, protocol::StrBytes};
use parking_lot::Mutex;
use tarn_connector::{Error, Result, Settings, common};
use tokio::time::{Instant, timeout};
use tokio_rustls::TlsConnector;

use super::{apis::Api, check, connection::Connection, sasl};
use crate::settings::{self, Address, Login};

/// Short, so that a connection that a firewall has silently dropped is seldom picked.
const LONGEST_IDLE: Duration = Duration::from_secs(30);
const LONGEST_LIFE: Duration = Duration::from_secs(3600);

/// The error code and message of the one topic in a reply.
pub type Outcome = Option<(i16, Option<StrBytes>)>;

pub struct Cluster {
    servers: Vec<Address>,
    tls: Option<TlsConnector>,
    login: Option<Login>,
    /// How long one call to the connector may take.
    pub timeout: Duration,
    /// The server to try first. Staying with one lets a read see what the one before it saw.
    preferred: AtomicUsize,
    /// A call owns its connection until it succeeds, so there are never more than `concurrency`.
    idle: Mutex<Vec<Pooled>>,
}

struct Pooled {
    connection: Connection,
    used_at: Instant,
    retire_at: Instant,
}

impl Cluster {
    pub fn new(given: &Settings) -> Result<Self> {
        settings::refuse_unsupported(given)?;
        let tls = settings::uses_tls(given).then(|| given.tls()).transpose()?;
        Ok(Self {
            servers: settings::servers(given)?,
            tls: tls.map(|config| TlsConnector::from(Arc::new(config))),
            login: settings::login(given)?,
            timeout: Duration::from_secs_f64(given.number(&common::TIMEOUT_SECONDS)),
            preferred: AtomicUsize::new(0),
            idle: Mutex::new(Vec::new()),
        })
    }

    /// Asks one of the bootstrap servers.
    pub async fn call<R: Api>(&self, request: &R) -> Result<R::Response> {
        let mut pooled = match self.take_idle() {
            Some(pooled) => pooled,
            None => self.open_any().await?,
        };
        let reply = pooled.connection.call(request).await?;
        pooled.used_at = Instant::now();
        self.idle.lock().push(pooled);
        Ok(reply)
    }

    /// Changes one topic. Under KRaft any broker passes the request on. Under ZooKeeper the others
    /// refuse it without acting, and it is sent again to the controller.
    pub async fn change<R: Api>(
        &self,
        topic: &str,
        request: &R,
        outcome_of: fn(R::Response) -> Outcome,
    ) -> Result<()> {
        let mut outcome = outcome_of(self.call(request).await?);
        if outcome.as_ref().is_some_and(|(code, _)| *code == ResponseError::NotController.code()) {
            let address = self.controller().await?;
            let mut controller = self.open(&address).await?;
            outcome = outcome_of(controller.connection.call(request).await?);
        }
        let (code, message) =
            outcome.ok_or_else(|| Error::from_source(format!("the {} reply is empty", R::NAME)))?;
        check(code, message.as_ref(), &format!("topic {topic}"))
    }

    async fn controller(&self) -> Result<Address> {
        let reply = self.call(&MetadataRequest::default()).await?;
        let broker = reply.brokers.iter().find(|broker| broker.node_id == reply.controller_id);
        let address = broker.and_then(|broker| {
            Some(Address { host: broker.host.to_string(), port: u16::try_from(broker.port).ok()? })
        });
        address.ok_or_else(|| Error::unavailable("the cluster has no controller at the moment"))
    }

    fn take_idle(&self) -> Option<Pooled> {
        let now = Instant::now();
        let mut idle = self.idle.lock();
        idle.retain_mut(|pooled| {
            now < pooled.retire_at && now < pooled.used_at + LONGEST_IDLE && pooled.connection.is_open()
        });
        idle.pop()
    }

    async fn open_any(&self) -> Result<Pooled> {
        let count = self.servers.len();
        let first = self.preferred.load(Ordering::Relaxed);
        // A server that never answers must leave time for the next one, and for the request.
        let patience = self.timeout.div_f64(count.min(4) as f64);
        let mut failures = Vec::new();
        for step in 0..count {
            let index = (first + step) % count;
            let address = &self.servers[index];
            let opened = match count {
                1 => Ok(self.open(address).await),
                _ => timeout(patience, self.open(address)).await,
            };
            match opened {
                Ok(Ok(pooled)) => return Ok(pooled),
                Ok(Err(error)) if error.is_transient() => failures.push(error.message),
                Ok(Err(error)) => return Err(error),
                Err(_) => failures.push(format!("{address} did not answer within {patience:?}")),
            }
            self.preferred.store((index + 1) % count, Ordering::Relaxed);
        }
        Err(Error::unavailable(failures.join("; ")))
    }

    async fn open(&self, address: &Address) -> Result<Pooled> {
        let opened_at = Instant::now();
        let mut connection = Connection::open(address, self.tls.as_ref()).await?;
        let session = match &self.login {
            Some(login) => sasl::log_in(&mut connection, login).await?,
            None => None,
        };
        // A new connection is simpler than logging in again, and as cheap.
        let life = session.map_or(LONGEST_LIFE, |session| LONGEST_LIFE.min(session / 2));
        Ok(Pooled { connection, used_at: opened_at, retire_at: opened_at + life })
    }
}
