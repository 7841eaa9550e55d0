//! Apache Kafka's topics, with columns from a schema registry.

mod columns;
mod connector;
mod registry;
mod settings;
mod topics;
mod wire;
mod write;

use std::sync::Arc;

use tarn_connector::{Case, Provider, Reach};
use tarn_proto::{
    AssetKind,
    Capability::{Create, Drop, SetPartitionCount, SetProperties},
    CatalogType,
};

pub static PROVIDER: Provider = Provider {
    name: "kafka",
    aliases: &[],
    description: "Apache Kafka's topics, with columns from a schema registry.",
    catalog_type: CatalogType::Messaging,
    reach: Reach::OneCatalog,
    case: Case::Sensitive,
    nested_schemas: false,
    settings: settings::ALL,
    schema_capabilities: &[],
    assets: &[(AssetKind::Topic, &[Create, Drop, SetProperties, SetPartitionCount])],
    listings: &[&[AssetKind::Topic]],
    // Kafka's tools set these for as long as partitions are being moved.
    volatile_properties: &["leader.replication.throttled.", "follower.replication.throttled."],
    endpoint: settings::endpoint,
    connect: |context| Ok(Arc::new(connector::Kafka::new(context.settings)?)),
};
