//! Settling writes whose writer failed or went silent, by what the table's log says.

use std::time::Duration;

use futures::future::join_all;
use tarn_proto::time;
use tarn_store::storage::UnsettledWrite;
use tarn_worker_api::{DeltaState, InspectDelta, Location, ReadHistory};

use super::state::{Writer, commit};
use crate::{
    Caller, Code, Core, Result,
    db::Db,
    index::Author,
    managed::Managed,
    storage::{Purpose, retry_time},
};

const PAUSE: Duration = Duration::from_millis(500);
/// Each takes a job of the worker's.
const AT_ONCE: i64 = 2;
/// How long a worker gets to notice that its job has ended.
const GRACE_MILLIS: i64 = 1000;

/// What the log of a table says of one write.
struct Verdict {
    log: DeltaState,
    /// Set if it has landed.
    writer: Option<Writer>,
}

impl Db<'_> {
    /// The writer has met an error. Unless that was a refusal, the commit may be there all the same.
    pub(super) fn hand_over_write(&mut self, note: UnsettledWrite, was_refused: bool) -> Result<()> {
        let now = time::now_millis();
        if was_refused {
            return self.forget_write(&note, now);
        }
        self.update_unsettled_write(&UnsettledWrite { due_time: now + GRACE_MILLIS, ..note })?;
        Ok(())
    }

    /// If it was to make the table, its folder goes too: nobody has been told that the table exists.
    fn forget_write(&mut self, note: &UnsettledWrite, now: i64) -> Result<()> {
        self.delete_unsettled_write(note.id)?;
        self.abandon_folder(&note.url, now)
    }

    fn written_table(&mut self, note: &UnsettledWrite) -> Result<Option<Managed>> {
        note.table_id.map_or(Ok(None), |id| self.table_in_folder(id, &note.url))
    }

    /// Returns those whose table's log must be read.
    fn claim_writes(&mut self) -> Result<Vec<UnsettledWrite>> {
        let (now, mut claimed) = (time::now_millis(), Vec::new());
        for note in self.due_writes(now, AT_ONCE)? {
            if self.written_table(&note)?.is_some() {
                let note = UnsettledWrite {
                    due_time: self.lease_expiry(),
                    attempt_count: note.attempt_count + 1,
                    ..note
                };
                self.update_unsettled_write(&note)?;
                claimed.push(note);
            } else {
                self.forget_write(&note, now)?;
            }
        }
        Ok(claimed)
    }

    fn location_of_write(&mut self, note: &UnsettledWrite) -> Result<Option<Location>> {
        let Some(table) = self.written_table(note)? else { return Ok(None) };
        self.location(&table.held, &note.url, Purpose::Managed).map(Some)
    }

    /// There is no verdict on a table that is gone, or whose files are.
    fn settle_write(&mut self, note: UnsettledWrite, verdict: Option<Verdict>) -> Result<()> {
        // The writer itself, or another replica, may have come first.
        if !self.delete_unsettled_write(note.id)? {
            return Ok(());
        }
        let Some((table, verdict)) = self.written_table(&note)?.zip(verdict) else { return Ok(()) };
        let caller = Caller::trusted(&note.actor);
        let author = Author { metalake_id: table.object.metalake_id, caller, run_id: note.run_id };
        if let Some(writer) = verdict.writer {
            let table = self.follow_log(&author, table, &verdict.log, writer)?;
            return self.announce_write(&author, &table);
        }
        if !note.was_missed {
            // A worker that was cut off may still commit, so the log is read once more.
            let note = UnsettledWrite { was_missed: true, due_time: self.lease_expiry(), ..note };
            self.insert_unsettled_write(&note)?;
        }
        Ok(())
    }
}

impl Core {
    /// Brings the catalog in step with writes that were cut off, and deletes discarded folders.
    pub(crate) async fn settle_tables(self) {
        let work =
            async { tokio::join!(self.settle_writes(), self.sweep_folders(true), self.sweep_folders(false)) };
        self.stopping.run_until_cancelled(work).await;
    }

    async fn settle_writes(&self) {
        loop {
            match self.settle_some().await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::warn!(%error, "cannot settle writes to tables"),
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    /// Says whether there were any.
    async fn settle_some(&self) -> Result<bool> {
        let due = self.read(|db| Ok(db.due_writes(time::now_millis(), 1)?)).await?;
        if due.is_empty() {
            return Ok(false);
        }
        let claimed = self.write_batch(|db| db.claim_writes()).await?;
        let settlings: Vec<_> = claimed.into_iter().map(|note| self.settle_one_write(note)).collect();
        let outcomes = join_all(settlings).await;
        outcomes.into_iter().collect::<Result<()>>().map(|()| true)
    }

    async fn settle_one_write(&self, note: UnsettledWrite) -> Result<()> {
        let verdict = match self.read_verdict(&note).await {
            Ok(verdict) => verdict,
            Err(error) if error.code == Code::NotFound => None,
            Err(error) => {
                tracing::warn!(%error, folder = note.url.as_str(), "cannot read a table's log to settle a write");
                let note = UnsettledWrite { due_time: retry_time(note.attempt_count), ..note };
                return self.write_batch(move |db| Ok(db.update_unsettled_write(&note).map(drop)?)).await;
            }
        };
        self.write(move |db| db.settle_write(note, verdict)).await
    }

    async fn read_verdict(&self, note: &UnsettledWrite) -> Result<Option<Verdict>> {
        let asked = note.clone();
        let location = self.read(move |db| db.location_of_write(&asked)).await?;
        if location.is_none() {
            return Ok(None);
        }
        let mut job = self.job().await?;
        let log = job.call(InspectDelta { location: location.clone() }).await?;
        let limit = u32::try_from(log.version - note.known_version).unwrap_or_default();
        if limit == 0 {
            return Ok(Some(Verdict { log, writer: None }));
        }
        let since = job.call(ReadHistory { location, before_version: Some(log.version + 1), limit }).await?;
        let id = note.id.to_string();
        let own = since.versions.iter().find(|version| version.metadata.get(commit::WRITE_ID) == Some(&id));
        let writer = own.map(|version| Writer {
            pipeline_id: version
                .metadata
                .get(commit::PIPELINE_ID)
                .and_then(|id| id.parse().ok())
                .unwrap_or_default(),
            replaces_rows: false,
        });
        Ok(Some(Verdict { log, writer }))
    }
}
