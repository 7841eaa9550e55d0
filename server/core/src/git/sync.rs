//! Catching the remote up, and taking in what was edited there.

use std::time::Duration;

use tarn_proto::{
    Privilege, ScriptSync, ScriptSyncOutcome, SyncScriptRepositoryRequest, SyncScriptRepositoryResponse,
    names,
};
use tarn_store::Id;

use super::{
    ledger::Standing,
    reconcile::{File, Patience, Wish},
    remote::Remote,
    settings::{not_set, parse_name},
    snapshot::Content,
};
use crate::{
    Caller, Code, Core, Error, Result, access::Place, db::Db, namespaces::metalake_words, taps::SavedTap,
};

const WHILE_SYNCING: Patience = Patience { limit: Duration::from_secs(120), heeds_outage: false };

impl Db<'_> {
    /// The remote, and what should be in it for each tap that the caller may sync.
    fn sync_scope(&mut self, caller: &Caller, name: &str, take: &[String]) -> Result<(Remote, Vec<Wish>)> {
        let metalake = self.metalake(caller, name)?;
        let rights = self.rights(caller, metalake.id)?;
        let mut taps = self.all::<SavedTap>(metalake.id)?;
        taps.retain(|tap| rights.owns(&tap.place()));
        if taps.is_empty() {
            rights.require_owner(&Place::Metalake, &format!("{} or a tap in it", metalake_words(name)))?;
        }
        let remote = self.script_remote(metalake.id)?.ok_or_else(|| not_set(Code::FailedPrecondition))?;
        let mut wishes: Vec<Wish> =
            taps.iter().map(|tap| Wish::new(&tap.name, &tap.body.tap.script)).collect();
        wishes.retain(|wish| wish.script.is_some());
        if let Some(tap) = take.iter().find(|tap| wishes.iter().all(|wish| wish.tap != **tap)) {
            let problem = format!("you own no tap {:.200} that has a script", names::full_name([tap]));
            return Err(Error::invalid("take", problem));
        }
        let owns_all = rights.owns(&Place::Metalake);
        for tap in self.taps_with_script_entries(metalake.id, &remote.place())? {
            let owned = taps.iter().find(|it| it.name == tap);
            if owned.map_or(owns_all, |it| it.body.tap.script.is_empty()) {
                wishes.push(Wish { tap, script: None });
            }
        }
        wishes.sort_by(|left, right| left.tap.cmp(&right.tap));
        Ok((remote, wishes))
    }

    /// The tap must still have the script that was compared with the file.
    fn check_may_take(&mut self, caller: &Caller, metalake_id: Id, wish: &Wish) -> Result<()> {
        let tap = self.find::<SavedTap>(metalake_id, &wish.tap)?;
        let tap = tap.filter(|tap| wish.script.as_ref() == Some(&tap.body.tap.script));
        let tap =
            tap.ok_or_else(|| Error::refused("TAP_CHANGED", "the tap changed meanwhile; sync again"))?;
        let (rights, what) = (self.rights(caller, metalake_id)?, format!("tap {}", tap.name));
        rights.require_owner(&tap.place(), &what)?;
        rights.require(Privilege::WriteScript, &Place::Metalake, "new or changed Python")
    }
}

impl Core {
    pub async fn sync_script_repository(
        &self,
        caller: Caller,
        request: SyncScriptRepositoryRequest,
    ) -> Result<SyncScriptRepositoryResponse> {
        let (name, asker, take) = (parse_name(&request.name)?, caller.clone(), request.take.clone());
        let (remote, wishes) = self.read(move |db| db.sync_scope(&asker, &name, &take)).await?;
        let files = if request.validate_only {
            self.survey_files(&remote, wishes, WHILE_SYNCING).await?
        } else {
            self.reconcile_files(&caller, &remote, wishes, WHILE_SYNCING).await?
        };
        let mut scripts = Vec::new();
        for file in files {
            let (outcome, message) = self.sync_outcome(&caller, remote.metalake_id, &file, &request).await?;
            scripts.push(ScriptSync {
                tap: file.wish.tap,
                file: file.path,
                outcome: outcome.into(),
                message,
            });
        }
        Ok(SyncScriptRepositoryResponse { scripts })
    }

    async fn sync_outcome(
        &self,
        caller: &Caller,
        metalake_id: Id,
        file: &File,
        request: &SyncScriptRepositoryRequest,
    ) -> Result<(ScriptSyncOutcome, String)> {
        use ScriptSyncOutcome as Outcome;
        let tap = &file.wish.tap;
        let script = match (file.standing, file.wish.script.is_some(), &file.content) {
            (Standing::Same, ..) => return Ok((Outcome::Unchanged, String::new())),
            (Standing::Behind, true, _) => return Ok((Outcome::Pushed, String::new())),
            (Standing::Behind, false, _) | (_, _, Content::Missing) => {
                return Ok((Outcome::Removed, String::new()));
            }
            (_, false, _) => return Ok((Outcome::Kept, "it was edited there, so it stays".to_owned())),
            (_, _, Content::Unusable(why)) => return Ok((Outcome::Refused, (*why).to_owned())),
            (Standing::Edited { has_tap_changed: true }, ..) if !request.take.contains(tap) => {
                let advice = format!(
                    "both have changed. For the file's script, sync with --take {tap}; for the tap's, delete \
                     the file and sync"
                );
                return Ok((Outcome::Conflict, advice));
            }
            (_, _, Content::Text(text)) => text.trim_start_matches('\u{feff}').to_owned(),
        };
        let (caller, wish, entry) = (caller.clone(), file.wish.clone(), file.entry.clone());
        let taken = if request.validate_only {
            self.read(move |db| db.check_may_take(&caller, metalake_id, &wish)).await
        } else {
            let taken = self.write(move |db| {
                db.check_may_take(&caller, metalake_id, &wish)?;
                let mut tap = db.get::<SavedTap>(metalake_id, &wish.tap)?;
                db.note_agreement(metalake_id, &wish.tap, &entry, &script)?;
                db.audit_detail(format!("took in the script of tap {}", wish.tap));
                db.replace_tap_script(&caller, &mut tap, script)
            });
            taken.await
        };
        match taken {
            Ok(()) => Ok((Outcome::Taken, String::new())),
            Err(error) if matches!(error.code, Code::Internal | Code::Unavailable) || error.is_of_store() => {
                Err(error)
            }
            Err(error) => Ok((Outcome::Refused, error.message)),
        }
    }
}
