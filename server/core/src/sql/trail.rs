//! The virtual tables that a read is inside of.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tarn_proto::{
    AssetKind,
    names::{self, AssetName},
};
use tarn_worker_api::Relation;

use crate::{Error, Result};

const DEEPEST: usize = 5;

/// A resource name, a version, and for a virtual table how deep it was met.
type Key = (String, Option<i64>, usize);

#[derive(Clone, Default)]
pub(crate) struct Trail {
    /// From the outermost in.
    within: Vec<AssetName>,
    /// So that one query opens a table once, and sees one version of it, however many ways lead there.
    opened: Arc<Mutex<HashMap<Key, Relation>>>,
}

/// As a managed catalog matches names.
pub(super) fn is_same_table(one: &AssetName, other: &AssetName) -> bool {
    let folded =
        |name: &AssetName| names::full_name(name.schema.path.iter().chain([&name.name])).to_lowercase();
    one.schema.catalog == other.schema.catalog && folded(one) == folded(other)
}

/// It does not say by what way, which may lead through tables that the caller cannot see.
pub(super) fn cycle(name: &AssetName) -> Error {
    let message = format!("virtual table {} would read itself, which is a cycle", name.full_name());
    Error::refused("VIRTUAL_TABLE_CYCLE", message)
}

impl Trail {
    /// An outermost read remembers nothing, since the job may have written since the last.
    pub(super) fn for_read(&self) -> Self {
        if self.within.is_empty() { Self::default() } else { self.clone() }
    }

    pub(super) fn check_outside(&self, name: &AssetName) -> Result<()> {
        self.within.iter().find(|outer| is_same_table(outer, name)).map_or(Ok(()), |outer| Err(cycle(outer)))
    }

    pub(super) fn enter(&self, name: &AssetName) -> Result<Self> {
        let mut inner = self.clone();
        inner.within.push(name.clone());
        if inner.within.len() <= DEEPEST {
            return Ok(inner);
        }
        let way: Vec<String> = inner.within.iter().map(AssetName::full_name).collect();
        let message = format!("virtual tables may nest at most {DEEPEST} deep: {}", way.join(" reads "));
        Err(Error::refused("VIRTUAL_TABLE_TOO_DEEP", message))
    }

    fn key(&self, name: &AssetName, version: Option<i64>) -> Key {
        (name.to_string(), version, if name.kind == AssetKind::View { self.within.len() } else { 0 })
    }

    pub(super) fn recall(&self, name: &AssetName, version: Option<i64>) -> Option<Relation> {
        self.opened.lock().get(&self.key(name, version)).cloned()
    }

    pub(super) fn remember(&self, name: &AssetName, version: Option<i64>, relation: &Relation) {
        self.opened.lock().insert(self.key(name, version), relation.clone());
    }
}
