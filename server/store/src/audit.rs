//! The audit log.

use diesel::prelude::*;

use crate::{Id, Result, Tx, prepared::Keyed};

diesel::table! {
    audit_entries (sequence) {
        sequence -> BigInt,
        metalake_id -> BigInt,
        entry_time -> BigInt,
        actor -> Text,
        action -> Text,
        object -> Text,
        outcome -> Integer,
        reason -> Text,
        detail -> Text,
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = audit_entries, treat_none_as_default_value = false)]
pub struct AuditRow {
    /// Given when the entry is appended.
    pub sequence: i64,
    /// 0 if it belongs to none.
    pub metalake_id: Id,
    pub entry_time: i64,
    pub actor: String,
    pub action: String,
    pub object: String,
    pub outcome: i32,
    pub reason: String,
    pub detail: String,
}

/// What is unset matches all.
#[derive(Clone, Debug)]
pub struct AuditQuery {
    pub metalake_id: Option<Id>,
    pub actor: Option<String>,
    pub action: Option<String>,
    /// A resource name, with all beneath it.
    pub object: Option<String>,
    pub outcome: Option<i32>,
    pub start_time: Option<i64>,
    pub end_time: Option<i64>,
    pub is_oldest_first: bool,
}

impl Tx {
    pub fn append_audit_row(&mut self, row: AuditRow) -> Result<()> {
        let row = AuditRow { sequence: self.advance("audit", 1)?, ..row };
        insert_rows!(self, audit_entries::table, std::slice::from_ref(&row))
    }

    /// `last` is the sequence that the page before ended with.
    pub fn audit_rows(&mut self, query: &AuditQuery, last: Option<i64>, limit: i64) -> Result<Vec<AuditRow>> {
        use audit_entries::{action, actor, entry_time, metalake_id, object, outcome, sequence};
        on_db!(self, |c| {
            let mut rows = audit_entries::table.into_boxed();
            if let Some(id) = query.metalake_id {
                rows = rows.filter(metalake_id.eq(id));
            }
            if let Some(name) = &query.actor {
                rows = rows.filter(actor.eq(name.clone()));
            }
            if let Some(name) = &query.action {
                rows = rows.filter(action.eq(name.clone()));
            }
            if let Some(name) = &query.object {
                // '.' leads to a nested schema, '/' to anything else beneath, and '0' comes after both.
                let beneath = object.ge(format!("{name}.")).and(object.lt(format!("{name}0")));
                rows = rows.filter(object.eq(name.clone()).or(beneath));
            }
            if let Some(number) = query.outcome {
                rows = rows.filter(outcome.eq(number));
            }
            if let Some(time) = query.start_time {
                rows = rows.filter(entry_time.ge(time));
            }
            if let Some(time) = query.end_time {
                rows = rows.filter(entry_time.lt(time));
            }
            rows = if query.is_oldest_first {
                rows.filter(sequence.gt(last.unwrap_or(0))).order(sequence.asc())
            } else {
                rows.filter(sequence.lt(last.unwrap_or(i64::MAX))).order(sequence.desc())
            };
            rows.limit(limit).load::<AuditRow>(c)
        })
    }

    /// Deletes up to `limit` entries that were made before `time`, and says how many.
    pub fn prune_audit_rows(&mut self, time: i64, limit: i64) -> Result<usize> {
        let old: Vec<i64> = on_db!(self, |c| audit_entries::table
            .filter(audit_entries::entry_time.lt(time))
            .select(audit_entries::sequence)
            .limit(limit)
            .load(c))?;
        self.delete_audit_rows(&old)
    }

    /// Of the entries with this outcome and no metalake, deletes up to `limit` beyond the newest `kept`.
    pub fn trim_audit_rows(&mut self, outcome: i32, kept: i64, limit: i64) -> Result<usize> {
        let surplus: Vec<i64> = on_db!(self, |c| audit_entries::table
            .filter(audit_entries::metalake_id.eq(0_i64))
            .filter(audit_entries::outcome.eq(outcome))
            .select(audit_entries::sequence)
            .order(audit_entries::sequence.desc())
            .limit(limit)
            .offset(kept)
            .load(c))?;
        self.delete_audit_rows(&surplus)
    }

    fn delete_audit_rows(&mut self, sequences: &[i64]) -> Result<usize> {
        on_db!(self, |c| diesel::delete(
            audit_entries::table.filter(audit_entries::sequence.among(sequences))
        )
        .execute(c))
    }
}
