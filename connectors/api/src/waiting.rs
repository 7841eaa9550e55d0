//! Keeping the calls that wait on one source from taking the whole server's capacity.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use parking_lot::Mutex;
use tokio::task;

/// A connection takes on callers until it has a third as many as are left for all. So one stalled source
/// holds a quarter of the capacity, the next a quarter of the rest, and so on.
const LEFT_FOR_EACH: usize = 3;

/// The live calls that all connections have in hand.
#[derive(Debug)]
pub(crate) struct Crowd {
    capacity: usize,
    size: AtomicUsize,
}

impl Crowd {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, size: AtomicUsize::new(0) }
    }
}

impl Default for Crowd {
    fn default() -> Self {
        Self::new(usize::MAX)
    }
}

/// One connection's part of them.
pub(crate) struct Waiting {
    crowd: Arc<Crowd>,
    /// A caller is a task, so a call that asks several things at once counts once.
    callers: Mutex<HashMap<Option<task::Id>, usize>>,
}

pub(crate) struct Place<'a> {
    waiting: &'a Waiting,
    caller: Option<task::Id>,
}

impl Waiting {
    pub fn new(crowd: Arc<Crowd>) -> Self {
        Self { crowd, callers: Mutex::default() }
    }

    /// Gives nothing if the connection has its share. Its first caller always has a place.
    pub fn join(&self) -> Option<Place<'_>> {
        let (caller, mut callers) = (task::try_id(), self.callers.lock());
        if !callers.contains_key(&caller) {
            let left = self.crowd.capacity.saturating_sub(self.crowd.size.load(Ordering::Relaxed));
            if !callers.is_empty() && callers.len() * LEFT_FOR_EACH >= left {
                return None;
            }
            self.crowd.size.fetch_add(1, Ordering::Relaxed);
        }
        *callers.entry(caller).or_default() += 1;
        Some(Place { waiting: self, caller })
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut callers = self.waiting.callers.lock();
        let Some(calls) = callers.get_mut(&self.caller) else { return };
        *calls -= 1;
        if *calls == 0 {
            callers.remove(&self.caller);
            self.waiting.crowd.size.fetch_sub(1, Ordering::Relaxed);
        }
    }
}
