//! The record of changes and denials.

mod call;
mod list;
mod prune;
mod strangers;

pub(crate) use call::Unrecorded;
pub use call::{Call, Target};
pub(crate) use strangers::Strangers;
use tarn_proto::{AuditOutcome, time};
use tarn_store::{Id, Tx, audit::AuditRow};

use crate::{Result, db::Db, text::abridged};

const LONGEST_TEXT: usize = 4096;

/// Callers choose these texts, and PostgreSQL stores no NUL.
fn bounded(text: &str) -> String {
    abridged(text, LONGEST_TEXT).replace('\0', "\u{fffd}")
}

fn append(tx: &mut Tx, row: AuditRow) -> tarn_store::Result<()> {
    let (actor, object, detail) = (bounded(&row.actor), bounded(&row.object), bounded(&row.detail));
    tx.append_audit_row(AuditRow { entry_time: time::now_millis(), actor, object, detail, ..row })
}

impl Db<'_> {
    /// Records what the server does with an item outside any call.
    pub fn audit_item(
        &mut self,
        item_id: Id,
        actor: &str,
        action: &str,
        outcome: AuditOutcome,
        detail: String,
    ) -> Result<()> {
        let Some(item) = self.item(item_id)? else { return Ok(()) };
        let row = AuditRow {
            metalake_id: item.metalake_id,
            actor: actor.into(),
            action: action.into(),
            object: item.name,
            outcome: outcome.into(),
            detail,
            ..AuditRow::default()
        };
        Ok(append(self, row)?)
    }
}
