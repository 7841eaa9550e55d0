//! Keeping the index in step with what people do through Tarn.

use tarn_proto::{
    Catalog, ChangeType,
    names::{self, AssetName},
};
use tarn_store::{Id, NameKey, Object, ObjectState};

use super::{Author, CATALOG, FullNames, Move, SCHEMA, blank, name_key};
use crate::{Caller, Result, db::Db, namespaces::Registration, record::Record};

impl Db<'_> {
    pub fn add_catalog_object(&mut self, catalog: &Record<Catalog>) -> Result<()> {
        let row = blank(
            catalog.metalake_id,
            catalog.id,
            catalog.metalake_id,
            CATALOG,
            NameKey::new(&catalog.name, true),
        );
        self.row_for(Object { name: catalog.name.clone(), ..row }).map(drop)
    }

    pub fn rename_catalog_object(&mut self, catalog: &Record<Catalog>) -> Result<()> {
        let Some(object) = self.object(catalog.id)? else { return Ok(()) };
        let (name, key) = (catalog.name.clone(), NameKey::new(&catalog.name, true));
        self.update_object(&Object { name, name_key: key.folded, case_key: key.case, ..object })?;
        self.refresh_search_of_catalog(catalog.id)
    }

    /// In any state, here and below.
    pub fn schema_object(&mut self, held: &Registration, path: &[String]) -> Result<Option<Object>> {
        Ok(self.child(held.catalog.id, SCHEMA, &name_key(held.provider, &names::full_name(path)))?)
    }

    pub fn asset_object(&mut self, held: &Registration, name: &AssetName) -> Result<Option<Object>> {
        let Some(schema) = self.schema_object(held, &name.schema.path)? else { return Ok(None) };
        Ok(self.child(schema.id, name.kind.family().into(), &name_key(held.provider, &name.name))?)
    }

    pub fn note_created_schema(
        &mut self,
        caller: &Caller,
        held: &Registration,
        path: &[String],
    ) -> Result<()> {
        let (catalog, name) = (&held.catalog, names::full_name(path));
        if self.object(catalog.id)?.is_none() {
            return Ok(());
        }
        let row = blank(catalog.metalake_id, catalog.id, catalog.id, SCHEMA, name_key(held.provider, &name));
        let mut object = self.row_for(Object { name, ..row })?;
        object.created_here = true;
        if object.state == ObjectState::Removed {
            object.state = ObjectState::Unindexed;
        }
        self.update_object(&object)?;
        self.log_object(&Author::person(caller, catalog.metalake_id), ChangeType::Added, &object)
    }

    pub fn note_dropped_schema(
        &mut self,
        author: &Author,
        held: &Registration,
        path: &[String],
    ) -> Result<()> {
        let Some(schema) = self.schema_object(held, path)? else { return Ok(()) };
        if schema.state == ObjectState::Unindexed {
            self.log_object(author, ChangeType::Removed, &schema)?;
        }
        let below = format!("{}.", schema.name);
        let nested =
            self.children(held.catalog.id)?.into_iter().filter(|other| other.name.starts_with(&below));
        let ids: Vec<Id> = nested.map(|other| other.id).chain([schema.id]).collect();
        self.release(author, &ids, None, ObjectState::Removed).map(drop)
    }

    pub fn note_dropped_asset(
        &mut self,
        author: &Author,
        held: &Registration,
        name: &AssetName,
    ) -> Result<()> {
        let Some(object) = self.asset_object(held, name)? else { return Ok(()) };
        self.release(author, &[object.id], None, ObjectState::Removed).map(drop)
    }

    pub fn note_renamed_asset(
        &mut self,
        author: &Author,
        held: &Registration,
        name: &AssetName,
        new_name: &str,
    ) -> Result<()> {
        let Some(object) = self.asset_object(held, name)? else { return Ok(()) };
        let (name, key) = (new_name.into(), name_key(held.provider, new_name));
        self.move_objects(author, vec![Move { id: object.id, parent_id: object.parent_id, name, key }])
    }

    fn log_object(&mut self, author: &Author, change: ChangeType, object: &Object) -> Result<()> {
        let full_name = FullNames::default().of(self, object)?;
        Ok(self.append_changes(vec![author.change(change, object, full_name)])?)
    }
}
