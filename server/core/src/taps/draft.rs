//! Testing scripts before one is saved, so that attempts cost a tap nothing and leave nothing if they stop.

use tarn_proto::{Metalake, Privilege, Properties, Tap, TapTest};

use super::{
    SavedTap,
    check::{check_tap, check_tap_name},
    permit::Asked,
    save::Wanted,
    source::{Snapshot, redactor_of},
    state::{TapState, fingerprint},
    tap_words,
};
use crate::{
    Caller, Code, Core, Error, Result,
    access::{NO_ROW, Place},
    db::Db,
    record::Record,
};

/// A tap that waits for its script.
#[derive(Clone)]
pub(crate) struct Draft {
    /// All that it is to be, but for the script.
    pub tap: Tap,
    pub secret_keys: Vec<String>,
    /// It would replace a tap that has passed its test.
    pub replaces_working: bool,
    caller: Caller,
    metalake: String,
    /// As it was at the start. A new one has no id.
    record: Record<SavedTap>,
}

impl Db<'_> {
    /// Takes all that saving and testing a script take. A tap that exists keeps its schedule and cursor, and
    /// whichever of its pipeline, label and upstream taps `given` leaves out.
    pub fn draft_tap(&mut self, caller: &Caller, metalake: &str, name: &str, given: Tap) -> Result<Draft> {
        let metalake = self.metalake(caller, metalake)?;
        let (rights, record) =
            (self.rights(caller, metalake.id)?, self.owned_or_new_tap(caller, &metalake, name)?);
        let (is_new, saved) = (record.id == NO_ROW, &record.body.tap);
        rights.require(Privilege::WriteScript, &Place::Metalake, "new or changed Python")?;
        rights.require(
            Privilege::RunTap,
            &if is_new { Place::Metalake } else { record.place() },
            &tap_words(name),
        )?;

        let mut tap =
            Tap { script: String::new(), endpoint: String::new(), schedule: None, enabled: false, ..given };
        tap.depends_on = tap.depends_on.take().or_else(|| saved.depends_on.clone());
        if tap.pipeline.is_empty() {
            tap.pipeline.clone_from(&saved.pipeline);
        }
        if tap.label.is_empty() && !is_new {
            tap.label = self.label_of(record.id)?;
        }
        rights.require_label(&tap.label)?;
        let mut secret_keys = Vec::new();
        if !tap.secret.is_empty() {
            secret_keys.extend(self.secret_values(caller, metalake.id, &tap.secret)?.into_keys());
        }
        check_tap_name("tap_id", name)?;
        let replaces_working = !is_new && self.has_passed_test(&record)?;
        Ok(Draft {
            tap,
            secret_keys,
            replaces_working,
            caller: caller.clone(),
            metalake: metalake.name,
            record,
        })
    }

    /// Its tap as it is now, unless someone has made, changed or deleted that since the draft began.
    fn record_of_draft(&mut self, draft: &Draft) -> Result<(Record<Metalake>, Record<SavedTap>)> {
        let metalake = self.metalake(&draft.caller, &draft.metalake)?;
        let record = self.owned_or_new_tap(&draft.caller, &metalake, &draft.record.name)?;
        if record.etag() != draft.record.etag() {
            let message =
                format!("{} changed while it was being built, and is left so", tap_words(&record.name));
            return Err(Error::new(Code::Aborted, "TAP_CHANGED", message));
        }
        Ok((metalake, record))
    }

    /// With the caller's own rights, so that a script which nobody has read gets no more than they have.
    fn snapshot_of_draft(&mut self, draft: Draft, tap: Tap) -> Result<Snapshot> {
        let (metalake, mut record) = self.record_of_draft(&draft)?;
        self.permit_tap(&draft.caller, &metalake, &record, &tap, Asked::Now)?;
        check_tap(&record.name, &tap)?;
        record.body.tap = tap;
        let cursor = if record.id == NO_ROW { None } else { self.tap_cursor(record.id)? };
        Ok(Snapshot { record, runner: draft.caller, cursor, metalake: metalake.name })
    }
}

impl Core {
    /// `tap` is the draft's with a script. What no other script would mend, such as a parameter's missing
    /// table, is an error and not a failed test.
    pub(crate) async fn try_draft(&self, draft: &Draft, tap: &Tap) -> Result<TapTest> {
        let (draft, tap) = (draft.clone(), tap.clone());
        let snapshot = self.read(move |db| db.snapshot_of_draft(draft, tap)).await?;
        let source = self.tap_source(&snapshot, Properties::new(), None).await?;
        let redactor = redactor_of(&source);
        let test = self.stopping.run_until_cancelled(Box::pin(self.try_tap(source))).await;
        let test = test.ok_or_else(Error::stopping)??;
        Ok(TapTest { message: redactor.redact(&test.message), ..test })
    }

    /// Saves `tap` disabled, with `test` as its last. Returns the script repository's warnings.
    pub(crate) async fn save_draft(
        &self,
        draft: Draft,
        tap: Tap,
        test: Option<TapTest>,
    ) -> Result<Vec<String>> {
        let caller = draft.caller.clone();
        let saved = self.write(move |db| {
            let (metalake, mut record) = db.record_of_draft(&draft)?;
            let wanted = Wanted { tap, sets_schedule: false, sets_enabled: true };
            db.save_tap(&draft.caller, &metalake, &mut record, wanted, Asked::Now)?;
            let state = TapState { test, tested: fingerprint(&record.body.tap), ..db.tap_state(record.id)? };
            db.save_tap_state(record.id, &state)?;
            db.audit_detail(tap_words(&record.name));
            Ok(record)
        });
        let record: Record<SavedTap> = saved.await?;
        Ok(self.push_script(&caller, record.metalake_id, &record.name, &record.body.tap.script).await)
    }
}
