//! Assets that are in the index on a person's word.

use tarn_proto::{Asset, AssetKind, Schema};
use tarn_store::{Claim, Id, Object, ObjectState};

use super::{Author, DECLARED, Entry, Placement};
use crate::{Error, Result, db::Db, namespaces::Registration};

impl Db<'_> {
    /// Its schema and catalog are claimed too, so that no run takes them from under it.
    pub fn declare(
        &mut self,
        author: &Author,
        held: &Registration,
        path: &[String],
        asset: Asset,
    ) -> Result<Object> {
        let (provider, catalog) = (held.provider, &held.catalog);
        let under =
            |parent_id| Placement { provider, ingestion_id: DECLARED, catalog_id: catalog.id, parent_id };
        let entry = |path, asset| Entry::of_asset(provider, &catalog.name, path, asset, |_| Vec::new());

        let root = entry(&[], Asset::new(AssetKind::Catalog, &catalog.name));
        self.declare_entry(author, under(catalog.metalake_id), root)?;
        let schema = Entry::of_schema(provider, Schema { path: path.to_vec(), ..Schema::default() });
        let schema_id = self.declare_entry(author, under(catalog.id), schema)?;
        let id = self.declare_entry(author, under(schema_id), entry(path, asset))?;
        self.object(id)?.ok_or_else(|| Error::internal("a declared asset has no row"))
    }

    fn declare_entry(&mut self, author: &Author, at: Placement, entry: Entry) -> Result<Id> {
        let holder = self.holders_of(at, std::slice::from_ref(&entry))?.pop().flatten();
        // What only its source knows so far must still be followed through a rename.
        let live = holder.as_ref().filter(|row| row.state != ObjectState::Removed);
        let native_id = live.map(|row| row.native_id.clone()).unwrap_or_default();
        let entry = Entry { is_settled: true, native_id, ..entry };
        if let Some(row) = holder
            && self.claims(&[row.id])?.iter().any(|claim| claim.ingestion_id != DECLARED)
        {
            self.put_claims(&[Claim { object_id: row.id, ingestion_id: DECLARED, ..Claim::default() }])?;
            return Ok(row.id);
        }
        let stored = self.put_entries(author, at, vec![entry])?.stored.pop();
        stored.map(|(id, _)| id).ok_or_else(|| Error::internal("a declared asset was not stored"))
    }

    /// Withdraws a declaration, and with the last in a schema or catalog, the claim on that too.
    pub fn undeclare(&mut self, author: &Author, asset: &Object) -> Result<()> {
        self.release(author, &[asset.id], Some(DECLARED), ObjectState::Removed)?;
        for parent_id in [asset.parent_id, asset.catalog_id] {
            if self.count_claimed_children(parent_id, DECLARED)? == 0 {
                self.release(author, &[parent_id], Some(DECLARED), ObjectState::OutOfScope)?;
            }
        }
        Ok(())
    }
}
