//! Bringing a label's taps into service, each after those whose data it reads.

mod hiding;
mod job;
mod levels;
mod order;
pub(crate) mod starter;
mod step;

use std::{ops::RangeInclusive, time::Duration};

pub(crate) use job::{close, execute};
use prost::Message;
use tarn_proto::{
    EnableLabelRequest, EnableOrder, EnablingPhase, EnablingRun, EnablingStep, GetEnableOrderRequest,
    Privilege, Run, Trigger, run::Detail, time,
};
use tarn_store::Id;

use crate::{
    Caller, Core, Error, Result,
    access::{NO_ROW, Place, Rights},
    db::Db,
    items::{Item, ItemKind},
};

const DEFAULT_WAIT: prost_types::Duration = prost_types::Duration { seconds: 30 * 60, nanos: 0 };
const WAITS: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_secs(24 * 3600);

fn place_of_tap(id: Id) -> Place {
    Place::Member(ItemKind::Tap.word(), id)
}

fn tap_id_in(step: &EnablingStep) -> Id {
    step.tap_id.parse().unwrap_or(NO_ROW)
}

fn require_update_and_run(rights: &Rights, tap_id: Id, what: &str) -> Result<()> {
    rights.require_owner(&place_of_tap(tap_id), what)?;
    rights.require(Privilege::RunTap, &place_of_tap(tap_id), what)
}

fn checked_wait(given: Option<prost_types::Duration>) -> Result<Duration> {
    let wait = Duration::try_from(given.unwrap_or(DEFAULT_WAIT)).ok().filter(|wait| WAITS.contains(wait));
    wait.ok_or_else(|| Error::invalid("landing_timeout", "the wait for a landing is from a second to a day"))
}

fn check_order(label: &Item, order: &EnableOrder) -> Result<()> {
    if !order.cycles.is_empty() {
        let cycles: Vec<String> = order.cycles.iter().map(|cycle| cycle.taps.join(", ")).collect();
        let message = format!(
            "{} has no order, since taps depend on each other in a cycle; change what one of them depends on: {}",
            label.words(),
            cycles.join("; ")
        );
        return Err(Error::refused("DEPENDENCY_CYCLE", message));
    }
    if order.levels.is_empty() {
        return Err(Error::refused("NO_TAPS", format!("{} has no taps to enable", label.words())));
    }
    Ok(())
}

impl Db<'_> {
    /// The denial names no tap, since the one that causes it may be hidden.
    fn check_rights_on_taps(&mut self, caller: &Caller, label: &Item, tap_ids: &[Id]) -> Result<()> {
        let (rights, what) = (self.rights(caller, label.metalake_id)?, format!("a tap of {}", label.words()));
        if !tap_ids.iter().all(|id| rights.sees(&place_of_tap(*id))) {
            return Err(crate::labels::holds_unseen(&rights, &label.words(), "tap"));
        }
        tap_ids.iter().try_for_each(|id| require_update_and_run(&rights, *id, &what))
    }

    /// For a cancel. The taps are those that the label's job began with, and that still exist.
    pub fn check_may_enable(&mut self, caller: &Caller, label: &Item) -> Result<()> {
        let Some(row) = self.active_run_of(label.id)? else { return Ok(()) };
        let Some(Detail::Enabling(detail)) = Run::decode(row.body.as_slice())?.detail else { return Ok(()) };
        let mut tap_ids = Vec::new();
        for step in &detail.steps {
            tap_ids.extend(self.resource(tap_id_in(step))?.map(|tap| tap.id));
        }
        self.check_rights_on_taps(caller, label, &tap_ids)
    }

    fn pending_steps(&mut self, metalake_id: Id, order: EnableOrder) -> Result<Vec<EnablingStep>> {
        let mut steps = Vec::new();
        for (taps, level) in order.levels.into_iter().map(|level| level.taps).zip(1..) {
            for tap in taps {
                steps.push(EnablingStep {
                    tap_id: self.tap_id_of(metalake_id, &tap.tap)?.to_string(),
                    tap: tap.tap,
                    level,
                    upstream: tap.upstream,
                    phase: EnablingPhase::Pending.into(),
                    update_time: Some(time::now()),
                    ..EnablingStep::default()
                });
            }
        }
        Ok(steps)
    }
}

impl Core {
    pub async fn get_enable_order(
        &self,
        caller: Caller,
        request: GetEnableOrderRequest,
    ) -> Result<EnableOrder> {
        self.read(move |db| {
            let (metalake, label) = db.named_label(&caller, &request.name)?;
            db.enable_order(&caller, &metalake, label.id)
        })
        .await
    }

    pub async fn enable_label(&self, caller: Caller, request: EnableLabelRequest) -> Result<Run> {
        let started = self.write(move |db| {
            let (metalake, label) = db.named_label(&caller, &request.name)?;
            let label = Item::of_record(ItemKind::Label, &metalake.name, &label);
            let tap_ids: Vec<Id> = db.taps_in_label(label.id)?.iter().map(|tap| tap.id).collect();
            db.check_rights_on_taps(&caller, &label, &tap_ids)?;
            let wait = checked_wait(request.landing_timeout)?;
            let order = db.enable_order(&caller, &metalake, label.id)?;
            check_order(&label, &order)?;
            db.core.require_worker()?;
            let detail = EnablingRun {
                steps: db.pending_steps(metalake.id, order)?,
                landing_timeout: wait.try_into().ok(),
                rerun: request.rerun,
                cancel_requested: false,
                credential: starter::stored(&caller)?,
            };
            let run = Run {
                trigger: Trigger::Manual.into(),
                detail: Some(Detail::Enabling(detail)),
                ..Run::default()
            };
            let queued = db.queue_item(&caller, &label, run)?;
            db.present_run(&caller, &label, &queued)
        });
        started.await.inspect(|_| self.run_changes.send_replace(()))
    }
}
