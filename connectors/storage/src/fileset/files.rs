//! What is done to a location's files, on the disk or in a cloud.

use std::{path::Path, sync::Arc};

use tarn_connector::{CatalogRef, Context, Error, HostPolicy, Page, PageRequest, Result};
use tarn_proto::FileEntry;

use super::{disk::Disk, objects::Objects};
use crate::{
    cloud::{Cloud, Services, ignore_missing},
    location::Location,
};

pub struct Files {
    host: Arc<HostPolicy>,
    services: Services,
}

impl Files {
    pub fn new(context: &Context<'_>) -> Result<Self> {
        let services = Services::new(context.settings.clone(), context.host.clone());
        for cloud in Cloud::ALL.into_iter().filter(|cloud| cloud.has_credentials(context.settings)) {
            services.of_cloud(cloud)?;
        }
        Ok(Self { host: context.host.clone(), services })
    }

    /// Nothing, for a location on the disk.
    fn objects(&self, location: &Location) -> Result<Option<Objects>> {
        let Some(bucket) = &location.bucket else { return Ok(None) };
        let service = self.services.of_bucket(bucket)?;
        Ok(Some(Objects { service, bucket: bucket.name.clone(), prefix: location.prefix() }))
    }

    fn disk(&self, catalog: &CatalogRef) -> Disk {
        Disk { host: self.host.clone(), catalog_id: catalog.id }
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        catalog: &CatalogRef,
        location: &Location,
        work: impl FnOnce(&Disk, &Path) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (disk, path) = (self.disk(catalog), location.path());
        let done = tokio::task::spawn_blocking(move || work(&disk, &path)).await;
        done.map_err(|error| Error::from_source(format!("a call to the disk did not finish: {error}")))?
    }

    /// Where the filesets of a catalog with no location go.
    pub fn own_folder(&self, catalog: &CatalogRef) -> Result<Option<Location>> {
        self.disk(catalog).own_folder().map(|path| Location::parse("/")?.with_path(path)).transpose()
    }

    /// The location as it is stored: checked against the host's policy, and with its links followed.
    pub async fn resolve(&self, catalog: &CatalogRef, location: Location) -> Result<Location> {
        if location.bucket.is_some() {
            return Ok(location);
        }
        location.with_path(self.on_disk(catalog, &location, |disk, path| disk.resolve(path)).await?)
    }

    pub async fn probe(&self, catalog: &CatalogRef, location: &Location) -> Result<()> {
        match self.objects(location)? {
            Some(objects) => objects.probe().await,
            None => self.on_disk(catalog, location, |disk, path| disk.resolve(path).map(drop)).await,
        }
    }

    /// Even an empty folder is a sign that something else uses the place.
    pub async fn exists(&self, catalog: &CatalogRef, location: &Location) -> Result<bool> {
        match self.objects(location)? {
            Some(objects) => Ok(!objects.is_empty().await?),
            None => self.on_disk(catalog, location, |_, path| Ok(path.symlink_metadata().is_ok())).await,
        }
    }

    pub async fn is_empty(&self, catalog: &CatalogRef, location: &Location) -> Result<bool> {
        match self.objects(location)? {
            Some(objects) => objects.is_empty().await,
            None => self.on_disk(catalog, location, |disk, path| disk.is_empty(path)).await,
        }
    }

    /// A folder in a bucket comes with its first file.
    pub async fn create(&self, catalog: &CatalogRef, location: &Location) -> Result<()> {
        match location.bucket {
            Some(_) => Ok(()),
            None => self.on_disk(catalog, location, |disk, path| disk.create(path)).await,
        }
    }

    pub async fn list(
        &self,
        catalog: &CatalogRef,
        location: &Location,
        folders: Vec<String>,
        page: PageRequest,
    ) -> Result<Page<FileEntry>> {
        match self.objects(location)? {
            Some(objects) => objects.list(&folders, &page).await,
            None => self.on_disk(catalog, location, move |disk, path| disk.list(path, &folders, &page)).await,
        }
    }

    pub async fn delete(&self, catalog: &CatalogRef, location: &Location) -> Result<()> {
        match self.objects(location)? {
            Some(objects) => ignore_missing(objects.delete().await),
            None => self.on_disk(catalog, location, |disk, path| disk.delete(path)).await,
        }
    }
}
