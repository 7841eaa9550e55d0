//! Counting a request's body against the server's limit, as it arrives.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use axum::body::Body;
use tokio::{
    sync::oneshot,
    time::{Sleep, sleep},
};

use super::limit::Share;
use crate::body::{Polled, Watcher, poll_next};

/// Counted with the call itself, so that large requests cannot shut out small ones.
const FREE_BYTES: usize = 64 << 10;
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
/// A flag, and the length in four bytes.
const PREFIX: usize = 5;

/// Follows gRPC's framing. A stream's messages are handled one by one, so only the largest counts.
#[derive(Default)]
pub struct Messages {
    /// How much of the present message has come, with its prefix.
    arrived: usize,
    length: usize,
    largest: usize,
}

impl Messages {
    fn take_in(&mut self, mut bytes: &[u8]) {
        while let Some(&byte) = bytes.first() {
            if (1..PREFIX).contains(&self.arrived) {
                self.length = (self.length << 8) | usize::from(byte);
            }
            let step =
                if self.arrived < PREFIX { 1 } else { bytes.len().min(PREFIX + self.length - self.arrived) };
            bytes = &bytes[step..];
            self.arrived += step;
            self.largest = self.largest.max(self.arrived);
            if self.arrived == PREFIX + self.length {
                (self.arrived, self.length) = (0, 0);
            }
        }
    }
}

pub enum Tally {
    /// A body that is read whole, and so must keep coming.
    Whole {
        bytes: usize,
        silence: Option<Pin<Box<Sleep>>>,
    },
    Streamed(Messages),
}

/// A body that its call did not read to the end.
pub enum Leftover {
    Unread(Body),
    /// What is left of one that does not fit.
    Overflow(Body),
}

pub struct Intake {
    tally: Tally,
    share: Arc<Share>,
    has_begun: bool,
    leftover: Option<oneshot::Sender<Leftover>>,
}

impl Intake {
    pub fn new(tally: Tally, share: Arc<Share>) -> (Self, oneshot::Receiver<Leftover>) {
        let (sender, leftover) = oneshot::channel();
        (Self { tally, share, has_begun: false, leftover: Some(sender) }, leftover)
    }

    fn hand_back(&mut self, leftover: Leftover) {
        if let Some(sender) = self.leftover.take() {
            _ = sender.send(leftover);
        }
    }
}

fn failed(why: &'static str) -> Polled {
    Poll::Ready(Some(Err(axum::Error::new(why))))
}

impl Tally {
    /// Gives the bytes that the call now holds at most.
    fn take_in(&mut self, data: &[u8]) -> usize {
        match self {
            Self::Whole { bytes, silence } => {
                *silence = None;
                *bytes += data.len();
                *bytes
            }
            Self::Streamed(messages) => {
                messages.take_in(data);
                messages.largest
            }
        }
    }

    fn poll_silence(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let Self::Whole { silence, .. } = self else { return Poll::Pending };
        silence.get_or_insert_with(|| Box::pin(sleep(LONGEST_SILENCE))).as_mut().poll(context)
    }
}

impl Watcher for Intake {
    fn poll(&mut self, body: &mut Body, context: &mut Context<'_>) -> Polled {
        let Poll::Ready(next) = poll_next(body, context) else {
            ready!(self.tally.poll_silence(context));
            return failed("the rest of the body did not come");
        };
        self.has_begun = true;
        if let Some(Ok(frame)) = &next
            && let Some(data) = frame.data_ref()
            && !self.share.grow_to(self.tally.take_in(data).saturating_sub(FREE_BYTES))
        {
            self.hand_back(Leftover::Overflow(std::mem::take(body)));
            return failed("the server has no room for the body");
        }
        Poll::Ready(next)
    }

    fn end(&mut self, rest: Body) {
        if !self.has_begun {
            self.hand_back(Leftover::Unread(rest));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_largest_message_counts_however_the_bytes_are_cut() {
        let mut stream = Vec::new();
        for length in [300_u32, 0, 70_000, 1, 69_999] {
            stream.push(0);
            stream.extend(length.to_be_bytes());
            stream.resize(stream.len() + length as usize, 0xff);
        }
        for chunk_size in [1, 2, 5, 7, 16_384, stream.len()] {
            let mut messages = Messages::default();
            stream.chunks(chunk_size).for_each(|chunk| messages.take_in(chunk));
            assert_eq!((messages.largest, messages.arrived), (70_005, 0), "in chunks of {chunk_size}");
        }
    }
}
