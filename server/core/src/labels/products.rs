//! Which items have produced which managed tables and artifacts.

use tarn_store::{Id, MAX_KEYS, labels::Product};

use crate::{Result, db::Db, index::Author};

impl Db<'_> {
    /// For a managed asset that has just been made or written. What a person does is no item's product.
    pub fn note_product(&mut self, author: &Author, object_id: Id, is_creator: bool) -> Result<()> {
        let Some(run_id) = author.run_id else { return Ok(()) };
        // A tap's run is also its pipeline's.
        let pipeline_id = self.landing_row(run_id)?.map(|landing| landing.pipeline_id);
        for item_id in self.run(run_id)?.map(|run| run.item_id).into_iter().chain(pipeline_id) {
            if self.producers_of(object_id)?.iter().any(|known| known.item_id == item_id) {
                continue;
            }
            self.insert_product(&Product {
                item_id,
                object_id,
                metalake_id: author.metalake_id,
                is_creator,
            })?;
            // Keys that are narrowed to the item's label reach it from now on.
            if self.item_label(item_id)?.is_some() {
                self.advance_access_epoch()?;
            }
        }
        Ok(())
    }

    /// For a managed asset that is being dropped. Another that gets its name gets its id too.
    pub fn forget_product(&mut self, object_id: Id) -> Result<()> {
        if self.producers_of(object_id)?.is_empty() {
            return Ok(());
        }
        self.purge_products(&[object_id])?;
        Ok(self.advance_access_epoch()?)
    }

    /// An id may be there more than once.
    pub fn product_ids(&mut self, item_ids: &[Id]) -> Result<Vec<Id>> {
        let mut ids = Vec::new();
        for item_ids in item_ids.chunks(MAX_KEYS) {
            ids.extend(self.products_of(item_ids)?.iter().map(|product| product.object_id));
        }
        Ok(ids)
    }
}
