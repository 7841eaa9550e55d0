//! Keeping the audit log within its bounds.

use std::time::Duration;

use tarn_proto::AuditOutcome;
use tarn_store::{MAX_KEYS, Tx};

use crate::{Core, runs::Pruning};

const PERIOD: Duration = Duration::from_secs(60);
const MOST_FAILED_AUTHENTICATIONS: i64 = 10_000;

fn delete_entries(tx: &mut Tx, before: i64, limit: i64) -> tarn_store::Result<usize> {
    let outcome = i32::from(AuditOutcome::Unauthenticated);
    let surplus = tx.trim_audit_rows(outcome, MOST_FAILED_AUTHENTICATIONS, limit)?;
    Ok(surplus.max(tx.prune_audit_rows(before, limit)?))
}

impl Core {
    pub(crate) async fn tend_audit_log(self) {
        let entries = Pruning {
            what: "the audit log",
            retention: self.options.audit_retention,
            pause: PERIOD,
            rows_at_once: MAX_KEYS,
            delete: delete_entries,
        };
        let count_strangers = async {
            while !self.stopping.is_cancelled() {
                self.stopping.run_until_cancelled(tokio::time::sleep(PERIOD)).await;
                self.end_period_of_strangers().await;
            }
        };
        tokio::join!(self.keep_pruning(entries), count_strangers);
    }
}
