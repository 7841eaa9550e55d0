//! What a connector is, and what wraps every one. The model that connectors fill is `tarn_proto`.

pub mod cloud;
mod connector;
mod error;
mod guard;
mod host;
pub mod iceberg;
mod near_miss;
mod observe;
mod page;
mod protection;
mod provider;
pub mod secrets;
mod settings;
mod shelf;
pub mod spark_json;
pub mod spark_types;
mod throttle;
mod waiting;

pub use async_trait::async_trait;
pub use connector::{AssetRef, CatalogRef, Connector, Listing, PropertyChanges, SchemaRef};
pub use error::{Error, ErrorKind, Result, describe_causes};
pub use guard::Guarded;
pub use host::{HostPolicy, check_address, resolve_host};
pub use near_miss::near_miss;
pub use page::{Page, PageRequest};
pub use provider::{Case, Context, Provider, Reach};
pub use settings::{Setting, SettingError, Settings, common, did_you_mean};
pub use shelf::{Shelf, ShelfTx};
pub use tarn_tls as tls;

/// The largest single reply that is read from a source.
pub const MAX_REPLY_BYTES: usize = 256 << 20;

/// How deep types and schemas may nest.
pub const MAX_NESTING: usize = 128;
