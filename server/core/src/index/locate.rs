//! From names to the index's rows, and back.

use std::collections::HashMap;

use tarn_proto::{
    AssetKind, Catalog, IndexState, Metalake, ObjectReference, ResolveNameRequest,
    names::{self, AssetName, CatalogName, Collection, SchemaName},
};
use tarn_store::{Id, MAX_KEYS, NameKey, Object, ObjectState};

use super::{BUCKET, CATALOG, JOB, SCHEMA, name_key};
use crate::{
    Caller, Code, Core, Error, Result,
    access::{NO_ROW, Place, Places, Rights},
    db::Db,
    ids::distinct,
    namespaces::{asset_words, catalog_words, check_by_name, schema_words},
    record::Record,
};

fn unknown(name: &str) -> Error {
    Error::new(Code::NotFound, "NOT_INDEXED", format!("{name} is not in the index; `tarn explain` says why"))
}

/// A bare name means the table where a flow or an artifact shares it.
fn yields_to_table(row: &Object) -> bool {
    matches!(AssetKind::try_from(row.kind), Ok(AssetKind::Flow | AssetKind::Artifact))
}

impl Db<'_> {
    /// The row, in any state, that the resource name of an asset, schema, catalog, bucket or job names,
    /// if the caller may see it.
    pub fn locate(&mut self, caller: &Caller, name: &str) -> Result<(Record<Metalake>, Object)> {
        for (collection, kind) in
            [(Collection::Buckets, AssetKind::Bucket), (Collection::Jobs, AssetKind::Job)]
        {
            if let Ok((metalake, root)) = collection.parse(name) {
                let metalake = self.metalake(caller, &metalake)?;
                let object = self.child(metalake.id, kind.into(), &NameKey::new(&root, true))?;
                let place = Place::Root(kind, object.as_ref().map_or(NO_ROW, |row| row.id));
                self.rights(caller, metalake.id)?
                    .require_sight(&place, &format!("{} {root}", kind.word()))?;
                return Ok((metalake, object.ok_or_else(|| unknown(&root))?));
            }
        }
        let (schema, asset) = match (CatalogName::parse(name), SchemaName::parse(name)) {
            (Ok(catalog), _) => (catalog.schema(Vec::new()), None),
            (_, Ok(schema)) => (schema, None),
            _ => AssetName::parse(name).map(|asset| (asset.schema.clone(), Some(asset)))?,
        };
        let metalake = self.metalake(caller, &schema.catalog.metalake)?;
        let rights = self.rights(caller, metalake.id)?;
        let held = self.usable_catalog(&rights, &schema.catalog.catalog)?;
        held.check_in_use()?;
        let object = match &asset {
            Some(asset) => {
                let object = self.asset_object(&held, asset)?;
                let place = held.place_by_name(asset, object.as_ref());
                check_by_name(&rights, &place, &asset_words(asset), Rights::require_sight)?;
                object
            }
            None if schema.path.is_empty() => self.object(held.catalog.id)?,
            None => {
                rights.require_sight(&held.schema_place(&schema.path), &schema_words(&schema))?;
                self.schema_object(&held, &schema.path)?
            }
        };
        Ok((
            metalake,
            object.ok_or_else(|| {
                unknown(&asset.map_or_else(|| schema.full_name(), |asset| asset.full_name()))
            })?,
        ))
    }

    /// Every row, in any state, that a typed name could mean, whoever may see it. Assets come before a schema.
    pub fn rows_named(&mut self, metalake_id: Id, full_name: &str) -> Result<Vec<Object>> {
        let roots = self.roots_named(metalake_id, full_name)?;
        if roots.is_empty() { self.rows_in_catalogs(metalake_id, full_name) } else { Ok(roots) }
    }

    /// Those of them that the caller may see. Where there is none, a hidden row and no row are alike.
    fn seen_rows_named(&mut self, rights: &Rights, full_name: &str) -> Result<Vec<Object>> {
        let roots = self.roots_named(rights.metalake_id, full_name)?;
        let roots = self.seen_among(rights, roots)?;
        if !roots.is_empty() || full_name.contains('\0') {
            return Ok(roots);
        }
        let catalog = names::parse_full_name(full_name)?.into_iter().next().unwrap_or_default();
        let id = self.find::<Catalog>(rights.metalake_id, &catalog)?.map_or(NO_ROW, |found| found.id);
        rights.require_sight(&Place::Catalog(id), &catalog_words(&catalog))?;
        let rows = self.rows_in_catalogs(rights.metalake_id, full_name)?;
        self.seen_among(rights, rows)
    }

    /// Whether the caller sees a bucket or a job of this name.
    pub fn sees_root_named(&mut self, rights: &Rights, name: &str) -> Result<bool> {
        let roots = self.roots_named(rights.metalake_id, name)?;
        Ok(!self.seen_among(rights, roots)?.is_empty())
    }

    fn seen_among(&mut self, rights: &Rights, rows: Vec<Object>) -> Result<Vec<Object>> {
        let (mut places, mut seen) = (Places::default(), Vec::new());
        for row in rows {
            if rights.is_administrator || rights.sees(&places.of(self, &row)?) {
                seen.push(row);
            }
        }
        Ok(seen)
    }

    /// Buckets and jobs.
    fn roots_named(&mut self, metalake_id: Id, name: &str) -> Result<Vec<Object>> {
        if name.contains('\0') {
            return Ok(Vec::new());
        }
        let mut rows = self.children_named(metalake_id, &[&name.to_lowercase()])?;
        rows.retain(|row| row.kind != CATALOG && row.name == name);
        Ok(rows)
    }

    fn rows_in_catalogs(&mut self, metalake_id: Id, full_name: &str) -> Result<Vec<Object>> {
        let mut rows = Vec::new();
        if full_name.contains('\0') {
            return Ok(rows);
        }
        let parts = names::parse_full_name(full_name)?;
        let Some(held) = self.catalog_unchecked(metalake_id, &parts[0])? else { return Ok(rows) };
        let Some((last, path)) = parts[1..].split_last() else {
            return Ok(self.object(held.catalog.id)?.into_iter().collect());
        };
        if let Some(schema) = self.schema_object(&held, path)? {
            let key = name_key(held.provider, last);
            rows.extend(
                self.children_named(schema.id, &[&key.folded])?.into_iter().filter(|row| row.key() == key),
            );
        }
        rows.extend(self.schema_object(&held, &parts[1..])?);
        Ok(rows)
    }

    /// The names of rows from anywhere in one metalake, in the same order.
    pub fn references(&mut self, metalake: &str, objects: &[Object]) -> Result<Vec<ObjectReference>> {
        let ancestors = distinct(objects.iter().flat_map(|object| [object.parent_id, object.catalog_id]));
        let mut names_by_id = HashMap::new();
        for ids in ancestors.chunks(MAX_KEYS) {
            names_by_id.extend(self.objects(ids)?.into_iter().map(|ancestor| (ancestor.id, ancestor.name)));
        }
        let name_of = |id| names_by_id.get(&id).map_or("", String::as_str);
        let refer = |object: &Object| {
            let kind = AssetKind::try_from(object.kind).unwrap_or_default();
            let catalog = CatalogName::new(metalake, name_of(object.catalog_id));
            let schema = |joined: &str| catalog.schema(names::parse_full_name(joined).unwrap_or_default());
            let (name, full_name) = match object.kind {
                BUCKET => (Collection::Buckets.name(metalake, &object.name), object.name.clone()),
                JOB => (Collection::Jobs.name(metalake, &object.name), object.name.clone()),
                CATALOG => (catalog.to_string(), names::full_name([&object.name])),
                SCHEMA => (schema(&object.name).to_string(), schema(&object.name).full_name()),
                _ => {
                    let asset = schema(name_of(object.parent_id)).asset(kind, &object.name);
                    (asset.to_string(), asset.full_name())
                }
            };
            let state = match object.state {
                ObjectState::Unindexed => IndexState::Unseen,
                ObjectState::Active => IndexState::Active,
                ObjectState::OutOfScope => IndexState::OutOfScope,
                ObjectState::Removed => IndexState::Removed,
            };
            ObjectReference {
                id: object.id.to_string(),
                name,
                full_name,
                kind: kind.into(),
                state: state.into(),
            }
        };
        Ok(objects.iter().map(refer).collect())
    }
}

impl Core {
    pub async fn resolve_name(&self, caller: Caller, request: ResolveNameRequest) -> Result<ObjectReference> {
        self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let rights = db.rights(&caller, metalake.id)?;
            let (full_name, kind) = db.spelled_out(&rights, &request.full_name, request.kind())?;
            let mut rows = db.seen_rows_named(&rights, &full_name)?;
            let is_any = request.kind == 0 && kind == AssetKind::Unspecified;
            rows.retain(|row| is_any || row.family == i32::from(kind.family()));
            let rank =
                |row: &Object| (row.state != ObjectState::Active, row.kind == SCHEMA, yields_to_table(row));
            let best = rows.iter().map(rank).min();
            rows.retain(|row| Some(rank(row)) == best);
            if rows.len() > 1 {
                let kinds: Vec<&str> = rows.iter().map(|row| super::kind_word(row.kind)).collect();
                return Err(Error::invalid(
                    "kind",
                    format!("{} is a {}; say which with --kind", request.full_name, kinds.join(" and a ")),
                ));
            }
            db.references(&metalake.name, &rows)?.pop().ok_or_else(|| unknown(&request.full_name))
        })
        .await
    }
}
