//! The end of a run: what complete listings lacked is removed, once a get says that it is gone.

use std::collections::{BTreeMap, HashMap};

use futures::{StreamExt, stream};
use tarn_connector::{Connector, ErrorKind, Reach};
use tarn_proto::{AssetKind, Scope, ScopeLevel, ScopeOutcome, names};
use tarn_store::{Id, Known, MAX_KEYS, Object, ObjectState};

use super::{
    Crawl, Plan, Roots, Source,
    holds::{Loss, Threshold},
    report::{ended_as, new_scope},
    roots::Target,
};
use crate::{
    Result,
    db::Db,
    index::{BUCKET, CATALOG, SCHEMA, kind_word},
};

const GETS_AT_ONCE: usize = 64;

enum Fate {
    Gone,
    /// No source of this ingestion covers it any more.
    Uncovered,
    /// The listing lacked it, and yet it exists.
    Exists,
    Unknown(tarn_connector::Error),
    /// It was crawled, or its source could not be listed.
    Settled,
}

impl From<tarn_connector::Result<()>> for Fate {
    fn from(got: tarn_connector::Result<()>) -> Self {
        match got {
            Ok(()) => Self::Exists,
            Err(error) if error.kind == ErrorKind::NotFound => Self::Gone,
            Err(error) => Self::Unknown(error),
        }
    }
}

struct Case {
    id: Id,
    kind: i32,
    full_name: String,
    /// The level and the name of the listing that lacked it.
    scope: Scope,
    fate: Fate,
}

/// The rows that a run missed, by catalog, each with its parent's name and its own.
type Missed = BTreeMap<Id, Vec<(Loss, String, String)>>;

impl Db<'_> {
    fn describe_missed(&mut self, ids: &[Id], ingestion_id: Id, started: i64) -> Result<Missed> {
        let mut missed = Missed::new();
        for ids in ids.chunks(MAX_KEYS) {
            let mut objects = self.objects(ids)?;
            // One that this run wrote was listed after all, as another kind or in another case.
            objects.retain(|object| object.observe_time < started);
            let parents = self.objects(&objects.iter().map(|object| object.parent_id).collect::<Vec<_>>())?;
            let parents: HashMap<Id, String> = parents.into_iter().map(|row| (row.id, row.name)).collect();
            let claims = self.claims(ids)?.into_iter().filter(|claim| claim.ingestion_id == ingestion_id);
            let holders: HashMap<Id, Id> =
                claims.filter_map(|it| Some((it.object_id, it.held_by_run?))).collect();
            for Object { id, kind, parent_id, catalog_id, name, .. } in objects {
                let loss = Loss { id, kind, parent_id, held_by_run: holders.get(&id).copied() };
                let parent = parents.get(&parent_id).cloned().unwrap_or_default();
                missed.entry(catalog_id).or_default().push((loss, parent, name));
            }
        }
        Ok(missed)
    }
}

impl Crawl {
    pub(super) async fn remove_what_is_gone(&self, plan: &Plan, roots: &Roots) -> Result<()> {
        let mut missed = self.missed(self.indexer.missed().await?, self.report.start_millis()).await?;
        for target in &roots.targets {
            let Some(rows) = missed.remove(&target.at.id) else { continue };
            // First, so that an approval covers nothing beyond what was held.
            let (approved, mut rows): (Vec<_>, Vec<_>) =
                rows.into_iter().partition(|(loss, ..)| self.is_approved(loss));
            self.remove_if_gone(target, &approved).await?;
            let losses = rows.iter().map(|(loss, ..)| *loss).collect();
            let held = self.hold(target.at.id, losses, Threshold::of(&target.source.config)).await?;
            rows.retain(|(loss, ..)| !held.contains(&loss.id));
            self.remove_if_gone(target, &rows).await?;
        }
        if self.focus.covers_whole_catalogs() {
            self.remove_roots(plan, roots).await?;
        }
        let left = self.indexer.release_unkept().await?;
        self.report.count(|counts| counts.out_of_scope += left.0);
        Ok(())
    }

    async fn remove_if_gone(&self, target: &Target, rows: &[(Loss, String, String)]) -> Result<()> {
        for rows in rows.chunks(MAX_KEYS) {
            let asked: Vec<_> =
                rows.iter().map(|(loss, parent, name)| ask(target, parent, name, *loss)).collect();
            self.apply(stream::iter(asked).buffered(GETS_AT_ONCE).collect().await).await?;
        }
        Ok(())
    }

    async fn missed(&self, ids: Vec<Id>, started: i64) -> Result<Missed> {
        let ingestion_id = self.indexer.ingestion_id;
        self.indexer.core.read(move |db| db.describe_missed(&ids, ingestion_id, started)).await
    }

    async fn remove_roots(&self, plan: &Plan, roots: &Roots) -> Result<()> {
        let mut cases = Vec::new();
        for root in self.indexer.known(self.indexer.author.metalake_id, vec![CATALOG, BUCKET]).await? {
            let (fate, full_name) = match root.kind {
                _ if !self.focus.enters(&root.name) => continue,
                BUCKET => (bucket_fate(&root, plan, roots).await, root.name),
                _ => (catalog_fate(&root, plan, roots).await, names::full_name([root.name])),
            };
            if matches!(fate, Fate::Gone) && self.holds_catalog(root.id, plan).await? {
                continue;
            }
            let scope = new_scope(ScopeLevel::Source, &full_name);
            cases.push(Case { id: root.id, kind: root.kind, scope, full_name, fate });
        }
        self.apply(cases).await
    }

    async fn holds_catalog(&self, id: Id, plan: &Plan) -> Result<bool> {
        let held = plan.registrations.iter().find(|held| held.catalog.id == id);
        let Some(source) = held.and_then(|held| plan.sources.iter().find(|it| it.reaches(held))) else {
            return Ok(false);
        };
        self.indexer.mark_missed(vec![id]).await?;
        let missed = self.missed(vec![id], i64::MAX).await?.into_values().flatten();
        let losses = missed.map(|(loss, ..)| loss).filter(|loss| !self.is_approved(loss)).collect();
        Ok(!self.hold(id, losses, Threshold::of(&source.config)).await?.is_empty())
    }

    async fn apply(&self, cases: Vec<Case>) -> Result<()> {
        let Self { indexer, report, .. } = self;
        let (mut gone, mut uncovered, mut doubts) = (Vec::new(), Vec::new(), Vec::<Scope>::new());
        for Case { id, kind, full_name, scope, fate } in cases {
            let what = format!("{} {full_name}", kind_word(kind));
            match fate {
                Fate::Gone => gone.push(id),
                Fate::Uncovered => uncovered.push(id),
                Fate::Exists => report.warn(format!("{what} was not listed but still exists, so it is kept")),
                Fate::Unknown(error) if doubts.iter().all(|doubt| doubt.target != scope.target) => {
                    let kinds = Some(kind).filter(|kind| *kind != SCHEMA).into_iter().collect();
                    let reason = format!(
                        "{what} was not listed, and is kept because a get could not tell that it is gone: {error}"
                    );
                    doubts.push(ended_as(Scope { kinds, ..scope }, ScopeOutcome::Failed, reason));
                }
                Fate::Unknown(_) | Fate::Settled => {}
            }
        }
        doubts.into_iter().for_each(|scope| report.end_scope(scope));
        let (removed, left) = (
            indexer.release(gone, ObjectState::Removed).await?,
            indexer.release(uncovered, ObjectState::OutOfScope).await?,
        );
        report.count(|counts| {
            (counts.removed, counts.out_of_scope) = (counts.removed + removed.0, counts.out_of_scope + left.0)
        });
        Ok(())
    }
}

async fn ask(target: &Target, parent: &str, name: &str, object: Loss) -> Case {
    let (connector, catalog) = (&target.source.connector, names::full_name([&target.name]));
    let schema = |name: &str| target.at.schema(names::parse_full_name(name).unwrap_or_default());
    let (scope, own, got) = match AssetKind::try_from(object.kind) {
        Ok(kind) => {
            let got = connector.get_asset(&schema(parent).asset(kind, name)).await;
            // A source that ignores case answers with the asset's new spelling, which was listed.
            let got = got.and_then(|asset| {
                if asset.short_name == name { Ok(()) } else { Err(tarn_connector::Error::not_found("")) }
            });
            (new_scope(ScopeLevel::Schema, format!("{catalog}.{parent}")), names::full_name([name]), got)
        }
        Err(_) => (
            new_scope(ScopeLevel::Catalog, catalog),
            name.into(),
            connector.get_schema(&schema(name)).await.map(drop),
        ),
    };
    Case {
        id: object.id,
        kind: object.kind,
        full_name: format!("{}.{own}", scope.target),
        scope,
        fate: got.into(),
    }
}

fn was_listed(source: &Source) -> bool {
    source.status.get().is_some_and(|status| status.ok)
}

async fn catalog_fate(root: &Known, plan: &Plan, roots: &Roots) -> Fate {
    let is_target = roots
        .targets
        .iter()
        .any(|target| target.at.id == root.id || target.kept.get() == Some(&Some(root.id)));
    let Some(held) = plan.registrations.iter().find(|held| held.catalog.id == root.id) else {
        return Fate::Settled;
    };
    if is_target || roots.untouched.contains(&root.id) || !held.catalog.body.in_use {
        return Fate::Settled;
    }
    let remote_name = held.reference().remote_name;
    let mut covering =
        plan.sources.iter().filter(|source| source.provider.has_many_catalogs() && source.reaches(held));
    match covering.find(|source| source.rule_against(&remote_name).is_none()) {
        Some(source) if was_listed(source) && !roots.left_out.contains(&root.id) => {
            source.connector.get_root(&remote_name).await.map(drop).into()
        }
        Some(source) if !was_listed(source) => Fate::Settled,
        // It may belong to a source that could not be tried.
        _ if !plan.unusable.is_empty() => Fate::Settled,
        _ => Fate::Uncovered,
    }
}

async fn bucket_fate(root: &Known, plan: &Plan, roots: &Roots) -> Fate {
    let listers: Vec<_> = roots
        .buckets
        .iter()
        .filter(|(_, listed)| listed.iter().any(|bucket| bucket.short_name == root.name))
        .collect();
    let sources: Vec<_> =
        plan.sources.iter().filter(|source| source.provider.reach == Reach::Buckets).collect();
    if listers.iter().any(|(source, _)| source.decide_bucket(&root.name).is_kept())
        || !plan.unusable.is_empty()
        || !sources.iter().all(|source| was_listed(source))
    {
        return Fate::Settled;
    }
    let mut fate = Fate::Uncovered;
    for source in sources.into_iter().filter(|_| listers.is_empty()) {
        match source.connector.get_root(&root.name).await.map(drop).into() {
            // The URL is another provider's.
            Fate::Unknown(error) if error.kind == ErrorKind::Invalid => {}
            Fate::Gone => fate = Fate::Gone,
            other => return other,
        }
    }
    fate
}
