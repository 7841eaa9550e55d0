//! What would stop working without a table.

use std::collections::HashSet;

use tarn_proto::{AssetKind, EdgeType};
use tarn_store::Id;

use super::produced::is_spelled_alike;
use crate::{Caller, Result, db::Db, managed::Managed};

const MOST_NAMED: usize = 20;

impl Db<'_> {
    /// The flows and virtual tables that read a table, also through virtual tables, whoever may see them.
    pub fn readers_of(&mut self, table: &Managed) -> Result<Vec<Managed>> {
        let (mut readers, mut seen) = (Vec::new(), HashSet::from([table.object.id]));
        let mut pending = self.direct_readers_of(table)?;
        while let Some(reader) = pending.pop() {
            if !seen.insert(reader.object.id) {
                continue;
            }
            if reader.name.kind == AssetKind::View {
                pending.extend(self.direct_readers_of(&reader)?);
            }
            readers.push(reader);
        }
        Ok(readers)
    }

    fn direct_readers_of(&mut self, table: &Managed) -> Result<Vec<Managed>> {
        let mut readers = Vec::new();
        for flow in self.flows_reading(table)? {
            for produced in self.virtual_tables_of(flow.object.id)? {
                if self.produced_from(&produced)?.0.iter().any(|read| is_spelled_alike(read, &table.name)) {
                    readers.push(produced);
                }
            }
            readers.push(flow);
        }
        for edge in self.edges_to(&[table.object.id], &[EdgeType::ViewOf as i32], i64::MAX)? {
            readers.extend(self.managed_by_id(edge.owner_id)?);
        }
        Ok(readers)
    }

    /// For a message. Of those that the caller may not see, it says only that there are some.
    pub fn name_readers(&mut self, caller: &Caller, metalake_id: Id, readers: &[Managed]) -> Result<String> {
        let rights = self.rights(caller, metalake_id)?;
        let words = |reader: &Managed| {
            let kind = if reader.name.kind == AssetKind::Flow { "flow" } else { "virtual table" };
            format!("{kind} {}", reader.name.full_name())
        };
        let mut named: Vec<String> = readers.iter().filter(|it| rights.sees(&it.place)).map(words).collect();
        let has_hidden = named.len() < readers.len();
        named.sort();
        named.dedup();
        if named.len() > MOST_NAMED {
            let more = named.split_off(MOST_NAMED).len();
            named.push(format!("{more} more"));
        }
        named
            .extend(has_hidden.then(|| "one or more flows or virtual tables that you cannot see".to_owned()));
        Ok(named.join(", "))
    }
}
