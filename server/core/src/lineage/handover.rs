//! Moving manual edges to the asset or column that a person says another became.

use std::collections::HashMap;

use prost::Message;
use tarn_proto::Column;
use tarn_store::{Id, lineage::StatedEdge};

use super::{
    graph::SOURCE_OF,
    statement::{ColumnRef, Statement},
};
use crate::{Result, db::Db};

impl Db<'_> {
    /// `successors` has the column that each old `Column.id` became. The two assets are the same if only
    /// a column was renamed. Returns whether any edge changed.
    pub fn hand_over_edges(
        &mut self,
        old_id: Id,
        new_id: Id,
        successors: &HashMap<u32, Column>,
    ) -> Result<bool> {
        let mut rows = self.stated_edges_of(&[old_id], &[SOURCE_OF], i64::MAX)?;
        rows.extend(self.stated_edges_to(&[old_id], &[SOURCE_OF], i64::MAX)?);
        rows.retain(|row| row.edge_key == row.target_id);
        let follow = |id: Id| if id == old_id { new_id } else { id };
        let mut has_changed = false;
        for row in rows {
            let mut statement = Statement::decode(row.body.as_slice())?;
            for pair in &mut statement.pairs {
                let column = if row.owner_id == old_id { &mut pair.owner } else { &mut pair.target };
                match successors.get(&column.id) {
                    Some(successor) => *column = ColumnRef { name: successor.name.clone(), id: successor.id },
                    // In another asset its id is another column's.
                    None if old_id != new_id => column.id = 0,
                    None => {}
                }
            }
            statement.drop_repeats();
            let (owner_id, target_id) = (follow(row.owner_id), follow(row.target_id));
            let body = statement.encode_to_vec();
            let moved = StatedEdge { owner_id, target_id, edge_key: target_id, body, ..row };
            let is_taken = old_id != new_id && self.stated_edge(moved.key())?.is_some();
            if moved != row && owner_id != target_id && !is_taken {
                self.delete_stated_edge(row.key())?;
                self.put_stated_edges(&[moved])?;
                has_changed = true;
            }
        }
        Ok(has_changed)
    }
}
