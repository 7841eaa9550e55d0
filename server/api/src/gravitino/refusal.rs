//! Errors in Gravitino's shape. Its clients choose an exception by `code`, and then by `type`.

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde_json::{Value, json};
use tarn_core::{Code, Error};

use super::at::At;
pub(super) use crate::face::{not_found, unsupported};
use crate::status;

pub fn already_exists(message: impl Into<String>) -> Error {
    Error::new(Code::AlreadyExists, "ALREADY_EXISTS", message)
}

pub struct Refusal {
    error: Error,
    /// In place of the one that goes with the error's code.
    exception: Option<String>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self { error, exception: None }
    }
}

/// The HTTP status, Gravitino's code, and its most general exception.
fn classify(error: &Error) -> (StatusCode, u16, &'static str) {
    match (error.code, error.reason) {
        (_, "METALAKE_DISABLED") => (StatusCode::CONFLICT, 1009, "MetalakeNotInUseException"),
        (_, "CATALOG_DISABLED") => (StatusCode::CONFLICT, 1009, "CatalogNotInUseException"),
        (_, "METALAKE_IN_USE") => (StatusCode::CONFLICT, 1010, "MetalakeInUseException"),
        (_, "CATALOG_IN_USE") => (StatusCode::CONFLICT, 1010, "CatalogInUseException"),
        (_, "NOT_EMPTY") => (StatusCode::CONFLICT, 1005, "NonEmptyEntityException"),
        (_, reason) if reason.ends_with("_IN_USE") => (StatusCode::CONFLICT, 1010, "InUseException"),
        (Code::PermissionDenied, _) | (_, "CATALOG_READ_ONLY") => {
            (StatusCode::FORBIDDEN, 1008, "ForbiddenException")
        }
        (Code::Aborted, _) => (StatusCode::CONFLICT, 1000, "RESTException"),
        (_, reason) if reason.starts_with("SOURCE_") => {
            (StatusCode::BAD_GATEWAY, 1007, "ConnectionFailedException")
        }
        (Code::InvalidArgument | Code::FailedPrecondition, _) => {
            (StatusCode::BAD_REQUEST, 1001, "IllegalArgumentException")
        }
        (Code::NotFound, _) => (StatusCode::NOT_FOUND, 1003, "NotFoundException"),
        (Code::AlreadyExists, _) => (StatusCode::CONFLICT, 1004, "AlreadyExistsException"),
        (Code::Unimplemented, _) => (StatusCode::METHOD_NOT_ALLOWED, 1006, "UnsupportedOperationException"),
        (Code::Unauthenticated, _) => (StatusCode::UNAUTHORIZED, 1011, "UnauthorizedException"),
        (Code::Unavailable | Code::DeadlineExceeded | Code::ResourceExhausted, _) => {
            (StatusCode::SERVICE_UNAVAILABLE, 1002, "RuntimeException")
        }
        (Code::Internal, _) => (StatusCode::INTERNAL_SERVER_ERROR, 1002, "RuntimeException"),
    }
}

impl Refusal {
    pub fn named(exception: impl Into<String>, error: Error) -> Self {
        Self { error, exception: Some(exception.into()) }
    }

    /// Names the exception only if the error has this code.
    pub fn named_if(code: Code, exception: &str, error: Error) -> Self {
        Self { exception: (error.code == code).then(|| exception.to_owned()), error }
    }

    /// Adds what only the request can tell.
    pub async fn completed(self, at: &At) -> Self {
        let Self { mut error, exception } = self;
        let exception = match (exception, error.code) {
            (Some(chosen), _) => Some(chosen),
            (None, Code::NotFound) => {
                let missing = at.missing_container().await.unwrap_or(at.subject);
                Some(format!("NoSuch{missing:?}Exception"))
            }
            (None, Code::AlreadyExists) => Some(format!("{:?}AlreadyExistsException", at.subject)),
            (None, _) => (error.reason == "NOT_EMPTY").then(|| format!("NonEmpty{:?}Exception", at.subject)),
        };
        if at.is_from_python {
            // Its exceptions take the message for a format, and a lone `%` would become a TypeError.
            error.message = error.message.replace('%', "%%");
        }
        Self { error, exception }
    }

    fn into_parts(self) -> (StatusCode, Value) {
        let (http_status, code, general) = classify(&self.error);
        let (exception, status) =
            (self.exception.unwrap_or_else(|| general.into()), status::of_error(self.error));
        let body = json!({"code": code, "type": exception, "message": status.message(), "stack": []});
        (http_status, body)
    }

    /// For the call that reports a failure in a successful reply.
    pub fn into_body(self) -> Value {
        self.into_parts().1
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (http_status, body) = self.into_parts();
        status::error_response(http_status, body)
    }
}
