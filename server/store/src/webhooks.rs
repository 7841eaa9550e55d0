//! Each webhook's place in the change log, and who sends for it.

use diesel::prelude::*;

use crate::{Id, Result, Tx, tables::changes};

diesel::table! {
    webhooks (webhook_id) {
        webhook_id -> BigInt,
        metalake_id -> BigInt,
        is_paused -> Bool,
        delivered_sequence -> BigInt,
        missed_sequence -> BigInt,
        delivery_time -> Nullable<BigInt>,
        failure_count -> BigInt,
        failure -> Text,
        retry_time -> BigInt,
        fence -> BigInt,
        lease_expiry -> BigInt,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = webhooks, primary_key(webhook_id))]
#[diesel(treat_none_as_default_value = false, treat_none_as_null = true)]
pub struct WebhookRow {
    /// The id of its resource.
    pub webhook_id: Id,
    pub metalake_id: Id,
    pub is_paused: bool,
    /// Every change up to this one has been delivered, filtered out or missed.
    pub delivered_sequence: i64,
    /// The last change that was pruned before its turn came, or 0.
    pub missed_sequence: i64,
    pub delivery_time: Option<i64>,
    pub failure_count: i64,
    pub failure: String,
    /// Nothing is sent before this.
    pub retry_time: i64,
    pub fence: i64,
    pub lease_expiry: i64,
}

impl Tx {
    pub fn webhook_row(&mut self, id: Id) -> Result<Option<WebhookRow>> {
        on_db!(self, |c| webhooks::table.find(id).first(c).optional())
    }

    /// Those that are not paused, not waiting to try again, and held by nobody.
    pub fn free_webhooks(&mut self, now: i64) -> Result<Vec<WebhookRow>> {
        let free = webhooks::table
            .filter(webhooks::is_paused.eq(false))
            .filter(webhooks::retry_time.le(now))
            .filter(webhooks::lease_expiry.le(now))
            .order(webhooks::webhook_id);
        on_db!(self, |c| free.load(c))
    }

    pub fn put_webhook_row(&mut self, row: &WebhookRow) -> Result<()> {
        let updated =
            on_db!(self, |c| diesel::update(webhooks::table.find(row.webhook_id)).set(row).execute(c))?;
        if updated == 0 { insert_rows!(self, webhooks::table, std::slice::from_ref(row)) } else { Ok(()) }
    }

    /// The greatest sequence of a metalake's changes that is at most `limit`, or 0.
    pub fn last_sequence_up_to(&mut self, metalake_id: Id, limit: i64) -> Result<i64> {
        let newest = changes::table
            .filter(changes::metalake_id.eq(metalake_id))
            .filter(changes::sequence.le(limit))
            .order(changes::sequence.desc())
            .select(changes::sequence);
        let newest: Option<i64> = on_db!(self, |c| newest.first(c).optional())?;
        Ok(newest.unwrap_or_default())
    }

    /// Comes just before the log is pruned up to `sequence`: afterwards nothing says whose changes went.
    pub fn note_changes_missed_by_webhooks(&mut self, sequence: i64) -> Result<()> {
        let behind =
            webhooks::table.filter(webhooks::delivered_sequence.lt(sequence)).order(webhooks::webhook_id);
        let behind: Vec<WebhookRow> = on_db!(self, |c| behind.load(c))?;
        for row in behind {
            let last = self.last_sequence_up_to(row.metalake_id, sequence)?;
            if last > row.delivered_sequence {
                self.put_webhook_row(&WebhookRow { delivered_sequence: last, missed_sequence: last, ..row })?;
            }
        }
        Ok(())
    }

    pub fn purge_webhook(&mut self, id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(webhooks::table.find(id)).execute(c))?;
        self.delete_resource(id)
    }

    pub fn purge_webhooks_of_metalake(&mut self, id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(webhooks::table.filter(webhooks::metalake_id.eq(id))).execute(c))
            .map(drop)
    }
}
