//! Which rows, names and logged changes a caller may see.

use std::collections::HashMap;

use tarn_connector::Provider;
use tarn_proto::{AssetKind, Catalog, names};
use tarn_store::{ChangeRow, Id, MAX_KEYS, NameKey, Object};

use crate::{
    Result,
    access::{NO_ROW, Place, Places, Rights},
    db::Db,
    index::{SCHEMA, name_key},
};

/// The resources that the log has changes of, besides metalakes, catalogs and schedules.
pub(crate) const MEMBER_KINDS: [&str; 16] = [
    "connection",
    "ingestion",
    "tap",
    "pipeline",
    "label",
    "onboarding",
    "webhook",
    "user",
    "group",
    "role",
    "api_key",
    "tag",
    "policy",
    "secret",
    "language_model",
    "script_repository",
];

/// One caller's rights, and what has been read to apply them. It lasts for one transaction.
pub(crate) struct Sight<'a> {
    pub rights: &'a Rights,
    places: Places,
    catalog_ids: HashMap<String, Id>,
    providers: HashMap<Id, Option<&'static Provider>>,
}

/// The place of a change that is not about a schema or what one holds.
fn outer_place(row: &ChangeRow) -> Option<Place> {
    let id = row.object_id;
    match row.kind.as_str() {
        "metalake" => Some(Place::Metalake),
        "catalog" => Some(Place::Catalog(id)),
        "bucket" => Some(Place::Root(AssetKind::Bucket, id)),
        "job" => Some(Place::Root(AssetKind::Job, id)),
        "schema" => None,
        word if kind_in_schema(word).is_some() => None,
        word => Some(Place::Member(MEMBER_KINDS.into_iter().find(|kind| *kind == word).unwrap_or(""), id)),
    }
}

fn kind_in_schema(word: &str) -> Option<AssetKind> {
    AssetKind::IN_SCHEMA.into_iter().find(|kind| kind.word() == word)
}

impl<'a> Sight<'a> {
    pub fn new(rights: &'a Rights) -> Self {
        Self { rights, places: Places::default(), catalog_ids: HashMap::new(), providers: HashMap::new() }
    }

    pub fn sees(&mut self, db: &mut Db<'_>, object: &Object) -> Result<bool> {
        Ok(self.rights.is_administrator || self.rights.sees(&self.places.of(db, object)?))
    }

    /// For what has no known place: whether it would be seen wherever it was. No kind means a schema.
    fn sees_anywhere(&self, kind: Option<AssetKind>) -> bool {
        let place = match kind {
            Some(kind) => Place::asset(NO_ROW, NameKey::default(), kind, NO_ROW),
            None => Place::schema(NO_ROW, NameKey::default()),
        };
        self.rights.sees(&place) && !self.rights.grants.values().flatten().any(|(_, grant)| grant.is_denial)
    }

    /// Whether no table is hidden, nor anything else that a source can hold.
    pub fn sees_all_contents(&self) -> bool {
        AssetKind::IN_SOURCE.into_iter().all(|kind| self.sees_anywhere(Some(kind)))
    }

    fn catalog_id(&mut self, db: &mut Db<'_>, name: &str) -> Result<Id> {
        if !self.catalog_ids.contains_key(name) {
            let found = db.find::<Catalog>(self.rights.metalake_id, name)?;
            self.catalog_ids.insert(name.to_owned(), found.map_or(NO_ROW, |catalog| catalog.id));
        }
        Ok(self.catalog_ids[name])
    }

    fn schema_key(&mut self, db: &mut Db<'_>, catalog_id: Id, path: &[String]) -> Result<NameKey> {
        let provider = match self.providers.get(&catalog_id) {
            Some(known) => *known,
            None => db.record::<Catalog>(catalog_id)?.and_then(|it| db.core.provider(&it.body.provider).ok()),
        };
        self.providers.insert(catalog_id, provider);
        let name = names::full_name(path);
        Ok(provider.map_or_else(|| NameKey::new(&name, true), |provider| name_key(provider, &name)))
    }

    /// Whether a new catalog, schema or asset with this name would be seen, whichever of the kinds it had.
    /// No kinds means a catalog or a schema.
    pub fn would_see(&mut self, db: &mut Db<'_>, parts: &[String], kinds: &[AssetKind]) -> Result<bool> {
        let rights = self.rights;
        let Some((catalog, below)) = parts.split_first().filter(|_| !rights.is_administrator) else {
            return Ok(rights.is_administrator);
        };
        let id = self.catalog_id(db, catalog)?;
        let Some((_, path)) = below.split_last() else { return Ok(rights.sees(&Place::Catalog(id))) };
        if kinds.is_empty() || path.is_empty() {
            return Ok(rights.sees(&Place::schema(id, self.schema_key(db, id, below)?)));
        }
        let schema = self.schema_key(db, id, path)?;
        Ok(kinds.iter().all(|kind| rights.sees(&Place::asset(id, schema.clone(), *kind, NO_ROW))))
    }

    /// Whether an asset would be seen in the schema that another of its names has. It never changes catalogs.
    pub fn sees_named(&mut self, db: &mut Db<'_>, object: &Object, full_name: &str) -> Result<bool> {
        if self.rights.is_administrator || object.kind == SCHEMA || object.parent_id == object.metalake_id {
            return Ok(true);
        }
        let parts = names::parse_full_name(full_name).unwrap_or_default();
        let [_, path @ .., _] = parts.as_slice() else { return Ok(false) };
        let schema = self.schema_key(db, object.catalog_id, path)?;
        let kind = AssetKind::try_from(object.kind).unwrap_or_default();
        Ok(self.rights.sees(&Place::asset(object.catalog_id, schema, kind, object.id)))
    }

    /// `object` is the row that the change is about, if there is one.
    fn sees_change(&mut self, db: &mut Db<'_>, row: &ChangeRow, object: Option<&Object>) -> Result<bool> {
        // A schedule is logged under its item's id and name, and only a flow's name has several parts.
        if row.kind == "schedule" && names::parse_full_name(&row.full_name).is_ok_and(|it| it.len() > 1) {
            return match object {
                Some(flow) => self.sees(db, flow),
                None => Ok(self.sees_anywhere(Some(AssetKind::Flow))),
            };
        }
        if row.kind == "schedule" {
            // Once its item has gone, nothing says of which kind that was.
            let sees_as = |kind: &'static str| self.rights.sees(&Place::Member(kind, row.object_id));
            return Ok(match db.item(row.object_id)? {
                Some(item) => self.rights.sees(&item.place),
                None => sees_as("ingestion") && sees_as("tap"),
            });
        }
        if let Some(place) = outer_place(row) {
            return Ok(self.rights.sees(&place));
        }
        let kind = kind_in_schema(&row.kind);
        match object {
            Some(object) => Ok(self.sees(db, object)? && self.sees_named(db, object, &row.full_name)?),
            // It was purged, and another catalog may have its catalog's name by now.
            None if row.object_id > NO_ROW => Ok(self.sees_anywhere(kind)),
            // A dry run would add it.
            None => {
                let parts = names::parse_full_name(&row.full_name).unwrap_or_default();
                self.would_see(db, &parts, kind.as_slice())
            }
        }
    }

    /// The changes that may be seen. A move out of a hidden schema loses all that tells of that schema.
    pub fn shown_changes(&mut self, db: &mut Db<'_>, rows: Vec<ChangeRow>) -> Result<Vec<ChangeRow>> {
        if self.rights.is_administrator {
            return Ok(rows);
        }
        let ids: Vec<Id> = rows.iter().map(|row| row.object_id).collect();
        let mut objects: HashMap<Id, Object> = HashMap::new();
        for ids in ids.chunks(MAX_KEYS) {
            objects.extend(db.objects(ids)?.into_iter().map(|object| (object.id, object)));
        }
        let mut shown = Vec::new();
        for mut row in rows {
            let object = objects.get(&row.object_id);
            if !self.sees_change(db, &row, object)? {
                continue;
            }
            if let Some(object) = object.filter(|_| !row.previous_full_name.is_empty())
                && !self.sees_named(db, object, &row.previous_full_name)?
            {
                (row.previous_full_name, row.previous) = (String::new(), None);
            }
            shown.push(row);
        }
        Ok(shown)
    }
}
