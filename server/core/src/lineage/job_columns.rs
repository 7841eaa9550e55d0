//! A job's or flow's columns are named after the datasets that it writes, and some of those may be hidden.

use std::collections::HashSet;

use prost::Message;
use tarn_store::Id;

use super::{
    graph::{Graph, WRITES},
    is_job_or_flow,
    link::{Columns, Link},
    statement::Statement,
};
use crate::{Result, db::Db};

impl Graph<'_> {
    /// Finds the job's columns that belong to datasets which the caller may see.
    fn load_job_columns(&mut self, db: &mut Db<'_>, job_id: Id) -> Result<()> {
        if self.tracing.job_columns.contains_key(&job_id) {
            return Ok(());
        }
        let rows = db.stated_edges_of(&[job_id], &[WRITES], i64::MAX)?;
        self.tracing.spend(rows.iter().map(|row| row.body.len()).sum());
        self.load(db, rows.iter().map(|row| row.target_id))?;
        let mut shown = HashSet::new();
        for row in rows.iter().filter(|row| !self.hides(row.target_id)) {
            let pairs = Statement::decode(row.body.as_slice())?.pairs;
            shown.extend(pairs.into_iter().map(|pair| pair.owner.name));
        }
        self.tracing.job_columns.insert(job_id, shown);
        Ok(())
    }

    /// Drops the pairs that name another column of a job.
    pub fn hide_job_columns(&mut self, db: &mut Db<'_>, link: &Link, columns: &mut Columns) -> Result<()> {
        let count = columns.pairs.len();
        if self.sees_all_contents || count == 0 {
            return Ok(());
        }
        for id in [link.target, link.owner] {
            if self.objects.get(&id).is_some_and(is_job_or_flow) {
                self.load_job_columns(db, id)?;
                let shown = &self.tracing.job_columns[&id];
                columns
                    .pairs
                    .retain(|pair| shown.contains(if id == link.target { &pair.0 } else { &pair.1 }));
            }
        }
        columns.is_complete &= columns.pairs.len() == count;
        Ok(())
    }
}
