//! Giving rows new names, so that all that points at them follows.

use tarn_proto::ChangeType;
use tarn_store::{ChangeRow, Id, NameKey, Object, ObjectState};

use super::{Author, DECLARED, FullNames};
use crate::{Result, db::Db};

pub(crate) struct Move {
    pub id: Id,
    pub parent_id: Id,
    pub name: String,
    pub key: NameKey,
}

impl Db<'_> {
    /// The rows may swap names. Any other row that has one of the new names is gone from its source.
    pub fn move_objects(&mut self, author: &Author, moves: Vec<Move>) -> Result<()> {
        let (mut names, mut moving) = (FullNames::default(), Vec::new());
        for to in moves {
            let Some(row) = self.object(to.id)? else { continue };
            self.park(&row)?;
            moving.push((names.of(self, &row)?, row, to));
        }
        for (previous_full_name, row, Move { id, parent_id, name, key }) in moving {
            if let Some(displaced) = self.child(parent_id, row.family, &key)? {
                self.park(&displaced)?;
                self.release(author, &[displaced.id], None, ObjectState::Removed)?;
                self.unresolve_edges_to(&[displaced.id])?;
            }
            if parent_id != row.parent_id {
                self.end_claims_of_runs(id)?;
            }
            let row = Object { parent_id, name, name_key: key.folded, case_key: key.case, ..row };
            self.update_object(&row)?;
            self.refresh_search(&[id])?;
            let change = author.change(ChangeType::Renamed, &row, names.of(self, &row)?);
            let previous = self.bodies(&[id])?.remove(&id);
            self.append_changes(vec![ChangeRow { previous, previous_full_name, ..change }])?;
        }
        Ok(())
    }

    /// Frees a row's name. No name leads to it any more, but its id and native id still do.
    fn park(&mut self, row: &Object) -> Result<()> {
        Ok(self.update_object(&Object { case_key: format!("\u{1}{}", row.id), ..row.clone() })?)
    }

    /// An ingestion that never enters the new schema could not end its own claim.
    fn end_claims_of_runs(&mut self, id: Id) -> Result<()> {
        for claim in self.claims(&[id])?.iter().filter(|claim| claim.ingestion_id != DECLARED) {
            self.delete_claims(&[id], Some(claim.ingestion_id))?;
        }
        Ok(self.delete_given_attachments(&[id], None)?)
    }
}
