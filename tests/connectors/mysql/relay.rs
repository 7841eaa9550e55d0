//! Stands between the connector and a real server, to count, rewrite or cut off its queries.

use std::{io, sync::Arc};

use tarn_connector::Guarded;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
};

use super::Database;

const COM_QUERY: u8 = 3;

type Rewrite = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// The server gets what `rewrite` makes of each query. Nothing cuts the connection.
pub(super) async fn connect(
    database: &Database,
    rewrite: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
) -> Guarded {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, server_address) = (listener.local_addr().unwrap().to_string(), database.address());
    let rewrite: Rewrite = Arc::new(rewrite);
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let server = TcpStream::connect(server_address.as_str()).await.unwrap();
            tokio::spawn(relay(client, server, rewrite.clone()));
        }
    });
    database.connect_to(&address, &[("ssl-mode", "disabled")])
}

async fn relay(client: TcpStream, server: TcpStream, rewrite: Rewrite) {
    let (from_client, mut to_client) = client.into_split();
    let (mut from_server, to_server) = server.into_split();
    tokio::select! {
        _ = tokio::io::copy(&mut from_server, &mut to_client) => {}
        _ = forward(from_client, to_server, rewrite) => {}
    }
}

async fn forward(mut client: OwnedReadHalf, mut server: OwnedWriteHalf, rewrite: Rewrite) -> io::Result<()> {
    loop {
        // Three bytes of length, then the packet's number, which is 0 for a command.
        let header = client.read_u32_le().await?;
        let number = header >> 24;
        let mut payload = vec![0_u8; (header & 0xff_ffff) as usize];
        client.read_exact(&mut payload).await?;
        if number == 0 && payload.first() == Some(&COM_QUERY) {
            let query = String::from_utf8_lossy(&payload[1..]).into_owned();
            let Some(query) = rewrite(&query) else { return Ok(()) };
            payload.truncate(1);
            payload.extend_from_slice(query.as_bytes());
        }
        let mut packet = ((number << 24) | payload.len() as u32).to_le_bytes().to_vec();
        packet.append(&mut payload);
        server.write_all(&packet).await?;
    }
}
