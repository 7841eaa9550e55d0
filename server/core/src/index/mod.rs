//! The index: what runs found, and the log of how it changed.

mod changes;
mod compare;
mod declare;
mod entry;
mod export;
mod live;
mod locate;
mod managed;
mod moves;
mod normalise;
mod put;
mod read;
mod references;
mod resolve;
mod retire;

use std::collections::HashMap;

pub(crate) use compare::{Compared, Doubt, Outcome, is_volatile};
pub(crate) use entry::{Entry, Placement};
pub(crate) use managed::is_declaration;
pub(crate) use moves::Move;
pub(crate) use normalise::{clean_asset, clean_schema, named_asset, named_schema};
pub(crate) use put::{Put, blank};
pub(crate) use references::{Home, Target, bucket_of, qualify, refers_to_tables};
pub(crate) use retire::{Retired, change_to};
use tarn_connector::{Case, Provider};
use tarn_proto::{AssetKind, ChangeType, names, time};
use tarn_store::{ChangeRow, Id, NameKey, Object};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Caller, Result, db::Db};

/// The kind and family of a schema's row. Other rows have an [`AssetKind`].
pub(crate) const SCHEMA: i32 = 100;
pub(crate) const CATALOG: i32 = AssetKind::Catalog as i32;
pub(crate) const BUCKET: i32 = AssetKind::Bucket as i32;

pub(crate) const JOB: i32 = AssetKind::Job as i32;

/// The ingestion id of a claim that no run makes or ends: a person's, a reporting job's, or a managed catalog's.
pub(crate) const DECLARED: Id = 0;

/// For `Object::native_key`.
pub(crate) fn native_key(native_id: &str) -> i64 {
    if native_id.is_empty() { 0 } else { xxh3_64(native_id.as_bytes()) as i64 }
}

/// The bits of a location's key that come from the folder above it. A schema's tables then lie on a few
/// pages of the index, where a batch would otherwise rewrite one for each.
const FOLDER_BITS: i64 = !0 << 52;

/// For `Object::location_key`. Every spelling of one place gives the same.
pub(crate) fn location_key(location: &str) -> i64 {
    let location = location.trim_end_matches('/');
    let place = match bucket_of(location) {
        Some(bucket) => &format!("{bucket}/{}", location.splitn(4, '/').nth(3).unwrap_or_default()),
        None => {
            location.strip_prefix("file:").map_or(location, |rest| rest.strip_prefix("//").unwrap_or(rest))
        }
    };
    let folder = place.rsplit_once('/').map_or(place, |(folder, _)| folder);
    (native_key(folder) & FOLDER_BITS) | (native_key(place) & !FOLDER_BITS)
}

pub(crate) fn kind_numbers(kinds: &[AssetKind]) -> Vec<i32> {
    kinds.iter().map(|&kind| kind.into()).collect()
}

pub(crate) fn kind_word(kind: i32) -> &'static str {
    AssetKind::try_from(kind).map_or("schema", AssetKind::word)
}

pub(crate) fn family_of(kind: i32) -> i32 {
    AssetKind::try_from(kind).map_or(kind, |kind| kind.family().into())
}

pub(crate) fn name_key(provider: &Provider, name: &str) -> NameKey {
    NameKey::new(name, provider.case == Case::Sensitive)
}

/// Who a change to the index is logged under.
#[derive(Clone)]
pub(crate) struct Author {
    pub metalake_id: Id,
    pub caller: Caller,
    pub run_id: Option<Id>,
}

impl Author {
    pub fn person(caller: &Caller, metalake_id: Id) -> Self {
        Self { metalake_id, caller: caller.clone(), run_id: None }
    }

    pub fn change(&self, change: ChangeType, object: &Object, full_name: String) -> ChangeRow {
        ChangeRow {
            metalake_id: self.metalake_id,
            change_time: time::now_millis(),
            change_type: change.into(),
            kind: kind_word(object.kind).into(),
            object_id: object.id,
            full_name,
            actor: self.caller.name().into(),
            run_id: self.run_id,
            ..ChangeRow::default()
        }
    }
}

/// Spells out the full names of rows, and reads each parent once.
#[derive(Default)]
pub(crate) struct FullNames(HashMap<Id, String>);

impl FullNames {
    pub fn of(&mut self, db: &mut Db<'_>, object: &Object) -> Result<String> {
        // A schema's row holds its levels already joined.
        let own = if matches!(object.kind, SCHEMA | BUCKET | JOB) {
            object.name.clone()
        } else {
            names::full_name([&object.name])
        };
        if object.parent_id == object.metalake_id {
            return Ok(own);
        }
        if !self.0.contains_key(&object.parent_id) {
            let parent = db.object(object.parent_id)?.map(|parent| self.of(db, &parent)).transpose()?;
            self.0.insert(object.parent_id, parent.unwrap_or_default());
        }
        Ok(format!("{}.{own}", self.0[&object.parent_id]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_of_a_folder_have_keys_that_differ_and_lie_together() {
        let [orders, buyers, far] =
            ["s3://lake/sales/orders", "s3a://lake/sales/buyers/", "s3://lake/hr/orders"].map(location_key);
        assert_ne!(orders, buyers);
        assert_eq!(orders & FOLDER_BITS, buyers & FOLDER_BITS);
        assert_ne!(orders & FOLDER_BITS, far & FOLDER_BITS);
        assert_eq!(location_key(""), 0);
    }
}
