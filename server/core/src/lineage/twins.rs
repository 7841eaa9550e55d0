//! The same asset as another catalog shows it.

use std::collections::HashMap;

use tarn_proto::{AssetKind, EdgeType, Evidence};
use tarn_store::{Id, MAX_KEYS, Object, ObjectState};
use uuid::{Uuid, fmt::Hyphenated};

use super::{
    graph::{Graph, Links},
    link::{Facts, Link},
};
use crate::{Result, db::Db};

const MOST_TWINS: usize = 100;
const ROWS_PER_LOCATION: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity<'a> {
    Uuid(&'a str),
    Location(i64),
}

/// Other native ids, such as PostgreSQL's numbers, repeat from one source to the next.
fn is_uuid(text: &str) -> bool {
    text.len() == Hyphenated::LENGTH && Uuid::try_parse(text).is_ok_and(|id| !id.is_nil())
}

pub(super) fn is_active_asset(object: &Object) -> bool {
    object.state == ObjectState::Active && AssetKind::IN_SCHEMA.iter().any(|kind| *kind as i32 == object.kind)
}

fn identities(object: &Object) -> Vec<Identity<'_>> {
    let uuid = is_uuid(&object.native_id).then_some(Identity::Uuid(&object.native_id));
    let location = (object.location_key != 0).then_some(Identity::Location(object.location_key));
    uuid.into_iter().chain(location).collect()
}

/// The assets at up to [`MAX_KEYS`] locations, oldest first, and whether there are too many to read.
pub(super) fn stored_at(db: &mut Db<'_>, metalake_id: Id, keys: &[i64]) -> Result<(Vec<Object>, bool)> {
    if keys.is_empty() {
        return Ok((Vec::new(), false));
    }
    let limit = keys.len() * ROWS_PER_LOCATION + MOST_TWINS;
    let mut found = db.objects_stored_at(metalake_id, keys, limit as i64)?;
    let is_cut = found.len() == limit;
    found.retain(is_active_asset);
    found.sort_unstable_by_key(|object| object.id);
    Ok((found, is_cut))
}

impl Graph<'_> {
    /// The SAME_AS links of these assets. The newer end owns each.
    pub fn twins(&mut self, db: &mut Db<'_>, ids: &[Id]) -> Result<Links> {
        let mut links = Links::new();
        for ids in ids.chunks(MAX_KEYS) {
            let assets = ids.iter().filter(|id| self.shows(**id)).filter_map(|id| self.objects.get(id));
            let assets: Vec<Object> = assets.filter(|object| is_active_asset(object)).cloned().collect();
            let found = self.look_alikes(db, &assets)?;
            let mut groups: HashMap<Identity<'_>, Vec<&Object>> = HashMap::new();
            for object in &found {
                for identity in identities(object) {
                    groups.entry(identity).or_default().push(object);
                }
            }
            for asset in &assets {
                let alike =
                    identities(asset).into_iter().filter_map(|identity| groups.get(&identity)).flatten();
                let twins = alike
                    .filter(|other| other.catalog_id != asset.catalog_id && other.family == asset.family);
                let mut count = 0;
                for twin in twins {
                    self.admit(db, [Object::clone(twin)])?;
                    if !self.shows(twin.id) {
                        self.has_hidden = true;
                        continue;
                    }
                    if count == MOST_TWINS {
                        self.is_truncated = true;
                        break;
                    }
                    count += 1;
                    let (owner, target) = (asset.id.max(twin.id), asset.id.min(twin.id));
                    let link = Link { owner, edge_type: EdgeType::SameAs, target };
                    links.insert(link, Facts::of(Evidence::Declared));
                }
            }
        }
        Ok(links)
    }

    /// All that share a UUID or a location with one of the assets, themselves included.
    fn look_alikes(&mut self, db: &mut Db<'_>, assets: &[Object]) -> Result<Vec<Object>> {
        let locations: Vec<i64> = assets.iter().map(|it| it.location_key).filter(|key| *key != 0).collect();
        let uuids: Vec<i64> =
            assets.iter().filter(|it| is_uuid(&it.native_id)).map(|it| it.native_key).collect();
        let (mut found, is_cut) = stored_at(db, self.metalake_id, &locations)?;
        self.is_truncated |= is_cut;
        if !uuids.is_empty() {
            found.extend(db.objects_by_native_key(&uuids)?);
        }
        found.retain(|object| object.metalake_id == self.metalake_id && is_active_asset(object));
        found.sort_unstable_by_key(|object| object.id);
        found.dedup_by_key(|object| object.id);
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_uuid_is_an_identity() {
        assert!(is_uuid("9c12d441-03fe-4693-9A96-a0705ddf69c1"));
        for id in
            ["", "16384", "00000000-0000-0000-0000-000000000000", "tablexyz-03fe-4693-9a96-a0705ddf69c1"]
        {
            assert!(!is_uuid(id), "{id}");
        }
    }
}
