//! What is kept of a managed catalog's assets beside their definitions.

use diesel::{dsl::sql, prelude::*, sql_types::Bool};

use crate::{EdgeRow, Id, Result, Tx, UNRESOLVED, edges::TARGET_HAS_LEFT, prepared::Keyed, tables::edges};

diesel::table! {
    managed_assets (object_id) {
        object_id -> BigInt,
        metalake_id -> BigInt,
        kind -> Integer,
        body -> Binary,
    }
}

diesel::allow_tables_to_appear_in_same_query!(managed_assets, edges);

#[derive(Clone, Debug, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = managed_assets, treat_none_as_default_value = false)]
pub struct ManagedRow {
    pub object_id: Id,
    pub metalake_id: Id,
    pub kind: i32,
    /// Encrypted.
    pub body: Vec<u8>,
}

impl Tx {
    pub fn managed_rows(&mut self, ids: &[Id]) -> Result<Vec<ManagedRow>> {
        on_db!(self, |c| managed_assets::table.filter(managed_assets::object_id.among(ids)).load(c))
    }

    /// Of every metalake, in order of id.
    pub(crate) fn managed_rows_after(&mut self, id: Id, limit: i64) -> Result<Vec<ManagedRow>> {
        on_db!(self, |c| managed_assets::table
            .filter(managed_assets::object_id.gt(id))
            .order(managed_assets::object_id)
            .limit(limit)
            .load(c))
    }

    pub fn put_managed_row(&mut self, row: &ManagedRow) -> Result<()> {
        let updated = on_db!(self, |c| diesel::update(managed_assets::table.find(row.object_id))
            .set((managed_assets::kind.eq(row.kind), managed_assets::body.eq(row.body.as_slice())))
            .execute(c))?;
        if updated > 0 {
            return Ok(());
        }
        insert_rows!(self, managed_assets::table, std::slice::from_ref(row))
    }

    pub fn purge_managed_rows(&mut self, ids: &[Id]) -> Result<()> {
        let rows = managed_assets::table.filter(managed_assets::object_id.among(ids));
        on_db!(self, |c| diesel::delete(rows).execute(c)).map(drop)
    }

    /// The edges of a metalake's managed assets of one kind that have no target, or one that has left the index.
    pub fn loose_managed_edges(&mut self, metalake_id: Id, kind: i32) -> Result<Vec<EdgeRow>> {
        let owners = managed_assets::table
            .filter(managed_assets::metalake_id.eq(metalake_id))
            .filter(managed_assets::kind.eq(kind))
            .select(managed_assets::object_id);
        let loose = edges::table
            .filter(edges::owner_id.eq_any(owners))
            .filter(edges::target_id.eq(UNRESOLVED).or(sql::<Bool>(TARGET_HAS_LEFT)));
        on_db!(self, |c| loose.clone().load(c))
    }
}
