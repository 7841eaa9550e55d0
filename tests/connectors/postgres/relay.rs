//! Stands between the connector and the real server, to count its queries and to cut it off.

use std::{io, sync::Arc};

use parking_lot::Mutex;
use tarn_connector::Guarded;
use tarn_postgres::PROVIDER;
use tarn_test_support::connect;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use super::{Database, server_address};

#[derive(Default)]
struct State {
    queries: usize,
    cut_at: Option<&'static str>,
}

pub(super) struct Relay {
    state: Arc<Mutex<State>>,
    pub source: Guarded,
}

impl Relay {
    pub async fn start(database: &Database) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port is free");
        let url = database.url_at(&listener.local_addr().expect("it is bound").to_string());
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(carry(client, shared.clone()));
            }
        });
        let settings = [("url", url.as_str()), ("sslmode", "disable"), ("max_retries", "0")];
        Self { state, source: connect(&PROVIDER, &settings) }
    }

    /// How many queries have passed since the last call.
    pub fn take_query_count(&self) -> usize {
        std::mem::take(&mut self.state.lock().queries)
    }

    /// Closes the next connection that sends a query with these words, before the server gets it.
    pub fn cut_once_at(&self, words: &'static str) {
        self.state.lock().cut_at = Some(words);
    }
}

/// Reads a message's length, which counts itself, and then the rest. Gives both.
pub(super) async fn read_frame(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let length = stream.read_u32().await?;
    let mut frame = length.to_be_bytes().to_vec();
    frame.resize(length as usize, 0);
    stream.read_exact(&mut frame[4..]).await?;
    Ok(frame)
}

async fn carry(client: TcpStream, state: Arc<Mutex<State>>) -> io::Result<()> {
    let server = TcpStream::connect(server_address()).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (from_client, mut to_client) = client.into_split();
    let (mut from_server, to_server) = server.into_split();
    tokio::select! {
        ended = carry_requests(from_client, to_server, &state) => ended,
        ended = tokio::io::copy(&mut from_server, &mut to_client) => ended.map(drop),
    }
}

async fn carry_requests(
    mut client: impl AsyncRead + Unpin,
    mut server: impl AsyncWrite + Unpin,
    state: &Mutex<State>,
) -> io::Result<()> {
    let startup = read_frame(&mut client).await?;
    server.write_all(&startup).await?;
    loop {
        let tag = client.read_u8().await?;
        let frame = read_frame(&mut client).await?;
        if matches!(tag, b'Q' | b'P') {
            let text = String::from_utf8_lossy(&frame);
            let mut state = state.lock();
            state.queries += 1;
            if state.cut_at.take_if(|words| text.contains(*words)).is_some() {
                return Ok(());
            }
        }
        server.write_u8(tag).await?;
        server.write_all(&frame).await?;
    }
}
