//! The change log by object and by run, and how much of it has been pruned.

use std::collections::BTreeMap;

use diesel::prelude::*;

use crate::{
    ChangeRow, Error, Id, Result, Tx,
    prepared::Keyed,
    tables::{changes, meta},
};

/// The greatest of each value among a metalake's pruned changes. All are 0 if there are none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pruned {
    pub sequence: i64,
    pub change_time: i64,
    pub run_id: Id,
}

impl Pruned {
    fn with(self, other: Self) -> Self {
        Self {
            sequence: self.sequence.max(other.sequence),
            change_time: self.change_time.max(other.change_time),
            run_id: self.run_id.max(other.run_id),
        }
    }
}

/// A schedule's changes carry its item's id, and are no part of that object's history.
const SCHEDULE: &str = "schedule";

fn pruned_key(metalake_id: Id) -> String {
    format!("pruned_changes/{metalake_id}")
}

impl Tx {
    /// Newest first.
    pub fn changes_of_object(&mut self, object_id: Id, before: i64, limit: i64) -> Result<Vec<ChangeRow>> {
        let earlier = changes::table
            .filter(changes::object_id.eq(object_id))
            .filter(changes::kind.ne(SCHEDULE))
            .filter(changes::sequence.lt(before));
        on_db!(self, |c| earlier.order(changes::sequence.desc()).limit(limit).load(c))
    }

    pub fn changes_of_run(&mut self, run_id: Id, after: i64, limit: i64) -> Result<Vec<ChangeRow>> {
        let later = changes::table.filter(changes::run_id.eq(run_id)).filter(changes::sequence.gt(after));
        on_db!(self, |c| later.order(changes::sequence).limit(limit).load(c))
    }

    /// An object's last change of one of these types that was made by `time`.
    pub fn last_change_by(&mut self, object_id: Id, types: &[i32], time: i64) -> Result<Option<ChangeRow>> {
        on_db!(self, |c| changes::table
            .filter(changes::object_id.eq(object_id))
            .filter(changes::change_type.among(types))
            .filter(changes::kind.ne(SCHEDULE))
            .filter(changes::change_time.le(time))
            .order(changes::sequence.desc())
            .first(c)
            .optional())
    }

    /// An object's first change of one of these types after a sequence.
    pub fn next_change(&mut self, object_id: Id, types: &[i32], after: i64) -> Result<Option<ChangeRow>> {
        on_db!(self, |c| changes::table
            .filter(changes::object_id.eq(object_id))
            .filter(changes::kind.ne(SCHEDULE))
            .filter(changes::sequence.gt(after))
            .filter(changes::change_type.among(types))
            .order(changes::sequence)
            .first(c)
            .optional())
    }

    /// The definition that an object had once the change with this sequence was made: the one that
    /// its next change replaced, or else the one that it has now.
    pub fn definition_at(&mut self, object_id: Id, sequence: i64) -> Result<Option<Vec<u8>>> {
        // Read first: if it is replaced meanwhile, the log has what it was.
        let current = self.definitions(&[object_id])?.pop().map(|definition| definition.body);
        let next: Option<ChangeRow> = on_db!(self, |c| changes::table
            .filter(changes::object_id.eq(object_id))
            .filter(changes::sequence.gt(sequence))
            .filter(changes::previous.is_not_null())
            .order(changes::sequence)
            .first(c)
            .optional())?;
        Ok(next.and_then(|change| change.previous).or(current))
    }

    /// Ask after reading changes, since they may be pruned meanwhile.
    pub fn pruned(&mut self, metalake_id: Id) -> Result<Pruned> {
        let Some(text) = self.meta(&pruned_key(metalake_id))? else { return Ok(Pruned::default()) };
        let numbers: Vec<i64> = text.split(' ').filter_map(|number| number.parse().ok()).collect();
        match numbers[..] {
            [sequence, change_time, run_id] => Ok(Pruned { sequence, change_time, run_id }),
            _ => Err(Error::Damaged(format!("{text:?} does not say how far the change log is pruned"))),
        }
    }

    /// Deletes up to `limit` of the oldest changes that were made before `time`, and says how many.
    pub fn prune_changes(&mut self, time: i64, limit: i64) -> Result<usize> {
        let oldest = changes::table
            .select((changes::metalake_id, changes::sequence, changes::change_time, changes::run_id))
            .order(changes::sequence)
            .limit(limit);
        let oldest: Vec<(Id, i64, i64, Option<Id>)> = on_db!(self, |c| oldest.load(c))?;
        let mut by_metalake: BTreeMap<Id, Pruned> = BTreeMap::new();
        for (metalake_id, sequence, change_time, run_id) in oldest {
            if change_time >= time {
                break;
            }
            let pruned = by_metalake.entry(metalake_id).or_default();
            *pruned = pruned.with(Pruned { sequence, change_time, run_id: run_id.unwrap_or(0) });
        }
        let Some(last) = by_metalake.values().map(|pruned| pruned.sequence).max() else { return Ok(0) };
        for (metalake_id, pruned) in by_metalake {
            let Pruned { sequence, change_time, run_id } = pruned.with(self.pruned(metalake_id)?);
            self.set_meta(&pruned_key(metalake_id), &format!("{sequence} {change_time} {run_id}"))?;
        }
        self.note_changes_missed_by_webhooks(last)?;
        on_db!(self, |c| diesel::delete(changes::table.filter(changes::sequence.le(last))).execute(c))
    }

    pub fn purge_changes_of_metalake(&mut self, metalake_id: Id) -> Result<()> {
        let key = pruned_key(metalake_id);
        on_db!(self, |c| diesel::delete(meta::table.filter(meta::key.eq(key.as_str()))).execute(c))?;
        on_db!(self, |c| diesel::delete(changes::table.filter(changes::metalake_id.eq(metalake_id)))
            .execute(c))
        .map(drop)
    }
}
