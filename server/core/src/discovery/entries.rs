//! Fingerprinting what a source said, and turning it into the index's entries.

use prost::Message;
use tarn_proto::{Asset, Schema, names};
use tarn_store::{Known, NameKey};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Source;
use crate::index::{self, Entry, Home, SCHEMA};

/// Raise it when Tarn makes more of the same definition, so that every asset is analysed again.
const ANALYSIS_REVISION: u64 = 1;
const LONGEST_WARNING: usize = 1000;

pub(super) fn is_current(known: &Known, fingerprint: i64, stamp: i64) -> bool {
    (known.fingerprint, known.stamp, known.missed_by_run) == (fingerprint, stamp, None)
}

/// PostgreSQL's text cannot hold a NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "")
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
    pub fn entry(&self, mut asset: Asset, schema_path: &[String], fingerprint: i64) -> Entry {
        let provider = self.source.provider;
        index::clean_asset(&mut asset);
        asset.partial = false;
        asset.columns.iter_mut().zip(1..).for_each(|(column, id)| column.id = id);
        let references = index::references_of(&mut asset, &Home { provider, schema_path });
        let body = asset.encode_to_vec();
        let mut warning = storable(&asset.warnings.join("; "));
        warning.truncate(warning.floor_char_boundary(LONGEST_WARNING));
        (asset.catalog, asset.schema_path) = (self.catalog.into(), schema_path.to_vec());
        Entry {
            kind: asset.kind,
            key: if schema_path.is_empty() {
                NameKey::new(&asset.short_name, true)
            } else {
                index::name_key(provider, &asset.short_name)
            },
            native_id: storable(&asset.native_id),
            column_count: asset.columns.len(),
            marks: self.source.marks.of(&asset),
            stamp: self.stamp(fingerprint),
            name: asset.short_name,
            fingerprint,
            warning,
            body,
            references,
        }
    }

    pub fn root_entry(&mut self, asset: Asset) -> Entry {
        let fingerprint = self.of(&asset);
        self.entry(asset, &[], fingerprint)
    }
}

pub(super) fn of_schema(source: &Source, mut schema: Schema) -> Entry {
    index::clean_schema(&mut schema);
    let (name, body) = (names::full_name(&schema.path), schema.encode_to_vec());
    Entry {
        kind: SCHEMA,
        key: index::name_key(source.provider, &name),
        native_id: storable(&schema.native_id),
        fingerprint: xxh3_64(&body) as i64,
        name,
        body,
        ..Entry::default()
    }
}
