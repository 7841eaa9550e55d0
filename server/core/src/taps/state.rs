//! What tests and runs leave of a tap.

use aws_lc_rs::digest::{SHA256, digest};
use prost::Message;
use tarn_proto::{ResetTapCursorRequest, Tap, TapRun, TapTest};
use tarn_store::{Id, taps::TapStateRow};

use super::{SavedTap, check::check_cursor, tap_words};
use crate::{Caller, Core, Result, access::Rights, db::Db, record::Record};

#[derive(Clone, PartialEq, Message)]
pub(super) struct TapState {
    #[prost(string, optional, tag = "1")]
    pub cursor: Option<String>,
    #[prost(message, optional, tag = "2")]
    pub test: Option<TapTest>,
    /// The [`fingerprint`] of what was tested.
    #[prost(bytes = "vec", tag = "3")]
    pub tested: Vec<u8>,
    /// The last run whose records landed, so that it does not land them again if it is resumed.
    #[prost(int64, tag = "4")]
    pub landed_run_id: Id,
    #[prost(message, optional, tag = "5")]
    pub landed: Option<TapRun>,
    /// What this run and those before it landed has been deleted.
    #[prost(int64, tag = "6")]
    pub erased_run_id: Id,
}

/// Of all that a test vouches for.
pub(crate) fn fingerprint(tap: &Tap) -> Vec<u8> {
    let (script, endpoint, packages) = (tap.script.clone(), tap.endpoint.clone(), tap.packages.clone());
    digest(&SHA256, &Tap { script, endpoint, packages, ..Tap::default() }.encode_to_vec()).as_ref().to_vec()
}

impl TapState {
    /// The last test, unless the tap has changed since.
    pub fn test_of(&self, tap: &Tap) -> Option<&TapTest> {
        self.test.as_ref().filter(|_| self.tested == fingerprint(tap))
    }
}

impl Db<'_> {
    pub(super) fn tap_state(&mut self, id: Id) -> Result<TapState> {
        let Some(mut row) = self.tap_state_row(id)? else { return Ok(TapState::default()) };
        Ok(TapState::decode(self.core.options.master_key.open(id, &mut row.body)?)?)
    }

    /// Does nothing if the tap has been deleted.
    pub(super) fn save_tap_state(&mut self, tap_id: Id, state: &TapState) -> Result<()> {
        let Some(tap) = self.resource(tap_id)? else { return Ok(()) };
        let body = self.core.options.master_key.seal(tap_id, state.encode_to_vec())?;
        Ok(self.put_tap_state_row(&TapStateRow { tap_id, metalake_id: tap.metalake_id, body })?)
    }

    /// Whether its last test was of what it is now, and passed.
    pub fn has_passed_test(&mut self, record: &Record<SavedTap>) -> Result<bool> {
        Ok(self.tap_state(record.id)?.test_of(&record.body.tap).is_some_and(|test| test.passed))
    }

    /// As the tap left it, with nothing masked.
    pub fn tap_cursor(&mut self, id: Id) -> Result<Option<String>> {
        Ok(self.tap_state(id)?.cursor)
    }

    /// Checks the cursor, but no right.
    pub fn set_tap_cursor(&mut self, id: Id, cursor: Option<&str>) -> Result<()> {
        cursor.map(check_cursor).transpose()?;
        let state = TapState { cursor: cursor.map(str::to_owned), ..self.tap_state(id)? };
        self.save_tap_state(id, &state)
    }
}

impl Core {
    pub async fn reset_tap_cursor(&self, caller: Caller, request: ResetTapCursorRequest) -> Result<Tap> {
        self.write(move |db| {
            let (metalake, record) = db.checked_tap(&caller, &request.name, Rights::require_owner)?;
            // A cursor can hold the address of the next page.
            if request.cursor.is_some() {
                db.require_secret_of(&caller, metalake.id, &record.body.tap)?;
            }
            db.require_idle(record.id, &tap_words(&record.name))?;
            db.set_tap_cursor(record.id, request.cursor.as_deref())?;
            db.present_tap(&caller, &metalake, &record)
        })
        .await
    }
}
