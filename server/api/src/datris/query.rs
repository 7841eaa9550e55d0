//! SQL over plain HTTP, which is how a tap's script reads tables.

use axum::{
    Extension, Router,
    extract::{Request, State},
    response::{IntoResponse, Response},
    routing::post,
};
use futures::TryStreamExt;
use http::{HeaderMap, header};
use serde_json::Value;
use tarn_core::{Caller, Code, Core, Error, Replies, Result};
use tarn_proto::{QueryRequest, QueryResponse, QuerySummary, ResultFormat, names};

use crate::{
    face::{call_on, invalid, metalake_of, whole_body},
    json, status,
};

/// A reply is gathered before it is sent, so that a query that fails halfway gets an error's status.
const LARGEST_REPLY: usize = 256 << 20;
/// What Datris's route gives unless it is told otherwise.
const PREVIEW_ROWS: u64 = 100;

pub fn router(core: Core) -> Router {
    Router::new()
        .route("/api/v1/query/sql", post(answer::<0>).fallback(json::no_such_route))
        .route("/api/v1/query/postgres", post(answer::<PREVIEW_ROWS>).fallback(json::no_such_route))
        .with_state(core)
}

async fn metalake(core: &Core, caller: &Caller, headers: &HeaderMap) -> Result<String> {
    if let Some(own) = caller.metalake_of_tap() {
        return Ok(own.to_owned());
    }
    metalake_of(core, caller, headers).await
}

/// A `usual_limit` of 0 means all rows.
fn query_in(body: &[u8], parent: String, usual_limit: u64) -> Result<QueryRequest> {
    let body: Value =
        serde_json::from_slice(body).map_err(|error| invalid(format!("the body is not JSON: {error}")))?;
    let sql =
        body["sql"].as_str().ok_or_else(|| invalid("the body must be an object with the query in `sql`"))?;
    let max_rows = match (&body["limit"], body["limit"].as_i64()) {
        (Value::Null, _) => usual_limit,
        (_, Some(-1)) => 0,
        (_, Some(limit @ 1..)) => limit.unsigned_abs(),
        _ => return Err(invalid("`limit` must be a whole number above 0, or -1 for all rows")),
    };
    let format = ResultFormat::JsonLines.into();
    Ok(QueryRequest { parent, sql: sql.to_owned(), format, max_rows, ..QueryRequest::default() })
}

async fn gather(mut replies: Replies<QueryResponse>) -> Result<Vec<u8>> {
    let mut body = br#"{"results":["#.to_vec();
    while let Some(reply) = replies.try_next().await? {
        body.extend(reply.data.iter().map(|&byte| if byte == b'\n' { b',' } else { byte }));
        if body.len() > LARGEST_REPLY {
            let message =
                format!("the result is over {} MiB; select fewer rows or columns", LARGEST_REPLY >> 20);
            return Err(Error::new(Code::ResourceExhausted, "LIMIT_EXCEEDED", message));
        }
        if let Some(QuerySummary { row_count, truncated, .. }) = reply.summary {
            body.pop_if(|last| *last == b',');
            body.extend(format!(r#"],"count":{row_count},"truncated":{truncated}}}"#).into_bytes());
            return Ok(body);
        }
    }
    Err(Error::new(Code::Internal, "INTERNAL", "a query ended without its summary"))
}

async fn run(core: Core, caller: Caller, request: Request, usual_limit: u64) -> Result<Vec<u8>> {
    let (head, body) = request.into_parts();
    let body = whole_body(&head.headers, body).await?;
    let metalake = metalake(&core, &caller, &head.headers).await?;
    let (query, served) = (query_in(&body, names::metalake(&metalake), usual_limit)?, core.clone());
    let call = call_on(&metalake, &caller, "Query");
    let serve = async move { gather(served.query(caller, query).await?).await };
    core.audited(call, Box::pin(serve)).await
}

async fn answer<const USUAL_LIMIT: u64>(
    State(core): State<Core>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Response {
    match run(core, caller, request, USUAL_LIMIT).await {
        Ok(body) => ([(header::CONTENT_TYPE, "application/json")], body).into_response(),
        Err(error) => status::json_error(error),
    }
}
