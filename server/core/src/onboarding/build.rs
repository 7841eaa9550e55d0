//! Queueing the run that builds taps.

use tarn_proto::{
    BuildOnboardingRequest, BuildStatus, BuiltTap, OnboardingRun, Privilege, Run, Trigger, run::Detail,
};

use super::{
    Opened, check_selected,
    draft::{Draft, needs_auth, secret_keys},
    job::failed,
    standing::Standing,
};
use crate::{Caller, Code, Core, Error, Result, access::NO_ROW, db::Db, enabling::starter, llm::Role};

impl Opened {
    /// Those that the request means, once the caller is known to be allowed.
    fn due_for_build(&self, db: &mut Db<'_>, named: &[String]) -> Result<Vec<Standing>> {
        for privilege in [Privilege::CreateTap, Privilege::WriteScript, Privilege::RunTap] {
            self.require_on_metalake(db, privilege)?;
        }
        check_selected(self.onboarding(), named)?;
        let mut due = self.standings(db)?;
        if due.is_empty() {
            return Err(Error::refused(
                "NOTHING_SELECTED",
                "no dataset is selected; select some before building",
            ));
        }
        due.retain(|it| if named.is_empty() { it.lacks_tap() } else { named.iter().any(|id| id == it.id()) });
        if due.is_empty() {
            return Err(Error::refused("NOTHING_TO_BUILD", "every selected dataset has a working tap"));
        }
        Ok(due)
    }

    /// What would fail its test whatever the script, so that no model is asked to repair it.
    pub(super) fn check_buildable(&self, db: &mut Db<'_>, draft: &Draft) -> Result<()> {
        let (dataset, secret, missing) = (&draft.dataset, &draft.tap.secret, draft.missing_parameters());
        if !missing.is_empty() {
            let message = format!("dataset {} needs a value for: {}", dataset.id, missing.join(", "));
            return Err(Error::refused("PARAMETER_MISSING", message));
        }
        if secret.is_empty() && needs_auth(dataset) {
            let keys = secret_keys(dataset).join(", ");
            let message = format!("dataset {} needs a secret with the keys: {keys}", dataset.id);
            return Err(Error::refused("SECRET_MISSING", message));
        }
        if secret.is_empty() {
            return Ok(());
        }
        let values = db.secret_values(&self.caller, self.metalake.id, secret)?;
        let absent: Vec<&str> = secret_keys(dataset)
            .iter()
            .map(String::as_str)
            .filter(|key| !values.contains_key(*key))
            .collect();
        // A model writes for whichever keys the secret has.
        if absent.is_empty() || dataset.operation.is_none() {
            return Ok(());
        }
        let message =
            format!("secret {secret} lacks keys that dataset {} needs: {}", dataset.id, absent.join(", "));
        Err(Error::refused("SECRET_MISSING", message))
    }

    /// Names the taps. One that cannot be built fails alone, unless none can be.
    fn plan_build(&mut self, db: &mut Db<'_>, due: &[Standing]) -> Result<Vec<BuiltTap>> {
        let (mut reserved, mut taps, mut refusals) = (self.reserved_tap_names(db)?, Vec::new(), Vec::new());
        for standing in due {
            let (tap, tap_id) = match &standing.tap {
                Some(tap) => (tap.name.clone(), tap.id),
                None => (self.free_name(db, standing.id(), &mut reserved)?, NO_ROW),
            };
            let (dataset, status) = (standing.id().to_owned(), BuildStatus::Waiting.into());
            let mut build = BuiltTap { dataset, tap, status, ..BuiltTap::default() };
            if let Err(error) = self.check_buildable(db, &standing.draft) {
                if matches!(error.code, Code::Internal | Code::Unavailable) {
                    return Err(error);
                }
                build = failed(build, &error.message);
                refusals.push(error);
            }
            taps.push(build.clone());
            let progress = self.progress_mut(standing.id());
            (progress.build, progress.tap_id, progress.tried) = (build, tap_id, standing.draft.digest());
            progress.forget_problems();
            if tap_id == NO_ROW {
                progress.drafted = progress.tried;
            }
        }
        if refusals.len() == taps.len() { Err(refusals.swap_remove(0)) } else { Ok(taps) }
    }
}

impl Core {
    pub async fn build_onboarding(&self, caller: Caller, request: BuildOnboardingRequest) -> Result<Run> {
        let (asking, asked) = (caller.clone(), request.clone());
        let read = self.read(move |db| {
            let opened = Opened::idle(db, &asking, &asked.name)?;
            let due = opened.due_for_build(db, &asked.datasets)?;
            Ok((opened.metalake.name, due.iter().any(|it| it.draft.dataset.operation.is_none())))
        });
        let (metalake, needs_model) = read.await?;
        if needs_model {
            self.model(&caller, &metalake, Role::Code).await?;
        }
        let queued = self.write(move |db| {
            let mut opened = Opened::idle(db, &caller, &request.name)?;
            let due = opened.due_for_build(db, &request.datasets)?;
            let detail = Some(Detail::Onboarding(OnboardingRun { taps: opened.plan_build(db, &due)? }));
            db.core.require_worker()?;
            opened.record.body.builder = starter::stored(&caller)?;
            opened.save(db)?;
            let (item, run) =
                (opened.item(), Run { trigger: Trigger::Manual.into(), detail, ..Run::default() });
            let row = db.queue_item(&caller, &item, run)?;
            db.present_run(&caller, &item, &row)
        });
        queued.await.inspect(|_| self.run_changes.send_replace(()))
    }
}
