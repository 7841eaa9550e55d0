//! Giving a flow its YAML: who may, and what follows from it.

use std::path::Path;

use prost::Message;
use tarn_proto::{
    Asset, AssetKind, Audit, CreateFlowRequest, Flow, Privilege, RestoreFlowRequest, Run, UpdateFlowRequest,
    names::{AssetName, SchemaName},
    run::Detail,
    time,
};
use tarn_store::Id;

use super::{
    FlowState,
    action::{Action, LONGEST_PATH, Python},
    author_of,
    graph::{Graph, about, refusal},
};
use crate::{
    Caller, Core, Error, Result,
    access::{Place, Rights, denied},
    db::Db,
    index::Author,
    managed::{Found, Managed, Slot},
    namespaces::is_owner,
    update_mask::Replaced,
};

/// A property that changes with the YAML, so that history and webhooks show the change.
const REVISION: &str = "revision";

/// The fields that a request sets.
#[derive(Default)]
struct Edit {
    description: Option<String>,
    yaml: Option<String>,
    source_path: Option<String>,
    label: Option<String>,
}

impl Edit {
    fn of(given: Flow, paths: &[String]) -> Result<Self> {
        let fields = [
            ("description", !given.description.is_empty()),
            ("yaml", !given.yaml.is_empty()),
            ("source_path", !given.source_path.is_empty()),
            ("label", !given.label.is_empty()),
        ];
        let replaced = Replaced::of(paths, &fields)?;
        Ok(Self {
            description: replaced.has("description").then_some(given.description),
            yaml: replaced.has("yaml").then_some(given.yaml),
            source_path: replaced.has("source_path").then_some(given.source_path),
            label: replaced.has("label").then_some(given.label),
        })
    }
}

fn check_paths(source_path: &str, graph: &Graph) -> Result<()> {
    if source_path.len() > LONGEST_PATH || source_path.contains('\0') {
        let problem = format!("`source_path` has at most {LONGEST_PATH} bytes, and no NUL character");
        return Err(Error::invalid("flow.source_path", problem));
    }
    let needs_source = |action: &Action| matches!(action, Action::File(file) if file.fileset.is_none() && Path::new(&file.path).is_relative());
    match graph.nodes.iter().find(|node| needs_source(&node.action)) {
        Some(node) if !Path::new(source_path).is_absolute() => {
            let cause = "its `path` is relative, but the flow came from no file that it could be beside";
            Err(refusal(vec![about(node, cause.into())]))
        }
        _ => Ok(()),
    }
}

/// The graph that `new` says, if the caller may save it in place of `old`.
fn permitted_graph(rights: &Rights, new: &FlowState, old: Option<&Graph>) -> Result<Graph> {
    let graph = new.graph()?;
    let is_known = |script: &Python| {
        let mut known = old.into_iter().flat_map(Graph::scripts);
        known.any(|it| it.code == script.code && it.packages == script.packages)
    };
    if !graph.scripts().all(is_known) {
        rights.require(Privilege::WriteScript, &Place::Metalake, "new or changed Python")?;
    }
    check_paths(&new.source_path, &graph).map(|()| graph)
}

impl Db<'_> {
    /// Owning the schema is enough to rename or delete a flow, but would here lend its owner's rights.
    fn check_borrows_nothing(&mut self, rights: &Rights, flow: &Managed) -> Result<()> {
        let owner_id = self.owner_id_of(flow.object.id)?;
        let is_its_owner = rights.principal_id == Some(owner_id) || rights.group_ids.contains(&owner_id);
        if is_its_owner || rights.owns(&Place::Metalake) {
            return Ok(());
        }
        Err(denied(format!(
            "flow {} runs with the rights of its own owner, so {} cannot change what it does without first \
             taking it over with `tarn owner set`",
            flow.name.full_name(),
            rights.name
        )))
    }

    fn insert_flow(&mut self, caller: &Caller, slot: Slot, given: Flow) -> Result<Managed> {
        let author = Author::person(caller, slot.held.catalog.metalake_id);
        let Flow { description, yaml, source_path, label, .. } = given;
        let (by, now) = (caller.name().to_owned(), Some(time::now()));
        let audit = Some(Audit { creator: by.clone(), create_time: now, updater: by, update_time: now });
        let mut state = FlowState { yaml, source_path, revision: 1, audit, ..FlowState::default() };
        let rights = self.rights(caller, author.metalake_id)?;
        rights.require_label(&label)?;
        let graph = permitted_graph(&rights, &state, None)?;

        let mut asset = Asset { comment: description, ..Asset::new(AssetKind::Flow, &slot.name.name) };
        asset.properties.insert(REVISION.into(), state.revision.to_string());
        let mut flow = self.create_managed(&author, slot, asset, state.encode_to_vec())?;
        // Only now is it known, since someone who has come in through a group alone had no user.
        state.saved_for = self.owner_id_of(flow.object.id)?;
        flow.state = state.encode_to_vec();
        self.save_managed(&author, &flow)?;
        self.set_label(caller, author.metalake_id, flow.object.id, &label)?;
        self.check_flow_has_no_cycle(caller, &flow, &graph)?;
        self.record_flow_lineage(&flow, &graph)?;
        Ok(flow)
    }

    /// Creates or replaces a flow, with every check of those calls.
    pub fn put_flow(&mut self, caller: &Caller, name: &AssetName, given: Flow) -> Result<Id> {
        self.ready_general_for_key(caller, &name.schema.catalog)?;
        match self.managed_or_free(caller, name, is_owner)? {
            Found::Free(slot) => self.insert_flow(caller, slot, given).map(|flow| flow.object.id),
            Found::Existing(flow) => {
                let id = flow.object.id;
                self.edit_flow(caller, flow, Edit::of(given, &["*".to_owned()])?).map(|_| id)
            }
        }
    }

    fn edit_flow(&mut self, caller: &Caller, mut flow: Managed, edit: Edit) -> Result<Flow> {
        let (author, old) = (author_of(caller, &flow), FlowState::of(&flow)?);
        let has_yaml = edit.yaml.is_some();
        let mut new = FlowState {
            yaml: edit.yaml.unwrap_or_else(|| old.yaml.clone()),
            source_missing: old.source_missing && edit.source_path.is_none(),
            source_path: edit.source_path.unwrap_or_else(|| old.source_path.clone()),
            ..old.clone()
        };
        let mut graphs = None;
        if has_yaml || new.source_path != old.source_path {
            let rights = self.rights(caller, author.metalake_id)?;
            self.check_borrows_nothing(&rights, &flow)?;
            let before = old.graph().ok();
            graphs = Some((permitted_graph(&rights, &new, before.as_ref())?, before));
        }
        let owner_id = self.owner_id_of(flow.object.id)?;
        if has_yaml && new.saved_for != owner_id {
            (new.saved_for, new.handover_time) = (owner_id, time::now_millis());
        }
        if new.yaml != old.yaml {
            new.revision += 1;
            flow.asset.properties.insert(REVISION.into(), new.revision.to_string());
            self.forget_loaded_artifacts(flow.object.id)?;
        }
        if let Some(label) = &edit.label {
            let before = self.label_of(flow.object.id)?;
            self.set_label(caller, author.metalake_id, flow.object.id, label)?;
            new.touches += u64::from(self.label_of(flow.object.id)? != before);
        }
        let description = edit.description.unwrap_or_else(|| flow.asset.comment.clone());
        if new != old || description != flow.asset.comment {
            let audit = new.audit.get_or_insert_default();
            (audit.updater, audit.update_time) = (caller.name().into(), Some(time::now()));
        }
        (flow.asset.comment, flow.state) = (description, new.encode_to_vec());
        self.save_managed(&author, &flow)?;
        if let Some((graph, before)) = graphs {
            self.reassign_virtual_tables(&author, &flow, &graph, before.as_ref())?;
            self.check_flow_has_no_cycle(caller, &flow, &graph)?;
            self.record_flow_lineage(&flow, &graph)?;
        }
        self.present_saved_flow(caller, flow)
    }
}

impl Core {
    pub async fn create_flow(&self, caller: Caller, request: CreateFlowRequest) -> Result<Flow> {
        self.write(move |db| {
            let name = SchemaName::parse(&request.parent)?.asset(AssetKind::Flow, request.flow_id);
            db.ready_general_for_key(&caller, &name.schema.catalog)?;
            let Found::Free(slot) = db.managed_or_free(&caller, &name, Rights::require_sight)? else {
                let message = format!("flow {} already exists", name.full_name());
                return Err(Error::taken(message));
            };
            let flow = db.insert_flow(&caller, slot, request.flow.unwrap_or_default())?;
            db.present_saved_flow(&caller, flow)
        })
        .await
    }

    pub async fn update_flow(&self, caller: Caller, request: UpdateFlowRequest) -> Result<Flow> {
        self.write(move |db| {
            let given = request.flow.unwrap_or_default();
            let flow = db.owned_flow(&caller, &given.name, &given.etag)?;
            let edit = Edit::of(given, &request.update_mask.unwrap_or_default().paths)?;
            db.edit_flow(&caller, flow, edit)
        })
        .await
    }

    pub async fn restore_flow(&self, caller: Caller, request: RestoreFlowRequest) -> Result<Flow> {
        self.write(move |db| {
            let flow = db.owned_flow(&caller, &request.name, &request.etag)?;
            let (_, row) = db.named_run(&caller, &request.run)?;
            let snapshot = match Run::decode(row.body.as_slice())?.detail {
                Some(Detail::Flow(snapshot)) if row.item_id == flow.object.id => snapshot,
                _ => {
                    let message = format!("run {} has no YAML of flow {}", row.id, flow.name.full_name());
                    return Err(Error::refused("NO_SNAPSHOT", message));
                }
            };
            // The file may have moved since, and what is beside it too.
            let source_path = FlowState::of(&flow)?.source_path.is_empty().then_some(snapshot.source_path);
            db.audit_detail(format!("from run {}", row.id));
            db.edit_flow(&caller, flow, Edit { yaml: Some(snapshot.yaml), source_path, ..Edit::default() })
        })
        .await
    }
}
