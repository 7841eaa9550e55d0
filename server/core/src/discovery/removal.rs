//! The end of a run: what complete listings lacked is removed, once a get says that it is gone.

use std::{collections::HashMap, sync::Arc};

use futures::{StreamExt, stream};
use tarn_connector::{Connector, ErrorKind, Reach};
use tarn_proto::{AssetKind, Scope, ScopeLevel, ScopeOutcome, names};
use tarn_store::{Id, Known, MAX_KEYS, Object, ObjectState};

use super::{
    Plan, Report, Roots, Source,
    indexer::Indexer,
    report::{ended_as, new_scope},
    roots::Target,
};
use crate::{
    Result,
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

pub(super) async fn remove_what_is_gone(
    indexer: &Indexer,
    report: &Report,
    plan: &Plan,
    roots: &Roots,
) -> Result<()> {
    let targets: HashMap<Id, &Arc<Target>> =
        roots.targets.iter().map(|target| (target.at.id, target)).collect();
    let (lease, started) = (indexer.lease, report.start_millis());
    let mut after = 0;
    loop {
        let read = indexer.core.read(move |db| {
            let ids = db.missed_by(lease.run_id, after, MAX_KEYS as i64)?;
            let objects = db.objects(&ids)?;
            let parents = db.objects(&objects.iter().map(|object| object.parent_id).collect::<Vec<_>>())?;
            Ok((
                ids.last().copied(),
                objects,
                parents.into_iter().map(|parent| (parent.id, parent.name)).collect::<HashMap<_, _>>(),
            ))
        });
        let (Some(last), objects, parents) = read.await? else { break };
        after = last;
        // One that this run wrote was listed after all, as another kind or in another case.
        let missed = objects.into_iter().filter(|object| object.observe_time < started);
        let asked: Vec<_> = missed
            .filter_map(|object| {
                Some(ask(targets.get(&object.catalog_id)?, parents.get(&object.parent_id)?, object))
            })
            .collect();
        apply(indexer, report, stream::iter(asked).buffered(GETS_AT_ONCE).collect().await).await?;
    }

    let mut cases = Vec::new();
    for root in indexer.known(lease.metalake_id, vec![CATALOG, BUCKET]).await? {
        let fate = if root.kind == BUCKET {
            bucket_fate(&root, plan, roots).await
        } else {
            catalog_fate(&root, plan, roots).await
        };
        let full_name = if root.kind == BUCKET { root.name } else { names::full_name([root.name]) };
        cases.push(Case {
            id: root.id,
            kind: root.kind,
            scope: new_scope(ScopeLevel::Source, &full_name),
            full_name,
            fate,
        });
    }
    apply(indexer, report, cases).await?;
    let left = indexer.release_unkept().await?;
    report.count(|counts| counts.out_of_scope += left.0);
    Ok(())
}

async fn ask(target: &Target, parent: &str, object: Object) -> Case {
    let (connector, catalog) = (&target.source.connector, names::full_name([&target.name]));
    let schema = |name: &str| target.at.schema(names::parse_full_name(name).unwrap_or_default());
    let (scope, own, got) = match AssetKind::try_from(object.kind) {
        Ok(kind) => {
            let got = connector.get_asset(&schema(parent).asset(kind, &object.name)).await;
            // A source that ignores case answers with the asset's new spelling, which was listed.
            let got = got.and_then(|asset| {
                if asset.short_name == object.name {
                    Ok(())
                } else {
                    Err(tarn_connector::Error::not_found(""))
                }
            });
            (
                new_scope(ScopeLevel::Schema, format!("{catalog}.{parent}")),
                names::full_name([&object.name]),
                got,
            )
        }
        Err(_) => (
            new_scope(ScopeLevel::Catalog, catalog),
            object.name.clone(),
            connector.get_schema(&schema(&object.name)).await.map(drop),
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

async fn apply(indexer: &Indexer, report: &Report, cases: Vec<Case>) -> Result<()> {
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
