//! What the faces for other products' clients have in common: whose call it is, and its audit entry.

use axum::extract::Query;
use http::{Uri, request::Parts};
use prost::Name;
use serde::de::DeserializeOwned;
use tarn_core::{Caller, Code, Core, Error, Result};
use tarn_proto::names;

use crate::grpc::audit::call_of;

const DEFAULT_METALAKE: &str = "default";
/// The largest that a server gives.
pub const PAGE_SIZE: i32 = 1000;

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidArgument, "INVALID_ARGUMENT", message)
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

/// One caller in one metalake.
#[derive(Clone)]
pub struct Face {
    pub core: Core,
    pub caller: Caller,
    pub metalake: String,
}

impl Face {
    /// The metalake is that of the caller's key, else the one in `X-Tarn-Metalake`, else `default`.
    pub async fn of(head: &Parts, core: &Core) -> Result<Self> {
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
