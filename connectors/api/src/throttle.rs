//! One connection's budget: calls in flight, and calls a second.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, sleep_until},
};

pub(crate) struct Throttle {
    in_flight: Semaphore,
    /// Background calls queue here first, so that a live call never waits behind a whole crawl.
    background: Semaphore,
    spacing: Duration,
    /// Held while waiting, so that a caller that gives up books no slot.
    last_start: tokio::sync::Mutex<Option<Instant>>,
    paused_until: Mutex<Instant>,
}

pub(crate) struct Turn<'a> {
    _permits: [Option<SemaphorePermit<'a>>; 2],
}

impl Throttle {
    /// A rate of zero means no limit.
    pub fn new(concurrency: usize, calls_per_second: f64) -> Self {
        Self {
            in_flight: Semaphore::new(concurrency),
            background: Semaphore::new(concurrency),
            spacing: Duration::try_from_secs_f64(calls_per_second.recip()).unwrap_or_default(),
            last_start: tokio::sync::Mutex::new(None),
            paused_until: Mutex::new(Instant::now()),
        }
    }

    pub async fn turn(&self, is_background: bool) -> Turn<'_> {
        let mut background = None;
        if is_background {
            background = self.background.acquire().await.ok();
            let resume = *self.paused_until.lock();
            if resume > Instant::now() {
                sleep_until(resume).await;
            }
        }
        let in_flight = self.in_flight.acquire().await.ok();
        if !self.spacing.is_zero() {
            let mut last_start = self.last_start.lock().await;
            if let Some(last) = *last_start {
                sleep_until(last + self.spacing).await;
            }
            *last_start = Some(Instant::now());
        }
        Turn { _permits: [background, in_flight] }
    }

    /// Holds back every background call, since a source's `Retry-After` is meant for all of them.
    pub fn pause(&self, wait: Duration) {
        let mut paused_until = self.paused_until.lock();
        *paused_until = (*paused_until).max(Instant::now() + wait);
    }
}
