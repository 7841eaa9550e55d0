use std::{path::PathBuf, sync::Arc};

use rusqlite::{Connection, ErrorCode, OpenFlags};
use tarn_connector::{
    AssetRef, CatalogRef, Connector, Error, HostPolicy, Listing, Page, PageRequest, Result, SchemaRef,
    async_trait,
};
use tarn_proto::{Asset, Schema};

use crate::describe;

const SCHEMA: &str = "main";

pub struct Sqlite {
    path: PathBuf,
    host: Arc<HostPolicy>,
}

impl Sqlite {
    pub fn new(path: PathBuf, host: Arc<HostPolicy>) -> Result<Self> {
        host.check_path(&path)?;
        Ok(Self { path, host })
    }

    /// Opens the file anew each time, since it may have been replaced, even by a link to elsewhere.
    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (path, host) = (self.path.clone(), self.host.clone());
        let task = tokio::task::spawn_blocking(move || {
            let file = host.check_path(&path)?;
            if !file.is_file() {
                return Err(Error::from_source(format!("there is no file at {}", path.display())));
            }
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NOFOLLOW;
            let result = Connection::open_with_flags(file, flags).and_then(|database| {
                database.execute_batch("PRAGMA trusted_schema = OFF; BEGIN")?;
                work(&database)
            });
            result.map_err(|error| {
                let message = format!("cannot read {}: {error}", path.display());
                match error.sqlite_error_code() {
                    Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Error::unavailable(message),
                    _ => Error::from_source(message),
                }
            })
        });
        task.await.map_err(|error| Error::from_source(error.to_string()))?
    }

    async fn main_schema(&self) -> Result<Schema> {
        self.read(|database| describe::entries_after(database, "", 1)).await?;
        Ok(Schema { path: vec![SCHEMA.into()], ..Schema::default() })
    }
}

fn check_schema(schema: &SchemaRef) -> Result<()> {
    if schema.name().eq_ignore_ascii_case(SCHEMA) {
        return Ok(());
    }
    Err(Error::not_found(format!(
        "schema {} does not exist: a SQLite file has only `{SCHEMA}`",
        schema.name()
    )))
}

#[async_trait]
impl Connector for Sqlite {
    async fn test(&self, _catalog: Option<&CatalogRef>) -> Result<()> {
        self.main_schema().await.map(drop)
    }

    async fn list_schemas(&self, _catalog: &CatalogRef, _page: &PageRequest) -> Result<Page<Schema>> {
        Ok(Page::last(vec![self.main_schema().await?]))
    }

    async fn get_schema(&self, schema: &SchemaRef) -> Result<Schema> {
        check_schema(schema)?;
        self.main_schema().await
    }

    async fn list_assets(
        &self,
        schema: &SchemaRef,
        _listing: Listing,
        page: &PageRequest,
    ) -> Result<Page<Asset>> {
        check_schema(schema)?;
        let page = page.clone();
        self.read(move |database| {
            let entries = describe::entries_after(database, &page.token.unwrap_or_default(), page.size + 1)?;
            Ok(Page::of_sorted(entries, page.size, |entry| entry.name.clone())
                .map(|entry| describe::asset(database, entry)))
        })
        .await
    }

    async fn get_asset(&self, asset: &AssetRef) -> Result<Asset> {
        check_schema(&asset.schema)?;
        let name = asset.name.clone();
        let found = self.read(move |database| {
            Ok(describe::entry(database, &name)?.map(|entry| describe::asset(database, entry)))
        });
        found
            .await?
            .ok_or_else(|| Error::not_found(format!("{} {} does not exist", asset.kind.word(), asset.name)))
    }
}
