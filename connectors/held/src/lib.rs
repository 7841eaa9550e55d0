//! Catalogs whose metadata Tarn holds itself, because there is no outside system to hold it.

mod connector;
mod entries;
mod managed;
mod versions;

use std::sync::Arc;

pub use connector::Held;
pub use managed::MANAGED;
use tarn_connector::{Case, Provider, Reach};
use tarn_proto::{
    AssetKind,
    Capability::{Create, Drop, ReadVersions, Rename, SetComment, SetProperties, WriteVersions},
    CatalogType,
};

pub static MODEL: Provider = Provider {
    name: "model",
    aliases: &[],
    description: "Models and their numbered versions, held by Tarn.",
    catalog_type: CatalogType::Model,
    reach: Reach::OneCatalog,
    case: Case::Sensitive,
    nested_schemas: false,
    settings: &[],
    schema_capabilities: &[Create, SetProperties, Drop],
    assets: &[(
        AssetKind::Model,
        &[Create, Drop, Rename, SetComment, SetProperties, ReadVersions, WriteVersions],
    )],
    listings: &[&[AssetKind::Model]],
    volatile_properties: &[],
    endpoint: |_| String::new(),
    connect: |context| Ok(Arc::new(Held::new(context.shelf.clone()))),
};
