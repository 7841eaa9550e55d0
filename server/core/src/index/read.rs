//! Answering lists and gets from the index.

use std::collections::HashMap;

use prost::Message;
use tarn_proto::{
    Asset, AssetKind, Column, IndexEntry, ListAssetsResponse, ListSchemasResponse, Schema,
    names::{AssetName, CatalogName, SchemaName},
    time,
};
use tarn_store::{Id, NameKey, Object, ObjectState, Position};

use super::{DECLARED, JOB, SCHEMA, kind_numbers, named_asset, named_schema, references::Target};
use crate::{
    Caller, Code, Error, Result,
    db::Db,
    namespaces::Registration,
    paging::{Cursor, Pager},
};

fn not_indexed(kind: &str, name: &str) -> Error {
    Error::new(
        Code::NotFound,
        "NOT_INDEXED",
        format!("{kind} {name} is not in the index; run an ingestion that covers it, or ask live"),
    )
}

fn active(object: Option<Object>) -> Option<Object> {
    object.filter(|object| object.state == ObjectState::Active)
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

/// A stored definition.
trait Defined: Message + Default {
    fn columns(&self) -> &[Column] {
        &[]
    }
}

impl Defined for Schema {}

impl Defined for Asset {
    fn columns(&self) -> &[Column] {
        &self.columns
    }
}

impl Db<'_> {
    fn catalog_in_use(&mut self, caller: &Caller, name: &CatalogName) -> Result<Registration> {
        let held = self.catalog(caller, name)?;
        held.check_in_use().map(|()| held)
    }

    fn page_of_children(
        &mut self,
        parent_id: Id,
        kinds: &[i32],
        pager: &Pager,
    ) -> Result<(Vec<Object>, String)> {
        let Cursor { text, tiebreak, number } = pager.after.clone();
        let after = Position { key: NameKey { folded: text, case: tiebreak }, family: number as i32 };
        let mut objects = self.active_children(parent_id, kinds, &after, pager.limit())?;
        let next = pager.cut(&mut objects, |last| Cursor {
            text: last.name_key.clone(),
            tiebreak: last.case_key.clone(),
            number: last.family.into(),
        });
        Ok((objects, next))
    }

    /// Each sibling's definition and index entry. One that vanished meanwhile is left out.
    fn load<'a, T: Defined>(&mut self, siblings: &'a [Object]) -> Result<Vec<(&'a Object, T, IndexEntry)>> {
        let Some(first) = siblings.first() else { return Ok(Vec::new()) };
        let ids: Vec<Id> = siblings.iter().map(|object| object.id).collect();
        let (bodies, confirmations, claims) =
            (self.bodies(&ids)?, self.confirmations(first.parent_id)?, self.claims(&ids)?);
        let claims: HashMap<Id, _> = claims
            .chunk_by(|left, right| left.object_id == right.object_id)
            .map(|own| (own[0].object_id, own))
            .collect();
        let mut annotations = self.notes_of(&ids)?;
        let mut loaded = Vec::with_capacity(siblings.len());
        for object in siblings {
            let Some(body) = bodies.get(&object.id) else { continue };
            let (mut entry, mut observed) =
                (IndexEntry { id: object.id.to_string(), ..IndexEntry::default() }, object.observe_time);
            for claim in claims.get(&object.id).copied().unwrap_or_default() {
                let marks = IndexEntry::decode(claim.marks.as_slice())?;
                entry.declared |= claim.ingestion_id == DECLARED && object.kind != JOB;
                add_new(&mut entry.tags, marks.tags);
                add_new(&mut entry.external_links, marks.external_links);
                let confirmed = confirmations
                    .iter()
                    .find(|it| (it.ingestion_id, it.kind) == (claim.ingestion_id, object.kind));
                observed = observed
                    .max(confirmed.filter(|_| claim.missed_by_run.is_none()).map_or(0, |it| it.confirm_time));
            }
            entry.observe_time = Some(time::from_millis(observed));
            let definition = T::decode(body.as_slice())?;
            if let Some(notes) = annotations.remove(&object.id) {
                entry.column_descriptions = notes.by_column_name(definition.columns());
                entry.description = notes.description;
                add_new(&mut entry.external_links, notes.links);
            }
            loaded.push((object, definition, entry));
        }
        Ok(loaded)
    }

    /// Catalogs or buckets, each under the name of its row.
    pub(super) fn load_roots<'a>(&mut self, roots: &'a [Object]) -> Result<Vec<(&'a Object, Asset)>> {
        Ok(self
            .load(roots)?
            .into_iter()
            .map(|(object, asset, entry)| (object, Asset { index: Some(entry), ..asset }))
            .collect())
    }

    pub(super) fn load_assets(&mut self, schema: &SchemaName, siblings: &[Object]) -> Result<Vec<Asset>> {
        let referring: Vec<Id> = siblings
            .iter()
            .filter(|object| object.family == i32::from(AssetKind::Table))
            .map(|object| object.id)
            .collect();
        let mut unresolved: HashMap<Id, Vec<String>> = HashMap::new();
        for edge in self.loose_edges_of(&referring)? {
            let mut table = Target::decode(edge.reference.as_slice())?.table;
            if table.catalog.is_empty() {
                table.catalog.clone_from(&schema.catalog.catalog);
            }
            add_new(unresolved.entry(edge.owner_id).or_default(), [table.to_string()]);
        }
        let present = |(object, asset, entry): (&Object, Asset, IndexEntry)| {
            let index = Some(IndexEntry {
                unresolved_references: unresolved.remove(&object.id).unwrap_or_default(),
                ..entry
            });
            named_asset(Asset { short_name: object.name.clone(), index, ..asset }, schema)
        };
        Ok(self.load(siblings)?.into_iter().map(present).collect())
    }

    fn load_schemas(&mut self, catalog: &CatalogName, siblings: &[Object]) -> Result<Vec<Schema>> {
        Ok(self
            .load(siblings)?
            .into_iter()
            .map(|(_, schema, entry)| named_schema(Schema { index: Some(entry), ..schema }, catalog))
            .collect())
    }

    pub fn indexed_schemas(
        &mut self,
        caller: &Caller,
        name: &CatalogName,
        pager: &Pager,
    ) -> Result<ListSchemasResponse> {
        let held = self.catalog_in_use(caller, name)?;
        active(self.object(held.catalog.id)?).ok_or_else(|| not_indexed("catalog", &name.catalog))?;
        let (objects, next_page_token) = self.page_of_children(held.catalog.id, &[SCHEMA], pager)?;
        Ok(ListSchemasResponse { schemas: self.load_schemas(name, &objects)?, next_page_token })
    }

    /// The row, and the name as the source spells it.
    fn active_schema(&mut self, held: &Registration, name: &SchemaName) -> Result<(Object, SchemaName)> {
        let object = active(self.schema_object(held, &name.path)?)
            .ok_or_else(|| not_indexed("schema", &name.full_name()))?;
        let path = tarn_proto::names::parse_full_name(&object.name)?;
        Ok((object, name.catalog.schema(path)))
    }

    pub fn indexed_schema(&mut self, caller: &Caller, name: &SchemaName) -> Result<Schema> {
        let held = self.catalog_in_use(caller, &name.catalog)?;
        let (object, _) = self.active_schema(&held, name)?;
        self.load_schemas(&name.catalog, &[object])?
            .pop()
            .ok_or_else(|| not_indexed("schema", &name.full_name()))
    }

    pub fn indexed_assets(
        &mut self,
        caller: &Caller,
        name: &SchemaName,
        kind: Option<AssetKind>,
        pager: &Pager,
    ) -> Result<ListAssetsResponse> {
        let held = self.catalog_in_use(caller, &name.catalog)?;
        let (schema, name) = self.active_schema(&held, name)?;
        let kinds = kind.map_or_else(|| kind_numbers(&AssetKind::IN_SCHEMA), |kind| vec![kind.into()]);
        let (objects, next_page_token) = self.page_of_children(schema.id, &kinds, pager)?;
        Ok(ListAssetsResponse { assets: self.load_assets(&name, &objects)?, next_page_token })
    }

    pub fn indexed_asset(&mut self, caller: &Caller, name: &AssetName) -> Result<Asset> {
        let held = self.catalog_in_use(caller, &name.schema.catalog)?;
        let (schema, schema_name) = self.active_schema(&held, &name.schema)?;
        let object = active(self.child(
            schema.id,
            name.kind.family().into(),
            &super::name_key(held.provider, &name.name),
        )?);
        self.load_assets(&schema_name, object.as_slice())?
            .pop()
            .ok_or_else(|| not_indexed(name.kind.word(), &name.full_name()))
    }
}
