//! The rows of managed catalogs, which are in the index for as long as they exist.

use prost::Message;
use tarn_proto::{Asset, AssetKind, time};
use tarn_store::{Claim, Definition, Id, Object, ObjectState};

use super::{Author, DECLARED, Entry, Placement};
use crate::{Error, Result, db::Db, namespaces::Registration};

/// No run makes or ends a managed object's claim either. This stamp tells it from a person's.
const MANAGED_STAMP: i64 = 1;

/// Whether a person or a reporting job made the claim.
pub(crate) fn is_declaration(claim: &Claim) -> bool {
    claim.ingestion_id == DECLARED && claim.stamp != MANAGED_STAMP
}

impl Db<'_> {
    /// The definition has no name, so the registration's name and comment stand for it.
    pub(super) fn index_managed_catalog(&mut self, row: Object) -> Result<()> {
        let object_id = row.id;
        self.update_object(&Object { state: ObjectState::Active, observe_time: time::now_millis(), ..row })?;
        let body = Asset::new(AssetKind::Catalog, "").encode_to_vec();
        self.insert_definitions(&[Definition { object_id, body }])?;
        let claim = Claim { object_id, ingestion_id: DECLARED, stamp: MANAGED_STAMP, ..Claim::default() };
        self.put_claims(&[claim])?;
        self.refresh_search(&[object_id])
    }

    /// Adds or replaces the row that has the entry's name, and logs what changed.
    pub fn put_managed_entry(
        &mut self,
        author: &Author,
        held: &Registration,
        parent_id: Id,
        entry: Entry,
    ) -> Result<Id> {
        let (provider, catalog_id) = (held.provider, held.catalog.id);
        let at = Placement { provider, ingestion_id: DECLARED, catalog_id, parent_id };
        let entry = Entry { is_settled: true, stamp: MANAGED_STAMP, ..entry };
        let stored = self.put_entries(author, at, vec![entry])?.stored.pop();
        stored.map(|(id, _)| id).ok_or_else(|| Error::internal("a managed object was not stored"))
    }

    /// Finds what virtual tables read, now that a name has come or gone. No run would.
    pub fn resolve_virtual_tables(&mut self, metalake_id: Id) -> Result<()> {
        let edges = self.loose_managed_edges(metalake_id, AssetKind::View.into())?;
        for (edge, target_id) in self.far_ends_of(metalake_id, edges)? {
            self.resolve_edge(&edge, target_id)?;
        }
        Ok(())
    }
}
