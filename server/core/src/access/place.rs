//! Where something stands in a metalake, which is all that a decision needs to know of it.

use std::collections::{HashMap, hash_map::Entry};

use tarn_proto::AssetKind;
use tarn_store::{Id, NameKey, Object};

use crate::{
    Result,
    db::Db,
    index::{CATALOG, SCHEMA},
};

/// The id of what does not exist or has no row. Only what is above it decides, so that a denial
/// does not tell whether it exists.
pub(crate) const NO_ROW: Id = 0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Metalake,
    /// A resource other than a catalog, with its `Body::KIND`.
    Member(&'static str, Id),
    /// A bucket or a job.
    Root(AssetKind, Id),
    Catalog(Id),
    /// By name, since it may have no row, and those that it is nested in are found by name too.
    Schema {
        catalog_id: Id,
        name: String,
    },
    Asset {
        catalog_id: Id,
        schema: String,
        kind: AssetKind,
        id: Id,
    },
}

/// One spelling for each schema, under its source's rules of case.
pub(crate) fn spelling(key: NameKey) -> String {
    if key.case.is_empty() { key.folded } else { key.case }
}

impl Place {
    /// `key` is that of the schema's levels, joined.
    pub fn schema(catalog_id: Id, key: NameKey) -> Self {
        Self::Schema { catalog_id, name: spelling(key) }
    }

    pub fn asset(catalog_id: Id, schema: NameKey, kind: AssetKind, id: Id) -> Self {
        Self::Asset { catalog_id, schema: spelling(schema), kind, id }
    }
}

/// Finds the places of rows, and reads each schema once.
#[derive(Default)]
pub(crate) struct Places(HashMap<Id, NameKey>);

impl Places {
    pub fn of(&mut self, db: &mut Db<'_>, object: &Object) -> Result<Place> {
        let kind = AssetKind::try_from(object.kind).unwrap_or_default();
        Ok(match object.kind {
            CATALOG => Place::Catalog(object.id),
            SCHEMA => Place::schema(object.catalog_id, object.key()),
            _ if object.parent_id == object.metalake_id => Place::Root(kind, object.id),
            _ => {
                let schema = match self.0.entry(object.parent_id) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(unknown) => {
                        unknown.insert(db.object(object.parent_id)?.map(|row| row.key()).unwrap_or_default())
                    }
                };
                Place::asset(object.catalog_id, schema.clone(), kind, object.id)
            }
        })
    }
}
