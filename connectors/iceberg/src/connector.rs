use tarn_connector::{
    AssetRef, CatalogRef, Connector, Listing, Page, PageRequest, PropertyChanges, Result, SchemaRef,
    Settings, async_trait,
};
use tarn_proto::{Alteration, Asset, AssetKind, Schema};

use crate::{assets, connection::Connection, listing, namespaces, walk};

pub struct Iceberg {
    connection: Connection,
}

impl Iceberg {
    pub fn new(settings: &Settings) -> Result<Self> {
        Ok(Self { connection: Connection::new(settings)? })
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
        let api = self.connection.api().await?;
        namespaces::get(&api, &schema.path).await
    }

    async fn create_schema(&self, at: &SchemaRef, schema: &Schema) -> Result<Schema> {
        let api = self.connection.api().await?;
        namespaces::create(&api, &at.path, schema).await
    }

    async fn update_schema(&self, schema: &SchemaRef, changes: &PropertyChanges) -> Result<Schema> {
        let api = self.connection.api().await?;
        namespaces::update(&api, &schema.path, changes).await
    }

    async fn drop_schema(&self, schema: &SchemaRef, cascade: bool) -> Result<()> {
        let api = self.connection.api().await?;
        namespaces::remove(&api, schema, cascade).await
    }

    async fn list_assets(
        &self,
        schema: &SchemaRef,
        listing: Listing,
        page: &PageRequest,
    ) -> Result<Page<Asset>> {
        let kind = listing.kinds.first().copied().unwrap_or(AssetKind::Table);
        let api = self.connection.api().await?;
        assets::list(&api, schema, kind, page).await
    }

    async fn get_asset(&self, asset: &AssetRef) -> Result<Asset> {
        let api = self.connection.api().await?;
        assets::get(&api, asset).await
    }

    async fn create_asset(&self, at: &AssetRef, asset: &Asset) -> Result<Asset> {
        let api = self.connection.api().await?;
        assets::create(&api, at, asset).await
    }

    async fn alter_asset(&self, asset: &AssetRef, changes: &[Alteration]) -> Result<Asset> {
        let api = self.connection.api().await?;
        assets::alter(&api, asset, changes).await
    }

    async fn drop_asset(&self, asset: &AssetRef) -> Result<()> {
        let api = self.connection.api().await?;
        assets::remove(&api, asset).await
    }
}
