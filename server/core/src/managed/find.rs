//! From a name or an id to a managed asset.

use std::{collections::HashMap, sync::Arc};

use prost::Message;
use tarn_proto::{
    Asset, AssetKind, Catalog, Metalake, Privilege,
    names::{self, AssetName, CatalogName, GENERAL, SchemaName},
};
use tarn_store::{Id, MAX_KEYS, NameKey, Object, ObjectState};

use super::{Found, Managed, Sealed, Slot, missing};
use crate::{
    Caller, Error, Result,
    access::{NO_ROW, Place, Rights},
    db::Db,
    index::named_asset,
    namespaces::{
        Registration, asset_words, catalog_words, check_by_name, privilege_to_create, schema_words,
    },
    record::check_name,
};

/// What the store has under a name.
struct Lookup {
    rights: Arc<Rights>,
    /// Unset while `General` has yet to be made.
    held: Option<Registration>,
    /// The schema's row and the asset's, if both are there.
    rows: Option<(Object, Object)>,
    /// A dropped asset's grants and denials count, since they wait for its name.
    place: Place,
}

/// A managed schema has one level, and its name is matched in any case.
fn schema_key(path: &[String]) -> NameKey {
    NameKey::new(&names::full_name(path), false)
}

pub(super) fn schema_place(held: Option<&Registration>, path: &[String]) -> Place {
    Place::schema(held.map_or(NO_ROW, |held| held.catalog.id), schema_key(path))
}

fn asset_place(held: Option<&Registration>, name: &AssetName, row: Option<&Object>) -> Place {
    match held {
        Some(held) => held.place_by_name(name, row),
        None => Place::asset(NO_ROW, schema_key(&name.schema.path), name.kind, NO_ROW),
    }
}

impl Lookup {
    fn is_seen(&self) -> bool {
        check_by_name(&self.rights, &self.place, "", Rights::require_sight).is_ok()
    }

    /// What is hidden is denied in the words that a missing name would be, whatever its kind.
    fn check(&self, name: &AssetName, check: impl Fn(&Rights, &Place, &str) -> Result<()>) -> Result<()> {
        let what = asset_words(name);
        let checked = check_by_name(&self.rights, &self.place, &what, &check);
        if checked.is_err() && !self.is_seen() {
            check_by_name(&self.rights, &asset_place(self.held.as_ref(), name, None), &what, &check)?;
        }
        checked
    }

    fn require_creation(&self, name: &AssetName) -> Result<()> {
        let privilege = privilege_to_create(name.kind).filter(|_| AssetKind::MANAGED.contains(&name.kind));
        let privilege = privilege.ok_or_else(|| {
            Error::invalid("name", format!("a managed catalog holds no {}s", name.kind.word()))
        })?;
        let place = schema_place(self.held.as_ref(), &name.schema.path);
        self.rights.require(privilege, &place, &schema_words(&name.schema))
    }
}

impl Db<'_> {
    /// Takes USE_CATALOG. Nothing if it is `General`, and that has yet to be made.
    pub(super) fn usable_managed_catalog(
        &mut self,
        caller: &Caller,
        name: &CatalogName,
    ) -> Result<(Option<Registration>, Arc<Rights>)> {
        let metalake = self.metalake(caller, &name.metalake)?;
        let rights = self.rights(caller, metalake.id)?;
        if name.catalog == GENERAL && self.find::<Catalog>(metalake.id, GENERAL)?.is_none() {
            rights.require(Privilege::UseCatalog, &Place::Catalog(NO_ROW), &catalog_words(GENERAL))?;
            return Ok((None, rights));
        }
        let held = self.usable_catalog(&rights, &name.catalog)?;
        held.check_in_use()?;
        if !held.is_managed() {
            let message = format!(
                "{} has provider {}, and only a catalog with provider {} keeps tables, flows and artifacts",
                catalog_words(&name.catalog),
                held.provider.name,
                names::MANAGED_PROVIDER
            );
            return Err(Error::refused("NOT_MANAGED", message));
        }
        Ok((Some(held), rights))
    }

    /// In any state. Names from SQL and from flows have not been through a resource name's checks.
    fn managed_schema_row(&mut self, held: &Registration, path: &[String]) -> Result<Option<Object>> {
        if path.iter().any(|level| level.contains('\0')) { Ok(None) } else { self.schema_object(held, path) }
    }

    pub(super) fn active_managed_schema(
        &mut self,
        held: &Registration,
        path: &[String],
    ) -> Result<Option<Object>> {
        Ok(self.managed_schema_row(held, path)?.filter(|row| row.state == ObjectState::Active))
    }

    fn look_up_managed(&mut self, caller: &Caller, name: &AssetName) -> Result<Lookup> {
        let (held, rights) = self.usable_managed_catalog(caller, &name.schema.catalog)?;
        let mut rows = None;
        if let Some(held) = held.as_ref().filter(|_| !name.name.contains('\0'))
            && let Some(schema) = self.managed_schema_row(held, &name.schema.path)?
        {
            let row = self.child(schema.id, name.kind.family().into(), &NameKey::new(&name.name, false))?;
            rows = row.map(|row| (schema, row));
        }
        let place = asset_place(held.as_ref(), name, rows.as_ref().map(|(_, row)| row));
        let rows = rows.filter(|(_, row)| row.state == ObjectState::Active);
        Ok(Lookup { rights, held, rows, place })
    }

    fn open_lookup(&mut self, name: &AssetName, lookup: Lookup) -> Result<Managed> {
        let (held, (schema, row)) = lookup.held.zip(lookup.rows).ok_or_else(|| missing(name))?;
        let opened = self.open_managed_rows(&name.schema.catalog.metalake, &held, &schema, vec![row])?;
        opened.into_iter().next().ok_or_else(|| missing(name))
    }

    /// Reads the assets of one schema, in the same order. One that vanished meanwhile is left out.
    pub(super) fn open_managed_rows(
        &mut self,
        metalake: &str,
        held: &Registration,
        schema: &Object,
        objects: Vec<Object>,
    ) -> Result<Vec<Managed>> {
        let home: SchemaName =
            CatalogName::new(metalake, &held.catalog.name).schema(names::parse_full_name(&schema.name)?);
        let (mut definitions, mut sealed) = (HashMap::new(), HashMap::new());
        for some in objects.chunks(MAX_KEYS) {
            let ids: Vec<Id> = some.iter().map(|object| object.id).collect();
            sealed.extend(self.managed_rows(&ids)?.into_iter().map(|row| (row.object_id, row.body)));
            definitions.extend(self.bodies(&ids)?);
        }
        let mut opened = Vec::with_capacity(objects.len());
        for object in objects {
            let (Some(definition), Some(mut body)) =
                (definitions.remove(&object.id), sealed.remove(&object.id))
            else {
                continue;
            };
            let Sealed { state, storage_location } =
                Sealed::decode(self.core.options.master_key.open(object.id, &mut body)?)?;
            let stored = Asset::decode(definition.as_slice())?;
            let asset =
                named_asset(Asset { short_name: object.name.clone(), storage_location, ..stored }, &home);
            opened.push(Managed {
                name: home.asset(asset.kind(), &object.name),
                place: held.asset_place(&home.path, asset.kind(), object.id),
                held: held.clone(),
                object,
                asset,
                state,
            });
        }
        Ok(opened)
    }

    /// `check` comes before it says whether the asset exists. A table's name also finds a virtual table.
    pub fn managed(
        &mut self,
        caller: &Caller,
        name: &AssetName,
        check: impl Fn(&Rights, &Place, &str) -> Result<()>,
    ) -> Result<Managed> {
        let lookup = self.look_up_managed(caller, name)?;
        lookup.check(name, check)?;
        let found = self.open_lookup(name, lookup)?;
        if name.kind == AssetKind::View && found.name.kind != AssetKind::View {
            return Err(missing(name));
        }
        Ok(found)
    }

    /// For a write, so the catalog must be writable. `check` is for what exists, which may be a table
    /// where a virtual one was asked for. A free name takes the privilege to create its kind.
    pub fn managed_or_free(
        &mut self,
        caller: &Caller,
        name: &AssetName,
        check: impl Fn(&Rights, &Place, &str) -> Result<()>,
    ) -> Result<Found> {
        let lookup = self.look_up_managed(caller, name)?;
        if lookup.rows.is_some() {
            if !lookup.is_seen() {
                // Only someone who could have taken the name learns that it is not free.
                lookup.require_creation(name)?;
            }
            lookup.check(name, check)?;
            let found = self.open_lookup(name, lookup)?;
            found.held.check_writable()?;
            return Ok(Found::Existing(found));
        }
        lookup.require_creation(name)?;
        check_name("name", &name.name)?;
        let held = self.managed_or_general(lookup.held, lookup.rights.metalake_id)?;
        held.check_writable()?;
        let schema = self.schema_or_default(&held, &name.schema)?;
        let schema = name.schema.catalog.schema(names::parse_full_name(&schema.name)?);
        Ok(Found::Free(Slot { name: schema.asset(name.kind, &name.name), held }))
    }

    /// Checks nothing, not even that its catalog is in use. Nothing if it has been dropped, or is not managed.
    pub fn managed_by_id(&mut self, id: Id) -> Result<Option<Managed>> {
        let Some(object) = self.object(id)?.filter(|row| row.state == ObjectState::Active) else {
            return Ok(None);
        };
        let (Some(metalake), Some(catalog), Some(schema)) = (
            self.record::<Metalake>(object.metalake_id)?,
            self.record::<Catalog>(object.catalog_id)?,
            self.object(object.parent_id)?,
        ) else {
            return Ok(None);
        };
        let held = self.registration(catalog)?;
        if !held.is_managed() {
            return Ok(None);
        }
        Ok(self.open_managed_rows(&metalake.name, &held, &schema, vec![object])?.pop())
    }
}
