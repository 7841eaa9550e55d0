//! The metadata of catalogs that Tarn holds itself: bytes under a folder and a name.

use diesel::prelude::*;

use crate::{Id, Result, Tx, tables::shelf};

impl Tx {
    pub fn shelf_get(&mut self, catalog_id: Id, folder: &str, name: &str) -> Result<Option<Vec<u8>>> {
        on_db!(self, |c| shelf::table
            .find((catalog_id, folder, name))
            .select(shelf::value)
            .first(c)
            .optional())
    }

    pub fn shelf_list(
        &mut self,
        catalog_id: Id,
        folder: &str,
        after: &str,
        limit: i64,
    ) -> Result<Vec<(String, Vec<u8>)>> {
        let entries = shelf::table.filter(shelf::catalog_id.eq(catalog_id)).filter(shelf::folder.eq(folder));
        let page = entries.filter(shelf::name.gt(after)).order(shelf::name).limit(limit);
        on_db!(self, |c| page.select((shelf::name, shelf::value)).load(c))
    }

    pub fn shelf_first_in_any_catalog(&mut self, folder: &str, from: &str) -> Result<Option<String>> {
        let later = shelf::table.filter(shelf::folder.eq(folder)).filter(shelf::name.ge(from));
        on_db!(self, |c| later.order(shelf::name).select(shelf::name).first(c).optional())
    }

    pub fn shelf_put(&mut self, catalog_id: Id, folder: &str, name: &str, value: &[u8]) -> Result<()> {
        let row = (
            shelf::catalog_id.eq(catalog_id),
            shelf::folder.eq(folder),
            shelf::name.eq(name),
            shelf::value.eq(value),
        );
        let key = (shelf::catalog_id, shelf::folder, shelf::name);
        let upsert = diesel::insert_into(shelf::table)
            .values(row)
            .on_conflict(key)
            .do_update()
            .set(shelf::value.eq(value));
        on_db!(self, |c| upsert.execute(c)).map(drop)
    }

    pub fn shelf_delete(&mut self, catalog_id: Id, folder: &str, name: &str) -> Result<()> {
        on_db!(self, |c| diesel::delete(shelf::table.find((catalog_id, folder, name))).execute(c)).map(drop)
    }

    /// Deletes the entries of a folder and of those below it.
    pub fn shelf_delete_tree(&mut self, catalog_id: Id, folder: &str) -> Result<()> {
        // '0' is the character after '/'.
        let (first_below, past_last) = (format!("{folder}/"), format!("{folder}0"));
        let rows = shelf::table
            .filter(shelf::catalog_id.eq(catalog_id))
            .filter(shelf::folder.ge(folder).and(shelf::folder.lt(&past_last)))
            .filter(shelf::folder.eq(folder).or(shelf::folder.ge(&first_below)));
        on_db!(self, |c| diesel::delete(rows).execute(c)).map(drop)
    }
}
