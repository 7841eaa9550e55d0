//! Answering lists and gets from the index.

use std::collections::HashMap;

use prost::Message;
use tarn_proto::{
    Asset, AssetKind, Column, IndexEntry, ListAssetsResponse, ListSchemasResponse, Schema, TagNames,
    names::{AssetName, CatalogName, SchemaName},
    time,
};
use tarn_store::{Id, MAX_KEYS, NameKey, Object, ObjectState, Position};

use super::{
    JOB, SCHEMA, is_declaration, kind_numbers, named_asset, named_schema, references::Target,
    refers_to_tables,
};
use crate::{
    Caller, Code, Error, Result,
    access::{Place, Rights},
    db::Db,
    history::Sight,
    namespaces::{Registration, asset_words, check_by_name, schema_words},
    paging::{Cursor, Pager},
};

/// What a managed catalog's index lacks does not exist.
fn not_indexed(held: &Registration, kind: &str, name: &str) -> Error {
    if held.is_managed() {
        return Error::not_found(kind, name);
    }
    Error::new(
        Code::NotFound,
        "NOT_INDEXED",
        format!("{kind} {name} is not in the index; run an ingestion that covers it, or ask live"),
    )
}

fn active(object: Option<Object>) -> Option<Object> {
    object.filter(|object| object.state == ObjectState::Active)
}

/// The row, and the name as the source spells it.
fn active_schema(
    held: &Registration,
    row: Option<Object>,
    name: &SchemaName,
) -> Result<(Object, SchemaName)> {
    let object = active(row).ok_or_else(|| not_indexed(held, "schema", &name.full_name()))?;
    let path = tarn_proto::names::parse_full_name(&object.name)?;
    Ok((object, name.catalog.schema(path)))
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
    /// A full page of those that `is_shown` lets through.
    fn page_of_children(
        &mut self,
        parent_id: Id,
        kinds: &[i32],
        pager: &Pager,
        is_shown: impl Fn(&Object) -> bool,
    ) -> Result<(Vec<Object>, String)> {
        let Cursor { text, tiebreak, number } = pager.after.clone();
        let mut position =
            Some(Position { key: NameKey { folded: text, case: tiebreak }, family: number as i32 });
        let (mut objects, mut limit) = (Vec::new(), pager.limit());
        while let Some(after) = position.filter(|_| objects.len() <= pager.size) {
            let rows = self.active_children(parent_id, kinds, &after, limit)?;
            position = rows.last().filter(|_| rows.len() as i64 == limit).map(Object::position);
            objects.extend(rows.into_iter().filter(&is_shown));
            limit = MAX_KEYS as i64;
        }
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
        let (mut annotations, mut tags) = (self.notes_of(&ids)?, self.tags_of(siblings)?);
        let mut loaded = Vec::with_capacity(siblings.len());
        for object in siblings {
            let Some(body) = bodies.get(&object.id) else { continue };
            let (mut entry, mut observed) =
                (IndexEntry { id: object.id.to_string(), ..IndexEntry::default() }, object.observe_time);
            for claim in claims.get(&object.id).copied().unwrap_or_default() {
                let marks = IndexEntry::decode(claim.marks.as_slice())?;
                entry.declared |= is_declaration(claim) && object.kind != JOB;
                add_new(&mut entry.external_links, marks.external_links);
                let confirmed = confirmations
                    .iter()
                    .find(|it| (it.ingestion_id, it.kind) == (claim.ingestion_id, object.kind));
                observed = observed
                    .max(confirmed.filter(|_| claim.missed_by_run.is_none()).map_or(0, |it| it.confirm_time));
            }
            if let Some(tags) = tags.remove(&object.id) {
                entry.tags = [tags.direct, tags.inherited].concat();
                let by_column = tags.columns.into_iter();
                entry.column_tags = by_column.map(|(column, names)| (column, TagNames { names })).collect();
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
        let loaded = self.load::<Asset>(siblings)?;
        let referring: Vec<Id> = loaded
            .iter()
            .filter(|(_, asset, _)| refers_to_tables(asset))
            .map(|(object, ..)| object.id)
            .collect();
        let edges = if referring.is_empty() { Vec::new() } else { self.loose_edges_of(&referring)? };
        let mut unresolved: HashMap<Id, Vec<String>> = HashMap::new();
        for edge in edges {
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
        Ok(loaded.into_iter().map(present).collect())
    }

    /// Without the names of the hidden tables that they refer to.
    pub fn load_seen_assets(
        &mut self,
        rights: &Rights,
        schema: &SchemaName,
        siblings: &[Object],
    ) -> Result<Vec<Asset>> {
        let mut assets = self.load_assets(schema, siblings)?;
        if assets.iter().any(refers_to_tables) {
            self.conceal_references(&mut Sight::new(rights), siblings, &mut assets)?;
        }
        Ok(assets)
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
        rights: &Rights,
        held: &Registration,
        name: &CatalogName,
        pager: &Pager,
    ) -> Result<ListSchemasResponse> {
        active(self.object(held.catalog.id)?).ok_or_else(|| not_indexed(held, "catalog", &name.catalog))?;
        let is_shown = |schema: &Object| rights.sees(&Place::schema(schema.catalog_id, schema.key()));
        let (objects, next_page_token) =
            self.page_of_children(held.catalog.id, &[SCHEMA], pager, is_shown)?;
        Ok(ListSchemasResponse { schemas: self.load_schemas(name, &objects)?, next_page_token })
    }

    pub fn indexed_schema(&mut self, caller: &Caller, name: &SchemaName) -> Result<Schema> {
        let (held, rights) = self.catalog_in_use(caller, &name.catalog)?;
        rights.require_sight(&held.schema_place(&name.path), &schema_words(name))?;
        let (object, _) = active_schema(&held, self.schema_object(&held, &name.path)?, name)?;
        self.load_schema(&name.catalog, object)
    }

    /// An active row's schema, whoever may see it.
    pub fn load_schema(&mut self, catalog: &CatalogName, row: Object) -> Result<Schema> {
        let loaded = self.load_schemas(catalog, std::slice::from_ref(&row))?.pop();
        loaded.ok_or_else(|| Error::not_found("schema", &row.name))
    }

    /// Of a schema that the rights are known to show.
    pub fn indexed_assets(
        &mut self,
        rights: &Rights,
        held: &Registration,
        name: &SchemaName,
        kind: Option<AssetKind>,
        pager: &Pager,
    ) -> Result<ListAssetsResponse> {
        let (schema, name) = active_schema(held, self.schema_object(held, &name.path)?, name)?;
        let kinds = kind.map_or_else(|| kind_numbers(&AssetKind::IN_SCHEMA), |kind| vec![kind.into()]);
        let is_shown = |row: &Object| {
            let kind = AssetKind::try_from(row.kind).unwrap_or_default();
            rights.is_administrator || rights.sees(&Place::asset(row.catalog_id, schema.key(), kind, row.id))
        };
        let (objects, next_page_token) = self.page_of_children(schema.id, &kinds, pager, is_shown)?;
        Ok(ListAssetsResponse { assets: self.load_seen_assets(rights, &name, &objects)?, next_page_token })
    }

    pub fn indexed_asset(&mut self, caller: &Caller, name: &AssetName) -> Result<Asset> {
        let (held, rights) = self.catalog_in_use(caller, &name.schema.catalog)?;
        let schema = self.schema_object(&held, &name.schema.path)?;
        let key = super::name_key(held.provider, &name.name);
        let object = match &schema {
            Some(schema) => self.child(schema.id, name.kind.family().into(), &key)?,
            None => None,
        };
        if !rights.is_administrator {
            let place = held.place_by_name(name, object.as_ref());
            check_by_name(&rights, &place, &asset_words(name), Rights::require_sight)?;
        }
        let (_, schema_name) = active_schema(&held, schema, &name.schema)?;
        self.load_seen_assets(&rights, &schema_name, active(object).as_slice())?
            .pop()
            .ok_or_else(|| not_indexed(&held, name.kind.word(), &name.full_name()))
    }
}
