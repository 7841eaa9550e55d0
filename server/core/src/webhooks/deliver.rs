//! Following the change log for each webhook.

use std::time::Duration;

use tarn_proto::Webhook;
use tarn_store::{ChangeRow, Id};

use super::{
    endpoint::{Endpoint, Failure, payload},
    lease::{Lease, Turn},
};
use crate::{
    Code, Core, Result,
    db::Db,
    history::{Sight, change_of},
};

const POLL_EVERY: Duration = Duration::from_millis(400);
const READ_AT_ONCE: i64 = 200;

fn wants(webhook: &Webhook, row: &ChangeRow) -> bool {
    (webhook.change_types.is_empty() || webhook.change_types.contains(&row.change_type))
        && (webhook.kinds.is_empty() || webhook.kinds.contains(&row.kind))
}

impl Db<'_> {
    /// The changes that a webhook's owner may see now. Unset if the owner is disabled.
    fn shown_to_webhook(&mut self, lease: Lease, rows: Vec<ChangeRow>) -> Result<Option<Vec<ChangeRow>>> {
        let owner = self.owner_as_caller(lease.webhook_id)?;
        let rights = match self.rights(&owner, lease.metalake_id) {
            Err(error) if error.code == Code::PermissionDenied => return Ok(None),
            other => other?,
        };
        let mut sight = Sight::new(&rights);
        sight.shown_changes(self, rows).map(Some)
    }
}

impl Core {
    pub(crate) async fn deliver_webhooks(self) {
        while !self.stopping.is_cancelled() {
            // A read first, so that an idle replica never takes the write lock.
            match self.read(|db| db.due_webhooks()).await {
                Ok(due) => self.claim_webhooks(due).await,
                Err(error) => tracing::warn!(%error, "cannot look for webhooks"),
            }
            self.stopping.run_until_cancelled(tokio::time::sleep(POLL_EVERY)).await;
        }
    }

    /// A task each, so that no endpoint waits for another.
    async fn claim_webhooks(&self, due: Vec<Id>) {
        for id in due {
            if self.stopping.is_cancelled() {
                return;
            }
            match self.write(move |db| db.claim_webhook(id)).await {
                Ok(Some(turn)) => {
                    self.background.spawn(self.clone().hold_webhook(turn));
                }
                Ok(None) => {}
                Err(error) => tracing::warn!(%error, id, "cannot claim a webhook"),
            }
        }
    }

    async fn hold_webhook(self, turn: Turn) {
        let lease = turn.lease;
        let mut ended = tokio::select! {
            ended = self.send_webhook_backlog(&turn) => ended,
            lost = self.keep_webhook_lease(lease) => lost,
            () = self.stopping.cancelled() => Ok(()),
        };
        // If progress cannot be recorded the lease is left to lapse, or one change would be sent at every poll.
        if ended.is_ok() {
            ended = self.write_batch(move |db| db.set_webhook_lease(lease, Duration::ZERO)).await;
        }
        let webhook = turn.webhook.name.as_str();
        match ended {
            Ok(()) => {}
            Err(error) if error.code == Code::Aborted => {
                tracing::info!(%error, webhook, "deliveries stopped")
            }
            Err(error) => tracing::warn!(%error, webhook, "deliveries stopped"),
        }
    }

    /// Ends only in an error. One request may take longer than a lease lasts.
    async fn keep_webhook_lease(&self, lease: Lease) -> Result<()> {
        let length = self.options.lease;
        loop {
            tokio::time::sleep(length / 3).await;
            self.write(move |db| db.set_webhook_lease(lease, length)).await?;
        }
    }

    /// Until the log ends, a change fails or the settings change. Progress need not be synced, since
    /// losing some only sends changes again.
    async fn send_webhook_backlog(&self, turn: &Turn) -> Result<()> {
        let (lease, mut after) = (turn.lease, turn.delivered_sequence);
        let endpoint = Endpoint::of(&turn.webhook).map_err(|error| Failure::new(&error.message));
        loop {
            let mut rows: Vec<ChangeRow> =
                self.read(move |db| Ok(db.changes(lease.metalake_id, after, READ_AT_ONCE)?)).await?;
            let Some(last) = rows.last().map(|row| row.sequence) else { return Ok(()) };
            rows.retain(|row| wants(&turn.webhook.body, row));
            let Some(rows) = self.sendable_changes(turn, rows).await? else { return Ok(()) };
            for row in rows {
                // Asked again, since the deliveries before it may have taken long.
                let Some(mut shown) = self.sendable_changes(turn, vec![row]).await? else { return Ok(()) };
                let Some(row) = shown.pop() else { continue };
                let sequence = row.sequence;
                let id = format!("msg_{}_{sequence}", lease.webhook_id);
                let body = payload(&turn.metalake, &change_of(&turn.metalake, row));
                let outcome = match &endpoint {
                    Ok(endpoint) => endpoint.post(&id, body).await,
                    Err(failure) => Err(failure.clone()),
                };
                if !self.record_webhook_attempt(turn, sequence, outcome).await? {
                    return Ok(());
                }
                after = sequence;
            }
            if after < last && !self.write_batch(move |db| db.advance_webhook(lease, last, false)).await? {
                return Ok(());
            }
            after = last;
        }
    }

    /// Unset if there is nobody to send for. That counts as a failure, so the changes wait.
    async fn sendable_changes(&self, turn: &Turn, rows: Vec<ChangeRow>) -> Result<Option<Vec<ChangeRow>>> {
        let Some(first) = rows.first().map(|row| row.sequence) else { return Ok(Some(rows)) };
        let lease = turn.lease;
        let shown = self.read(move |db| db.shown_to_webhook(lease, rows)).await?;
        if shown.is_none() {
            let failure = Failure::new("its owner is disabled; `tarn owner set` gives it another");
            self.record_webhook_attempt(turn, first, Err(failure)).await?;
        }
        Ok(shown)
    }

    /// Returns whether to go on.
    async fn record_webhook_attempt(
        &self,
        turn: &Turn,
        sequence: i64,
        outcome: Result<(), Failure>,
    ) -> Result<bool> {
        let (lease, webhook) = (turn.lease, turn.webhook.name.as_str());
        let word = if outcome.is_ok() { "accepted" } else { "failed" };
        metrics::counter!("tarn_webhook_deliveries_total", "outcome" => word).increment(1);
        match outcome {
            Ok(()) => self.write_batch(move |db| db.advance_webhook(lease, sequence, true)).await,
            Err(failure) => {
                tracing::warn!(webhook, sequence, why = failure.message.as_str(), "a delivery failed");
                self.write_batch(move |db| db.fail_webhook(lease, sequence, failure)).await?;
                Ok(false)
            }
        }
    }
}
