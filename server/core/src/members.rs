//! Finding and listing the records that a metalake holds, as far as a caller may. Not for catalogs.

use std::sync::Arc;

use tarn_proto::{
    Metalake,
    names::{self, Collection},
};
use tarn_store::Id;

use crate::{
    Caller, Error, Result,
    access::{NO_ROW, Place, Rights},
    db::Db,
    record::{Body, Record},
};

/// A page of those that the caller may see.
pub(crate) struct Members<T> {
    pub metalake: Record<Metalake>,
    pub rights: Arc<Rights>,
    pub page: Vec<Record<T>>,
    pub next_page_token: String,
}

impl Db<'_> {
    /// `check` comes before it says whether the member exists.
    pub fn permitted<T: Body>(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        name: &str,
        check: impl FnOnce(&Rights, &Place, &str) -> Result<()>,
    ) -> Result<Record<T>> {
        let found = self.find::<T>(metalake_id, name)?;
        let (name, id) = (names::full_name([name]), found.as_ref().map_or(NO_ROW, |it| it.id));
        let rights = self.rights(caller, metalake_id)?;
        check(&rights, &Place::Member(T::KIND, id), &format!("{} {name}", T::KIND))?;
        found.ok_or_else(|| Error::not_found(T::KIND, &name))
    }

    /// As [`Self::permitted`], by resource name.
    pub fn checked_member<T: Body>(
        &mut self,
        caller: &Caller,
        collection: Collection,
        name: &str,
        check: impl FnOnce(&Rights, &Place, &str) -> Result<()>,
    ) -> Result<(Record<Metalake>, Record<T>)> {
        let (metalake, member) = collection.parse(name)?;
        let metalake = self.metalake(caller, &metalake)?;
        let record = self.permitted(caller, metalake.id, &member, check)?;
        Ok((metalake, record))
    }

    /// The one that a resource name names, if the caller may see it.
    pub fn member<T: Body>(
        &mut self,
        caller: &Caller,
        collection: Collection,
        name: &str,
    ) -> Result<(Record<Metalake>, Record<T>)> {
        self.checked_member(caller, collection, name, Rights::require_sight)
    }

    pub fn members<T: Body>(
        &mut self,
        caller: &Caller,
        parent: &str,
        page_size: i32,
        page_token: &str,
    ) -> Result<Members<T>> {
        let metalake = self.parent(caller, parent)?;
        let rights = self.rights(caller, metalake.id)?;
        let is_shown = |record: &Record<T>| rights.sees(&record.place());
        let (page, next_page_token) = self.page(metalake.id, page_size, page_token, is_shown)?;
        Ok(Members { metalake, rights, page, next_page_token })
    }
}
