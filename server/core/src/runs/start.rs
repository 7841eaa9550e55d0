//! Queueing runs.

use prost::Message;
use tarn_proto::{
    ApproveRunRequest, Catalog, Metalake, Privilege, Run, RunState, StartRunRequest, Trigger, names, time,
};
use tarn_store::{Id, RunRow};

use super::Veil;
use crate::{
    Caller, Code, Core, Error, Result,
    access::{NO_ROW, denied},
    db::Db,
    index::DECLARED,
    ingestions::{SavedIngestion, place_of_item},
    record::Record,
};

impl Db<'_> {
    /// `run` says how to run it. An item never overlaps itself.
    pub fn queue_item(&mut self, caller: &Caller, item: &Record<SavedIngestion>, run: Run) -> Result<RunRow> {
        if let Some(active) = self.active_run_of(item.id)? {
            let message = format!(
                "ingestion {} is already in run {1}; follow it with `tarn run follow {1}`",
                item.name, active.id
            );
            return Err(Error::new(Code::AlreadyExists, "RUN_ACTIVE", message));
        }
        let run = Run {
            item: item.name.clone(),
            state: RunState::Queued.into(),
            creator: caller.name().into(),
            create_time: Some(time::now()),
            ..run
        };
        let row = self.queue_run(item.metalake_id, item.id, run.encode_to_vec())?;
        self.audit_detail(format!("run {}", row.id));
        Ok(row)
    }

    /// The ingestions that cover a name, or else the nearest schema or catalog above it.
    fn ingestions_covering(&mut self, metalake_id: Id, parts: &[String]) -> Result<Vec<Id>> {
        for length in (1..=parts.len()).rev() {
            let rows = self.rows_named(metalake_id, &names::full_name(&parts[..length]))?;
            let claims = self.claims(&rows.iter().map(|row| row.id).collect::<Vec<_>>())?;
            let ids: Vec<Id> = claims.iter().map(|it| it.ingestion_id).filter(|id| *id != DECLARED).collect();
            if !ids.is_empty() {
                return Ok(ids);
            }
        }
        Ok(Vec::new())
    }

    fn item_to_refresh(
        &mut self,
        caller: &Caller,
        request: &StartRunRequest,
    ) -> Result<(Record<Metalake>, Record<SavedIngestion>)> {
        let (metalake, named) = match names::parse_metalake(&request.item) {
            Ok(name) => (self.metalake(caller, &name)?, None),
            Err(_) => self
                .runnable_ingestion(caller, &request.item)
                .map(|(metalake, item)| (metalake, Some(item)))?,
        };
        let parts = names::parse_full_name(&request.only)?;
        let veil = Veil::new(self, caller, metalake.id)?;
        let rights = &veil.rights;
        let lacks =
            || denied(format!("{} lacks sight of {}, or RUN_INGESTION for it", rights.name, request.only));
        // The run's counts would tell whether a hidden name exists.
        if !veil.viewer_of(NO_ROW).sees_name(self, &request.only)? {
            return Err(lacks());
        }
        let catalog = self.get::<Catalog>(metalake.id, parts.first().map_or("", String::as_str))?;
        self.registration(catalog)?.check_in_use()?;
        let covering =
            self.ingestions_covering(metalake.id, &parts[..if named.is_some() { 1 } else { parts.len() }])?;
        let may_run = |id: Id| rights.allows(Privilege::RunIngestion, &place_of_item(id));
        let item = match (named, covering.iter().copied().find(|id| may_run(*id))) {
            (Some(item), _) => Some(item).filter(|item| covering.contains(&item.id)),
            (None, Some(id)) => self.record(id)?,
            (None, None) if covering.is_empty() && may_run(NO_ROW) => None,
            (None, None) => return Err(lacks()),
        };
        let message =
            format!("{} cannot be refreshed alone before a whole run has covered its catalog", request.only);
        Ok((metalake, item.ok_or_else(|| Error::refused("NOT_COVERED", message))?))
    }
}

impl Core {
    pub async fn start_run(&self, caller: Caller, request: StartRunRequest) -> Result<Run> {
        let started = self.write(move |db| {
            let (metalake, item) = if request.only.is_empty() {
                db.runnable_ingestion(&caller, &request.item)?
            } else {
                db.item_to_refresh(&caller, &request)?
            };
            let run = Run {
                full: request.full,
                only: request.only,
                trigger: Trigger::Manual.into(),
                ..Run::default()
            };
            let queued = db.queue_item(&caller, &item, run)?;
            db.present_run(&caller, &metalake.name, &queued)
        });
        started.await.inspect(|_| self.run_changes.send_replace(()))
    }

    pub async fn approve_run(&self, caller: Caller, request: ApproveRunRequest) -> Result<Run> {
        let started = self.write(move |db| {
            let (metalake, row) = db.run_for(&caller, &request.name, Privilege::ApproveRun)?;
            let held = Run::decode(row.body.as_slice())?;
            if held.counts.unwrap_or_default().held == 0 {
                return Err(Error::refused("NOTHING_HELD", format!("run {} holds no removals", row.id)));
            }
            let item = db.record(row.item_id)?.ok_or_else(|| Error::not_found("ingestion", &held.item))?;
            let run = Run {
                trigger: Trigger::Approval.into(),
                approved_run: row.id.to_string(),
                only: held.only,
                ..Run::default()
            };
            let queued = db.queue_item(&caller, &item, run)?;
            db.present_run(&caller, &metalake, &queued)
        });
        started.await.inspect(|_| self.run_changes.send_replace(()))
    }
}
