//! Writing what a run found.

use std::collections::HashMap;

use prost::Message;
use tarn_store::{ChangeRow, Claim, Definition, EdgeRow, Id, MAX_KEYS, NameKey, Object, UNRESOLVED};

use super::{
    Author, BUCKET, CATALOG, Compared, Doubt, Entry, FullNames, Outcome, Placement, family_of,
    references::Reference,
};
use crate::{Result, db::Db, search::Words};

/// What became of some entries.
#[derive(Default)]
pub(crate) struct Put {
    /// In the order of the entries.
    pub stored: Vec<(Id, Outcome)>,
    pub doubts: Vec<Doubt>,
}

/// Rows that are inserted together.
#[derive(Default)]
struct Rows {
    objects: Vec<Object>,
    /// Those of `objects`.
    words: Vec<Words>,
    rewritten: Vec<Id>,
    definitions: Vec<Definition>,
    /// Those of `objects`, and those of `rewritten`.
    new_claims: Vec<Claim>,
    other_claims: Vec<Claim>,
    edges: Vec<EdgeRow>,
    changes: Vec<ChangeRow>,
}

impl Db<'_> {
    /// The entries must differ in name or family.
    pub fn put_entries(&mut self, author: &Author, at: Placement, entries: Vec<Entry>) -> Result<Put> {
        let (mut entries, mut put) = (entries.into_iter().peekable(), Put::default());
        while entries.peek().is_some() {
            let chunk: Vec<Entry> = entries.by_ref().take(MAX_KEYS).collect();
            let holders = self.holders_of(at, &chunk)?;
            let compared =
                self.compare(author, at, chunk.into_iter().zip(holders).collect(), &mut put.doubts)?;
            put.stored.extend(self.put_compared(author, at, compared)?);
        }
        Ok(put)
    }

    fn put_compared(
        &mut self,
        author: &Author,
        at: Placement,
        compared: Vec<Compared>,
    ) -> Result<Vec<(Id, Outcome)>> {
        let mut new_ids = self.new_ids(compared.iter().filter(|it| it.object.id == 0).count())?..;
        let (mut rows, mut outcomes) = (Rows::default(), Vec::with_capacity(compared.len()));
        let (mut names, mut buckets) = (FullNames::default(), HashMap::new());
        for Compared { entry, mut object, previous, outcome } in compared {
            let is_new = object.id == 0;
            if is_new {
                object.id = new_ids.next().unwrap_or_default();
            }
            let id = object.id;
            if let Some(change) = outcome.change() {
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
                rows.edges.push(EdgeRow {
                    owner_id: id,
                    ordinal,
                    metalake_id: author.metalake_id,
                    target_id,
                    edge_type: edge_type.into(),
                    evidence: evidence.into(),
                    reference: target.encode_to_vec(),
                });
            }
            rows.definitions.push(Definition { object_id: id, body: entry.body });
            let claims = if is_new { &mut rows.new_claims } else { &mut rows.other_claims };
            claims.push(Claim {
                object_id: id,
                ingestion_id: at.ingestion_id,
                marks: entry.marks,
                stamp: entry.stamp,
                ..Claim::default()
            });
            if is_new {
                rows.objects.push(object);
                rows.words.push(entry.words);
            } else {
                self.update_object(&object)?;
                rows.rewritten.push(id);
            }
            outcomes.push((id, outcome));
        }
        self.insert_rows(author, at, rows).map(|()| outcomes)
    }

    fn insert_rows(&mut self, author: &Author, at: Placement, rows: Rows) -> Result<()> {
        if !rows.rewritten.is_empty() {
            self.delete_definitions(&rows.rewritten)?;
            self.delete_edges_of(&rows.rewritten)?;
            self.delete_given_attachments(&rows.rewritten, Some(at.ingestion_id))?;
        }
        self.insert_objects(&rows.objects)?;
        self.insert_definitions(&rows.definitions)?;
        self.insert_claims(&rows.new_claims)?;
        self.put_claims(&rows.other_claims)?;
        self.give_tags(author, &rows.new_claims)?;
        self.give_tags(author, &rows.other_claims)?;
        self.insert_edges(&rows.edges)?;
        self.index_new_words(&rows.objects.iter().zip(&rows.words).collect::<Vec<_>>(), at.provider.name)?;
        self.refresh_search(&rows.rewritten)?;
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
    pub fn row_for(&mut self, wanted: Object) -> Result<Object> {
        if let Some(held) = self.child(wanted.parent_id, wanted.family, &wanted.key())? {
            return Ok(held);
        }
        let id = if wanted.kind == CATALOG { wanted.catalog_id } else { self.new_ids(1)? };
        let object = Object { id, ..wanted };
        self.insert_objects(std::slice::from_ref(&object))?;
        Ok(object)
    }
}

pub(crate) fn blank(metalake_id: Id, catalog_id: Id, parent_id: Id, kind: i32, key: NameKey) -> Object {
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
