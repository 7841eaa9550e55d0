//! Creating, changing and dropping a managed catalog's schemas.

use tarn_proto::{
    AssetKind, Privilege, Schema, UpdateSchemaRequest,
    names::{CatalogName, SchemaName},
    time,
};
use tarn_store::{Object, ObjectState, Position};

use super::save::check_description;
use crate::{
    Caller, Error, Result,
    access::{NO_ROW, Place},
    db::Db,
    index::{Author, Entry, kind_numbers},
    namespaces::{Registration, catalog_words, edited_properties, schema_words},
    record::check_name,
};

fn check_new(schema: &Schema) -> Result<()> {
    let [name] = schema.path.as_slice() else {
        return Err(Error::invalid("schema.path", "a schema of a managed catalog has a name of one part"));
    };
    check_name("schema.path", name)?;
    if !schema.storage_location.is_empty() {
        let problem = "a managed schema has no location of its own; data goes under the catalog's `location`";
        return Err(Error::invalid("schema.storage_location", problem));
    }
    Ok(())
}

impl Db<'_> {
    fn write_managed_schema(
        &mut self,
        author: &Author,
        held: &Registration,
        schema: Schema,
    ) -> Result<Object> {
        check_description(&schema.comment, &schema.properties)?;
        let Schema { path, comment, properties, create_time, .. } = schema;
        let update_time = Some(time::now());
        let create_time = create_time.or(update_time);
        let schema = Schema { path, comment, properties, create_time, update_time, ..Schema::default() };
        let id =
            self.put_managed_entry(author, held, held.catalog.id, Entry::of_schema(held.provider, schema))?;
        self.object(id)?.ok_or_else(|| Error::internal("a managed schema has no row"))
    }

    /// The author owns it.
    pub(super) fn add_managed_schema(
        &mut self,
        author: &Author,
        held: &Registration,
        schema: Schema,
    ) -> Result<Object> {
        let row = self.write_managed_schema(author, held, Schema { create_time: None, ..schema })?;
        self.disown(&[row.id])?;
        self.own(&author.caller, row.metalake_id, row.id)?;
        Ok(row)
    }

    pub fn create_managed_schema(
        &mut self,
        caller: &Caller,
        catalog: &CatalogName,
        schema: Schema,
    ) -> Result<Schema> {
        let (held, rights) = self.usable_managed_catalog(caller, catalog)?;
        let place = Place::Catalog(held.as_ref().map_or(NO_ROW, |held| held.catalog.id));
        rights.require(Privilege::CreateSchema, &place, &catalog_words(&catalog.catalog))?;
        let held = self.managed_or_general(held, rights.metalake_id)?;
        held.check_writable()?;
        check_new(&schema)?;
        let name = catalog.schema(schema.path.clone());
        if self.active_managed_schema(&held, &name.path)?.is_some() {
            let message = format!("{} already exists", schema_words(&name));
            return Err(Error::taken(message));
        }
        let row = self.add_managed_schema(&Author::person(caller, rights.metalake_id), &held, schema)?;
        self.load_schema(catalog, row)
    }

    /// A schema that the caller may alter or drop.
    fn owned_managed_schema(&mut self, caller: &Caller, name: &SchemaName) -> Result<(Registration, Object)> {
        let (held, rights) = self.usable_managed_catalog(caller, &name.catalog)?;
        let held = held.ok_or_else(|| Error::not_found("catalog", &name.catalog.catalog))?;
        rights.require_owner(&held.schema_place(&name.path), &schema_words(name))?;
        held.check_writable()?;
        let row = self.active_managed_schema(&held, &name.path)?;
        Ok((held, row.ok_or_else(|| Error::not_found("schema", &name.full_name()))?))
    }

    pub fn update_managed_schema(
        &mut self,
        caller: &Caller,
        name: &SchemaName,
        request: UpdateSchemaRequest,
    ) -> Result<Schema> {
        let (held, row) = self.owned_managed_schema(caller, name)?;
        let current = self.load_schema(&name.catalog, row)?;
        let properties = edited_properties(&current, request)?;
        if properties == current.properties {
            return Ok(current);
        }
        let author = Author::person(caller, held.catalog.metalake_id);
        let row = self.write_managed_schema(&author, &held, Schema { properties, ..current })?;
        self.load_schema(&name.catalog, row)
    }

    pub fn delete_managed_schema(&mut self, caller: &Caller, name: &SchemaName, cascade: bool) -> Result<()> {
        let (_, row) = self.owned_managed_schema(caller, name)?;
        let kinds = kind_numbers(&AssetKind::MANAGED);
        if !cascade && !self.active_children(row.id, &kinds, &Position::default(), 1)?.is_empty() {
            let message = format!(
                "{} is not empty; cascade drops all that it holds, with its data",
                schema_words(name)
            );
            return Err(Error::refused("NOT_EMPTY", message));
        }
        let author = Author::person(caller, row.metalake_id);
        self.empty_managed_schema(&author, &row)?;
        self.release(&author, &[row.id], None, ObjectState::Removed)?;
        self.disown(&[row.id])
    }
}
