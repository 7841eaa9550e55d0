//! Gravitino's REST API, as its release 1.3 serves it.

mod assets;
mod at;
mod catalogs;
mod fields;
mod filesets;
mod functions;
mod layout;
mod metalakes;
mod models;
mod objects;
mod owners;
mod partitions;
mod policies;
mod principals;
mod refusal;
mod roles;
mod routes;
mod schemas;
mod shown;
mod tables;
mod tags;
mod topics;
mod types;
mod updates;
mod views;

use axum::{
    Json, Router,
    extract::{OriginalUri, Request, State},
    response::{IntoResponse, Response},
    routing::{MethodFilter, on},
};
use futures::future::BoxFuture;
use http::Method;
pub use refusal::Refusal;
use serde_json::{Value, json};
use tarn_core::{Code, Core, Error};

use self::{
    at::{At, Subject},
    refusal::unsupported,
};

const METALAKES: &str = "/api/metalakes";
/// A client refuses a server whose major and minor numbers are below its own.
const PROTOCOL_RELEASE: &str = "1.3.1";

/// A JSON object. It is sent with `"code": 0`, unless it has a code.
type Reply = Result<Value, Refusal>;
type Handler = for<'a> fn(&'a At) -> BoxFuture<'a, Reply>;

/// Whether an error at this path has Gravitino's shape.
pub fn serves(path: &str) -> bool {
    path.trim_end_matches('/') == "/api/version"
        || path.strip_prefix(METALAKES).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn router(core: Core) -> Router {
    routes::all()
        .method_not_allowed_fallback(no_such_method)
        .nest(METALAKES, Router::new().fallback(no_such_path))
        .with_state(core)
}

fn add(
    router: Router<Core>,
    method: MethodFilter,
    path: &str,
    subject: Subject,
    handler: Handler,
) -> Router<Core> {
    let served =
        on(method, move |State(core): State<Core>, request: Request| serve(core, request, subject, handler));
    // The Java client ends some paths with a slash.
    router.route(path, served.clone()).route(&format!("{path}/"), served)
}

async fn serve(core: Core, request: Request, subject: Subject, handler: Handler) -> Response {
    let at = match At::of(request, &core, subject).await {
        Ok(at) => at,
        Err(error) => return Refusal::from(error).into_response(),
    };
    match handler(&at).await {
        Ok(mut reply) => {
            if reply.get("code").is_none() {
                reply["code"] = json!(0);
            }
            Json(reply).into_response()
        }
        Err(refusal) => refusal.completed(&at).await.into_response(),
    }
}

async fn version(_: &At) -> Reply {
    let build = concat!("tarn-", env!("CARGO_PKG_VERSION"));
    Ok(json!({"version": {"version": PROTOCOL_RELEASE, "compileDate": "unknown", "gitCommit": build}}))
}

async fn no_such_path(OriginalUri(uri): OriginalUri) -> Refusal {
    let message = format!("Tarn does not serve {:.300} of Gravitino's API", uri.path());
    Error::new(Code::NotFound, "NO_SUCH_ROUTE", message).into()
}

async fn no_such_method(method: Method) -> Refusal {
    unsupported(format!("Tarn does not serve {method} at this path of Gravitino's API")).into()
}
