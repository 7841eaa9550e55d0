//! A definition in the form that the index stores.

use prost::Message;
use tarn_connector::Provider;
use tarn_proto::{Asset, Schema, names};
use tarn_store::{Id, NameKey};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    SCHEMA, clean_asset, clean_schema, location_key, name_key,
    references::{Home, Reference, references_of},
};
use crate::search::Words;

const LONGEST_WARNING: usize = 1000;

/// A catalog, bucket, schema or asset, ready to be written.
#[derive(Default)]
pub(crate) struct Entry {
    pub kind: i32,
    pub name: String,
    pub key: NameKey,
    pub native_id: String,
    pub location_key: i64,
    pub fingerprint: i64,
    pub warning: String,
    /// A `Schema`, or an `Asset` whose columns are numbered from 1.
    pub body: Vec<u8>,
    pub column_count: usize,
    /// An `IndexEntry` with the tags and links.
    pub marks: Vec<u8>,
    pub stamp: i64,
    pub references: Vec<Reference>,
    pub words: Words,
    /// Whether the row of its name is its own, whatever the native ids say.
    pub is_settled: bool,
}

/// Where entries go, and who found them.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub provider: &'static Provider,
    pub ingestion_id: Id,
    pub catalog_id: Id,
    pub parent_id: Id,
}

/// PostgreSQL's text cannot hold a NUL.
fn storable(text: &str) -> String {
    text.replace('\0', "")
}

impl Entry {
    /// `schema_path` is empty for a catalog or a bucket.
    pub fn of_asset(
        provider: &'static Provider,
        catalog: &str,
        schema_path: &[String],
        mut asset: Asset,
        marks_of: impl FnOnce(&Asset) -> Vec<u8>,
    ) -> Self {
        clean_asset(&mut asset);
        asset.partial = false;
        asset.columns.iter_mut().zip(1..).for_each(|(column, id)| column.id = id);
        let references = references_of(&mut asset, &Home { provider, schema_path });
        let body = asset.encode_to_vec();
        let mut warning = storable(&asset.warnings.join("; "));
        warning.truncate(warning.floor_char_boundary(LONGEST_WARNING));
        (asset.catalog, asset.schema_path) = (catalog.into(), schema_path.to_vec());
        let marks = marks_of(&asset);
        Self {
            kind: asset.kind,
            key: if schema_path.is_empty() {
                NameKey::new(&asset.short_name, true)
            } else {
                name_key(provider, &asset.short_name)
            },
            native_id: storable(&asset.native_id),
            location_key: if schema_path.is_empty() { 0 } else { location_key(&asset.storage_location) },
            column_count: asset.columns.len(),
            words: Words::of(&asset),
            name: asset.short_name,
            marks,
            warning,
            body,
            references,
            ..Self::default()
        }
    }

    pub fn of_schema(provider: &Provider, mut schema: Schema) -> Self {
        clean_schema(&mut schema);
        let (name, body) = (names::full_name(&schema.path), schema.encode_to_vec());
        Self {
            kind: SCHEMA,
            key: name_key(provider, &name),
            native_id: storable(&schema.native_id),
            fingerprint: xxh3_64(&body) as i64,
            name,
            body,
            ..Self::default()
        }
    }
}
