//! Onboardings as their owners see them.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use tarn_proto::{
    BuiltTap, OnboardedTap, Onboarding, Run, Tap,
    names::{self, Collection},
    run::Detail,
};

use super::{Opened, job::is_final, needs::needs_of, schedule, standing::Standing};
use crate::{
    Result,
    db::Db,
    items::{Item, ItemKind},
    pipelines::SavedPipeline,
    record::Record,
    runs::Veil,
    taps::fingerprint,
};

const SCRIPT_BYTES: usize = 2 << 20;

pub(super) fn script_digest(tap: &Tap) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(fingerprint(tap))
}

/// Only the run knows how far a tap is that has not finished.
fn build_of(standing: &Standing, last_build: Option<&Run>) -> Option<BuiltTap> {
    let kept = &standing.progress.build;
    let live = match last_build.and_then(|run| run.detail.as_ref()) {
        Some(Detail::Onboarding(detail)) if !is_final(kept) => {
            detail.taps.iter().find(|it| it.dataset == kept.dataset)
        }
        _ => None,
    };
    Some(live.unwrap_or(kept)).filter(|built| !built.dataset.is_empty()).cloned()
}

impl Opened {
    fn present_onboarded(&self, db: &mut Db<'_>, veil: &Veil, standing: &Standing) -> Result<OnboardedTap> {
        let mut shown = OnboardedTap {
            dataset: standing.id().to_owned(),
            tap: standing.progress.build.tap.clone(),
            working: standing.is_working,
            problem: standing.problem().to_owned(),
            ..OnboardedTap::default()
        };
        let Some(record) = &standing.tap else { return Ok(shown) };
        let (item, tap) = (Item::of_record(ItemKind::Tap, &self.metalake.name, record), &record.body.tap);
        (shown.script, shown.packages) = (tap.script.clone(), tap.packages.clone());
        (shown.script_digest, shown.enabled) = (script_digest(tap), tap.enabled);
        shown.schedule = db.any_schedule_of(&veil.rights, &item)?;
        shown.last_run = db.last_run(veil, &item)?;
        shown.last_run.iter_mut().for_each(ItemKind::abridge);
        if let Some(pipeline) = &standing.pipeline {
            (shown.pipeline, shown.table) =
                (pipeline.name.clone(), names::full_name(Db::pipeline_table(pipeline)));
        } else if standing.is_working {
            let (name, pipeline) = self.proposal(&standing.draft.dataset, &record.name);
            let proposed = Record::new(self.metalake.id, name, SavedPipeline { pipeline, saved_for: 0 });
            shown.table = names::full_name(Db::pipeline_table(&proposed));
            shown.proposed_pipeline = Some(proposed.body.pipeline);
        }
        Ok(shown)
    }

    fn outline(&self, db: &mut Db<'_>, veil: &Veil, standings: &[Standing]) -> Result<Onboarding> {
        let (saved, last_build) = (self.onboarding(), db.last_run(veil, &self.item())?);
        let is_building = last_build.as_ref().is_some_and(|run| !run.state().has_ended());
        Ok(Onboarding {
            name: Collection::Onboardings.name(&self.metalake.name, &self.record.name),
            id: self.record.id.to_string(),
            label: saved.label.clone(),
            step: self.step(standings, is_building).into(),
            source: saved.source.clone(),
            base_url: saved.base_url.clone(),
            selected_datasets: saved.selected_datasets.clone(),
            secret: saved.secret.clone(),
            truncate: saved.truncate,
            schedule: saved.schedule.clone().map(schedule::with_next_times),
            last_build,
            audit: saved.audit.clone(),
            etag: self.record.etag(),
            ..Onboarding::default()
        })
    }

    /// For a list.
    pub(super) fn summary(&self, db: &mut Db<'_>) -> Result<Onboarding> {
        let (veil, standings) = (Veil::new(db, &self.caller, self.metalake.id)?, self.standings(db)?);
        let mut summary = self.outline(db, &veil, &standings)?;
        summary.last_build.iter_mut().for_each(|run| run.detail = None);
        Ok(summary)
    }

    pub(super) fn present(self, db: &mut Db<'_>) -> Result<Onboarding> {
        let (veil, standings) = (Veil::new(db, &self.caller, self.metalake.id)?, self.standings(db)?);
        let outline = self.outline(db, &veil, &standings)?;
        let (mut taps, mut room) = (Vec::new(), SCRIPT_BYTES);
        for standing in &standings {
            let mut tap = self.present_onboarded(db, &veil, standing)?;
            tap.build = build_of(standing, outline.last_build.as_ref());
            match room.checked_sub(tap.script.len()) {
                Some(left) => room = left,
                None => tap.script = String::new(),
            }
            taps.push(tap);
        }
        let (needs, warnings) = needs_of(self.onboarding());
        let Onboarding { messages, datasets, parameters, settings, .. } = self.record.body.onboarding;
        Ok(Onboarding {
            messages,
            datasets,
            parameters,
            settings,
            needs: Some(needs),
            taps,
            warnings,
            ..outline
        })
    }
}
