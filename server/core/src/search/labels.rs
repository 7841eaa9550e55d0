//! Finding assets by the label of the item that produced them. It is looked up with each search, so
//! moving an item indexes nothing again.

use std::collections::HashSet;

use tarn_store::{
    Id, MAX_KEYS,
    search::{Condition, Hit},
};

use super::scopes::{among, inside};
use crate::{
    Result,
    db::Db,
    index::{BUCKET, CATALOG, SCHEMA},
    ingestions::SavedIngestion,
    labels::SavedLabel,
    pipelines::SavedPipeline,
    record::Body,
};

/// What the items of some labels have produced.
#[derive(Default)]
pub(super) struct Produced {
    /// The items, of which the flows are assets, and what they have written.
    written: HashSet<Id>,
    /// An ingestion produces the assets that it covers.
    ingestion_ids: Vec<Id>,
}

/// The table in another database that a pipeline lands in, once it has run and a catalog has that table.
fn landed_outside(db: &mut Db<'_>, pipeline_id: Id) -> Result<Option<Id>> {
    let Some(pipeline) = db.resource(pipeline_id)? else { return Ok(None) };
    let Some(id) = db.declared_destination(pipeline.metalake_id, &pipeline.name)? else { return Ok(None) };
    let has_run = !db.landing_bodies(pipeline_id, 1)?.is_empty();
    Ok((has_run && db.managed_by_id(id)?.is_none()).then_some(id))
}

impl Produced {
    pub fn read(db: &mut Db<'_>, metalake_id: Id, labels: &[String]) -> Result<Self> {
        let mut produced = Self::default();
        for name in labels {
            let Some(label) = db.find::<SavedLabel>(metalake_id, name)? else { continue };
            let rows = db.item_labels_under(label.id, i64::MAX)?;
            let item_ids: Vec<Id> = rows.iter().map(|row| row.item_id).collect();
            produced.written.extend(db.product_ids(&item_ids)?);
            produced.written.extend(item_ids);
            for pipeline in rows.iter().filter(|row| row.kind == SavedPipeline::KIND) {
                produced.written.extend(landed_outside(db, pipeline.item_id)?);
            }
            let ingestions = rows.iter().filter(|row| row.kind == SavedIngestion::KIND);
            produced.ingestion_ids.extend(ingestions.map(|row| row.item_id));
        }
        Ok(produced)
    }

    /// It also matches what other ingestions cover in the same schemas, which [`Self::keep`] takes out.
    pub fn condition(&self, db: &mut Db<'_>, metalake_id: Id) -> Result<Condition> {
        let (mut ids, mut schema_ids): (Vec<Id>, Vec<Id>) =
            (self.written.iter().copied().collect(), Vec::new());
        for &ingestion_id in &self.ingestion_ids {
            for root in db.known_children(metalake_id, &[CATALOG, BUCKET], ingestion_id)? {
                ids.push(root.id);
                schema_ids
                    .extend(db.known_children(root.id, &[SCHEMA], ingestion_id)?.iter().map(|it| it.id));
            }
        }
        Ok(Condition::Any(vec![among(&ids), inside(db, &schema_ids, |_| true)?]))
    }

    pub fn keep(&self, db: &mut Db<'_>, mut hits: Vec<Hit>) -> Result<Vec<Hit>> {
        let ids: Vec<Id> = hits.iter().map(|hit| hit.id).filter(|id| !self.written.contains(id)).collect();
        let mut covered = HashSet::new();
        for ids in ids.chunks(MAX_KEYS) {
            let claims =
                db.claims(ids)?.into_iter().filter(|it| self.ingestion_ids.contains(&it.ingestion_id));
            covered.extend(claims.map(|claim| claim.object_id));
        }
        hits.retain(|hit| self.written.contains(&hit.id) || covered.contains(&hit.id));
        Ok(hits)
    }
}
