//! Lists of ids.

use tarn_store::Id;

/// Each once, in ascending order.
pub(crate) fn distinct(ids: impl IntoIterator<Item = Id>) -> Vec<Id> {
    let mut ids: Vec<Id> = ids.into_iter().collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}
