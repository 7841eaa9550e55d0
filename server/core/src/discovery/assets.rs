//! Crawling one listing of a schema, a page at a time.

use std::{collections::HashMap, sync::Arc};

use futures::{StreamExt, stream};
use tarn_connector::{AssetRef, Connector, ErrorKind, Guarded, Listing};
use tarn_proto::{
    Asset, AssetKind, Capability, Detail, Model, ModelVersion, Scope, ScopeOutcome, names, time,
};
use tarn_store::Known;

use super::{
    Crawl,
    catalogs::Branch,
    decision,
    entries::{self, Prints},
    indexer::Indexer,
    listing::{Pages, unusable_name},
    report::{ended_as, ended_by},
};
use crate::{
    Result,
    index::{Entry, Outcome, family_of},
};

/// Adds a model's versions, which no listing holds. Other assets pass through.
pub(crate) async fn with_versions(
    connector: &Guarded,
    at: &AssetRef,
    asset: Asset,
) -> tarn_connector::Result<Asset> {
    if !connector.provider().can(asset.kind(), Capability::ReadVersions) {
        return Ok(asset);
    }
    let (mut model, mut pages) = (Model::default(), Pages::new(connector.settings()));
    let fetch = |page| async move { connector.list_model_versions(at, &page).await };
    while let Some(versions) = pages.next_by(fetch, |version: &ModelVersion| version.version as u128).await? {
        model.versions.extend(versions.into_iter().map(|version| (version.version, version.status)));
    }
    Ok(Asset { detail: Some(Detail::Model(model)), ..asset })
}

struct Reading<'a> {
    crawl: &'a Crawl,
    branch: &'a Branch,
    listing: Listing,
    prints: Prints<'a>,
    scope: Scope,
    /// What the ingestion covered here, and the listing has not shown yet.
    unseen: HashMap<(i32, String), Known>,
}

/// An asset whose listing was not all of it.
struct Wanted {
    listed: Asset,
    known: Option<Known>,
    /// The listing's own fingerprint, if that changes whenever the asset does.
    fingerprint: Option<i64>,
}

impl Crawl {
    /// Returns whether all of it could be read.
    pub(super) async fn assets(
        self: Arc<Self>,
        branch: Arc<Branch>,
        listing: Listing,
        scope: Scope,
    ) -> Result<bool> {
        let source = &branch.target.source;
        let _turn = source.listings.acquire().await;
        let started = time::now_millis();
        let known = match self.indexer().zip(branch.known.as_ref()) {
            Some((indexer, schema)) => indexer.known(schema.id, scope.kinds.clone()).await?,
            None => Vec::new(),
        };
        let unseen = known
            .into_iter()
            .map(|mut known| ((family_of(known.kind), std::mem::take(&mut known.name)), known))
            .collect();
        let mut reading = Reading {
            crawl: &self,
            branch: &branch,
            listing,
            prints: Prints::new(source, &branch.target.name),
            scope,
            unseen,
        };

        let (mut pages, at) = (Pages::new(source.connector.settings()), &branch.at);
        let ended = loop {
            match pages
                .next(|page| async move { source.connector.list_assets(at, listing, &page).await })
                .await
            {
                Ok(Some(assets)) => reading.page(assets).await?,
                ended => break ended.map(drop),
            }
        };
        let Reading { scope, unseen, .. } = reading;
        let scope = match ended {
            Ok(()) => scope,
            Err(error) if error.kind == ErrorKind::Unsupported && unseen.is_empty() => {
                ended_as(scope, ScopeOutcome::Filtered, error)
            }
            Err(error) => ended_by(scope, &error),
        };
        if let Some(indexer) = self.indexer().filter(|_| scope.outcome() == ScopeOutcome::Complete) {
            indexer.mark_missed(unseen.values().map(|known| known.id).collect()).await?;
            indexer.confirm(
                branch.known.as_ref().map(|schema| schema.id).filter(|_| scope.failed == 0),
                &scope.kinds,
                started,
            );
        }
        let is_whole = !scope.has_problem();
        self.report.end_scope(scope);
        Ok(is_whole)
    }
}

impl Reading<'_> {
    fn full_name(&self, name: &str) -> String {
        format!("{}.{}", self.branch.full_name, names::full_name([name]))
    }

    fn fail(&mut self, count: usize, reason: String) {
        if self.scope.failed == 0 {
            self.scope.reason = reason;
        }
        self.scope.failed += count as u64;
        self.crawl.report.count(|counts| counts.failed += count as u64);
    }

    fn warn_of(&self, name: &str, warning: &str) {
        if !warning.is_empty() {
            self.crawl.report.warn(format!("{}: {warning}", self.full_name(name)));
        }
    }

    async fn page(&mut self, listed: Vec<Asset>) -> Result<()> {
        let (crawl, branch) = (self.crawl, self.branch);
        let filter = &branch.target.source.filter;
        let decide = |asset: &Asset| {
            decision(
                asset.kind(),
                self.full_name(&asset.short_name),
                &filter.decide(&branch.prefixes, &asset.short_name),
            )
        };
        crawl.tell(|| listed.iter().map(decide).collect()).await;

        self.scope.found += listed.len() as u64;
        let (mut kept, mut leaving) = (Vec::with_capacity(listed.len()), Vec::new());
        for asset in listed {
            let known = self.unseen.remove(&(asset.kind().family().into(), asset.short_name.clone()));
            if !filter.decide(&branch.prefixes, &asset.short_name).is_kept() {
                self.scope.filtered += 1;
                crawl.report.count(|counts| counts.filtered += 1);
                leaving.extend(known.map(|known| known.id));
            } else if let Some(problem) = unusable_name(&asset) {
                self.fail(1, problem);
            } else {
                kept.push((asset, known));
            }
        }
        crawl.leave_scope(leaving).await?;
        if kept.is_empty() {
            return Ok(());
        }
        let schema_id = crawl.keep_schema(branch).await?;
        let Some(indexer) = crawl.indexer() else {
            crawl.report.count_stored(kept.iter().map(|_| None));
            return Ok(());
        };
        let Some((catalog_id, schema_id)) = branch.target.kept.get().copied().flatten().zip(schema_id) else {
            self.fail(kept.len(), "its catalog could not be written to".into());
            return Ok(());
        };
        let changed = self.changed(indexer, kept).await;
        let count = changed.len();
        match indexer.put(branch.target.source.provider, catalog_id, schema_id, changed).await? {
            Ok(put) => crawl.report.count_stored(put.into_iter().map(|(_, outcome)| Some(outcome))),
            Err(refusal) => self.fail(count, refusal),
        }
        Ok(())
    }

    /// The entries that have to be written. The rest are counted here.
    async fn changed(&mut self, indexer: &Indexer, kept: Vec<(Asset, Option<Known>)>) -> Vec<Entry> {
        let branch = self.branch;
        let source = &*branch.target.source;
        let (mut changed, mut wanted) = (Vec::new(), Vec::new());
        for (listed, known) in kept {
            let has_versions = source.provider.can(listed.kind(), Capability::ReadVersions);
            let fingerprint = (!has_versions && (!listed.partial || listed.update_time.is_some()))
                .then(|| self.prints.of(&listed));
            match fingerprint {
                Some(print) if !listed.partial => {
                    changed.extend(self.entry_if_changed(listed, known.as_ref(), print))
                }
                Some(print)
                    if !indexer.is_full && self.count_if_unchanged(&listed, known.as_ref(), print) => {}
                _ => wanted.push(Wanted { listed, known, fingerprint }),
            }
        }

        let get = |wanted: Wanted| async move {
            let at = branch.at.asset(wanted.listed.kind(), &wanted.listed.short_name);
            let whole =
                if wanted.listed.partial { source.connector.get_asset(&at).await } else { Ok(wanted.listed) };
            let whole = async { with_versions(&source.connector, &at, whole?).await }.await;
            (at, wanted.known, wanted.fingerprint, whole)
        };
        let mut gets = stream::iter(wanted).map(get).buffer_unordered(source.concurrency());
        while let Some((at, known, fingerprint, whole)) = gets.next().await {
            match whole.map(|whole| Asset { short_name: at.name.clone(), ..whole }) {
                Ok(whole) => changed.extend(match fingerprint {
                    Some(print) => Some(self.entry(whole, print)),
                    None => {
                        let print = self.prints.of(&whole);
                        self.entry_if_changed(whole, known.as_ref(), print)
                    }
                }),
                // It was dropped since it was listed.
                Err(error) if error.kind == ErrorKind::NotFound => {
                    self.scope.found -= 1;
                    self.unseen.extend(known.map(|known| ((at.kind.family().into(), at.name), known)));
                }
                Err(error) => {
                    self.fail(1, format!("{} {}: {error}", at.kind.word(), names::full_name([&at.name])))
                }
            }
        }
        changed
    }

    fn count_if_unchanged(&self, asset: &Asset, known: Option<&Known>, fingerprint: i64) -> bool {
        let Some(known) =
            known.filter(|known| entries::is_current(known, fingerprint, self.prints.stamp(fingerprint)))
        else {
            return false;
        };
        self.warn_of(&asset.short_name, &known.warning);
        self.crawl.report.count_stored([Some(Outcome::Unchanged)]);
        true
    }

    fn entry_if_changed(&self, asset: Asset, known: Option<&Known>, fingerprint: i64) -> Option<Entry> {
        (!self.count_if_unchanged(&asset, known, fingerprint)).then(|| self.entry(asset, fingerprint))
    }

    fn entry(&self, mut asset: Asset, fingerprint: i64) -> Entry {
        if !self.listing.with_columns
            && matches!(asset.kind(), AssetKind::Table | AssetKind::View | AssetKind::Topic)
        {
            (asset.columns, asset.columns_omitted) = (Vec::new(), true);
        }
        let entry = self.prints.entry(asset, &self.branch.at.path, fingerprint);
        self.warn_of(&entry.name, &entry.warning);
        entry
    }
}
