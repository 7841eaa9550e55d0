//! `POST /tarn.v1.Service/Method` with JSON, translated by the descriptors onto the gRPC services.

use std::convert::Infallible;

use axum::{
    Json, Router,
    body::Body,
    extract::{Request, State},
    response::{IntoResponse, Response},
};
use bytes::{BufMut, Bytes};
use http::{HeaderValue, StatusCode, Version, header};
use prost::Message;
use prost_reflect::{DynamicMessage, MessageDescriptor, MethodDescriptor};
use serde_json::Value;
use tarn_core::{Code, Error};
use tonic::{
    Status, Streaming,
    codec::{DecodeBuf, Decoder},
};
use tower::ServiceExt;

use crate::{face::whole_body, methods::method_at, status};

pub async fn no_such_route(request: Request) -> Response {
    let message = "nothing is served for this method and path; calls are POST /tarn.v1.Service/Method";
    status::response(request.headers(), Error::new(Code::NotFound, "NO_SUCH_ROUTE", message))
}

pub async fn grpc_or_json(State(grpc): State<Router>, request: Request) -> Response {
    if status::grpc_content_type(request.headers()).is_some() {
        return grpc.oneshot(request).await.into_response();
    }
    match method_at(request.uri().path()) {
        Some(method) => {
            translate(grpc, method, request).await.unwrap_or_else(|status| status::json_response(&status))
        }
        None => no_such_route(request).await,
    }
}

struct ToJson(MessageDescriptor);

impl Decoder for ToJson {
    type Item = Value;
    type Error = Status;

    fn decode(&mut self, bytes: &mut DecodeBuf<'_>) -> Result<Option<Value>, Status> {
        let message = DynamicMessage::decode(self.0.clone(), bytes)
            .map_err(|error| Status::internal(error.to_string()))?;
        tarn_grpc::to_json(&message).map(Some).map_err(|error| Status::internal(error.to_string()))
    }
}

fn invalid(reason: &'static str, message: String) -> Status {
    status::of_error(Error::new(Code::InvalidArgument, reason, message))
}

/// One gRPC frame. No body at all means an empty message.
fn frame(input: MessageDescriptor, body: &[u8]) -> Result<Bytes, Status> {
    let mut json =
        serde_json::Deserializer::from_slice(if body.trim_ascii().is_empty() { b"{}" } else { body });
    let message = DynamicMessage::deserialize(input.clone(), &mut json)
        .and_then(|message| json.end().map(|()| message));
    let message = message.map_err(|error| {
        invalid("INVALID_JSON", format!("the body is not a {} in JSON: {error}", input.name()))
    })?;
    let encoded = message.encode_to_vec();
    let mut frame = vec![0];
    frame.put_u32(encoded.len() as u32);
    frame.extend(encoded);
    Ok(frame.into())
}

async fn translate(grpc: Router, method: &MethodDescriptor, request: Request) -> Result<Response, Status> {
    let (mut head, body) = request.into_parts();
    let body = whole_body(&head.headers, body).await.map_err(status::of_error)?;
    head.headers.remove(header::CONTENT_LENGTH);
    head.version = Version::HTTP_2;
    head.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    let Ok(reply) = grpc.oneshot(Request::from_parts(head, Body::from(frame(method.input(), &body)?))).await;
    if let Some(status) =
        Status::from_header_map(reply.headers()).filter(|status| status.code() != tonic::Code::Ok)
    {
        return Err(status);
    }

    let mut replies = Streaming::new_response(
        ToJson(method.output()),
        reply.into_body(),
        StatusCode::OK,
        None,
        Some(usize::MAX),
    );
    if !method.is_server_streaming() {
        return Ok(Json(replies.message().await?).into_response());
    }
    // The HTTP status is gone by the time a stream fails, so the error is its last line.
    let lines = async_stream::stream! {
        while let Some(reply) = replies.message().await.transpose() {
            let has_failed = reply.is_err();
            yield Ok::<_, Infallible>(format!("{}\n", reply.unwrap_or_else(|status| status::to_json(&status))));
            if has_failed {
                break;
            }
        }
    };
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response())
}
