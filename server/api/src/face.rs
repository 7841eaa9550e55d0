//! What the faces for other products' clients have in common: reading a request, whose call it is, and its
//! audit entry.

use axum::{
    body::{Body, to_bytes},
    extract::Query,
};
use bytes::Bytes;
use http::{HeaderMap, Uri, header, request::Parts};
use prost::Name;
use serde::de::DeserializeOwned;
use tarn_core::{Call, Caller, Code, Core, Error, Result, Target};
use tarn_grpc::MAX_REQUEST_BYTES;
use tarn_proto::names;

use crate::grpc::audit::call_of;

pub const DEFAULT_METALAKE: &str = "default";
/// Core cuts it to the largest page that it gives.
pub const PAGE_SIZE: i32 = i32::MAX;

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidArgument, "INVALID_ARGUMENT", message)
}

pub fn not_found(message: impl Into<String>) -> Error {
    Error::new(Code::NotFound, "NOT_FOUND", message)
}

pub fn unsupported(message: impl Into<String>) -> Error {
    Error::new(Code::Unimplemented, "UNSUPPORTED", message)
}

/// A body that is announced as too large is refused before it is sent.
pub async fn whole_body(headers: &HeaderMap, body: Body) -> Result<Bytes> {
    let too_large = || {
        let message = format!("the body was cut off, or is larger than {} MiB", MAX_REQUEST_BYTES >> 20);
        Error::new(Code::InvalidArgument, "REQUEST_TOO_LARGE", message)
    };
    let length = headers.get(header::CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse::<usize>().ok());
    if length > Some(MAX_REQUEST_BYTES) {
        return Err(too_large());
    }
    to_bytes(body, MAX_REQUEST_BYTES).await.map_err(|_| too_large())
}

/// That of the caller's key, else the one in `X-Tarn-Metalake`, else `default`.
pub async fn metalake_of(core: &Core, caller: &Caller, headers: &HeaderMap) -> Result<String> {
    let of_key = core.metalake_of_key(caller).await?;
    let named = headers.get("x-tarn-metalake").map(|it| String::from_utf8_lossy(it.as_bytes()).into_owned());
    Ok(of_key.or(named).unwrap_or_else(|| DEFAULT_METALAKE.into()))
}

pub fn query<T: DeserializeOwned>(uri: &Uri) -> Result<T> {
    Query::try_from_uri(uri).map(|Query(given)| given).map_err(|error| invalid(error.body_text()))
}

/// For protocols that do not page. `page_at` gives a token's page, and the next token.
pub async fn all_pages<T, F: Future<Output = Result<(Vec<T>, String)>>>(
    page_at: impl Fn(String) -> F,
) -> Result<Vec<T>> {
    let (mut all, mut page_token) = (Vec::new(), String::new());
    loop {
        let (page, next_token) = page_at(page_token).await?;
        all.extend(page);
        if next_token.is_empty() {
            return Ok(all);
        }
        page_token = next_token;
    }
}

/// For the audit entry of a route that no RPC's request stands behind.
pub fn call_on(metalake: &str, caller: &Caller, action: &'static str) -> Call {
    let name = names::metalake(metalake);
    Call::new(caller.clone(), action, move || Target { name, ..Target::default() })
}

/// One caller in one metalake.
#[derive(Clone)]
pub struct Face {
    pub core: Core,
    pub caller: Caller,
    pub metalake: String,
}

impl Face {
    pub async fn of(head: &Parts, core: &Core) -> Result<Self> {
        let unknown =
            || Error::new(Code::Unauthenticated, "TOKEN_MISSING", "the call did not pass authentication");
        let caller = head.extensions.get::<Caller>().cloned().ok_or_else(unknown)?;
        let metalake = metalake_of(core, &caller, &head.headers).await?;
        Ok(Self { core: core.clone(), caller, metalake })
    }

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
pub(crate) use call;
