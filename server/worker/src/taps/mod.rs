//! Fetching a tap's records, from a script or an endpoint.
//!
//! A fetch runs beside the job's commands. One thread decodes what arrives into batches, and keeps those
//! in a spool on disk, which relations read while it grows. So memory is bounded, a slow destination
//! holds up no source, and a write that starts again fetches nothing twice.

mod cell;
mod column;
mod endpoint;
mod fetch;
mod marshal;
mod mask;
mod names;
mod records;
mod reply;
mod sample;
mod script;
mod split;
mod spool;

use std::sync::Arc;

use deltalake::arrow::datatypes::{DataType, Field, Schema};
use tarn_proto::Column;
use tarn_worker_api::{FinishTap, OpenTap, TapFinished, TapOpened, TapTested, TestTap};

pub use self::{
    fetch::Fetch,
    names::{SPELLINGS, squeezed},
    spool::Spool,
};
use crate::{Error, Job, Result, columns};

pub async fn test_tap(job: &mut Job, command: TestTap) -> Result<TapTested> {
    let limit = u64::from(command.record_limit.max(1));
    let fetch = Fetch::start(job, command.fetcher.unwrap_or_default(), &[], Some(limit)).await?;
    let ended = fetch.spool.end().await?;
    let records = sample::records(&fetch.spool, &ended.schema, &fetch.mask).await?;
    let columns = ended.schema.fields().iter().map(|field| fetch.mask.text(field.name())).collect();
    Ok(TapTested { records, columns, log: ended.log.clone() })
}

/// Whether a value fits its field is for the pipeline to say, so it gets the value as it is written.
fn carrier_of(field: &Column, can_have_bytes: bool) -> Field {
    let is_binary = can_have_bytes && matches!(columns::arrow_type(field), Ok(DataType::Binary));
    Field::new(&field.name, if is_binary { DataType::Binary } else { DataType::Utf8 }, true)
}

pub async fn open_tap(job: &mut Job, command: OpenTap) -> Result<TapOpened> {
    if job.fetch.is_some() {
        return Err(Error::internal("a job can have only one fetch"));
    }
    let names: Vec<String> = command.fields.iter().map(|field| field.name.clone()).collect();
    let fetcher = command.fetcher.unwrap_or_default();
    let is_script = fetcher.endpoint.is_empty();
    let fetch = Fetch::start(job, fetcher, &names, None).await?;
    let spool = fetch.spool.clone();
    job.fetch = Some(fetch);
    if !spool.has_batch(0).await? {
        return Ok(TapOpened { records: None });
    }
    let schema = if names.is_empty() {
        // The last record may bring a key, or a value of another type.
        spool.end().await?.schema.clone()
    } else {
        let carriers: Vec<Field> = command.fields.iter().map(|field| carrier_of(field, is_script)).collect();
        Arc::new(Schema::new(carriers))
    };
    let frame = spool.into_frame(schema, &job.context)?;
    let records = job.add_relation(frame)?;
    if let Some(fetch) = &mut job.fetch {
        fetch.relation = Some(records.id);
    }
    Ok(TapOpened { records: Some(records) })
}

pub async fn finish_tap(job: &mut Job, _: FinishTap) -> Result<TapFinished> {
    let spool = job.fetch.as_ref().map(|fetch| fetch.spool.clone());
    let ended = spool.ok_or_else(|| Error::internal("the job has no fetch"))?.end().await?;
    Ok(TapFinished { record_count: ended.record_count, state: ended.state.clone(), log: ended.log.clone() })
}

/// A key or a value as a message shows it. It is whole or absent, since a part of a secret is not masked.
fn shown(text: &str) -> String {
    if text.len() > 200 { format!("one of {} bytes", text.len()) } else { format!("{text:?}") }
}
