//! Accepting connections, up to a limit.

use std::{
    future::{Ready, ready},
    io,
    net::{SocketAddr, TcpListener},
    time::Duration,
};

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderValue, Version, header},
    middleware::{Next, from_fn_with_state},
    response::Response,
};
use axum_server::{
    ConnectionShutdown, Handle,
    accept::{Accept, TcpConfigAcceptor, TcpKeepaliveConfig, TcpSocketConfig},
    tls_rustls::{RustlsAcceptor, RustlsConfig},
};
use tokio::{net::TcpStream, task::JoinHandle};

const CONNECTIONS_A_CALL: usize = 4;
const LEAST_CONNECTIONS: usize = 1024;
/// Each connection has one, even while its body is thrown away. A request's line and headers must fit.
const HTTP_1_BUFFER: usize = 64 << 10;
const FIRST_REQUEST: Duration = Duration::from_secs(30);
/// Longer than load balancers keep an idle connection, so that they are the ones to close it.
const LONGEST_IDLE: Duration = Duration::from_secs(15 * 60);
/// When the system starts to ask whether a silent peer is still there.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// The connections of one port.
#[derive(Clone)]
pub struct Connections {
    pub handle: Handle<SocketAddr>,
    most: usize,
}

impl<S> Accept<TcpStream, S> for Connections {
    type Stream = TcpStream;
    type Service = S;
    type Future = Ready<io::Result<(TcpStream, S)>>;

    fn accept(&self, stream: TcpStream, service: S) -> Self::Future {
        if self.handle.connection_count() > self.most {
            metrics::counter!("tarn_shed_total", "limit" => "connections").increment(1);
            return ready(Err(io::Error::other("too many connections")));
        }
        let socket =
            TcpSocketConfig::new().nodelay(true).keepalive(TcpKeepaliveConfig::new().time(KEEPALIVE));
        TcpConfigAcceptor::new(socket).accept(stream, service)
    }
}

/// Near the limit no connection is kept for later, which leaves room for probes and new callers.
async fn close_if_crowded(State(connections): State<Connections>, request: Request, next: Next) -> Response {
    if connections.handle.connection_count() <= connections.most / 4 * 3 {
        return next.run(request).await;
    }
    let (version, connection) =
        (request.version(), request.extensions().get::<ConnectionShutdown>().cloned());
    let mut response = next.run(request).await;
    if version < Version::HTTP_2 {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    } else if let Some(connection) = connection {
        connection.graceful_shutdown();
    }
    response
}

impl Connections {
    pub fn at_most(most: usize) -> Self {
        Self { handle: Handle::new(), most }
    }

    /// A quarter of the process's descriptors are left for the store and the sources.
    pub fn for_calls(calls: usize) -> Self {
        let wanted = (calls * CONNECTIONS_A_CALL).max(LEAST_CONNECTIONS);
        Self::at_most(tarn_api::max_descriptors().map_or(wanted, |most| wanted.min(most / 4 * 3)))
    }

    /// Never ends.
    pub async fn keep_measuring(self) {
        metrics::gauge!("tarn_capacity", "limit" => "connections").set(self.most as f64);
        loop {
            let open = self.handle.connection_count();
            metrics::gauge!("tarn_in_flight", "limit" => "connections").set(open as f64);
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    pub fn serve(
        &self,
        listener: TcpListener,
        tls: Option<RustlsConfig>,
        router: Router,
    ) -> io::Result<JoinHandle<io::Result<()>>> {
        let service = router.layer(from_fn_with_state(self.clone(), close_if_crowded)).into_make_service();
        let mut server =
            axum_server::from_tcp(listener)?.handle(self.handle.clone()).first_request_timeout(FIRST_REQUEST);
        server.http_builder().http1().header_read_timeout(LONGEST_IDLE).max_buf_size(HTTP_1_BUFFER);
        Ok(match tls {
            Some(tls) => {
                tokio::spawn(server.acceptor(RustlsAcceptor::new(tls).acceptor(self.clone())).serve(service))
            }
            None => tokio::spawn(server.acceptor(self.clone()).serve(service)),
        })
    }
}
