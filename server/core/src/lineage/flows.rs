//! The edges of flows. One to a table that the YAML names follows that name. One to what a run made or
//! loaded is pinned to its id.

use std::collections::{BTreeSet, HashMap, hash_map::Entry};

use prost::Message;
use tarn_proto::{
    AssetKind, Catalog, EdgeType,
    names::{self, CatalogName, SchemaName},
};
use tarn_store::{Id, Object, UNRESOLVED, lineage::StatedEdge};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    FLOW,
    graph::{READS, WRITES, is_present},
    openlineage::active_child,
    shape::load_shapes,
    statement::{ColumnRef, Pair, Statement},
};
use crate::{
    Result,
    access::{Places, Rights},
    db::Db,
    index::SCHEMA,
    managed::complete_name,
};

/// What a flow does with one table that it reads or writes.
#[derive(Default)]
pub(crate) struct TableUse {
    /// The table's column, and the flow's.
    pub pairs: BTreeSet<(String, String)>,
    /// The table's columns that the flow needs though they reach nothing that it writes.
    pub indirect: BTreeSet<String>,
    /// It may use other columns too.
    pub is_partial: bool,
}

impl TableUse {
    fn statement(self, table: Vec<String>) -> Statement {
        let pair = |(target, owner): (String, String)| Pair {
            target: ColumnRef::named(target),
            owner: ColumnRef::named(owner),
        };
        Statement {
            pairs: self.pairs.into_iter().map(pair).collect(),
            indirect: self.indirect.into_iter().map(ColumnRef::named).collect(),
            is_of_flow: true,
            is_partial: self.is_partial,
            table,
            ..Statement::default()
        }
    }
}

fn is_pinned(row: &StatedEdge) -> bool {
    row.edge_key == row.target_id
}

fn edge_of(flow: &Object, edge_type: EdgeType, edge_key: i64, target_id: Id, said: &Statement) -> StatedEdge {
    StatedEdge {
        owner_id: flow.id,
        edge_type: edge_type.into(),
        edge_key,
        metalake_id: flow.metalake_id,
        target_id,
        body: said.encode_to_vec(),
    }
}

impl Db<'_> {
    /// The one that is spelled so, or else the only one that differs in case alone.
    fn catalog_id_in_any_case(&mut self, metalake_id: Id, name: &str) -> Result<Option<Id>> {
        if let Some(catalog) = self.find::<Catalog>(metalake_id, name)? {
            return Ok(Some(catalog.id));
        }
        let mut alike = self.all::<Catalog>(metalake_id)?;
        alike.retain(|catalog| catalog.name.to_lowercase() == name.to_lowercase());
        Ok(alike.first().filter(|_| alike.len() == 1).map(|catalog| catalog.id))
    }

    /// The table or view in the index that a flow in `home` means, whoever may see it.
    pub fn table_named_by_flow(
        &mut self,
        metalake_id: Id,
        home: &SchemaName,
        parts: &[String],
    ) -> Result<Option<Id>> {
        let Ok(name) = complete_name(parts.to_vec(), AssetKind::Table, home) else { return Ok(None) };
        let Some(catalog_id) = self.catalog_id_in_any_case(metalake_id, &name.schema.catalog.catalog)? else {
            return Ok(None);
        };
        match active_child(self, catalog_id, SCHEMA, &names::full_name(&name.schema.path))? {
            Some(schema_id) => active_child(self, schema_id, AssetKind::Table.into(), &name.name),
            None => Ok(None),
        }
    }

    /// That table's columns. Empty if it is hidden, or they are not known.
    pub fn columns_named_by_flow(
        &mut self,
        rights: &Rights,
        home: &SchemaName,
        parts: &[String],
    ) -> Result<Vec<String>> {
        let id = self.table_named_by_flow(rights.metalake_id, home, parts)?;
        let Some(table) = id.map(|id| self.object(id)).transpose()?.flatten() else { return Ok(Vec::new()) };
        if !rights.sees(&Places::default().of(self, &table)?) {
            return Ok(Vec::new());
        }
        Ok(load_shapes(self, &[table.id])?.remove(&table.id).unwrap_or_default().names)
    }

    /// Replaces the flow's edges of one type that go by name.
    pub fn put_flow_edges(
        &mut self,
        flow: &Object,
        home: &SchemaName,
        edge_type: EdgeType,
        uses: impl IntoIterator<Item = (Vec<String>, TableUse)>,
    ) -> Result<()> {
        let held = self.stated_edges_of(&[flow.id], &[edge_type.into()], i64::MAX)?;
        let mut held: HashMap<i64, StatedEdge> =
            held.into_iter().filter(|row| !is_pinned(row)).map(|row| (row.edge_key, row)).collect();
        let mut changed = Vec::new();
        for (table, used) in uses {
            // Negative, so that it is no target's id.
            let key = xxh3_64(names::full_name(&table).as_bytes()) as i64 | i64::MIN;
            let before = held.remove(&key);
            let found = self.table_named_by_flow(flow.metalake_id, home, &table)?;
            let target_id = match (found, &before) {
                (Some(id), _) => id,
                // What has left the index keeps its readers, so that its impact can be asked about.
                (None, Some(before)) if self.has_left_the_index(before.target_id)? => before.target_id,
                (None, _) => UNRESOLVED,
            };
            let row = edge_of(flow, edge_type, key, target_id, &used.statement(table));
            if before.as_ref() != Some(&row) {
                changed.push(row);
            }
        }
        self.delete_flow_edges(held.values())?;
        Ok(self.put_stated_edges(&changed)?)
    }

    fn has_left_the_index(&mut self, id: Id) -> Result<bool> {
        Ok(self.object(id)?.is_some_and(|object| !is_present(&object)))
    }

    fn delete_flow_edges<'a>(&mut self, rows: impl IntoIterator<Item = &'a StatedEdge>) -> Result<()> {
        for row in rows {
            self.delete_stated_edge(row.key())?;
        }
        Ok(())
    }

    /// No id may be there twice.
    pub fn pin_flow_edges(&mut self, flow: &Object, edge_type: EdgeType, target_ids: &[Id]) -> Result<()> {
        let said = TableUse::default().statement(Vec::new());
        let rows: Vec<StatedEdge> =
            target_ids.iter().map(|&id| edge_of(flow, edge_type, id, id, &said)).collect();
        Ok(self.put_stated_edges(&rows)?)
    }

    /// The virtual tables and artifacts that its runs have made. Some may have been dropped since.
    pub fn made_by_flow(&mut self, flow_id: Id) -> Result<Vec<Id>> {
        let rows = self.stated_edges_of(&[flow_id], &[WRITES], i64::MAX)?;
        Ok(rows.iter().filter(|row| is_pinned(row)).map(|row| row.target_id).collect())
    }

    pub fn forget_loaded_artifacts(&mut self, flow_id: Id) -> Result<()> {
        let rows = self.stated_edges_of(&[flow_id], &[READS], i64::MAX)?;
        self.delete_flow_edges(rows.iter().filter(|row| is_pinned(row)))
    }

    /// Those of jobs are left out.
    fn flow_edges_to(&mut self, target_id: Id, types: &[i32]) -> Result<Vec<StatedEdge>> {
        let mut rows = Vec::new();
        for row in self.stated_edges_to(&[target_id], types, i64::MAX)? {
            if Statement::decode(row.body.as_slice())?.is_of_flow {
                rows.push(row);
            }
        }
        Ok(rows)
    }

    pub fn ids_of_flows_reading(&mut self, table_id: Id) -> Result<BTreeSet<Id>> {
        Ok(self.flow_edges_to(table_id, &[READS])?.iter().map(|row| row.owner_id).collect())
    }

    /// For a managed asset that has just been created, perhaps with the id of a dropped one.
    pub fn link_flows_to_new(&mut self, metalake_id: Id, id: Id, kind: AssetKind) -> Result<()> {
        let rows = self.flow_edges_to(id, &[READS, WRITES])?;
        self.delete_flow_edges(rows.iter().filter(|row| is_pinned(row)))?;
        if kind.family() == AssetKind::Table { self.resolve_flow_edges(metalake_id) } else { Ok(()) }
    }

    /// Flows go by name, so those of its old name lose a table, and those of its new name gain it.
    pub fn link_flows_to_renamed(&mut self, metalake_id: Id, table_id: Id) -> Result<()> {
        let mut rows = self.flow_edges_to(table_id, &[READS, WRITES])?;
        rows.retain(|row| !is_pinned(row));
        rows.iter_mut().for_each(|row| row.target_id = UNRESOLVED);
        self.put_stated_edges(&rows)?;
        self.resolve_flow_edges(metalake_id)
    }

    /// Without the metalake's name, which finding a table does not take.
    fn home_of_flow(&mut self, flow_id: Id) -> Result<Option<SchemaName>> {
        let Some(flow) = self.object(flow_id)? else { return Ok(None) };
        let (Some(catalog), Some(schema)) = (self.object(flow.catalog_id)?, self.object(flow.parent_id)?)
        else {
            return Ok(None);
        };
        Ok(Some(CatalogName::new("", catalog.name).schema(names::parse_full_name(&schema.name)?)))
    }

    pub(super) fn resolve_flow_edges(&mut self, metalake_id: Id) -> Result<()> {
        self.resolve_item_edges(metalake_id)?;
        let (mut homes, mut resolved) = (HashMap::<Id, Option<SchemaName>>::new(), Vec::new());
        for row in self.loose_stated_edges(metalake_id, FLOW)? {
            let home = match homes.entry(row.owner_id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => unknown.insert(self.home_of_flow(row.owner_id)?),
            };
            let table = Statement::decode(row.body.as_slice())?.table;
            if let Some(home) = home.as_ref()
                && let Some(target_id) = self.table_named_by_flow(metalake_id, home, &table)?
            {
                resolved.push(StatedEdge { target_id, ..row });
            }
        }
        Ok(self.put_stated_edges(&resolved)?)
    }
}
