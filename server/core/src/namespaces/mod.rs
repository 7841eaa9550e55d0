//! Metalakes, connections and catalogs, and the live calls on what catalogs hold.

mod assets;
mod catalog_removal;
mod catalogs;
mod connections;
mod edit;
mod filling;
mod iceberg;
mod live_securable;
mod metalakes;
mod model_versions;
mod permit;
mod providers;
mod registration;
mod schemas;
mod settings;
mod settle;
mod sieve;
mod source;
mod spelling;
mod validate;

pub(crate) use edit::Edit;
pub use iceberg::Warehouse;
pub(crate) use permit::{
    asset_words, catalog_words, check_by_name, is_owner, may_alter, metalake_words, privilege_to_create,
    schema_words,
};
pub(crate) use registration::{READ_ONLY, Registration};
pub(crate) use schemas::edited_properties;
pub(crate) use settings::{Unknown, carry_secrets, endpoint_of, masked};
pub(crate) use source::{Connectors, Source, status_of};
pub(crate) use validate::{alterations, check_definition};
