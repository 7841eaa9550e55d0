//! Watching a body as it passes.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use axum::body::{Body, HttpBody};
use bytes::Bytes;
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

    /// Gets what the reader has left of the body.
    fn end(&mut self, _rest: Body) {}
}

struct Watched<W: Watcher> {
    body: Body,
    watcher: W,
}

impl<W: Watcher> Drop for Watched<W> {
    fn drop(&mut self) {
        self.watcher.end(std::mem::take(&mut self.body));
    }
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
