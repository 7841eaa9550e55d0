//! Flows: graphs of nodes that read and write tables. A flow is a managed asset and an item.

mod action;
mod columns;
mod evaluate;
mod file_words;
mod files;
mod graph;
mod produced;
mod readers;
mod run;
mod save;
mod yaml;

use prost::Message;
pub(crate) use run::execute;
use tarn_proto::{
    AssetKind, Audit, CheckFlowRequest, CheckFlowResponse, DeleteFlowRequest, Flow, GetFlowRequest,
    ListFlowsRequest, ListFlowsResponse, RenameFlowRequest, ReportFlowSourceRequest, names::AssetName,
};
use tarn_store::Id;

use self::graph::Graph;
use crate::{
    Caller, Core, Error, Result, access::Rights, db::Db, index::Author, managed::Managed,
    namespaces::is_owner,
};

/// A flow's `Managed::state`.
#[derive(Clone, PartialEq, Message)]
struct FlowState {
    #[prost(string, tag = "1")]
    yaml: String,
    #[prost(string, tag = "2")]
    source_path: String,
    #[prost(bool, tag = "3")]
    source_missing: bool,
    /// Its owner when its YAML was last saved, or 0 if it had none.
    #[prost(int64, tag = "4")]
    saved_for: Id,
    /// When `saved_for` last changed, in milliseconds.
    #[prost(int64, tag = "5")]
    handover_time: i64,
    /// How many YAML texts it has had.
    #[prost(uint64, tag = "6")]
    revision: u64,
    #[prost(message, optional, tag = "7")]
    audit: Option<Audit>,
    /// How often its label has changed, which is kept elsewhere but must change its etag.
    #[prost(uint64, tag = "8")]
    touches: u64,
}

impl FlowState {
    fn of(flow: &Managed) -> Result<Self> {
        Ok(Self::decode(flow.state.as_slice())?)
    }

    fn graph(&self) -> Result<Graph> {
        Graph::parse(&self.yaml).map_err(graph::refusal)
    }

    fn runner(&self, db: &mut Db<'_>, flow_id: Id) -> Result<Caller> {
        db.runner(flow_id, self.saved_for, "flow")
    }
}

fn flow_name(text: &str) -> Result<AssetName> {
    let name = AssetName::parse(text)?;
    if name.kind != AssetKind::Flow {
        return Err(Error::invalid("name", format!("a {}'s name was given for a flow's", name.kind.word())));
    }
    Ok(name)
}

fn author_of(caller: &Caller, flow: &Managed) -> Author {
    Author::person(caller, flow.object.metalake_id)
}

impl Db<'_> {
    /// For a change.
    fn owned_flow(&mut self, caller: &Caller, name: &str, etag: &str) -> Result<Managed> {
        let flow = self.managed(caller, &flow_name(name)?, is_owner)?;
        flow.held.check_writable()?;
        flow.check_etag(etag).map(|()| flow)
    }

    /// Without nodes and edges.
    fn listed_flow(&mut self, caller: &Caller, flow: &Managed, state: FlowState) -> Result<Flow> {
        let (id, rights) = (flow.object.id, self.rights(caller, flow.object.metalake_id)?);
        Ok(Flow {
            name: flow.name.to_string(),
            id: id.to_string(),
            full_name: flow.name.full_name(),
            description: flow.asset.comment.clone(),
            source_path: state.source_path,
            source_missing: state.source_missing,
            statistics: Some(self.run_statistics(id)?),
            artifact_count: self.count_artifacts_of(&rights, id)?,
            label: self.label_of(id)?,
            audit: state.audit,
            etag: flow.etag(),
            ..Flow::default()
        })
    }

    /// The caller must be known to see it.
    pub fn present_flow(&mut self, caller: &Caller, flow: &Managed) -> Result<Flow> {
        let mut state = FlowState::of(flow)?;
        // YAML that a later version refuses must still be there to be got and mended.
        let shown = state.graph().map(|graph| (graph.shown_nodes(), graph.shown_edges()));
        let ((nodes, edges), yaml) = (shown.unwrap_or_default(), std::mem::take(&mut state.yaml));
        Ok(Flow { yaml, nodes, edges, ..self.listed_flow(caller, flow, state)? })
    }

    /// As the store has it after a change.
    fn present_saved_flow(&mut self, caller: &Caller, flow: Managed) -> Result<Flow> {
        let saved = self.managed_by_id(flow.object.id)?.unwrap_or(flow);
        self.present_flow(caller, &saved)
    }

    /// Changes a flow's etag, for a change to what is kept beside it.
    pub fn touch_flow(&mut self, caller: &Caller, id: Id) -> Result<()> {
        let Some(mut flow) = self.managed_by_id(id)? else { return Ok(()) };
        let mut state = FlowState::of(&flow)?;
        state.touches += 1;
        flow.state = state.encode_to_vec();
        self.save_managed(&author_of(caller, &flow), &flow)
    }

    /// The flows whose YAML names a table, whoever may see them.
    pub fn flows_reading(&mut self, table: &Managed) -> Result<Vec<Managed>> {
        let mut flows = Vec::new();
        for id in self.ids_of_flows_reading(table.object.id)? {
            flows.extend(self.managed_by_id(id)?);
        }
        Ok(flows)
    }

    /// For a flow that is being dropped. Its virtual tables go, and its physical ones stay.
    pub fn forget_flow(&mut self, author: &Author, flow: &Managed) -> Result<()> {
        for table in self.virtual_tables_of(flow.object.id)? {
            self.drop_managed(author, &table)?;
        }
        self.delete_reads_and_writes(flow.object.id)
    }

    /// `force` deletes it even if other flows read its virtual tables.
    pub fn remove_flow(&mut self, caller: &Caller, name: &str, etag: &str, force: bool) -> Result<()> {
        let flow = self.owned_flow(caller, name, etag)?;
        if !force {
            self.check_nothing_else_reads(caller, &flow)?;
        }
        self.drop_managed(&author_of(caller, &flow), &flow)
    }

    fn check_nothing_else_reads(&mut self, caller: &Caller, flow: &Managed) -> Result<()> {
        let (own, mut readers) = (self.virtual_tables_of(flow.object.id)?, Vec::new());
        for table in &own {
            readers.extend(self.readers_of(table)?);
        }
        readers.retain(|it| {
            it.object.id != flow.object.id && own.iter().all(|table| table.object.id != it.object.id)
        });
        if readers.is_empty() {
            return Ok(());
        }
        let message = format!(
            "the virtual tables of flow {} would go with it, and are read by {}; use --force to delete it anyway",
            flow.name.full_name(),
            self.name_readers(caller, flow.object.metalake_id, &readers)?
        );
        Err(Error::refused("TABLE_IN_USE", message))
    }
}

impl Core {
    pub async fn list_flows(&self, caller: Caller, request: ListFlowsRequest) -> Result<ListFlowsResponse> {
        self.read(move |db| {
            let ListFlowsRequest { parent, page_size, page_token, source_path } = request;
            let (page, next_page_token) =
                db.managed_page(&caller, &parent, &[AssetKind::Flow], page_size, &page_token)?;
            let mut flows = Vec::new();
            for flow in page {
                let state = FlowState::of(&flow)?;
                if source_path.is_empty() || source_path == state.source_path {
                    flows.push(db.listed_flow(&caller, &flow, state)?);
                }
            }
            Ok(ListFlowsResponse { flows, next_page_token })
        })
        .await
    }

    pub async fn get_flow(&self, caller: Caller, request: GetFlowRequest) -> Result<Flow> {
        self.read(move |db| {
            let flow = db.managed(&caller, &flow_name(&request.name)?, Rights::require_sight)?;
            db.present_flow(&caller, &flow)
        })
        .await
    }

    pub async fn rename_flow(&self, caller: Caller, request: RenameFlowRequest) -> Result<Flow> {
        self.write(move |db| {
            let mut flow = db.owned_flow(&caller, &request.name, &request.etag)?;
            db.rename_managed(&author_of(&caller, &flow), &mut flow, &request.new_flow_id)?;
            db.present_saved_flow(&caller, flow)
        })
        .await
    }

    pub async fn delete_flow(&self, caller: Caller, request: DeleteFlowRequest) -> Result<()> {
        self.write(move |db| db.remove_flow(&caller, &request.name, &request.etag, request.force)).await
    }

    pub async fn check_flow(&self, caller: Caller, request: CheckFlowRequest) -> Result<CheckFlowResponse> {
        let CheckFlowRequest { parent, yaml } = request;
        self.read(move |db| db.parent(&caller, &parent).map(drop)).await?;
        let checked = tokio::task::spawn_blocking(move || match Graph::parse(&yaml) {
            Ok(graph) => CheckFlowResponse {
                problems: Vec::new(),
                nodes: graph.shown_nodes(),
                edges: graph.shown_edges(),
                flow_id: graph.name,
                description: graph.description,
            },
            Err(problems) => CheckFlowResponse { problems, ..CheckFlowResponse::default() },
        });
        Ok(checked.await?)
    }

    pub async fn report_flow_source(&self, caller: Caller, request: ReportFlowSourceRequest) -> Result<Flow> {
        self.write(move |db| {
            let mut flow = db.owned_flow(&caller, &request.name, "")?;
            let state = FlowState::of(&flow)?;
            if !state.source_path.is_empty() && state.source_path == request.source_path {
                flow.state = FlowState { source_missing: request.missing, ..state }.encode_to_vec();
                db.save_managed(&author_of(&caller, &flow), &flow)?;
            }
            db.present_saved_flow(&caller, flow)
        })
        .await
    }
}
