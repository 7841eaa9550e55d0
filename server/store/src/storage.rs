//! What is still owed outside the store: folders to delete, and writes to bring into the catalog.

use diesel::prelude::*;

use crate::{Id, Result, Tx};

diesel::table! {
    discarded_folders (id) {
        id -> BigInt,
        catalog_id -> BigInt,
        url -> Text,
        is_local -> Bool,
        is_draft -> Bool,
        due_time -> BigInt,
        attempt_count -> BigInt,
    }
}

diesel::table! {
    unsettled_writes (id) {
        id -> BigInt,
        table_id -> Nullable<BigInt>,
        url -> Text,
        known_version -> BigInt,
        actor -> Text,
        run_id -> Nullable<BigInt>,
        due_time -> BigInt,
        attempt_count -> BigInt,
        was_missed -> Bool,
    }
}

diesel::allow_tables_to_appear_in_same_query!(discarded_folders, unsettled_writes);

#[derive(Clone, Debug, PartialEq, Eq, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = discarded_folders, treat_none_as_default_value = false)]
pub struct DiscardedFolder {
    pub id: Id,
    pub catalog_id: Id,
    pub url: String,
    pub is_local: bool,
    /// It is being filled, and may yet be kept.
    pub is_draft: bool,
    pub due_time: i64,
    pub attempt_count: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = unsettled_writes, treat_none_as_default_value = false, treat_none_as_null = true)]
pub struct UnsettledWrite {
    pub id: Id,
    /// Unset if the write makes the table.
    pub table_id: Option<Id>,
    /// The table's folder.
    pub url: String,
    /// The catalog's when the write began.
    pub known_version: i64,
    pub actor: String,
    pub run_id: Option<Id>,
    pub due_time: i64,
    pub attempt_count: i64,
    /// The log has been read once, and did not have it.
    pub was_missed: bool,
}

impl Tx {
    pub fn insert_discarded_folder(&mut self, row: &DiscardedFolder) -> Result<()> {
        insert_rows!(self, discarded_folders::table, std::slice::from_ref(row))
    }

    pub fn update_discarded_folder(&mut self, row: &DiscardedFolder) -> Result<()> {
        on_db!(self, |c| diesel::update(discarded_folders::table.find(row.id)).set(row).execute(c)).map(drop)
    }

    pub fn delete_discarded_folder(&mut self, id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(discarded_folders::table.find(id)).execute(c))?;
        self.delete_resource(id)
    }

    pub fn draft_folder(&mut self, url: &str) -> Result<Option<DiscardedFolder>> {
        let drafts = discarded_folders::table.filter(discarded_folders::is_draft.eq(true));
        on_db!(self, |c| drafts.filter(discarded_folders::url.eq(url)).first(c).optional())
    }

    /// Leaves out a folder that a write may still be adding to.
    pub fn due_folders(&mut self, now: i64, is_local: bool, limit: i64) -> Result<Vec<DiscardedFolder>> {
        on_db!(self, |c| discarded_folders::table
            .filter(discarded_folders::due_time.le(now))
            .filter(discarded_folders::is_local.eq(is_local))
            .filter(discarded_folders::url.ne_all(unsettled_writes::table.select(unsettled_writes::url)))
            .order(discarded_folders::due_time)
            .limit(limit)
            .load(c))
    }

    pub fn insert_unsettled_write(&mut self, row: &UnsettledWrite) -> Result<()> {
        insert_rows!(self, unsettled_writes::table, std::slice::from_ref(row))
    }

    /// Says whether it is still there, as does [`Self::delete_unsettled_write`].
    pub fn update_unsettled_write(&mut self, row: &UnsettledWrite) -> Result<bool> {
        on_db!(self, |c| diesel::update(unsettled_writes::table.find(row.id)).set(row).execute(c))
            .map(|count| count > 0)
    }

    pub fn delete_unsettled_write(&mut self, id: Id) -> Result<bool> {
        on_db!(self, |c| diesel::delete(unsettled_writes::table.find(id)).execute(c)).map(|count| count > 0)
    }

    pub fn due_writes(&mut self, now: i64, limit: i64) -> Result<Vec<UnsettledWrite>> {
        let due = unsettled_writes::table.filter(unsettled_writes::due_time.le(now));
        on_db!(self, |c| due.order(unsettled_writes::due_time).limit(limit).load(c))
    }
}
