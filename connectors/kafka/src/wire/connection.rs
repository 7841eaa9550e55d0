//! One socket to one broker: TLS, frames, and the choice of versions.

use std::{collections::HashMap, io};

use bytes::Bytes;
use futures::FutureExt;
use kafka_protocol::{
    messages::{ApiVersionsRequest, RequestHeader, ResponseHeader},
    protocol::{Decodable, Encodable, HeaderVersion, StrBytes, VersionRange},
};
use tarn_connector::{Error, MAX_REPLY_BYTES, Result, resolve_host};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::TcpStream,
};
use tokio_rustls::{TlsConnector, rustls::pki_types::ServerName};

use super::{apis::Api, check, shape};
use crate::settings::Address;

trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

/// Must not be used again after a call that failed or was dropped: its reply may still come.
pub struct Connection {
    socket: Box<dyn Socket>,
    address: Address,
    offered: HashMap<i16, VersionRange>,
    last_id: i32,
}

impl Connection {
    pub async fn open(address: &Address, tls: Option<&TlsConnector>) -> Result<Self> {
        let cannot_reach = |error: io::Error| Error::unavailable(format!("cannot reach {address}: {error}"));
        let found = resolve_host(&address.host, address.port).await?;
        let tcp = TcpStream::connect(found.as_slice()).await.map_err(cannot_reach)?;
        tcp.set_nodelay(true).map_err(cannot_reach)?;
        let socket: Box<dyn Socket> = match tls {
            None => Box::new(tcp),
            Some(tls) => {
                let name = ServerName::try_from(address.host.clone())
                    .map_err(|error| Error::config(format!("cannot use TLS with {address}: {error}")))?;
                Box::new(tls.connect(name, tcp).await.map_err(|error| handshake_error(address, &error))?)
            }
        };

        let mut connection = Self { socket, address: address.clone(), offered: HashMap::new(), last_id: 0 };
        let reply = connection.call_in(&ApiVersionsRequest::default(), 0).await?;
        check(reply.error_code, None, "the broker's versions")?;
        for api in reply.api_keys {
            connection
                .offered
                .insert(api.api_key, VersionRange { min: api.min_version, max: api.max_version });
        }
        Ok(connection)
    }

    /// A broker never speaks first, so anything to read means that it has hung up.
    pub fn is_open(&mut self) -> bool {
        self.socket.read_u8().now_or_never().is_none()
    }

    /// Uses the newest version that both sides know.
    pub async fn call<R: Api>(&mut self, request: &R) -> Result<R::Response> {
        let shared = self.offered.get(&R::KEY).map(|offered| offered.intersect(&R::USABLE));
        let Some(shared) = shared.filter(|shared| !shared.is_empty()) else {
            let VersionRange { min, max } = R::USABLE;
            // Not `Unsupported`, which would let a listing pass for one that the source does not have.
            return Err(Error::from_source(format!(
                "{} does not offer {} in versions {min} to {max}",
                self.address,
                R::NAME
            )));
        };
        self.call_in(request, shared.max).await
    }

    async fn call_in<R: Api>(&mut self, request: &R, version: i16) -> Result<R::Response> {
        self.last_id = self.last_id.wrapping_add(1);
        let frame = encode(request, version, self.last_id)?;
        let body = self.exchange(&frame).await?;
        decode::<R>(body, version, self.last_id).map_err(|problem| {
            Error::from_source(format!("cannot read the {} reply of {}: {problem}", R::NAME, self.address))
        })
    }

    async fn exchange(&mut self, frame: &[u8]) -> Result<Bytes> {
        let Self { socket, address, .. } = self;
        let address: &Address = address;
        let lost = |error: io::Error| {
            Error::unavailable(format!(
                "lost the connection to {address}: {error}. If it always happens, check `security.protocol`"
            ))
        };
        socket.write_all(frame).await.map_err(lost)?;
        socket.flush().await.map_err(lost)?;

        let size = socket.read_u32().await.map_err(lost)?;
        if let [0x15, 0x03, ..] = size.to_be_bytes() {
            return Err(Error::config(format!(
                "{address} answered with a TLS alert: set `security.protocol` to SSL or SASL_SSL"
            )));
        }
        if size as usize > MAX_REPLY_BYTES {
            return Err(Error::from_source(format!(
                "{address} is not a Kafka broker, or its reply is larger than {} MiB",
                MAX_REPLY_BYTES >> 20
            )));
        }
        // Grows with what arrives, not with what was announced.
        let mut body = Vec::new();
        AsyncReadExt::take(socket, u64::from(size)).read_to_end(&mut body).await.map_err(lost)?;
        if body.len() < size as usize {
            return Err(lost(io::ErrorKind::UnexpectedEof.into()));
        }
        Ok(Bytes::from(body))
    }
}

fn handshake_error(address: &Address, error: &io::Error) -> Error {
    if error.to_string().contains("invalid peer certificate") {
        let remedy = tarn_connector::tls::remedy(&error.to_string());
        Error::config(format!("cannot trust {address}: {error}. {remedy}"))
    } else {
        Error::unavailable(format!(
            "the TLS handshake with {address} failed: {error}. If it always does, check `security.protocol`"
        ))
    }
}

fn encode<R: Api>(request: &R, version: i16, id: i32) -> Result<Vec<u8>> {
    let header = RequestHeader::default()
        .with_request_api_key(R::KEY)
        .with_request_api_version(version)
        .with_correlation_id(id)
        .with_client_id(Some(StrBytes::from_static_str("tarn")));
    let mut frame = vec![0u8; 4];
    header
        .encode(&mut frame, R::header_version(version))
        .and_then(|()| request.encode(&mut frame, version))
        .map_err(|error| Error::invalid(format!("cannot write a {} request: {error}", R::NAME)))?;
    let size = i32::try_from(frame.len() - 4).map_err(|_| Error::invalid("the request is too large"))?;
    frame[..4].copy_from_slice(&size.to_be_bytes());
    Ok(frame)
}

fn decode<R: Api>(mut body: Bytes, version: i16, id: i32) -> Result<R::Response, String> {
    let header_version = <R::Response as HeaderVersion>::header_version(version);
    let header = ResponseHeader::decode(&mut body, header_version).map_err(|error| error.to_string())?;
    if header.correlation_id != id {
        return Err("it answers another request".into());
    }
    if !shape::fits(&body, R::REPLY, version, header_version > 0) {
        return Err("it is shorter than its lists say".into());
    }
    <R::Response as Decodable>::decode(&mut body, version).map_err(|error| error.to_string())
}
