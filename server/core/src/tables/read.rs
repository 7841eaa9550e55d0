//! Getting, listing and previewing managed tables, and their versions.

use prost::Message;
use tarn_proto::{
    AssetKind, GetTableRequest, ListTableVersionsRequest, ListTableVersionsResponse, ListTablesRequest,
    ListTablesResponse, ManagedTable, PreviewTableRequest, PreviewTableResponse, ResultFormat,
    names::{AssetName, Collection},
};
use tarn_store::Id;
use tarn_worker_api::{Fetch, Fetched, ReadHistory};

use super::TableState;
use crate::{
    Caller, Code, Core, Error, Result,
    access::Rights,
    db::Db,
    managed::Managed,
    paging::{Cursor, Pager},
    sql::{Trail, may_select},
    storage::Purpose,
    worker::Step,
};

const PREVIEW_ROWS: u32 = 100;
const MOST_PREVIEW_ROWS: u32 = 1000;
/// A preview is one message, so it ends early if its rows are large.
const MOST_PREVIEW_BYTES: usize = 32 << 20;

pub(super) fn check_table_name(field: &str, name: &AssetName) -> Result<()> {
    if name.kind.family() == AssetKind::Table {
        return Ok(());
    }
    Err(Error::invalid(
        field,
        format!("{field} must name a table, not something under {}s", name.kind.word()),
    ))
}

fn table_name(field: &str, text: &str) -> Result<AssetName> {
    let name = AssetName::parse(text)?;
    check_table_name(field, &name)?;
    Ok(name)
}

fn no_history(table: &Managed) -> Error {
    let message = format!("{} is a virtual table, which has no versions", table.name.full_name());
    Error::refused("VIRTUAL_TABLE", message)
}

impl Db<'_> {
    /// The caller has checked that the table may be seen. Flows that may not are left out.
    pub fn present_table(&mut self, caller: &Caller, table: &Managed) -> Result<ManagedTable> {
        let (rights, state) = (self.rights(caller, table.object.metalake_id)?, TableState::of(table)?);
        let readers = self.flows_reading(table)?;
        let seen_readers = readers.iter().filter(|flow| rights.sees(&flow.place));
        let mut consumer_flows: Vec<String> = seen_readers.map(|flow| flow.name.to_string()).collect();
        consumer_flows.sort();
        let source_flow = self.seen_flow(&rights, state.source_item_id)?;
        let source_run = if source_flow.is_empty() || state.source_run_id == 0 {
            String::new()
        } else {
            Collection::Runs.name(&table.name.schema.catalog.metalake, &state.source_run_id.to_string())
        };
        let is_physical = table.name.kind == AssetKind::Table;
        let blockers = if is_physical { Vec::new() } else { self.sql_blockers(caller, table)? };
        let definition = table.asset.table().and_then(|details| details.view.as_ref());
        let indexed =
            self.load_seen_assets(&rights, &table.name.schema, std::slice::from_ref(&table.object))?.pop();
        Ok(ManagedTable {
            name: table.name.to_string(),
            asset: indexed.or_else(|| Some(table.asset.clone())),
            version: is_physical.then_some(state.version),
            row_count: is_physical.then_some(state.row_count),
            size_bytes: is_physical.then_some(state.size_bytes),
            source_flow,
            source_run,
            producer_flow: self.seen_flow(&rights, state.producer_flow_id)?,
            consumer_flows,
            optimized: !is_physical && blockers.is_empty(),
            blockers,
            sql: definition.map(|view| view.sql.clone()).unwrap_or_default(),
            comment: table.asset.comment.clone(),
            etag: table.etag(),
        })
    }

    /// Its resource name. Empty if there is none, or it is gone or hidden.
    fn seen_flow(&mut self, rights: &Rights, id: Id) -> Result<String> {
        let flow = if id == 0 { None } else { self.managed_by_id(id)? };
        Ok(flow.filter(|flow| rights.sees(&flow.place)).map(|flow| flow.name.to_string()).unwrap_or_default())
    }
}

impl Core {
    pub async fn get_table(&self, caller: Caller, request: GetTableRequest) -> Result<ManagedTable> {
        let name = table_name("name", &request.name)?;
        self.read(move |db| {
            let table = db.managed(&caller, &name, Rights::require_sight)?;
            db.present_table(&caller, &table)
        })
        .await
    }

    pub async fn list_tables(
        &self,
        caller: Caller,
        request: ListTablesRequest,
    ) -> Result<ListTablesResponse> {
        self.read(move |db| {
            let kinds = [AssetKind::Table, AssetKind::View];
            let (page, next_page_token) =
                db.managed_page(&caller, &request.parent, &kinds, request.page_size, &request.page_token)?;
            let tables = page.iter().map(|table| db.present_table(&caller, table)).collect::<Result<_>>()?;
            Ok(ListTablesResponse { tables, next_page_token })
        })
        .await
    }

    pub async fn preview_table(
        &self,
        caller: Caller,
        request: PreviewTableRequest,
    ) -> Result<PreviewTableResponse> {
        let (name, reader) = (table_name("name", &request.name)?, caller.clone());
        let table = self.read(move |db| db.managed(&reader, &name, may_select)).await?;
        match request.version {
            Some(_) if table.name.kind == AssetKind::View => return Err(no_history(&table)),
            Some(..0) => return Err(Error::invalid("version", "version cannot be negative")),
            _ => {}
        }
        let max_rows =
            if request.max_rows == 0 { PREVIEW_ROWS } else { request.max_rows.min(MOST_PREVIEW_ROWS) };
        let (rows, limit) =
            (self.first_rows(&caller, &table.name, request.version, max_rows), self.options.sql.timeout);
        tokio::time::timeout(limit, rows).await.map_err(|_| {
            let message = format!("the preview took more than {} seconds", limit.as_secs());
            Error::new(Code::DeadlineExceeded, "TIMED_OUT", message)
        })?
    }

    async fn first_rows(
        &self,
        caller: &Caller,
        name: &AssetName,
        version: Option<i64>,
        max_rows: u32,
    ) -> Result<PreviewTableResponse> {
        let mut job = self.job().await?;
        let relation = self.open_table(&mut job, caller, name, version, &Trail::default()).await?;
        let format = ResultFormat::Rows.into();
        let fetch = Fetch { relation: relation.id, format, max_rows: max_rows.into(), ..Fetch::default() };
        job.start(fetch).await?;
        let (mut rows, mut size) = (Vec::new(), 0);
        let truncated = loop {
            match job.next::<Fetched>().await? {
                Step::Output(_) if size >= MOST_PREVIEW_BYTES => break true,
                Step::Output(output) => {
                    size += output.encoded_len();
                    rows.extend(output.rows);
                }
                Step::Done(fetched) => break fetched.truncated,
                Step::ArtifactWanted(_) => return Err(Error::internal("a fetch asked for an artifact")),
            }
        };
        Ok(PreviewTableResponse { columns: relation.columns, rows, truncated })
    }

    pub async fn list_table_versions(
        &self,
        caller: Caller,
        request: ListTableVersionsRequest,
    ) -> Result<ListTableVersionsResponse> {
        let name = table_name("parent", &request.parent)?;
        let found = self.read(move |db| {
            let table = db.managed(&caller, &name, may_select)?;
            if table.name.kind == AssetKind::View {
                return Err(no_history(&table));
            }
            let location = db.location(&table.held, &table.asset.storage_location, Purpose::Managed)?;
            Ok((table.object.id, location))
        });
        let (id, location) = found.await?;
        let pager = Pager::new(("versions", id), request.page_size, &request.page_token)?;
        let before_version = (!request.page_token.is_empty()).then_some(pager.after.number);
        let command = ReadHistory { location: Some(location), before_version, limit: pager.limit() as u32 };
        let mut table_versions = self.job().await?.call(command).await?.versions;
        let next_page_token = pager.cut(&mut table_versions, |last| Cursor::number(last.version));
        Ok(ListTableVersionsResponse { table_versions, next_page_token })
    }
}
