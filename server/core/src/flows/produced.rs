//! Virtual tables whose rows are what a flow's node gives.

use prost::Message;
use tarn_proto::{Asset, AssetKind, Column, Detail, EdgeType, Table, names::AssetName};
use tarn_store::Id;
use tarn_worker_api::Relation;

use super::{
    FlowState,
    action::{Action, Parts},
    evaluate::{Outputs, Setting, failed_at},
    graph::{Graph, Node},
};
use crate::{
    Caller, Core, Error, Result,
    access::Rights,
    db::Db,
    index::Author,
    managed::{Found, Managed, complete_name},
    runs::Lease,
    sql::Trail,
    tables::{StoredColumns, TableState},
    worker::Job,
};

const ABANDONED: &str = "its flow no longer defines it";

/// What a run's node says of a virtual table.
pub(super) struct Production {
    pub name: AssetName,
    pub node: String,
    pub comment: String,
    pub columns: Vec<Column>,
    pub reads: Vec<AssetName>,
}

/// The flow that produces a table, as it is now.
struct Producer {
    flow: Managed,
    source_path: String,
    graph: Graph,
    /// That of the node which defines the table.
    place: usize,
}

fn virtual_target(node: &Node) -> Option<&Parts> {
    if let Action::Virtual { table, .. } = &node.action { Some(table) } else { None }
}

pub(super) fn is_spelled_alike(one: &AssetName, other: &AssetName) -> bool {
    one.full_name().to_lowercase() == other.full_name().to_lowercase()
}

pub(super) fn tables_beneath(flow: &Managed, graph: &Graph, node: &Node) -> Result<Vec<AssetName>> {
    let upstream = graph.upstream_of(node);
    let tables = upstream.iter().flat_map(|(_, earlier)| earlier.action.tables_read());
    tables.map(|parts| complete_name(parts.clone(), AssetKind::Table, &flow.name.schema)).collect()
}

fn blocker(node: &Node) -> Option<String> {
    match node.action {
        Action::Python(_) => Some(format!("node {} runs Python", node.id)),
        Action::File(_) => Some(format!("node {} reads a whole file", node.id)),
        _ => None,
    }
}

/// The node that names the table, or else the one that did before the table was renamed.
fn node_defining<'g>(
    flow: &Managed,
    table: &Managed,
    graph: &'g Graph,
    earlier: Option<&Node>,
) -> Option<&'g Node> {
    let names_it = |node: &&Node| {
        let name = virtual_target(node).and_then(|parts| flow.name.schema.complete(AssetKind::View, parts));
        name.is_some_and(|name| is_spelled_alike(&name, &table.name))
    };
    graph.nodes.iter().find(names_it).or_else(|| {
        let target = virtual_target(earlier?)?;
        graph.nodes.iter().find(|node| virtual_target(node) == Some(target))
    })
}

impl Db<'_> {
    pub(super) fn virtual_tables_of(&mut self, flow_id: Id) -> Result<Vec<Managed>> {
        let mut tables = Vec::new();
        for id in self.made_by_flow(flow_id)? {
            if let Some(table) = self.managed_by_id(id)?.filter(|it| it.name.kind == AssetKind::View)
                && TableState::of(&table)?.producer_flow_id == flow_id
            {
                tables.push(table);
            }
        }
        Ok(tables)
    }

    /// After a change to the YAML. A table that no node defines stays, with its grants, but cannot be read.
    pub(super) fn reassign_virtual_tables(
        &mut self,
        author: &Author,
        flow: &Managed,
        graph: &Graph,
        before: Option<&Graph>,
    ) -> Result<()> {
        for mut table in self.virtual_tables_of(flow.object.id)? {
            let mut state = TableState::of(&table)?;
            let earlier = before.and_then(|it| it.nodes.iter().find(|node| node.id == state.producer_node));
            let node = node_defining(flow, &table, graph, earlier);
            state.producer_node = node.map(|node| node.id.clone()).unwrap_or_default();
            table.state = state.encode_to_vec();
            self.save_managed(author, &table)?;
        }
        Ok(())
    }

    /// It does not look into what the caller may not see. A cycle through that is refused when it is read.
    pub(super) fn check_flow_has_no_cycle(
        &mut self,
        caller: &Caller,
        flow: &Managed,
        graph: &Graph,
    ) -> Result<()> {
        for node in &graph.nodes {
            let Some(parts) = virtual_target(node) else { continue };
            let name = complete_name(parts.clone(), AssetKind::View, &flow.name.schema)?;
            let mut reads = tables_beneath(flow, graph, node)?;
            reads.retain(|read| {
                is_spelled_alike(read, &name) || self.managed(caller, read, Rights::require_sight).is_ok()
            });
            self.check_no_cycle(&name, &reads).map_err(|error| failed_at(node, error))?;
        }
        Ok(())
    }

    /// Creates the table or renews its columns.
    pub(super) fn produce_virtual_table(
        &mut self,
        caller: &Caller,
        lease: Lease,
        made: Production,
    ) -> Result<()> {
        self.check_lease(lease)?;
        let author =
            Author { metalake_id: lease.metalake_id, caller: caller.clone(), run_id: Some(lease.run_id) };
        let found = self.managed_or_free(caller, &made.name, Rights::require_sight)?;
        let state = TableState {
            source_item_id: lease.item_id,
            source_run_id: lease.run_id,
            producer_flow_id: lease.item_id,
            producer_node: made.node,
            ..TableState::default()
        };
        let table = match found {
            Found::Existing(mut table) => {
                if TableState::of(&table)?.producer_flow_id != lease.item_id {
                    let name = table.name.full_name();
                    let message =
                        format!("table {name} already exists, and is no virtual table of this flow's");
                    return Err(Error::taken(message));
                }
                table.state = state.encode_to_vec();
                table.asset.columns = made.columns;
                if !made.comment.is_empty() {
                    table.asset.comment = made.comment;
                }
                self.save_managed(&author, &table)?;
                table
            }
            Found::Free(slot) => {
                let asset = Asset {
                    comment: made.comment,
                    columns: made.columns,
                    detail: Some(Detail::Table(Table { table_type: "VIRTUAL".into(), ..Table::default() })),
                    ..Asset::new(AssetKind::View, &slot.name.name)
                };
                self.create_managed(&author, slot, asset, state.encode_to_vec())?
            }
        };
        self.check_no_cycle(&table.name, &made.reads)?;
        let flow = self.object(lease.item_id)?.ok_or_else(|| Error::internal("a running flow has no row"))?;
        self.pin_flow_edges(&flow, EdgeType::Writes, &[table.object.id])
    }

    fn producer_of(&mut self, table: &Managed) -> Result<Option<Producer>> {
        let TableState { producer_flow_id, producer_node, .. } = TableState::of(table)?;
        let Some(flow) = self.managed_by_id(producer_flow_id)? else { return Ok(None) };
        let state = FlowState::of(&flow)?;
        let Ok(graph) = state.graph() else { return Ok(None) };
        let place =
            graph.nodes.iter().position(|node| node.id == producer_node && virtual_target(node).is_some());
        Ok(place.map(|place| Producer { flow, source_path: state.source_path, graph, place }))
    }

    /// The tables that it reads, and why it cannot be inlined in its reader's plan.
    pub fn produced_from(&mut self, table: &Managed) -> Result<(Vec<AssetName>, Vec<String>)> {
        let Some(Producer { flow, graph, place, .. }) = self.producer_of(table)? else {
            return Ok((Vec::new(), vec![ABANDONED.to_owned()]));
        };
        let node = &graph.nodes[place];
        let blockers =
            graph.upstream_of(node).into_iter().filter_map(|(_, earlier)| blocker(earlier)).collect();
        Ok((tables_beneath(&flow, &graph, node)?, blockers))
    }
}

impl Core {
    /// Goes through the nodes that the table is made from, with the reader's rights. Nothing is written or
    /// published, and only files and scripts are computed before the rows are read.
    pub(crate) async fn open_produced(
        &self,
        job: &mut Job,
        caller: &Caller,
        table: &Managed,
        trail: &Trail,
    ) -> Result<Relation> {
        let wanted = table.clone();
        let producer = self.read(move |db| db.producer_of(&wanted)).await?;
        let Producer { flow, source_path, graph, place } =
            producer.ok_or_else(|| Error::missing(ABANDONED))?;
        let setting = Setting {
            core: self,
            caller,
            flow: &flow,
            source_path: &source_path,
            graph: &graph,
            trail,
            lease: None,
        };
        let (writer, mut outputs) = (&graph.nodes[place], Outputs::new());
        for (place, node) in graph.upstream_of(writer) {
            let evaluated =
                setting.evaluate(job, node, &outputs, StoredColumns::default(), &|_: &str| {}).await;
            if let Some(rows) = evaluated.map_err(|error| failed_at(node, error))?.rows {
                outputs.insert(place, rows);
            }
        }
        setting.only_input(writer, &outputs).cloned().map_err(|error| failed_at(writer, error))
    }
}
