//! Errors as callers get them: a gRPC status, or the same as JSON.

use std::collections::HashMap;

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use serde_json::json;
use tarn_core::{Code, Error};
use tarn_grpc::{ERROR_DOMAIN, MAX_REQUEST_BYTES};
use tonic::Status;
use tonic_types::{ErrorDetails, StatusExt};

use crate::{datris, failure::Failure, gravitino, iceberg, unity};

/// A status travels in headers, which clients limit.
const MOST_VIOLATIONS: usize = 20;
const LONGEST_TEXT: usize = 2000;

fn shortened(mut text: String) -> String {
    text.truncate(text.floor_char_boundary(LONGEST_TEXT));
    text
}

pub fn of_error(error: Error) -> Status {
    let code = match error.code {
        Code::InvalidArgument => tonic::Code::InvalidArgument,
        Code::NotFound => tonic::Code::NotFound,
        Code::AlreadyExists => tonic::Code::AlreadyExists,
        Code::FailedPrecondition => tonic::Code::FailedPrecondition,
        Code::Aborted => tonic::Code::Aborted,
        Code::Unauthenticated => tonic::Code::Unauthenticated,
        Code::PermissionDenied => tonic::Code::PermissionDenied,
        Code::ResourceExhausted => tonic::Code::ResourceExhausted,
        Code::Unimplemented => tonic::Code::Unimplemented,
        Code::Unavailable => tonic::Code::Unavailable,
        Code::DeadlineExceeded => tonic::Code::DeadlineExceeded,
        Code::Internal => tonic::Code::Internal,
    };
    let failure = Failure { code, reason: Some(error.reason) };
    failure.note();
    let mut message = error.message;
    if error.code == Code::Internal {
        tracing::error!(cause = message, "a call failed");
        message = "the server failed; its log has the cause, under this call's x-request-id".into();
    }
    let mut details = ErrorDetails::with_error_info(error.reason, ERROR_DOMAIN, HashMap::new());
    if let Some(wait) = failure.retry_after() {
        details.set_retry_info(Some(wait));
    }
    for violation in error.violations.into_iter().take(MOST_VIOLATIONS) {
        details.add_bad_request_violation(shortened(violation.field), shortened(violation.description));
    }
    Status::with_error_details(code, shortened(message), details)
}

/// Why the next message of an upload could not be read.
pub fn of_broken_upload(status: Status) -> Error {
    if matches!(status.code(), tonic::Code::OutOfRange | tonic::Code::ResourceExhausted) {
        let message =
            format!("a message is larger than {} MiB; send smaller chunks", MAX_REQUEST_BYTES >> 20);
        return Error::new(Code::InvalidArgument, "REQUEST_TOO_LARGE", message);
    }
    Error::new(Code::Aborted, "UPLOAD_CUT_OFF", format!("the upload broke off: {}", status.message()))
}

/// The code's name, and the HTTP status that goes with it.
pub fn describe(code: tonic::Code) -> (&'static str, u16) {
    use tonic::Code::*;
    match code {
        Ok => ("OK", 200),
        Cancelled => ("CANCELLED", 499),
        Unknown => ("UNKNOWN", 500),
        InvalidArgument => ("INVALID_ARGUMENT", 400),
        DeadlineExceeded => ("DEADLINE_EXCEEDED", 504),
        NotFound => ("NOT_FOUND", 404),
        AlreadyExists => ("ALREADY_EXISTS", 409),
        PermissionDenied => ("PERMISSION_DENIED", 403),
        ResourceExhausted => ("RESOURCE_EXHAUSTED", 429),
        FailedPrecondition => ("FAILED_PRECONDITION", 400),
        Aborted => ("ABORTED", 409),
        OutOfRange => ("OUT_OF_RANGE", 400),
        Unimplemented => ("UNIMPLEMENTED", 501),
        Internal => ("INTERNAL", 500),
        Unavailable => ("UNAVAILABLE", 503),
        DataLoss => ("DATA_LOSS", 500),
        Unauthenticated => ("UNAUTHENTICATED", 401),
    }
}

/// The shape of AIP-193.
pub fn to_json(status: &Status) -> serde_json::Value {
    let ((name, http_status), details) = (describe(status.code()), status.get_error_details());
    let info = details.error_info().map(|info| json!({"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": info.reason, "domain": info.domain}));
    let violations = details.bad_request().map(|request| {
        let each: Vec<_> = request
            .field_violations
            .iter()
            .map(|it| json!({"field": it.field, "description": it.description}))
            .collect();
        json!({"@type": "type.googleapis.com/google.rpc.BadRequest", "field_violations": each})
    });
    let details: Vec<_> = info.into_iter().chain(violations).collect();
    json!({"error": {"code": http_status, "status": name, "message": status.message(), "details": details}})
}

pub fn http_status(code: tonic::Code) -> StatusCode {
    StatusCode::from_u16(describe(code).1).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

/// An error in any face's shape. It has been through [`of_error`], which notes it.
pub fn error_response(http_status: StatusCode, body: serde_json::Value) -> Response {
    let mut response = (http_status, Json(body)).into_response();
    if http_status == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}

/// Also for a status that the transport made, which nothing has noted yet.
pub fn json_response(status: &Status) -> Response {
    Failure { code: status.code(), reason: None }.note();
    error_response(http_status(status.code()), to_json(status))
}

pub fn json_error(error: Error) -> Response {
    json_response(&of_error(error))
}

/// The content type of a gRPC or gRPC-Web request.
pub fn grpc_content_type(headers: &HeaderMap) -> Option<&HeaderValue> {
    headers.get(header::CONTENT_TYPE).filter(|value| value.as_bytes().starts_with(b"application/grpc"))
}

pub fn is_grpc_web(content_type: &HeaderValue) -> bool {
    content_type.as_bytes().starts_with(b"application/grpc-web")
}

fn own_response(grpc_content_type: Option<&HeaderValue>, error: Error) -> Response {
    let status = of_error(error);
    let Some(content_type) = grpc_content_type else { return json_response(&status) };
    let mut response: Response = status.into_http();
    response.headers_mut().insert(header::CONTENT_TYPE, content_type.clone());
    response
}

/// An error in the form that the request's sender understands.
pub fn response(request_headers: &HeaderMap, error: Error) -> Response {
    own_response(grpc_content_type(request_headers), error)
}

/// For a request that is not let through to its face. Each product's clients expect errors in its own shape.
pub fn refusal(path: &str, grpc_content_type: Option<&HeaderValue>, error: Error) -> Response {
    match path {
        _ if datris::serves(path) => datris::Refusal::from(error).into_response(),
        _ if gravitino::serves(path) => gravitino::Refusal::from(error).into_response(),
        _ if iceberg::serves(path) => iceberg::Refusal::from(error).into_response(),
        _ if unity::serves(path) => unity::Refusal::from(error).into_response(),
        _ => own_response(grpc_content_type, error),
    }
}
