use kafka_protocol::messages::MetadataRequest;
use tarn_connector::{
    AssetRef, CatalogRef, Connector, Error, Listing, Page, PageRequest, Result, SchemaRef, Settings,
    async_trait,
};
use tarn_proto::{Alteration, Asset, Schema};

use crate::{
    registry::Registry,
    topics::{self, Described, Names},
    wire::Cluster,
    write,
};

/// Kafka has no namespaces, so one schema holds every topic.
const ONLY_SCHEMA: &str = "default";

pub struct Kafka {
    cluster: Cluster,
    names: Names,
    registry: Option<Registry>,
}

impl Kafka {
    pub fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            cluster: Cluster::new(settings)?,
            names: Names::default(),
            registry: Registry::new(settings)?,
        })
    }

    /// Asks about no topic at all.
    async fn ping(&self) -> Result<()> {
        self.cluster.call(&MetadataRequest::default()).await.map(drop)
    }

    /// The schema is Tarn's own idea, but a dead cluster must not look alive.
    async fn only_schema(&self) -> Result<Schema> {
        self.ping().await?;
        Ok(Schema { path: vec![ONLY_SCHEMA.to_owned()], ..Schema::default() })
    }

    /// A change that was made does not fail for want of the registry.
    async fn after_change(&self, mut asset: Asset) -> Asset {
        if let Some(registry) = &self.registry {
            registry.fill_or_warn(std::slice::from_mut(&mut asset)).await;
        }
        asset
    }
}

fn check_schema(schema: &SchemaRef) -> Result<()> {
    match schema.name() {
        ONLY_SCHEMA => Ok(()),
        other => Err(Error::not_found(format!(
            "there is no schema {other:?}: a Kafka catalog has one, `{ONLY_SCHEMA}`"
        ))),
    }
}

#[async_trait]
impl Connector for Kafka {
    async fn test(&self, _catalog: Option<&CatalogRef>) -> Result<()> {
        self.ping().await?;
        match &self.registry {
            Some(registry) => registry.test().await,
            None => Ok(()),
        }
    }

    async fn list_schemas(&self, _catalog: &CatalogRef, _page: &PageRequest) -> Result<Page<Schema>> {
        Ok(Page::last(vec![self.only_schema().await?]))
    }

    async fn get_schema(&self, schema: &SchemaRef) -> Result<Schema> {
        check_schema(schema)?;
        self.only_schema().await
    }

    async fn list_assets(
        &self,
        schema: &SchemaRef,
        listing: Listing,
        page: &PageRequest,
    ) -> Result<Page<Asset>> {
        check_schema(schema)?;
        let names = self.names.page(&self.cluster, page).await?;
        let mut described = topics::describe(&self.cluster, &names.items).await?;
        described.retain(|topic| !topic.is_missing());
        let mut items: Vec<Asset> = described.into_iter().map(Described::whole_or_partial).collect();
        match &self.registry {
            Some(registry) if listing.with_columns => registry.fill_or_warn(&mut items).await,
            Some(_) => items.iter_mut().for_each(|asset| asset.columns_omitted = true),
            None => {}
        }
        Ok(Page { items, next: names.next })
    }

    async fn get_asset(&self, at: &AssetRef) -> Result<Asset> {
        check_schema(&at.schema)?;
        let mut asset = topics::describe_one(&self.cluster, &at.name).await?.whole()?;
        if let Some(registry) = &self.registry {
            registry.fill(&mut asset).await?;
        }
        Ok(asset)
    }

    async fn create_asset(&self, at: &AssetRef, asset: &Asset) -> Result<Asset> {
        check_schema(&at.schema)?;
        let created = write::create(&self.cluster, &at.name, asset).await?;
        Ok(self.after_change(created).await)
    }

    async fn alter_asset(&self, at: &AssetRef, changes: &[Alteration]) -> Result<Asset> {
        check_schema(&at.schema)?;
        let altered = write::alter(&self.cluster, &at.name, changes).await?;
        Ok(self.after_change(altered).await)
    }

    async fn drop_asset(&self, at: &AssetRef) -> Result<()> {
        check_schema(&at.schema)?;
        write::delete(&self.cluster, &at.name).await
    }
}
