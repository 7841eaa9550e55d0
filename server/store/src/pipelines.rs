//! What pipelines have landed, and where.

use diesel::{dsl::sql, prelude::*, sql_types::Bool};

use crate::{
    Id, Result, Tx,
    lineage::{NO_ACTIVE_TARGET, StatedEdge, stated_edges},
};

diesel::table! {
    landings (run_id) {
        run_id -> BigInt,
        pipeline_id -> BigInt,
        metalake_id -> BigInt,
        body -> Binary,
        rejects -> Binary,
    }
}

diesel::table! {
    holdings (metalake_id, target_key) {
        metalake_id -> BigInt,
        target_key -> BigInt,
        pipeline_id -> BigInt,
        is_made -> Bool,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = landings, treat_none_as_default_value = false)]
pub struct LandingRow {
    pub run_id: Id,
    pub pipeline_id: Id,
    pub metalake_id: Id,
    pub body: Vec<u8>,
    /// Apart from the body, since it is large and seldom read.
    pub rejects: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = holdings, treat_none_as_default_value = false)]
pub struct Holding {
    pub metalake_id: Id,
    /// A hash of where the table is.
    pub target_key: i64,
    pub pipeline_id: Id,
    /// The pipeline made the table itself, and not only its rows.
    pub is_made: bool,
}

impl Tx {
    pub fn landing_row(&mut self, run_id: Id) -> Result<Option<LandingRow>> {
        on_db!(self, |c| landings::table.find(run_id).first(c).optional())
    }

    /// The runs and bodies of a pipeline's landings, newest first.
    pub fn landing_bodies(&mut self, pipeline_id: Id, limit: i64) -> Result<Vec<(Id, Vec<u8>)>> {
        on_db!(self, |c| landings::table
            .filter(landings::pipeline_id.eq(pipeline_id))
            .order(landings::run_id.desc())
            .select((landings::run_id, landings::body))
            .limit(limit)
            .load(c))
    }

    pub fn put_landing_row(&mut self, row: &LandingRow) -> Result<()> {
        self.delete_landing_row(row.run_id)?;
        insert_rows!(self, landings::table, std::slice::from_ref(row))
    }

    pub fn delete_landing_row(&mut self, run_id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(landings::table.find(run_id)).execute(c)).map(drop)
    }

    pub fn holding(&mut self, metalake_id: Id, target_key: i64) -> Result<Option<Holding>> {
        on_db!(self, |c| holdings::table.find((metalake_id, target_key)).first(c).optional())
    }

    pub fn put_holding(&mut self, row: &Holding) -> Result<()> {
        self.delete_holding(row.metalake_id, row.target_key)?;
        insert_rows!(self, holdings::table, std::slice::from_ref(row))
    }

    pub fn delete_holding(&mut self, metalake_id: Id, target_key: i64) -> Result<()> {
        on_db!(self, |c| diesel::delete(holdings::table.find((metalake_id, target_key))).execute(c)).map(drop)
    }

    pub fn purge_landings(&mut self, pipeline_id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(holdings::table.filter(holdings::pipeline_id.eq(pipeline_id)))
            .execute(c))?;
        on_db!(self, |c| diesel::delete(landings::table.filter(landings::pipeline_id.eq(pipeline_id)))
            .execute(c))
        .map(drop)
    }

    pub fn purge_landings_of_metalake(&mut self, id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(holdings::table.filter(holdings::metalake_id.eq(id))).execute(c))?;
        on_db!(self, |c| diesel::delete(landings::table.filter(landings::metalake_id.eq(id))).execute(c))
            .map(drop)
    }

    /// The edges of the jobs of taps and pipelines that name something which is not in the index, or has
    /// left it. Only their names have no slash.
    pub fn loose_edges_of_items(&mut self, metalake_id: Id, job_kind: i32) -> Result<Vec<StatedEdge>> {
        let is_of_item = sql::<Bool>(&format!(
            "stated_edges.owner_id IN (SELECT jobs.id FROM objects jobs WHERE jobs.parent_id = {metalake_id} \
             AND jobs.kind = {job_kind} AND jobs.name NOT LIKE '%/%')"
        ));
        let has_no_active_target = sql::<Bool>(NO_ACTIVE_TARGET);
        let rows = stated_edges::table.filter(is_of_item).filter(has_no_active_target);
        on_db!(self, |c| rows.clone().load(c))
    }
}
