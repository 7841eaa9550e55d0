//! `POST /api/v1/lineage`, where OpenLineage clients send their events.

use axum::{
    Extension, Router,
    extract::{Request, State},
    response::{IntoResponse, Response},
    routing::post,
};
use http::{StatusCode, Uri, header};
use tarn_core::{Caller, Code, Core, Error, Result};

use crate::{
    face::{DEFAULT_METALAKE, call_on, query, whole_body},
    json, status,
};

pub fn router(core: Core) -> Router {
    Router::new().route("/api/v1/lineage", post(receive).fallback(json::no_such_route).with_state(core))
}

fn metalake(uri: &Uri) -> Result<String> {
    let parameters: Vec<(String, String)> = query(uri)?;
    let named = parameters.into_iter().find(|(key, _)| key == "metalake");
    Ok(named.map_or_else(|| DEFAULT_METALAKE.into(), |(_, name)| name))
}

async fn report(core: Core, caller: Caller, request: Request) -> Result<()> {
    let (head, body) = request.into_parts();
    let event = whole_body(&head.headers, body).await?;
    if let Some(encoding) =
        head.headers.get(header::CONTENT_ENCODING).filter(|it| it.as_bytes() != b"identity")
    {
        let message = format!("the body is encoded as {encoding:?}; turn off the client's `compression`");
        return Err(Error::new(Code::InvalidArgument, "UNSUPPORTED_ENCODING", message));
    }
    let (metalake, served) = (metalake(&head.uri)?, core.clone());
    let call = call_on(&metalake, &caller, "ReportLineage");
    let serve = async move { served.report_lineage(caller, metalake, event.into()).await };
    core.audited(call, Box::pin(serve)).await
}

async fn receive(
    State(core): State<Core>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Response {
    match report(core, caller, request).await {
        Ok(()) => StatusCode::CREATED.into_response(),
        Err(error) => status::json_error(error),
    }
}
