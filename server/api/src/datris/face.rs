//! What every route has in common: whose call it is, its audit entry, and its errors.

use axum::{
    Json,
    extract::{FromRequestParts, Path, Query},
    response::{IntoResponse, Response},
};
use http::{HeaderValue, Method, StatusCode, Uri, header, request::Parts};
use prost::Name;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tarn_core::{Caller, Code, Core, Error, Result};
use tarn_proto::names::{self, Collection};

use crate::{grpc::audit::call_of, status};

const DEFAULT_METALAKE: &str = "default";
/// The largest that a server gives.
pub const PAGE_SIZE: i32 = 1000;

pub type Reply = Result<Response, Refusal>;

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidArgument, "INVALID_ARGUMENT", message)
}

pub fn reply(status: StatusCode, body: Value) -> Reply {
    Ok((status, Json(body)).into_response())
}

/// Replies with all pages as one array. `page_at` gives a token's page, and the next token.
pub async fn every_page<F: Future<Output = Result<(Vec<Value>, String)>>>(
    page_at: impl Fn(String) -> F,
) -> Reply {
    let (mut shown, mut page_token) = (Vec::new(), String::new());
    loop {
        let (page, next_token) = page_at(page_token).await?;
        shown.extend(page);
        if next_token.is_empty() {
            return reply(StatusCode::OK, Value::Array(shown));
        }
        page_token = next_token;
    }
}

pub fn query<T: DeserializeOwned>(uri: &Uri) -> Result<T> {
    Query::try_from_uri(uri).map(|Query(given)| given).map_err(|error| invalid(error.body_text()))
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
            code => {
                StatusCode::from_u16(status::describe(code).1).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
            }
        };
        let mut response = (http_status, Json(*self.body)).into_response();
        if http_status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response.extensions_mut().insert(self.code);
        response
    }
}

/// One caller in one metalake.
pub struct Face {
    pub core: Core,
    pub caller: Caller,
    pub metalake: String,
}

impl FromRequestParts<Core> for Face {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, core: &Core) -> Result<Self, Refusal> {
        let unknown =
            || Error::new(Code::Unauthenticated, "TOKEN_MISSING", "the call did not pass authentication");
        let caller = head.extensions.get::<Caller>().cloned().ok_or_else(unknown)?;
        let of_key = core.metalake_of_key(&caller).await?;
        let named = head
            .headers
            .get("x-tarn-metalake")
            .map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned());
        let metalake = of_key.or(named).unwrap_or_else(|| DEFAULT_METALAKE.into());
        Ok(Self { core: core.clone(), caller, metalake })
    }
}

impl Face {
    pub fn parent(&self) -> String {
        names::metalake(&self.metalake)
    }

    /// Serves a request as the RPC that takes it would, with the same audit entry.
    pub async fn call<
        R: Name + 'static,
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    >(
        &self,
        request: R,
        serve: impl FnOnce(Core, Caller, R) -> F,
    ) -> Result<T> {
        let call = call_of(&self.caller, &request);
        self.core.audited(call, Box::pin(serve(self.core.clone(), self.caller.clone(), request))).await
    }
}

/// `call!(face.list_taps(request))` is [`Face::call`] with the core function of that name.
macro_rules! call {
    ($face:ident.$method:ident($request:expr)) => {
        $face.call($request, |core, caller, request| async move { core.$method(caller, request).await }).await
    };
}
pub(super) use call;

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

impl FromRequestParts<Core> for Catalog {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, core: &Core) -> Result<Self, Refusal> {
        let face = Face::from_request_parts(head, core).await?;
        let Path(label) = Path::<String>::from_request_parts(head, core)
            .await
            .map_err(|error| invalid(error.body_text()))?;
        Ok(Self { name: Collection::Labels.name(&face.metalake, &label), face, label })
    }
}
