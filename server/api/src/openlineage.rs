//! `POST /api/v1/lineage`, where OpenLineage clients send their events.

use axum::{
    Extension, Router,
    body::to_bytes,
    extract::{Query, Request, State},
    response::{IntoResponse, Response},
    routing::post,
};
use http::{StatusCode, Uri, header};
use tarn_core::{Call, Caller, Code, Core, Error, Result, Target};
use tarn_grpc::MAX_REQUEST_BYTES;
use tarn_proto::names;

use crate::{json, status};

const DEFAULT_METALAKE: &str = "default";

pub fn router(core: Core) -> Router {
    Router::new().route("/api/v1/lineage", post(receive).fallback(json::no_such_route).with_state(core))
}

fn invalid(reason: &'static str, message: String) -> Error {
    Error::new(Code::InvalidArgument, reason, message)
}

fn metalake(uri: &Uri) -> Result<String> {
    let Query(parameters) = Query::<Vec<(String, String)>>::try_from_uri(uri)
        .map_err(|error| invalid("INVALID_ARGUMENT", error.body_text()))?;
    let named = parameters.into_iter().find(|(key, _)| key == "metalake");
    Ok(named.map_or_else(|| DEFAULT_METALAKE.into(), |(_, name)| name))
}

async fn report(core: Core, caller: Caller, request: Request) -> Result<()> {
    let (head, body) = request.into_parts();
    let too_large = || {
        let message = format!("the body was cut off, or is larger than {} MiB", MAX_REQUEST_BYTES >> 20);
        invalid("REQUEST_TOO_LARGE", message)
    };
    let length =
        head.headers.get(header::CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse::<usize>().ok());
    if length > Some(MAX_REQUEST_BYTES) {
        return Err(too_large());
    }
    let event = to_bytes(body, MAX_REQUEST_BYTES).await.map_err(|_| too_large())?;
    if let Some(encoding) =
        head.headers.get(header::CONTENT_ENCODING).filter(|it| it.as_bytes() != b"identity")
    {
        let message = format!("the body is encoded as {encoding:?}; turn off the client's `compression`");
        return Err(invalid("UNSUPPORTED_ENCODING", message));
    }
    let (metalake, served) = (metalake(&head.uri)?, core.clone());
    let name = names::metalake(&metalake);
    let call = Call::new(caller.clone(), "ReportLineage", move || Target { name, ..Target::default() });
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
        Err(error) => status::json_response(&status::of_error(error)),
    }
}
