use std::sync::Arc;

use tarn_connector::{
    AssetRef, CatalogRef, Connector, Context, Error, ErrorKind, Listing, Page, PageRequest, PropertyChanges,
    Result, SchemaRef, Shelf, async_trait, common,
};
use tarn_held::Held;
use tarn_proto::{Alteration, Asset, AssetKind, Detail, FileEntry, Fileset, Schema};

use super::{
    claims::{self, Claim},
    files::Files,
    gravitino::{parse_given, refuse_named_location},
};
use crate::{
    cloud::ignore_missing,
    location::{Location, split_path},
    settings::refuse_unsupported,
};

/// The property in which Gravitino keeps a schema's location.
const LOCATION: &str = "location";
const FILESETS: Listing = Listing { kinds: &[AssetKind::Fileset], with_columns: false };
const MOST_FOLDERS_TRIED: usize = 100;

struct Filesets {
    shelf: Arc<dyn Shelf>,
    held: Held,
    files: Files,
}

pub fn connect(context: &Context<'_>) -> Result<Arc<dyn Connector>> {
    refuse_unsupported(context.settings)?;
    for (key, _) in context.settings.iter() {
        refuse_named_location(key).map_err(|error| Error::config(error.message))?;
    }
    catalog_location(context.settings.text(&common::LOCATION))?;
    let shelf = context.shelf.clone();
    Ok(Arc::new(Filesets { held: Held::new(shelf.clone()), shelf, files: Files::new(context)? }))
}

fn catalog_location(text: &str) -> Result<Option<Location>> {
    if text.is_empty() {
        return Ok(None);
    }
    parse_given(text).map(Some).map_err(|error| Error::config(format!("`location` is not usable: {error}")))
}

impl Filesets {
    /// Checks the folder that a new fileset asks for.
    async fn claim_given(&self, catalog: &CatalogRef, text: &str, is_external: bool) -> Result<Claim> {
        let claim = Claim { location: self.files.resolve(catalog, parse_given(text)?).await?, is_external };
        let checked = claim.clone();
        self.shelf.read(catalog.id, move |tx| checked.check(tx)).await?;
        // Otherwise the right to create a fileset would be the right to delete any folder.
        if !is_external && (claim.location.is_top() || !self.files.is_empty(catalog, &claim.location).await?)
        {
            return Err(Error::invalid(format!(
                "{} is not an empty folder. A managed fileset starts empty, because dropping it deletes \
                 its files; make it external to keep what is there",
                claim.location
            )));
        }
        Ok(claim)
    }

    /// Finds a folder for a managed fileset. Its name may be taken, since a renamed fileset keeps its folder.
    async fn claim_free(&self, at: &AssetRef, schema: &Schema) -> Result<Claim> {
        let catalog = &at.schema.catalog;
        let parent = self.files.resolve(catalog, self.schema_folder(&at.schema, schema)?).await?;
        for attempt in 1..=MOST_FOLDERS_TRIED {
            let name = if attempt == 1 { at.name.clone() } else { format!("{}-{attempt}", at.name) };
            let claim = Claim { location: parent.child(&name)?, is_external: false };
            let checked = claim.clone();
            let is_unclaimed = self.shelf.read(catalog.id, move |tx| {
                if claims::holds_a_fileset(tx, &checked.location)? {
                    return Ok(false);
                }
                checked.check(tx).map(|()| true)
            });
            if is_unclaimed.await? && !self.files.exists(catalog, &claim.location).await? {
                return Ok(claim);
            }
        }
        Err(Error::invalid(format!(
            "{parent} has no free folder named after {}; give a storage location",
            at.name
        )))
    }

    fn schema_folder(&self, at: &SchemaRef, schema: &Schema) -> Result<Location> {
        if !schema.storage_location.is_empty() {
            return Location::parse(&schema.storage_location);
        }
        let top = match catalog_location(&at.catalog.location)? {
            Some(location) => Some(location),
            None => self.files.own_folder(&at.catalog)?,
        };
        top.ok_or_else(|| Error::invalid("the fileset, its schema or its catalog needs a location"))?
            .child(at.name())
    }
}

#[async_trait]
impl Connector for Filesets {
    async fn test(&self, catalog: Option<&CatalogRef>) -> Result<()> {
        self.held.test(catalog).await?;
        let Some(catalog) = catalog else { return Ok(()) };
        match catalog_location(&catalog.location)? {
            Some(location) => self.files.probe(catalog, &location).await,
            None => Ok(()),
        }
    }

    async fn list_schemas(&self, catalog: &CatalogRef, page: &PageRequest) -> Result<Page<Schema>> {
        self.held.list_schemas(catalog, page).await
    }

    async fn get_schema(&self, at: &SchemaRef) -> Result<Schema> {
        self.held.get_schema(at).await
    }

    async fn create_schema(&self, at: &SchemaRef, schema: &Schema) -> Result<Schema> {
        schema.properties.keys().try_for_each(|key| refuse_named_location(key))?;
        let mut schema = schema.clone();
        let given = match schema.properties.get(LOCATION) {
            Some(property) if schema.storage_location.is_empty() => property,
            Some(property) if *property != schema.storage_location => {
                return Err(Error::invalid(
                    "the schema's storage location and its `location` property differ",
                ));
            }
            _ => &schema.storage_location,
        };
        if !given.is_empty() {
            let location = parse_given(given)?;
            schema.storage_location = self.files.resolve(&at.catalog, location).await?.to_string();
        }
        self.held.create_schema(at, &schema).await
    }

    async fn update_schema(&self, at: &SchemaRef, changes: &PropertyChanges) -> Result<Schema> {
        changes.set.keys().try_for_each(|key| refuse_named_location(key))?;
        let before = self.held.get_schema(at).await?.properties;
        let mut after = before.clone();
        changes.apply(&mut after);
        if before.get(LOCATION) != after.get(LOCATION) {
            return Err(Error::invalid("a schema's `location` is fixed when it is created"));
        }
        self.held.update_schema(at, changes).await
    }

    async fn drop_schema(&self, at: &SchemaRef, cascade: bool) -> Result<()> {
        // The store never cascades: it would forget a fileset made meanwhile, and leave its files.
        loop {
            match self.held.drop_schema(at, false).await {
                Err(error) if cascade && error.kind == ErrorKind::NotEmpty => {}
                outcome => return outcome,
            }
            let page = self.held.list_assets(at, FILESETS, &PageRequest::first(100)).await?;
            for fileset in page.items {
                ignore_missing(self.drop_asset(&at.asset(AssetKind::Fileset, fileset.short_name)).await)?;
            }
        }
    }

    async fn list_assets(&self, at: &SchemaRef, listing: Listing, page: &PageRequest) -> Result<Page<Asset>> {
        self.held.list_assets(at, listing, page).await
    }

    async fn get_asset(&self, at: &AssetRef) -> Result<Asset> {
        self.held.get_asset(at).await
    }

    async fn create_asset(&self, at: &AssetRef, asset: &Asset) -> Result<Asset> {
        asset.properties.keys().try_for_each(|key| refuse_named_location(key))?;
        let schema = self.held.get_schema(&at.schema).await?;
        // The store says this too, but only after a folder was made.
        match self.held.get_asset(at).await {
            Ok(_) => {
                return Err(Error::new(
                    ErrorKind::AlreadyExists,
                    format!("fileset {} already exists", at.name),
                ));
            }
            Err(error) => ignore_missing(Err(error))?,
        }
        let external = claims::is_external(asset);
        let claim = match asset.storage_location.as_str() {
            "" if external => return Err(Error::invalid("an external fileset needs a storage location")),
            "" => self.claim_free(at, &schema).await?,
            given => self.claim_given(&at.schema.catalog, given, external).await?,
        };
        if !external {
            self.files.create(&at.schema.catalog, &claim.location).await?;
        }
        let asset = Asset {
            storage_location: claim.location.to_string(),
            detail: Some(Detail::Fileset(Fileset { external })),
            ..asset.clone()
        };
        let held = claim.taking(&self.shelf);
        held.create_asset(at, &asset).await
    }

    async fn alter_asset(&self, at: &AssetRef, changes: &[Alteration]) -> Result<Asset> {
        for change in changes {
            if let Alteration::SetProperty(property) = change {
                refuse_named_location(&property.key)?;
            }
        }
        self.held.alter_asset(at, changes).await
    }

    async fn drop_asset(&self, at: &AssetRef) -> Result<()> {
        let claim = Claim::of(&self.held.get_asset(at).await?)?;
        // Files first: a drop that fails halfway leaves the fileset, and can be repeated.
        if !claim.is_external {
            self.files.delete(&at.schema.catalog, &claim.location).await?;
        }
        let held = claim.releasing(&self.shelf);
        held.drop_asset(at).await
    }

    async fn list_files(&self, at: &AssetRef, path: &str, page: &PageRequest) -> Result<Page<FileEntry>> {
        let folders = split_path(path)?;
        let location = Location::parse(&self.held.get_asset(at).await?.storage_location)?;
        self.files.list(&at.schema.catalog, &location, folders, page.clone()).await
    }

    async fn delete_managed_data(&self, catalog: &CatalogRef) -> Result<()> {
        let mut after = String::new();
        loop {
            let keys = self.shelf.read(catalog.id, move |tx| claims::managed_after(tx, &after)).await?;
            let Some(last) = keys.last() else { break };
            after = last.clone();
            for key in &keys {
                self.files.delete(catalog, &Location::parse(key.trim_end_matches('/'))?).await?;
            }
        }
        match self.files.own_folder(catalog)? {
            Some(folder) => self.files.delete(catalog, &folder).await,
            None => Ok(()),
        }
    }
}
