//! Stands between a worker and the test's S3 server, and can stall one commit.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use parking_lot::Mutex;
use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use crate::eventually;

#[derive(Clone, Copy, PartialEq)]
pub enum Stall {
    /// The server never hears of the commit.
    Request,
    /// The server commits, and the worker never hears of it.
    Reply,
}

#[derive(Default)]
struct Trap {
    next: Mutex<Option<Stall>>,
    has_sprung: AtomicBool,
}

pub struct Relay {
    pub url: String,
    trap: Arc<Trap>,
}

impl Relay {
    pub async fn start(endpoint: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let relay = Self { url: format!("http://{}", listener.local_addr().unwrap()), trap: Arc::default() };
        let (server, trap) =
            (endpoint.trim_start_matches("http://").trim_end_matches('/').to_owned(), relay.trap.clone());
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(pass_on(client, server.clone(), trap.clone()));
            }
        });
        relay
    }

    pub fn stall_next_commit(&self, stall: Stall) {
        self.trap.has_sprung.store(false, Ordering::SeqCst);
        *self.trap.next.lock() = Some(stall);
    }

    pub async fn until_stalled(&self) {
        eventually("a commit is stalled", async || self.trap.has_sprung.load(Ordering::SeqCst)).await;
    }
}

fn is_commit(request: &[u8]) -> bool {
    let line = String::from_utf8_lossy(request.split(|byte| *byte == b'\n').next().unwrap_or_default());
    line.starts_with("PUT ") && line.contains("/_delta_log/")
}

async fn pass_on(mut client: TcpStream, server: String, trap: Arc<Trap>) -> io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    let (mut request, mut reply, mut stall) = (vec![0; 1 << 16], vec![0; 1 << 16], None);
    loop {
        tokio::select! {
            read = client.read(&mut request) => {
                let part = &request[..read?];
                if part.is_empty() {
                    return Ok(());
                }
                if is_commit(part) {
                    stall = trap.next.lock().take();
                }
                if stall == Some(Stall::Request) {
                    trap.has_sprung.store(true, Ordering::SeqCst);
                } else {
                    server.write_all(part).await?;
                }
            }
            read = server.read(&mut reply) => match &reply[..read?] {
                [] => return Ok(()),
                _ if stall.is_some() => trap.has_sprung.store(true, Ordering::SeqCst),
                part => client.write_all(part).await?,
            },
        }
    }
}
