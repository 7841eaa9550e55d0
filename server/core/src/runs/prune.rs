//! Deleting old runs, with a loop that serves whatever else is kept for a time.

use std::time::Duration;

use tarn_proto::time;
use tarn_store::{MAX_KEYS, Tx};

use crate::Core;

/// How long the job that enabled a label stays readable, however short the retention is.
const LABEL_RUN_MILLIS: i64 = 3_600_000;

pub(crate) struct Pruning {
    /// For the log, such as `runs`.
    pub what: &'static str,
    pub retention: Duration,
    /// How long to wait once nothing is left to delete, or after a failure.
    pub pause: Duration,
    pub rows_at_once: usize,
    /// Given a time and a limit, it deletes up to that many older rows, and says how many.
    pub delete: fn(&mut Tx, i64, i64) -> tarn_store::Result<usize>,
}

fn delete_runs(tx: &mut Tx, before: i64, limit: i64) -> tarn_store::Result<usize> {
    tx.prune_runs(before, time::now_millis() - LABEL_RUN_MILLIS, limit)
}

impl Core {
    /// Until the server stops.
    pub(crate) async fn keep_pruning(&self, pruning: Pruning) {
        let Pruning { what, retention, pause, rows_at_once, delete } = pruning;
        let retention = i64::try_from(retention.as_millis()).unwrap_or(i64::MAX);
        let prune = async {
            loop {
                let before = time::now_millis().saturating_sub(retention);
                match self.write_batch(move |db| Ok(delete(db, before, rows_at_once as i64)?)).await {
                    Ok(deleted) if deleted >= rows_at_once => continue,
                    Ok(_) => {}
                    Err(error) => tracing::warn!(%error, "cannot prune {what}"),
                }
                tokio::time::sleep(pause).await;
            }
        };
        self.stopping.run_until_cancelled(prune).await;
    }

    pub(crate) async fn prune_runs(self) {
        let retention = self.options.run_retention;
        let pause = retention.clamp(Duration::from_secs(1), Duration::from_secs(3600));
        let runs = Pruning { what: "runs", retention, pause, rows_at_once: MAX_KEYS, delete: delete_runs };
        self.keep_pruning(runs).await;
    }
}
