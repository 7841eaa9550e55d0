use tarn_connector::{
    AssetRef, CatalogRef, Connector, Error, Listing, Page, PageRequest, Result, SchemaRef, Settings,
    async_trait,
};
use tarn_proto::{Alteration, Asset, AssetKind, Schema};

use crate::{
    alter, create, functions,
    pool::{Pool, Session},
    quote, schemas, tables,
};

pub struct MySql {
    pool: Pool,
}

impl MySql {
    pub fn new(settings: &Settings) -> Result<Self> {
        Ok(Self { pool: Pool::new(settings)? })
    }
}

async fn find(session: &mut Session<'_>, schema: &str, at: &AssetRef) -> Result<Asset> {
    match at.kind {
        AssetKind::Function => functions::get(session, schema, &at.name).await,
        _ => tables::get(session, schema, &at.name).await,
    }
}

/// The schema's name and the asset, which must be of the kind that the caller means to change.
async fn find_for_change(session: &mut Session<'_>, at: &AssetRef) -> Result<(String, Asset)> {
    let schema = schemas::resolve_for_change(session, at.schema.name()).await?;
    let asset = find(session, &schema, at).await?;
    if asset.kind() != at.kind {
        return Err(Error::invalid(format!(
            "{} is a {}, not a {}",
            at.name,
            asset.kind().word(),
            at.kind.word()
        )));
    }
    Ok((schema, asset))
}

#[async_trait]
impl Connector for MySql {
    async fn test(&self, _catalog: Option<&CatalogRef>) -> Result<()> {
        self.pool.session().await.map(drop)
    }

    async fn list_schemas(&self, _catalog: &CatalogRef, page: &PageRequest) -> Result<Page<Schema>> {
        let mut session = self.pool.session().await?;
        schemas::list(&mut session, page).await
    }

    async fn get_schema(&self, at: &SchemaRef) -> Result<Schema> {
        let mut session = self.pool.session().await?;
        schemas::get(&mut session, at.name()).await
    }

    async fn create_schema(&self, at: &SchemaRef, schema: &Schema) -> Result<Schema> {
        let mut session = self.pool.session().await?;
        schemas::create(&mut session, at.name(), schema).await
    }

    async fn drop_schema(&self, at: &SchemaRef, cascade: bool) -> Result<()> {
        let mut session = self.pool.session().await?;
        schemas::remove(&mut session, at.name(), cascade).await
    }

    async fn list_assets(&self, at: &SchemaRef, listing: Listing, page: &PageRequest) -> Result<Page<Asset>> {
        let mut session = self.pool.session().await?;
        let schema = schemas::resolve(&mut session, at.name()).await?;
        if listing.kinds.contains(&AssetKind::Function) {
            functions::list(&mut session, &schema, page).await
        } else {
            tables::list(&mut session, &schema, listing.with_columns, page).await
        }
    }

    async fn get_asset(&self, at: &AssetRef) -> Result<Asset> {
        let mut session = self.pool.session().await?;
        let schema = schemas::resolve(&mut session, at.schema.name()).await?;
        find(&mut session, &schema, at).await
    }

    async fn create_asset(&self, at: &AssetRef, asset: &Asset) -> Result<Asset> {
        let mut session = self.pool.session().await?;
        let schema = schemas::resolve_for_change(&mut session, at.schema.name()).await?;
        session.change(&create::table(&schema, &at.name, asset)?).await?;
        let created = tables::get(&mut session, &schema, &at.name).await?;
        // Engines without foreign keys accept them and forget them.
        let key_count = |asset: &Asset| asset.table().map_or(0, |table| table.foreign_keys.len());
        if key_count(&created) < key_count(asset) {
            session.change(&format!("DROP TABLE {}", quote::qualified(&schema, &at.name))).await?;
            return Err(Error::invalid("the table's storage engine cannot keep foreign keys"));
        }
        Ok(created)
    }

    async fn alter_asset(&self, at: &AssetRef, changes: &[Alteration]) -> Result<Asset> {
        let mut session = self.pool.session().await?;
        let (schema, asset) = find_for_change(&mut session, at).await?;
        if changes.is_empty() {
            return Ok(asset);
        }
        let name = alter::table(&mut session, &schema, &asset, changes).await?;
        tables::get(&mut session, &schema, &name).await
    }

    async fn drop_asset(&self, at: &AssetRef) -> Result<()> {
        let mut session = self.pool.session().await?;
        let (schema, asset) = find_for_change(&mut session, at).await?;
        let keyword = at.kind.word().to_uppercase();
        session.change(&format!("DROP {keyword} {}", quote::qualified(&schema, &asset.short_name))).await
    }
}
