//! What changed: by asset, by run, and as it happens.

use tarn_proto::{
    AssetDiff, DiffRunRequest, ListAssetHistoryRequest, WatchChangesRequest, WatchChangesResponse,
};

use crate::{Client, Items, lists::paged, streams::replies};

impl Client {
    /// What happened to the object with this resource name, newest first.
    pub fn list_asset_history(&self, object: &str) -> Items<AssetDiff> {
        paged!(
            self.history(),
            list_asset_history,
            diffs,
            ListAssetHistoryRequest { parent: object.to_owned() }
        )
    }

    /// What the run with this resource name changed, in commit order.
    pub fn diff_run(&self, run: &str) -> Items<AssetDiff> {
        paged!(self.history(), diff_run, diffs, DiffRunRequest { name: run.to_owned() })
    }

    /// The changes after a sequence, or from now on. To go on after an error, on any replica, pass
    /// the last reply's `resume_sequence`.
    pub fn watch_changes(&self, after: Option<i64>) -> Items<WatchChangesResponse> {
        let (mut history, request) =
            (self.history(), WatchChangesRequest { parent: self.metalake_name(), after_sequence: after });
        replies(async move { history.watch_changes(request).await })
    }
}
