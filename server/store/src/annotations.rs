//! What people wrote about objects.

use diesel::prelude::*;

use crate::{Id, Result, Tx, prepared::Keyed};

diesel::table! {
    annotations (object_id) {
        object_id -> BigInt,
        version -> BigInt,
        body -> Binary,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = annotations, primary_key(object_id), treat_none_as_default_value = false)]
pub struct AnnotationRow {
    pub object_id: Id,
    pub version: i64,
    pub body: Vec<u8>,
}

impl Tx {
    pub fn annotation_rows(&mut self, ids: &[Id]) -> Result<Vec<AnnotationRow>> {
        on_db!(self, |c| annotations::table.filter(annotations::object_id.among(ids)).load(c))
    }

    pub fn put_annotation_row(&mut self, row: &AnnotationRow) -> Result<()> {
        let updated =
            on_db!(self, |c| diesel::update(annotations::table.find(row.object_id)).set(row).execute(c))?;
        if updated == 0 { insert_rows!(self, annotations::table, std::slice::from_ref(row)) } else { Ok(()) }
    }

    pub fn purge_annotations(&mut self, ids: &[Id]) -> Result<()> {
        on_db!(self, |c| diesel::delete(annotations::table.filter(annotations::object_id.among(ids)))
            .execute(c))
        .map(drop)
    }
}
