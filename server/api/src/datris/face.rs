//! What Datris's routes have in common: the shapes of their replies and errors.

use axum::{
    Json,
    extract::{FromRequestParts, Path},
    response::{IntoResponse, Response},
};
use http::{Method, StatusCode, request::Parts};
use serde_json::{Value, json};
use tarn_core::{Code, Core, Error, Result};
use tarn_proto::names::Collection;

pub(super) use crate::face::{Face, PAGE_SIZE, call, invalid, query};
use crate::{face::all_pages, status};

pub type Reply = Result<Response, Refusal>;

pub fn reply(status: StatusCode, body: Value) -> Reply {
    Ok((status, Json(body)).into_response())
}

/// Replies with all pages as one array.
pub async fn every_page<F: Future<Output = Result<(Vec<Value>, String)>>>(
    page_at: impl Fn(String) -> F,
) -> Reply {
    reply(StatusCode::OK, Value::Array(all_pages(page_at).await?))
}

/// An error in Datris's shape, where `error` is the message.
pub struct Refusal {
    code: tonic::Code,
    body: Box<Value>,
}

impl Refusal {
    pub fn with(mut self, key: &str, value: Value) -> Self {
        self.body[key] = value;
        self
    }

    pub fn code(&self) -> tonic::Code {
        self.code
    }

    pub fn into_body(self) -> Value {
        *self.body
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let (reason, status) = (error.reason, status::of_error(error));
        let (code, name) = (status.code(), status::describe(status.code()).0);
        Self { code, body: Box::new(json!({"error": status.message(), "status": name, "reason": reason})) }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let http_status = match self.code {
            tonic::Code::FailedPrecondition => StatusCode::CONFLICT,
            code => status::http_status(code),
        };
        status::error_response(http_status, *self.body)
    }
}

impl FromRequestParts<Core> for Face {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, core: &Core) -> Result<Self, Refusal> {
        Ok(Self::of(head, core).await?)
    }
}

/// Whether a save goes on to create what it could not read. If that exists but is hidden, the create says so.
pub fn creates(method: &Method, unread: &Error) -> bool {
    *method == Method::POST && matches!(unread.code, Code::NotFound | Code::PermissionDenied)
}

/// The label that a path names.
pub struct Catalog {
    pub face: Face,
    /// Its own name.
    pub label: String,
    /// Its resource name.
    pub name: String,
}

impl Catalog {
    pub fn new(face: Face, label: String) -> Self {
        Self { name: Collection::Labels.name(&face.metalake, &label), face, label }
    }
}

impl FromRequestParts<Core> for Catalog {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, core: &Core) -> Result<Self, Refusal> {
        let face = Face::from_request_parts(head, core).await?;
        let Path(label) = Path::<String>::from_request_parts(head, core)
            .await
            .map_err(|error| invalid(error.body_text()))?;
        Ok(Self::new(face, label))
    }
}
