//! The change log as a stream. It is read from the store, so any replica can serve or resume it.

use std::time::Duration;

use async_stream::try_stream;
use tarn_proto::{WatchChangesRequest, WatchChangesResponse};
use tarn_store::Id;

use super::{Sight, change_of, no_longer_kept};
use crate::{Caller, Core, Error, Replies, Result, db::Db};

const POLL_EVERY: Duration = Duration::from_millis(250);
const CHANGES_A_REPLY: usize = 500;

#[derive(Clone)]
struct Watch {
    caller: Caller,
    parent: String,
    metalake_id: Id,
    after: i64,
}

impl Db<'_> {
    fn begin_watch(&mut self, caller: Caller, request: WatchChangesRequest) -> Result<Watch> {
        let metalake_id = self.parent(&caller, &request.parent)?.id;
        let newest = self.last_sequence()?;
        let after = match request.after_sequence {
            None => newest,
            Some(0) => self.pruned(metalake_id)?.sequence,
            Some(after) if (1..=newest).contains(&after) => after,
            Some(after) => {
                let problem = format!("{after} is not a sequence that this change log has given");
                return Err(Error::invalid("after_sequence", problem));
            }
        };
        Ok(Watch { caller, parent: request.parent, metalake_id, after })
    }

    /// The caller's rights are looked up anew for each reply.
    fn next_changes(&mut self, watch: &Watch) -> Result<WatchChangesResponse> {
        let metalake = self.parent(&watch.caller, &watch.parent)?;
        if metalake.id != watch.metalake_id {
            return Err(Error::not_found("the watched metalake", &metalake.name));
        }
        let rows = self.changes(metalake.id, watch.after, CHANGES_A_REPLY as i64)?;
        if watch.after < self.pruned(metalake.id)?.sequence {
            return Err(no_longer_kept(&format!("all that followed sequence {}", watch.after)));
        }
        let resume_sequence = rows.last().map_or(watch.after, |row| row.sequence);
        let rights = self.rights(&watch.caller, metalake.id)?;
        let rows = Sight::new(&rights).shown_changes(self, rows)?;
        Ok(WatchChangesResponse {
            resume_sequence,
            changes: rows.into_iter().map(|row| change_of(&metalake.name, row)).collect(),
        })
    }
}

impl Core {
    pub async fn watch_changes(
        &self,
        caller: Caller,
        request: WatchChangesRequest,
    ) -> Result<Replies<WatchChangesResponse>> {
        let mut watch = self.read(move |db| db.begin_watch(caller, request)).await?;
        let (core, first) = (self.clone(), self.read_changes(watch.clone()).await?);
        Ok(Box::pin(try_stream! {
            let mut reply = first;
            loop {
                watch.after = reply.resume_sequence;
                yield reply;
                let waiting = core.stopping.run_until_cancelled(core.wait_for_changes(watch.clone()));
                let outcome = waiting.await.unwrap_or_else(|| Err(Error::stopping()));
                reply = outcome?;
            }
        }))
    }

    async fn read_changes(&self, watch: Watch) -> Result<WatchChangesResponse> {
        self.read(move |db| db.next_changes(&watch)).await
    }

    async fn wait_for_changes(&self, mut watch: Watch) -> Result<WatchChangesResponse> {
        loop {
            let reply = self.read_changes(watch.clone()).await?;
            if !reply.changes.is_empty() {
                return Ok(reply);
            }
            // After changes that were all hidden, more may be waiting.
            if reply.resume_sequence == watch.after {
                tokio::time::sleep(POLL_EVERY).await;
            }
            watch.after = reply.resume_sequence;
        }
    }
}
