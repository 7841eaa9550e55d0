//! What grants and ownerships are on, by id and by name.

use std::collections::{HashMap, HashSet};

use tarn_proto::{Grant, Metalake};
use tarn_store::{Id, MAX_KEYS, NameKey, Object};

use crate::{
    Error, Result,
    access::{NO_ROW, Place, SavedGrant, Securable},
    db::Db,
    ids::distinct,
    index::SCHEMA,
    record::Record,
};

pub(super) struct Scope {
    pub id: Id,
    /// Its resource name.
    pub name: String,
    /// As people type it.
    pub full_name: String,
    pub place: Place,
    /// Another object has been renamed to its name. Its grants wait unseen, in case it turns up again.
    pub is_displaced: bool,
}

pub(super) type Scopes = HashMap<Id, Scope>;

impl Scope {
    pub fn present(&self, grant: &SavedGrant) -> Grant {
        Grant {
            object: self.name.clone(),
            privilege: grant.privilege,
            deny: grant.is_denial,
            full_name: self.full_name.clone(),
        }
    }
}

/// Leaves out what has been deleted for good.
fn named(db: &mut Db<'_>, metalake: &Record<Metalake>, ids: &[Id]) -> Result<Scopes> {
    let mut displaced = HashSet::new();
    for ids in ids.chunks(MAX_KEYS) {
        let rows = db.objects(ids)?.into_iter();
        displaced.extend(rows.filter(Object::is_parked).map(|row| row.id));
    }
    let mut scopes = Scopes::new();
    for (id, (name, full_name, place)) in db.names_of_securables(metalake, ids)? {
        scopes.insert(id, Scope { id, name, full_name, place, is_displaced: displaced.contains(&id) });
    }
    Ok(scopes)
}

/// Those of the grants' scopes that still exist.
pub(super) fn of_grants(
    db: &mut Db<'_>,
    metalake: &Record<Metalake>,
    grants: &[SavedGrant],
) -> Result<Scopes> {
    let ids = distinct(grants.iter().map(|grant| grant.scope_id));
    named(db, metalake, &ids)
}

/// The scopes that cover something, from the metalake down to itself. Those without a row are left out.
pub(super) fn covering(db: &mut Db<'_>, target: &Securable) -> Result<Vec<Scope>> {
    let mut ids = vec![target.metalake.id];
    if let Place::Schema { catalog_id, name } | Place::Asset { catalog_id, schema: name, .. } = &target.place
    {
        ids.push(*catalog_id);
        for end in name.match_indices('.').map(|(end, _)| end).chain([name.len()]) {
            // A place's name is already in lower case if its source ignores case.
            let schema = db.child(*catalog_id, SCHEMA, &NameKey::new(&name[..end], true))?;
            ids.extend(schema.map(|row| row.id));
        }
    }
    ids.push(target.id);
    ids.retain(|id| *id != NO_ROW);
    ids.dedup();
    let mut scopes = named(db, &target.metalake, &ids)?;
    Ok(ids.iter().filter_map(|id| scopes.remove(id)).collect())
}

/// A schema or asset without a row may yet be in its source.
pub(super) fn check_exists(target: &Securable) -> Result<()> {
    let may_be_live = match target.place {
        Place::Schema { catalog_id, .. } | Place::Asset { catalog_id, .. } => catalog_id != NO_ROW,
        _ => false,
    };
    if may_be_live { Ok(()) } else { check_has_row(target) }
}

pub(super) fn check_has_row(target: &Securable) -> Result<()> {
    if target.id != NO_ROW {
        return Ok(());
    }
    Err(Error::absent(&target.what))
}

pub(super) fn in_other_metalake(field: &str, name: &str) -> Error {
    Error::invalid(field, format!("{name:.200} is in another metalake"))
}
