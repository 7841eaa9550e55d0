//! Queueing runs.

use prost::Message;
use tarn_proto::{
    ApproveRunRequest, Catalog, Privilege, Run, RunState, StartRunRequest, Trigger, names, time,
};
use tarn_store::{Id, RunRow, run_totals::RunTotals};

use super::Veil;
use crate::{
    Caller, Code, Core, Error, Result,
    access::{NO_ROW, denied},
    db::Db,
    index::DECLARED,
    ingestions::place_of_item,
    items::{Item, may_run},
};

impl Db<'_> {
    /// `run` says how to run it, and may bring its own detail. An item never overlaps itself.
    pub fn queue_item(&mut self, caller: &Caller, item: &Item, run: Run) -> Result<RunRow> {
        if let Some(active) = self.active_run_of(item.id)? {
            let message = format!(
                "{} is already in run {1}; follow it with `tarn run follow {1}`",
                item.words(),
                active.id
            );
            return Err(Error::new(Code::AlreadyExists, "RUN_ACTIVE", message));
        }
        let detail = if run.detail.is_some() { run.detail.clone() } else { item.detail(self)? };
        let run = Run {
            item: item.full_name.clone(),
            state: RunState::Queued.into(),
            creator: caller.name().into(),
            create_time: Some(time::now()),
            detail,
            ..run
        };
        let row = self.queue_run(item.metalake_id, item.id, run.encode_to_vec())?;
        let (item_id, metalake_id) = (item.id, item.metalake_id);
        self.add_run_totals(RunTotals { item_id, metalake_id, total: 1, ..RunTotals::default() })?;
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

    /// `named` is the ingestion that the request chose, if it did.
    fn item_to_refresh(
        &mut self,
        caller: &Caller,
        request: &StartRunRequest,
        named: Option<Item>,
    ) -> Result<Item> {
        let metalake_id = match &named {
            Some(item) => item.metalake_id,
            None => self.parent(caller, &request.item)?.id,
        };
        let parts = names::parse_full_name(&request.only)?;
        let veil = Veil::new(self, caller, metalake_id)?;
        let rights = &veil.rights;
        let lacks =
            || denied(format!("{} lacks sight of {}, or RUN_INGESTION for it", rights.name, request.only));
        // The run's counts would tell whether a hidden name exists.
        if !veil.viewer_of(NO_ROW).sees_name(self, &request.only)? {
            return Err(lacks());
        }
        let catalog = self.get::<Catalog>(metalake_id, parts.first().map_or("", String::as_str))?;
        self.registration(catalog)?.check_in_use()?;
        let covering =
            self.ingestions_covering(metalake_id, &parts[..if named.is_some() { 1 } else { parts.len() }])?;
        let is_runnable = |id: Id| rights.allows(Privilege::RunIngestion, &place_of_item(id));
        let item = match (named, covering.iter().copied().find(|id| is_runnable(*id))) {
            (Some(item), _) => Some(item).filter(|item| covering.contains(&item.id)),
            (None, Some(id)) => self.item(id)?,
            (None, None) if covering.is_empty() && is_runnable(NO_ROW) => None,
            (None, None) => return Err(lacks()),
        };
        let message =
            format!("{} cannot be refreshed alone before a whole run has covered its catalog", request.only);
        item.ok_or_else(|| Error::refused("NOT_COVERED", message))
    }
}

impl Core {
    pub async fn start_run(&self, caller: Caller, request: StartRunRequest) -> Result<Run> {
        let started = self.write(move |db| {
            let mut run = Run {
                full: request.full,
                only: request.only.clone(),
                trigger: Trigger::Manual.into(),
                ..Run::default()
            };
            let item = if !run.only.is_empty() && names::parse_metalake(&request.item).is_ok() {
                db.item_to_refresh(&caller, &request, None)?
            } else {
                let item = db.checked_item(&caller, &request.item, may_run)?;
                run.detail = item.check_start(db, &caller, &request)?;
                if run.only.is_empty() { item } else { db.item_to_refresh(&caller, &request, Some(item))? }
            };
            let queued = db.queue_item(&caller, &item, run)?;
            db.present_run(&caller, &item, &queued)
        });
        started.await.inspect(|_| self.run_changes.send_replace(()))
    }

    pub async fn approve_run(&self, caller: Caller, request: ApproveRunRequest) -> Result<Run> {
        let started = self.write(move |db| {
            let (item, row) = db.checked_run(&caller, &request.name, |rights, at, what| {
                rights.require(Privilege::ApproveRun, at, what)
            })?;
            let held = Run::decode(row.body.as_slice())?;
            if held.counts.unwrap_or_default().held == 0 {
                return Err(Error::refused("NOTHING_HELD", format!("run {} holds no removals", row.id)));
            }
            let run = Run {
                trigger: Trigger::Approval.into(),
                approved_run: row.id.to_string(),
                only: held.only,
                ..Run::default()
            };
            let queued = db.queue_item(&caller, &item, run)?;
            db.present_run(&caller, &item, &queued)
        });
        started.await.inspect(|_| self.run_changes.send_replace(()))
    }
}
