//! The values that are encrypted, and which key they are under.

use diesel::prelude::*;

use crate::{
    Error, Id, Result, Tx,
    managed::ManagedRow,
    tables::{resources, shelf},
    taps::TapStateRow,
};

const FINGERPRINT: &str = "master_key_fingerprint";
/// A value may be 2 MiB.
const ROWS_AT_ONCE: i64 = 100;

impl Tx {
    /// Unset in a new store.
    pub fn key_fingerprint(&mut self) -> Result<Option<String>> {
        self.meta(FINGERPRINT)
    }

    pub fn set_key_fingerprint(&mut self, fingerprint: &str) -> Result<()> {
        self.set_meta(FINGERPRINT, fingerprint)
    }

    pub fn check_key_fingerprint(&mut self, fingerprint: &str) -> Result<()> {
        if self.key_fingerprint()?.as_deref() == Some(fingerprint) { Ok(()) } else { Err(Error::KeyChanged) }
    }

    /// Replaces every encrypted value, and returns how many there are. `reseal` gets each with the id
    /// that it belongs to. No version moves, since nothing that a caller sees has changed.
    pub fn reseal<E: From<Error>>(
        &mut self,
        reseal: impl Fn(Id, Vec<u8>) -> Result<Vec<u8>, E>,
    ) -> Result<usize, E> {
        let mut count = 0;
        let mut bodies = self.bodies_after(0)?;
        while let Some(last) = bodies.last().map(|row| row.0) {
            count += bodies.len();
            for (id, body) in bodies {
                self.replace_body(id, &reseal(id, body)?)?;
            }
            bodies = self.bodies_after(last)?;
        }
        let mut rows = self.managed_rows_after(0, ROWS_AT_ONCE)?;
        while let Some(last) = rows.last().map(|row| row.object_id) {
            count += rows.len();
            for row in rows {
                let body = reseal(row.object_id, row.body)?;
                self.put_managed_row(&ManagedRow { body, ..row })?;
            }
            rows = self.managed_rows_after(last, ROWS_AT_ONCE)?;
        }
        let mut states = self.tap_state_rows_after(0, ROWS_AT_ONCE)?;
        while let Some(last) = states.last().map(|row| row.tap_id) {
            count += states.len();
            for row in states {
                let body = reseal(row.tap_id, row.body)?;
                self.put_tap_state_row(&TapStateRow { body, ..row })?;
            }
            states = self.tap_state_rows_after(last, ROWS_AT_ONCE)?;
        }
        let mut folder = self.shelf_folder_after(0, "")?;
        while let Some((catalog_id, path)) = folder {
            let mut entries = self.shelf_folder_start(catalog_id, &path)?;
            while let Some(last) = entries.last().map(|entry| entry.0.clone()) {
                count += entries.len();
                for (name, value) in entries {
                    self.shelf_put(catalog_id, &path, &name, &reseal(catalog_id, value)?)?;
                }
                entries = self.shelf_list(catalog_id, &path, &last, ROWS_AT_ONCE)?;
            }
            folder = self.shelf_folder_after(catalog_id, &path)?;
        }
        Ok(count)
    }

    fn bodies_after(&mut self, id: Id) -> Result<Vec<(Id, Vec<u8>)>> {
        let page = resources::table.filter(resources::id.gt(id)).order(resources::id).limit(ROWS_AT_ONCE);
        on_db!(self, |c| page.select((resources::id, resources::body)).load(c))
    }

    fn replace_body(&mut self, id: Id, body: &[u8]) -> Result<()> {
        on_db!(self, |c| diesel::update(resources::table.find(id)).set(resources::body.eq(body)).execute(c))
            .map(drop)
    }

    /// Unlike a list after the empty name, this misses no entry.
    fn shelf_folder_start(&mut self, catalog_id: Id, folder: &str) -> Result<Vec<(String, Vec<u8>)>> {
        let entries = shelf::table.filter(shelf::catalog_id.eq(catalog_id)).filter(shelf::folder.eq(folder));
        let page = entries.order(shelf::name).limit(ROWS_AT_ONCE);
        on_db!(self, |c| page.select((shelf::name, shelf::value)).load(c))
    }

    /// The catalog's next folder, or else the first of the next catalog.
    fn shelf_folder_after(&mut self, catalog_id: Id, folder: &str) -> Result<Option<(Id, String)>> {
        let place = (shelf::catalog_id, shelf::folder);
        let own = shelf::table.filter(shelf::catalog_id.eq(catalog_id)).filter(shelf::folder.gt(folder));
        let next: Option<(Id, String)> =
            on_db!(self, |c| own.order(place).select(place).first(c).optional())?;
        if next.is_some() {
            return Ok(next);
        }
        let others = shelf::table.filter(shelf::catalog_id.gt(catalog_id));
        on_db!(self, |c| others.order(place).select(place).first(c).optional())
    }
}
