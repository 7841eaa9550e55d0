//! Enabling and disabling taps, and the test that comes first.

use tarn_proto::{DisableTapRequest, EnableTapRequest, Privilege, Tap};
use tarn_store::Id;

use super::{SavedTap, tap_words};
use crate::{Caller, Core, Error, Result, access::Rights, db::Db, record::Record};

/// `done` is such as `enabled`.
pub(super) fn test_required(name: &str, done: &str) -> Error {
    let message = format!(
        "tap {name} can be {done} only once it has passed a test as it is now: `tarn tap test {name}`"
    );
    Error::refused("TEST_REQUIRED", message)
}

impl Db<'_> {
    pub fn require_tap_test(&mut self, id: Id, done: &str) -> Result<()> {
        let record = self.tap_by_id(id)?;
        if self.has_passed_test(&record)? { Ok(()) } else { Err(test_required(&record.name, done)) }
    }

    pub fn is_tap_enabled(&mut self, id: Id) -> Result<bool> {
        Ok(self.record::<SavedTap>(id)?.is_some_and(|record| record.body.tap.enabled))
    }

    /// It takes ownership, and enabling also takes RUN_TAP and a passed test.
    pub fn set_tap_enabled(
        &mut self,
        caller: &Caller,
        record: &mut Record<SavedTap>,
        enabled: bool,
    ) -> Result<()> {
        self.require_tap_owner(caller, record)?;
        if record.body.tap.enabled == enabled {
            return Ok(());
        }
        if enabled {
            let rights = self.rights(caller, record.metalake_id)?;
            rights.require(Privilege::RunTap, &record.place(), &tap_words(&record.name))?;
            self.require_tap_test(record.id, "enabled")?;
        }
        record.body.tap.enabled = enabled;
        self.save(caller, record)?;
        let item = self.item_of_tap(record)?;
        self.rearm_schedule(&item)
    }
}

impl Core {
    async fn switch_tap(&self, caller: Caller, name: String, etag: String, enabled: bool) -> Result<Tap> {
        self.write(move |db| {
            let (metalake, mut record) = db.checked_tap(&caller, &name, Rights::require_owner)?;
            record.check_etag(&etag)?;
            db.set_tap_enabled(&caller, &mut record, enabled)?;
            db.present_tap(&caller, &metalake, &record)
        })
        .await
    }

    pub async fn enable_tap(&self, caller: Caller, request: EnableTapRequest) -> Result<Tap> {
        self.switch_tap(caller, request.name, request.etag, true).await
    }

    pub async fn disable_tap(&self, caller: Caller, request: DisableTapRequest) -> Result<Tap> {
        self.switch_tap(caller, request.name, request.etag, false).await
    }
}
