//! Crawling one catalog: its schemas, and a task for each of their listings.

use std::{collections::HashMap, sync::Arc};

use tarn_connector::{Connector, ErrorKind, Reach, SchemaRef};
use tarn_proto::{AssetKind, Schema, Scope, ScopeLevel, ScopeOutcome, names, time};
use tarn_store::{Id, Known, ObjectState};
use tokio::sync::OnceCell;

use super::{
    Crawl, Tasks, decision, entries,
    filter::Verdict,
    focus::Extent,
    listing::{Pages, unusable_name},
    report::{ended_as, ended_by, new_scope},
    roots::Target,
};
use crate::{
    Error, Result,
    index::{Entry, SCHEMA, kind_numbers},
    namespaces::status_of,
};

/// A schema that is being crawled.
pub(super) struct Branch {
    pub target: Arc<Target>,
    pub at: SchemaRef,
    pub full_name: String,
    pub extent: Extent,
    /// The ways that a filter may spell its name, each with the dot after it.
    pub prefixes: Vec<String>,
    schema: Schema,
    /// Its row, if this ingestion already covers it.
    pub known: Option<Known>,
    /// Set once it is kept: its id, or nothing if its catalog is gone.
    kept: OnceCell<Option<Id>>,
}

impl Crawl {
    pub(super) async fn catalog(self: Arc<Self>, target: Arc<Target>) -> Result<()> {
        let (source, full_name) = (&target.source, names::full_name([&target.name]));
        let mut verdict = source.filter.decide_spellings(&target.spellings(""));
        let is_whole = match source.filter.prunes(&target.spellings(".")) {
            Some(rule) => {
                self.report.end_scope(ended_as(
                    new_scope(ScopeLevel::Catalog, &full_name),
                    ScopeOutcome::Filtered,
                    rule,
                ));
                let known = self.known_schemas(&target).await?;
                self.leave_scope(self.in_focus(&target, known)).await?;
                true
            }
            None => self.schemas(&target).await?,
        };
        // Without catalogs of its own, a source that did not answer has shown nothing to store.
        let is_unseen = source.provider.reach == Reach::OneCatalog
            && target.status.get().is_some_and(|status| !status.ok);
        if verdict.is_kept() && !is_unseen {
            self.keep_catalog(&target).await?;
        }
        if target.kept.initialized() && !verdict.is_kept() {
            verdict = Verdict::HoldsKept;
        } else if !target.kept.initialized() && !is_unseen {
            self.report.count(|counts| counts.filtered += 1);
            self.note_unkept(Some(target.at.id).filter(|id| is_whole && *id != 0));
        }
        if !is_unseen {
            self.tell(|| vec![decision(AssetKind::Catalog, full_name, &verdict)]).await;
        }
        Ok(())
    }

    /// Registers and indexes the catalog, the first time that it or anything in it is kept.
    async fn keep_catalog(&self, target: &Arc<Target>) -> Result<Option<Id>> {
        let keep = || async {
            let kept = self.indexer.put_catalog(target.clone()).await?;
            match &kept {
                Ok((_, outcome)) => self.report.count_stored([*outcome]),
                Err(refusal) => {
                    self.report.count(|counts| counts.failed += 1);
                    self.report.end_scope(ended_as(
                        new_scope(ScopeLevel::Catalog, names::full_name([&target.name])),
                        ScopeOutcome::Failed,
                        refusal,
                    ));
                }
            }
            Ok::<_, Error>(kept.ok().map(|(id, _)| id))
        };
        target.kept.get_or_try_init(keep).await.copied()
    }

    /// Indexes the schema and its catalog, the first time that it or anything in it is kept.
    pub(super) async fn keep_schema(&self, branch: &Branch) -> Result<Option<Id>> {
        let keep = || async {
            let Some(catalog_id) = self.keep_catalog(&branch.target).await? else { return Ok(None) };
            let provider = branch.target.source.provider;
            let entry = Entry { is_settled: true, ..Entry::of_schema(provider, branch.schema.clone()) };
            // What a listing leaves out must not replace what a get once gave.
            if let Some(known) = branch.known.as_ref().filter(|known| {
                branch.schema.partial || entries::is_current(known, entry.fingerprint, entry.stamp)
            }) {
                return Ok(Some(known.id));
            }
            let at = self.indexer.placement(provider, catalog_id, catalog_id);
            let put = self.indexer.put(at, &names::full_name([&branch.target.name]), vec![entry]).await?;
            Ok::<_, Error>(put.ok().and_then(|put| Some(put.stored.first()?.0)))
        };
        branch.kept.get_or_try_init(keep).await.copied()
    }

    async fn known_schemas(&self, target: &Target) -> Result<HashMap<String, Known>> {
        if target.at.id == 0 {
            return Ok(HashMap::new());
        }
        let known = self.indexer.known(target.at.id, vec![SCHEMA]).await?;
        Ok(known.into_iter().map(|known| (known.name.clone(), known)).collect())
    }

    fn in_focus(&self, target: &Target, schemas: HashMap<String, Known>) -> Vec<Id> {
        let is_covered = |name: &str| self.focus.extent_in(target.source.provider, name).is_some();
        schemas.iter().filter(|(name, _)| is_covered(name)).map(|(_, schema)| schema.id).collect()
    }

    /// A schema or catalog in which nothing passed. It stays until what it lost has been removed.
    fn note_unkept(&self, id: Option<Id>) {
        self.indexer.unkept.lock().extend(id);
    }

    /// Gives up objects that a rule now leaves out.
    pub(super) async fn leave_scope(&self, ids: Vec<Id>) -> Result<()> {
        let left = self.indexer.release(ids, ObjectState::OutOfScope).await?;
        self.report.count(|counts| counts.out_of_scope += left.0);
        Ok(())
    }

    /// Returns whether all of the catalog could be read.
    async fn schemas(self: &Arc<Self>, target: &Arc<Target>) -> Result<bool> {
        let (source, started) = (&target.source, time::now_millis());
        let turn = source.listings.acquire().await;
        let pages = Pages::new(source.connector.settings());
        let (listed, ended) =
            pages.all(|page| async move { source.connector.list_schemas(&target.at, &page).await }).await;
        drop(turn);
        _ = target.status.set(status_of(ended.as_ref().err().filter(|_| listed.is_empty())));
        if ended.is_ok() || !listed.is_empty() {
            self.report.note_reading();
        }

        let mut scope = Scope {
            found: listed.len() as u64,
            ..new_scope(ScopeLevel::Catalog, names::full_name([&target.name]))
        };
        let (mut known, mut tasks) = (self.known_schemas(target).await?, Tasks::default());
        for schema in self.follow_schemas(target, listed, ended.is_ok(), &mut known).await? {
            if let Some(problem) = unusable_name(&schema) {
                scope = Scope { failed: scope.failed + 1, reason: problem, ..scope };
                continue;
            }
            let own_name = names::full_name(&schema.path);
            let Some(extent) = self.focus.extent_in(source.provider, &own_name) else { continue };
            let branch = Branch {
                extent,
                target: target.clone(),
                at: target.at.schema(schema.path.clone()),
                full_name: names::full_name([&target.name].into_iter().chain(&schema.path)),
                prefixes: target.spellings(&format!(".{}.", schema.path.join("."))),
                known: known.remove(&own_name),
                kept: OnceCell::new(),
                schema,
            };
            tasks.spawn(self.clone().schema(branch));
        }
        let scope = match &ended {
            Ok(()) => scope,
            Err(error) => ended_by(scope, error),
        };
        if ended.is_err() {
            target.note_unlisted(&AssetKind::IN_SCHEMA);
        }
        let is_whole = !scope.has_problem();
        self.report.end_scope(scope);
        let are_schemas_whole = tasks.finish().await?.into_iter().all(|is_whole| is_whole);
        if ended.is_ok() {
            self.indexer.mark_missed(self.in_focus(target, known)).await?;
            let is_confirmed = is_whole && self.focus.covers_whole_catalogs();
            self.indexer.confirm(
                target.kept.get().copied().flatten().filter(|_| is_confirmed),
                &[SCHEMA],
                started,
            );
        }
        Ok(is_whole && are_schemas_whole)
    }

    /// Returns whether all of the schema could be read.
    async fn schema(self: Arc<Self>, mut branch: Branch) -> Result<bool> {
        let source = branch.target.source.clone();
        let (scope, known_id) =
            (new_scope(ScopeLevel::Schema, &branch.full_name), branch.known.as_ref().map(|known| known.id));
        if let Some(rule) = source.filter.prunes(&branch.prefixes) {
            self.report.end_scope(ended_as(scope, ScopeOutcome::Filtered, rule));
            return self.leave_scope(known_id.into_iter().collect()).await.map(|()| true);
        }
        if branch.schema.partial {
            match source.connector.get_schema(&branch.at).await {
                Ok(whole) => branch.schema = Schema { path: branch.at.path.clone(), partial: false, ..whole },
                Err(error) if error.kind == ErrorKind::Unsupported => {}
                Err(error) => self.report.warn(format!(
                    "{}: the schema's own details could not be read: {error}",
                    branch.full_name
                )),
            }
        }

        let (branch, mut tasks) = (Arc::new(branch), Tasks::default());
        for (listing, rule) in source.listings() {
            let scope = Scope { kinds: kind_numbers(listing.kinds), ..scope.clone() };
            let Some(rule) = rule else {
                tasks.spawn(self.clone().assets(branch.clone(), listing, scope));
                continue;
            };
            if let Some(id) = known_id {
                let known = self.indexer.known(id, scope.kinds.clone()).await?;
                self.leave_scope(known.iter().map(|asset| asset.id).collect()).await?;
            }
            self.report.end_scope(ended_as(scope, ScopeOutcome::Filtered, rule));
        }
        let is_whole = tasks.finish().await?.into_iter().all(|is_whole| is_whole);

        if source
            .filter
            .decide_spellings(&branch.target.spellings(&format!(".{}", branch.at.path.join("."))))
            .is_kept()
        {
            self.keep_schema(&branch).await?;
        } else if is_whole && !branch.kept.initialized() {
            self.note_unkept(known_id);
        }
        Ok(is_whole)
    }
}
