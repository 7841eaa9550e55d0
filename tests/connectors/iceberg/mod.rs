//! What is particular to Iceberg REST catalogs.

mod auth;
mod evolution;
mod fake;
mod interop;
mod metadata;
mod protocol;
mod reference;
mod seaweedfs;

use tarn_connector::{
    AssetRef, CatalogRef, Connector, ErrorKind, Guarded, Listing, PageRequest, Result, SchemaRef,
};
use tarn_iceberg::PROVIDER;
use tarn_proto::{Alteration, Asset, AssetKind, Column, ColumnRename, Detail, Schema, Table};
use tarn_test_support::{RealServer, column, connect, schema_ref};

const TABLES: Listing = Listing { kinds: &[AssetKind::Table], with_columns: true };
const VIEWS: Listing = Listing { kinds: &[AssetKind::View], with_columns: true };

fn at_uri(uri: &str) -> Guarded {
    connect(&PROVIDER, &[("uri", uri)])
}

fn reference_server() -> Guarded {
    at_uri(&RealServer::shared("iceberg").get("uri"))
}

fn seaweedfs_server() -> Guarded {
    at_uri(&RealServer::shared("seaweedfs").get("iceberg_uri"))
}

fn failure<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind)
}

fn table_ref(namespace: &[&str], name: &str) -> AssetRef {
    schema_ref(namespace).asset(AssetKind::Table, name)
}

fn new_table(columns: &[(&str, &str)], detail: Table) -> Asset {
    Asset {
        columns: columns.iter().map(|&(name, data_type)| column(name, data_type)).collect(),
        detail: Some(Detail::Table(detail)),
        ..Asset::new(AssetKind::Table, "")
    }
}

fn required(name: &str, data_type: &str) -> Column {
    Column { nullable: false, ..column(name, data_type) }
}

fn rename_column(name: &str, new_name: &str) -> Alteration {
    Alteration::RenameColumn(ColumnRename { name: name.into(), new_name: new_name.into() })
}

fn spelled(asset: &Asset) -> Vec<(&str, &str)> {
    asset.columns.iter().map(|it| (it.name.as_str(), it.data_type.as_str())).collect()
}

async fn create_namespace(source: &Guarded, path: &[&str]) -> SchemaRef {
    let at = schema_ref(path);
    source.create_schema(&at, &Schema::default()).await.expect("the namespace is created");
    at
}

async fn create_plain_table(source: &Guarded, at: &AssetRef) -> Result<Asset> {
    source.create_asset(at, &new_table(&[("id", "long")], Table::default())).await
}

/// Every namespace in pages of `size`, with slashes between the levels, sorted.
async fn namespaces(source: &Guarded, size: usize) -> Result<Vec<String>> {
    let mut request = PageRequest::first(size);
    let mut found = Vec::new();
    loop {
        let page = source.list_schemas(&CatalogRef::default(), &request).await?;
        assert!(page.items.len() <= size);
        found.extend(page.items.iter().map(|schema| schema.path.join("/")));
        request.token = page.next;
        if request.token.is_none() {
            found.sort();
            return Ok(found);
        }
    }
}

async fn names(source: &Guarded, schema: &SchemaRef, listing: Listing, size: usize) -> Result<Vec<String>> {
    let mut request = PageRequest::first(size);
    let mut found = Vec::new();
    loop {
        let page = source.list_assets(schema, listing, &request).await?;
        assert!(page.items.len() <= size && page.items.iter().all(|asset| asset.partial));
        found.extend(page.items.into_iter().map(|asset| asset.short_name));
        request.token = page.next;
        if request.token.is_none() {
            return Ok(found);
        }
    }
}
