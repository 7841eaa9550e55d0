//! Dropping managed assets, alone or with what holds them. Their files are deleted after the commit.

use tarn_proto::{AssetKind, names::AssetName};
use tarn_store::{Id, Object, ObjectState};

use super::Managed;
use crate::{
    Caller, Error, Result,
    db::Db,
    index::Author,
    namespaces::{Registration, is_owner},
};

impl Db<'_> {
    /// The caller has checked who may. Its row stays, as that of any asset that has left the index does,
    /// and with it its history, grants and tags.
    pub fn drop_managed(&mut self, author: &Author, managed: &Managed) -> Result<()> {
        let id = managed.object.id;
        match managed.name.kind {
            AssetKind::Flow => {
                self.forget_item(id)?;
                self.forget_flow(author, managed)?;
            }
            AssetKind::Artifact => self.purge_artifact_versions(&[id])?,
            _ => {}
        }
        if !managed.asset.storage_location.is_empty() {
            self.discard_folder(&managed.held, &managed.asset.storage_location)?;
        }
        self.release(author, &[id], None, ObjectState::Removed)?;
        self.purge_managed_rows(&[id])?;
        self.purge_favorites(&[id])?;
        self.forget_product(id)?;
        self.disown(&[id])
    }

    fn check_nothing_reads(&mut self, caller: &Caller, table: &Managed) -> Result<()> {
        let readers = self.readers_of(table)?;
        if readers.is_empty() {
            return Ok(());
        }
        let named = self.name_readers(caller, table.object.metalake_id, &readers)?;
        let message =
            format!("table {} is read by {named}; use --force to delete it anyway", table.name.full_name());
        Err(Error::refused("TABLE_IN_USE", message))
    }

    pub fn delete_managed_asset(&mut self, caller: &Caller, name: &AssetName, force: bool) -> Result<()> {
        let managed = self.managed(caller, name, is_owner)?;
        managed.held.check_writable()?;
        if !force && managed.name.kind.family() == AssetKind::Table {
            self.check_nothing_reads(caller, &managed)?;
        }
        self.drop_managed(&Author::person(caller, managed.object.metalake_id), &managed)
    }

    pub(super) fn empty_managed_schema(&mut self, author: &Author, schema: &Object) -> Result<()> {
        let children = self.children(schema.id)?.into_iter().filter(|row| row.state == ObjectState::Active);
        let ids: Vec<Id> = children.map(|row| row.id).collect();
        for id in ids {
            // Each is read in its turn, since a flow takes its virtual tables with it.
            if let Some(managed) = self.managed_by_id(id)? {
                self.drop_managed(author, &managed)?;
            }
        }
        Ok(())
    }

    /// Before a catalog is purged. Without force, it must have no schema, so no data can go unasked.
    pub fn empty_managed_catalog(&mut self, caller: &Caller, held: &Registration, force: bool) -> Result<()> {
        let schemas = self.managed_schemas_of(held.catalog.id)?;
        if !force && !schemas.is_empty() {
            let message = format!(
                "catalog {} still has schemas; enable it and drop them, or use --force, which deletes their data",
                held.catalog.name
            );
            return Err(Error::refused("NOT_EMPTY", message));
        }
        let author = Author::person(caller, held.catalog.metalake_id);
        schemas.iter().try_for_each(|schema| self.empty_managed_schema(&author, schema))
    }
}
