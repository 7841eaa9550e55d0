//! Whose rights an item runs with.

use tarn_store::Id;

use crate::{
    Caller, Error, Result,
    access::NO_ROW,
    db::Db,
    record::{Body, Record},
};

impl Db<'_> {
    /// 0 if it has no owner of its own.
    pub fn owner_id_of(&mut self, item_id: Id) -> Result<Id> {
        Ok(self.ownerships(&[item_id])?.pop().map_or(0, |ownership| ownership.owner_id))
    }

    /// Saves an item, inserting it as the caller's if it is new, and notes its owner in the field `saved_for`.
    pub fn save_runnable<T: Body>(
        &mut self,
        caller: &Caller,
        record: &mut Record<T>,
        saved_for: fn(&mut T) -> &mut Id,
    ) -> Result<()> {
        if record.id == NO_ROW {
            *saved_for(&mut record.body) = self.rights(caller, record.metalake_id)?.principal_id.unwrap_or(0);
            self.insert(caller, record)?;
            self.own(caller, record.metalake_id, record.id)?;
        }
        *saved_for(&mut record.body) = self.owner_id_of(record.id)?;
        self.save(caller, record)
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
