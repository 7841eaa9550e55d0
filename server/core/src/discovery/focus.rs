//! A run that refreshes one catalog, schema or asset.

use std::sync::atomic::{AtomicBool, Ordering};

use tarn_connector::Provider;
use tarn_proto::names;
use tarn_store::NameKey;

use super::Plan;
use crate::{Result, index::name_key};

pub(super) struct Focus {
    /// Of a full name. Without any, the run covers everything.
    parts: Vec<String>,
    is_met: AtomicBool,
}

/// How much of a schema a run covers.
pub(super) enum Extent {
    Whole,
    Asset(String),
}

impl Focus {
    pub fn new(only: &str) -> Result<Self> {
        let parts = if only.is_empty() { Vec::new() } else { names::parse_full_name(only)? };
        Ok(Self { is_met: AtomicBool::new(parts.len() < 2), parts })
    }

    /// Notes that the source or the index has something of the name.
    pub fn meet(&self) {
        self.is_met.store(true, Ordering::Relaxed);
    }

    pub fn has_met_nothing(&self) -> bool {
        !self.is_met.load(Ordering::Relaxed)
    }

    pub fn is_everything(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn covers_whole_catalogs(&self) -> bool {
        self.parts.len() < 2
    }

    pub fn enters(&self, catalog: &str) -> bool {
        self.parts.first().is_none_or(|own| own == catalog)
    }

    /// Where schemas nest, a name can be both a schema's and an asset's. Then the run covers both.
    pub fn extent_in(&self, provider: &Provider, schema: &str) -> Option<Extent> {
        let Some(path @ [parents @ .., last]) = self.parts.get(1..) else { return Some(Extent::Whole) };
        let key = |path: &[String]| -> NameKey { name_key(provider, &names::full_name(path)) };
        match name_key(provider, schema) {
            schema if schema == key(path) => {
                self.meet();
                Some(Extent::Whole)
            }
            schema if schema == key(parents) => Some(Extent::Asset(last.clone())),
            _ => None,
        }
    }

    /// Leaves out the sources that have nothing to do with it, so that they are not contacted.
    pub fn narrow(&self, plan: &mut Plan) {
        let Some(catalog) = self.parts.first() else { return };
        let held = plan.registrations.iter().find(|held| held.catalog.name == *catalog);
        plan.sources.retain(|source| held.is_some_and(|held| source.reaches(held)));
        if !plan.sources.is_empty() {
            plan.unusable.clear();
        }
    }
}
