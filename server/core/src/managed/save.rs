//! Creating, changing and renaming a managed asset. The callers have checked who may.

use prost::Message;
use tarn_proto::{Asset, AssetKind, ChangeType, Properties, names::AssetName, time};
use tarn_store::{Id, Object, ObjectState, managed::ManagedRow};

use super::{Managed, Sealed, Slot, missing, taken};
use crate::{
    Error, Result,
    db::Db,
    index::{Author, Entry, Move, name_key},
    namespaces::Registration,
    record::check_name,
};

const LARGEST_DESCRIPTION: usize = 1 << 20;

pub(super) fn check_description(comment: &str, properties: &Properties) -> Result<()> {
    let bytes: usize = properties.iter().map(|(key, value)| key.len() + value.len()).sum();
    if comment.len() + bytes <= LARGEST_DESCRIPTION {
        return Ok(());
    }
    let problem = format!("a comment and properties may together hold {} MiB", LARGEST_DESCRIPTION >> 20);
    Err(Error::invalid("comment", problem))
}

/// Without what is worked out when it is stored or read.
fn definition_of(asset: Asset, name: &AssetName) -> Asset {
    let is_of_family = asset.kind().family() == name.kind.family();
    Asset {
        kind: if is_of_family { asset.kind } else { name.kind.into() },
        short_name: name.name.clone(),
        name: String::new(),
        full_name: String::new(),
        catalog: String::new(),
        schema_path: Vec::new(),
        warnings: Vec::new(),
        index: None,
        ..asset
    }
}

impl Db<'_> {
    fn active_managed_row(&mut self, held: &Registration, name: &AssetName) -> Result<Option<Object>> {
        Ok(self.asset_object(held, name)?.filter(|row| row.state == ObjectState::Active))
    }

    /// As it is stored now. One that was dropped is gone, even if another has its name and id since.
    pub(super) fn stored_managed(&mut self, managed: &Managed) -> Result<Option<Managed>> {
        let stored = self.managed_by_id(managed.object.id)?;
        Ok(stored.filter(|stored| stored.asset.create_time == managed.asset.create_time))
    }

    fn write_managed(
        &mut self,
        author: &Author,
        at: &Slot,
        schema_id: Id,
        asset: Asset,
        state: Vec<u8>,
    ) -> Result<Id> {
        check_description(&asset.comment, &asset.properties)?;
        let (held, kind) = (&at.held, asset.kind);
        let sealed = Sealed { state, storage_location: asset.storage_location.clone() };
        let entry =
            Entry::of_asset(held.provider, &held.catalog.name, &at.name.schema.path, asset, |_| Vec::new());
        let object_id = self.put_managed_entry(author, held, schema_id, entry)?;
        let body = self.core.options.master_key.seal(object_id, sealed.encode_to_vec())?;
        self.put_managed_row(&ManagedRow { object_id, metalake_id: held.catalog.metalake_id, kind, body })?;
        Ok(object_id)
    }

    /// The author owns it. A dropped asset of that name gives it its id, grants and tags.
    pub fn create_managed(
        &mut self,
        author: &Author,
        slot: Slot,
        asset: Asset,
        state: Vec<u8>,
    ) -> Result<Managed> {
        let Slot { held, name } = &slot;
        let schema = self.active_managed_schema(held, &name.schema.path)?;
        let schema = schema.ok_or_else(|| Error::not_found("schema", &name.schema.full_name()))?;
        if self.active_managed_row(held, name)?.is_some() {
            return Err(taken(name));
        }
        let now = Some(time::now());
        let asset = Asset { create_time: now, update_time: now, ..definition_of(asset, name) };
        let id = self.write_managed(author, &slot, schema.id, asset, state)?;
        self.disown(&[id])?;
        self.own(&author.caller, held.catalog.metalake_id, id)?;
        self.note_product(author, id, true)?;
        self.link_flows_to_new(held.catalog.metalake_id, id, name.kind)?;
        if name.kind.family() == AssetKind::Table {
            self.resolve_virtual_tables(held.catalog.metalake_id)?;
        }
        self.managed_by_id(id)?.ok_or_else(|| missing(name))
    }

    /// Saves the asset and the state, but not the name. Only a changed definition is logged.
    pub fn save_managed(&mut self, author: &Author, changed: &Managed) -> Result<()> {
        let stored = self.stored_managed(changed)?.ok_or_else(|| missing(&changed.name))?;
        let Managed { object, name, held, asset: old, state, .. } = stored;
        let new = Asset { update_time: old.update_time, ..definition_of(changed.asset.clone(), &name) };
        if state == changed.state && new == definition_of(old, &name) {
            return Ok(());
        }
        let is_virtual = new.kind() == AssetKind::View;
        let new = Asset { update_time: Some(time::now()), ..new };
        self.write_managed(author, &Slot { held, name }, object.parent_id, new, changed.state.clone())?;
        if is_virtual { self.resolve_virtual_tables(object.metalake_id) } else { Ok(()) }
    }

    /// Within its schema. No file moves.
    pub fn rename_managed(&mut self, author: &Author, managed: &mut Managed, new_name: &str) -> Result<()> {
        managed.held.check_writable()?;
        check_name("new_name", new_name)?;
        if new_name == managed.name.name {
            return Ok(());
        }
        let (id, parent_id) = (managed.object.id, managed.object.parent_id);
        let name = managed.name.schema.asset(managed.name.kind, new_name);
        if self.active_managed_row(&managed.held, &name)?.is_some_and(|other| other.id != id) {
            return Err(taken(&name));
        }
        let key = name_key(managed.held.provider, new_name);
        self.move_objects(author, vec![Move { id, parent_id, name: new_name.into(), key }])?;
        if name.kind.family() == AssetKind::Table {
            // SQL goes by name, so it no longer reads this table under the old one.
            self.unresolve_edges_to(&[id])?;
            self.resolve_virtual_tables(managed.object.metalake_id)?;
            self.link_flows_to_renamed(managed.object.metalake_id, id)?;
        }
        managed.object = self.object(id)?.ok_or_else(|| missing(&name))?;
        managed.asset.name = name.to_string();
        managed.asset.full_name = name.full_name();
        managed.asset.short_name = new_name.into();
        managed.name = name;
        Ok(())
    }

    /// Logs that a table or an artifact has a new version.
    pub fn log_written(&mut self, author: &Author, managed: &Managed) -> Result<()> {
        self.note_product(author, managed.object.id, false)?;
        let change = author.change(ChangeType::Written, &managed.object, managed.name.full_name());
        Ok(self.append_changes(vec![change])?)
    }
}
