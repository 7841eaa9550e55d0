//! Crawling one listing of a schema, a page at a time.

use std::{collections::HashMap, sync::Arc};

use tarn_connector::{Connector, ErrorKind, Listing};
use tarn_proto::{Asset, Scope, ScopeOutcome, names, time};
use tarn_store::{Known, MAX_KEYS};

use super::{
    Crawl,
    catalogs::Branch,
    decision,
    focus::Extent,
    listing::{Pages, unusable_name},
    report::{ended_as, ended_by},
};
use crate::{
    Result,
    index::{Doubt, Entry, Outcome, Placement, Put, family_of, name_key, native_key},
};

pub(super) struct Reading {
    pub crawl: Arc<Crawl>,
    pub branch: Arc<Branch>,
    pub listing: Listing,
    pub scope: Scope,
    started: i64,
    /// What the ingestion covered here, and the listing has not shown yet.
    pub unseen: HashMap<(i32, String), Known>,
    /// Set once something is kept.
    pub placement: Option<Placement>,
    pub doubts: Vec<Doubt>,
    /// Whether a name that the index lacks was listed, and could not be read.
    pub has_unread_stranger: bool,
}

impl Crawl {
    /// Returns whether all of it could be read.
    pub(super) async fn assets(
        self: Arc<Self>,
        branch: Arc<Branch>,
        listing: Listing,
        scope: Scope,
    ) -> Result<bool> {
        let schema_id = branch.known.as_ref().map(|schema| schema.id);
        if let Some(has_stored) = self.report.earlier_result(&scope) {
            if has_stored {
                self.keep_schema(&branch).await?;
            }
            let whole = schema_id.filter(|_| matches!(branch.extent, Extent::Whole));
            self.indexer.confirm(whole, &scope.kinds, self.report.start_millis());
            return Ok(true);
        }
        let _turn = branch.target.source.listings.acquire().await;
        let started = time::now_millis();
        let known = match schema_id {
            Some(id) => self.indexer.known(id, scope.kinds.clone()).await?,
            None => Vec::new(),
        };
        let keyed = |mut known: Known| ((family_of(known.kind), std::mem::take(&mut known.name)), known);
        let mut reading = Reading {
            crawl: self.clone(),
            branch: branch.clone(),
            listing,
            scope,
            started,
            unseen: known.into_iter().map(keyed).collect(),
            placement: None,
            doubts: Vec::new(),
            has_unread_stranger: false,
        };
        let ended = match &branch.extent {
            Extent::Whole => reading.list(|_| true).await?,
            Extent::Asset(name) => reading.refresh(name).await?,
        };
        let (scope, unseen) = (std::mem::take(&mut reading.scope), std::mem::take(&mut reading.unseen));
        reading.scope = match ended {
            Ok(()) => self
                .indexer
                .mark_missed(unseen.values().map(|known| known.id).collect())
                .await
                .map(|()| scope)?,
            Err(error) if error.kind == ErrorKind::Unsupported && unseen.is_empty() => {
                ended_as(scope, ScopeOutcome::Filtered, error)
            }
            Err(error) => ended_by(scope, &error),
        };
        if reading.scope.outcome() == ScopeOutcome::Failed {
            branch.target.note_unlisted(listing.kinds);
        }
        let is_whole = !reading.scope.has_problem();
        if reading.doubts.is_empty() {
            reading.end()
        } else {
            self.unsettled.push(reading)
        }
        Ok(is_whole)
    }
}

impl Reading {
    async fn list(&mut self, is_wanted: impl Fn(&Asset) -> bool) -> Result<tarn_connector::Result<()>> {
        let (branch, listing) = (self.branch.clone(), self.listing);
        let (connector, at) = (&branch.target.source.connector, &branch.at);
        let mut pages = Pages::new(connector.settings());
        loop {
            match pages.next(|page| async move { connector.list_assets(at, listing, &page).await }).await {
                Ok(Some(mut assets)) => {
                    assets.retain(&is_wanted);
                    self.page(assets).await?;
                }
                ended => return Ok(ended.map(drop)),
            }
        }
    }

    /// Reads one asset. The schema is listed only if that asset may have been renamed.
    async fn refresh(&mut self, name: &str) -> Result<tarn_connector::Result<()>> {
        let branch = self.branch.clone();
        let source = &branch.target.source;
        let is_named = |other: &str| name_key(source.provider, other) == name_key(source.provider, name);
        self.unseen.retain(|(_, known), _| is_named(known));
        let own_key = self.unseen.values().map(|known| known.native_key).find(|key| *key != 0);
        let kind = self.listing.kinds.first().copied().unwrap_or_default();
        let found = match source.connector.get_asset(&branch.at.asset(kind, name)).await {
            Ok(asset) => Some(asset).filter(|asset| self.listing.kinds.contains(&asset.kind())),
            Err(error) if error.kind == ErrorKind::NotFound => None,
            Err(error) => return Ok(Err(error)),
        };
        if found.is_some() || !self.unseen.is_empty() {
            self.crawl.focus.meet();
        }
        let is_own = |asset: &Asset| own_key == Some(native_key(&asset.native_id));
        if own_key.is_some() && !found.as_ref().is_some_and(is_own) {
            return self.list(|asset| is_named(&asset.short_name) || is_own(asset)).await;
        }
        self.page(found.into_iter().collect()).await.map(Ok)
    }

    pub fn end(self) {
        let Self { crawl, branch, scope, started, .. } = self;
        if matches!(branch.extent, Extent::Whole)
            && scope.outcome() == ScopeOutcome::Complete
            && scope.failed == 0
        {
            crawl.indexer.confirm(branch.known.as_ref().map(|schema| schema.id), &scope.kinds, started);
        }
        crawl.report.end_scope(scope);
    }

    pub fn count_stored(&mut self, outcomes: &[Outcome]) {
        for outcome in outcomes {
            match outcome {
                Outcome::Added => self.scope.added += 1,
                Outcome::Unchanged => self.scope.unchanged += 1,
                Outcome::Updated | Outcome::Renamed | Outcome::Replaced => self.scope.updated += 1,
            }
        }
        self.crawl.report.count_stored(outcomes.iter().copied());
    }

    pub fn full_name(&self, name: &str) -> String {
        format!("{}.{}", self.branch.full_name, names::full_name([name]))
    }

    pub fn fail(&mut self, count: usize, reason: String) {
        if self.scope.reason.is_empty() {
            self.scope.reason = reason;
        }
        self.scope.failed += count as u64;
        self.crawl.report.count(|counts| counts.failed += count as u64);
    }

    pub fn warn_of(&self, name: &str, warning: &str) {
        if !warning.is_empty() {
            self.crawl.report.warn(format!("{}: {warning}", self.full_name(name)));
        }
    }

    async fn page(&mut self, listed: Vec<Asset>) -> Result<()> {
        let (crawl, branch) = (self.crawl.clone(), self.branch.clone());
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
        let schema_id = crawl.keep_schema(&branch).await?;
        let Some((catalog_id, schema_id)) = branch.target.kept.get().copied().flatten().zip(schema_id) else {
            self.fail(kept.len(), "its catalog could not be written to".into());
            return Ok(());
        };
        self.placement = Some(crawl.indexer.placement(branch.target.source.provider, catalog_id, schema_id));
        let changed = self.changed(kept).await;
        self.store(changed, false).await
    }

    async fn store(&mut self, entries: Vec<Entry>, are_renamed: bool) -> Result<()> {
        let (Some(at), count) = (self.placement, entries.len()) else { return Ok(()) };
        match self.crawl.indexer.put(at, &self.branch.full_name, entries).await? {
            Ok(Put { stored, mut doubts }) => {
                let outcome =
                    |(_, it)| if are_renamed && it != Outcome::Added { Outcome::Renamed } else { it };
                self.count_stored(&stored.into_iter().map(outcome).collect::<Vec<_>>());
                doubts.iter_mut().for_each(|doubt| self.crawl.unsettled.lighten(doubt));
                self.doubts.extend(doubts);
            }
            Err(refusal) => self.fail(count, refusal),
        }
        Ok(())
    }

    /// Stores entries that were in doubt, after reading again those that were not kept whole.
    pub async fn store_settled(&mut self, entries: Vec<Entry>, are_renamed: bool) -> Result<()> {
        let mut entries = entries.into_iter().peekable();
        while entries.peek().is_some() {
            let (light, mut whole): (Vec<_>, Vec<_>) =
                entries.by_ref().take(MAX_KEYS).partition(|it| it.body.is_empty());
            let stub = |Entry { kind, name, .. }| {
                (Asset { kind, short_name: name, partial: true, ..Asset::default() }, None)
            };
            whole.extend(self.changed(light.into_iter().map(stub).collect()).await);
            whole.iter_mut().for_each(|entry| entry.is_settled = true);
            self.store(whole, are_renamed).await?;
        }
        Ok(())
    }
}
