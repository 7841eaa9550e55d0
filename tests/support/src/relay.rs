//! A TCP relay on loopback, which can reset, stall, truncate or throttle what it carries.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::watch,
    task::{JoinHandle, JoinSet},
    time::sleep,
};

/// The bytes that a throttled connection carries between two pauses of a millisecond.
const TRICKLE: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    /// The client gets a TCP reset.
    Reset,
    /// The connection stays open and carries no more, until the relay is healed.
    Stall,
    /// The connection ends in good order, as if all had been sent.
    Truncate,
    /// Everything arrives, slowly and in small pieces.
    Throttle,
}

/// Where in the traffic a harm strikes. A request is known by the bytes of one read.
#[derive(Clone, Copy)]
pub enum Moment {
    /// After this many more bytes of replies, over all connections.
    AfterBytes(usize),
    /// Before the server gets such a request.
    Request(fn(&[u8]) -> bool),
    /// After the server has got such a request, and before its reply.
    ReplyTo(fn(&[u8]) -> bool),
}

#[derive(Clone, Copy)]
enum Flow {
    Requests,
    Replies,
}

#[derive(Clone, Copy)]
struct Trap {
    moment: Moment,
    harm: Harm,
    is_lasting: bool,
}

#[derive(Default)]
struct State {
    trap: Option<Trap>,
    strikes: usize,
    reply_bytes: usize,
}

impl State {
    /// Gives how many of the bytes pass unharmed, and what befalls the rest. `is_marked` is the
    /// connection's note that its next reply is the one to harm.
    fn judge(&mut self, flow: Flow, bytes: &[u8], is_marked: &AtomicBool) -> Option<(usize, Harm)> {
        if matches!(flow, Flow::Replies) {
            self.reply_bytes += bytes.len();
        }
        let trap = self.trap.as_mut()?;
        let spared = match (&mut trap.moment, flow) {
            (Moment::AfterBytes(left), Flow::Replies) => {
                let spared = bytes.len().min(*left);
                *left -= spared;
                (spared < bytes.len()).then_some(spared)
            }
            (Moment::Request(is_such), Flow::Requests) => (*is_such)(bytes).then_some(0),
            (Moment::ReplyTo(is_such), Flow::Requests) => {
                is_marked.fetch_or((*is_such)(bytes), Relaxed);
                None
            }
            (Moment::ReplyTo(_), Flow::Replies) => is_marked.swap(false, Relaxed).then_some(0),
            _ => None,
        }?;
        let Trap { harm, is_lasting, .. } = *trap;
        if !is_lasting {
            self.trap = None;
        }
        self.strikes += 1;
        Some((spared, harm))
    }
}

struct Shared {
    server: String,
    state: Mutex<State>,
    healings: watch::Sender<()>,
}

/// Dropping it closes its port and its connections.
pub struct Relay {
    /// `HOST:PORT`
    pub address: String,
    shared: Arc<Shared>,
    accepting: JoinHandle<()>,
}

impl Relay {
    /// `server` is the `HOST:PORT` of a server that the test has started.
    pub async fn start(server: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let shared = Arc::new(Shared {
            server: server.into(),
            state: Mutex::default(),
            healings: watch::Sender::new(()),
        });
        Self { address, accepting: tokio::spawn(accept(listener, shared.clone())), shared }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Harms the one connection that reaches the moment first.
    pub fn harm_once(&self, moment: Moment, harm: Harm) {
        self.set(Trap { moment, harm, is_lasting: false });
    }

    /// Harms every connection from that moment on.
    pub fn harm_from(&self, moment: Moment, harm: Harm) {
        self.set(Trap { moment, harm, is_lasting: true });
    }

    fn set(&self, trap: Trap) {
        let mut state = self.shared.state.lock();
        (state.trap, state.strikes) = (Some(trap), 0);
    }

    /// Harms nothing more, and lets stalled connections go on.
    pub fn heal(&self) {
        self.shared.state.lock().trap = None;
        self.shared.healings.send_replace(());
    }

    /// How often the last harm has struck.
    pub fn strikes(&self) -> usize {
        self.shared.state.lock().strikes
    }

    /// All that the server has sent so far.
    pub fn reply_bytes(&self) -> usize {
        self.shared.state.lock().reply_bytes
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    while let Ok((client, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        connections.spawn(carry(client, shared.clone()));
    }
}

async fn carry(mut client: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    let mut server = TcpStream::connect(shared.server.as_str()).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let is_marked = AtomicBool::new(false);
    let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
    let harm = tokio::select! {
        ended = pump(from_client, to_server, Flow::Requests, &shared, &is_marked) => ended,
        ended = pump(from_server, to_client, Flow::Replies, &shared, &is_marked) => ended,
    }?;
    if harm == Some(Harm::Reset) { client.set_zero_linger() } else { client.shutdown().await }
}

/// Gives the harm that ends the connection, or nothing if its sender has ended it.
async fn pump(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    flow: Flow,
    shared: &Shared,
    is_marked: &AtomicBool,
) -> io::Result<Option<Harm>> {
    let mut buffer = vec![0_u8; 1 << 16];
    loop {
        let length = from.read(&mut buffer).await?;
        if length == 0 {
            return Ok(None);
        }
        let (bytes, mut healings) = (&buffer[..length], shared.healings.subscribe());
        let verdict = shared.state.lock().judge(flow, bytes, is_marked);
        let (spared, rest) = bytes.split_at(verdict.map_or(length, |(spared, _)| spared));
        to.write_all(spared).await?;
        match verdict.map(|(_, harm)| harm) {
            None => {}
            Some(Harm::Stall) => {
                _ = healings.changed().await;
                to.write_all(rest).await?;
            }
            Some(Harm::Throttle) => {
                for piece in rest.chunks(TRICKLE) {
                    sleep(Duration::from_millis(1)).await;
                    to.write_all(piece).await?;
                }
            }
            fatal => return Ok(fatal),
        }
    }
}
