//! An asset as it was at a time.

use prost::Message;
use tarn_proto::{
    Asset, ChangeType, IndexEntry,
    names::{self, AssetName, CatalogName},
    time,
};
use tarn_store::{ChangeRow, Object, ObjectState};

use super::{Sight, no_longer_kept};
use crate::{
    Caller, Code, Error, Result,
    access::{Rights, denied},
    db::Db,
    index::{FullNames, named_asset},
};

/// How many of a name's newest renames are searched for what had it.
const RENAMES_READ: i64 = 200;

/// The changes that show whether an object is in the index. One that has left can be annotated.
const TELLING: [i32; 6] = [
    ChangeType::Added as i32,
    ChangeType::Altered as i32,
    ChangeType::Renamed as i32,
    ChangeType::Replaced as i32,
    ChangeType::Removed as i32,
    ChangeType::OutOfScope as i32,
];

fn is_one_of(change: &ChangeRow, types: &[ChangeType]) -> bool {
    types.iter().any(|&kind| change.change_type == i32::from(kind))
}

fn rfc3339(millis: i64) -> String {
    time::rfc3339(&time::from_millis(millis))
}

impl Db<'_> {
    /// `name` is the asset's resource name now. The reply keeps it, beside the full name of that time.
    pub fn asset_as_of(&mut self, caller: &Caller, name: &str, millis: i64) -> Result<Asset> {
        let asked = AssetName::parse(name)?;
        let (metalake, object) = self.locate(caller, name)?;
        let (body, sequence) = self.definition_as_of(&object, millis)?;
        let rename = self.next_change(object.id, &[ChangeType::Renamed as i32], sequence)?;
        let rights = self.rights(caller, metalake.id)?;
        if let Some(rename) = &rename
            && !Sight::new(&rights).sees_named(self, &object, &rename.previous_full_name)?
        {
            let (name, then) = (asked.full_name(), rfc3339(millis));
            return Err(denied(format!("{} lacks a privilege for {name} as it was at {then}", rights.name)));
        }
        let pruned = self.pruned(metalake.id)?;
        if pruned.sequence > 0 && millis < pruned.change_time {
            return Err(no_longer_kept(&format!("what happened until {}", rfc3339(pruned.change_time))));
        }
        let reference = self.references(&metalake.name, std::slice::from_ref(&object))?.pop();
        let (Some(body), Some(reference)) = (body, reference) else {
            let (name, then) = (asked.full_name(), rfc3339(millis));
            let message = match self.former_holder(&rights, &object, millis)? {
                Some(now) => format!(
                    "at {then} the name {name} belonged to what is now {now}; ask `tarn history` about that"
                ),
                None => format!("{name} was not in the index at {then}; `tarn history` shows when it was"),
            };
            return Err(Error::new(Code::NotFound, "NOT_INDEXED", message));
        };

        let former = rename.and_then(|rename| names::parse_full_name(&rename.previous_full_name).ok());
        let then = match former.as_deref() {
            Some([catalog, path @ .., last]) => {
                CatalogName::new(&metalake.name, catalog).schema(path.to_vec()).asset(asked.kind, last)
            }
            _ => AssetName::parse(&reference.name)?,
        };
        let index = Some(IndexEntry { id: reference.id, ..IndexEntry::default() });
        let asset = Asset { short_name: then.name, index, ..Asset::decode(body.as_slice())? };
        Ok(Asset { name: reference.name, ..named_asset(asset, &then.schema) })
    }

    /// The present name of another asset that had this one's name then, if the caller may see it.
    fn former_holder(&mut self, rights: &Rights, object: &Object, millis: i64) -> Result<Option<String>> {
        let (mut sight, mut full_names) = (Sight::new(rights), FullNames::default());
        let name = full_names.of(self, object)?;
        let renames = self.renames_away_from(object.metalake_id, &name, RENAMES_READ)?;
        for rename in renames.iter().rev().filter(|rename| rename.change_time > millis) {
            let Some(other) = self.object(rename.object_id)? else { continue };
            if other.id == object.id || other.family != object.family {
                continue;
            }
            let (body, sequence) = self.definition_as_of(&other, millis)?;
            let next = self.next_change(other.id, &[ChangeType::Renamed as i32], sequence)?;
            if body.is_none() || next.is_none_or(|next| next.sequence != rename.sequence) {
                continue;
            }
            if !sight.sees(self, &other)? || !sight.sees_named(self, &other, &name)? {
                return Ok(None);
            }
            // It may have lost that name to yet another asset.
            let now = full_names.of(self, &other)?;
            let has_it = self.rows_named(object.metalake_id, &now)?.iter().any(|row| row.id == other.id);
            return Ok(has_it.then_some(now));
        }
        Ok(None)
    }

    /// Unset if the object was not in the index. Also gives its last change by then, or 0.
    fn definition_as_of(&mut self, object: &Object, millis: i64) -> Result<(Option<Vec<u8>>, i64)> {
        let last = self.last_change_by(object.id, &TELLING, millis)?;
        let was_indexed = match &last {
            Some(last) => !is_one_of(last, &[ChangeType::Removed, ChangeType::OutOfScope]),
            // Either it came later, or its coming has been pruned.
            None => match self.next_change(object.id, &TELLING, 0)? {
                Some(first) => !is_one_of(&first, &[ChangeType::Added]),
                None => object.state == ObjectState::Active,
            },
        };
        let sequence = last.map_or(0, |last| last.sequence);
        let body = if was_indexed { self.definition_at(object.id, sequence)? } else { None };
        Ok((body, sequence))
    }
}
