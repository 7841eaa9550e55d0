//! The course of a restore. All that is slow or outside the store comes before or after its one write.

use tarn_proto::{
    Pipeline, RestoreLabelRequest, RestoreLabelResponse, RestoreMode, RestoredStep, StepOrigin,
    names::{self, Collection},
};
use tarn_store::Id;

use super::{
    Archive,
    apply::LEFT_OUT,
    credentials,
    entry::{Definition, Entry, counts_of, to_reenter},
    manifest,
    needs::secrets_of,
    package,
    steps::choose_steps,
    survey::{Survey, first_few},
};
use crate::{
    Caller, Code, Core, Error, Result,
    db::Db,
    items::ItemKind,
    labels::{clean_name, listed_item},
    llm::Role,
    runs::Veil,
    taps::SavedTap,
};

pub(super) struct Restore {
    pub caller: Caller,
    pub parent: String,
    pub label: String,
    pub is_lasting: bool,
    pub overwrites: bool,
    regenerates: bool,
    /// Pipelines come first, since taps are aimed at them.
    pub parts: Vec<Part>,
}

/// One of the archive's items on its way in.
pub(super) struct Part {
    pub entry: Entry,
    pub steps: Vec<RestoredStep>,
    /// Why its SQL could not be generated.
    pub failure: Option<Error>,
}

impl Part {
    fn is_stale(&self) -> bool {
        self.steps.iter().any(|step| step.origin() == StepOrigin::Regenerated)
    }
}

/// A restore that is in the store.
pub(super) struct Applied {
    pub reply: RestoreLabelResponse,
    pub tap_ids: Vec<Id>,
    /// For the script repository: each tap whose script has changed, with an empty one if it has none now.
    pub scripts: Vec<(String, String)>,
}

impl Restore {
    fn new(caller: Caller, request: &RestoreLabelRequest, archive: Archive) -> Result<Self> {
        let mode = RestoreMode::try_from(request.mode).map_err(|_| {
            Error::invalid("mode", format!("{} is not a mode; use CREATE or OVERWRITE", request.mode))
        })?;
        let Archive { label, is_lasting, mut entries } = archive;
        entries.sort_by_key(|entry| entry.kind() != ItemKind::Pipeline);
        let part = |mut entry: Entry| {
            entry.cursor.take_if(|_| request.no_state);
            Part { entry, steps: Vec::new(), failure: None }
        };
        Ok(Self {
            caller,
            parent: request.parent.clone(),
            label: clean_name(if request.label_id.is_empty() { &label } else { &request.label_id })?,
            is_lasting,
            overwrites: mode == RestoreMode::Overwrite,
            regenerates: request.regenerate_scripts,
            parts: entries.into_iter().map(part).collect(),
        })
    }

    fn check_confirmed(&self, confirm: &str) -> Result<()> {
        if !self.overwrites || confirm == self.label {
            return Ok(());
        }
        let problem = format!(
            "an overwrite replaces the label's items; confirm it with the exact name, {}",
            self.label
        );
        Err(Error { reason: "CONFIRMATION_REQUIRED", ..Error::invalid("confirm", problem) })
    }
}

impl Db<'_> {
    /// With the metalake's id.
    fn rehearse_restore(&mut self, restore: &mut Restore) -> Result<(Id, RestoreLabelResponse)> {
        let survey = self.survey_restore(restore)?;
        self.take_over_replaced(restore, &survey)?;
        let Survey { metalake, replaced, obsolete, clashes } = survey;
        let entries = restore.parts.iter().map(|part| &part.entry);
        let restored = entries.clone().map(|entry| entry.listed(&metalake.name, &restore.label));
        let restored = restored.collect::<Result<Vec<_>>>()?;
        let mut reply = RestoreLabelResponse {
            label: Collection::Labels.name(&metalake.name, &restore.label),
            counts: Some(counts_of(&restored)),
            restored,
            deleted: obsolete.iter().map(|item| listed_item(item, "")).collect(),
            clashes,
            ..RestoreLabelResponse::default()
        };
        let rights = self.rights(&restore.caller, metalake.id)?;
        self.check_needed_secrets(&rights, secrets_of(entries), &mut reply)?;
        for ((part, replaced), item) in restore.parts.iter_mut().zip(&replaced).zip(&reply.restored) {
            let mut lacks = match (&part.entry.definition, replaced) {
                (Definition::Ingestion(ingestion), None) => self.foresee_lacks(&rights, ingestion)?,
                _ => Vec::new(),
            };
            let omitted = credentials::still_omitted(&mut part.entry);
            lacks.extend(omitted.into_iter().map(|field| (field, LEFT_OUT.to_owned())));
            let fields = lacks.into_iter().map(|(field, reason)| to_reenter(item, &field, reason));
            reply.fields_to_reenter.extend(fields);
        }
        Ok((metalake.id, reply))
    }

    /// Refuses what the write would. It gives the metalake's id.
    fn prepare_restore(&mut self, restore: &mut Restore, confirm: &str) -> Result<Id> {
        let survey = self.survey_restore(restore)?;
        restore.check_confirmed(confirm)?;
        survey.check_clashes()?;
        self.take_over_replaced(restore, &survey).map(|()| survey.metalake.id)
    }

    /// Takes over what the overwritten items have and the archive lacks.
    fn take_over_replaced(&mut self, restore: &mut Restore, survey: &Survey) -> Result<()> {
        let veil = Veil::new(self, &restore.caller, survey.metalake.id)?;
        let known = self.known_credentials(&veil.rights)?;
        for (part, replaced) in restore.parts.iter_mut().zip(&survey.replaced) {
            let mut saved_pipeline = Pipeline::default();
            if let Some(item) = replaced {
                let saved = self.entry_of_item(&restore.caller, &veil, item)?;
                if let Definition::Pipeline(pipeline) = &saved.definition {
                    saved_pipeline.clone_from(pipeline);
                }
                credentials::carry_over(&mut part.entry, saved, &known);
            }
            if let Definition::Pipeline(pipeline) = &mut part.entry.definition {
                part.steps = choose_steps(&part.entry.name, pipeline, &saved_pipeline, restore.regenerates);
            }
        }
        Ok(())
    }

    /// Of upstream taps that are inferred, only those count that the caller may see.
    fn count_dependent_taps(&mut self, caller: &Caller, parent: &str, tap_ids: &[Id]) -> Result<u32> {
        let (metalake, mut count) = (self.parent(caller, parent)?, 0);
        for id in tap_ids {
            if let Some(record) = self.record::<SavedTap>(*id)? {
                let tap = self.present_tap(caller, &metalake, &record)?;
                count += u32::from(!tap.depends_on.map_or(tap.inferred_depends_on, |it| it.taps).is_empty());
            }
        }
        Ok(count)
    }
}

impl Core {
    /// An outage stops nothing, since the push that follows overwrites no edit either. It gives a warning.
    async fn check_restored_scripts(&self, metalake_id: Id, restore: &Restore) -> Result<Option<String>> {
        let script = |part: &Part| Some((part.entry.name.clone(), part.entry.tap()?.script.clone()));
        let scripts: Vec<(String, String)> = restore.parts.iter().filter_map(script).collect();
        match self.differing_scripts(metalake_id, &scripts).await {
            Ok(files) if files.is_empty() => Ok(None),
            Ok(files) => {
                let message = format!(
                    "nothing was restored, since these files in the script repository were edited there and differ \
                     from the archive's; make them agree, or remove them: {}",
                    first_few(&files)
                );
                Err(Error::refused("SCRIPTS_DIFFER", message))
            }
            Err(error) if error.is_of_server() => Err(error),
            Err(error) => {
                Ok(Some(format!("the scripts were not compared with the script repository: {error}")))
            }
        }
    }

    /// A pipeline whose SQL cannot be had fails alone, unless regenerating is what was asked for.
    async fn regenerate_steps(&self, restore: &mut Restore) -> Result<()> {
        let metalake = names::parse_metalake(&restore.parent)?;
        let mut outage: Option<Error> = None;
        for part in &mut restore.parts {
            let is_stale = part.is_stale();
            let Definition::Pipeline(pipeline) = &mut part.entry.definition else { continue };
            if !is_stale {
                continue;
            }
            let generated = match &outage {
                Some(error) => Err(error.clone()),
                None => self.generate_steps(&restore.caller, &metalake, pipeline.clone()).await,
            };
            match generated {
                Ok(generated) => *pipeline = generated,
                Err(error) if error.is_of_server() => return Err(error),
                Err(error) if restore.regenerates => {
                    let message = format!("nothing was restored: {}: {error}", part.entry.words());
                    return Err(Error { message, ..error });
                }
                Err(error) => {
                    // Each of the others would wait as long in vain.
                    outage = Some(error.clone())
                        .filter(|it| matches!(it.code, Code::Unavailable | Code::DeadlineExceeded));
                    let message = format!("its SQL has to be generated again, which failed: {error}");
                    part.failure = Some(Error { message, ..error });
                }
            }
        }
        Ok(())
    }

    /// Refused as a restore is before its write, except that clashes are listed.
    async fn dry_run_restore(&self, mut restore: Restore) -> Result<RestoreLabelResponse> {
        let rehearsed = self.read(move |db| db.rehearse_restore(&mut restore).map(|it| (it, restore)));
        let ((metalake_id, mut reply), restore) = rehearsed.await?;
        if !reply.clashes.is_empty() {
            return Ok(reply);
        }
        reply.warnings.extend(self.check_restored_scripts(metalake_id, &restore).await?);
        if restore.regenerates && restore.parts.iter().any(Part::is_stale) {
            self.model(&restore.caller, &names::parse_metalake(&restore.parent)?, Role::Code).await?;
        }
        Ok(reply)
    }

    pub async fn restore_label(
        &self,
        caller: Caller,
        mut request: RestoreLabelRequest,
    ) -> Result<RestoreLabelResponse> {
        let (asking, parent) = (caller.clone(), request.parent.clone());
        self.read(move |db| db.check_may_restore(&asking, &parent)).await?;
        let packed = std::mem::take(&mut request.archive);
        let archive =
            tokio::task::spawn_blocking(move || manifest::read(package::unpack(&packed)?)).await??;
        let mut restore = Restore::new(caller.clone(), &request, archive)?;
        let RestoreLabelRequest { parent, confirm, validate_only, .. } = request;
        if validate_only {
            return self.dry_run_restore(restore).await;
        }

        let prepared =
            self.read(move |db| db.prepare_restore(&mut restore, &confirm).map(|id| (id, restore)));
        let (metalake_id, mut restore) = prepared.await?;
        let unchecked = self.check_restored_scripts(metalake_id, &restore).await?;
        self.regenerate_steps(&mut restore).await?;
        let Applied { mut reply, tap_ids, scripts } = self.write(move |db| db.apply_restore(restore)).await?;

        // It has happened, so nothing from here on may fail the call.
        reply.warnings.extend(unchecked);
        reply.warnings.extend(self.push_scripts(&caller, metalake_id, &scripts).await);
        match self.read(move |db| db.count_dependent_taps(&caller, &parent, &tap_ids)).await {
            Ok(count) => reply.dependent_tap_count = count,
            Err(error) => {
                tracing::warn!(%error, "cannot count the restored taps that read from others");
                reply
                    .warnings
                    .push("the taps that read from others were not counted; see `tarn label order`".into());
            }
        }
        Ok(reply)
    }
}
