use std::sync::Arc;

use prost::Message;
use tarn_connector::{
    AssetRef, CatalogRef, Connector, Error, ErrorKind, Listing, Page, PageRequest, PropertyChanges, Result,
    SchemaRef, Shelf, async_trait,
};
use tarn_proto::{
    Alteration, Asset, AssetKind, Detail, Model, ModelVersion, ModelVersionChange, Schema, time,
};

use crate::{
    entries::{self, Found, SCHEMAS},
    versions::Versions,
};

const IDS: &str = "ids";

/// Schemas and assets kept in Tarn's own store. Each call is one transaction.
pub struct Held {
    shelf: Arc<dyn Shelf>,
}

impl Held {
    pub fn new(shelf: Arc<dyn Shelf>) -> Self {
        Self { shelf }
    }
}

fn apply(asset: &mut Asset, change: Alteration) -> Result<()> {
    match change {
        Alteration::Rename(name) => asset.short_name = name,
        Alteration::SetComment(comment) => asset.comment = comment,
        Alteration::SetProperty(property) => _ = asset.properties.insert(property.key, property.value),
        Alteration::RemoveProperty(key) => _ = asset.properties.remove(&key),
        _ => {
            return Err(Error::unsupported(format!(
                "a {} has no columns or partitions",
                asset.kind().word()
            )));
        }
    }
    Ok(())
}

#[async_trait]
impl Connector for Held {
    async fn test(&self, catalog: Option<&CatalogRef>) -> Result<()> {
        self.shelf.read(catalog.map_or(0, |catalog| catalog.id), |tx| tx.list(SCHEMAS, "", 1).map(drop)).await
    }

    async fn list_schemas(&self, catalog: &CatalogRef, page: &PageRequest) -> Result<Page<Schema>> {
        let page = page.clone();
        self.shelf.read(catalog.id, move |tx| entries::list(tx, SCHEMAS, &page)).await
    }

    async fn get_schema(&self, at: &SchemaRef) -> Result<Schema> {
        let at = at.clone();
        self.shelf.read(at.catalog.id, move |tx| entries::schema(tx, &at)).await
    }

    async fn create_schema(&self, at: &SchemaRef, schema: &Schema) -> Result<Schema> {
        let name = at.name().to_owned();
        let mut schema = Schema { path: at.path.clone(), create_time: Some(time::now()), ..schema.clone() };
        let create = self.shelf.write(at.catalog.id, move |tx| {
            schema.native_id = entries::next_number(tx, IDS)?.to_string();
            entries::put_new(tx, SCHEMAS, &name, "schema", &schema)?;
            Ok(schema)
        });
        create.await
    }

    async fn update_schema(&self, at: &SchemaRef, changes: &PropertyChanges) -> Result<Schema> {
        let (at, changes) = (at.clone(), changes.clone());
        let update = self.shelf.write(at.catalog.id, move |tx| {
            let mut schema = Schema { update_time: Some(time::now()), ..entries::schema(tx, &at)? };
            changes.apply(&mut schema.properties);
            tx.put(SCHEMAS, at.name(), &schema.encode_to_vec())?;
            Ok(schema)
        });
        update.await
    }

    async fn drop_schema(&self, at: &SchemaRef, cascade: bool) -> Result<()> {
        let at = at.clone();
        let delete = self.shelf.write(at.catalog.id, move |tx| {
            let schema = entries::schema(tx, &at)?;
            for kind in AssetKind::IN_SCHEMA {
                if !cascade && !tx.list(&entries::assets_folder(&schema, kind), "", 1)?.is_empty() {
                    return Err(Error::new(
                        ErrorKind::NotEmpty,
                        format!("schema {} holds {}s", at.name(), kind.word()),
                    ));
                }
            }
            tx.delete_tree(&entries::schema_folder(&schema))?;
            tx.delete(SCHEMAS, at.name())
        });
        delete.await
    }

    async fn list_assets(&self, at: &SchemaRef, listing: Listing, page: &PageRequest) -> Result<Page<Asset>> {
        let (at, page) = (at.clone(), page.clone());
        let list = self.shelf.read(at.catalog.id, move |tx| {
            let folder = entries::assets_folder(&entries::schema(tx, &at)?, listing.kinds[0]);
            entries::list(tx, &folder, &page)
        });
        list.await
    }

    async fn get_asset(&self, at: &AssetRef) -> Result<Asset> {
        let at = at.clone();
        self.shelf.read(at.schema.catalog.id, move |tx| Ok(entries::asset(tx, &at)?.asset)).await
    }

    async fn create_asset(&self, at: &AssetRef, asset: &Asset) -> Result<Asset> {
        let at = at.clone();
        let mut asset = Asset {
            kind: at.kind.into(),
            short_name: at.name.clone(),
            create_time: Some(time::now()),
            ..asset.clone()
        };
        if at.kind == AssetKind::Model {
            asset.detail = Some(Detail::Model(Model::default()));
        }
        let create = self.shelf.write(at.schema.catalog.id, move |tx| {
            let folder = entries::assets_folder(&entries::schema(tx, &at.schema)?, at.kind);
            asset.native_id = entries::next_number(tx, IDS)?.to_string();
            entries::put_new(tx, &folder, &at.name, at.kind.word(), &asset)?;
            Ok(asset)
        });
        create.await
    }

    async fn alter_asset(&self, at: &AssetRef, changes: &[Alteration]) -> Result<Asset> {
        let (at, changes) = (at.clone(), changes.to_vec());
        let alter = self.shelf.write(at.schema.catalog.id, move |tx| {
            let Found { folder, mut asset } = entries::asset(tx, &at)?;
            changes.into_iter().try_for_each(|change| apply(&mut asset, change))?;
            asset.update_time = Some(time::now());
            tx.delete(&folder, &at.name)?;
            entries::put_new(tx, &folder, &asset.short_name, at.kind.word(), &asset)?;
            Ok(asset)
        });
        alter.await
    }

    async fn drop_asset(&self, at: &AssetRef) -> Result<()> {
        let at = at.clone();
        let delete = self.shelf.write(at.schema.catalog.id, move |tx| {
            let found = entries::asset(tx, &at)?;
            tx.delete_tree(&found.own_folder())?;
            tx.delete(&found.folder, &at.name)
        });
        delete.await
    }

    async fn list_model_versions(&self, model: &AssetRef, page: &PageRequest) -> Result<Page<ModelVersion>> {
        let (model, page) = (model.clone(), page.clone());
        self.shelf.read(model.schema.catalog.id, move |tx| Versions::of(tx, &model)?.list(&page)).await
    }

    async fn get_model_version(&self, model: &AssetRef, version: &str) -> Result<ModelVersion> {
        let (model, version) = (model.clone(), version.to_owned());
        self.shelf.read(model.schema.catalog.id, move |tx| Versions::of(tx, &model)?.get(&version)).await
    }

    async fn create_model_version(&self, model: &AssetRef, version: &ModelVersion) -> Result<ModelVersion> {
        let (model, version) = (model.clone(), version.clone());
        self.shelf.write(model.schema.catalog.id, move |tx| Versions::of(tx, &model)?.create(version)).await
    }

    async fn alter_model_version(
        &self,
        model: &AssetRef,
        version: &str,
        change: &ModelVersionChange,
    ) -> Result<ModelVersion> {
        let (model, version, change) = (model.clone(), version.to_owned(), change.clone());
        let alter = self.shelf.write(model.schema.catalog.id, move |tx| {
            let mut versions = Versions::of(tx, &model)?;
            versions.get(&version).and_then(|found| versions.change(found, change))
        });
        alter.await
    }

    async fn drop_model_version(&self, model: &AssetRef, version: &str) -> Result<()> {
        let (model, version) = (model.clone(), version.to_owned());
        let delete = self.shelf.write(model.schema.catalog.id, move |tx| {
            let mut versions = Versions::of(tx, &model)?;
            versions.get(&version).and_then(|found| versions.delete(&found))
        });
        delete.await
    }
}
