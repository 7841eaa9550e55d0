//! A label's taps in levels, with how far each is from being in service.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use tarn_proto::{
    EnableOrder, LandingState, Metalake, Run, RunState, TapCycle, TapLevel, TapReadiness, run::Detail,
};
use tarn_store::Id;

use super::{levels, place_of_tap};
use crate::{
    Caller, Result,
    access::{NO_ROW, Rights},
    db::Db,
    items::{Item, ItemKind},
    record::Record,
    taps::SavedTap,
};

/// An incremental tap may have any number of empty runs since it last landed a row.
const MOST_RUNS_READ: usize = 1024;
const READ_AT_ONCE: usize = 16;

pub(super) fn has_landed_rows(run: &Run) -> bool {
    let Some(Detail::Tap(tap)) = &run.detail else { return false };
    tap.landing.as_ref().is_some_and(|landing| landing.rows_landed > 0)
}

fn landing_state(last_run: Option<&Run>, has_data: bool) -> LandingState {
    match last_run.map(Run::state) {
        None => LandingState::NeverRun,
        Some(state) if !state.has_ended() => LandingState::Running,
        Some(RunState::Failed | RunState::Cancelled) => LandingState::Failed,
        Some(_) if has_data => LandingState::Landed,
        Some(_) => LandingState::Empty,
    }
}

impl Db<'_> {
    /// Checks nothing.
    pub(super) fn taps_in_label(&mut self, label_id: Id) -> Result<Vec<Item>> {
        Ok(self.labelled_items(label_id)?.into_iter().filter(|item| item.kind == ItemKind::Tap).collect())
    }

    /// Whether it has landed rows through its present pipeline, which are not known to be gone.
    pub(super) fn tap_has_data(&mut self, metalake_id: Id, tap_id: Id) -> Result<bool> {
        let Some(record) = self.record::<SavedTap>(tap_id)? else { return Ok(false) };
        let pipeline = record.body.tap.pipeline;
        if !self.may_pipeline_hold_rows(metalake_id, &pipeline)? {
            return Ok(false);
        }
        let (erased_run_id, mut before) = (self.erased_run_id(tap_id)?, Id::MAX);
        for _ in 0..MOST_RUNS_READ / READ_AT_ONCE {
            let rows = self.runs(metalake_id, Some(tap_id), before, READ_AT_ONCE as i64)?;
            for row in &rows {
                if row.id <= erased_run_id {
                    return Ok(false);
                }
                let run = Run::decode(row.body.as_slice())?;
                if has_landed_rows(&run)
                    && matches!(&run.detail, Some(Detail::Tap(tap)) if tap.pipeline == pipeline)
                {
                    return Ok(true);
                }
                before = row.id;
            }
            if rows.len() < READ_AT_ONCE {
                break;
            }
        }
        Ok(false)
    }

    /// A hidden tap is never waited for, or its readers would tell whether it exists and how it runs.
    fn is_tap_awaited(&mut self, rights: &Rights, name: &str) -> Result<bool> {
        let tap_id = self.tap_id_of(rights.metalake_id, name)?;
        Ok(rights.sees(&place_of_tap(tap_id)) && !self.tap_has_data(rights.metalake_id, tap_id)?)
    }

    /// [`NO_ROW`] if there is none.
    pub(super) fn tap_id_of(&mut self, metalake_id: Id, name: &str) -> Result<Id> {
        Ok(self.resource_named(metalake_id, ItemKind::Tap.word(), name)?.map_or(NO_ROW, |row| row.id))
    }

    /// For a caller who sees the tap.
    pub(super) fn tap_readiness(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        record: &Record<SavedTap>,
    ) -> Result<TapReadiness> {
        let (rights, tap) = (self.rights(caller, metalake.id)?, self.present_tap(caller, metalake, record)?);
        let upstream_declared = tap.depends_on.is_some();
        let upstream: BTreeSet<String> =
            tap.depends_on.map_or(tap.inferred_depends_on, |declared| declared.taps).into_iter().collect();
        let mut waits_for = Vec::new();
        for name in &upstream {
            if self.is_tap_awaited(&rights, name)? {
                waits_for.push(name.clone());
            }
        }
        let has_data = self.tap_has_data(metalake.id, record.id)?;
        Ok(TapReadiness {
            tap: record.name.clone(),
            enabled: tap.enabled,
            test_passed: tap.last_test.map(|test| test.passed),
            landing: landing_state(tap.last_run.as_ref(), has_data).into(),
            upstream: upstream.into_iter().collect(),
            upstream_declared,
            waits_for,
            schedule: tap.schedule,
            has_data,
        })
    }

    /// Of the taps that the caller sees, as if there were no others.
    pub(super) fn enable_order(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        label_id: Id,
    ) -> Result<EnableOrder> {
        let (rights, mut taps) = (self.rights(caller, metalake.id)?, Vec::new());
        for item in self.taps_in_label(label_id)?.iter().filter(|item| rights.sees(&item.place)) {
            if let Some(record) = self.record::<SavedTap>(item.id)? {
                taps.push(self.tap_readiness(caller, metalake, &record)?);
            }
        }
        taps.sort_by(|left, right| left.tap.cmp(&right.tap));

        let nodes: BTreeMap<&String, usize> = taps.iter().map(|it| &it.tap).zip(0..).collect();
        let sources = |tap: &TapReadiness| -> Vec<usize> {
            tap.upstream.iter().filter_map(|name| nodes.get(name).copied()).collect()
        };
        let sorted = levels::sort(&taps.iter().map(sources).collect::<Vec<_>>());
        let pick = |nodes: &[usize]| nodes.iter().map(|node| taps[*node].clone()).collect::<Vec<_>>();
        let names = |nodes: &[usize]| nodes.iter().map(|node| taps[*node].tap.clone()).collect::<Vec<_>>();
        Ok(EnableOrder {
            levels: sorted.levels.iter().map(|level| TapLevel { taps: pick(level) }).collect(),
            cycles: sorted.cycles.iter().map(|cycle| TapCycle { taps: names(cycle) }).collect(),
            unordered: pick(&sorted.unordered),
        })
    }
}
