//! Keeping a copy of taps' scripts in a git remote. The store has the script that runs, so an outage
//! loses nothing, and a file that Tarn did not write is never changed or removed.

mod ledger;
mod program;
mod reconcile;
mod remote;
mod settings;
mod snapshot;
mod sync;

use std::time::Duration;

use ledger::Standing;
use reconcile::{Patience, Wish};
use tarn_store::Id;

use crate::{Caller, Code, Core, Result};

/// Someone is waiting for a tap to be saved.
const WHILE_SAVING: Patience = Patience { limit: Duration::from_secs(30), heeds_outage: true };

impl Core {
    /// Call it once a tap is saved. An empty script retires the file. Returns warnings.
    pub(crate) async fn push_script(
        &self,
        caller: &Caller,
        metalake_id: Id,
        tap: &str,
        script: &str,
    ) -> Vec<String> {
        self.push_scripts(caller, metalake_id, &[(tap.to_owned(), script.to_owned())]).await
    }

    /// The same for several taps' names and scripts, in one commit.
    pub(crate) async fn push_scripts(
        &self,
        caller: &Caller,
        metalake_id: Id,
        scripts: &[(String, String)],
    ) -> Vec<String> {
        let taps = match scripts {
            [] => return Vec::new(),
            [(tap, _)] => format!("tap {tap}"),
            _ => format!("{} taps", scripts.len()),
        };
        let wishes: Vec<Wish> = scripts.iter().map(|(tap, script)| Wish::new(tap, script)).collect();
        self.mirror_scripts(caller, metalake_id, wishes).await.unwrap_or_else(|error| {
            tracing::warn!(%error, %taps, "cannot update the script repository");
            let cause = if error.code == Code::Internal { "see the server's log" } else { &error.message };
            vec![format!("the script repository is behind for {taps} ({cause}); `tarn git sync` catches up")]
        })
    }

    /// Call it once a tap is deleted. Returns warnings.
    pub(crate) async fn retire_script(&self, caller: &Caller, metalake_id: Id, tap: &str) -> Vec<String> {
        self.push_script(caller, metalake_id, tap, "").await
    }

    async fn mirror_scripts(
        &self,
        caller: &Caller,
        metalake_id: Id,
        wishes: Vec<Wish>,
    ) -> Result<Vec<String>> {
        let Some(remote) = self.read(move |db| db.script_remote(metalake_id)).await? else {
            return Ok(Vec::new());
        };
        let files = self.reconcile_files(caller, &remote, wishes, WHILE_SAVING).await?;
        let edited = files.into_iter().filter(|file| matches!(file.standing, Standing::Edited { .. }));
        let warnings = edited.map(|file| match file.wish.script {
            Some(_) => format!(
                "{} was edited in the script repository, and is not overwritten; see `tarn git sync`",
                file.path
            ),
            None => format!("{} was edited in the script repository, so it stays there", file.path),
        });
        Ok(warnings.collect())
    }

    /// Given taps' names and scripts, the paths of the files that someone edited into something else.
    pub(crate) async fn differing_scripts(
        &self,
        metalake_id: Id,
        scripts: &[(String, String)],
    ) -> Result<Vec<String>> {
        let wishes = scripts.iter().map(|(tap, script)| Wish::new(tap, script));
        let wishes: Vec<Wish> = wishes.filter(|wish| wish.script.is_some()).collect();
        let remote = self.read(move |db| db.script_remote(metalake_id)).await?;
        let Some(remote) = remote.filter(|_| !wishes.is_empty()) else { return Ok(Vec::new()) };
        let files =
            self.survey_files(&remote, wishes, Patience { heeds_outage: false, ..WHILE_SAVING }).await?;
        let edited = files.into_iter().filter(|file| matches!(file.standing, Standing::Edited { .. }));
        Ok(edited.map(|file| file.path).collect())
    }
}
