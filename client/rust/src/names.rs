//! From the names that people type to resource names in the client's metalake.

use tarn_proto::{
    AssetKind, ObjectReference, ResolveNameRequest,
    names::{self, AssetName, CatalogName, Collection, SchemaName},
};

use crate::{Client, Error, Result};

fn parts(dotted: &str, at_least: usize, shape: &str) -> Result<Vec<String>> {
    let parts = names::parse_full_name(dotted).map_err(|error| Error::invalid(error.to_string()))?;
    if parts.len() < at_least {
        return Err(Error::invalid(format!("{dotted:?} has too few parts: expected {shape}")));
    }
    Ok(parts)
}

impl Client {
    /// Asks the index what a typed name stands for. `kind` may be left unspecified.
    pub async fn resolve(&self, full_name: &str, kind: AssetKind) -> Result<ObjectReference> {
        let request = ResolveNameRequest {
            parent: self.metalake_name(),
            full_name: full_name.into(),
            kind: kind.into(),
        };
        Ok(self.index().resolve_name(request).await?.into_inner())
    }

    pub fn metalake_name(&self) -> String {
        names::metalake(self.metalake())
    }

    pub fn connection_name(&self, connection: &str) -> String {
        Collection::Connections.name(self.metalake(), connection)
    }

    pub fn catalog_name(&self, catalog: &str) -> String {
        Collection::Catalogs.name(self.metalake(), catalog)
    }

    pub fn ingestion_name(&self, ingestion: &str) -> String {
        Collection::Ingestions.name(self.metalake(), ingestion)
    }

    /// Takes a run's id, or its whole resource name.
    pub fn run_name(&self, run: &str) -> String {
        match Collection::Runs.parse(run) {
            Ok(_) => run.to_owned(),
            Err(_) => Collection::Runs.name(self.metalake(), run),
        }
    }

    pub fn provider_name(&self, provider: &str) -> String {
        format!("providers/{}", names::escape(provider))
    }

    /// Reads `catalog.schema`. Further parts are levels of the schema.
    pub fn schema_name(&self, dotted: &str) -> Result<SchemaName> {
        Ok(self.schema_of(parts(dotted, 2, "CATALOG.SCHEMA")?))
    }

    /// Reads `catalog.schema.object`.
    pub fn asset_name(&self, kind: AssetKind, dotted: &str) -> Result<AssetName> {
        let mut parts = parts(dotted, 3, "CATALOG.SCHEMA.NAME")?;
        let name = parts.pop().unwrap_or_default();
        Ok(self.schema_of(parts).asset(kind, name))
    }

    fn schema_of(&self, parts: Vec<String>) -> SchemaName {
        let mut parts = parts.into_iter();
        let catalog = CatalogName::new(self.metalake(), parts.next().unwrap_or_default());
        catalog.schema(parts.collect())
    }
}
