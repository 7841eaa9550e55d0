//! A server with one subject registered, and the calls that the cases make.

use std::{
    fmt::Debug,
    sync::atomic::{AtomicUsize, Ordering},
};

use futures::TryStreamExt;
use tarn_client::{Client, Code, Result};
use tarn_proto::{
    AlterAssetRequest, Alteration, Asset, AssetChange, AssetKind, Capability, Catalog, CreateAssetRequest,
    CreateCatalogRequest, CreateModelVersionRequest, CreateSchemaRequest, DeleteAssetRequest,
    GetAssetRequest, GetProviderRequest, ModelVersion, Provider, Schema, View,
    names::{AssetName, CatalogName, SchemaName},
};
use tarn_test_support::Tarn;

use super::{
    samples,
    subject::{Outside, Subject},
};
use crate::start;

/// Every capability that the API has, so that a new one is tried as soon as it exists.
pub fn all_capabilities() -> impl Iterator<Item = Capability> {
    (1_i32..).map_while(|number| Capability::try_from(number).ok())
}

#[track_caller]
pub fn fails<T: Debug>(result: Result<T>, code: Code, what: impl Debug) {
    assert_eq!(result.as_ref().err().map(|error| error.code), Some(code), "{what:?}: {result:?}");
}

pub fn sorted(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut names: Vec<String> = names.into_iter().collect();
    names.sort();
    names
}

pub struct Bench {
    pub tarn: Tarn,
    pub client: Client,
    pub provider: Provider,
    pub subject: Subject,
    /// A schema that exists, in catalog `lake`.
    pub schema: SchemaName,
    /// Starts the name of all that this test makes, since real servers are shared.
    pub prefix: String,
}

impl Bench {
    pub async fn start(subject: &'static str, provider: &str) -> Self {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let tag = format!("contract{}", STARTED.fetch_add(1, Ordering::Relaxed));
        let tarn = start().await;
        let client = tarn.client();
        let subject = Subject::start(subject, &tarn.setup.files(), &tag).await;
        let request = GetProviderRequest { name: client.provider_name(provider) };
        let provider = client.providers().get_provider(request).await.unwrap().into_inner();
        let level = subject.only_schema.map_or_else(|| format!("{tag}_home"), String::from);
        let schema = CatalogName::new("default", "lake").schema(vec![level]);
        let bench = Self { tarn, client, provider, subject, schema, prefix: format!("{tag}_") };
        bench.register("lake").await;
        if bench.subject.only_schema.is_none() {
            bench.create_schema(&bench.schema).await.unwrap();
        }
        bench
    }

    pub async fn register(&self, name: &str) -> CatalogName {
        let mut properties = self.subject.properties.clone();
        properties.insert("page_size".into(), "2".into());
        let provider = tarn_proto::names::last_part(&self.provider.name);
        let request = CreateCatalogRequest {
            parent: self.client.metalake_name(),
            catalog_id: name.into(),
            catalog: Some(Catalog { provider, properties, ..Catalog::default() }),
        };
        self.client.catalogs().create_catalog(request).await.unwrap();
        CatalogName::new("default", name)
    }

    pub fn declares(&self, kind: AssetKind) -> bool {
        self.provider.assets.iter().any(|it| it.kind() == kind)
    }

    /// The kinds that the source holds.
    pub fn kinds(&self) -> Vec<AssetKind> {
        self.provider
            .assets
            .iter()
            .map(|it| it.kind())
            .filter(|kind| !self.subject.lacks_kind(*kind))
            .collect()
    }

    pub fn can(&self, kind: AssetKind, capability: Capability) -> bool {
        let number = i32::from(capability);
        self.provider.assets.iter().any(|it| it.kind() == kind && it.capabilities.contains(&number))
            && !self.subject.lacks(kind, capability)
    }

    pub fn schemas_can(&self, capability: Capability) -> bool {
        self.provider.schema_capabilities.contains(&i32::from(capability))
            && !(self.subject.is_limited && capability == Capability::SetProperties)
    }

    pub fn schema_named(&self, word: &str) -> SchemaName {
        self.schema.catalog.schema(vec![format!("{}{word}", self.prefix)])
    }

    pub fn asset_named(&self, kind: AssetKind, word: &str) -> AssetName {
        self.schema.asset(kind, format!("{}{}_{word}", self.prefix, kind.word()))
    }

    pub async fn create_schema(&self, name: &SchemaName) -> Result<Schema> {
        let schema = Some(Schema { path: name.path.clone(), ..Schema::default() });
        let request = CreateSchemaRequest { parent: name.catalog.to_string(), schema };
        Ok(self.client.schemas().create_schema(request).await?.into_inner())
    }

    async fn create(&self, schema: &SchemaName, mut asset: Asset) -> Result<()> {
        // Unity Catalog's API alone cannot make managed ones.
        if matches!(self.subject.outside, Outside::Unity(_)) {
            asset.storage_location = format!("s3://contract/{}", asset.short_name);
        }
        let request = CreateAssetRequest { parent: schema.to_string(), asset: Some(asset) };
        self.client.assets().create_asset(request).await?;
        Ok(())
    }

    /// Brings an asset about: through Tarn where that can be done, and else in the source.
    pub async fn add(&self, asset: Asset) {
        let has_keys =
            asset.table().is_some_and(|it| !it.primary_key.is_empty() || !it.foreign_keys.is_empty());
        let is_beyond_api = has_keys && matches!(self.subject.outside, Outside::Unity(_));
        if self.can(asset.kind(), Capability::Create) && !is_beyond_api {
            self.create(&self.schema, asset).await.unwrap();
        } else {
            self.subject.seed(&self.schema.path[0], &asset).await;
        }
    }

    pub async fn add_plain(&self, kind: AssetKind, word: &str) -> AssetName {
        let name = self.asset_named(kind, word);
        self.add(samples::plain(kind, &name.name)).await;
        name
    }

    pub async fn get(&self, name: &AssetName, view: View) -> Result<Asset> {
        let request = GetAssetRequest { name: name.to_string(), view: view.into(), as_of_time: None };
        Ok(self.client.assets().get_asset(request).await?.into_inner())
    }

    pub async fn live(&self, name: &AssetName) -> Asset {
        self.get(name, View::Live).await.unwrap()
    }

    /// The names of this test's own assets.
    pub async fn list(&self, schema: &SchemaName, kind: AssetKind, view: View) -> Result<Vec<String>> {
        let assets: Vec<Asset> =
            self.client.list_assets(&schema.to_string(), kind, view).try_collect().await?;
        Ok(self.own(assets.into_iter().map(|asset| asset.short_name)))
    }

    /// Those that this test made, sorted, with any repeats.
    pub fn own(&self, names: impl Iterator<Item = String>) -> Vec<String> {
        sorted(names.filter(|name| name.starts_with(self.prefix.as_str())))
    }

    pub async fn alter(&self, name: &AssetName, change: Alteration) -> Result<()> {
        let changes = vec![AssetChange { change: Some(change) }];
        self.client.assets().alter_asset(AlterAssetRequest { name: name.to_string(), changes }).await?;
        Ok(())
    }

    /// Makes the call that needs the capability.
    pub async fn attempt(&self, capability: Capability, name: &AssetName) -> Result<()> {
        let (client, parent) = (&self.client, name.to_string());
        match capability {
            Capability::Create => self.create(&name.schema, samples::plain(name.kind, &name.name)).await?,
            Capability::Drop => {
                client.assets().delete_asset(DeleteAssetRequest { name: parent, force: false }).await?;
            }
            Capability::ListPartitions => {
                client.list_partitions(&parent).try_next().await?;
            }
            Capability::ListFiles => {
                client.list_files(&parent, "").try_next().await?;
            }
            Capability::ReadVersions => {
                client.list_model_versions(&parent).try_next().await?;
            }
            Capability::WriteVersions => {
                let model_version =
                    Some(ModelVersion { uri: "runs:/first".into(), ..ModelVersion::default() });
                client
                    .assets()
                    .create_model_version(CreateModelVersionRequest { parent, model_version })
                    .await?;
            }
            _ => self.alter(name, samples::change(capability, name, self.subject.property_key)).await?,
        }
        Ok(())
    }
}
