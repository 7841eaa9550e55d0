//! An amount that calls share, and that none waits for.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

pub struct Limit {
    name: &'static str,
    most: usize,
    used: AtomicUsize,
}

/// What one call holds of a limit, until this is dropped.
pub struct Share {
    limit: Arc<Limit>,
    size: AtomicUsize,
}

impl Limit {
    pub fn new(name: &'static str, most: usize) -> Arc<Self> {
        metrics::gauge!("tarn_capacity", "limit" => name).set(most as f64);
        Arc::new(Self { name, most, used: AtomicUsize::new(0) })
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn most(&self) -> usize {
        self.most
    }

    pub fn measure(&self) {
        metrics::gauge!("tarn_in_flight", "limit" => self.name).set(self.used.load(Relaxed) as f64);
    }
}

impl Share {
    pub fn empty(limit: &Arc<Limit>) -> Self {
        Self { limit: limit.clone(), size: AtomicUsize::new(0) }
    }

    /// Changes nothing, and says so, if that much is not left.
    pub fn grow_to(&self, size: usize) -> bool {
        let more = size.saturating_sub(self.size.load(Relaxed));
        if more == 0 {
            return true;
        }
        let grown = |used: usize| Some(used + more).filter(|sum| *sum <= self.limit.most);
        let fits = self.limit.used.fetch_update(Relaxed, Relaxed, grown).is_ok();
        if fits {
            self.size.fetch_add(more, Relaxed);
        }
        fits
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.limit.used.fetch_sub(*self.size.get_mut(), Relaxed);
    }
}
