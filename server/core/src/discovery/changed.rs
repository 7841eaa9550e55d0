//! Which listed assets have to be written, and reading the rest of those that a listing gave in part.

use futures::{StreamExt, stream};
use tarn_connector::{AssetRef, Connector, ErrorKind, Guarded};
use tarn_proto::{Asset, AssetKind, Capability, Detail, Model, ModelVersion, names};
use tarn_store::Known;

use super::{
    assets::Reading,
    entries::{self, Prints},
    focus::Extent,
    listing::Pages,
};
use crate::index::{Entry, Outcome};

/// Adds a model's versions, which no listing holds. Other assets pass through.
pub(crate) async fn with_versions(
    connector: &Guarded,
    at: &AssetRef,
    mut asset: Asset,
) -> tarn_connector::Result<Asset> {
    if !connector.provider().can(asset.kind(), Capability::ReadVersions) {
        return Ok(asset);
    }
    let (mut model, mut pages) = (Model::default(), Pages::new(connector.settings()));
    let fetch = |page| async move { connector.list_model_versions(at, &page).await };
    loop {
        match pages.next_by(fetch, |version: &ModelVersion| version.version as u128).await {
            Ok(Some(versions)) => {
                model.versions.extend(versions.into_iter().map(|it| (it.version, it.status)))
            }
            Ok(None) => return Ok(Asset { detail: Some(Detail::Model(model)), ..asset }),
            Err(error) if error.kind == ErrorKind::Unsupported => {
                asset.warnings.push(format!("its versions cannot be read: {error}"));
                return Ok(Asset { detail: None, ..asset });
            }
            Err(error) => return Err(error),
        }
    }
}

/// An asset whose listing was not all of it.
struct Wanted {
    listed: Asset,
    known: Option<Known>,
    /// The listing's own fingerprint, if that changes whenever the asset does.
    fingerprint: Option<i64>,
}

/// Enough of an entry to find its row.
fn identity(entry: &Entry) -> Entry {
    let (name, key, native_id) = (entry.name.clone(), entry.key.clone(), entry.native_id.clone());
    Entry { kind: entry.kind, name, key, native_id, ..Entry::default() }
}

impl Reading {
    /// The entries that have to be written. The rest are counted here.
    pub async fn changed(&mut self, kept: Vec<(Asset, Option<Known>)>) -> Vec<Entry> {
        let branch = self.branch.clone();
        let (branch, source) = (&*branch, &*branch.target.source);
        let prints = &mut Prints::new(source, &branch.target.name);
        let (mut changed, mut wanted) = (Vec::<Entry>::new(), Vec::new());
        for (listed, known) in kept {
            let has_versions = source.provider.can(listed.kind(), Capability::ReadVersions);
            let fingerprint = (!has_versions && (!listed.partial || listed.update_time.is_some()))
                .then(|| prints.of(&listed));
            match fingerprint {
                Some(print) if !listed.partial => {
                    changed.extend(self.entry_if_changed(prints, listed, known.as_ref(), print))
                }
                Some(print)
                    if !self.crawl.is_full
                        && self.count_if_unchanged(prints, &listed, known.as_ref(), print) => {}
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
                    Some(print) => Some(self.entry(prints, whole, print)),
                    None => {
                        let print = prints.of(&whole);
                        self.entry_if_changed(prints, whole, known.as_ref(), print)
                    }
                }),
                // It was dropped since it was listed.
                Err(error) if error.kind == ErrorKind::NotFound => {
                    self.scope.found -= 1;
                    self.unseen.extend(known.map(|known| ((at.kind.family().into(), at.name), known)));
                }
                Err(error) => {
                    self.has_unread_stranger |= known.is_none();
                    self.fail(1, format!("{} {}: {error}", at.kind.word(), names::full_name([&at.name])))
                }
            }
        }
        let bare: Vec<Entry> = changed.iter().filter(|entry| entry.lacks_columns()).map(identity).collect();
        self.warn_of_kept_columns(bare).await;
        changed
    }

    /// The comparison keeps the stored columns of those that have some, but cannot reach the run's report.
    async fn warn_of_kept_columns(&mut self, bare: Vec<Entry>) {
        let Some(at) = self.placement.filter(|_| !bare.is_empty()) else { return };
        let names = self.crawl.indexer.core.read(move |db| db.stored_with_columns(at, &bare)).await;
        // A store that cannot be read fails the write that follows.
        for name in names.unwrap_or_default() {
            self.warn_of(&name, Entry::COLUMNS_KEPT);
        }
    }

    fn count_if_unchanged(
        &mut self,
        prints: &Prints<'_>,
        asset: &Asset,
        known: Option<&Known>,
        fingerprint: i64,
    ) -> bool {
        // An asset that is refreshed alone is written, since no listing confirms it.
        let is_alone = !matches!(self.branch.extent, Extent::Whole);
        // Writing a view makes it look up the names in its SQL again.
        let is_reread = self.crawl.is_full && asset.kind() == AssetKind::View;
        let known = known.filter(|_| !is_alone && !is_reread);
        let Some(known) =
            known.filter(|known| entries::is_current(known, fingerprint, prints.stamp(fingerprint)))
        else {
            return false;
        };
        self.warn_of(&asset.short_name, &known.warning);
        self.count_stored(&[Outcome::Unchanged]);
        true
    }

    fn entry_if_changed(
        &mut self,
        prints: &Prints<'_>,
        asset: Asset,
        known: Option<&Known>,
        fingerprint: i64,
    ) -> Option<Entry> {
        (!self.count_if_unchanged(prints, &asset, known, fingerprint))
            .then(|| self.entry(prints, asset, fingerprint))
    }

    fn entry(&self, prints: &Prints<'_>, mut asset: Asset, fingerprint: i64) -> Entry {
        if !self.listing.with_columns
            && matches!(asset.kind(), AssetKind::Table | AssetKind::View | AssetKind::Topic)
        {
            (asset.columns, asset.columns_omitted) = (Vec::new(), true);
        }
        let entry = prints.entry(asset, &self.branch.at.path, fingerprint);
        self.warn_of(&entry.name, &entry.warning);
        entry
    }
}
