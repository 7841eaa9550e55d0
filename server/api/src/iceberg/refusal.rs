//! Errors in Iceberg's shape. Clients act on the status, and on the exception's name.

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde_json::json;
use tarn_core::{Code, Error};
use tarn_proto::AssetKind;

pub(super) use crate::face::unsupported;
use crate::status;

pub type Reply = Result<Response, Refusal>;

pub const NO_WAREHOUSE: &str = "NoSuchWarehouseException";
pub const NO_NAMESPACE: &str = "NoSuchNamespaceException";

pub struct Refusal {
    status: StatusCode,
    exception: &'static str,
    message: String,
}

impl Refusal {
    pub fn with_status(self, status: StatusCode, exception: &'static str) -> Self {
        Self { status, exception, ..self }
    }
}

pub fn no_asset(kind: AssetKind) -> &'static str {
    if kind == AssetKind::View { "NoSuchViewException" } else { "NoSuchTableException" }
}

/// Says what it is that was not found, if something was not.
pub fn missing(exception: &'static str) -> impl Fn(Error) -> Refusal {
    move |error| {
        let is_missing = error.code == Code::NotFound;
        let refusal = Refusal::from(error);
        if is_missing { Refusal { exception, ..refusal } } else { refusal }
    }
}

pub async fn no_such_route() -> Refusal {
    let message = "nothing is served for this method and path; GET /iceberg/v1/config lists the endpoints";
    Error::new(Code::NotFound, "NO_SUCH_ROUTE", message).into()
}

pub async fn no_such_method() -> Refusal {
    no_such_route().await.with_status(StatusCode::METHOD_NOT_ALLOWED, "UnsupportedOperationException")
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let (status, exception) = match (error.code, error.reason) {
            (_, "NOT_EMPTY") => (StatusCode::CONFLICT, "NamespaceNotEmptyException"),
            (Code::PermissionDenied, _) | (_, "CATALOG_READ_ONLY") => {
                (StatusCode::FORBIDDEN, "ForbiddenException")
            }
            (Code::InvalidArgument | Code::FailedPrecondition, _) => {
                (StatusCode::BAD_REQUEST, "BadRequestException")
            }
            (Code::NotFound, _) => (StatusCode::NOT_FOUND, "NotFoundException"),
            (Code::AlreadyExists, _) => (StatusCode::CONFLICT, "AlreadyExistsException"),
            (Code::Aborted, _) => (StatusCode::CONFLICT, "CommitFailedException"),
            (Code::Unauthenticated, _) => (StatusCode::UNAUTHORIZED, "NotAuthorizedException"),
            (Code::ResourceExhausted, _) => (StatusCode::TOO_MANY_REQUESTS, "TooManyRequestsException"),
            (Code::Unimplemented, _) => (StatusCode::NOT_ACCEPTABLE, "UnsupportedOperationException"),
            // Never 503: some clients take that to mean that a commit was not made, and delete its files.
            (Code::Unavailable, "SOURCE_UNAVAILABLE" | "SOURCE_FAILED") => {
                (StatusCode::BAD_GATEWAY, "ServiceFailureException")
            }
            (Code::DeadlineExceeded, _) => (StatusCode::GATEWAY_TIMEOUT, "ServiceFailureException"),
            (Code::Unavailable | Code::Internal, _) => {
                (StatusCode::INTERNAL_SERVER_ERROR, "ServiceFailureException")
            }
        };
        Self { status, exception, message: status::of_error(error).message().into() }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let error = json!({"message": self.message, "type": self.exception, "code": self.status.as_u16()});
        status::error_response(self.status, json!({"error": error}))
    }
}
