//! A run: each node in turn, in one job, until one fails.

use std::sync::Arc;

use tarn_proto::{
    AssetKind, EdgeType, FlowRun, NodeRun, NodeState, Run, names::AssetName, run::Detail, time,
};
use tarn_store::Id;
use tarn_worker_api::Materialize;

use super::{
    FlowState,
    action::{Action, Destination},
    evaluate::{Evaluated, Outputs, Setting, failed_at},
    graph::{Graph, Node, refusal},
    produced::{Production, tables_beneath},
};
use crate::{
    Caller, Core, Error, Result,
    db::Db,
    managed::Managed,
    runs::{Lease, Report, cause_of, duration_between},
    sql::Trail,
    tables::{Origin, StoredColumns, TableWrite},
    text::end_of,
    worker::Job,
};

/// A run's record is saved several times a second, so what each node adds to it is bounded.
const LONGEST_LOG: usize = 16 << 10;
const LONGEST_ERROR: usize = 4 << 10;

/// What a node that has succeeded adds to its record.
#[derive(Default)]
struct Done {
    row_count: Option<u64>,
    table_version: Option<i64>,
    log: String,
}

struct Runner<'a> {
    setting: Setting<'a>,
    lease: Lease,
    report: &'a Report,
}

fn shortened(mut error: Error) -> Error {
    error.message.truncate(error.message.floor_char_boundary(LONGEST_ERROR));
    error
}

impl Db<'_> {
    fn flow_of_run(&mut self, flow_id: Id) -> Result<Managed> {
        self.managed_by_id(flow_id)?
            .ok_or_else(|| Error::refused("FLOW_DELETED", "the flow has been deleted"))
    }

    /// The flow as it is now, with no node started.
    pub fn flow_run_at_start(&mut self, flow_id: Id) -> Result<FlowRun> {
        let state = FlowState::of(&self.flow_of_run(flow_id)?)?;
        let pending = |node: &Node| NodeRun {
            id: node.id.clone(),
            kind: node.action.kind().into(),
            state: NodeState::Pending.into(),
            ..NodeRun::default()
        };
        // If the YAML cannot be read, the run itself fails and says why.
        let nodes: Vec<NodeRun> =
            state.graph().map(|graph| graph.nodes.iter().map(pending).collect()).unwrap_or_default();
        let total_nodes = nodes.len() as u32;
        Ok(FlowRun {
            yaml: state.yaml,
            source_path: state.source_path,
            nodes,
            completed_nodes: 0,
            total_nodes,
        })
    }

    /// The flow, and whose rights its run has.
    fn flow_to_run(&mut self, flow_id: Id, start_time: i64) -> Result<(Managed, Caller)> {
        let flow = self.flow_of_run(flow_id)?;
        flow.held.check_in_use()?;
        let state = FlowState::of(&flow)?;
        // A resumed run has YAML that the new owner may never have seen.
        if state.handover_time > start_time {
            return Err(Error::refused("OWNER_CHANGED", "the flow has changed hands since this run started"));
        }
        let caller = state.runner(self, flow_id)?;
        Ok((flow, caller))
    }

    /// Tables may have been made, and columns changed, since the flow was saved.
    fn renew_flow_lineage(&mut self, lease: Lease) -> Result<()> {
        self.check_lease(lease)?;
        let flow = self.flow_of_run(lease.item_id)?;
        let graph = FlowState::of(&flow)?.graph()?;
        self.record_flow_lineage(&flow, &graph)
    }
}

impl Runner<'_> {
    fn record(&self, place: usize, change: impl FnOnce(&mut NodeRun)) {
        self.report.update(|run| {
            let Some(Detail::Flow(flow)) = &mut run.detail else { return };
            if let Some(node) = flow.nodes.get_mut(place) {
                change(node);
            }
            flow.completed_nodes =
                flow.nodes.iter().filter(|it| it.state() == NodeState::Succeeded).count() as u32;
        });
    }

    fn record_end(&self, place: usize, state: NodeState, done: Done, error: String) {
        self.record(place, |node| {
            node.set_state(state);
            node.duration = duration_between(node.start_time, Some(time::now()));
            (node.row_count, node.table_version) = (done.row_count, done.table_version);
            node.error = error;
            // A script whose worker is lost keeps what it had printed.
            if !done.log.is_empty() {
                node.log = end_of(&done.log, LONGEST_LOG).to_owned();
            }
        });
    }

    async fn run_nodes(&self, job: &mut Job) -> Result<()> {
        let (nodes, mut outputs) = (&self.setting.graph.nodes, Outputs::new());
        for (place, node) in nodes.iter().enumerate() {
            self.record(place, |record| {
                record.set_state(NodeState::Running);
                record.start_time = Some(time::now());
            });
            let error = match self.run_node(job, place, &mut outputs).await {
                Ok(done) => {
                    self.record_end(place, NodeState::Succeeded, done, String::new());
                    continue;
                }
                Err(error) => shortened(error),
            };
            let (state, cause) = match error.reason {
                "CANCELLED" | "LEASE_LOST" => (NodeState::Cancelled, String::new()),
                _ => (NodeState::Failed, cause_of(error.clone())),
            };
            self.record_end(place, state, Done { log: job.take_log(), ..Done::default() }, cause);
            return Err(failed_at(node, error));
        }
        Ok(())
    }

    async fn run_node(&self, job: &mut Job, place: usize, outputs: &mut Outputs) -> Result<Done> {
        let Setting { core, caller, flow, graph, .. } = self.setting;
        let node = &graph.nodes[place];
        match &node.action {
            Action::Write(destination) => {
                let rows = self.setting.only_input(node, outputs)?.id;
                let write = self.table_write(node, destination)?;
                let (_, written) = core.write_relation(job, caller, write, rows).await?;
                Ok(Done {
                    row_count: Some(written.rows_added + written.rows_updated + written.rows_deleted),
                    table_version: written.state.map(|state| state.version),
                    log: written.notes.join("\n"),
                })
            }
            Action::Virtual { table, comment } => {
                let made = Production {
                    name: AssetName { kind: AssetKind::View, ..self.setting.table_name(table)? },
                    node: node.id.clone(),
                    comment: comment.clone(),
                    columns: self.setting.only_input(node, outputs)?.columns.clone(),
                    reads: tables_beneath(flow, graph, node)?,
                };
                let (caller, lease) = (caller.clone(), self.lease);
                core.write(move |db| db.produce_virtual_table(&caller, lease, made)).await?;
                Ok(Done::default())
            }
            _ => self.compute(job, place, outputs).await,
        }
    }

    /// SQL is computed here, or its time and its errors would be those of whichever node first read it.
    async fn compute(&self, job: &mut Job, place: usize, outputs: &mut Outputs) -> Result<Done> {
        let node = &self.setting.graph.nodes[place];
        let stored = self.columns_expected_of(place).await;
        let on_log =
            |log: &str| self.record(place, |record| record.log = end_of(log, LONGEST_LOG).to_owned());
        let Evaluated { rows, log, published, loaded } =
            self.setting.evaluate(job, node, outputs, stored, &on_log).await?;
        self.note_artifacts(published, loaded).await?;
        let Some(mut rows) = rows else { return Ok(Done { log, ..Done::default() }) };
        if matches!(node.action, Action::Sql { .. }) {
            rows = job.call(Materialize { relation: rows.id }).await?;
        }
        let row_count = rows.row_count;
        outputs.insert(place, rows);
        Ok(Done { row_count, table_version: None, log })
    }

    fn table_write(&self, node: &Node, destination: &Destination) -> Result<TableWrite> {
        Ok(TableWrite {
            name: self.setting.table_name(&destination.table)?,
            mode: destination.mode,
            key_columns: destination.keys.clone(),
            comment: destination.comment.clone(),
            origin: Some(Origin { lease: self.lease, step: node.id.clone() }),
        })
    }

    /// If the node is a file that goes straight into one table, and nowhere else.
    fn write_of_file(&self, place: usize) -> Option<TableWrite> {
        let nodes = &self.setting.graph.nodes;
        let readers: Vec<&Node> = nodes.iter().filter(|node| node.inputs.contains(&place)).collect();
        match (&nodes[place].action, readers.as_slice()) {
            (Action::File(_), [node @ Node { action: Action::Write(destination), .. }]) => {
                self.table_write(node, destination).ok()
            }
            _ => None,
        }
    }

    /// So that such a file is read as an upload to that table would be. If the write would be refused,
    /// that is for its own node to say.
    async fn columns_expected_of(&self, place: usize) -> StoredColumns {
        let Some(write) = self.write_of_file(place) else { return StoredColumns::default() };
        self.setting.core.check_table_write(self.setting.caller, &write).await.unwrap_or_default()
    }

    async fn note_artifacts(&self, published: Vec<Id>, loaded: Vec<Id>) -> Result<()> {
        if published.is_empty() && loaded.is_empty() {
            return Ok(());
        }
        let (flow, lease) = (self.setting.flow.object.clone(), self.lease);
        let noted = self.setting.core.write(move |db| {
            db.check_lease(lease)?;
            db.pin_flow_edges(&flow, EdgeType::Writes, &published)?;
            db.pin_flow_edges(&flow, EdgeType::Reads, &loaded)
        });
        noted.await
    }
}

/// The nodes that are still pending when it returns become skipped as the run ends.
pub(crate) async fn execute(core: Core, lease: Lease, run: Run, report: Arc<Report>) -> Result<()> {
    let start_time = run.start_time.as_ref().map_or(0, time::to_millis);
    let Some(Detail::Flow(FlowRun { yaml, source_path, .. })) = run.detail else {
        return Err(Error::internal("a flow's run has no snapshot"));
    };
    let (flow, caller) = core.read(move |db| db.flow_to_run(lease.item_id, start_time)).await?;
    let graph = tokio::task::spawn_blocking(move || Graph::parse(&yaml)).await?.map_err(refusal)?;
    let trail = Trail::default();
    let setting = Setting {
        core: &core,
        caller: &caller,
        flow: &flow,
        source_path: &source_path,
        graph: &graph,
        trail: &trail,
        lease: Some(lease),
    };
    let runner = Runner { setting, lease, report: &report };
    let mut job = core.job().await?;
    let outcome = runner.run_nodes(&mut job).await;
    drop(job);
    // What the run wrote stands either way, so this does not decide how it ended.
    if let Err(error) = core.write_batch(move |db| db.renew_flow_lineage(lease)).await {
        tracing::warn!(%error, "cannot renew the flow's lineage");
    }
    outcome
}
