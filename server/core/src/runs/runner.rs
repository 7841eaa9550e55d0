//! Claiming runs, and seeing each one to its end.

use std::time::Duration;

use prost::Message;
use tarn_proto::{Run, RunState};
use tarn_store::RunRow;
use tracing::Instrument;

use super::{Execution, Lease, POLL_EVERY, Progress, cause_of, lease::Claimed, observe};
use crate::{Code, Core, Error, Result, db::Db, items::ItemKind};

/// How often progress is saved, which also renews the lease and notices a cancel.
const SAVE_EVERY: Duration = Duration::from_millis(250);

impl Db<'_> {
    fn save_progress(&mut self, lease: Lease, progress: Progress) -> Result<RunRow> {
        let row = RunRow {
            lease_expiry: self.lease_expiry(),
            body: progress.run.encode_to_vec(),
            ..self.held_run(lease)?
        };
        self.update_run(&row)?;
        self.insert_scopes(&progress.scopes)?;
        Ok(row)
    }

    /// `outcome` is unset if the server is stopping.
    fn conclude(&mut self, lease: Lease, progress: Progress, outcome: Option<Result<()>>) -> Result<Run> {
        let mut run = progress.run.clone();
        let (verdict, why) = progress.verdict.clone();
        let mut row = self.save_progress(lease, progress)?;
        let state;
        (state, run.message) = match outcome {
            Some(Ok(())) => (verdict, why),
            _ if row.cancel_requested => (RunState::Cancelled, String::new()),
            Some(Err(error)) => (RunState::Failed, cause_of(error)),
            None => (RunState::Queued, "waiting for a server: the last one shut down".into()),
        };
        run.set_state(state);
        if state.has_ended() {
            self.end_run(&mut row, run.clone())?;
        } else {
            ItemKind::halt(&mut run);
            self.unlock_catalogs(row.id)?;
            self.update_run(&RunRow { lease_expiry: 0, body: run.encode_to_vec(), ..row })?;
        }
        Ok(run)
    }
}

impl Core {
    pub(crate) async fn claim_runs(self) {
        observe::start_at_zero();
        let mut changes = self.run_changes.subscribe();
        while !self.stopping.is_cancelled() {
            match self.claim_one().await {
                Ok(Some(claimed)) => {
                    let span = observe::span_of(claimed.lease, &claimed.run);
                    self.background.spawn(self.clone().hold(claimed).instrument(span));
                    continue;
                }
                Ok(None) => {}
                Err(error) => tracing::warn!(%error, "cannot look for runs"),
            }
            self.stopping.run_until_cancelled(tokio::time::timeout(POLL_EVERY, changes.changed())).await;
        }
    }

    async fn claim_one(&self) -> Result<Option<Claimed>> {
        // A read first, so that an idle replica never takes the write lock.
        let is_any = self.read(|db| Ok(db.claimable_run(tarn_proto::time::now_millis())?.is_some())).await?;
        if !is_any {
            return Ok(None);
        }
        let claiming = self.write(|db| {
            let mut ended = Vec::new();
            Ok((db.claim_run(&mut ended)?, ended))
        });
        let (claimed, ended) = claiming.await?;
        for (kind, run) in &ended {
            observe::count_end(*kind, run);
        }
        Ok(claimed)
    }

    async fn hold(self, Claimed { kind, lease, run, completed }: Claimed) {
        let execution = kind.execute(self.clone(), lease, run, completed);
        // The run's record and the log say how it went.
        _ = self.see_through(kind, lease, execution).await;
    }

    /// Keeps the lease until the work ends or is stopped, and records that. Fails unless the work was done.
    pub(super) async fn see_through(self, kind: ItemKind, lease: Lease, execution: Execution) -> Result<()> {
        tracing::info!("run started");
        self.run_changes.send_replace(());
        let Execution { work, take_progress } = execution;
        // A task of its own, so that a panic fails the run and does not strand it.
        let mut work = tokio::spawn(work.in_current_span());
        let outcome = loop {
            tokio::select! {
                ended = &mut work => break Some(ended.map_err(Error::from).flatten()),
                () = self.stopping.cancelled() => break (!kind.can_resume()).then(|| Err(Error::stopping())),
                () = tokio::time::sleep(SAVE_EVERY) => {}
            }
            let progress = take_progress();
            let saved = self.write_batch(move |db| db.save_progress(lease, progress)).await;
            self.run_changes.send_replace(());
            match saved {
                Ok(row) if row.cancel_requested && !kind.winds_down() => break None,
                Ok(_) => {}
                Err(error) => break Some(Err(error)),
            }
        };
        work.abort();
        if let Some(Err(error)) = &outcome {
            tracing::warn!(%error, "run stopped");
        }
        let progress = take_progress();
        let cancelled = || Err(Error::new(Code::Aborted, "CANCELLED", "the run was cancelled"));
        let ending = outcome.clone().unwrap_or_else(cancelled);
        let concluded = match outcome {
            // Nothing is wrong with the run. Its lease lapses, and it is resumed once the store is back.
            Some(Err(error)) if error.reason == "STORE_UNAVAILABLE" && kind.can_resume() => Err(error),
            outcome => self.write(move |db| db.conclude(lease, progress, outcome)).await,
        };
        match concluded {
            Ok(run) => {
                tracing::info!(state = run.state().as_str_name(), why = run.message, "run ended");
                observe::count_end(kind, &run);
                observe::end_span(run.state());
            }
            Err(error) => tracing::warn!(%error, "cannot record the run's end"),
        }
        self.run_changes.send_replace(());
        ending
    }
}
