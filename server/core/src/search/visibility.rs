//! What a caller may find, as a condition of the query and as a check on what comes back.
//!
//! Rights differ from what is above only where something is granted, denied or owned. So the condition
//! comes from asking `Rights` about each catalog, and about those schemas and assets alone.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use tarn_proto::{AssetKind, Catalog};
use tarn_store::{
    Id, MAX_KEYS, NameKey, Object, ObjectState,
    search::{Condition, Hit},
};

use super::{
    present::{Catalogs, has_nested_schemas},
    scopes::{among, inside, without},
};
use crate::{
    Result,
    access::{NO_ROW, Place, Rights},
    db::Db,
    ids::distinct,
    index::{CATALOG, SCHEMA},
    record::Record,
};

/// Scopes, by the kinds of asset that are seen in them.
type ByKinds = BTreeMap<Vec<i32>, Vec<Id>>;

fn any_inside(db: &mut Db<'_>, scopes: &ByKinds) -> Result<Condition> {
    let mut conditions = Vec::new();
    for (kinds, ids) in scopes.iter().filter(|(kinds, _)| !kinds.is_empty()) {
        conditions.push(inside(db, ids, |kind| kinds.contains(&kind))?);
    }
    Ok(Condition::Any(conditions))
}

fn as_hit(object: Object) -> Hit {
    let Object { id, catalog_id, parent_id, kind, name, .. } = object;
    Hit { id, catalog_id, parent_id, kind, name }
}

pub(super) struct Visibility {
    rights: Arc<Rights>,
    /// The names of the schemas that have been met.
    schemas: HashMap<Id, NameKey>,
}

impl Visibility {
    pub fn new(rights: Arc<Rights>) -> Self {
        Self { rights, schemas: HashMap::new() }
    }

    fn read_schemas(&mut self, db: &mut Db<'_>, hits: &[Hit]) -> Result<()> {
        let mut ids = distinct(hits.iter().map(|hit| hit.parent_id));
        ids.retain(|id| *id != self.rights.metalake_id && !self.schemas.contains_key(id));
        for ids in ids.chunks(MAX_KEYS) {
            self.schemas.extend(db.objects(ids)?.iter().map(|schema| (schema.id, schema.key())));
        }
        Ok(())
    }

    /// Whether the caller sees the asset with this id, of the hit's kind and in the hit's schema.
    fn sees(&self, hit: &Hit, id: Id) -> bool {
        let kind = AssetKind::try_from(hit.kind).unwrap_or_default();
        let place = match self.schemas.get(&hit.parent_id) {
            Some(schema) => Place::asset(hit.catalog_id, schema.clone(), kind, id),
            None if hit.kind == CATALOG => Place::Catalog(id),
            None if hit.parent_id == self.rights.metalake_id => Place::Root(kind, id),
            None => return false,
        };
        self.rights.sees(&place)
    }

    /// The condition leaves nothing to drop, unless an asset has moved since it was made.
    pub fn keep_seen(&mut self, db: &mut Db<'_>, mut hits: Vec<Hit>) -> Result<Vec<Hit>> {
        if !self.rights.is_administrator {
            self.read_schemas(db, &hits)?;
            hits.retain(|hit| self.sees(hit, hit.id));
        }
        Ok(hits)
    }

    fn kinds_seen(&self, kinds: &[AssetKind], place: impl Fn(AssetKind) -> Place) -> Vec<i32> {
        kinds.iter().filter(|kind| self.rights.sees(&place(**kind))).map(|kind| i32::from(*kind)).collect()
    }

    /// No schema has an empty name, so that name gives what the catalog decides.
    fn kinds_seen_in(&self, catalog_id: Id, schema: &str) -> Vec<i32> {
        self.kinds_seen(&AssetKind::IN_SCHEMA, |kind| Place::Asset {
            catalog_id,
            schema: schema.into(),
            kind,
            id: NO_ROW,
        })
    }

    /// The schemas that can differ from their catalog, each with the kinds that are seen in it.
    fn special_schemas(&self, db: &mut Db<'_>, catalog: &Record<Catalog>) -> Result<Vec<(Id, Vec<i32>)>> {
        let Some(named) = self.rights.schemas.get(&catalog.id) else { return Ok(Vec::new()) };
        if !has_nested_schemas(db, catalog) {
            return Ok(named.iter().map(|(name, id)| (*id, self.kinds_seen_in(catalog.id, name))).collect());
        }
        let seen = |schema: &Object| {
            let place = |kind: AssetKind| Place::asset(catalog.id, schema.key(), kind, NO_ROW);
            (schema.id, self.kinds_seen(&AssetKind::IN_SCHEMA, place))
        };
        Ok(db.children(catalog.id)?.iter().map(seen).collect())
    }

    /// The assets that are seen though their siblings are not, and those that are hidden though they are.
    fn special_assets(&mut self, db: &mut Db<'_>) -> Result<(Vec<Id>, Vec<Id>)> {
        let ids = distinct(self.rights.grants.keys().chain(self.rights.owned.keys()).copied());
        let (mut shown, mut hidden) = (Vec::new(), Vec::new());
        for ids in ids.chunks(MAX_KEYS) {
            let mut objects = db.objects(ids)?;
            objects.retain(|it| it.state == ObjectState::Active && !matches!(it.kind, CATALOG | SCHEMA));
            let assets: Vec<Hit> = objects.into_iter().map(as_hit).collect();
            self.read_schemas(db, &assets)?;
            for asset in &assets {
                match (self.sees(asset, asset.id), self.sees(asset, NO_ROW)) {
                    (true, false) => shown.push(asset.id),
                    (false, true) => hidden.push(asset.id),
                    _ => {}
                }
            }
        }
        Ok((shown, hidden))
    }

    /// The administrator needs none.
    pub fn condition(&mut self, db: &mut Db<'_>, catalogs: &Catalogs) -> Result<Option<Condition>> {
        if self.rights.is_administrator {
            return Ok(None);
        }
        let (mut shown, hidden) = self.special_assets(db)?;
        let (mut wide, mut narrow, mut cut_out) = (ByKinds::new(), ByKinds::new(), Vec::new());
        let roots = self.kinds_seen(&[AssetKind::Bucket, AssetKind::Job], |kind| Place::Root(kind, NO_ROW));
        wide.insert(roots, vec![self.rights.metalake_id]);
        for catalog in catalogs.values().filter(|catalog| self.rights.sees(&Place::Catalog(catalog.id))) {
            shown.push(catalog.id);
            let usual = self.kinds_seen_in(catalog.id, "");
            for (id, kinds) in self.special_schemas(db, catalog)? {
                if usual.iter().any(|kind| !kinds.contains(kind)) {
                    cut_out.push(id);
                }
                if kinds != usual {
                    narrow.entry(kinds).or_default().push(id);
                }
            }
            wide.entry(usual).or_default().push(catalog.id);
        }
        let seen = vec![
            without(any_inside(db, &wide)?, inside(db, &cut_out, |_| true)?),
            any_inside(db, &narrow)?,
            among(&shown),
        ];
        Ok(Some(without(Condition::Any(seen), among(&hidden))))
    }
}
