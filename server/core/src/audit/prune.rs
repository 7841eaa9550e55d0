//! Keeping the audit log within its bounds.

use std::time::Duration;

use tarn_proto::{AuditOutcome, time};
use tarn_store::MAX_KEYS;

use crate::{Core, Result};

const PERIOD: Duration = Duration::from_secs(60);
const MOST_FAILED_AUTHENTICATIONS: i64 = 10_000;

impl Core {
    pub(crate) async fn tend_audit_log(self) {
        while !self.stopping.is_cancelled() {
            let period = async {
                if let Err(error) = self.prune_audit_log().await {
                    tracing::warn!(%error, "cannot prune the audit log");
                }
                tokio::time::sleep(PERIOD).await;
            };
            self.stopping.run_until_cancelled(period).await;
            self.end_period_of_strangers().await;
        }
    }

    async fn prune_audit_log(&self) -> Result<()> {
        let retention = i64::try_from(self.options.audit_retention.as_millis()).unwrap_or(i64::MAX);
        let (before, limit) = (time::now_millis().saturating_sub(retention), MAX_KEYS as i64);
        let outcome = i32::from(AuditOutcome::Unauthenticated);
        loop {
            let pruned = self.write_batch(move |db| {
                let surplus = db.trim_audit_rows(outcome, MOST_FAILED_AUTHENTICATIONS, limit)?;
                Ok(surplus.max(db.prune_audit_rows(before, limit)?))
            });
            if pruned.await? < MAX_KEYS {
                return Ok(());
            }
        }
    }
}
