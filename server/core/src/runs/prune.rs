//! Deleting old runs.

use std::time::Duration;

use tarn_proto::time;
use tarn_store::MAX_KEYS;

use crate::Core;

impl Core {
    pub(crate) async fn prune_runs(self) {
        let retention = self.options.run_retention;
        let pause = retention.clamp(Duration::from_secs(1), Duration::from_secs(3600));
        let retention = i64::try_from(retention.as_millis()).unwrap_or(i64::MAX);
        let prune = async {
            loop {
                let before = time::now_millis().saturating_sub(retention);
                match self.write_batch(move |db| Ok(db.prune_runs(before, MAX_KEYS as i64)?)).await {
                    Ok(MAX_KEYS) => continue,
                    Ok(_) => {}
                    Err(error) => tracing::warn!(%error, "cannot prune runs"),
                }
                tokio::time::sleep(pause).await;
            }
        };
        self.stopping.run_until_cancelled(prune).await;
    }
}
