//! What the deletion of a pipeline, or of its data, means for the taps that feed it.

use tarn_store::Id;

use super::{SavedTap, state::TapState, tap_words};
use crate::{Caller, Result, db::Db, record::Record};

impl Db<'_> {
    fn taps_feeding(&mut self, metalake_id: Id, pipeline: &str) -> Result<Vec<Record<SavedTap>>> {
        let mut taps = self.all::<SavedTap>(metalake_id)?;
        taps.retain(|tap| tap.body.tap.pipeline == pipeline);
        Ok(taps)
    }

    /// What that run of the tap and those before it landed has been deleted. 0 if nothing has.
    pub fn erased_run_id(&mut self, tap_id: Id) -> Result<Id> {
        Ok(self.tap_state(tap_id)?.erased_run_id)
    }

    /// Gives a warning for each tap that the caller sees, and whose cursor is past the deleted rows.
    pub fn note_rows_erased(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        pipeline: &str,
    ) -> Result<Vec<String>> {
        let (rights, mut warnings) = (self.rights(caller, metalake_id)?, Vec::new());
        for tap in self.taps_feeding(metalake_id, pipeline)? {
            // A run that is still queued has yet to land.
            let newest = self.runs(metalake_id, Some(tap.id), Id::MAX, 2)?;
            let Some(ended) = newest.iter().find(|row| row.active_item_id.is_none()) else { continue };
            let state = TapState { erased_run_id: ended.id, ..self.tap_state(tap.id)? };
            self.save_tap_state(tap.id, &state)?;
            if state.cursor.is_some() && rights.sees(&tap.place()) {
                warnings.push(format!(
                    "{} keeps its cursor, so it fetches the deleted rows again only after `tarn tap reset-cursor {}`",
                    tap_words(&tap.name),
                    tap.name
                ));
            }
        }
        Ok(warnings)
    }

    /// A warning for each tap that the caller sees, and that is aimed at a deleted pipeline.
    pub fn stranded_taps(&mut self, caller: &Caller, metalake_id: Id, pipeline: &str) -> Result<Vec<String>> {
        let rights = self.rights(caller, metalake_id)?;
        let warning = |tap: &Record<SavedTap>| {
            format!(
                "{} is still aimed at the pipeline, so its runs fail until it has one",
                tap_words(&tap.name)
            )
        };
        let taps = self.taps_feeding(metalake_id, pipeline)?;
        Ok(taps.iter().filter(|tap| rights.sees(&tap.place())).map(warning).collect())
    }
}
