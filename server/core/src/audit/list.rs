//! Reading the audit log.

use tarn_proto::{
    AuditEntry, AuditFilter, AuditOutcome, ListAuditEntriesRequest, ListAuditEntriesResponse, Privilege, time,
};
use tarn_store::{
    Id,
    audit::{AuditQuery, AuditRow},
};

use crate::{
    Caller, Core, Error, Result,
    access::{Place, denied},
    db::Db,
    paging::{Cursor, Pager},
};

fn present(row: AuditRow) -> AuditEntry {
    AuditEntry {
        sequence: row.sequence,
        entry_time: Some(time::from_millis(row.entry_time)),
        actor: row.actor,
        action: row.action,
        object: row.object,
        outcome: row.outcome,
        reason: row.reason,
        detail: row.detail,
        metalake_id: if row.metalake_id == 0 { String::new() } else { row.metalake_id.to_string() },
    }
}

fn text_to_match(field: &str, text: String) -> Result<Option<String>> {
    if text.contains('\0') {
        return Err(Error::invalid(format!("filter.{field}"), format!("`{field}` holds a NUL character")));
    }
    Ok(Some(text).filter(|text| !text.is_empty()))
}

fn query_of(metalake_id: Option<Id>, filter: AuditFilter, is_oldest_first: bool) -> Result<AuditQuery> {
    if AuditOutcome::try_from(filter.outcome).is_err() {
        return Err(Error::invalid("filter.outcome", format!("{} is not an outcome", filter.outcome)));
    }
    if !filter.object.is_empty() && !filter.object.starts_with("metalakes/") {
        let problem = "`object` is a resource name, such as metalakes/default/catalogs/shop";
        return Err(Error::invalid("filter.object", problem));
    }
    Ok(AuditQuery {
        metalake_id,
        actor: text_to_match("actor", filter.actor)?,
        action: text_to_match("action", filter.action)?,
        object: text_to_match("object", filter.object)?,
        outcome: Some(filter.outcome).filter(|outcome| *outcome != 0),
        start_time: filter.start_time.as_ref().map(time::to_millis),
        end_time: filter.end_time.as_ref().map(time::to_millis),
        is_oldest_first,
    })
}

impl Db<'_> {
    /// The metalake whose entries the caller asks for and may read. Unset means all entries.
    fn audited_metalake(&mut self, caller: &Caller, parent: &str) -> Result<Option<Id>> {
        if parent.is_empty() && caller.is_administrator() {
            return Ok(None);
        }
        if parent.is_empty() {
            return Err(denied("only the administrator reads the audit log of the whole server".into()));
        }
        let metalake = self.parent(caller, parent)?;
        self.rights(caller, metalake.id)?.require(Privilege::ReadAudit, &Place::Metalake, "this metalake")?;
        Ok(Some(metalake.id))
    }
}

impl Core {
    pub async fn list_audit_entries(
        &self,
        caller: Caller,
        request: ListAuditEntriesRequest,
    ) -> Result<ListAuditEntriesResponse> {
        self.read(move |db| {
            let metalake_id = db.audited_metalake(&caller, &request.parent)?;
            let query = query_of(metalake_id, request.filter.unwrap_or_default(), request.oldest_first)?;
            let pager = Pager::new(("audit", &query), request.page_size, &request.page_token)?;
            let last = Some(pager.after.number).filter(|sequence| *sequence > 0);
            let mut rows = db.audit_rows(&query, last, pager.limit())?;
            let next_page_token = pager.cut(&mut rows, |row| Cursor::number(row.sequence));
            Ok(ListAuditEntriesResponse { entries: rows.into_iter().map(present).collect(), next_page_token })
        })
        .await
    }
}
