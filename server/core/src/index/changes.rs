//! Reading and pruning the change log.

use std::time::Duration;

use tarn_proto::{ListChangesRequest, ListChangesResponse};
use tarn_store::Tx;

use crate::{Caller, Core, Result, history::change_of, paging::Pager, runs::Pruning};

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
        let changes = Pruning {
            what: "the change log",
            retention: self.options.change_retention,
            pause: PRUNE_EVERY,
            rows_at_once: PRUNED_AT_ONCE,
            delete: Tx::prune_changes,
        };
        self.keep_pruning(changes).await;
    }
}
