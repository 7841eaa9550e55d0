//! Reading the audit log.

use tarn_proto::{AuditEntry, AuditFilter, ListAuditEntriesRequest};

use crate::{Client, Items, lists::paged};

impl Client {
    /// `parent` is a metalake's resource name. The administrator may leave it empty for all entries.
    /// They come newest first, unless `from_start` is set.
    pub fn list_audit_entries(
        &self,
        parent: &str,
        filter: AuditFilter,
        from_start: bool,
    ) -> Items<AuditEntry> {
        paged!(
            self.audit(),
            list_audit_entries,
            entries,
            ListAuditEntriesRequest {
                parent: parent.to_owned(),
                filter: Some(filter),
                oldest_first: from_start
            }
        )
    }
}
