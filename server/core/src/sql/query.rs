//! Running a query for a caller, and streaming its result.

use futures::{StreamExt, stream};
use tarn_proto::{QueryRequest, QueryResponse, QuerySummary, ResultFormat, names::SchemaName};
use tarn_worker_api::{Fetch, Fetched, Output};
use tokio::sync::mpsc;

use super::{Trail, runnable, timed_out};
use crate::{Caller, Core, Error, Replies, Result, worker::Step};

/// How far the worker may run ahead of the caller.
const REPLIES_AHEAD: usize = 2;

type Sender = mpsc::Sender<Result<QueryResponse>>;

fn home_of(metalake: String, default_schema: &str) -> Result<SchemaName> {
    if default_schema.is_empty() {
        return Ok(SchemaName::general(metalake));
    }
    let home = SchemaName::parse(default_schema)?;
    if home.catalog.metalake != metalake {
        return Err(Error::invalid("default_schema", "the default schema must be in the query's metalake"));
    }
    Ok(home)
}

impl Core {
    pub async fn query(&self, caller: Caller, request: QueryRequest) -> Result<Replies<QueryResponse>> {
        let (core, (sender, mut replies)) = (self.clone(), mpsc::channel(REPLIES_AHEAD));
        // In a task of its own, so that a caller who stops reading still loses the job when time is up.
        tokio::spawn(async move {
            let limit = core.options.sql.timeout;
            let outcome = tokio::select! {
                outcome = core.run_query(caller, request, &sender) => outcome,
                () = tokio::time::sleep(limit) => Err(timed_out(limit)),
                () = core.stopping.cancelled() => Err(Error::stopping()),
                () = sender.closed() => return,
            };
            _ = sender.send(outcome).await;
        });
        let first =
            replies.recv().await.ok_or_else(|| Error::internal("a query ended without a reply"))??;
        Ok(stream::iter([Ok(first)]).chain(stream::poll_fn(move |task| replies.poll_recv(task))).boxed())
    }

    /// Sends all but the last reply, which it returns once the job has been let go.
    async fn run_query(
        &self,
        caller: Caller,
        request: QueryRequest,
        sender: &Sender,
    ) -> Result<QueryResponse> {
        let QueryRequest { parent, sql, default_schema, format, max_rows, verbatim } = request;
        let is_taps = caller.metalake_of_tap().is_some();
        let caller = caller.for_query(&parent)?;
        let asking = caller.clone();
        let metalake = self.read(move |db| Ok(db.parent(&asking, &parent)?.name)).await?;
        let (home, trail) = (home_of(metalake, &default_schema)?, Trail::default());
        let names = self.resolve_names(&caller, runnable(&sql)?.tables, &home, &[], &trail).await?;
        if ResultFormat::try_from(format).is_err() {
            return Err(Error::invalid("format", format!("{format} is not a format")));
        }
        let mut job = self.job_for(is_taps).await?;
        let relation = self.plan_resolved(&mut job, &caller, &sql, names, &trail).await?;

        let limit = self.options.sql.max_rows;
        let max_rows = if max_rows == 0 { limit } else { max_rows.min(limit) };
        job.start(Fetch { relation: relation.id, format, max_rows, verbatim }).await?;
        let mut reply = QueryResponse { columns: relation.columns, ..QueryResponse::default() };
        loop {
            // If the caller has gone, that is about to end this too.
            _ = sender.send(Ok(reply)).await;
            reply = match job.next::<Fetched>().await? {
                Step::Output(Output { data, rows }) => {
                    QueryResponse { data, rows, ..QueryResponse::default() }
                }
                Step::Done(Fetched { row_count, truncated, escaped_count }) => {
                    let summary = Some(QuerySummary { row_count, truncated, escaped_count });
                    return Ok(QueryResponse { summary, ..QueryResponse::default() });
                }
                Step::ArtifactWanted(_) => return Err(Error::internal("a fetch asked for an artifact")),
            };
        }
    }
}
