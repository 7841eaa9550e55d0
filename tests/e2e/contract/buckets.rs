//! The contract of providers that have no catalog, and only give an ingestion their buckets.

// Only its listing of buckets is needed here.
#[allow(dead_code)]
#[path = "../../connectors/storage/fake.rs"]
mod fake;

use serde_json::json;
use tarn_client::Code;
use tarn_proto::{
    AssetKind, Catalog, Connection, CreateCatalogRequest, GetProviderRequest, Properties,
    TestConnectionRequest,
};
use tarn_test_support::Tarn;

use self::fake::{Dialect, Fake};
use super::servers::{ingestion, outcome, properties, put_in_bucket, s3_settings, source};
use crate::start;

pub(super) const SOURCES: [(&str, Dialect); 3] =
    [("s3", Dialect::S3), ("gcs", Dialect::Gcs), ("azureblob", Dialect::Azure)];
const KEPT: [&str; 3] = ["listed-a", "listed-b", "listed-c"];
const SKIPPED: &str = "listed-skipped";

async fn connects_but_is_no_catalog(tarn: &Tarn, provider: &str, settings: &Properties) {
    let client = tarn.client();
    let request = GetProviderRequest { name: client.provider_name(provider) };
    let declared = client.providers().get_provider(request).await.unwrap().into_inner();
    let kinds: Vec<_> = declared.assets.iter().map(|it| (it.kind(), it.capabilities.len())).collect();
    assert_eq!(kinds, [(AssetKind::Bucket, 0)]);

    let connection =
        Some(Connection { provider: provider.into(), properties: settings.clone(), ..Connection::default() });
    let request = TestConnectionRequest { name: client.metalake_name(), connection };
    let status = client.connections().test_connection(request).await.unwrap().into_inner();
    assert!(status.ok, "{status:?}");

    let catalog =
        Some(Catalog { provider: provider.into(), properties: settings.clone(), ..Catalog::default() });
    let request = CreateCatalogRequest { parent: client.metalake_name(), catalog_id: "lake".into(), catalog };
    assert_eq!(client.catalogs().create_catalog(request).await.unwrap_err().code(), Code::InvalidArgument);
}

/// Returns the ingestion.
async fn discovers(tarn: &Tarn, provider: &str, settings: &Properties, urls: &[String]) -> String {
    let keys = json!({"page_size": 2, "filter": {"include": ["^listed-"], "exclude": ["-skipped"]}});
    let yaml = ingestion(&[source(provider, settings, keys)]);
    assert_eq!(outcome(&tarn.ingest(&yaml, 0).await), [3, 0, 0, 0]);
    let export = tarn.export().await;
    assert_eq!(export.names(), urls);
    assert!(export.assets.iter().all(|asset| asset["kind"] == "bucket"), "{export:?}");
    assert_eq!(outcome(&tarn.ingest(&yaml, 0).await), [0, 0, 3, 0]);
    yaml
}

#[tokio::test]
async fn each_clouds_buckets_are_discovered_and_removed() {
    for (provider, dialect) in SOURCES {
        let (tarn, fake) = (start().await, Fake::start(dialect).await);
        for name in KEPT.into_iter().chain([SKIPPED]) {
            fake.store.lock().buckets.insert(name.into(), Default::default());
        }
        let (settings, urls) = (properties(&fake.settings()), KEPT.map(|name| fake.bucket_url(name)));
        connects_but_is_no_catalog(&tarn, provider, &settings).await;
        let yaml = discovers(&tarn, provider, &settings, &urls).await;

        fake.store.lock().buckets.remove(KEPT[0]);
        assert_eq!(outcome(&tarn.ingest(&yaml, 0).await), [0, 0, 2, 1], "{provider}");
        assert_eq!(tarn.export().await.names(), urls[1..].to_vec());
    }
}

#[tokio::test]
#[ignore = "needs a real server"]
async fn a_real_servers_buckets_are_discovered() {
    for name in KEPT.into_iter().chain([SKIPPED]) {
        put_in_bucket(name, &[]);
    }
    let (tarn, settings) = (start().await, s3_settings());
    connects_but_is_no_catalog(&tarn, "s3", &settings).await;
    discovers(&tarn, "s3", &settings, &KEPT.map(|name| format!("s3://{name}"))).await;
}
