//! Unregistering a catalog.

use tarn_connector::{Connector, ErrorKind, Guarded, common};
use tarn_proto::{
    ChangeType, DeleteCatalogRequest,
    names::{self, CatalogName},
};

use super::Registration;
use crate::{Caller, Core, Error, Result, db::Db};

impl Db<'_> {
    /// Returns the catalog, and the schemas in it that were created through Tarn.
    fn deletable_catalog(
        &mut self,
        caller: &Caller,
        request: &DeleteCatalogRequest,
    ) -> Result<(Registration, Vec<String>)> {
        let held = self.owned_catalog(caller, &CatalogName::parse(&request.name)?)?;
        held.catalog.check_etag(&request.etag)?;
        if !request.force && held.catalog.body.in_use {
            let message = format!(
                "catalog {0} is in use; disable it with `tarn catalog disable {0}`, or use --force",
                held.catalog.name
            );
            return Err(Error::refused("CATALOG_IN_USE", message));
        }
        let created = self.children(held.catalog.id)?.into_iter().filter(|schema| schema.created_here);
        Ok((held, created.map(|schema| schema.name).collect()))
    }
}

impl Core {
    pub async fn delete_catalog(&self, caller: Caller, request: DeleteCatalogRequest) -> Result<()> {
        let (asker, asked) = (caller.clone(), request.clone());
        let (held, created) = self.read(move |db| db.deletable_catalog(&asker, &asked)).await?;
        if request.force {
            self.delete_managed_data(&held).await?;
        } else {
            self.check_all_gone(&held, &created).await?;
        }
        self.write(move |db| {
            let (held, _) = db.deletable_catalog(&caller, &request)?;
            if held.is_managed() {
                db.empty_managed_catalog(&caller, &held, request.force)?;
            }
            db.core.connectors.forget(held.catalog.id);
            db.purge_catalog(held.catalog.id)?;
            db.log(&caller, &held.catalog, ChangeType::Removed)
        })
        .await
    }

    async fn read_connector_of(&self, held: &Registration) -> Result<tarn_connector::Result<Guarded>> {
        let held = held.clone();
        self.read(move |db| {
            let resolved = db.resolved_settings(&held)?;
            Ok(db.core.connector_of(&held, &resolved))
        })
        .await
    }

    /// A schema that someone has since dropped in the source blocks nothing.
    async fn check_all_gone(&self, held: &Registration, schemas: &[String]) -> Result<()> {
        for schema in schemas {
            let at = held.reference().schema(names::parse_full_name(schema)?);
            let connector = self.read_connector_of(held).await?;
            let found = async { connector?.get_schema(&at).await }.await;
            if !found.is_err_and(|error| error.kind == ErrorKind::NotFound) {
                let name = &held.catalog.name;
                let message = format!(
                    "catalog {name} has schema {schema}, which was created through Tarn; enable the catalog and drop the schema, or use --force"
                );
                return Err(Error::refused("NOT_EMPTY", message));
            }
        }
        Ok(())
    }

    pub(super) async fn delete_managed_data(&self, held: &Registration) -> Result<()> {
        // Settings that no longer work must not keep a catalog that has no data from being deleted.
        // A managed catalog's own folders are discarded in the transaction that deletes it.
        if held.is_managed() || held.provider.setting(common::LOCATION.key).is_none() {
            return Ok(());
        }
        let connector = self.read_connector_of(held).await??;
        Ok(connector.delete_managed_data(&held.reference()).await?)
    }
}
