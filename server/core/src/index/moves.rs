//! Giving rows new names, so that all that points at them follows.

use std::collections::{BTreeSet, HashMap};

use tarn_proto::ChangeType;
use tarn_store::{ChangeRow, Id, NameKey, Object, ObjectState};

use super::{Author, DECLARED, FullNames, SCHEMA};
use crate::{
    Caller, Result,
    access::{SavedGrant, SavedRole},
    db::Db,
};

pub(crate) struct Move {
    pub id: Id,
    pub parent_id: Id,
    pub name: String,
    pub key: NameKey,
}

impl Db<'_> {
    /// The rows may swap names. Any other row that has one of the new names is gone from its source.
    /// Its denials, tags and policies pass to the row that takes its name. It keeps them too, in case it
    /// turns up again.
    pub fn move_objects(&mut self, author: &Author, moves: Vec<Move>) -> Result<()> {
        let (mut names, mut moving) = (FullNames::default(), Vec::new());
        for to in moves {
            let Some(row) = self.object(to.id)? else { continue };
            self.update_object(&row.parked())?;
            moving.push((names.of(self, &row)?, row, to));
        }
        let mut heirs = HashMap::new();
        for (previous_full_name, row, Move { id, parent_id, name, key }) in moving {
            if let Some(displaced) = self.child(parent_id, row.family, &key)? {
                self.update_object(&displaced.parked())?;
                self.release(author, &[displaced.id], None, ObjectState::Removed)?;
                self.unresolve_edges_to(&[displaced.id])?;
                self.copy_attachments(&displaced, &row)?;
                heirs.insert(displaced.id, id);
            }
            if parent_id != row.parent_id {
                self.end_claims_of_runs(id)?;
            }
            let row = Object { parent_id, name, name_key: key.folded, case_key: key.case, ..row };
            self.update_object(&row)?;
            if row.kind == SCHEMA {
                let assets: Vec<Id> = self.children(id)?.iter().map(|asset| asset.id).collect();
                self.refresh_search(&assets)?;
                // Rights know a schema by its name.
                self.advance_access_epoch()?;
            } else {
                self.refresh_search(&[id])?;
            }
            let change = author.change(ChangeType::Renamed, &row, names.of(self, &row)?);
            let previous = self.bodies(&[id])?.remove(&id);
            self.append_changes(vec![ChangeRow { previous, previous_full_name, ..change }])?;
        }
        self.copy_denials(author.metalake_id, &heirs)
    }

    /// `heirs` has, for each displaced row, the one that took its name. Saving a role advances the
    /// access epoch.
    fn copy_denials(&mut self, metalake_id: Id, heirs: &HashMap<Id, Id>) -> Result<()> {
        if heirs.is_empty() {
            return Ok(());
        }
        for mut role in self.all::<SavedRole>(metalake_id)? {
            let denials = role.body.grants.iter().filter(|grant| grant.is_denial);
            let mut grants: BTreeSet<SavedGrant> = denials
                .filter_map(|grant| Some(SavedGrant { scope_id: *heirs.get(&grant.scope_id)?, ..*grant }))
                .collect();
            if !grants.is_empty() {
                grants.extend(role.body.grants.iter().copied());
                role.body.grants = grants.into_iter().collect();
                // Whoever renamed the object has no say over the role.
                self.save(&Caller::trusted("tarn"), &mut role)?;
            }
        }
        Ok(())
    }

    /// An ingestion that never enters the new schema could not end its own claim.
    fn end_claims_of_runs(&mut self, id: Id) -> Result<()> {
        for claim in self.claims(&[id])?.iter().filter(|claim| claim.ingestion_id != DECLARED) {
            self.delete_claims(&[id], Some(claim.ingestion_id))?;
        }
        Ok(self.delete_given_attachments(&[id], None)?)
    }
}
