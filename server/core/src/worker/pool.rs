//! Workers that the operator runs.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tarn_worker_api::Begin;

use super::{
    Job,
    address::{Address, Refusal},
};
use crate::Result;

/// How long a worker that failed is asked only after the others.
const REST: Duration = Duration::from_secs(30);
/// While all are busy, a job waits this long at one before it looks at the others again.
const TURN_SECONDS: u32 = 2;

pub struct WorkerPool(Vec<Member>);

struct Member {
    address: Address,
    failed_at: Mutex<Option<Instant>>,
}

impl Member {
    fn is_resting(&self) -> bool {
        self.failed_at.lock().is_some_and(|time| time.elapsed() < REST)
    }

    async fn open(&self, begin: Begin) -> Result<Job, Refusal> {
        let opened = self.address.open(begin).await;
        let is_well = matches!(opened, Ok(_) | Err(Refusal::Busy));
        *self.failed_at.lock() = (!is_well).then(Instant::now);
        opened
    }
}

impl WorkerPool {
    /// Connects to nothing yet.
    pub fn new(urls: &[String], token: &str, ca_cert: Option<&str>) -> Result<Self> {
        let mut members = Vec::new();
        for url in urls {
            members.push(Member { address: Address::new(url, token, ca_cert)?, failed_at: Mutex::new(None) });
        }
        Ok(Self(members))
    }

    fn in_order_of_asking(&self) -> Vec<&Member> {
        let mut members: Vec<&Member> = self.0.iter().collect();
        fastrand::shuffle(&mut members);
        members.sort_by_cached_key(|member| member.is_resting());
        members
    }

    /// Takes the first worker that has room.
    pub(super) async fn job(&self, begin: Begin) -> Result<Job> {
        let started = Instant::now();
        let mut wait_seconds = 0;
        loop {
            let (mut is_any_busy, mut refusal) = (false, Refusal::Unreachable);
            for member in self.in_order_of_asking() {
                // Waiting for a busy worker is a better bet than one that has just failed.
                if is_any_busy && member.is_resting() {
                    break;
                }
                let wait_seconds = if is_any_busy { 0 } else { wait_seconds };
                match member.open(Begin { wait_seconds, ..begin }).await {
                    Ok(job) => return Ok(job),
                    Err(Refusal::Busy) => is_any_busy = true,
                    Err(unfit @ Refusal::Unfit(_)) => refusal = unfit,
                    Err(Refusal::Unreachable | Refusal::Silent) => {}
                }
            }
            if !is_any_busy {
                return Err(refusal.into());
            }
            let waited = u32::try_from(started.elapsed().as_secs()).unwrap_or(u32::MAX);
            wait_seconds = begin.wait_seconds.saturating_sub(waited).min(TURN_SECONDS);
            if wait_seconds == 0 {
                return Err(Refusal::Busy.into());
            }
        }
    }
}
