//! Failed authentications. Anyone can cause them, so only a few get an entry and the rest are counted.

use std::sync::atomic::{AtomicU64, Ordering};

use tarn_proto::AuditOutcome;
use tarn_store::audit::AuditRow;

use super::append;
use crate::{Core, Error};

const MOST_ENTRIES_A_PERIOD: u64 = 10;

/// How many this replica has seen in the present period.
#[derive(Default)]
pub(crate) struct Strangers(AtomicU64);

impl Core {
    /// For a face that turns a caller away. Nothing that the caller sent is kept.
    pub async fn record_failed_authentication(&self, error: &Error) {
        if self.strangers.0.fetch_add(1, Ordering::Relaxed) < MOST_ENTRIES_A_PERIOD {
            self.append_unauthenticated(error.reason, String::new()).await;
        }
    }

    pub(super) async fn end_period_of_strangers(&self) {
        let unrecorded = self.strangers.0.swap(0, Ordering::Relaxed).saturating_sub(MOST_ENTRIES_A_PERIOD);
        if unrecorded > 0 {
            let detail = format!("{unrecorded} more failed authentications");
            self.append_unauthenticated("TOO_MANY", detail).await;
        }
    }

    async fn append_unauthenticated(&self, reason: &str, detail: String) {
        let row = AuditRow {
            action: "Authenticate".into(),
            outcome: AuditOutcome::Unauthenticated.into(),
            reason: reason.into(),
            detail,
            ..AuditRow::default()
        };
        if let Err(error) = self.write_batch(move |db| Ok(append(db, row)?)).await {
            tracing::warn!(%error, "cannot record a failed authentication");
        }
    }
}
