//! What objects' definitions refer to.

use diesel::{dsl::sql, prelude::*, sql_types::Bool};

use crate::{Id, Result, Tx, prepared::Keyed, tables::edges};

/// The target of an edge whose other end is not in the index.
pub const UNRESOLVED: Id = 0;

/// Out of scope or removed.
pub(crate) const TARGET_HAS_LEFT: &str =
    "EXISTS (SELECT 1 FROM objects WHERE objects.id = edges.target_id AND objects.state IN (2, 3))";

#[derive(Clone, Debug, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = edges, treat_none_as_default_value = false)]
pub struct EdgeRow {
    /// The object whose definition gives the edge. The type says which way it points.
    pub owner_id: Id,
    pub ordinal: i32,
    pub metalake_id: Id,
    pub target_id: Id,
    pub edge_type: i32,
    pub evidence: i32,
    /// How the definition names the target.
    pub reference: Vec<u8>,
}

impl Tx {
    pub fn edges_of(&mut self, owner_ids: &[Id]) -> Result<Vec<EdgeRow>> {
        on_db!(self, |c| edges::table
            .filter(edges::owner_id.among(owner_ids))
            .order((edges::owner_id, edges::ordinal))
            .load(c))
    }

    pub fn edges_to(&mut self, target_ids: &[Id], types: &[i32], limit: i64) -> Result<Vec<EdgeRow>> {
        on_db!(self, |c| edges::table
            .filter(edges::target_id.among(target_ids))
            .filter(edges::edge_type.among(types))
            .order((edges::target_id, edges::owner_id, edges::ordinal))
            .limit(limit)
            .load(c))
    }

    /// Those without a target, or whose table has left the index. In order of owner and ordinal, after
    /// the given pair.
    pub fn unresolved_edges(
        &mut self,
        metalake_id: Id,
        edge_types: &[i32],
        after: (Id, i32),
        limit: i64,
    ) -> Result<Vec<EdgeRow>> {
        let page = edges::table
            .filter(edges::edge_type.among(edge_types))
            .filter(edges::target_id.eq(UNRESOLVED).or(sql::<Bool>(TARGET_HAS_LEFT)))
            .filter(edges::owner_id.ge(after.0))
            .filter(edges::owner_id.gt(after.0).or(edges::ordinal.gt(after.1)))
            .filter(edges::metalake_id.eq(metalake_id))
            .order((edges::owner_id, edges::ordinal))
            .limit(limit);
        on_db!(self, |c| page.clone().load(c))
    }

    pub fn insert_edges(&mut self, rows: &[EdgeRow]) -> Result<()> {
        insert_rows!(self, edges::table, rows)
    }

    pub fn resolve_edge(&mut self, edge: &EdgeRow, target_id: Id) -> Result<()> {
        self.execute_with(
            "UPDATE edges SET target_id = ? WHERE owner_id = ? AND ordinal = ?",
            [target_id, edge.owner_id, edge.ordinal.into()],
        )
    }

    pub fn delete_edges_of(&mut self, owner_ids: &[Id]) -> Result<()> {
        on_db!(self, |c| diesel::delete(edges::table.filter(edges::owner_id.among(owner_ids))).execute(c))
            .map(drop)
    }

    /// Makes edges look for their target anew.
    pub fn unresolve_edges_to(&mut self, target_ids: &[Id]) -> Result<()> {
        let rows = edges::table.filter(edges::target_id.among(target_ids));
        on_db!(self, |c| diesel::update(rows).set(edges::target_id.eq(UNRESOLVED)).execute(c)).map(drop)
    }
}
