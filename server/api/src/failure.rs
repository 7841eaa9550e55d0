//! The error that a caller was given, for the log, the metrics and the traces. Each face frames errors in its
//! own way, in a stream too, so one is noted where it is made.

use std::{cell::Cell, time::Duration};

#[derive(Clone, Copy)]
pub struct Failure {
    pub code: tonic::Code,
    /// The transport's own errors have none.
    pub reason: Option<&'static str>,
}

tokio::task_local! {
    static LAST_FAILURE: Cell<Option<Failure>>;
}

impl Failure {
    /// Set if the call was turned away only because there were too many.
    pub fn retry_after(self) -> Option<Duration> {
        matches!(self.reason, Some("SERVER_BUSY" | "SOURCE_THROTTLED")).then_some(Duration::from_secs(1))
    }

    /// A code alone does not replace the same code with its reason.
    pub fn note(self) {
        _ = LAST_FAILURE.try_with(|last| {
            if self.reason.is_some() || last.get().is_none_or(|noted| noted.code != self.code) {
                last.set(Some(self));
            }
        });
    }
}

/// Also gives the last failure that the work noted.
pub async fn noted_while<T>(work: impl Future<Output = T>) -> (T, Option<Failure>) {
    let noted = async {
        let value = work.await;
        (value, LAST_FAILURE.with(Cell::get))
    };
    LAST_FAILURE.scope(Cell::new(None), noted).await
}

pub fn noted_in<T>(work: impl FnOnce() -> T) -> (T, Option<Failure>) {
    LAST_FAILURE.sync_scope(Cell::new(None), || (work(), LAST_FAILURE.with(Cell::get)))
}
