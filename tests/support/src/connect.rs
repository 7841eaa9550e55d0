//! Using a connector directly, with no server around it.

use std::sync::Arc;

use tarn_connector::{
    CatalogRef, Connector, Context, Error, Guarded, HostPolicy, Listing, Page, PageRequest, Provider, Result,
    SchemaRef, Settings, Shelf,
};
use tarn_proto::{Asset, Column, Schema};

use crate::shelf::MemoryShelf;

/// It may use files in the system's temporary folder.
pub fn try_connect(provider: &'static Provider, properties: &[(&str, &str)]) -> Result<Guarded> {
    _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let properties = properties.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    let settings =
        Settings::resolve(provider, &properties).map_err(|error| Error::config(error.to_string()))?;
    let host = Arc::new(HostPolicy::new(None, &[std::env::temp_dir()], false).unwrap());
    let shelf: Arc<dyn Shelf> = Arc::new(MemoryShelf::default());
    Guarded::connect(provider, &Context { settings: &settings, host: &host, shelf: &shelf })
}

pub fn connect(provider: &'static Provider, properties: &[(&str, &str)]) -> Guarded {
    try_connect(provider, properties).unwrap()
}

pub fn schema_ref(path: &[&str]) -> SchemaRef {
    CatalogRef::default().schema(path.iter().map(ToString::to_string).collect())
}

pub fn column(name: &str, data_type: &str) -> Column {
    Column { name: name.into(), data_type: data_type.into(), nullable: true, ..Column::default() }
}

async fn all_pages<T>(fetch: impl AsyncFn(&PageRequest) -> Result<Page<T>>) -> Vec<T> {
    let (mut all, mut request) = (Vec::new(), PageRequest::first(100));
    loop {
        let page = fetch(&request).await.unwrap();
        all.extend(page.items);
        request.token = page.next;
        if request.token.is_none() {
            return all;
        }
    }
}

pub async fn all_schemas(connector: &Guarded, catalog: &CatalogRef) -> Vec<Schema> {
    all_pages(async |page| connector.list_schemas(catalog, page).await).await
}

pub async fn all_assets(connector: &Guarded, schema: &SchemaRef) -> Vec<Asset> {
    let mut all = Vec::new();
    for kinds in connector.provider().listings {
        all.extend(
            all_pages(async |page| {
                connector.list_assets(schema, Listing { kinds, with_columns: true }, page).await
            })
            .await,
        );
    }
    all
}

/// Serves on loopback until the test ends, and returns the base URL.
pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { axum::serve(listener, router).await });
    url
}
