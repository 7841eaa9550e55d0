//! Reading and pruning the change log.

use std::time::Duration;

use tarn_proto::{ListChangesRequest, ListChangesResponse, time};

use crate::{Caller, Core, Result, history::change_of, paging::Pager};

const PRUNE_EVERY: Duration = Duration::from_secs(3600);
const PRUNED_AT_ONCE: usize = 5000;

impl Core {
    pub async fn list_changes(
        &self,
        caller: Caller,
        request: ListChangesRequest,
    ) -> Result<ListChangesResponse> {
        self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let pager = Pager::new(("changes", metalake.id), request.page_size, &request.page_token)?;
            let rights = db.rights(&caller, metalake.id)?;
            let after = pager.after.number.max(request.after_sequence);
            let scan = db.scan_changes(&rights, &pager, after, |db, after, limit| {
                Ok(db.changes(metalake.id, after, limit)?)
            })?;
            let (rows, next_page_token) = scan.cut(&pager);
            let changes = rows.into_iter().map(|row| change_of(&metalake.name, row));
            Ok(ListChangesResponse { changes: changes.collect(), next_page_token })
        })
        .await
    }

    pub(crate) async fn prune_changes(self) {
        let retention = i64::try_from(self.options.change_retention.as_millis()).unwrap_or(i64::MAX);
        let prune = async {
            loop {
                let before = time::now_millis().saturating_sub(retention);
                match self.write_batch(move |db| Ok(db.prune_changes(before, PRUNED_AT_ONCE as i64)?)).await {
                    Ok(PRUNED_AT_ONCE) => continue,
                    Ok(_) => {}
                    Err(error) => tracing::warn!(%error, "cannot prune the change log"),
                }
                tokio::time::sleep(PRUNE_EVERY).await;
            }
        };
        self.stopping.run_until_cancelled(prune).await;
    }
}
