use std::{collections::HashSet, time::Duration};

use tarn_connector::{
    AssetRef, CatalogRef, Connector, Context, Error, ErrorKind, Listing, Page, PageRequest, PropertyChanges,
    Result, SchemaRef, async_trait, common,
    iceberg::{Metadata, Support},
    secrets,
};
use tarn_proto::{Alteration, Asset, AssetKind, Partition, Schema};
use tarn_storage::FileReader;
use tokio::time::timeout;

use crate::{
    KEYS, Metastore, URIS, USER, alter, iceberg_file, idl,
    keys::{self, Keys},
    name_pages::NamePages,
    read::{self, Origin},
    servers,
    write::{self, Target},
};

pub struct Hive {
    metastore: Metastore,
    names: NamePages,
    keys: Keys,
    user: String,
    /// For the metadata of Iceberg tables.
    files: FileReader,
    /// How long a page of tables may take. The rest of the deadline is for listing it by name.
    bulk_timeout: Duration,
}

/// Refuses the spellings that the metastore takes for another database, whose grants would not be checked.
fn database_of(schema: &SchemaRef) -> Result<&str> {
    let name = schema.name();
    // From Hive 3 on, `@spark#sales` is a database in another of its catalogs.
    if name.starts_with('@') {
        return Err(Error::invalid("the name of a Hive database cannot start with @"));
    }
    // What Java's `trim` removes.
    if name.trim_matches(|letter: char| letter <= ' ') != name {
        return Err(Error::invalid(
            "the name of a Hive database cannot start or end with a space or a control character",
        ));
    }
    Ok(name)
}

impl Hive {
    pub fn new(context: &Context<'_>) -> Result<Self> {
        let settings = context.settings;
        servers::refuse_unsupported(settings)?;
        let deadline = Duration::from_secs_f64(settings.number(&common::TIMEOUT_SECONDS));
        Ok(Self {
            metastore: Metastore::new(settings.text(&URIS), settings.get(&USER), deadline)?,
            names: NamePages::default(),
            keys: Keys::named(settings.text(&KEYS)),
            user: settings.text(&USER).to_owned(),
            files: FileReader::new(context)?,
            bulk_timeout: deadline / 2,
        })
    }

    /// The metastore lists nothing for a missing database, without an error.
    async fn unless_missing(&self, database: &str, names: Vec<String>) -> Result<Vec<String>> {
        if names.is_empty() {
            self.metastore.database(database).await?;
        }
        Ok(names)
    }

    async fn table_names(&self, database: &str) -> Result<Vec<String>> {
        let names = self.metastore.table_names(database).await?;
        self.unless_missing(database, names).await
    }

    async fn list_tables(&self, database: &str, page: &PageRequest) -> Result<Page<Asset>> {
        let names = self.names.page((database.to_owned(), None), page, self.table_names(database)).await?;
        if names.items.is_empty() {
            return Ok(Page::last(Vec::new()));
        }
        let mut problem = match timeout(self.bulk_timeout, self.read_tables(database, &names.items)).await {
            Ok(Ok(items)) => return Ok(Page { items, next: names.next }),
            Ok(Err(error)) if matches!(error.kind, ErrorKind::Source | ErrorKind::Denied) => error.message,
            Ok(Err(error)) => return Err(error),
            Err(_) => format!("no answer within {:?}", self.bulk_timeout),
        };
        secrets::mask_in_place(&mut problem);
        tracing::warn!(database, problem, "cannot read a page of tables at once; listing it by name");
        self.list_by_name(database, names).await
    }

    async fn read_tables(&self, database: &str, names: &[String]) -> Result<Vec<Asset>> {
        let sent = self.metastore.tables(database, names).await?;
        let mut assets: Vec<Asset> = sent.into_iter().map(|table| read::table(&table)).collect();
        assets.sort_by(|left, right| left.short_name.cmp(&right.short_name));
        self.keys.read(&self.metastore, database, &mut assets).await?;
        Ok(assets)
    }

    /// Leaves each table to a get of its own, so that one that fails or hangs costs only itself.
    async fn list_by_name(&self, database: &str, names: Page<String>) -> Result<Page<Asset>> {
        let mut views: HashSet<String> = HashSet::new();
        for table_type in read::VIEW_TYPES {
            views.extend(self.metastore.table_names_of_type(database, table_type).await?);
        }
        Ok(names.map(|name| {
            let kind = if views.contains(&name) { AssetKind::View } else { AssetKind::Table };
            Asset { partial: true, columns_omitted: true, ..Asset::new(kind, name) }
        }))
    }

    async fn list_functions(&self, database: &str, page: &PageRequest) -> Result<Page<Asset>> {
        let names = self.metastore.function_names(database).await?;
        let names = Page::of_all(self.unless_missing(database, names).await?, page, String::clone);
        Ok(names.map(|name| Asset { partial: true, ..Asset::new(AssetKind::Function, name) }))
    }

    async fn get_table(&self, database: &str, name: &str) -> Result<Asset> {
        let mut asset = read::table(&self.metastore.table(database, name).await?);
        self.keys.read(&self.metastore, database, std::slice::from_mut(&mut asset)).await?;
        Ok(asset)
    }

    async fn partition_names(&self, database: &str, name: &str) -> Result<Vec<String>> {
        // Each release answers differently when asked for the partitions of a missing table.
        let table = self.metastore.table(database, name).await?;
        let origin = Origin::of(&table, &table.properties(idl::table::PARAMETERS));
        if matches!(origin, Origin::Iceberg | Origin::Delta) {
            return Err(Error::unsupported(format!(
                "the partitions of {origin:?} table {name} are in its own files, not in the metastore"
            )));
        }
        self.metastore.partition_names(database, name).await
    }
}

#[async_trait]
impl Connector for Hive {
    async fn test(&self, _catalog: Option<&CatalogRef>) -> Result<()> {
        self.metastore.database_names().await.map(drop)
    }

    async fn list_schemas(&self, _catalog: &CatalogRef, page: &PageRequest) -> Result<Page<Schema>> {
        let names = Page::of_all(self.metastore.database_names().await?, page, String::clone);
        Ok(names.map(|name| Schema { path: vec![name], partial: true, ..Schema::default() }))
    }

    async fn get_schema(&self, schema: &SchemaRef) -> Result<Schema> {
        Ok(read::schema(&self.metastore.database(database_of(schema)?).await?))
    }

    async fn create_schema(&self, at: &SchemaRef, schema: &Schema) -> Result<Schema> {
        self.metastore.create_database(write::database(database_of(at)?, schema, &self.user)).await?;
        self.get_schema(at).await
    }

    async fn update_schema(&self, schema: &SchemaRef, changes: &PropertyChanges) -> Result<Schema> {
        let name = database_of(schema)?;
        if changes.set.contains_key("location") {
            return Err(Error::invalid("location is fixed when a database is created"));
        }
        let database = self.metastore.database(name).await?;
        let mut parameters = database.properties(idl::database::PARAMETERS);
        changes.apply(&mut parameters);
        self.metastore.alter_database(name, database.with(idl::database::PARAMETERS, parameters)).await?;
        self.get_schema(schema).await
    }

    async fn drop_schema(&self, schema: &SchemaRef, cascade: bool) -> Result<()> {
        let name = database_of(schema)?;
        // Hive 2 and 3 answer the drop of a missing database with a NullPointerException.
        self.metastore.database(name).await?;
        self.metastore.drop_database(name, cascade).await
    }

    async fn list_assets(
        &self,
        schema: &SchemaRef,
        listing: Listing,
        page: &PageRequest,
    ) -> Result<Page<Asset>> {
        let database = database_of(schema)?;
        if listing.kinds.contains(&AssetKind::Function) {
            self.list_functions(database, page).await
        } else {
            self.list_tables(database, page).await
        }
    }

    async fn get_asset(&self, asset: &AssetRef) -> Result<Asset> {
        let database = database_of(&asset.schema)?;
        if asset.kind == AssetKind::Function {
            return Ok(read::function(&self.metastore.function(database, &asset.name).await?));
        }
        self.get_table(database, &asset.name).await
    }

    async fn create_asset(&self, at: &AssetRef, asset: &Asset) -> Result<Asset> {
        let database = database_of(&at.schema)?;
        let target = Target { database, name: &at.name, user: &self.user };
        if at.kind == AssetKind::Function {
            self.metastore.create_function(target.function(asset)?).await?;
            return self.get_asset(at).await;
        }
        let details = asset.table().cloned().unwrap_or_default();
        let table = if at.kind == AssetKind::View {
            target.view(asset, &details)?
        } else {
            target.table(asset, &details)?
        };
        let primary_key = keys::primary_key_rows(database, &at.name, &details);
        let foreign_keys = keys::foreign_key_rows(database, &at.name, &details)?;
        // The metastore would report a missing database as an invalid table.
        self.metastore.database(database).await?;
        self.metastore.create_table(table, primary_key, foreign_keys).await?;
        self.get_table(database, &at.name).await
    }

    async fn alter_asset(&self, asset: &AssetRef, changes: &[Alteration]) -> Result<Asset> {
        let database = database_of(&asset.schema)?;
        if changes.is_empty() {
            return self.get_asset(asset).await;
        }
        let current = self.metastore.table(database, &asset.name).await?;
        let changed = alter::apply(current.clone(), changes)?;
        if changes.iter().any(alter::is_to_columns) {
            keys::check_columns_can_change(&self.metastore, &current).await?;
        }
        let new_name = changed.text(idl::table::NAME).to_owned();
        self.metastore.alter_table(database, &asset.name, changed).await?;
        self.get_table(database, &new_name).await
    }

    async fn drop_asset(&self, asset: &AssetRef) -> Result<()> {
        let database = database_of(&asset.schema)?;
        if asset.kind == AssetKind::Function {
            return self.metastore.drop_function(database, &asset.name).await;
        }
        // One method drops both, and someone who means to drop a view expects no files to go.
        if asset.kind == AssetKind::View
            && !read::is_view(&self.metastore.table(database, &asset.name).await?)
        {
            return Err(Error::invalid(format!("{} is a table, not a view", asset.name)));
        }
        self.metastore.drop_table(database, &asset.name).await
    }

    async fn list_partitions(&self, table: &AssetRef, page: &PageRequest) -> Result<Page<Partition>> {
        let database = database_of(&table.schema)?;
        let parent = (database.to_owned(), Some(table.name.clone()));
        let names = self.names.page(parent, page, self.partition_names(database, &table.name)).await?;
        if names.items.is_empty() {
            return Ok(Page::last(Vec::new()));
        }
        let sent = self.metastore.partitions(database, &table.name, &names.items).await?;
        Ok(Page { items: read::partitions(names.items, &sent), next: names.next })
    }

    fn iceberg_support(&self) -> Support {
        Support::Loads
    }

    async fn load_iceberg(&self, asset: &AssetRef) -> Result<Metadata> {
        let sent = self.metastore.table(database_of(&asset.schema)?, &asset.name).await?;
        let location = iceberg_file::location(&sent, asset)?;
        iceberg_file::load(&self.files, location, asset.kind).await
    }
}
