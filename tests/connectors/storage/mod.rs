//! Filesets and buckets.

mod buckets;
mod clouds;
mod disk;
mod fake;
mod seaweedfs;

use tarn_connector::{AssetRef, Connector, ErrorKind, Guarded, PageRequest, Result, SchemaRef};
use tarn_proto::{Asset, AssetKind, Detail, Fileset, Schema};
use tarn_storage::FILESET;
use tarn_test_support::*;

/// A fileset catalog with one schema, `raw`.
struct Catalog {
    source: Guarded,
    schema: SchemaRef,
}

impl Catalog {
    async fn new(location: &str, settings: &[(&str, &str)]) -> Self {
        let source = connect(&FILESET, settings);
        let mut schema = schema_ref(&["raw"]);
        schema.catalog.location = location.into();
        source.create_schema(&schema, &Schema::default()).await.unwrap();
        Self { source, schema }
    }

    fn at(&self, name: &str) -> AssetRef {
        self.schema.asset(AssetKind::Fileset, name)
    }

    /// Returns where its files go.
    async fn create(&self, name: &str, location: &str, external: bool) -> Result<String> {
        let asset = Asset {
            storage_location: location.into(),
            detail: Some(Detail::Fileset(Fileset { external })),
            ..Asset::new(AssetKind::Fileset, name)
        };
        Ok(self.source.create_asset(&self.at(name), &asset).await?.storage_location)
    }

    async fn managed(&self, name: &str) -> String {
        self.create(name, "", false).await.unwrap()
    }

    async fn remove(&self, name: &str) -> Result<()> {
        self.source.drop_asset(&self.at(name)).await
    }

    async fn has(&self, name: &str) -> bool {
        self.source.get_asset(&self.at(name)).await.is_ok()
    }

    /// Read two at a time, as `folder/` or `file:size`.
    async fn files(&self, name: &str, path: &str) -> Result<Vec<String>> {
        let (mut found, mut request) = (Vec::new(), PageRequest::first(2));
        loop {
            let page = self.source.list_files(&self.at(name), path, &request).await?;
            assert!(page.items.len() <= 2);
            for file in page.items {
                let end = if file.folder { "/".to_owned() } else { format!(":{}", file.size_bytes) };
                found.push(format!("{}{end}", file.path));
            }
            if page.next.is_none() {
                return Ok(found);
            }
            request.token = page.next;
        }
    }
}

/// Read two at a time.
async fn all_buckets(source: &Guarded) -> Vec<Asset> {
    let (mut found, mut request) = (Vec::new(), PageRequest::first(2));
    loop {
        let page = source.list_roots(&request).await.unwrap();
        assert!(page.items.len() <= 2);
        found.extend(page.items);
        if page.next.is_none() {
            return found;
        }
        request.token = page.next;
    }
}

#[track_caller]
fn failure<T>(result: Result<T>) -> ErrorKind {
    match result {
        Ok(_) => panic!("it should have failed"),
        Err(error) => error.kind,
    }
}
