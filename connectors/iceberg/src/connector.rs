use std::sync::Arc;

use tarn_connector::{
    AssetRef, CatalogRef, Connector, Listing, Page, PageRequest, PropertyChanges, Result, SchemaRef,
    Settings, async_trait,
    iceberg::{Commit, Creation, Metadata, Support},
};
use tarn_proto::{Alteration, Asset, AssetKind, Schema};

use crate::{api::Api, assets, connection::Connection, dotted, listing, namespaces, relay, walk};

pub struct Iceberg {
    connection: Connection,
}

impl Iceberg {
    pub fn new(settings: &Settings) -> Result<Self> {
        Ok(Self { connection: Connection::new(settings)? })
    }

    async fn api_for(&self, schema: &SchemaRef) -> Result<Arc<Api>> {
        let api = self.connection.api().await?;
        dotted::check_listed(&api, &schema.path).await?;
        Ok(api)
    }
}

#[async_trait]
impl Connector for Iceberg {
    async fn test(&self, _catalog: Option<&CatalogRef>) -> Result<()> {
        // Servers hand out their config to anyone, so it takes a listing to prove the credentials.
        let api = self.connection.configure().await?;
        listing::namespaces(&api, &[], "").await.map(drop)
    }

    async fn list_schemas(&self, _catalog: &CatalogRef, page: &PageRequest) -> Result<Page<Schema>> {
        let api = self.connection.api().await?;
        let paths = walk::list(&api, page).await?;
        Ok(paths.map(|path| Schema { path, partial: true, ..Schema::default() }))
    }

    async fn get_schema(&self, schema: &SchemaRef) -> Result<Schema> {
        let api = self.api_for(schema).await?;
        namespaces::get(&api, &schema.path).await
    }

    async fn create_schema(&self, at: &SchemaRef, schema: &Schema) -> Result<Schema> {
        let api = self.connection.api().await?;
        dotted::create(&api, &at.path, schema).await
    }

    async fn update_schema(&self, schema: &SchemaRef, changes: &PropertyChanges) -> Result<Schema> {
        let api = self.api_for(schema).await?;
        namespaces::update(&api, &schema.path, changes).await
    }

    async fn drop_schema(&self, schema: &SchemaRef, cascade: bool) -> Result<()> {
        let api = self.api_for(schema).await?;
        namespaces::remove(&api, schema, cascade).await
    }

    async fn list_assets(
        &self,
        schema: &SchemaRef,
        listing: Listing,
        page: &PageRequest,
    ) -> Result<Page<Asset>> {
        let kind = listing.kinds.first().copied().unwrap_or(AssetKind::Table);
        let api = self.api_for(schema).await?;
        assets::list(&api, schema, kind, page).await
    }

    async fn get_asset(&self, asset: &AssetRef) -> Result<Asset> {
        let api = self.api_for(&asset.schema).await?;
        assets::get(&api, asset).await
    }

    async fn create_asset(&self, at: &AssetRef, asset: &Asset) -> Result<Asset> {
        let api = self.api_for(&at.schema).await?;
        assets::create(&api, at, asset).await
    }

    async fn alter_asset(&self, asset: &AssetRef, changes: &[Alteration]) -> Result<Asset> {
        let api = self.api_for(&asset.schema).await?;
        assets::alter(&api, asset, changes).await
    }

    async fn drop_asset(&self, asset: &AssetRef) -> Result<()> {
        let api = self.api_for(&asset.schema).await?;
        assets::remove(&api, asset).await
    }

    fn iceberg_support(&self) -> Support {
        Support::Commits
    }

    async fn load_iceberg(&self, asset: &AssetRef) -> Result<Metadata> {
        let api = self.api_for(&asset.schema).await?;
        relay::load(&api, asset).await
    }

    async fn create_iceberg(&self, at: &AssetRef, creation: &Creation) -> Result<(Asset, Metadata)> {
        let api = self.api_for(&at.schema).await?;
        relay::create(&api, at, creation).await
    }

    async fn commit_iceberg(&self, asset: &AssetRef, commit: &Commit) -> Result<Metadata> {
        let api = self.api_for(&asset.schema).await?;
        relay::commit(&api, asset, commit).await
    }

    async fn commit_iceberg_tables(&self, commits: &[(AssetRef, Commit)]) -> Result<()> {
        let api = self.connection.api().await?;
        for (table, _) in commits {
            dotted::check_listed(&api, &table.schema.path).await?;
        }
        relay::commit_together(&api, commits).await
    }

    async fn rename_iceberg(&self, from: &AssetRef, to: &AssetRef) -> Result<()> {
        let api = self.api_for(&from.schema).await?;
        // A server would accept, in a body, a name that no URL can then reach.
        api.routes.asset(to)?;
        dotted::check_listed(&api, &to.schema.path).await?;
        assets::rename(&api, from, to).await
    }
}
