//! The reading half of Unity Catalog's REST API, over catalogs of any provider.

mod assets;
mod catalogs;
mod face;
mod models;
mod names;
mod render;
mod types;

use axum::{
    Router,
    routing::{any, get},
};
pub use face::Refusal;
use tarn_core::Core;

/// Whether an error at this path has Unity Catalog's shape.
pub fn serves(path: &str) -> bool {
    path.starts_with("/api/2.1/unity-catalog/")
}

pub fn router(core: Core) -> Router {
    Router::new()
        .route("/api/2.1/unity-catalog/catalogs", get(catalogs::list))
        .route("/api/2.1/unity-catalog/catalogs/{name}", get(catalogs::get))
        .route("/api/2.1/unity-catalog/schemas", get(catalogs::list_schemas))
        .route("/api/2.1/unity-catalog/schemas/{name}", get(catalogs::get_schema))
        .route("/api/2.1/unity-catalog/tables", get(assets::list_tables))
        .route("/api/2.1/unity-catalog/tables/{name}", get(assets::get_table))
        .route("/api/2.1/unity-catalog/volumes", get(assets::list_volumes))
        .route("/api/2.1/unity-catalog/volumes/{name}", get(assets::get_volume))
        .route("/api/2.1/unity-catalog/functions", get(assets::list_functions))
        .route("/api/2.1/unity-catalog/functions/{name}", get(assets::get_function))
        .route("/api/2.1/unity-catalog/models", get(models::list))
        .route("/api/2.1/unity-catalog/models/{name}", get(models::get))
        .route("/api/2.1/unity-catalog/models/{name}/versions", get(models::list_versions))
        .route("/api/2.1/unity-catalog/models/{name}/versions/{version}", get(models::get_version))
        .route("/api/2.1/unity-catalog/models/{name}/aliases/{version}", get(models::get_version))
        .method_not_allowed_fallback(face::only_reads)
        .route("/api/2.1/unity-catalog/{*rest}", any(face::no_such_route))
        .with_state(core)
}
