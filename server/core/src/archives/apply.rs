//! A restore's one transaction. An item that cannot be saved here is undone alone, and a denial undoes all.

use tarn_proto::{
    AssetKind, Flow, Ingestion, LabelItemFailure, MASK, Metalake, Pipeline, Privilege, RestoreLabelResponse,
    Schedule, Tap,
    names::{self, Collection},
};
use tarn_store::{Id, schedules::ScheduleRow};

use super::{
    credentials::still_omitted,
    entry::{Definition, Entry, asset_named, counts_of, to_reenter, watched_tables},
    ingestion::Lack,
    needs::secrets_of,
    restore::{Applied, Part, Restore},
    survey::first_few,
};
use crate::{
    Caller, Code, Error, Result,
    access::Place,
    db::Db,
    ingestions::SavedIngestion,
    items::{Item, ItemKind, may_run},
    labels::listed_item,
    pipelines::SavedPipeline,
    record::Record,
    taps::SavedTap,
};

pub(super) const LEFT_OUT: &str = "its credential was left out of the archive";

/// Who restores, and into what.
struct Target<'a> {
    caller: &'a Caller,
    metalake: &'a Record<Metalake>,
    label: &'a str,
}

/// Whether it says something about one item, rather than about the caller or the server.
fn is_about_item(error: &Error) -> bool {
    matches!(
        error.code,
        Code::InvalidArgument
            | Code::NotFound
            | Code::AlreadyExists
            | Code::FailedPrecondition
            | Code::Unimplemented
    )
}

fn nothing_restored(failed: &[LabelItemFailure]) -> Error {
    let line = |failure: &LabelItemFailure| {
        format!("{}: {}", failure.item.as_ref().map_or("", |item| item.full_name.as_str()), failure.error)
    };
    let lines: Vec<String> = failed.iter().map(line).collect();
    Error::refused(
        "NOTHING_RESTORED",
        format!("nothing was restored, since no item can be saved: {}", first_few(&lines)),
    )
}

impl Db<'_> {
    /// The inner error is about the item, and what `work` wrote has been undone. The outer must end the write.
    pub(super) fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<Result<T>> {
        self.begin_part()?;
        let outcome = work(self);
        match outcome {
            Ok(_) => self.keep_part()?,
            Err(error) if !is_about_item(&error) => return Err(error),
            Err(_) => self.undo_part()?,
        }
        Ok(outcome)
    }

    fn restore_cursor(
        &mut self,
        caller: &Caller,
        tap: &Record<SavedTap>,
        cursor: Option<&str>,
    ) -> Result<()> {
        let rights = self.rights(caller, tap.metalake_id)?;
        // A cursor can hold the address of the next page, to which the secret is then sent.
        if cursor.is_some()
            && !self.is_its_runner(&rights, tap)?
            && cursor != self.tap_cursor(tap.id)?.as_deref()
        {
            self.require_secret_of(caller, tap.metalake_id, &tap.body.tap)?;
        }
        self.set_tap_cursor(tap.id, cursor)
    }

    fn restore_definition(&mut self, target: &Target<'_>, entry: &Entry) -> Result<(Id, Vec<Lack>)> {
        let Target { caller, metalake, .. } = *target;
        let (name, label) = (entry.name.as_str(), target.label.to_owned());
        let id = match entry.definition.clone() {
            Definition::Tap(tap) => {
                let saved = self.put_tap(
                    caller,
                    metalake,
                    name,
                    Tap { label, enabled: false, schedule: None, ..tap },
                )?;
                self.restore_cursor(caller, &saved, entry.cursor.as_deref())?;
                saved.id
            }
            Definition::Pipeline(pipeline) => {
                self.put_pipeline(caller, metalake, name, Pipeline { label, ..pipeline })?.id
            }
            Definition::Ingestion(ingestion) => {
                return self.restore_ingestion(
                    caller,
                    metalake,
                    name,
                    &Ingestion { label, schedule: None, ..ingestion },
                );
            }
            Definition::Flow(flow) => {
                let name = asset_named(&metalake.name, AssetKind::Flow, name)?;
                self.put_flow(caller, &name, Flow { label, ..flow })?
            }
        };
        Ok((id, Vec::new()))
    }

    fn set_paused_schedule(
        &mut self,
        caller: &Caller,
        item: &Item,
        archived: &Schedule,
        is_apart: bool,
    ) -> Result<()> {
        let rights = self.rights(caller, item.metalake_id)?;
        may_run(&rights, &item.place, &item.words())?;
        let mut schedule = Schedule { paused: Some(true), etag: String::new(), ..archived.clone() };
        for table in watched_tables(&mut schedule) {
            *table = asset_named(&item.metalake, AssetKind::Table, table)?.to_string();
        }
        self.set_schedule_of_item(caller, item, Some(schedule))?;
        if let Some(row) = self.schedule_row(item.id)?.filter(|_| is_apart) {
            self.put_schedule(&ScheduleRow { is_from_item: false, ..row })?;
        }
        Ok(())
    }

    /// The item does without one that cannot be set, such as one that watches a table which is not here yet.
    fn restore_schedule(&mut self, caller: &Caller, item: &Item, entry: &Entry) -> Result<Option<Lack>> {
        if self.schedule_row(item.id)?.is_some() {
            self.remove_schedule(caller, item)?;
        }
        let Some(archived) = &entry.schedule else { return Ok(None) };
        let set = self.attempt(|db| {
            db.set_paused_schedule(caller, item, archived, entry.is_schedule_apart).map_err(|error| {
                match error.code {
                    // A table that does not exist is denied to most.
                    Code::PermissionDenied => Error { code: Code::FailedPrecondition, ..error },
                    _ => error,
                }
            })
        });
        Ok(set?.err().map(|error| ("schedule".to_owned(), error.message)))
    }

    fn script_of_item(&mut self, item: Option<&Item>) -> Result<String> {
        let tap = item.map(|item| self.record::<SavedTap>(item.id)).transpose()?.flatten();
        Ok(tap.map(|tap| tap.body.tap.script).unwrap_or_default())
    }

    fn restore_part(
        &mut self,
        target: &Target<'_>,
        part: Part,
        replaced: Option<&Item>,
        applied: &mut Applied,
    ) -> Result<()> {
        let (Part { mut entry, steps, failure }, reply) = (part, &mut applied.reply);
        let listed = entry.listed(&target.metalake.name, target.label)?;
        let (omitted, script_before) = (still_omitted(&mut entry), self.script_of_item(replaced)?);
        entry.cursor.take_if(|cursor| cursor.contains(MASK));
        let saved = match failure {
            Some(error) => Err(error),
            None => self.attempt(|db| db.restore_definition(target, &entry))?,
        };
        let (id, mut lacks) = match saved {
            Ok(saved) => saved,
            Err(error) => {
                reply.failed.push(LabelItemFailure { item: Some(listed), error: error.message });
                return Ok(());
            }
        };
        let item = self.item(id)?.ok_or_else(|| Error::internal("a restored item has no row"))?;
        let unscheduled = self.restore_schedule(target.caller, &item, &entry)?;
        if unscheduled.is_none() && entry.schedule.as_ref().is_some_and(|schedule| !schedule.paused()) {
            reply.paused.push(listed.clone());
        }
        lacks.extend(omitted.into_iter().map(|field| (field, LEFT_OUT.to_owned())).chain(unscheduled));
        reply
            .fields_to_reenter
            .extend(lacks.into_iter().map(|(field, reason)| to_reenter(&listed, &field, reason)));
        reply.steps.extend(steps);
        reply.restored.push(listed);
        if let Some(tap) = entry.tap() {
            let rights = self.rights(target.caller, target.metalake.id)?;
            reply.warnings.extend(self.lacking_pipeline(&rights, &entry)?);
            reply.cursor_count += u32::from(entry.cursor.is_some());
            applied.tap_ids.push(id);
            if tap.script != script_before {
                applied.scripts.push((entry.name.clone(), tap.script.clone()));
            }
        }
        Ok(())
    }

    /// What it has landed or written stays.
    fn remove_obsolete_item(&mut self, caller: &Caller, item: &Item) -> Result<()> {
        if let Some(tap) = self.record::<SavedTap>(item.id)? {
            self.remove_tap(caller, &tap)
        } else if let Some(pipeline) = self.record::<SavedPipeline>(item.id)? {
            self.remove_pipeline(caller, &pipeline)
        } else if let Some(ingestion) = self.record::<SavedIngestion>(item.id)? {
            self.remove_ingestion(caller, &ingestion)
        } else {
            self.remove_flow(caller, &item.name, "", false)
        }
    }

    fn remove_obsolete(
        &mut self,
        target: &Target<'_>,
        mut items: Vec<Item>,
        applied: &mut Applied,
    ) -> Result<()> {
        // A flow stays while another reads its virtual tables, and that one may be among these.
        loop {
            let (count, mut refused) = (items.len(), Vec::new());
            for item in items {
                let script = self.script_of_item(Some(&item))?;
                if let Err(error) = self.attempt(|db| db.remove_obsolete_item(target.caller, &item))? {
                    refused.push((item, error));
                    continue;
                }
                applied.reply.deleted.push(listed_item(&item, ""));
                if !script.is_empty() {
                    applied.scripts.push((names::last_part(&item.name), String::new()));
                }
            }
            if refused.len() == count || refused.iter().all(|(item, _)| item.kind != ItemKind::Flow) {
                applied.reply.failed.extend(refused.into_iter().map(|(item, error)| LabelItemFailure {
                    item: Some(listed_item(&item, target.label)),
                    error: format!("it is not in the archive, but cannot be deleted: {error}"),
                }));
                return Ok(());
            }
            items = refused.into_iter().map(|(item, _)| item).collect();
        }
    }

    pub(super) fn apply_restore(&mut self, restore: Restore) -> Result<Applied> {
        // Again, since others have gone on writing while the model and the remote were asked.
        let survey = self.survey_restore(&restore)?;
        survey.check_clashes()?;
        let target = Target { caller: &restore.caller, metalake: &survey.metalake, label: &restore.label };
        let (is_empty, rights) = (restore.parts.is_empty(), self.rights(target.caller, target.metalake.id)?);
        let mut label = self.ensure_label(target.caller, target.metalake.id, target.label)?;
        if is_empty || (restore.is_lasting && rights.allows(Privilege::ManageLabels, &Place::Metalake)) {
            label.body.is_lasting = true;
            self.save(target.caller, &mut label)?;
        }

        let mut applied =
            Applied { reply: RestoreLabelResponse::default(), tap_ids: Vec::new(), scripts: Vec::new() };
        self.check_needed_secrets(
            &rights,
            secrets_of(restore.parts.iter().map(|it| &it.entry)),
            &mut applied.reply,
        )?;
        for (part, replaced) in restore.parts.into_iter().zip(&survey.replaced) {
            self.restore_part(&target, part, replaced.as_ref(), &mut applied)?;
        }
        if applied.reply.restored.is_empty() && !is_empty {
            return Err(nothing_restored(&applied.reply.failed));
        }
        // Last, since a label goes with its last item.
        self.remove_obsolete(&target, survey.obsolete, &mut applied)?;

        let reply = &mut applied.reply;
        reply.label = Collection::Labels.name(&target.metalake.name, target.label);
        reply.counts = Some(counts_of(&reply.restored));
        let (restored, deleted, failed) = (reply.restored.len(), reply.deleted.len(), reply.failed.len());
        self.audit_detail(format!(
            "label {}: {restored} restored, {deleted} deleted, {failed} failed",
            target.label
        ));
        Ok(applied)
    }
}
