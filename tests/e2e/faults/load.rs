//! Clients that keep one server busy, each until its first error.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use futures::TryStreamExt;
use tarn_client::{Client, Error, Result};
use tarn_test_support::Tarn;
use tokio::task::JoinHandle;

use super::{ledger::Ledger, runs};

const WRITERS: usize = 4;
const MIXED_CLIENTS: usize = 2;
/// Leaves the servers the time to do their runs.
const PAUSE: Duration = Duration::from_millis(10);

pub struct Load {
    is_stopping: Arc<AtomicBool>,
    clients: Vec<JoinHandle<Result<()>>>,
}

async fn keep_writing(client: Client, ledger: Arc<Ledger>, is_stopping: Arc<AtomicBool>) -> Result<()> {
    while !is_stopping.load(Relaxed) {
        ledger.write(&client).await?;
    }
    Ok(())
}

async fn keep_mixing(
    client: Client,
    ledger: Arc<Ledger>,
    ingestion: &'static str,
    is_stopping: Arc<AtomicBool>,
) -> Result<()> {
    while !is_stopping.load(Relaxed) {
        ledger.write(&client).await?;
        client.search_best("amber", "", true, 20).await?;
        client.list_catalogs().try_next().await?;
        if let Err(error) = runs::try_begin(&client, ingestion, false).await
            && error.reason != "RUN_ACTIVE"
        {
            return Err(error);
        }
        tokio::time::sleep(PAUSE).await;
    }
    Ok(())
}

impl Load {
    /// Writes, as fast as they are answered.
    pub fn of_writes(tarn: &Tarn, ledger: &Arc<Ledger>) -> Self {
        let is_stopping = Arc::new(AtomicBool::new(false));
        let start = |_| tokio::spawn(keep_writing(tarn.client(), ledger.clone(), is_stopping.clone()));
        let clients = (0..WRITERS).map(start).collect();
        Self { is_stopping, clients }
    }

    /// Writes, searches, lists, and one run of the ingestion after another.
    pub fn mixed(tarn: &Tarn, ledger: &Arc<Ledger>, ingestion: &'static str) -> Self {
        let is_stopping = Arc::new(AtomicBool::new(false));
        let start =
            |_| tokio::spawn(keep_mixing(tarn.client(), ledger.clone(), ingestion, is_stopping.clone()));
        let clients = (0..MIXED_CLIENTS).map(start).collect();
        Self { is_stopping, clients }
    }

    /// No call may have failed so far.
    pub async fn unbroken(self) -> Self {
        if self.clients.iter().any(JoinHandle::is_finished) {
            panic!("calls failed without a fault: {:#?}", self.stop().await);
        }
        self
    }

    /// Waits for the calls in flight, and gives the errors.
    pub async fn stop(self) -> Vec<Error> {
        self.is_stopping.store(true, Relaxed);
        let mut errors = Vec::new();
        for client in self.clients {
            errors.extend(client.await.unwrap().err());
        }
        errors
    }

    /// No call may have failed.
    pub async fn finish(self) {
        let errors = self.stop().await;
        assert!(errors.is_empty(), "calls failed without a fault: {errors:#?}");
    }
}

/// The server gave no answer, or said that it is stopping.
#[track_caller]
pub fn assert_cut_off(error: &Error) {
    assert!(matches!(error.reason.as_str(), "" | "SERVER_STOPPING"), "{error:#?}");
}

/// A model catalog's source is the store, so its calls have a source's reason and the store's message.
#[track_caller]
pub fn assert_blames_the_store(error: &Error, reason: &str, words: &str) {
    let has_reason = error.reason == reason || error.reason == "SOURCE_UNAVAILABLE";
    assert!(has_reason && error.message.contains(words), "expected {reason} and {words:?}: {error:#?}");
}
