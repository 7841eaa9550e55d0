//! Taking objects out of the index.

use std::{collections::HashSet, ops::AddAssign};

use tarn_proto::ChangeType;
use tarn_store::{Id, MAX_KEYS, Object, ObjectState};

use super::{Author, CATALOG, FullNames, SCHEMA};
use crate::{Result, db::Db};

/// How many assets left the index.
#[derive(Clone, Copy, Default)]
pub(crate) struct Retired(pub u64);

impl AddAssign for Retired {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

pub(crate) fn change_to(state: ObjectState) -> ChangeType {
    if state == ObjectState::Removed { ChangeType::Removed } else { ChangeType::OutOfScope }
}

impl Db<'_> {
    /// Ends one ingestion's claims, or everyone's, on these objects and all beneath them. Those that
    /// nobody claims any more go to `state`.
    pub fn release(
        &mut self,
        author: &Author,
        ids: &[Id],
        ingestion_id: Option<Id>,
        state: ObjectState,
    ) -> Result<Retired> {
        let mut retired = Retired::default();
        for ids in ids.chunks(MAX_KEYS) {
            let objects = self.objects(ids)?;
            for parent in objects.iter().filter(|object| matches!(object.kind, CATALOG | SCHEMA)) {
                let children: Vec<Id> = self.children(parent.id)?.iter().map(|child| child.id).collect();
                retired += self.release(author, &children, ingestion_id, state)?;
            }
            let (leaving, unmarked) = self.left_without_claim(objects, ingestion_id, state)?;
            self.delete_claims(ids, ingestion_id)?;
            self.delete_given_attachments(ids, ingestion_id)?;
            retired += self.retire(author, &leaving, state)?;
            self.refresh_search(&unmarked)?;
        }
        Ok(retired)
    }

    /// The objects that go to `state` when these claims end, and the ids of those that stay and lose
    /// an ingestion's tags.
    pub fn left_without_claim(
        &mut self,
        mut objects: Vec<Object>,
        ingestion_id: Option<Id>,
        state: ObjectState,
    ) -> Result<(Vec<Object>, Vec<Id>)> {
        let claims = self.claims(&objects.iter().map(|object| object.id).collect::<Vec<_>>())?;
        let (ending, lasting): (Vec<_>, Vec<_>) =
            claims.iter().partition(|claim| ingestion_id.is_none_or(|id| id == claim.ingestion_id));
        let claimed: HashSet<Id> = lasting.iter().map(|claim| claim.object_id).collect();
        objects.retain(|object| {
            let is_there = object.state == ObjectState::Active
                || (state == ObjectState::Removed && object.state != state);
            is_there && !claimed.contains(&object.id)
        });
        Ok((objects, ending.iter().map(|claim| claim.object_id).filter(|id| claimed.contains(id)).collect()))
    }

    fn retire(&mut self, author: &Author, objects: &[Object], state: ObjectState) -> Result<Retired> {
        if objects.is_empty() {
            return Ok(Retired::default());
        }
        let ids: Vec<Id> = objects.iter().map(|object| object.id).collect();
        self.retire_objects(&ids, state)?;
        self.delete_edges_of(&ids)?;
        self.refresh_search(&ids)?;

        let change = change_to(state);
        let indexed: Vec<&Object> =
            objects.iter().filter(|object| object.state == ObjectState::Active).collect();
        let mut names = FullNames::default();
        let changes = indexed
            .iter()
            .map(|object| Ok(author.change(change, object, names.of(self, object)?)))
            .collect::<Result<_>>()?;
        self.append_changes(changes)?;
        Ok(Retired(indexed.iter().filter(|object| object.kind != SCHEMA).count() as u64))
    }
}
