//! Turning calls away at once when the server has all that it can hold. Nothing queues here.

mod intake;
mod limit;

use std::{sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use futures::StreamExt;
use http::{HeaderValue, Version, header, request::Parts};
use intake::{Intake, Leftover, Messages, Tally};
use limit::{Limit, Share};
use tarn_core::{Code, Core, Error};
use tarn_grpc::MAX_REQUEST_BYTES;

use crate::{
    body::{Watcher, watched},
    console,
    methods::method_at,
    probes, status,
};

const BYTES_A_CALL: usize = 256 << 10;
/// The server's own work writes too, and must not fill a small capacity.
const LEAST_PENDING_WRITES: usize = 64;
const LONGEST_DISCARD: Duration = Duration::from_secs(2);

pub struct Capacity {
    core: Core,
    calls: Arc<Limit>,
    /// Apart from calls, since a stream may stay open for days.
    streams: Arc<Limit>,
    bytes: Arc<Limit>,
}

impl Capacity {
    pub fn new(core: Core, calls: usize) -> Self {
        Self {
            core,
            calls: Limit::new("calls", calls),
            streams: Limit::new("streams", calls),
            bytes: Limit::new("bytes", calls.saturating_mul(BYTES_A_CALL).max(2 * MAX_REQUEST_BYTES)),
        }
    }

    pub fn measure(&self) {
        for limit in [&self.calls, &self.streams, &self.bytes] {
            limit.measure();
        }
    }

    /// A change goes on after its caller has hung up, and then holds no share.
    fn is_store_behind(&self) -> bool {
        self.core.pending_writes() >= self.calls.most().max(LEAST_PENDING_WRITES)
    }
}

/// A stream keeps its share for as long as it has replies.
impl Watcher for Share {}

/// Waits briefly for the start of a request that is answered unread. HTTP/2 takes small frames that
/// arrive after their reply for an attack, and in the end closes the connection with all its other calls.
async fn let_begin(version: Version, body: Body) {
    const LONGEST_WAIT: Duration = Duration::from_millis(250);
    if version == Version::HTTP_2 {
        _ = tokio::time::timeout(LONGEST_WAIT, body.into_data_stream().next()).await;
    }
}

/// What is needed to answer a request once it has been handed on.
struct Sender {
    uri: http::Uri,
    version: Version,
    grpc_content_type: Option<HeaderValue>,
    /// HTTP/1 can stop a body only by closing the connection, and then the client may miss the reply.
    must_finish_sending: bool,
}

impl Sender {
    fn of(head: &Parts) -> Self {
        Self {
            uri: head.uri.clone(),
            version: head.version,
            grpc_content_type: status::grpc_content_type(&head.headers).cloned(),
            must_finish_sending: head.version < Version::HTTP_2 && !head.headers.contains_key(header::EXPECT),
        }
    }

    async fn turn_away(self, limit: &Limit, body: Body) -> Response {
        metrics::counter!("tarn_shed_total", "limit" => limit.name()).increment(1);
        if self.must_finish_sending {
            let mut chunks = body.into_data_stream();
            let discard = async move { while let Some(Ok(_)) = chunks.next().await {} };
            _ = tokio::time::timeout(LONGEST_DISCARD, discard).await;
        } else {
            let_begin(self.version, body).await;
        }
        let message =
            format!("the server has as many {} in flight as it takes; try again in a moment", limit.name());
        let error = Error::new(Code::ResourceExhausted, "SERVER_BUSY", message);
        status::refusal(self.uri.path(), self.grpc_content_type.as_ref(), error)
    }
}

pub async fn shed_excess(State(capacity): State<Arc<Capacity>>, request: Request, next: Next) -> Response {
    if probes::serves(request.uri().path()) || console::serves(request.uri().path()) {
        return next.run(request).await;
    }
    let (head, body) = request.into_parts();
    let sender = Sender::of(&head);
    // The only gRPC that is not Tarn's own is reflection, which streams both ways.
    let is_grpc = sender.grpc_content_type.is_some();
    let (streams_in, streams_out) = method_at(head.uri.path())
        .map_or((is_grpc, is_grpc), |method| (method.is_client_streaming(), method.is_server_streaming()));
    let limit = if streams_in || streams_out { &capacity.streams } else { &capacity.calls };
    let place = Share::empty(limit);
    if capacity.is_store_behind() {
        return sender.turn_away(&capacity.calls, body).await;
    }
    if !place.grow_to(1) {
        return sender.turn_away(limit, body).await;
    }

    let is_framed = sender.grpc_content_type.as_ref().is_some_and(|given| !status::is_grpc_web(given));
    let tally = if streams_in && is_framed {
        Tally::Streamed(Messages::default())
    } else {
        Tally::Whole { bytes: 0, silence: None }
    };
    // Kept here too, since what was read from the body outlives it.
    let bytes = Arc::new(Share::empty(&capacity.bytes));
    let (intake, mut leftover) = Intake::new(tally, bytes.clone());
    let response = next.run(Request::from_parts(head, watched(body, intake))).await;
    drop(bytes);
    let Ok(leftover) = leftover.try_recv() else {
        return if streams_out { response.map(|body| watched(body, place)) } else { response };
    };
    drop(place);
    match leftover {
        Leftover::Overflow(rest) => sender.turn_away(&capacity.bytes, rest).await,
        Leftover::Unread(body) => {
            let_begin(sender.version, body).await;
            response
        }
    }
}
