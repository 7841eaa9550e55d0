use tarn_connector::{
    AssetRef, CatalogRef, Connector, Error, Listing, Page, PageRequest, Result, SchemaRef, Settings,
    async_trait,
};
use tarn_proto::{Alteration, Asset, AssetKind, Partition, Schema};

use crate::{
    ddl, functions,
    pool::{Pool, Transaction},
    quote, relations, schemas,
    wanted::Wanted,
};

const OLDEST_VERSION: u32 = 12;

pub struct Postgres {
    pool: Pool,
}

impl Postgres {
    pub fn new(settings: &Settings) -> Result<Self> {
        Ok(Self { pool: Pool::new(settings)? })
    }
}

async fn check_version(transaction: &Transaction) -> Result<()> {
    let sql = "SELECT (current_setting('server_version_num')::int / 10000)::oid AS major";
    for record in transaction.query(sql, &[]).await? {
        let major = record.get::<u32>("major")?;
        if major < OLDEST_VERSION {
            return Err(Error::config(format!(
                "this is PostgreSQL {major}; Tarn needs {OLDEST_VERSION} or later"
            )));
        }
    }
    Ok(())
}

async fn read_assets(
    transaction: &Transaction,
    schema: &SchemaRef,
    kind: AssetKind,
    wanted: Wanted<'_>,
    with_columns: bool,
) -> Result<Vec<Asset>> {
    let schema_id = schemas::get(transaction, schema.name()).await?.native_id;
    if kind == AssetKind::Function {
        functions::read(transaction, &schema_id, wanted).await
    } else {
        relations::read(transaction, &schema_id, wanted, with_columns).await
    }
}

async fn read_asset(transaction: &Transaction, asset: &AssetRef) -> Result<Asset> {
    let mut found =
        read_assets(transaction, &asset.schema, asset.kind, Wanted::Named(&asset.name), true).await?;
    found.pop().ok_or_else(|| relations::missing(asset))
}

async fn create_schema(transaction: &Transaction, at: &SchemaRef, statements: &[String]) -> Result<Schema> {
    transaction.execute(statements).await?;
    schemas::get(transaction, at.name()).await
}

async fn create_table(transaction: &Transaction, at: &AssetRef, statements: &[String]) -> Result<Asset> {
    schemas::get(transaction, at.schema.name()).await?;
    transaction.execute(statements).await?;
    read_asset(transaction, at).await
}

async fn alter_relation(
    transaction: &Transaction,
    asset: &AssetRef,
    changes: &[Alteration],
) -> Result<Asset> {
    let form = relations::form_to_change(transaction, asset).await?;
    let (statements, new_name) = ddl::alter(asset, form, changes)?;
    transaction.execute(&statements).await?;
    read_asset(transaction, &asset.schema.asset(asset.kind, new_name)).await
}

async fn drop_relation(transaction: &Transaction, asset: &AssetRef) -> Result<()> {
    let form = relations::form_to_change(transaction, asset).await?;
    let statement =
        format!("DROP {} {}", form.keyword(), quote::qualified(asset.schema.name(), &asset.name)?);
    transaction.execute(&[statement]).await
}

#[async_trait]
impl Connector for Postgres {
    async fn test(&self, _catalog: Option<&CatalogRef>) -> Result<()> {
        let transaction = self.pool.read().await?;
        let outcome = check_version(&transaction).await;
        transaction.end(outcome).await
    }

    async fn list_schemas(&self, _catalog: &CatalogRef, page: &PageRequest) -> Result<Page<Schema>> {
        let transaction = self.pool.read().await?;
        let outcome = schemas::list(&transaction, page).await;
        transaction.end(outcome).await
    }

    async fn get_schema(&self, schema: &SchemaRef) -> Result<Schema> {
        let transaction = self.pool.read().await?;
        let outcome = schemas::get(&transaction, schema.name()).await;
        transaction.end(outcome).await
    }

    async fn create_schema(&self, at: &SchemaRef, schema: &Schema) -> Result<Schema> {
        let statements = ddl::create_schema(at.name(), schema)?;
        let transaction = self.pool.write().await?;
        let outcome = create_schema(&transaction, at, &statements).await;
        transaction.end(outcome).await
    }

    async fn drop_schema(&self, schema: &SchemaRef, cascade: bool) -> Result<()> {
        let transaction = self.pool.write().await?;
        let outcome = schemas::remove(&transaction, schema.name(), cascade).await;
        transaction.end(outcome).await
    }

    async fn list_assets(
        &self,
        schema: &SchemaRef,
        listing: Listing,
        page: &PageRequest,
    ) -> Result<Page<Asset>> {
        let kind = listing.kinds.first().copied().unwrap_or(AssetKind::Table);
        let transaction = self.pool.read().await?;
        let outcome = read_assets(&transaction, schema, kind, Wanted::page(page), listing.with_columns).await;
        let assets = transaction.end(outcome).await?;
        Ok(Page::of_sorted(assets, page.size, |asset| asset.short_name.clone()))
    }

    async fn get_asset(&self, asset: &AssetRef) -> Result<Asset> {
        let transaction = self.pool.read().await?;
        let outcome = read_asset(&transaction, asset).await;
        transaction.end(outcome).await
    }

    async fn create_asset(&self, at: &AssetRef, asset: &Asset) -> Result<Asset> {
        let statements = ddl::create_table(at, asset)?;
        let transaction = self.pool.write().await?;
        let outcome = create_table(&transaction, at, &statements).await;
        transaction.end(outcome).await
    }

    async fn alter_asset(&self, asset: &AssetRef, changes: &[Alteration]) -> Result<Asset> {
        let transaction = self.pool.write().await?;
        let outcome = alter_relation(&transaction, asset, changes).await;
        transaction.end(outcome).await
    }

    async fn drop_asset(&self, asset: &AssetRef) -> Result<()> {
        let transaction = self.pool.write().await?;
        let outcome = drop_relation(&transaction, asset).await;
        transaction.end(outcome).await
    }

    async fn list_partitions(&self, table: &AssetRef, page: &PageRequest) -> Result<Page<Partition>> {
        let transaction = self.pool.read().await?;
        let outcome = relations::partitions(&transaction, table, page).await;
        transaction.end(outcome).await
    }
}
