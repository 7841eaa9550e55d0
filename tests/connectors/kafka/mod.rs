//! What is particular to Kafka.

mod fake_broker;
mod faults;
mod real;
mod registry;

use tarn_connector::{AssetRef, Connector, Guarded, Listing, Page, PageRequest, Result};
use tarn_proto::{Asset, AssetKind, Detail, Topic};
use tarn_test_support::*;
use tokio::net::TcpListener;

fn at(name: &str) -> AssetRef {
    schema_ref(&["default"]).asset(AssetKind::Topic, name)
}

fn detail(asset: &Asset) -> &Topic {
    match &asset.detail {
        Some(Detail::Topic(topic)) => topic,
        other => panic!("{} has the detail {other:?}", asset.short_name),
    }
}

fn kafka(servers: &str, more: &[(&str, &str)]) -> Guarded {
    let mut settings = vec![("bootstrap.servers", servers), ("max_retries", "0")];
    settings.extend_from_slice(more);
    connect(&tarn_kafka::PROVIDER, &settings)
}

async fn list(source: &Guarded, page: &PageRequest) -> Result<Page<Asset>> {
    let listing = Listing { kinds: &[AssetKind::Topic], with_columns: true };
    source.list_assets(&schema_ref(&["default"]), listing, page).await
}

async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

/// A server that hangs up at once. Unlike a closed port, it cannot turn into another test's.
async fn dead_server() -> String {
    let (listener, address) = listen().await;
    tokio::spawn(async move {
        while let Ok(accepted) = listener.accept().await {
            drop(accepted);
        }
    });
    address
}
