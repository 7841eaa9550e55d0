//! Which ingestions cover which objects, and when each last confirmed them.

use diesel::{
    dsl::sql,
    prelude::*,
    sql_types::{BigInt, Nullable},
    upsert::excluded,
};

use crate::{
    Id, ObjectState, ROWS_PER_INSERT, Result, Tx,
    prepared::Keyed,
    tables::{claims, confirmations, objects},
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = claims, treat_none_as_default_value = false)]
pub struct Claim {
    pub object_id: Id,
    pub ingestion_id: Id,
    /// The tags and links that the ingestion gives the object.
    pub marks: Vec<u8>,
    /// A hash of what the marks were made from.
    pub stamp: i64,
    /// The last run whose complete listing lacked the object, until one finds it again.
    pub missed_by_run: Option<Id>,
    /// The first run that held its removal, until one finds it again.
    pub held_by_run: Option<Id>,
    /// The last complete listing before the object was missed, and its time. Later ones lack it.
    pub seen_by_run: Option<Id>,
    pub seen_time: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = confirmations, treat_none_as_default_value = false)]
pub struct Confirmation {
    pub parent_id: Id,
    pub ingestion_id: Id,
    pub kind: i32,
    pub run_id: Id,
    pub confirm_time: i64,
}

/// The little that a run needs in order to see that an object it covers has not changed.
#[derive(Clone, Debug, PartialEq, Eq, Queryable)]
pub struct Known {
    pub id: Id,
    pub kind: i32,
    pub name: String,
    pub fingerprint: i64,
    pub native_key: i64,
    pub warning: String,
    pub stamp: i64,
    pub missed_by_run: Option<Id>,
}

impl Tx {
    /// The active children of the given kinds that an ingestion covers.
    pub fn known_children(&mut self, parent_id: Id, kinds: &[i32], ingestion_id: Id) -> Result<Vec<Known>> {
        let known = objects::table
            .inner_join(claims::table.on(claims::object_id.eq(objects::id)))
            .filter(objects::parent_id.eq(parent_id))
            .filter(objects::kind.among(kinds))
            .filter(objects::state.eq(ObjectState::Active))
            .filter(claims::ingestion_id.eq(ingestion_id))
            .select((
                objects::id,
                objects::kind,
                objects::name,
                objects::fingerprint,
                objects::native_key,
                objects::warning,
                claims::stamp,
                claims::missed_by_run,
            ));
        on_db!(self, |c| known.load(c))
    }

    pub fn claims(&mut self, object_ids: &[Id]) -> Result<Vec<Claim>> {
        let rows = claims::table
            .filter(claims::object_id.among(object_ids))
            .order((claims::object_id, claims::ingestion_id));
        on_db!(self, |c| rows.load(c))
    }

    /// None of them may be there yet.
    pub fn insert_claims(&mut self, rows: &[Claim]) -> Result<()> {
        insert_rows!(self, claims::table, rows)
    }

    pub fn put_claims(&mut self, rows: &[Claim]) -> Result<()> {
        let values = (
            claims::marks.eq(excluded(claims::marks)),
            claims::stamp.eq(excluded(claims::stamp)),
            claims::missed_by_run.eq(excluded(claims::missed_by_run)),
            claims::held_by_run.eq(excluded(claims::held_by_run)),
        );
        rows.chunks(ROWS_PER_INSERT).try_for_each(|rows| {
            let key = (claims::object_id, claims::ingestion_id);
            on_db!(self, |c| diesel::insert_into(claims::table)
                .values(rows)
                .on_conflict(key)
                .do_update()
                .set(values)
                .execute(c))
            .map(drop)
        })
    }

    /// Deletes one ingestion's claims on these objects, or everyone's.
    pub fn delete_claims(&mut self, object_ids: &[Id], ingestion_id: Option<Id>) -> Result<()> {
        let (first, last) = ingestion_id.map_or((0, Id::MAX), |id| (id, id));
        let rows = claims::table
            .filter(claims::object_id.among(object_ids))
            .filter(claims::ingestion_id.between(first, last));
        on_db!(self, |c| diesel::delete(rows).execute(c)).map(drop)
    }

    pub fn mark_missed(&mut self, object_ids: &[Id], ingestion_id: Id, run_id: Id) -> Result<()> {
        let rows = claims::table
            .filter(claims::object_id.among(object_ids))
            .filter(claims::ingestion_id.eq(ingestion_id));
        let confirmed = |column: &str| {
            sql::<Nullable<BigInt>>(&format!(
                "(SELECT listing.{column} FROM confirmations listing JOIN objects listed \
                 ON listed.parent_id = listing.parent_id AND listed.kind = listing.kind \
                 WHERE listed.id = claims.object_id AND listing.ingestion_id = claims.ingestion_id)"
            ))
        };
        on_db!(self, |c| diesel::update(rows.filter(claims::missed_by_run.is_null()))
            .set((
                claims::seen_by_run.eq(confirmed("run_id")),
                claims::seen_time.eq(confirmed("confirm_time")),
            ))
            .execute(c))?;
        on_db!(self, |c| diesel::update(rows).set(claims::missed_by_run.eq(run_id)).execute(c)).map(drop)
    }

    pub fn mark_held(&mut self, object_ids: &[Id], ingestion_id: Id, run_id: Id) -> Result<()> {
        let rows = claims::table
            .filter(claims::object_id.among(object_ids))
            .filter(claims::ingestion_id.eq(ingestion_id))
            .filter(claims::held_by_run.is_null());
        on_db!(self, |c| diesel::update(rows).set(claims::held_by_run.eq(run_id)).execute(c)).map(drop)
    }

    /// How many children of a parent an ingestion covers.
    pub fn count_claimed_children(&mut self, parent_id: Id, ingestion_id: Id) -> Result<i64> {
        let claimed = objects::table
            .inner_join(claims::table.on(claims::object_id.eq(objects::id)))
            .filter(objects::parent_id.eq(parent_id))
            .filter(claims::ingestion_id.eq(ingestion_id));
        on_db!(self, |c| claimed.count().get_result(c))
    }

    /// The objects that a run missed, in order of id.
    pub fn missed_by(&mut self, run_id: Id) -> Result<Vec<Id>> {
        let rows = claims::table.filter(claims::missed_by_run.eq(run_id));
        on_db!(self, |c| rows.select(claims::object_id).order(claims::object_id).load(c))
    }

    pub fn confirmations(&mut self, parent_id: Id) -> Result<Vec<Confirmation>> {
        on_db!(self, |c| confirmations::table.filter(confirmations::parent_id.eq(parent_id)).load(c))
    }

    /// No two rows may have the same parent, ingestion and kind.
    pub fn put_confirmations(&mut self, rows: &[Confirmation]) -> Result<()> {
        use confirmations::{confirm_time, ingestion_id, kind, parent_id, run_id, table};
        let values = (run_id.eq(excluded(run_id)), confirm_time.eq(excluded(confirm_time)));
        rows.chunks(ROWS_PER_INSERT).try_for_each(|rows| {
            let key = (parent_id, ingestion_id, kind);
            on_db!(self, |c| diesel::insert_into(table)
                .values(rows)
                .on_conflict(key)
                .do_update()
                .set(values)
                .execute(c))
            .map(drop)
        })
    }
}
