//! Keeping the index in step with what people do through Tarn, and with what live calls find.

use tarn_proto::{
    Asset, Catalog, ChangeType, Schema,
    names::{self, AssetName},
};
use tarn_store::{Definition, Id, MAX_KEYS, NameKey, Object, ObjectState};

use super::{
    Author, CATALOG, Compared, DECLARED, Entry, FullNames, Move, Placement, SCHEMA, blank, name_key,
    native_key,
};
use crate::{Caller, Error, Result, db::Db, namespaces::Registration, record::Record};

/// Who a change is logged under that a live call found, and nobody made through Tarn.
fn finder(held: &Registration) -> Author {
    Author::person(&Caller::trusted("tarn"), held.catalog.metalake_id)
}

/// The state of a row whose object has been seen in its source.
fn seen(state: ObjectState) -> ObjectState {
    if state == ObjectState::Removed { ObjectState::Unindexed } else { state }
}

impl Db<'_> {
    pub fn add_catalog_object(&mut self, catalog: &Record<Catalog>) -> Result<()> {
        let row = blank(
            catalog.metalake_id,
            catalog.id,
            catalog.metalake_id,
            CATALOG,
            NameKey::new(&catalog.name, true),
        );
        let row = self.row_for(Object { name: catalog.name.clone(), ..row })?;
        if catalog.body.provider == names::MANAGED_PROVIDER {
            self.index_managed_catalog(row)
        } else {
            Ok(())
        }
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

    /// The row of a schema that is known only to hold something.
    fn schema_row(&mut self, held: &Registration, path: &[String]) -> Result<Object> {
        let (catalog, name) = (&held.catalog, names::full_name(path));
        self.object(catalog.id)?.ok_or_else(|| Error::not_found("catalog", &catalog.name))?;
        let row = blank(catalog.metalake_id, catalog.id, catalog.id, SCHEMA, name_key(held.provider, &name));
        let row = self.row_for(Object { name, ..row })?;
        if row.state == seen(row.state) {
            return Ok(row);
        }
        let row = Object { state: seen(row.state), ..row };
        self.update_object(&row)?;
        Ok(row)
    }

    /// Ties a row to what has its name now. The definition stays, since the row's history rests on it.
    pub fn note_identity(&mut self, row: Object, kind: i32, native_id: String) -> Result<Object> {
        let kind = if row.state == ObjectState::Active { row.kind } else { kind };
        let row = Object {
            kind,
            native_key: native_key(&native_id),
            native_id,
            state: seen(row.state),
            fingerprint: 0,
            ..row
        };
        self.update_object(&row)?;
        Ok(row)
    }

    /// Until a run has seen it, a row has the definition that a live call last saw, with numbered columns.
    fn note_live(&mut self, held: &Registration, parent_id: Id, entry: Entry) -> Result<Object> {
        let at = Placement {
            provider: held.provider,
            ingestion_id: DECLARED,
            catalog_id: held.catalog.id,
            parent_id,
        };
        let holder = self.holders_of(at, std::slice::from_ref(&entry))?.pop().flatten();
        if let Some(row) = holder.clone().filter(|row| row.observe_time != 0) {
            return self.note_identity(row, entry.kind, entry.native_id);
        }
        let pair = (Entry { is_settled: true, ..entry }, holder);
        let compared = self.compare(&finder(held), at, vec![pair], &mut Vec::new())?.pop();
        let Compared { entry, object, .. } =
            compared.ok_or_else(|| Error::internal("a live object has no row"))?;
        let mut row = Object {
            state: ObjectState::Unindexed,
            observe_time: 0,
            fingerprint: 0,
            location_key: 0,
            ..object
        };
        if row.id == 0 {
            row.id = self.new_ids(1)?;
            self.insert_objects(std::slice::from_ref(&row))?;
        } else {
            self.update_object(&row)?;
            self.delete_definitions(&[row.id])?;
        }
        self.insert_definitions(&[Definition { object_id: row.id, body: entry.body }])?;
        Ok(row)
    }

    pub fn note_live_schema(&mut self, held: &Registration, schema: Schema) -> Result<Object> {
        let catalog_id = self.schema_row(held, &schema.path)?.parent_id;
        self.note_live(held, catalog_id, Entry::of_schema(held.provider, schema))
    }

    pub fn note_live_asset(&mut self, held: &Registration, path: &[String], asset: Asset) -> Result<Object> {
        let schema_id = self.schema_row(held, path)?.id;
        let entry = Entry::of_asset(held.provider, &held.catalog.name, path, asset, |_| Vec::new());
        self.note_live(held, schema_id, entry)
    }

    /// Gives rows the names that their assets turn out to have in this schema. If one has changed since
    /// it was read, someone else was there first, and nothing moves.
    pub fn note_seen_renames(
        &mut self,
        held: &Registration,
        path: &[String],
        renames: Vec<(Object, String)>,
    ) -> Result<()> {
        for (row, _) in &renames {
            if self.object(row.id)?.as_ref() != Some(row) {
                return Ok(());
            }
        }
        let (parent_id, mut moves) = (self.schema_row(held, path)?.id, Vec::new());
        for (row, name) in renames {
            moves.push(Move { id: row.id, parent_id, key: name_key(held.provider, &name), name });
            // So that the next run reads it again, under its new name.
            self.update_object(&Object { state: seen(row.state), fingerprint: 0, ..row })?;
        }
        self.move_objects(&finder(held), moves)
    }

    /// Grants wait for whatever takes a dropped object's name, but its owner has no right to that.
    pub fn disown(&mut self, ids: &[Id]) -> Result<()> {
        for ids in ids.chunks(MAX_KEYS) {
            if !self.ownerships(ids)?.is_empty() {
                self.purge_ownerships(ids)?;
                self.advance_access_epoch()?;
            }
        }
        Ok(())
    }

    pub fn note_created_schema(
        &mut self,
        caller: &Caller,
        held: &Registration,
        schema: Schema,
    ) -> Result<()> {
        let object = Object { created_here: true, ..self.note_live_schema(held, schema)? };
        self.update_object(&object)?;
        let mut former = self.children(object.id)?;
        former.push(object.clone());
        self.disown(&former.iter().map(|row| row.id).collect::<Vec<_>>())?;
        self.own(caller, object.metalake_id, object.id)?;
        self.log_object(&Author::person(caller, object.metalake_id), ChangeType::Added, &object)
    }

    pub fn note_created_asset(
        &mut self,
        caller: &Caller,
        held: &Registration,
        path: &[String],
        asset: Asset,
    ) -> Result<()> {
        let object = self.note_live_asset(held, path, asset)?;
        self.disown(&[object.id])?;
        self.own(caller, object.metalake_id, object.id)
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
        to: &AssetName,
    ) -> Result<()> {
        let Some(object) = self.asset_object(held, name)? else {
            let former = self.asset_object(held, to)?;
            return self.disown(former.map(|row| row.id).as_slice());
        };
        let stays = to.schema == name.schema;
        let parent_id = if stays { object.parent_id } else { self.schema_row(held, &to.schema.path)?.id };
        let (name, key) = (to.name.clone(), name_key(held.provider, &to.name));
        self.move_objects(author, vec![Move { id: object.id, parent_id, name, key }])
    }

    fn log_object(&mut self, author: &Author, change: ChangeType, object: &Object) -> Result<()> {
        let full_name = FullNames::default().of(self, object)?;
        Ok(self.append_changes(vec![author.change(change, object, full_name)])?)
    }
}
