//! Tarn's API messages. They are also the model that connectors fill and the store keeps, so this
//! crate knows nothing of gRPC; `tarn-grpc` has the clients and servers.

mod helpers;
pub mod json;
pub mod metadata;
pub mod names;
pub mod time;

#[allow(clippy::large_enum_variant)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/tarn.v1.rs"));
}

pub use generated::{asset::Detail, asset_change::Change as Alteration, *};

/// The encoded `FileDescriptorSet` of the whole API.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// Keys and values, sorted by key.
pub type Properties = std::collections::BTreeMap<String, String>;

/// What replies show in place of a secret.
pub const MASK: &str = "******";
