//! What tags and policies have in common. Both are marks, which are attached to objects by id.

mod carry;
mod change;
mod holder;
mod inherit;
mod spots;

use std::collections::BTreeSet;

pub(crate) use change::Batch;
pub(crate) use inherit::AppliedMarks;
use tarn_proto::{
    Metalake, Privilege,
    names::{self, Collection},
};
use tarn_store::Id;

use crate::{
    Caller, Error, Result,
    access::{NO_ROW, Place},
    db::Db,
    record::{Body, Record, check_name},
};

/// In one request.
const MOST_MARKS: usize = 100;

pub(crate) trait Mark: Body + 'static {
    const COLLECTION: Collection;
    const CREATE: Privilege;
    const APPLY: Privilege;
    /// The request fields that list marks, and what they go on.
    const FIELDS: (&'static str, &'static str);

    /// Follows a change to what is attached to these objects, in the same transaction.
    fn refresh(_db: &mut Db<'_>, _object_ids: &[Id]) -> Result<()> {
        Ok(())
    }
}

fn described<T: Mark>(name: &str) -> String {
    format!("{} {}", T::KIND, names::full_name([name]))
}

impl Db<'_> {
    /// The metalake, if the caller may create such a mark in it.
    pub fn parent_of_new_mark<T: Mark>(&mut self, caller: &Caller, parent: &str) -> Result<Record<Metalake>> {
        let metalake = self.parent(caller, parent)?;
        let what = format!("metalake {}", metalake.name);
        self.rights(caller, metalake.id)?.require(T::CREATE, &Place::Metalake, &what)?;
        Ok(metalake)
    }

    pub fn insert_mark<T: Mark>(&mut self, caller: &Caller, record: &mut Record<T>) -> Result<()> {
        check_name(&format!("{}_id", T::KIND), &record.name)?;
        self.insert(caller, record)?;
        self.own(caller, record.metalake_id, record.id)
    }

    /// For changing or deleting it.
    pub fn owned_mark<T: Mark>(
        &mut self,
        caller: &Caller,
        name: &str,
        etag: &str,
    ) -> Result<(Record<Metalake>, Record<T>)> {
        let (metalake, record) = self.member::<T>(caller, T::COLLECTION, name)?;
        self.rights(caller, metalake.id)?.require_owner(&record.place(), &described::<T>(&record.name))?;
        record.check_etag(etag)?;
        Ok((metalake, record))
    }

    pub fn rename_mark<T: Mark>(
        &mut self,
        caller: &Caller,
        record: &mut Record<T>,
        name: String,
    ) -> Result<()> {
        check_name(&format!("new_{}_id", T::KIND), &name)?;
        record.name = name;
        self.save(caller, record)
    }

    pub fn remove_mark<T: Mark>(&mut self, caller: &Caller, record: &Record<T>) -> Result<()> {
        self.purge_attachments_of_mark(record.id)?;
        self.remove(caller, record)
    }

    /// The marks with these names, each once. The caller must be allowed to apply them all.
    pub fn marks_named<T: Mark>(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        names: &[String],
    ) -> Result<Vec<Record<T>>> {
        if names.len() > MOST_MARKS {
            let field = T::FIELDS.0;
            return Err(Error::invalid(field, format!("one call takes at most {MOST_MARKS} {field}")));
        }
        let (rights, mut marks) = (self.rights(caller, metalake_id)?, Vec::new());
        for name in names.iter().collect::<BTreeSet<_>>() {
            let found = self.find::<T>(metalake_id, name)?;
            let place = Place::Member(T::KIND, found.as_ref().map_or(NO_ROW, |mark| mark.id));
            rights.require(T::APPLY, &place, &described::<T>(name))?;
            marks.push(found.ok_or_else(|| Error::not_found(T::KIND, &names::full_name([name])))?);
        }
        Ok(marks)
    }

    /// The marks with these names or, if there are no names, all that the caller may apply.
    pub fn marks_or_all<T: Mark>(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        names: &[String],
    ) -> Result<Vec<Record<T>>> {
        if !names.is_empty() {
            return self.marks_named(caller, metalake_id, names);
        }
        let (rights, mut marks) = (self.rights(caller, metalake_id)?, self.all::<T>(metalake_id)?);
        marks.retain(|mark| rights.sees(&mark.place()));
        Ok(marks)
    }
}
