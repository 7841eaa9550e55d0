//! The record of requests.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};

use parking_lot::Mutex;

#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    /// Percent-decoded and without the API's prefix: `tables/shop.sales.orders`, or `oidc/v1/token`.
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// The whole header, such as `Bearer dummy-token`.
    pub authorization: Option<String>,
}

impl Seen {
    /// Empty if the query lacks it.
    pub fn param(&self, key: &str) -> &str {
        self.query.get(key).map_or("", String::as_str)
    }
}

#[derive(Default)]
pub struct Traffic {
    requests: Mutex<Vec<Seen>>,
    in_flight: AtomicUsize,
    peak: AtomicUsize,
}

/// Counts a request until it is dropped, which also happens when the client hangs up.
pub struct InFlight<'a>(&'a AtomicUsize);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

impl Traffic {
    pub fn record(&self, seen: &Seen) -> InFlight<'_> {
        self.requests.lock().push(seen.clone());
        self.peak.fetch_max(self.in_flight.fetch_add(1, SeqCst) + 1, SeqCst);
        InFlight(&self.in_flight)
    }

    pub fn requests(&self) -> Vec<Seen> {
        self.requests.lock().clone()
    }

    pub fn peak(&self) -> usize {
        self.peak.load(SeqCst)
    }

    pub fn clear(&self) {
        self.requests.lock().clear();
        self.peak.store(0, SeqCst);
    }
}
