//! The folders that a store expects to find in a managed folder.

use std::{collections::BTreeSet, path::Path};

use prost::Message;
use tarn_proto::{Asset, AssetKind};
use tarn_store::{Id, Tx};

use crate::{Result, index::kind_numbers};

/// The managed folder's part for tables and artifacts.
pub(super) const CATALOGS: &str = "catalogs";
const FILESETS: &str = "filesets";
const ASSETS_AT_ONCE: usize = 100;

/// The folder of a table, an artifact or a fileset.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Folder {
    /// As the server that made it spelled it. The backup may see it under another path.
    pub managed_dir: String,
    /// From there.
    pub path: String,
}

impl Folder {
    /// Nothing unless it is in the catalog's own part of a managed folder.
    fn at(location: &str, part: &str, catalog_id: Id) -> Option<Self> {
        let whole = location.strip_prefix("file://").unwrap_or(location);
        let own = format!("{part}/{catalog_id}/");
        let (data_dir, rest) = whole.rsplit_once(&format!("/managed/{own}"))?;
        whole.starts_with('/').then(|| Self { managed_dir: format!("{data_dir}/managed"), path: own + rest })
    }

    pub fn is_in(&self, managed: Option<&Path>) -> bool {
        managed.is_some_and(|managed| managed.join(&self.path).is_dir())
    }
}

#[derive(Default)]
pub(super) struct Expected {
    pub folders: BTreeSet<Folder>,
    /// Each artifact's versions, which can be deleted one by one.
    versions: BTreeSet<(Id, i64)>,
    /// The tables and artifacts whose catalog has a location of its own.
    pub elsewhere: u64,
}

impl Expected {
    /// Reads nothing that is encrypted.
    pub fn read(tx: &mut Tx) -> Result<Self> {
        let mut expected = Self::default();
        let ids = tx.all_managed_ids(&kind_numbers(&[AssetKind::Table, AssetKind::Artifact]))?;
        for ids in ids.chunks(ASSETS_AT_ONCE) {
            let objects = tx.objects(ids)?;
            for definition in tx.definitions(ids)? {
                let (id, asset) = (definition.object_id, Asset::decode(definition.body.as_slice())?);
                let catalog_id = objects.iter().find(|row| row.id == id).map_or(0, |row| row.catalog_id);
                let Some(folder) = Folder::at(&asset.storage_location, CATALOGS, catalog_id) else {
                    expected.elsewhere += 1;
                    continue;
                };
                expected.folders.insert(folder);
                if asset.kind() == AssetKind::Artifact {
                    let versions = tx.artifact_versions_before(id, i64::MAX, i64::MAX)?;
                    expected.versions.extend(versions.iter().map(|row| (id, row.version)));
                }
            }
        }
        let claims = tx.shelved_paths()?;
        expected
            .folders
            .extend(claims.iter().filter_map(|key| Folder::at(&key.name, FILESETS, key.catalog_id)));
        Ok(expected)
    }

    /// A table's or an artifact's files are deleted only after the store has let go of them. So if it
    /// still expects them all later, none went meanwhile.
    pub fn lasted_until(&self, later: &Self) -> bool {
        self.folders.is_subset(&later.folders) && self.versions.is_subset(&later.versions)
    }
}
