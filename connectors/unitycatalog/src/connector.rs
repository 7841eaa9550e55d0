use serde_json::json;
use tarn_connector::{
    AssetRef, CatalogRef, Connector, Error, Listing, Page, PageRequest, PropertyChanges, Result, SchemaRef,
    Settings, async_trait,
};
use tarn_http::{Method, Reply};
use tarn_proto::{Asset, AssetKind, ModelVersion, Schema};

use crate::{
    CLIENT_ID, FLAVOR,
    api::{Api, path_of},
    read, wire, write,
};

pub struct Unity {
    api: Api,
    /// Unset if each reply has to tell.
    is_databricks: Option<bool>,
}

impl Unity {
    pub fn new(settings: &Settings) -> Result<Self> {
        let is_databricks = match settings.text(&FLAVOR) {
            "auto" => settings.get(&CLIENT_ID).map(|_| true),
            flavor => Some(flavor == "databricks"),
        };
        Ok(Self { api: Api::new(settings)?, is_databricks })
    }

    fn listed_table(&self, sent: wire::Table, with_columns: bool) -> Asset {
        let looks_like_databricks = sent.metastore_id.or(sent.full_name).or(sent.securable_type).is_some();
        let lacks_keys = self.is_databricks.unwrap_or(looks_like_databricks);
        let mut asset = read::table(sent);
        asset.partial = lacks_keys || (with_columns && asset.columns_omitted);
        asset
    }
}

fn collection(kind: AssetKind) -> String {
    format!("{}s", kind.family().word())
}

fn schema_path(schema: &SchemaRef) -> Result<String> {
    path_of("schemas", &[&schema.catalog.remote_name, schema.name()])
}

fn asset_path(asset: &AssetRef) -> Result<String> {
    path_of(&collection(asset.kind), &[&asset.schema.catalog.remote_name, asset.schema.name(), &asset.name])
}

fn one_asset(kind: AssetKind, reply: &Reply) -> Result<Asset> {
    Ok(match kind.family() {
        // A get has left nothing out, so no columns means none.
        AssetKind::Table => Asset { columns_omitted: false, ..read::table(reply.json()?) },
        AssetKind::Function => read::function(reply.json()?),
        _ => read::securable(kind, reply.json()?),
    })
}

#[async_trait]
impl Connector for Unity {
    async fn test(&self, catalog: Option<&CatalogRef>) -> Result<()> {
        match catalog {
            Some(catalog) => self.get_root(&catalog.remote_name).await.map(drop),
            None => self.list_roots(&PageRequest::first(1)).await.map(drop),
        }
    }

    async fn list_roots(&self, page: &PageRequest) -> Result<Page<Asset>> {
        let reply = self.api.send(self.api.listing("catalogs", page)).await?;
        Ok(read::page(&reply, "catalogs")?.map(|sent| read::securable(AssetKind::Catalog, sent)))
    }

    async fn get_root(&self, name: &str) -> Result<Asset> {
        one_asset(AssetKind::Catalog, &self.api.get(&path_of("catalogs", &[name])?).await?)
    }

    async fn list_schemas(&self, catalog: &CatalogRef, page: &PageRequest) -> Result<Page<Schema>> {
        let request = self.api.listing("schemas", page).query(&[("catalog_name", &catalog.remote_name)]);
        Ok(read::page(&self.api.send(request).await?, "schemas")?.map(read::schema))
    }

    async fn get_schema(&self, schema: &SchemaRef) -> Result<Schema> {
        self.api.get(&schema_path(schema)?).await?.json().map(read::schema)
    }

    async fn create_schema(&self, at: &SchemaRef, schema: &Schema) -> Result<Schema> {
        let request = self.api.request(Method::POST, "schemas").json(&write::schema(at, schema));
        self.api.send(request).await?.json().map(read::schema)
    }

    async fn update_schema(&self, schema: &SchemaRef, changes: &PropertyChanges) -> Result<Schema> {
        // The API replaces the whole map.
        let mut properties = self.get_schema(schema).await?.properties;
        changes.apply(&mut properties);
        let request =
            self.api.request(Method::PATCH, &schema_path(schema)?).json(&json!({"properties": properties}));
        self.api.send(request).await?;
        let updated = self.get_schema(schema).await?;
        match changes.remove.iter().find(|key| updated.properties.contains_key(*key)) {
            Some(key) => Err(Error::invalid(format!(
                "the server kept property {key:?}: it ignores an update that leaves a schema with no properties"
            ))),
            None => Ok(updated),
        }
    }

    async fn drop_schema(&self, schema: &SchemaRef, cascade: bool) -> Result<()> {
        let request = self.api.request(Method::DELETE, &schema_path(schema)?).query(&[("force", cascade)]);
        self.api.send(request).await.map(drop)
    }

    async fn list_assets(
        &self,
        schema: &SchemaRef,
        listing: Listing,
        page: &PageRequest,
    ) -> Result<Page<Asset>> {
        let kind = listing.kinds[0];
        let parent = [("catalog_name", schema.catalog.remote_name.as_str()), ("schema_name", schema.name())];
        let request = self.api.listing(&collection(kind), page).query(&parent);
        Ok(match kind {
            AssetKind::Table => {
                let request = request.query(&[("omit_columns", (!listing.with_columns).then_some(true))]);
                let reply = self.api.send(request).await?;
                read::page(&reply, "tables")?.map(|sent| self.listed_table(sent, listing.with_columns))
            }
            AssetKind::Function => {
                read::page(&self.api.send(request).await?, "functions")?.map(read::function)
            }
            AssetKind::Model => {
                let reply = self.api.send_optional(request, "registered models").await?;
                read::page(&reply, "registered_models")?.map(|sent| read::securable(kind, sent))
            }
            _ => {
                let reply = self.api.send(request).await?;
                read::page(&reply, "volumes")?.map(|sent| read::securable(kind, sent))
            }
        })
    }

    async fn get_asset(&self, asset: &AssetRef) -> Result<Asset> {
        one_asset(asset.kind, &self.api.get(&asset_path(asset)?).await?)
    }

    async fn create_asset(&self, at: &AssetRef, asset: &Asset) -> Result<Asset> {
        let body =
            if at.kind == AssetKind::Volume { write::volume(at, asset)? } else { write::table(at, asset)? };
        one_asset(
            at.kind,
            &self.api.send(self.api.request(Method::POST, &collection(at.kind)).json(&body)).await?,
        )
    }

    async fn drop_asset(&self, asset: &AssetRef) -> Result<()> {
        self.api.send(self.api.request(Method::DELETE, &asset_path(asset)?)).await.map(drop)
    }

    async fn list_model_versions(&self, model: &AssetRef, page: &PageRequest) -> Result<Page<ModelVersion>> {
        let request = self.api.listing(&format!("{}/versions", asset_path(model)?), page);
        Ok(read::page(&self.api.send(request).await?, "model_versions")?.map(read::model_version))
    }

    async fn get_model_version(&self, model: &AssetRef, version: &str) -> Result<ModelVersion> {
        let by = if version.parse::<i64>().is_ok() { "versions" } else { "aliases" };
        let path = format!("{}/{}", asset_path(model)?, path_of(by, &[version])?);
        let request = self.api.request(Method::GET, &path).query(&[("include_aliases", true)]);
        self.api.send_optional(request, "model aliases").await?.json().map(read::model_version)
    }
}
