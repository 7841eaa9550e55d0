//! What the index knows of objects, as far as built-in policies ask.

use std::collections::HashSet;

use prost::Message;
use tarn_proto::{Asset, Catalog, Schema, names};
use tarn_store::{Id, MAX_KEYS, Object};

use crate::{
    Result,
    db::Db,
    index::{CATALOG, SCHEMA},
    tags::ObjectTags,
};

pub(super) struct Facts {
    /// Its own name, which for a nested schema is the last level.
    pub name: String,
    pub has_own_owner: bool,
    pub has_inherited_owner: bool,
    pub has_source_owner: bool,
    /// In characters, of what people wrote or the source's comment, whichever is longer.
    pub description_length: usize,
    /// Direct and inherited.
    pub tags: Vec<String>,
}

fn length(text: &str) -> usize {
    text.trim().chars().count()
}

impl Db<'_> {
    /// In the order of the objects, of which there may be [`MAX_KEYS`].
    pub(super) fn policy_facts(&mut self, metalake_id: Id, objects: &[Object]) -> Result<Vec<Facts>> {
        let ids: Vec<Id> = objects.iter().map(|object| object.id).collect();
        let (bodies, notes, mut tags) = (self.bodies(&ids)?, self.notes_of(&ids)?, self.tags_of(objects)?);
        let above = self.above_each(objects)?;
        let mut scopes: HashSet<Id> = above.iter().flatten().chain(&ids).copied().collect();
        scopes.insert(metalake_id);
        let mut owned: HashSet<Id> = HashSet::new();
        for scopes in Vec::from_iter(scopes).chunks(MAX_KEYS) {
            owned.extend(self.ownerships(scopes)?.iter().map(|ownership| ownership.owned_id));
        }

        let mut facts = Vec::with_capacity(objects.len());
        for (object, above) in objects.iter().zip(above) {
            let body = bodies.get(&object.id).map(Vec::as_slice).unwrap_or_default();
            let (name, owner, comment) = if object.kind == SCHEMA {
                let Schema { owner, comment, .. } = Schema::decode(body)?;
                (names::parse_full_name(&object.name)?.pop().unwrap_or_default(), owner, comment)
            } else {
                let Asset { owner, comment, .. } = Asset::decode(body)?;
                (object.name.clone(), owner, comment)
            };
            let registered = if object.kind == CATALOG { self.record::<Catalog>(object.id)? } else { None };
            let written = notes.get(&object.id).map_or(0, |notes| length(&notes.description));
            let ObjectTags { direct, inherited, .. } = tags.remove(&object.id).unwrap_or_default();
            facts.push(Facts {
                name,
                has_own_owner: owned.contains(&object.id),
                has_inherited_owner: above.iter().chain([&metalake_id]).any(|id| owned.contains(id)),
                has_source_owner: length(&owner) > 0,
                description_length: written
                    .max(length(&comment))
                    .max(registered.map_or(0, |catalog| length(&catalog.body.comment))),
                tags: [direct, inherited].concat(),
            });
        }
        Ok(facts)
    }
}
