//! What writing an entry would change. Nothing is written here.

use std::collections::{HashMap, HashSet};

use prost::Message;
use tarn_proto::{Asset, AssetKind, ChangeType, Column, Detail, Schema, time};
use tarn_store::{Id, MAX_KEYS, Object, ObjectState};

use super::{Author, DECLARED, Entry, Placement, SCHEMA, blank, family_of, native_key};
use crate::{Result, annotations::Dropped, db::Db};

/// `prefixes` are a provider's `volatile_properties`.
pub(crate) fn is_volatile(key: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|start| key.starts_with(*start))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Added,
    Updated,
    Renamed,
    Replaced,
    Unchanged,
}

impl Outcome {
    /// A rename is logged when the row moves.
    pub fn change(self) -> Option<ChangeType> {
        match self {
            Self::Added => Some(ChangeType::Added),
            Self::Updated => Some(ChangeType::Altered),
            Self::Replaced => Some(ChangeType::Replaced),
            Self::Renamed | Self::Unchanged => None,
        }
    }
}

pub(crate) struct Compared {
    /// Its body has taken over what it must keep of `previous`.
    pub entry: Entry,
    /// The row as it is to be. A new one has id 0.
    pub object: Object,
    pub previous: Option<Vec<u8>>,
    pub outcome: Outcome,
}

/// An asset whose name and native id point at different rows. Only the rest of the run can tell
/// a rename from a rebuild.
pub(crate) struct Doubt {
    pub entry: Entry,
    /// The row that has its name.
    pub holder: Option<Object>,
    /// The rows that have its native id, the likeliest first.
    pub owners: Vec<Object>,
}

fn has_other_id(row: &Object, entry: &Entry) -> bool {
    !row.native_id.is_empty() && !entry.native_id.is_empty() && row.native_id != entry.native_id
}

impl Entry {
    pub const COLUMNS_KEPT: &'static str = "the source gave no columns, so those last read are kept";

    /// Whether it is a table or view that is said to have no columns. A topic can really lose its schema.
    pub fn lacks_columns(&self) -> bool {
        self.column_count == 0
            && matches!(AssetKind::try_from(self.kind), Ok(AssetKind::Table | AssetKind::View))
            && Asset::decode(self.body.as_slice()).is_ok_and(|asset| !asset.columns_omitted)
    }
}

impl Db<'_> {
    /// The names of the entries whose row, by name or else by native id, has columns.
    pub fn stored_with_columns(&mut self, at: Placement, entries: &[Entry]) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entries in entries.chunks(MAX_KEYS) {
            let keys: Vec<i64> = entries.iter().map(|entry| native_key(&entry.native_id)).collect();
            let (holders, owners) = (self.holders_of(at, entries)?, self.owners(at.catalog_id, &keys)?);
            for (entry, holder) in entries.iter().zip(holders) {
                let owner = owners.get(&(family_of(entry.kind), entry.native_id.clone()));
                let Some(row) = holder.as_ref().or(owner.and_then(|rows| rows.first())) else { continue };
                let body = self.bodies(&[row.id])?.remove(&row.id).unwrap_or_default();
                if !Asset::decode(body.as_slice())?.columns.is_empty() {
                    names.push(entry.name.clone());
                }
            }
        }
        Ok(names)
    }

    /// The row, in any state, that has each entry's name.
    pub fn holders_of(&mut self, at: Placement, entries: &[Entry]) -> Result<Vec<Option<Object>>> {
        let folded: Vec<&str> = entries.iter().map(|entry| entry.key.folded.as_str()).collect();
        let named = self.children_named(at.parent_id, &folded)?;
        let mut named: HashMap<_, _> = named.into_iter().map(|row| ((row.family, row.key()), row)).collect();
        Ok(entries.iter().map(|entry| named.remove(&(family_of(entry.kind), entry.key.clone()))).collect())
    }

    /// Compares each entry with its row. Those whose row is in doubt go to `doubts` instead.
    pub fn compare(
        &mut self,
        author: &Author,
        at: Placement,
        pairs: Vec<(Entry, Option<Object>)>,
        doubts: &mut Vec<Doubt>,
    ) -> Result<Vec<Compared>> {
        let is_in_schema = ![author.metalake_id, at.catalog_id].contains(&at.parent_id);
        let may_have_moved = |entry: &Entry, holder: &Option<Object>| {
            is_in_schema
                && !entry.is_settled
                && !entry.native_id.is_empty()
                && holder.as_ref().is_none_or(|holder| holder.native_id != entry.native_id)
        };
        let strangers = pairs.iter().filter(|(entry, holder)| may_have_moved(entry, holder));
        let keys: Vec<i64> = strangers.map(|(entry, _)| native_key(&entry.native_id)).collect();
        let owners = self.owners(at.catalog_id, &keys)?;
        let held: Vec<Id> = pairs.iter().filter_map(|(_, holder)| Some(holder.as_ref()?.id)).collect();
        let mut bodies = self.bodies(&held)?;

        let mut compared = Vec::with_capacity(pairs.len());
        for (entry, holder) in pairs {
            if may_have_moved(&entry, &holder) {
                let owners = owners
                    .get(&(family_of(entry.kind), entry.native_id.clone()))
                    .cloned()
                    .unwrap_or_default();
                let is_taken = |row: &Object| row.state != ObjectState::Removed && has_other_id(row, &entry);
                if !owners.is_empty() || holder.as_ref().is_some_and(is_taken) {
                    doubts.push(Doubt { entry, holder, owners });
                    continue;
                }
            }
            let row = holder.unwrap_or_else(|| {
                blank(author.metalake_id, at.catalog_id, at.parent_id, entry.kind, entry.key.clone())
            });
            let previous = bodies.remove(&row.id);
            compared.push(compare_one(entry, row, previous, at)?);
        }
        Ok(compared)
    }

    /// A catalog's rows by family and native id. An active one goes before a tombstone.
    fn owners(&mut self, catalog_id: Id, keys: &[i64]) -> Result<HashMap<(i32, String), Vec<Object>>> {
        let mut rows = if keys.is_empty() { Vec::new() } else { self.objects_by_native_key(keys)? };
        rows.retain(|row| row.catalog_id == catalog_id);
        rows.sort_by_key(|row| (row.state != ObjectState::Active, row.id));
        let mut owners: HashMap<_, Vec<Object>> = HashMap::new();
        for row in rows {
            owners.entry((row.family, row.native_id.clone())).or_default().push(row);
        }
        Ok(owners)
    }
}

fn compare_one(
    mut entry: Entry,
    mut row: Object,
    previous: Option<Vec<u8>>,
    at: Placement,
) -> Result<Compared> {
    let is_rebuilt = has_other_id(&row, &entry);
    let is_same = match &previous {
        Some(previous) => merge(previous, &mut entry, &mut row, at)?,
        None => false,
    };
    let outcome = match row.state {
        ObjectState::Active if is_rebuilt => Outcome::Replaced,
        ObjectState::Active if is_same => Outcome::Unchanged,
        ObjectState::Active => Outcome::Updated,
        _ => Outcome::Added,
    };
    let object = Object {
        kind: entry.kind,
        name: std::mem::take(&mut entry.name),
        native_key: native_key(&entry.native_id),
        native_id: std::mem::take(&mut entry.native_id),
        location_key: entry.location_key,
        state: ObjectState::Active,
        fingerprint: entry.fingerprint,
        last_column_id: row.last_column_id.max(entry.column_count as i64),
        warning: std::mem::take(&mut entry.warning),
        observe_time: time::now_millis(),
        ..row
    };
    Ok(Compared { entry, object, previous, outcome })
}

/// Carries over what the new body must keep of the old, and returns whether they mean the same.
fn merge(previous: &[u8], entry: &mut Entry, row: &mut Object, at: Placement) -> Result<bool> {
    if previous == entry.body {
        return Ok(true);
    }
    let is_lasting = |key: &String| !is_volatile(key, at.provider.volatile_properties);
    if entry.kind == SCHEMA {
        let lasting = |body: &[u8]| -> Result<Schema> {
            let mut schema = Schema { update_time: None, path: Vec::new(), ..Schema::decode(body)? };
            schema.properties.retain(|key, _| is_lasting(key));
            Ok(schema)
        };
        return Ok(lasting(previous)? == lasting(&entry.body)?);
    }
    let (old, mut new) = (Asset::decode(previous)?, Asset::decode(entry.body.as_slice())?);
    let mut dropped = Dropped::decode(previous)?;
    if at.ingestion_id != DECLARED && !old.columns.is_empty() && entry.lacks_columns() {
        keep_columns(&old, &mut new, entry);
    } else if new.columns_omitted {
        (new.columns, new.columns_omitted) = (old.columns.clone(), old.columns_omitted);
    } else {
        // A rebuilt table numbers its columns anew. Its row may have the new id already, from a live call.
        let by_native_id =
            old.native_id.is_empty() || new.native_id.is_empty() || old.native_id == new.native_id;
        number_columns(&old.columns, &dropped, &mut new.columns, by_native_id, &mut row.last_column_id);
        dropped.follow(&old.columns, &new.columns);
    }
    entry.body = new.encode_to_vec();
    entry.body.extend(dropped.encode_to_vec());
    let lasting = |mut asset: Asset| {
        // A rename has an entry of its own in the log.
        (asset.update_time, asset.short_name) = Default::default();
        asset.properties.retain(|key, _| is_lasting(key));
        if let Some(Detail::Table(table)) = &mut asset.detail
            && let Some(iceberg) = &mut table.iceberg
        {
            (iceberg.metadata_location, iceberg.current_snapshot_id, iceberg.snapshots) = Default::default();
        }
        asset
    };
    Ok(lasting(old) == lasting(new))
}

/// Going from some columns to none is taken for a reply that left them out.
fn keep_columns(old: &Asset, new: &mut Asset, entry: &mut Entry) {
    new.columns.clone_from(&old.columns);
    // Some sources tell the partitioning through the columns.
    if let (Some(Detail::Table(old)), Some(Detail::Table(new))) = (&old.detail, &mut new.detail)
        && new.partitioning.is_empty()
    {
        new.partitioning.clone_from(&old.partitioning);
    }
    if !entry.warning.is_empty() {
        entry.warning.push_str("; ");
    }
    entry.warning.push_str(Entry::COLUMNS_KEPT);
    // So that the next run asks again, even if the listing is the same.
    entry.fingerprint = 0;
}

/// A column keeps its id while it keeps its native id, or else its name. A dropped one gets it back by name.
fn number_columns(
    old: &[Column],
    dropped: &Dropped,
    new: &mut [Column],
    by_native_id: bool,
    last_id: &mut i64,
) {
    let identified = old.iter().filter(|column| by_native_id && !column.native_id.is_empty());
    let mut by_native: HashMap<&str, u32> = identified.map(|it| (it.native_id.as_str(), it.id)).collect();
    let followed: Vec<Option<u32>> = new.iter().map(|it| by_native.remove(it.native_id.as_str())).collect();
    let taken: HashSet<u32> = followed.iter().flatten().copied().collect();
    let left = old.iter().filter(|column| !taken.contains(&column.id));
    let mut by_name: HashMap<&str, u32> =
        dropped.columns.iter().map(|it| (it.name.as_str(), it.id)).collect();
    by_name.extend(left.map(|it| (it.name.as_str(), it.id)));
    for (column, followed) in new.iter_mut().zip(followed) {
        column.id = followed.or_else(|| by_name.remove(column.name.as_str())).unwrap_or_else(|| {
            *last_id += 1;
            *last_id as u32
        });
    }
}
