//! Keeping mass removals back until someone approves them. A lost grant looks just like one.

use std::collections::{BTreeMap, HashSet};

use tarn_proto::{AssetKind, IngestionSource, ScopeLevel, ScopeOutcome};
use tarn_store::{Id, Object};

use super::{
    Crawl, Mode,
    report::{ended_as, new_scope},
};
use crate::{
    Result, Violation,
    db::Db,
    index::{CATALOG, FullNames, SCHEMA, kind_numbers},
};

#[derive(Clone, Copy)]
pub(crate) struct Threshold {
    share: f64,
    min_assets: i64,
}

impl Threshold {
    pub fn of(source: &IngestionSource) -> Self {
        Self {
            share: source.hold_removals_above.unwrap_or(0.5),
            min_assets: source.hold_removals_min_assets.unwrap_or(5).into(),
        }
    }

    pub fn check(self) -> Option<Violation> {
        let problem = "`hold_removals_above` is a share from 0 to 1, such as 0.5";
        (!(0.0..=1.0).contains(&self.share)).then(|| Violation::new("hold_removals_above", problem))
    }

    fn is_passed(self, lost: i64, size: i64) -> bool {
        size >= self.min_assets && lost.min(size) as f64 > self.share * size as f64
    }
}

/// An asset, schema or catalog that a complete listing lacked.
#[derive(Clone, Copy)]
pub(super) struct Loss {
    pub id: Id,
    pub kind: i32,
    pub parent_id: Id,
    pub held_by_run: Option<Id>,
}

struct Hold {
    level: ScopeLevel,
    full_name: String,
    ids: Vec<Id>,
    assets: i64,
    size: i64,
}

/// Counts one ingestion's assets as they were before the run added any.
struct Census {
    ingestion_id: Id,
    last_id: Id,
    /// Rows that a dry run would have moved or released by now.
    left: HashSet<Id>,
}

impl Census {
    fn size(&self, db: &mut Db<'_>, id: Id, kind: i32) -> Result<i64> {
        match kind {
            CATALOG => {
                let schemas = db.known_children(id, &[SCHEMA], self.ingestion_id)?;
                schemas.iter().map(|schema| self.size(db, schema.id, SCHEMA)).sum()
            }
            SCHEMA => {
                let assets =
                    db.known_children(id, &kind_numbers(&AssetKind::IN_SCHEMA), self.ingestion_id)?;
                Ok(assets.iter().filter(|it| it.id <= self.last_id && !self.left.contains(&it.id)).count()
                    as i64)
            }
            _ => Ok(1),
        }
    }

    /// The part of a schema's or catalog's losses that is held, given how many assets it loses in all.
    fn hold(
        &self,
        db: &mut Db<'_>,
        whole: &Object,
        losses: &[(&Loss, i64)],
        lost: i64,
        threshold: Threshold,
    ) -> Result<Option<Hold>> {
        let size = self.size(db, whole.id, whole.kind)?;
        let is_massive = threshold.is_passed(lost, size);
        // What was held stays held, however much has been added since.
        let held = losses
            .iter()
            .filter(|(loss, _)| is_massive || loss.held_by_run.is_some() && threshold.share < 1.0);
        let (ids, counts): (Vec<Id>, Vec<i64>) = held.map(|(loss, assets)| (loss.id, *assets)).unzip();
        let level = if whole.kind == CATALOG { ScopeLevel::Catalog } else { ScopeLevel::Schema };
        let (assets, full_name) = (counts.iter().sum(), FullNames::default().of(db, whole)?);
        Ok((assets > 0).then_some(Hold { level, full_name, ids, assets, size }))
    }

    fn holds(
        &self,
        db: &mut Db<'_>,
        catalog_id: Id,
        losses: &[Loss],
        threshold: Threshold,
    ) -> Result<Vec<Hold>> {
        let mut by_schema: BTreeMap<Id, Vec<(&Loss, i64)>> = BTreeMap::new();
        for loss in losses {
            let whole = if matches!(loss.kind, CATALOG | SCHEMA) { loss.id } else { loss.parent_id };
            by_schema.entry(whole).or_default().push((loss, self.size(db, loss.id, loss.kind)?));
        }
        let total = |losses: &[(&Loss, i64)]| losses.iter().map(|(_, assets)| assets).sum();
        let mut holds = Vec::new();
        for (id, losses) in &by_schema {
            let Some(schema) = db.object(*id)? else { continue };
            holds.extend(self.hold(db, &schema, losses, total(losses), threshold)?);
        }
        let held: HashSet<Id> = holds.iter().flat_map(|hold| hold.ids.clone()).collect();
        let mut rest: Vec<_> = by_schema.into_values().flatten().collect();
        let lost = total(&rest);
        rest.retain(|(loss, _)| !held.contains(&loss.id));
        if let Some(catalog) = db.object(catalog_id)?.filter(|_| !rest.is_empty()) {
            holds.extend(self.hold(db, &catalog, &rest, lost, threshold)?);
        }
        Ok(holds)
    }
}

impl Crawl {
    pub(super) fn is_approved(&self, loss: &Loss) -> bool {
        loss.held_by_run.zip(self.approved_run).is_some_and(|(held, approved)| held <= approved)
    }

    /// Returns those of a catalog's losses that are held, and reports them.
    pub(super) async fn hold(
        &self,
        catalog_id: Id,
        losses: Vec<Loss>,
        threshold: Threshold,
    ) -> Result<HashSet<Id>> {
        let (last_id, left) = match &self.indexer.mode {
            Mode::Write(writer) => (writer.lease.last_object_id, HashSet::new()),
            Mode::Rehearse(rehearsal) => (Id::MAX, rehearsal.left.lock().clone()),
        };
        let census = Census { ingestion_id: self.indexer.ingestion_id, last_id, left };
        let holds =
            self.indexer.core.read(move |db| census.holds(db, catalog_id, &losses, threshold)).await?;
        let remedy = match self.indexer.author.run_id {
            Some(run) => format!("if they are really gone, `tarn run approve {run}` removes them"),
            None => "a run would wait for approval".into(),
        };
        let mut held = HashSet::new();
        for Hold { level, full_name, ids, assets, size } in holds {
            self.indexer.mark_held(&ids).await?;
            self.report.count(|counts| counts.held += assets as u64);
            let reason =
                format!("{assets} of its {size} assets are no longer listed, and are kept; {remedy}");
            self.report.end_scope(ended_as(new_scope(level, full_name), ScopeOutcome::Held, reason));
            held.extend(ids);
        }
        Ok(held)
    }
}
