//! Saving a tap, with its label, schedule and lineage.

use tarn_connector::secrets::mask_value;
use tarn_proto::{Metalake, Privilege, Schedule, Tap, names};

use super::{
    SavedTap,
    check::{check_tap, check_tap_name},
    enable::test_required,
    permit::Asked,
    reads::reads_of,
    state::fingerprint,
    tap_words,
    upstream::whole_name,
};
use crate::{
    Caller, Result,
    access::{NO_ROW, Place, denied},
    db::Db,
    items::{Item, ItemKind},
    record::Record,
};

/// All that a tap is to be.
pub(super) struct Wanted {
    /// Its schedule counts only with `sets_schedule`.
    pub tap: Tap,
    pub sets_schedule: bool,
    /// Whether `enabled` was asked for. Otherwise a tap whose new script is untested becomes disabled.
    pub sets_enabled: bool,
}

impl Wanted {
    pub fn whole(tap: Tap) -> Self {
        Self { tap, sets_schedule: true, sets_enabled: true }
    }
}

/// What the record keeps of `given`.
fn declared(given: Tap, saved: &Tap) -> Tap {
    let Tap {
        description,
        script,
        endpoint,
        packages,
        secret,
        parameters,
        pipeline,
        enabled,
        depends_on,
        ..
    } = given;
    // As a reply has it, the endpoint stands for the saved one with its token.
    let endpoint = if endpoint == mask_value(&saved.endpoint) { saved.endpoint.clone() } else { endpoint };
    let audit = saved.audit.clone();
    Tap {
        description,
        script,
        endpoint,
        packages,
        secret,
        parameters,
        pipeline,
        enabled,
        depends_on,
        audit,
        ..Tap::default()
    }
}

impl Db<'_> {
    /// The saved tap if the caller owns it, or a new one if there is none and they may create it.
    pub(super) fn owned_or_new_tap(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        name: &str,
    ) -> Result<Record<SavedTap>> {
        let rights = self.rights(caller, metalake.id)?;
        match self.find::<SavedTap>(metalake.id, name)? {
            Some(saved) if rights.owns(&saved.place()) => Ok(saved),
            None if rights.allows(Privilege::CreateTap, &Place::Metalake) => {
                Ok(Record::new(metalake.id, name, SavedTap::default()))
            }
            _ => {
                let (who, what) = (&rights.name, tap_words(name));
                Err(denied(format!("{who} lacks ownership of {what}, or CREATE_TAP if it is new")))
            }
        }
    }

    /// Creates or replaces it, and leaves the script repository alone. Whoever it will run as may name a secret
    /// or a pipeline that they cannot use yet; its tests and runs fail until they can.
    pub fn put_tap(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        name: &str,
        tap: Tap,
    ) -> Result<Record<SavedTap>> {
        let mut record = self.owned_or_new_tap(caller, metalake, name)?;
        self.save_tap(caller, metalake, &mut record, Wanted::whole(tap), Asked::OfOthersOnly)?;
        Ok(record)
    }

    /// With every check of an update. The tap is disabled, unless this script is the one that passed its test.
    pub fn replace_tap_script(
        &mut self,
        caller: &Caller,
        record: &mut Record<SavedTap>,
        script: String,
    ) -> Result<()> {
        self.require_tap_owner(caller, record)?;
        let metalake = self.record::<Metalake>(record.metalake_id)?.ok_or_else(super::deleted_meanwhile)?;
        let tap = Tap { script, label: self.label_of(record.id)?, ..record.body.tap.clone() };
        let wanted = Wanted { tap, sets_schedule: false, sets_enabled: false };
        // On a copy, so that a refusal leaves the caller's as it was.
        let mut changed = record.clone();
        self.save_tap(caller, &metalake, &mut changed, wanted, Asked::Now)?;
        *record = changed;
        Ok(())
    }

    /// The caller owns `record`, or may create it if it has no id.
    pub(super) fn save_tap(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        record: &mut Record<SavedTap>,
        wanted: Wanted,
        asked: Asked,
    ) -> Result<()> {
        let Wanted { tap: mut given, sets_schedule, sets_enabled } = wanted;
        let (label, schedule) = (std::mem::take(&mut given.label), given.schedule.take());
        let (is_new, was_enabled) = (record.id == NO_ROW, record.body.tap.enabled);
        let tap = declared(given, &record.body.tap);
        if is_new {
            self.rights(caller, metalake.id)?.require_label(&label)?;
        }
        self.permit_tap(caller, metalake, record, &tap, asked)?;
        check_tap_name("tap_id", &record.name)?;
        if is_new {
            let rights = self.rights(caller, metalake.id)?;
            self.check_case_free::<SavedTap>(&rights, &record.name)?;
        }
        check_tap(&record.name, &tap).map_err(|error| error.within("tap"))?;

        let needs_test = tap.enabled && (!was_enabled || fingerprint(&tap) != fingerprint(&record.body.tap));
        (record.body.reads, record.body.tap) = (reads_of(&tap), tap);
        if needs_test && !self.has_passed_test(record)? {
            if sets_enabled {
                return Err(test_required(&record.name, "enabled"));
            }
            record.body.tap.enabled = false;
        }
        self.store_tap(caller, record)?;
        if label != self.label_of(record.id)? {
            self.set_label(caller, metalake.id, record.id, &label)?;
            // That has changed its etag.
            *record = self.tap_by_id(record.id)?;
        }

        let item = Item::of_record(ItemKind::Tap, &metalake.name, record);
        if (record.body.tap.enabled && !was_enabled) || (sets_schedule && schedule.is_some()) {
            self.rights(caller, metalake.id)?.require(Privilege::RunTap, &item.place, &item.words())?;
        }
        if record.body.tap.enabled != was_enabled {
            self.rearm_schedule(&item)?;
        }
        if sets_schedule {
            self.replace_schedule(caller, &item, schedule)?;
        }
        self.record_tap_lineage(caller, record)
    }

    fn store_tap(&mut self, caller: &Caller, record: &mut Record<SavedTap>) -> Result<()> {
        self.save_runnable(caller, record, |body| &mut body.saved_for)
    }

    fn replace_schedule(&mut self, caller: &Caller, item: &Item, schedule: Option<Schedule>) -> Result<()> {
        if schedule.is_none() && self.schedule_row(item.id)?.is_some() {
            return self.remove_schedule(caller, item);
        }
        self.set_schedule_of_item(caller, item, schedule)
    }

    pub(super) fn record_tap_lineage(&mut self, caller: &Caller, record: &Record<SavedTap>) -> Result<()> {
        let typed = record.body.reads.iter().filter_map(|read| names::parse_full_name(read).ok());
        let reads: Vec<Vec<String>> = typed.map(|parts| whole_name(&parts)).collect();
        let pipeline = &record.body.tap.pipeline;
        self.note_tap_lineage(caller, record.metalake_id, record.id, &record.name, &reads, pipeline)
    }
}
