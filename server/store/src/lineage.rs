//! Edges that a person, a job or a flow stated, and what is stored at a location.

use diesel::{dsl::sql, prelude::*, sql_types::Bool, upsert::excluded};

use crate::{
    Id, Object, ObjectState, ROWS_PER_INSERT, Result, Tx, UNRESOLVED, prepared::Keyed, tables::objects,
};

pub(crate) const NO_ACTIVE_TARGET: &str =
    "NOT EXISTS (SELECT 1 FROM objects WHERE objects.id = stated_edges.target_id AND objects.state = 1)";

diesel::table! {
    stated_edges (owner_id, edge_type, edge_key) {
        owner_id -> BigInt,
        edge_type -> Integer,
        edge_key -> BigInt,
        metalake_id -> BigInt,
        target_id -> BigInt,
        body -> Binary,
    }
}

/// An edge's owner, type and key.
pub type StatedKey = (Id, i32, i64);

#[derive(Clone, Debug, Default, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = stated_edges, treat_none_as_default_value = false)]
pub struct StatedEdge {
    /// The job or flow, or a manual edge's downstream end.
    pub owner_id: Id,
    pub edge_type: i32,
    /// A hash of the dataset's name. For a manual edge, and others that go by id, the target's id.
    pub edge_key: i64,
    pub metalake_id: Id,
    pub target_id: Id,
    pub body: Vec<u8>,
}

impl StatedEdge {
    pub fn key(&self) -> StatedKey {
        (self.owner_id, self.edge_type, self.edge_key)
    }
}

impl Tx {
    pub fn stated_edge(&mut self, key: StatedKey) -> Result<Option<StatedEdge>> {
        on_db!(self, |c| stated_edges::table.find(key).first(c).optional())
    }

    pub fn stated_edges_of(
        &mut self,
        owner_ids: &[Id],
        types: &[i32],
        limit: i64,
    ) -> Result<Vec<StatedEdge>> {
        on_db!(self, |c| stated_edges::table
            .filter(stated_edges::owner_id.among(owner_ids))
            .filter(stated_edges::edge_type.among(types))
            .order((stated_edges::owner_id, stated_edges::edge_type, stated_edges::edge_key))
            .limit(limit)
            .load(c))
    }

    pub fn stated_edges_to(
        &mut self,
        target_ids: &[Id],
        types: &[i32],
        limit: i64,
    ) -> Result<Vec<StatedEdge>> {
        on_db!(self, |c| stated_edges::table
            .filter(stated_edges::target_id.among(target_ids))
            .filter(stated_edges::edge_type.among(types))
            .order((stated_edges::target_id, stated_edges::metalake_id, stated_edges::owner_id))
            .limit(limit)
            .load(c))
    }

    /// In order of key, after the given one.
    pub fn unresolved_stated_edges(
        &mut self,
        metalake_id: Id,
        after: StatedKey,
        limit: i64,
    ) -> Result<Vec<StatedEdge>> {
        let is_later_for_owner = stated_edges::edge_type
            .gt(after.1)
            .or(stated_edges::edge_type.eq(after.1).and(stated_edges::edge_key.gt(after.2)));
        let page = stated_edges::table
            .filter(stated_edges::target_id.eq(UNRESOLVED))
            .filter(stated_edges::metalake_id.eq(metalake_id))
            .filter(stated_edges::owner_id.ge(after.0))
            .filter(stated_edges::owner_id.gt(after.0).or(is_later_for_owner))
            .order((stated_edges::owner_id, stated_edges::edge_type, stated_edges::edge_key))
            .limit(limit);
        on_db!(self, |c| page.load(c))
    }

    /// The edges of managed assets of one kind that name something which is not in the index, or has left it.
    pub fn loose_stated_edges(&mut self, metalake_id: Id, owner_kind: i32) -> Result<Vec<StatedEdge>> {
        let is_of_kind = sql::<Bool>(&format!(
            "stated_edges.owner_id IN (SELECT object_id FROM managed_assets \
             WHERE managed_assets.metalake_id = {metalake_id} AND managed_assets.kind = {owner_kind})"
        ));
        let has_no_active_target = sql::<Bool>(NO_ACTIVE_TARGET);
        let rows = stated_edges::table
            .filter(is_of_kind)
            .filter(stated_edges::edge_key.ne(stated_edges::target_id))
            .filter(has_no_active_target);
        on_db!(self, |c| rows.clone().load(c))
    }

    /// No two rows may have the same key.
    pub fn put_stated_edges(&mut self, rows: &[StatedEdge]) -> Result<()> {
        let values = (
            stated_edges::target_id.eq(excluded(stated_edges::target_id)),
            stated_edges::body.eq(excluded(stated_edges::body)),
        );
        rows.chunks(ROWS_PER_INSERT).try_for_each(|rows| {
            let key = (stated_edges::owner_id, stated_edges::edge_type, stated_edges::edge_key);
            on_db!(self, |c| diesel::insert_into(stated_edges::table)
                .values(rows)
                .on_conflict(key)
                .do_update()
                .set(values)
                .execute(c))
            .map(drop)
        })
    }

    /// Returns whether there was one.
    pub fn delete_stated_edge(&mut self, key: StatedKey) -> Result<bool> {
        on_db!(self, |c| diesel::delete(stated_edges::table.find(key)).execute(c)).map(|count| count > 0)
    }

    /// A manual edge goes with either end. A job's edge looks for its dataset anew.
    pub fn purge_lineage(&mut self, ids: &[Id]) -> Result<()> {
        on_db!(self, |c| diesel::delete(stated_edges::table.filter(stated_edges::owner_id.among(ids)))
            .execute(c))?;
        on_db!(self, |c| diesel::delete(
            stated_edges::table
                .filter(stated_edges::target_id.among(ids))
                .filter(stated_edges::edge_key.eq(stated_edges::target_id))
        )
        .execute(c))?;
        on_db!(self, |c| diesel::update(stated_edges::table.filter(stated_edges::target_id.among(ids)))
            .set(stated_edges::target_id.eq(UNRESOLVED))
            .execute(c))
        .map(drop)
    }

    /// Active objects with one of these location keys, in no order.
    pub fn objects_stored_at(&mut self, metalake_id: Id, keys: &[i64], limit: i64) -> Result<Vec<Object>> {
        on_db!(self, |c| objects::table
            .filter(sql::<Bool>("location_key <> 0"))
            .filter(objects::location_key.among(keys))
            .filter(objects::metalake_id.eq(metalake_id))
            .filter(objects::state.eq(ObjectState::Active))
            .limit(limit)
            .load(c))
    }
}
