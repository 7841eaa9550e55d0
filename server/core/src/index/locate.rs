//! From names to the index's rows, and back.

use std::collections::HashMap;

use tarn_proto::{
    AssetKind, Catalog, IndexState, Metalake, ObjectReference, ResolveNameRequest,
    names::{self, AssetName, CatalogName, Collection, SchemaName},
};
use tarn_store::{Id, MAX_KEYS, NameKey, Object, ObjectState};

use super::{BUCKET, CATALOG, JOB, SCHEMA, name_key};
use crate::{Caller, Code, Core, Error, Result, db::Db, record::Record};

fn unknown(name: &str) -> Error {
    Error::new(Code::NotFound, "NOT_INDEXED", format!("{name} is not in the index; `tarn explain` says why"))
}

impl Db<'_> {
    /// The row, in any state, that the resource name of an asset, schema, catalog, bucket or job names.
    pub fn locate(&mut self, caller: &Caller, name: &str) -> Result<(Record<Metalake>, Object)> {
        for (collection, kind) in [(Collection::Buckets, BUCKET), (Collection::Jobs, JOB)] {
            if let Ok((metalake, root)) = collection.parse(name) {
                let metalake = self.metalake(caller, &metalake)?;
                let object = self
                    .child(metalake.id, kind, &NameKey::new(&root, true))?
                    .ok_or_else(|| unknown(&root))?;
                return Ok((metalake, object));
            }
        }
        let (schema, asset) = match (CatalogName::parse(name), SchemaName::parse(name)) {
            (Ok(catalog), _) => (catalog.schema(Vec::new()), None),
            (_, Ok(schema)) => (schema, None),
            _ => AssetName::parse(name).map(|asset| (asset.schema.clone(), Some(asset)))?,
        };
        let metalake = self.metalake(caller, &schema.catalog.metalake)?;
        let held =
            self.get(metalake.id, &schema.catalog.catalog).and_then(|catalog| self.registration(catalog))?;
        held.check_in_use()?;
        let object = match &asset {
            Some(asset) => self.asset_object(&held, asset)?,
            None if schema.path.is_empty() => self.object(held.catalog.id)?,
            None => self.schema_object(&held, &schema.path)?,
        };
        Ok((
            metalake,
            object.ok_or_else(|| {
                unknown(&asset.map_or_else(|| schema.full_name(), |asset| asset.full_name()))
            })?,
        ))
    }

    /// Every row, in any state, that a typed name could mean. Assets come before a schema.
    pub fn rows_named(&mut self, metalake_id: Id, full_name: &str) -> Result<Vec<Object>> {
        if full_name.contains('\0') {
            return Ok(Vec::new());
        }
        let mut rows = self.children_named(metalake_id, &[&full_name.to_lowercase()])?;
        rows.retain(|row| row.kind != CATALOG && row.name == full_name);
        let parts = if rows.is_empty() { names::parse_full_name(full_name)? } else { return Ok(rows) };
        let Some(catalog) = self.find::<Catalog>(metalake_id, &parts[0])? else { return Ok(rows) };
        let held = self.registration(catalog)?;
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
        let mut ancestors: Vec<Id> =
            objects.iter().flat_map(|object| [object.parent_id, object.catalog_id]).collect();
        ancestors.sort_unstable();
        ancestors.dedup();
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
            let mut rows = db.rows_named(metalake.id, &request.full_name)?;
            rows.retain(|row| request.kind == 0 || row.family == i32::from(request.kind().family()));
            let rank = |row: &Object| (row.state != ObjectState::Active, row.kind == SCHEMA);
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
