//! Watching a body as it passes.

use std::{
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use futures::StreamExt;
use http::Version;
use http_body::{Frame, SizeHint};

pub type Polled = Poll<Option<Result<Frame<Bytes>, axum::Error>>>;

pub fn poll_next(body: &mut Body, context: &mut Context<'_>) -> Polled {
    Pin::new(body).poll_frame(context)
}

/// Stands between a body and its reader, and is dropped with the body.
pub trait Watcher: Send + Unpin + 'static {
    fn poll(&mut self, body: &mut Body, context: &mut Context<'_>) -> Polled {
        poll_next(body, context)
    }
}

struct Watched<W> {
    body: Body,
    watcher: W,
}

impl<W: Watcher> HttpBody for Watched<W> {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Polled {
        let Self { body, watcher } = self.get_mut();
        watcher.poll(body, context)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

pub fn watched(body: Body, watcher: impl Watcher) -> Body {
    Body::new(Watched { body, watcher })
}

/// Waits briefly for the start of a request that is about to be refused. HTTP/2 takes small frames that
/// arrive after their reply for an attack, and in the end closes the connection with all its other calls.
pub async fn let_begin(version: Version, body: Body) {
    const LONGEST_WAIT: Duration = Duration::from_millis(250);
    if version == Version::HTTP_2 {
        _ = tokio::time::timeout(LONGEST_WAIT, body.into_data_stream().next()).await;
    }
}
