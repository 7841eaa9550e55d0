//! Fingerprinting what a source said, and turning it into the index's entries.

use prost::Message;
use tarn_proto::Asset;
use tarn_store::Known;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Source;
use crate::index::Entry;

/// Raise it when Tarn makes more of the same definition, so that every asset is analysed again.
const ANALYSIS_REVISION: u64 = 1;

pub(super) fn is_current(known: &Known, fingerprint: i64, stamp: i64) -> bool {
    (known.fingerprint, known.stamp, known.missed_by_run) == (fingerprint, stamp, None)
}

/// Makes the fingerprints and entries of one catalog's assets.
pub(super) struct Prints<'a> {
    source: &'a Source,
    catalog: &'a str,
    /// A hash of all that marks depend on, beyond the asset.
    marks_seed: u64,
    buffer: Vec<u8>,
}

impl<'a> Prints<'a> {
    pub fn new(source: &'a Source, catalog: &'a str) -> Self {
        Self {
            source,
            catalog,
            marks_seed: xxh3_64_with_seed(source.marks.encoded(), xxh3_64(catalog.as_bytes())),
            buffer: Vec::new(),
        }
    }

    pub fn of(&mut self, asset: &Asset) -> i64 {
        self.buffer.clear();
        asset.encode_raw(&mut self.buffer);
        self.buffer.push(u8::from(self.source.config.include_columns != Some(false)));
        xxh3_64_with_seed(&self.buffer, ANALYSIS_REVISION) as i64
    }

    pub fn stamp(&self, fingerprint: i64) -> i64 {
        fingerprint ^ self.marks_seed as i64
    }

    /// `schema_path` is empty for a catalog or a bucket.
    pub fn entry(&self, asset: Asset, schema_path: &[String], fingerprint: i64) -> Entry {
        let Source { provider, marks, .. } = self.source;
        let entry = Entry::of_asset(provider, self.catalog, schema_path, asset, |asset| marks.of(asset));
        Entry { fingerprint, stamp: self.stamp(fingerprint), ..entry }
    }

    pub fn root_entry(&mut self, asset: Asset) -> Entry {
        let fingerprint = self.of(&asset);
        self.entry(asset, &[], fingerprint)
    }
}
