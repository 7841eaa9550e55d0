//! Whose rights an item runs with.

use tarn_store::Id;

use crate::{Caller, Error, Result, db::Db};

impl Db<'_> {
    /// 0 if it has no owner of its own.
    pub fn owner_id_of(&mut self, item_id: Id) -> Result<Id> {
        Ok(self.ownerships(&[item_id])?.pop().map_or(0, |ownership| ownership.owner_id))
    }

    /// `saved_for` is its owner when it was last saved, or 0 if it had none, and `kind` is a word such as
    /// `flow`. Giving an item away must not lend its author someone else's rights.
    pub fn runner(&mut self, item_id: Id, saved_for: Id, kind: &str) -> Result<Caller> {
        if saved_for != 0 && saved_for != self.owner_id_of(item_id)? {
            let message =
                format!("the {kind} has changed hands, and runs again once its new owner has saved it");
            return Err(Error::refused("OWNER_CHANGED", message));
        }
        self.owner_as_caller(item_id)
    }
}
