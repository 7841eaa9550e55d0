//! Which tags and policies are on which objects. Both are called marks here.

use diesel::prelude::*;

use crate::{
    Id, Result, Tx,
    prepared::Keyed,
    tables::{objects, resources},
};

diesel::table! {
    attachments (object_id, column_id, mark_id, ingestion_id) {
        object_id -> BigInt,
        column_id -> BigInt,
        mark_id -> BigInt,
        ingestion_id -> BigInt,
    }
}

diesel::allow_tables_to_appear_in_same_query!(attachments, objects);
diesel::allow_tables_to_appear_in_same_query!(attachments, resources);

/// The column id of an attachment to the object itself.
pub const NO_COLUMN: i64 = 0;

/// The ingestion id of an attachment that a person made.
pub const BY_PERSON: Id = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Queryable, Insertable)]
#[diesel(table_name = attachments, treat_none_as_default_value = false)]
pub struct Attachment {
    pub object_id: Id,
    pub column_id: i64,
    pub mark_id: Id,
    pub ingestion_id: Id,
}

/// An object's id, and a column's or [`NO_COLUMN`]. The default is before the first.
pub type Spot = (Id, i64);

impl Tx {
    /// What is on these objects and their columns, each with its mark's name. `kind` is that of the marks.
    pub fn attachments_on(&mut self, object_ids: &[Id], kind: &str) -> Result<Vec<(Attachment, String)>> {
        on_db!(self, |c| attachments::table
            .inner_join(resources::table.on(resources::id.eq(attachments::mark_id)))
            .filter(attachments::object_id.among(object_ids))
            .filter(resources::kind.eq(kind))
            .select((attachments::all_columns, resources::name))
            .load::<(Attachment, String)>(c))
    }

    /// Where a mark is, in order.
    pub fn spots_of(&mut self, mark_id: Id, after: Spot, limit: i64) -> Result<Vec<Spot>> {
        on_db!(self, |c| attachments::table
            .filter(attachments::mark_id.eq(mark_id))
            .filter(attachments::object_id.ge(after.0))
            .filter(attachments::object_id.gt(after.0).or(attachments::column_id.gt(after.1)))
            .select((attachments::object_id, attachments::column_id))
            .distinct()
            .order((attachments::object_id, attachments::column_id))
            .limit(limit)
            .load::<Spot>(c))
    }

    /// The next column that a mark is on.
    pub fn next_marked_column(&mut self, mark_id: Id, after: Spot) -> Result<Option<Spot>> {
        on_db!(self, |c| attachments::table
            .filter(attachments::mark_id.eq(mark_id))
            .filter(attachments::column_id.ne(NO_COLUMN))
            .filter(attachments::object_id.ge(after.0))
            .filter(attachments::object_id.gt(after.0).or(attachments::column_id.gt(after.1)))
            .select((attachments::object_id, attachments::column_id))
            .order((attachments::object_id, attachments::column_id))
            .first::<Spot>(c)
            .optional())
    }

    /// The catalog and the parent of the objects that a mark is on.
    pub fn homes_of(&mut self, mark_id: Id) -> Result<Vec<(Id, Id)>> {
        on_db!(self, |c| attachments::table
            .inner_join(objects::table.on(objects::id.eq(attachments::object_id)))
            .filter(attachments::mark_id.eq(mark_id))
            .select((objects::catalog_id, objects::parent_id))
            .distinct()
            .load::<(Id, Id)>(c))
    }

    pub fn is_given_by_ingestion(&mut self, mark_id: Id) -> Result<bool> {
        let found = on_db!(self, |c| attachments::table
            .filter(attachments::mark_id.eq(mark_id))
            .filter(attachments::ingestion_id.ne(BY_PERSON))
            .select(attachments::object_id)
            .limit(1)
            .load::<Id>(c))?;
        Ok(!found.is_empty())
    }

    /// None of them may be there yet.
    pub fn insert_attachments(&mut self, rows: &[Attachment]) -> Result<()> {
        insert_rows!(self, attachments::table, rows)
    }

    pub fn delete_attachment(&mut self, row: Attachment) -> Result<()> {
        let key = (row.object_id, row.column_id, row.mark_id, row.ingestion_id);
        on_db!(self, |c| diesel::delete(attachments::table.find(key)).execute(c)).map(drop)
    }

    /// Deletes what one ingestion, or any, put on these objects. Never what a person did.
    pub fn delete_given_attachments(&mut self, object_ids: &[Id], ingestion_id: Option<Id>) -> Result<()> {
        let (first, last) = ingestion_id.map_or((0, Id::MAX), |id| (id, id));
        let rows = attachments::table
            .filter(attachments::object_id.among(object_ids))
            .filter(attachments::ingestion_id.between(first.max(BY_PERSON + 1), last));
        on_db!(self, |c| diesel::delete(rows).execute(c)).map(drop)
    }

    pub fn purge_attachments_of_mark(&mut self, mark_id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(attachments::table.filter(attachments::mark_id.eq(mark_id)))
            .execute(c))
        .map(drop)
    }

    pub fn purge_attachments(&mut self, object_ids: &[Id]) -> Result<()> {
        on_db!(self, |c| diesel::delete(attachments::table.filter(attachments::object_id.among(object_ids)))
            .execute(c))
        .map(drop)
    }
}
