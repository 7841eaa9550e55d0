//! Catalogs whose tables, flows and artifacts Tarn keeps itself. They have no source: the index is
//! their record, so a change, its history and its search terms are one transaction.

mod alter;
mod find;
mod general;
mod list;
mod removal;
mod save;
mod schemas;

use prost::Message;
use tarn_proto::{
    Asset, AssetKind,
    names::{AssetName, MANAGED_PROVIDER, SchemaName},
};
use tarn_store::Object;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{
    Error, Result,
    access::Place,
    namespaces::{Registration, asset_words},
};

/// A table, virtual table, flow or artifact.
#[derive(Clone)]
pub(crate) struct Managed {
    pub object: Object,
    /// As it is spelled in the store, and with its own kind.
    pub name: AssetName,
    pub place: Place,
    pub held: Registration,
    /// With its names, and without an index entry. Its warnings are made anew by each save.
    pub asset: Asset,
    /// The kind's own protobuf.
    pub state: Vec<u8>,
}

/// A name that is free, and that the caller may give to something new.
#[derive(Clone)]
pub(crate) struct Slot {
    pub held: Registration,
    pub name: AssetName,
}

#[allow(clippy::large_enum_variant)]
pub(crate) enum Found {
    Existing(Managed),
    Free(Slot),
}

/// What is encrypted beside a definition.
#[derive(Clone, PartialEq, Message)]
struct Sealed {
    #[prost(bytes = "vec", tag = "1")]
    state: Vec<u8>,
    /// The definition's own is masked wherever it looks like a secret, and then leads nowhere.
    #[prost(string, tag = "2")]
    storage_location: String,
}

impl Registration {
    pub fn is_managed(&self) -> bool {
        self.provider.name == MANAGED_PROVIDER
    }
}

impl Managed {
    /// A hash of what can be edited, so it holds after a save without another read.
    pub fn etag(&self) -> String {
        let edited = Asset {
            short_name: self.name.name.clone(),
            comment: self.asset.comment.clone(),
            properties: self.asset.properties.clone(),
            detail: self.asset.detail.clone(),
            create_time: self.asset.create_time,
            ..Asset::default()
        };
        let hash = xxh3_64_with_seed(&self.state, xxh3_64(&edited.encode_to_vec()));
        format!("{}-{hash:x}", self.object.id)
    }

    /// An empty etag matches any.
    pub fn check_etag(&self, etag: &str) -> Result<()> {
        if etag.is_empty() || etag == self.etag() {
            return Ok(());
        }
        Err(Error::stale(&asset_words(&self.name)))
    }
}

/// `t` is in `home`, and `s.t` in its catalog.
pub(crate) fn complete_name(parts: Vec<String>, kind: AssetKind, home: &SchemaName) -> Result<AssetName> {
    if parts.iter().any(|part| part.is_empty() || part.contains('\0')) {
        return Err(Error::invalid("name", "no part of a name may be empty or hold a NUL character"));
    }
    home.complete(kind, &parts).ok_or_else(|| Error::invalid("name", "a name is required"))
}

/// Tables and virtual tables share their names, so the message does not tell them apart.
fn taken(name: &AssetName) -> Error {
    let message = format!("{} {} already exists", name.kind.family().word(), name.full_name());
    Error::taken(message)
}

fn missing(name: &AssetName) -> Error {
    Error::not_found(name.kind.word(), &name.full_name())
}
