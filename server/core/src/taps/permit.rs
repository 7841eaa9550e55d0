//! What it takes, beyond ownership, to change what a tap does.

use tarn_proto::{
    AssetKind, Metalake, Privilege, Secret, Tap,
    names::{self, SchemaName},
};
use tarn_store::Id;

use super::{SavedTap, parameters::tables_of};
use crate::{
    Caller, Result,
    access::{NO_ROW, Place, Rights},
    db::Db,
    managed::complete_name,
    pipelines::SavedPipeline,
    record::{Body, Record},
    sql::may_select,
};

/// When the rights to a tap's secret and pipeline are asked for. Each test and run asks its owner for them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asked {
    Now,
    /// Not now of the one whose rights it runs with, who may be bringing in a tap before its secret.
    OfOthersOnly,
}

/// Whether it could send its secret somewhere else than before.
fn is_rerouted(old: &Tap, new: &Tap) -> bool {
    (&old.script, &old.endpoint, &old.packages) != (&new.script, &new.endpoint, &new.packages)
        || (&old.secret, &old.parameters, &old.pipeline) != (&new.secret, &new.parameters, &new.pipeline)
}

impl Db<'_> {
    fn require_on_named<T: Body>(&mut self, rights: &Rights, privilege: Privilege, name: &str) -> Result<()> {
        if name.is_empty() {
            return Ok(());
        }
        let id = self.find::<T>(rights.metalake_id, name)?.map_or(NO_ROW, |found| found.id);
        let what = format!("{} {:.255}", T::KIND, names::full_name([name]));
        rights.require(privilege, &Place::Member(T::KIND, id), &what)
    }

    pub fn require_secret_of(&mut self, caller: &Caller, metalake_id: Id, tap: &Tap) -> Result<()> {
        let rights = self.rights(caller, metalake_id)?;
        self.require_on_named::<Secret>(&rights, Privilege::UseSecret, &tap.secret)
    }

    /// Whether a run would have no right that the caller lacks.
    pub fn is_its_runner(&mut self, rights: &Rights, record: &Record<SavedTap>) -> Result<bool> {
        let is_narrowed = !rights.narrowed_to.is_empty() || rights.label.is_some();
        let is_owner = record.id == NO_ROW || rights.principal_id == Some(self.owner_id_of(record.id)?);
        Ok(rights.is_administrator || (is_owner && !is_narrowed))
    }

    fn require_columns_of(&mut self, caller: &Caller, metalake: &Record<Metalake>, tap: &Tap) -> Result<()> {
        let (rights, home) = (self.rights(caller, metalake.id)?, SchemaName::general(&metalake.name));
        for parts in tables_of(&tap.parameters) {
            let table =
                self.securable(caller, &complete_name(parts, AssetKind::Table, &home)?.to_string())?;
            may_select(&rights, &table.place, &table.what)?;
        }
        Ok(())
    }

    /// `record` is what is saved, or an empty one without an id.
    pub(super) fn permit_tap(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        record: &Record<SavedTap>,
        new: &Tap,
        asked: Asked,
    ) -> Result<()> {
        let (rights, old) = (self.rights(caller, metalake.id)?, &record.body.tap);
        if !new.script.is_empty() && (&old.script, &old.packages) != (&new.script, &new.packages) {
            rights.require(Privilege::WriteScript, &Place::Metalake, "new or changed Python")?;
        }
        if !is_rerouted(old, new) {
            return Ok(());
        }
        let is_runner = self.is_its_runner(&rights, record)?;
        if !is_runner {
            self.require_columns_of(caller, metalake, new)?;
        }
        if !is_runner || asked == Asked::Now {
            self.require_secret_of(caller, metalake.id, new)?;
            if old.pipeline != new.pipeline {
                self.require_on_named::<SavedPipeline>(&rights, Privilege::RunPipeline, &new.pipeline)?;
            }
        }
        Ok(())
    }
}
