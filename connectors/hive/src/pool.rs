//! Connections to the metastore's servers, and failover between them.

use std::{
    io,
    sync::atomic::{AtomicUsize, Ordering},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tarn_connector::{Error, ErrorKind, Result, resolve_host};
use tokio::{
    io::{AsyncWriteExt, BufReader},
    net::TcpStream,
    time::timeout,
};

use crate::{
    servers::Server,
    thrift::{Message, MessageKind, Struct, Value},
};

/// Firewalls forget idle connections without a word, and a call on one would wait out its deadline.
const LONGEST_IDLE: Duration = Duration::from_secs(60);
/// With a server to fail over to, one that has not answered for this long must show that it still does.
const LONGEST_IDLE_WITH_FAILOVER: Duration = Duration::from_secs(5);
const BUFFER_BYTES: usize = 64 << 10;

struct Connection {
    stream: BufReader<TcpStream>,
    server: usize,
    sequence: i32,
    last_used: Instant,
}

impl Connection {
    async fn exchange(&mut self, method: &str, arguments: Vec<Value>) -> io::Result<Message> {
        self.sequence = self.sequence.wrapping_add(1);
        let call = Message {
            kind: MessageKind::Call,
            method: method.to_owned(),
            sequence: self.sequence,
            body: Struct::of_arguments(arguments),
        };
        self.stream.get_mut().write_all(&call.encode()).await?;
        let reply = Message::read(&mut self.stream).await?;
        if reply.kind == MessageKind::Call || reply.sequence != self.sequence {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "the reply does not answer the call"));
        }
        self.last_used = Instant::now();
        Ok(reply)
    }

    /// Anything to read between calls is the server hanging up, or a stream that is out of step.
    fn is_usable(&self, longest_idle: Duration) -> bool {
        let waiting = self.stream.get_ref().try_read(&mut [0_u8; 1]);
        self.last_used.elapsed() < longest_idle
            && self.stream.buffer().is_empty()
            && waiting.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }
}

/// Needs no limit of its own: `Guarded` bounds the calls in flight, and each holds one connection.
pub struct Pool {
    servers: Vec<Server>,
    user: Option<String>,
    connect_timeout: Duration,
    /// The server that calls go to, until it fails one.
    current: AtomicUsize,
    idle: Mutex<Vec<Connection>>,
}

/// Moves on to the next server unless it is marked as answered. It acts when dropped, because that
/// is how a call to a silent server ends.
struct Attempt<'a> {
    pool: &'a Pool,
    server: usize,
    is_answered: bool,
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        if !self.is_answered {
            let next = (self.server + 1) % self.pool.servers.len();
            _ = self.pool.current.compare_exchange(self.server, next, Ordering::Relaxed, Ordering::Relaxed);
        }
    }
}

impl Pool {
    pub fn new(servers: Vec<Server>, user: Option<String>, deadline: Duration) -> Self {
        // Leaves time to try every server, and then to make the call.
        let connect_timeout = deadline.div_f64(servers.len() as f64 + 1.0);
        Self { servers, user, connect_timeout, current: AtomicUsize::new(0), idle: Mutex::default() }
    }

    /// A connection goes back to the pool only after a whole reply. An error or a dropped future
    /// closes it, since the rest of that reply would be taken for the next one.
    pub async fn call(&self, method: &str, arguments: Vec<Value>) -> Result<Message> {
        let mut connection = match self.take_idle() {
            Some(connection) => connection,
            None => self.connect().await?,
        };
        let mut attempt = Attempt { pool: self, server: connection.server, is_answered: false };
        let reply = connection.exchange(method, arguments).await;
        let reply = reply.map_err(|error| broken(&self.servers[attempt.server], method, &error))?;
        attempt.is_answered = true;
        // The server hangs up after some undeclared failures.
        if reply.kind == MessageKind::Reply {
            self.idle.lock().push(connection);
        }
        Ok(reply)
    }

    fn has_failover(&self) -> bool {
        self.servers.len() > 1
    }

    fn take_idle(&self) -> Option<Connection> {
        let current = self.current.load(Ordering::Relaxed);
        let longest_idle = if self.has_failover() { LONGEST_IDLE_WITH_FAILOVER } else { LONGEST_IDLE };
        let mut idle = self.idle.lock();
        idle.retain(|connection| connection.server == current && connection.is_usable(longest_idle));
        idle.pop()
    }

    async fn connect(&self) -> Result<Connection> {
        let first = self.current.load(Ordering::Relaxed);
        let mut problems = Vec::new();
        for step in 0..self.servers.len() {
            let server = (first + step) % self.servers.len();
            let problem = match timeout(self.connect_timeout, self.open(server)).await {
                Ok(Ok(connection)) => {
                    self.current.store(server, Ordering::Relaxed);
                    return Ok(connection);
                }
                Ok(Err(error)) if error.kind == ErrorKind::Config => return Err(error),
                Ok(Err(error)) => error.message,
                Err(_) => format!("no answer within {:?}", self.connect_timeout),
            };
            problems.push(format!("{}: {problem}", self.servers[server]));
        }
        Err(Error::unavailable(format!("cannot reach the metastore at {}", problems.join("; "))))
    }

    async fn open(&self, server: usize) -> Result<Connection> {
        let unavailable = |error: io::Error| Error::unavailable(error.to_string());
        let Server { host, port } = &self.servers[server];
        let addresses = resolve_host(host, *port).await?;
        let stream = TcpStream::connect(addresses.as_slice()).await.map_err(unavailable)?;
        stream.set_nodelay(true).map_err(unavailable)?;
        let stream = BufReader::with_capacity(BUFFER_BYTES, stream);
        let mut connection = Connection { stream, server, sequence: 0, last_used: Instant::now() };
        if let Some(user) = &self.user {
            let arguments = vec![Value::from(user.as_str()), Value::texts(Vec::<String>::new())];
            let reply = connection.exchange("set_ugi", arguments).await.map_err(unavailable)?;
            if reply.kind != MessageKind::Reply || reply.body.get(0).is_none() {
                return Err(Error::config(format!("the metastore refused to act as `user` {user:?}")));
            }
        } else if self.has_failover() {
            // A hung server still accepts connections. Any answer will do, even a refusal.
            connection.exchange("get_database", vec![Value::from("default")]).await.map_err(unavailable)?;
        }
        Ok(connection)
    }
}

fn broken(server: &Server, method: &str, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::InvalidData => Error::from_source(format!("{method} at {server}: {error}")),
        io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset => Error::unavailable(format!(
            "{server} hung up during {method}; if it always does, it may need Kerberos or TLS, which Tarn does not support"
        )),
        _ => Error::unavailable(format!("{method} at {server}: {error}")),
    }
}
