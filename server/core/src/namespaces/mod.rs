//! Metalakes, connections and catalogs, and the live calls on what catalogs hold.

mod assets;
mod catalog_removal;
mod catalogs;
mod connections;
mod edit;
mod metalakes;
mod model_versions;
mod providers;
mod registration;
mod schemas;
mod settings;
mod source;
mod validate;

pub(crate) use registration::{READ_ONLY, Registration};
pub(crate) use settings::{Unknown, carry_secrets, endpoint_of, masked};
pub(crate) use source::{Connectors, Source, status_of};
pub(crate) use validate::check_definition;
