//! Datris's REST routes for taps, pipelines, discovery and catalogs, which are Tarn's labels.

mod body;
pub mod catalogs;
pub mod discover;
pub mod enabling;
mod face;
mod pipeline_json;
mod pipelines;
mod query;
mod taps;

use axum::{
    Router,
    routing::{get, post, put},
};
pub use face::{Catalog, Refusal};
use tarn_core::Core;

use crate::json::no_such_route;

/// Whether an error at this path has Datris's shape.
pub fn serves(path: &str) -> bool {
    matches!(path, "/api/v1/taps" | "/api/v1/pipelines" | "/api/v1/discover" | "/api/v1/discover/build")
        || path.starts_with("/api/v1/catalog/")
}

pub fn router(core: Core) -> Router {
    let taps = get(taps::list).post(taps::save).put(taps::save);
    let pipelines = get(pipelines::list).post(pipelines::save).put(pipelines::save);
    let job = get(enabling::status).post(enabling::start).delete(enabling::cancel);
    Router::new()
        .route("/api/v1/taps", taps)
        .route("/api/v1/pipelines", pipelines)
        .route("/api/v1/catalog/{name}", put(catalogs::rename).delete(catalogs::delete))
        .route("/api/v1/catalog/{name}/enable-order", get(enabling::order))
        .route("/api/v1/catalog/{name}/enable-ordered", job)
        .route("/api/v1/discover", post(discover::discover))
        .route("/api/v1/discover/build", post(discover::build))
        .method_not_allowed_fallback(no_such_route)
        .with_state(core.clone())
        .merge(query::router(core))
}
