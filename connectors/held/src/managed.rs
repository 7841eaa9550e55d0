//! The provider of managed catalogs. The server keeps what they hold, so this only checks where data goes.

use std::sync::Arc;

use tarn_connector::{
    Case, CatalogRef, Connector, Context, Error, HostPolicy, Provider, Reach, Result, Settings, async_trait,
    cloud::{location::Location, options},
    common, with_cloud_settings,
};
use tarn_proto::{
    AssetKind::{Artifact, Flow, Table, View},
    Capability::{self, Create, Drop, Rename, SetComment, SetProperties},
    CatalogType,
    names::MANAGED_PROVIDER,
};

/// Each kind is created through its own service.
const EDITS: &[Capability] = &[Drop, Rename, SetComment, SetProperties];

pub static MANAGED: Provider = Provider {
    name: MANAGED_PROVIDER,
    aliases: &[],
    description: "Delta tables, virtual tables, flows and artifacts that Tarn keeps itself.",
    catalog_type: CatalogType::Relational,
    reach: Reach::OneCatalog,
    case: Case::Insensitive,
    nested_schemas: false,
    settings: with_cloud_settings![common::LOCATION, common::VERIFY_SSL, common::CA_CERT],
    schema_capabilities: &[Create, SetProperties, Drop],
    assets: &[(Table, EDITS), (View, EDITS), (Flow, EDITS), (Artifact, EDITS)],
    listings: &[&[Table, View], &[Flow], &[Artifact]],
    volatile_properties: &[],
    endpoint: |_| String::new(),
    connect,
};

struct Storage {
    settings: Settings,
    host: Arc<HostPolicy>,
}

fn connect(context: &Context<'_>) -> Result<Arc<dyn Connector>> {
    if let Some(location) = context.settings.get(&common::LOCATION) {
        usable_location(location, context.host)?;
    }
    Ok(Arc::new(Storage { settings: context.settings.clone(), host: context.host.clone() }))
}

fn usable_location(text: &str, host: &HostPolicy) -> Result<Location> {
    let unusable = |error: Error| Error::config(format!("`location` cannot be used: {error}"));
    let location = Location::parse(text).map_err(unusable)?;
    if location.bucket.is_some() {
        return Ok(location);
    }
    let real = host.check_path(&location.path()).map_err(unusable)?;
    // It could lie inside another catalog's table, and would be deleted with that.
    if host.managed_dir().is_some_and(|managed| real.starts_with(managed)) {
        return Err(Error::config(
            "`location` is in the server's own managed folder; leave it unset to use that",
        ));
    }
    if real.exists() && !real.is_dir() {
        return Err(Error::config(format!("`location` cannot be used: {text} is not a folder")));
    }
    Ok(location)
}

#[async_trait]
impl Connector for Storage {
    /// Only a worker contacts a bucket.
    async fn test(&self, catalog: Option<&CatalogRef>) -> Result<()> {
        let Some(catalog) = catalog.filter(|catalog| !catalog.location.is_empty()) else { return Ok(()) };
        match usable_location(&catalog.location, &self.host)?.bucket {
            Some(bucket) => options::for_bucket(&bucket, &self.settings, &self.host).map(drop),
            None => Ok(()),
        }
    }
}
