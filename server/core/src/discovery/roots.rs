//! Which catalogs and buckets a run covers, and under which names.

use std::{
    collections::HashSet,
    sync::{Arc, OnceLock},
};

use futures::future::join_all;
use parking_lot::Mutex;
use tarn_connector::{CatalogRef, Connector, Reach, common};
use tarn_proto::{Asset, AssetKind, ConnectionStatus, Scope, ScopeLevel, ScopeOutcome, names};
use tarn_store::Id;
use tokio::sync::OnceCell;

use super::{
    Crawl, Plan, Source, decision,
    filter::Verdict,
    listing::{Pages, unusable_name},
    plan::Origin,
    report::{ended_as, ended_by, new_scope},
};
use crate::{
    Result,
    namespaces::{Registration, status_of},
    record::check_name,
};

/// A catalog to crawl.
pub(super) struct Target {
    pub source: Arc<Source>,
    /// Its name in Tarn.
    pub name: String,
    /// Its id is 0 if it was not registered when the run started.
    pub at: CatalogRef,
    /// What the source says of it. Nameless if the source has no catalogs of its own.
    pub asset: Asset,
    /// Set once it is kept: its id, or nothing if it could not be registered.
    pub kept: OnceCell<Option<Id>>,
    /// How the listing of its schemas went.
    pub status: OnceLock<ConnectionStatus>,
    /// The families of which a listing failed, so that a renamed asset may have gone unseen.
    unlisted: Mutex<HashSet<AssetKind>>,
}

impl Target {
    pub fn note_unlisted(&self, kinds: &[AssetKind]) {
        self.unlisted.lock().extend(kinds.iter().map(|kind| kind.family()));
    }

    pub fn is_unlisted(&self, kind: AssetKind) -> bool {
        self.unlisted.lock().contains(&kind.family())
    }

    /// A filter may use its name in the source, or its name in Tarn.
    pub fn spellings(&self, suffix: &str) -> Vec<String> {
        let remote = Some(&self.at.remote_name).filter(|remote| !remote.is_empty() && **remote != self.name);
        [&self.name].into_iter().chain(remote).map(|name| format!("{name}{suffix}")).collect()
    }
}

#[derive(Default)]
pub(super) struct Roots {
    pub targets: Vec<Arc<Target>>,
    pub buckets: Vec<(Arc<Source>, Vec<Asset>)>,
    /// Registered catalogs that a source listed, and that a rule leaves out.
    pub left_out: HashSet<Id>,
    /// Registered catalogs that a source listed, and that could not be entered.
    pub untouched: HashSet<Id>,
}

/// A catalog that Tarn keeps itself has no endpoint.
fn taken_by(provider: &str, endpoint: &str) -> String {
    let at = if endpoint.is_empty() { "" } else { " at " };
    format!("the name is taken by a catalog of {provider}{at}{endpoint}")
}

impl Source {
    /// Whether a registered catalog is in the system that this source reads.
    pub fn reaches(&self, held: &Registration) -> bool {
        match &self.origin {
            Origin::Registered(own) => own.catalog.id == held.catalog.id,
            Origin::Connection { connection, .. } => {
                held.catalog.body.connection == connection.name && connection.id != 0
                    || (held.provider.name == self.provider.name && held.endpoint() == self.endpoint)
            }
        }
    }

    /// The setting that leaves out a remote catalog, if one does.
    pub fn rule_against(&self, remote_name: &str) -> Option<&'static str> {
        let (Reach::ManyCatalogs { excluded_by_default }, Origin::Connection { .. }) =
            (self.provider.reach, &self.origin)
        else {
            return None;
        };
        let is_it = |name: &str| name.to_lowercase() == remote_name.to_lowercase();
        let config = &self.config;
        match &config.exclude_catalogs {
            Some(list) if list.names.iter().any(|name| is_it(name)) => Some("exclude_catalogs names it"),
            None if excluded_by_default.iter().any(|name| is_it(name)) => {
                Some("exclude_catalogs names it by default")
            }
            _ if config.catalogs.is_empty() || config.catalogs.iter().any(|name| is_it(name)) => None,
            _ => Some("catalogs does not name it"),
        }
    }

    /// The catalog that already stands for a remote one, or else the name to register it under.
    fn place<'a>(
        &'a self,
        registrations: &'a [Registration],
        remote_name: &str,
    ) -> (String, Result<Option<&'a Registration>, String>) {
        let (connection, is_own) = match &self.origin {
            Origin::Registered(held) => return (held.catalog.name.clone(), Ok(Some(held))),
            Origin::Connection { connection, is_own } => (connection, *is_own),
        };
        let name = format!("{}{}{remote_name}", self.config.catalog, self.config.catalog_prefix);
        let is_same = |held: &Registration| held.reference().remote_name == remote_name && self.reaches(held);
        let holder = registrations.iter().find(|held| held.catalog.name == name);
        let renamed = || {
            registrations
                .iter()
                .find(|held| is_own && held.catalog.body.connection == connection.name && is_same(held))
        };
        match (holder.filter(|held| is_same(held)).or_else(renamed), holder) {
            (Some(held), _) => (held.catalog.name.clone(), Ok(Some(held))),
            (None, Some(other)) => {
                let clash =
                    format!("{}; {}", taken_by(other.provider.name, &other.endpoint()), self.remedy());
                (name, Err(clash))
            }
            (None, None) => {
                (name.clone(), check_name("catalog", &name).map(|()| None).map_err(|error| error.message))
            }
        }
    }

    fn remedy(&self) -> &'static str {
        if self.config.catalog.is_empty() { "set `catalog_prefix`" } else { "choose another `catalog`" }
    }

    async fn list_roots(&self) -> (Vec<Asset>, tarn_connector::Result<()>) {
        match (&self.origin, self.provider.reach) {
            (_, Reach::OneCatalog) => (vec![Asset::new(AssetKind::Catalog, "")], Ok(())),
            // A disabled catalog's source is never contacted.
            (Origin::Registered(held), _) if !held.catalog.body.in_use => {
                (vec![Asset::new(AssetKind::Catalog, "")], Ok(()))
            }
            (Origin::Registered(held), _) => {
                match self.connector.get_root(&held.reference().remote_name).await {
                    Ok(root) => (vec![root], Ok(())),
                    Err(error) => (Vec::new(), Err(error)),
                }
            }
            _ => {
                Pages::new(self.connector.settings())
                    .all(|page| async move { self.connector.list_roots(&page).await })
                    .await
            }
        }
    }
}

impl Crawl {
    pub(super) async fn roots(&self, plan: &Plan) -> Roots {
        for (name, error) in &plan.unusable {
            self.report.end_scope(ended_by(new_scope(ScopeLevel::Source, name), error));
        }
        let mut roots = Roots::default();
        roots.untouched.extend(self.foreign_catalogs(plan));
        for (source, (listed, ended)) in
            plan.sources.iter().zip(join_all(plan.sources.iter().map(|source| source.list_roots())).await)
        {
            if source.provider.reach != Reach::OneCatalog {
                self.end_source(source, &listed, &ended);
            }
            if source.provider.reach == Reach::Buckets {
                roots.buckets.push((source.clone(), listed));
                continue;
            }
            for asset in listed {
                self.add_catalog(&mut roots, plan, source, asset).await;
            }
        }
        roots
    }

    fn end_source(&self, source: &Source, listed: &[Asset], ended: &tarn_connector::Result<()>) {
        let is_buckets = source.provider.reach == Reach::Buckets;
        let kinds = vec![if is_buckets { AssetKind::Bucket } else { AssetKind::Catalog }.into()];
        let scope =
            Scope { kinds, found: listed.len() as u64, ..new_scope(ScopeLevel::Source, &source.endpoint) };
        _ = source.status.set(status_of(ended.as_ref().err()));
        if let Err(error) = ended {
            return self.report.end_scope(ended_by(scope, error));
        }
        self.report.end_scope(scope);
        if is_buckets {
            self.report.note_reading();
        }
        let is_listed =
            |name: &String| listed.iter().any(|root| root.short_name.to_lowercase() == name.to_lowercase());
        for name in source.config.catalogs.iter().filter(|name| !is_listed(name)) {
            self.report.warn(format!("`catalogs` names {name}, which {} does not list", source.endpoint));
        }
        for name in source.config.catalogs.iter().filter(|name| source.rule_against(name).is_some()) {
            self.report.warn(format!(
                "`catalogs` names {name}, but `exclude_catalogs` wins; set that to a list without it"
            ));
        }
    }

    async fn add_catalog(&self, roots: &mut Roots, plan: &Plan, source: &Arc<Source>, asset: Asset) {
        let (name, placed) = source.place(&plan.registrations, &asset.short_name);
        if !self.focus.enters(&name) {
            return;
        }
        let is_wanted = source.rule_against(&asset.short_name).is_none();
        if is_wanted && !self.admits(plan, source, &name, &asset.short_name).await {
            return;
        }
        let full_name = names::full_name([&name]);
        let scope = new_scope(ScopeLevel::Catalog, &full_name);
        let held = placed.clone().ok().flatten();
        let rule = source.rule_against(&asset.short_name);
        if let Some(rule) =
            rule.or(held.filter(|held| !held.catalog.body.in_use).map(|_| "the catalog is disabled"))
        {
            let is_disabled = source.rule_against(&asset.short_name).is_none();
            if is_disabled {
                self.report.warn(format!("catalog {full_name} is disabled, so it was not read"));
            }
            if is_disabled { &mut roots.untouched } else { &mut roots.left_out }
                .extend(held.map(|held| held.catalog.id));
            self.tell(|| vec![decision(AssetKind::Catalog, full_name, &Verdict::LeftOut(rule))]).await;
            self.report.count(|counts| counts.filtered += 1);
            return self.report.end_scope(ended_as(scope, ScopeOutcome::Filtered, rule));
        }
        let twin = roots.targets.iter().any(|other| other.name == name);
        if let Some(clash) =
            placed.err().or(twin
                .then(|| format!("an earlier source of this ingestion has the name; {}", source.remedy())))
        {
            self.report.count(|counts| counts.failed += 1);
            return self.report.end_scope(ended_as(scope, ScopeOutcome::Failed, clash));
        }
        let at = held.map(Registration::reference).unwrap_or_else(|| CatalogRef {
            id: 0,
            remote_name: asset.short_name.clone(),
            location: source.config.properties.get(common::LOCATION.key).cloned().unwrap_or_default(),
        });
        roots.targets.push(Arc::new(Target {
            source: source.clone(),
            name,
            at,
            asset,
            kept: OnceCell::new(),
            status: OnceLock::new(),
            unlisted: Mutex::default(),
        }));
    }

    pub(super) async fn buckets(&self, listings: &[(Arc<Source>, Vec<Asset>)]) -> Result<()> {
        let mut seen = HashSet::new();
        for (source, listed) in listings {
            let (mut kept, mut decisions) = (Vec::new(), Vec::new());
            for bucket in listed
                .iter()
                .filter(|bucket| unusable_name(*bucket).is_none() && !seen.contains(&bucket.short_name))
            {
                let verdict = source.decide_bucket(&bucket.short_name);
                decisions.push(decision(AssetKind::Bucket, bucket.short_name.clone(), &verdict));
                kept.extend(verdict.is_kept().then(|| bucket.clone()));
            }
            seen.extend(kept.iter().map(|bucket| bucket.short_name.clone()));
            self.report.count(|counts| counts.filtered += (decisions.len() - kept.len()) as u64);
            self.tell(|| decisions).await;
            self.report.count_stored(self.indexer.put_buckets(source, kept).await?);
        }
        Ok(())
    }
}

impl Source {
    /// A filter may use a bucket's URL, or its bare name.
    pub fn decide_bucket(&self, url: &str) -> Verdict<'_> {
        let bare = url.split_once("://").map_or(url, |(_, rest)| rest.split('@').next().unwrap_or(rest));
        self.filter.decide_spellings(&[url.into(), bare.into()])
    }
}

#[cfg(test)]
mod tests {
    use super::taken_by;

    #[test]
    fn a_clash_names_an_endpoint_only_if_there_is_one() {
        assert_eq!(taken_by("tarn", ""), "the name is taken by a catalog of tarn");
        assert_eq!(taken_by("hive", "db:9083"), "the name is taken by a catalog of hive at db:9083");
    }
}
