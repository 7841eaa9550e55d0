//! One replica's hold on a webhook, and what the holder records.

use std::{
    collections::{HashMap, hash_map::Entry},
    time::Duration,
};

use tarn_proto::{Metalake, Webhook, time};
use tarn_store::{Id, webhooks::WebhookRow};

use super::endpoint::Failure;
use crate::{Code, Error, Result, db::Db, record::Record};

const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Copy)]
pub(super) struct Lease {
    pub webhook_id: Id,
    pub metalake_id: Id,
    fence: i64,
    /// Of the webhook and its metalake when it was taken. The holder lets go if either changes.
    versions: [Option<i64>; 2],
}

/// What a holder sends with.
pub(super) struct Turn {
    pub lease: Lease,
    pub metalake: String,
    pub webhook: Record<Webhook>,
    pub delivered_sequence: i64,
}

/// Doubles with each failure. Up to a quarter is taken off, so that webhooks which fail together spread out.
fn backoff(failure_count: i64, retry_after: Option<Duration>) -> Duration {
    let doubled = (FIRST_WAIT * (1_u32 << (failure_count - 1).clamp(0, 20))).min(LONGEST_WAIT);
    let jittered = doubled.mul_f64(1.0 - fastrand::f64() / 4.0);
    jittered.max(retry_after.unwrap_or_default()).min(LONGEST_WAIT)
}

fn millis_from_now(wait: Duration) -> i64 {
    time::now_millis() + wait.as_millis() as i64
}

impl Db<'_> {
    /// The last change that a metalake's webhooks may send. A disabled one's wait.
    fn last_for_webhooks(&mut self, metalake_id: Id) -> Result<i64> {
        let is_in_use = self.record::<Metalake>(metalake_id)?.is_some_and(|metalake| metalake.body.in_use);
        Ok(if is_in_use { self.last_sequence_up_to(metalake_id, i64::MAX)? } else { 0 })
    }

    /// Those that have changes to look at, and nothing to wait for.
    pub(super) fn due_webhooks(&mut self) -> Result<Vec<Id>> {
        let (mut last_sequences, mut due) = (HashMap::<Id, i64>::new(), Vec::new());
        for row in self.free_webhooks(time::now_millis())? {
            let last = match last_sequences.entry(row.metalake_id) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(unknown) => *unknown.insert(self.last_for_webhooks(row.metalake_id)?),
            };
            if last > row.delivered_sequence {
                due.push(row.webhook_id);
            }
        }
        Ok(due)
    }

    fn webhook_versions(&mut self, row: &WebhookRow) -> Result<[Option<i64>; 2]> {
        let (webhook, metalake) = (self.resource(row.webhook_id)?, self.resource(row.metalake_id)?);
        Ok([webhook.map(|it| it.version), metalake.map(|it| it.version)])
    }

    /// Checks all again, since another replica may have come first.
    pub(super) fn claim_webhook(&mut self, id: Id) -> Result<Option<Turn>> {
        let now = time::now_millis();
        let is_free = |row: &WebhookRow| !row.is_paused && row.retry_time <= now && row.lease_expiry <= now;
        let Some(mut row) = self.webhook_row(id)?.filter(is_free) else { return Ok(None) };
        let metalake = self.record::<Metalake>(row.metalake_id)?.filter(|metalake| metalake.body.in_use);
        let (Some(metalake), Some(webhook)) = (metalake, self.record::<Webhook>(id)?) else {
            return Ok(None);
        };
        row.fence += 1;
        row.lease_expiry = millis_from_now(self.core.options.lease);
        self.put_webhook_row(&row)?;
        let versions = self.webhook_versions(&row)?;
        Ok(Some(Turn {
            lease: Lease { webhook_id: id, metalake_id: row.metalake_id, fence: row.fence, versions },
            metalake: metalake.name,
            webhook,
            delivered_sequence: row.delivered_sequence,
        }))
    }

    fn held_webhook(&mut self, lease: Lease) -> Result<WebhookRow> {
        let held = self.webhook_row(lease.webhook_id)?.filter(|row| row.fence == lease.fence);
        held.ok_or_else(|| Error::new(Code::Aborted, "LEASE_LOST", "the webhook was taken over or deleted"))
    }

    /// Makes the lease last `length` from now. Zero lets go of it.
    pub(super) fn set_webhook_lease(&mut self, lease: Lease, length: Duration) -> Result<()> {
        let lease_expiry = if length.is_zero() { 0 } else { millis_from_now(length) };
        let row = WebhookRow { lease_expiry, ..self.held_webhook(lease)? };
        Ok(self.put_webhook_row(&row)?)
    }

    /// Moves past changes that were filtered out, or that end in one that was sent. Returns whether to go on.
    pub(super) fn advance_webhook(&mut self, lease: Lease, sequence: i64, was_sent: bool) -> Result<bool> {
        let row = self.held_webhook(lease)?;
        let row = WebhookRow {
            // Pruning may have moved it further.
            delivered_sequence: row.delivered_sequence.max(sequence),
            delivery_time: if was_sent { Some(time::now_millis()) } else { row.delivery_time },
            failure_count: 0,
            failure: String::new(),
            ..row
        };
        self.put_webhook_row(&row)?;
        Ok(self.webhook_versions(&row)? == lease.versions)
    }

    /// Records that the change with this sequence was not accepted. All before it are done.
    pub(super) fn fail_webhook(&mut self, lease: Lease, sequence: i64, failure: Failure) -> Result<()> {
        let mut row = self.held_webhook(lease)?;
        row.delivered_sequence = row.delivered_sequence.max(sequence - 1);
        row.failure_count += 1;
        row.failure = failure.message;
        // Settings that changed meanwhile have not been tried yet.
        let is_unchanged = self.webhook_versions(&row)? == lease.versions;
        let wait =
            if is_unchanged { backoff(row.failure_count, failure.retry_after) } else { Duration::ZERO };
        row.retry_time = millis_from_now(wait);
        Ok(self.put_webhook_row(&row)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_up_to_a_limit() {
        for (failure_count, seconds) in [(1, 1), (2, 2), (5, 16), (10, 512), (11, 900), (i64::MAX, 900)] {
            let (wait, full) = (backoff(failure_count, None), Duration::from_secs(seconds));
            assert!((full * 3 / 4..=full).contains(&wait), "{failure_count}: {wait:?}");
        }
    }

    #[test]
    fn an_endpoint_can_lengthen_the_wait_up_to_the_limit_but_not_shorten_it() {
        assert_eq!(backoff(1, Some(Duration::from_secs(60))), Duration::from_secs(60));
        assert_eq!(backoff(1, Some(Duration::MAX)), LONGEST_WAIT);
        assert!(backoff(5, Some(Duration::ZERO)) >= Duration::from_secs(12));
    }
}
