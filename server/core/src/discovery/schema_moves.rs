//! Following schemas that were renamed, before any is entered. All that a schema holds moves with it.

use std::collections::{HashMap, HashSet};

use tarn_proto::{Schema, names};
use tarn_store::{Id, Known, NameKey, Object, ObjectState};

use super::{
    Crawl,
    identity::{Rivals, movers},
    listing::unusable_name,
    roots::Target,
};
use crate::{
    Result,
    index::{Move, name_key},
};

impl Crawl {
    /// Returns the schemas to enter, and keeps `known` under the new names. An incomplete listing moves
    /// nothing, and loses the schemas whose identity is in doubt.
    pub(super) async fn follow_schemas(
        &self,
        target: &Target,
        listed: Vec<Schema>,
        is_complete: bool,
        known: &mut HashMap<String, Known>,
    ) -> Result<Vec<Schema>> {
        let catalog_id = target.at.id;
        let is_identified = |schema: &Schema| !schema.native_id.is_empty() && unusable_name(schema).is_none();
        if catalog_id == 0 || !listed.iter().any(is_identified) {
            return Ok(listed);
        }
        let key_of = |schema: &Schema| name_key(target.source.provider, &names::full_name(&schema.path));
        let mut rows = self.indexer.core.read(move |db| Ok(db.children(catalog_id)?)).await?;
        rows.retain(|row| !row.native_id.is_empty());
        rows.sort_by_key(|row| (row.state == ObjectState::Active, row.id));
        let in_place: HashSet<(NameKey, &str)> =
            listed.iter().map(|it| (key_of(it), it.native_id.as_str())).collect();
        let (staying, loose): (Vec<&Object>, Vec<&Object>) =
            rows.iter().partition(|row| in_place.contains(&(row.key(), row.native_id.as_str())));
        let settled: HashSet<NameKey> = staying.iter().map(|row| row.key()).collect();
        let living = loose.iter().filter(|row| row.state != ObjectState::Removed);
        let holders: HashMap<NameKey, Id> = living.map(|row| (row.key(), row.id)).collect();
        let owners: HashMap<&str, Id> = loose.iter().map(|row| (row.native_id.as_str(), row.id)).collect();
        let rivals_of = |schema: &Schema| {
            let key = key_of(schema);
            let is_open = is_identified(schema) && !settled.contains(&key);
            Rivals {
                holder: holders.get(&key).copied().filter(|_| is_open),
                owner: owners.get(schema.native_id.as_str()).copied().filter(|_| is_open),
            }
        };
        let rivals: Vec<Rivals> = listed.iter().map(rivals_of).collect();
        if !is_complete {
            let certain = listed.into_iter().zip(rivals).filter(|(_, it)| it.holder.or(it.owner).is_none());
            return Ok(certain.map(|(schema, _)| schema).collect());
        }

        let (mut moves, mut new_names) = (Vec::new(), HashMap::new());
        for (schema, mover) in listed.iter().zip(movers(&rivals)) {
            let (Some(id), name) = (mover, names::full_name(&schema.path)) else { continue };
            let full_name = format!("{}.{name}", names::full_name([&target.name]));
            new_names.insert(id, name.clone());
            moves.push((Move { id, parent_id: catalog_id, name, key: key_of(schema) }, full_name));
        }
        // A catalog that refuses this refuses the writes that follow too, and those report it.
        if self.indexer.move_rows(catalog_id, moves).await?.is_ok() {
            let renamed = |(name, it): (String, Known)| (new_names.remove(&it.id).unwrap_or(name), it);
            *known = std::mem::take(known).into_iter().map(renamed).collect();
        }
        Ok(listed)
    }
}
