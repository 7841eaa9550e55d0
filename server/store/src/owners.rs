//! Who owns what, and the counter that says when decisions must be made anew.

use diesel::prelude::*;

use crate::{
    Id, Object, Result, Tx,
    prepared::Keyed,
    tables::{counters, objects},
};

diesel::table! {
    owners (owned_id) {
        owned_id -> BigInt,
        metalake_id -> BigInt,
        owner_id -> BigInt,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = owners, treat_none_as_default_value = false)]
pub struct Ownership {
    pub owned_id: Id,
    pub metalake_id: Id,
    /// A user or a group.
    pub owner_id: Id,
}

const EPOCH: &str = "access";

impl Tx {
    pub fn access_epoch(&mut self) -> Result<i64> {
        on_db!(self, |c| counters::table.find(EPOCH).select(counters::value).first(c))
    }

    pub fn advance_access_epoch(&mut self) -> Result<()> {
        self.advance(EPOCH, 1).map(drop)
    }

    /// Only those that have an owner of their own.
    pub fn ownerships(&mut self, owned_ids: &[Id]) -> Result<Vec<Ownership>> {
        on_db!(self, |c| owners::table.filter(owners::owned_id.among(owned_ids)).load(c))
    }

    pub fn owned_by(&mut self, owner_ids: &[Id]) -> Result<Vec<Ownership>> {
        on_db!(self, |c| owners::table.filter(owners::owner_id.among(owner_ids)).load(c))
    }

    pub fn set_owner(&mut self, ownership: Ownership) -> Result<()> {
        self.purge_ownerships(&[ownership.owned_id])?;
        insert_rows!(self, owners::table, std::slice::from_ref(&ownership))?;
        self.advance_access_epoch()
    }

    /// Ids are never reused, so an ownership of what is gone decides nothing and the epoch can stay.
    pub fn purge_ownerships(&mut self, owned_ids: &[Id]) -> Result<()> {
        on_db!(self, |c| diesel::delete(owners::table.filter(owners::owned_id.among(owned_ids))).execute(c))
            .map(drop)
    }

    pub fn purge_ownerships_of_metalake(&mut self, metalake_id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(owners::table.filter(owners::metalake_id.eq(metalake_id)))
            .execute(c))?;
        self.advance_access_epoch()
    }

    /// Those of the ids that are objects of this kind.
    pub fn objects_of_kind(&mut self, ids: &[Id], kind: i32) -> Result<Vec<Object>> {
        on_db!(self, |c| objects::table.filter(objects::id.among(ids)).filter(objects::kind.eq(kind)).load(c))
    }
}
