//! Writing what a run found.

use std::collections::HashMap;

use prost::Message;
use tarn_connector::Provider;
use tarn_proto::{Asset, ChangeType, Column, Detail, Schema, time};
use tarn_store::{
    ChangeRow, Claim, Definition, EdgeRow, Id, MAX_KEYS, NameKey, Object, ObjectState, UNRESOLVED,
};

use super::{Author, BUCKET, CATALOG, FullNames, SCHEMA, family_of, references::Reference};
use crate::{Result, db::Db};

/// A catalog, bucket, schema or asset, ready to be written.
#[derive(Default)]
pub(crate) struct Entry {
    pub kind: i32,
    pub name: String,
    pub key: NameKey,
    pub native_id: String,
    pub fingerprint: i64,
    pub warning: String,
    /// A `Schema`, or an `Asset` whose columns are numbered from 1.
    pub body: Vec<u8>,
    pub column_count: usize,
    /// An `IndexEntry` with the tags and links.
    pub marks: Vec<u8>,
    pub stamp: i64,
    pub references: Vec<Reference>,
}

/// Where entries go, and who found them.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub provider: &'static Provider,
    pub ingestion_id: Id,
    pub catalog_id: Id,
    pub parent_id: Id,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Added,
    Updated,
    Unchanged,
}

/// Rows that are inserted together.
#[derive(Default)]
struct Rows {
    objects: Vec<Object>,
    rewritten: Vec<Id>,
    definitions: Vec<Definition>,
    claims: Vec<Claim>,
    edges: Vec<EdgeRow>,
    changes: Vec<ChangeRow>,
}

impl Db<'_> {
    /// The entries must differ in name or family. Returns each one's id, in order.
    pub fn put_entries(
        &mut self,
        author: &Author,
        at: Placement,
        entries: Vec<Entry>,
    ) -> Result<Vec<(Id, Outcome)>> {
        let mut entries = entries.into_iter().peekable();
        let mut outcomes = Vec::new();
        while entries.peek().is_some() {
            outcomes.extend(self.put_chunk(author, at, entries.by_ref().take(MAX_KEYS).collect())?);
        }
        Ok(outcomes)
    }

    fn put_chunk(
        &mut self,
        author: &Author,
        at: Placement,
        entries: Vec<Entry>,
    ) -> Result<Vec<(Id, Outcome)>> {
        let folded: Vec<&str> = entries.iter().map(|entry| entry.key.folded.as_str()).collect();
        let held = self.children_named(at.parent_id, &folded)?;
        let held_ids: Vec<Id> = held.iter().map(|object| object.id).collect();
        let mut bodies = self.bodies(&held_ids)?;
        let mut held: HashMap<_, _> =
            held.into_iter().map(|object| ((object.family, object.key()), object)).collect();
        let held: Vec<_> =
            entries.iter().map(|entry| held.remove(&(family_of(entry.kind), entry.key.clone()))).collect();
        let mut next_id = self.new_ids(held.iter().filter(|object| object.is_none()).count())?;

        let (mut rows, mut outcomes) = (Rows::default(), Vec::with_capacity(entries.len()));
        let (mut names, mut buckets) = (FullNames::default(), HashMap::new());
        for (mut entry, before) in entries.into_iter().zip(held) {
            let mut object = before.clone().unwrap_or_else(|| {
                next_id += 1;
                Object {
                    id: next_id - 1,
                    ..blank(author.metalake_id, at.catalog_id, at.parent_id, entry.kind, entry.key.clone())
                }
            });
            let previous = bodies.remove(&object.id);
            let is_same = match &previous {
                Some(previous) => merge(previous, &mut entry, &mut object, at.provider)?,
                None => false,
            };
            let outcome = match (object.state, is_same) {
                (ObjectState::Active, true) => Outcome::Unchanged,
                (ObjectState::Active, false) => Outcome::Updated,
                _ => Outcome::Added,
            };
            let object = Object {
                kind: entry.kind,
                name: entry.name,
                native_id: entry.native_id,
                state: ObjectState::Active,
                fingerprint: entry.fingerprint,
                last_column_id: object.last_column_id.max(entry.column_count as i64),
                warning: entry.warning,
                observe_time: time::now_millis(),
                ..object
            };
            let id = object.id;
            if outcome != Outcome::Unchanged {
                let change = if outcome == Outcome::Added { ChangeType::Added } else { ChangeType::Altered };
                rows.changes
                    .push(ChangeRow { previous, ..author.change(change, &object, names.of(self, &object)?) });
            }
            for (Reference { edge_type, evidence, target }, ordinal) in entry.references.into_iter().zip(0..)
            {
                let target_id = if target.bucket.is_empty() {
                    UNRESOLVED
                } else {
                    self.bucket_id(author, &target.bucket, &mut buckets)?
                };
                let (edge_type, evidence, reference) =
                    (edge_type.into(), evidence.into(), target.encode_to_vec());
                rows.edges.push(EdgeRow {
                    owner_id: id,
                    ordinal,
                    metalake_id: author.metalake_id,
                    target_id,
                    edge_type,
                    evidence,
                    reference,
                });
            }
            rows.definitions.push(Definition { object_id: id, body: entry.body });
            rows.claims.push(Claim {
                object_id: id,
                ingestion_id: at.ingestion_id,
                marks: entry.marks,
                stamp: entry.stamp,
                missed_by_run: None,
            });
            if before.is_some() {
                self.update_object(&object)?;
                rows.rewritten.push(id);
            } else {
                rows.objects.push(object);
            }
            outcomes.push((id, outcome));
        }
        self.insert_rows(rows).map(|()| outcomes)
    }

    fn insert_rows(&mut self, rows: Rows) -> Result<()> {
        if !rows.rewritten.is_empty() {
            self.delete_definitions(&rows.rewritten)?;
            self.delete_edges_of(&rows.rewritten)?;
        }
        self.insert_objects(&rows.objects)?;
        self.insert_definitions(&rows.definitions)?;
        self.put_claims(&rows.claims)?;
        self.insert_edges(&rows.edges)?;
        Ok(self.append_changes(rows.changes)?)
    }

    pub fn bodies(&mut self, ids: &[Id]) -> Result<HashMap<Id, Vec<u8>>> {
        let rows = if ids.is_empty() { Vec::new() } else { self.definitions(ids)? };
        Ok(rows.into_iter().map(|row| (row.object_id, row.body)).collect())
    }

    /// A bucket has a row once something is stored in it, and is an asset once a run lists it.
    fn bucket_id(&mut self, author: &Author, url: &str, known: &mut HashMap<String, Id>) -> Result<Id> {
        if let Some(id) = known.get(url) {
            return Ok(*id);
        }
        let metalake_id = author.metalake_id;
        let bucket = self.row_for(Object {
            name: url.into(),
            ..blank(metalake_id, 0, metalake_id, BUCKET, NameKey::new(url, true))
        })?;
        known.insert(url.into(), bucket.id);
        Ok(bucket.id)
    }

    /// The row that has this one's name, or else this one under a new id.
    pub(super) fn row_for(&mut self, wanted: Object) -> Result<Object> {
        if let Some(held) = self.child(wanted.parent_id, wanted.family, &wanted.key())? {
            return Ok(held);
        }
        let id = if wanted.kind == CATALOG { wanted.catalog_id } else { self.new_ids(1)? };
        let object = Object { id, ..wanted };
        self.insert_objects(std::slice::from_ref(&object))?;
        Ok(object)
    }
}

pub(super) fn blank(metalake_id: Id, catalog_id: Id, parent_id: Id, kind: i32, key: NameKey) -> Object {
    Object {
        metalake_id,
        catalog_id,
        parent_id,
        kind,
        family: family_of(kind),
        name_key: key.folded,
        case_key: key.case,
        ..Object::default()
    }
}

/// Carries over what the new body must keep of the old, and returns whether they mean the same.
fn merge(previous: &[u8], entry: &mut Entry, object: &mut Object, provider: &Provider) -> Result<bool> {
    if previous == entry.body {
        return Ok(true);
    }
    let is_lasting = |key: &String| !provider.volatile_properties.iter().any(|start| key.starts_with(start));
    if entry.kind == SCHEMA {
        let lasting = |body: &[u8]| -> Result<Schema> {
            let mut schema = Schema { update_time: None, ..Schema::decode(body)? };
            schema.properties.retain(|key, _| is_lasting(key));
            Ok(schema)
        };
        return Ok(lasting(previous)? == lasting(&entry.body)?);
    }
    let (old, mut new) = (Asset::decode(previous)?, Asset::decode(entry.body.as_slice())?);
    if new.columns_omitted {
        (new.columns, new.columns_omitted) = (old.columns.clone(), old.columns_omitted);
    } else {
        number_columns(&old.columns, &mut new.columns, &mut object.last_column_id);
    }
    entry.body = new.encode_to_vec();
    let lasting = |mut asset: Asset| {
        asset.update_time = None;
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

/// A column keeps its id while it keeps its name.
fn number_columns(old: &[Column], new: &mut [Column], last_id: &mut i64) {
    let mut ids: HashMap<&str, u32> = old.iter().map(|column| (column.name.as_str(), column.id)).collect();
    for column in new {
        column.id = ids.remove(column.name.as_str()).unwrap_or_else(|| {
            *last_id += 1;
            *last_id as u32
        });
    }
}
