//! All that differs between the kinds of item.

use std::sync::Arc;

use futures::FutureExt;
use tarn_proto::{
    AssetCounts, AssetKind, Privilege, Run, Scope,
    names::{self, AssetName, Collection},
    run::Detail,
};
use tarn_store::{Id, ObjectState};

use super::{Item, flow};
use crate::{
    Caller, Code, Core, Error, Result,
    access::{Place, Places, Rights},
    db::Db,
    discovery, flows,
    ingestions::{SavedIngestion, place_of_item},
    record::{Body, Record},
    runs::{Execution, Lease, Progress, Report, Veil},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ItemKind {
    Ingestion,
    Flow,
}

/// Decides on starting, cancelling and scheduling the runs of the item at a place.
pub(crate) fn may_run(rights: &Rights, place: &Place, what: &str) -> Result<()> {
    let privilege = match place {
        Place::Asset { .. } => Privilege::RunFlow,
        _ => Privilege::RunIngestion,
    };
    rights.require(privilege, place, what)
}

impl ItemKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Ingestion => "ingestion",
            Self::Flow => "flow",
        }
    }

    /// Refuses a run that someone asks for, if it could only fail or would ignore what they asked.
    pub fn check_start(self, core: &Core, run: &Run) -> Result<()> {
        match self {
            Self::Ingestion => Ok(()),
            Self::Flow if run.full || !run.only.is_empty() => {
                let field = if run.only.is_empty() { "full" } else { "only" };
                Err(Error::invalid(field, format!("`{field}` is for ingestions; a flow always runs whole")))
            }
            Self::Flow => core.require_worker(),
        }
    }

    /// `completed` are the scopes of earlier attempts that still stand.
    pub fn execute(self, core: Core, lease: Lease, run: Run, completed: Vec<Scope>) -> Execution {
        match self {
            Self::Ingestion => {
                let report = Arc::new(discovery::Report::new(run.clone(), completed));
                let work = discovery::discover(core, lease, run, report.clone()).boxed();
                let progress = move || {
                    let taken: discovery::Progress = report.take_progress();
                    let scopes = taken.scope_rows(lease.run_id);
                    Progress { run: taken.run, scopes, verdict: taken.verdict }
                };
                Execution { work, take_progress: Box::new(progress) }
            }
            Self::Flow => {
                let report = Arc::new(Report::new(run.clone()));
                let work = flows::execute(core, lease, run, report.clone()).boxed();
                Execution { work, take_progress: Box::new(move || report.progress()) }
            }
        }
    }

    /// Leaves nothing in a run as going on, once it has ended or is back in the queue.
    pub fn halt(run: &mut Run) {
        let (has_ended, end_time) = (run.state().has_ended(), run.end_time);
        match &mut run.detail {
            Some(Detail::Flow(detail)) if has_ended => flow::close(detail, end_time),
            Some(Detail::Flow(detail)) => flow::rewind(detail),
            None => {}
        }
    }

    /// Takes out what is too large for a list.
    pub fn abridge(run: &mut Run) {
        if let Some(Detail::Flow(detail)) = &mut run.detail {
            detail.yaml = String::new();
            flow::drop_logs(detail);
        }
    }
}

impl Item {
    pub fn of_ingestion(metalake: &str, record: &Record<SavedIngestion>) -> Self {
        Self::ingestion(metalake, record.metalake_id, record.id, &record.name)
    }

    fn ingestion(metalake: &str, metalake_id: Id, id: Id, name: &str) -> Self {
        Self {
            id,
            metalake_id,
            kind: ItemKind::Ingestion,
            place: place_of_item(id),
            metalake: metalake.into(),
            name: Collection::Ingestions.name(metalake, name),
            full_name: names::full_name([name]),
        }
    }

    /// What a run records of the item as it is now.
    pub fn detail(&self, db: &mut Db<'_>) -> Result<Option<Detail>> {
        match self.kind {
            ItemKind::Ingestion => Ok(None),
            ItemKind::Flow => Ok(Some(Detail::Flow(db.flow_run_at_start(self.id)?))),
        }
    }

    /// Readies a run for its next attempt, and says whether the scopes of earlier ones still stand.
    pub fn prepare(&self, db: &mut Db<'_>, run: &mut Run) -> Result<bool> {
        match self.kind {
            ItemKind::Ingestion => {
                // If the sources cannot be read, the run itself fails and says why.
                let sources = db.sources_of_item(self.metalake_id, self.id).unwrap_or_default();
                let is_same = sources == run.sources;
                let AssetCounts { removed, out_of_scope, .. } = run.counts.unwrap_or_default();
                run.counts = Some(AssetCounts { removed, out_of_scope, ..AssetCounts::default() });
                (run.scopes, run.sources) = (None, sources);
                Ok(is_same)
            }
            ItemKind::Flow => {
                // A resumed run keeps its YAML, since the writes that it has made are not repeated.
                match &mut run.detail {
                    Some(Detail::Flow(detail)) if run.attempt > 0 => flow::rewind(detail),
                    _ => run.detail = self.detail(db)?,
                }
                Ok(false)
            }
        }
    }

    /// Leaves in one of its runs what the reader may see.
    pub fn show_run(&self, db: &mut Db<'_>, veil: &Veil, run: &mut Run) -> Result<()> {
        match self.kind {
            ItemKind::Ingestion => {
                run.counts.get_or_insert_default();
                run.scopes.get_or_insert_default();
                veil.viewer_of(self.id).hide_in_run(db, run)
            }
            ItemKind::Flow => {
                // A script can print any row that its owner may read.
                if let Some(Detail::Flow(detail)) = &mut run.detail
                    && !veil.rights.owns(&self.place)
                {
                    flow::drop_logs(detail);
                }
                Ok(())
            }
        }
    }
}

impl Db<'_> {
    fn metalake_of_item(&mut self, metalake_id: Id) -> Result<String> {
        Ok(self.resource(metalake_id)?.map(|row| row.name).unwrap_or_default())
    }

    /// Checks nothing.
    pub fn item(&mut self, id: Id) -> Result<Option<Item>> {
        if let Some(row) = self.resource(id)?.filter(|row| row.kind == SavedIngestion::KIND) {
            let metalake = self.metalake_of_item(row.metalake_id)?;
            return Ok(Some(Item::ingestion(&metalake, row.metalake_id, id, &row.name)));
        }
        let object = self.object(id)?.filter(|row| row.state == ObjectState::Active);
        let Some(object) = object.filter(|row| row.kind == i32::from(AssetKind::Flow)) else {
            return Ok(None);
        };
        let metalake = self.metalake_of_item(object.metalake_id)?;
        let reference = self.references(&metalake, std::slice::from_ref(&object))?.pop().unwrap_or_default();
        Ok(Some(Item {
            id,
            metalake_id: object.metalake_id,
            kind: ItemKind::Flow,
            place: Places::default().of(self, &object)?,
            metalake,
            name: reference.name,
            full_name: reference.full_name,
        }))
    }

    /// `check` comes before it says whether the item exists.
    pub fn checked_item(
        &mut self,
        caller: &Caller,
        resource_name: &str,
        check: impl Fn(&Rights, &Place, &str) -> Result<()>,
    ) -> Result<Item> {
        if Collection::Ingestions.parse(resource_name).is_ok() {
            let (metalake, record) = self.checked_ingestion(caller, resource_name, check)?;
            return Ok(Item::of_ingestion(&metalake.name, &record));
        }
        let Some(name) = AssetName::parse(resource_name).ok().filter(|it| it.kind == AssetKind::Flow) else {
            let message = "an item's name is metalakes/METALAKE/ingestions/INGESTION, or \
                           metalakes/METALAKE/catalogs/CATALOG/schemas/SCHEMA/flows/FLOW";
            return Err(Error::new(Code::InvalidArgument, "INVALID_NAME", message));
        };
        let id = self.managed(caller, &name, check)?.object.id;
        self.item(id)?.ok_or_else(|| Error::not_found("flow", &name.full_name()))
    }
}
