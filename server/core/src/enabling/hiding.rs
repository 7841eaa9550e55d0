//! What one reader may see of the run that enables a label.

use tarn_proto::{EnablingPhase, Metalake, Run, names::Collection, run::Detail};

use super::{place_of_tap, starter, tap_id_in};
use crate::{Result, access::Rights, db::Db};

const HIDDEN: &str = "(hidden)";

impl Db<'_> {
    pub fn hide_in_enabling(&mut self, rights: &Rights, run: &mut Run) -> Result<()> {
        let Some(Detail::Enabling(detail)) = &mut run.detail else { return Ok(()) };
        let metalake = self.record::<Metalake>(rights.metalake_id)?.map(|it| it.name).unwrap_or_default();
        detail.credential = starter::shown(&detail.credential);

        let count = detail.steps.len();
        detail.steps.retain(|step| rights.sees(&place_of_tap(tap_id_in(step))));
        if detail.steps.len() < count {
            // It counts them all.
            run.message.clear();
        }
        for step in &mut detail.steps {
            if !step.run.is_empty() {
                step.run = Collection::Runs.name(&metalake, &step.run);
            }
            if rights.is_administrator {
                continue;
            }
            let mut is_any_hidden = false;
            for name in &mut step.upstream {
                if !rights.sees(&place_of_tap(self.tap_id_of(rights.metalake_id, name)?)) {
                    (*name, is_any_hidden) = (HIDDEN.into(), true);
                }
            }
            match step.phase() {
                EnablingPhase::Skipped if is_any_hidden => {
                    step.message = "a tap that it reads has not landed data".into();
                }
                // A script's error can quote whatever its owner may read.
                EnablingPhase::Failed if !rights.owns(&place_of_tap(tap_id_in(step))) => {
                    step.message = "only the tap's owners are told why".into();
                }
                _ => {}
            }
        }
        Ok(())
    }
}
