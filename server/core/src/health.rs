//! Whether the server can take calls, and what waits for it.

use tarn_proto::time;

use crate::{Core, Error, Result};

impl Core {
    /// Succeeds if the server can take every kind of call. It answers within seconds, whatever the store does.
    pub async fn check_health(&self) -> Result<()> {
        if self.stopping.is_cancelled() {
            return Err(Error::stopping());
        }
        Ok(self.store.check_health().await?)
    }

    /// These go on after their callers have hung up.
    pub fn pending_writes(&self) -> usize {
        self.store.pending_writes()
    }

    /// Sets the gauges that are read from the store, and so are the same on every replica.
    pub async fn measure_backlog(&self) -> Result<()> {
        let backlog = self.store.monitor(|tx| tx.backlog(time::now_millis())).await?;
        metrics::gauge!("tarn_active_runs", "state" => "queued").set(backlog.queued_runs as f64);
        metrics::gauge!("tarn_active_runs", "state" => "running").set(backlog.running_runs as f64);
        metrics::gauge!("tarn_held_removals").set(backlog.held_removals as f64);
        Ok(())
    }
}
