use async_trait::async_trait;
use tarn_proto::{
    Alteration, Asset, AssetKind, FileEntry, ModelVersion, ModelVersionChange, Partition, Properties, Schema,
};

use crate::{
    Error, Page, PageRequest, Result,
    iceberg::{Commit, Creation, Metadata, Support},
};

/// The catalog that a call is about.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CatalogRef {
    /// Its id in Tarn, or 0 if it is not registered yet.
    pub id: i64,
    /// Its name in the source, where one connection reaches many.
    pub remote_name: String,
    /// Its `location` property.
    pub location: String,
}

impl CatalogRef {
    pub fn schema(&self, path: Vec<String>) -> SchemaRef {
        SchemaRef { catalog: self.clone(), path }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaRef {
    pub catalog: CatalogRef,
    /// Exactly one level, unless the provider declares nested schemas.
    pub path: Vec<String>,
}

impl SchemaRef {
    /// The last level.
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    pub fn asset(&self, kind: AssetKind, name: impl Into<String>) -> AssetRef {
        AssetRef { schema: self.clone(), kind, name: name.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssetRef {
    pub schema: SchemaRef,
    pub kind: AssetKind,
    pub name: String,
}

/// One of the listings that a provider declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listing {
    pub kinds: &'static [AssetKind],
    /// If false, a connector may save the work of reading columns, and set `columns_omitted`.
    pub with_columns: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PropertyChanges {
    pub set: Properties,
    pub remove: Vec<String>,
}

impl PropertyChanges {
    pub fn apply(&self, properties: &mut Properties) {
        properties.retain(|key, _| !self.remove.contains(key));
        properties.extend(self.set.clone());
    }
}

fn unsupported<T>(what: &str) -> Result<T> {
    Err(Error::unsupported(format!("this provider cannot {what}")))
}

/// One connection to one outside system.
///
/// [`crate::Guarded`] wraps every connector with capability checks, deadlines, limits and retries,
/// so a method makes one attempt and may be dropped at any `await`. It should make few requests.
///
/// A connector fills in what the source says, and leaves `name`, `full_name`, `catalog`,
/// `schema_path`, `index`, and each column's `id`, `primary_key` and `partition_index` to Tarn.
/// Listing what is under a missing parent fails with `NotFound`; it never gives an empty page.
#[async_trait]
pub trait Connector: Send + Sync {
    /// Proves that the source answers and accepts the credentials, and that `catalog` is there.
    async fn test(&self, catalog: Option<&CatalogRef>) -> Result<()>;

    /// Lists the catalogs or buckets that the connection reaches; see [`crate::Reach`].
    async fn list_roots(&self, _page: &PageRequest) -> Result<Page<Asset>> {
        unsupported("list catalogs")
    }

    /// Gets one of the catalogs or buckets that the connection reaches.
    async fn get_root(&self, _name: &str) -> Result<Asset> {
        unsupported("get a catalog")
    }

    /// Lists schemas at every depth. Set `partial` on those whose details take a get.
    async fn list_schemas(&self, _catalog: &CatalogRef, _page: &PageRequest) -> Result<Page<Schema>> {
        unsupported("list schemas")
    }

    async fn get_schema(&self, _schema: &SchemaRef) -> Result<Schema> {
        unsupported("get a schema")
    }

    async fn create_schema(&self, _at: &SchemaRef, _schema: &Schema) -> Result<Schema> {
        unsupported("create schemas")
    }

    async fn update_schema(&self, _schema: &SchemaRef, _changes: &PropertyChanges) -> Result<Schema> {
        unsupported("change schemas")
    }

    /// Without `cascade`, a schema that holds anything fails with `NotEmpty`.
    async fn drop_schema(&self, _schema: &SchemaRef, _cascade: bool) -> Result<()> {
        unsupported("drop schemas")
    }

    /// Set `partial` on assets whose details take a get. Discovery skips that get for one that has
    /// an `update_time` and is listed exactly as before.
    async fn list_assets(
        &self,
        _schema: &SchemaRef,
        _listing: Listing,
        _page: &PageRequest,
    ) -> Result<Page<Asset>> {
        unsupported("list assets")
    }

    /// Asked for a table, this also finds a view of that name. Asked for a view, it may find a table.
    async fn get_asset(&self, _asset: &AssetRef) -> Result<Asset> {
        unsupported("get an asset")
    }

    /// Each column has a `data_type` in the source's spelling, or else a `type`. What the source
    /// cannot keep is refused as `Invalid`, not dropped.
    async fn create_asset(&self, _at: &AssetRef, _asset: &Asset) -> Result<Asset> {
        unsupported("create assets")
    }

    /// Applies the changes in order, and as one where the source can.
    async fn alter_asset(&self, _asset: &AssetRef, _changes: &[Alteration]) -> Result<Asset> {
        unsupported("change assets")
    }

    async fn drop_asset(&self, _asset: &AssetRef) -> Result<()> {
        unsupported("drop assets")
    }

    async fn list_partitions(&self, _table: &AssetRef, _page: &PageRequest) -> Result<Page<Partition>> {
        unsupported("list partitions")
    }

    async fn list_files(
        &self,
        _fileset: &AssetRef,
        _path: &str,
        _page: &PageRequest,
    ) -> Result<Page<FileEntry>> {
        unsupported("list files")
    }

    async fn list_model_versions(
        &self,
        _model: &AssetRef,
        _page: &PageRequest,
    ) -> Result<Page<ModelVersion>> {
        unsupported("list model versions")
    }

    /// `version` is a number or an alias, here and below.
    async fn get_model_version(&self, _model: &AssetRef, _version: &str) -> Result<ModelVersion> {
        unsupported("get a model version")
    }

    async fn create_model_version(&self, _model: &AssetRef, _version: &ModelVersion) -> Result<ModelVersion> {
        unsupported("create model versions")
    }

    async fn alter_model_version(
        &self,
        _model: &AssetRef,
        _version: &str,
        _change: &ModelVersionChange,
    ) -> Result<ModelVersion> {
        unsupported("change model versions")
    }

    async fn drop_model_version(&self, _model: &AssetRef, _version: &str) -> Result<()> {
        unsupported("drop model versions")
    }

    /// Deletes the data that Tarn manages for a catalog that is being unregistered.
    async fn delete_managed_data(&self, _catalog: &CatalogRef) -> Result<()> {
        Ok(())
    }

    /// Which of the methods below it has.
    fn iceberg_support(&self) -> Support {
        Support::Nothing
    }

    /// Fails with `NotFound` unless the name is that of an Iceberg table or view of exactly this kind.
    async fn load_iceberg(&self, _asset: &AssetRef) -> Result<Metadata> {
        unsupported("load Iceberg metadata")
    }

    /// Fails with `AlreadyExists` if the name is taken. The asset is what a get would give.
    async fn create_iceberg(&self, _at: &AssetRef, _creation: &Creation) -> Result<(Asset, Metadata)> {
        unsupported("create Iceberg tables or views")
    }

    async fn commit_iceberg(&self, _asset: &AssetRef, _commit: &Commit) -> Result<Metadata> {
        unsupported("take Iceberg commits")
    }

    /// Applies all of them or none.
    async fn commit_iceberg_tables(&self, _commits: &[(AssetRef, Commit)]) -> Result<()> {
        unsupported("take Iceberg commits")
    }

    /// `to` may be in another schema.
    async fn rename_iceberg(&self, _from: &AssetRef, _to: &AssetRef) -> Result<()> {
        unsupported("rename Iceberg tables or views")
    }
}
