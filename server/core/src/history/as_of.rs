//! An asset as it was at a time.

use prost::Message;
use tarn_proto::{
    Asset, ChangeType, IndexEntry,
    names::{self, AssetName, CatalogName},
    time,
};
use tarn_store::{ChangeRow, Object, ObjectState};

use super::{Sight, no_longer_kept};
use crate::{Caller, Code, Error, Result, access::denied, db::Db, index::named_asset};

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
            let message = format!(
                "{} was not in the index at {}; `tarn history` shows when it was",
                asked.full_name(),
                rfc3339(millis)
            );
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
