//! The Iceberg REST catalog protocol. A Tarn catalog is the warehouse, and its name is the prefix.

mod changes;
mod config;
mod namespaces;
mod reads;
mod refusal;
mod target;

use axum::{
    Router,
    routing::{any, get, post},
};
pub use refusal::Refusal;
use tarn_core::Core;

/// Whether an error at this path has Iceberg's shape.
pub fn serves(path: &str) -> bool {
    path.starts_with("/iceberg/")
}

pub fn router(core: Core) -> Router {
    let namespace = get(namespaces::load).head(namespaces::exists).delete(namespaces::remove);
    // Tables and views have the same handlers, which read the kind from the path.
    let assets = get(reads::list).post(changes::create);
    let asset = get(reads::load).head(reads::exists).post(changes::commit).delete(changes::remove);
    Router::new()
        .route("/iceberg/v1/config", get(config::config))
        .route("/iceberg/v1/{prefix}/namespaces", get(namespaces::list).post(namespaces::create))
        .route("/iceberg/v1/{prefix}/namespaces/{namespace}", namespace)
        .route("/iceberg/v1/{prefix}/namespaces/{namespace}/properties", post(namespaces::update))
        .route("/iceberg/v1/{prefix}/namespaces/{namespace}/tables", assets.clone())
        .route("/iceberg/v1/{prefix}/namespaces/{namespace}/tables/{table}", asset.clone())
        .route("/iceberg/v1/{prefix}/namespaces/{namespace}/views", assets)
        .route("/iceberg/v1/{prefix}/namespaces/{namespace}/views/{view}", asset)
        .route("/iceberg/v1/{prefix}/tables/rename", post(changes::rename))
        .route("/iceberg/v1/{prefix}/views/rename", post(changes::rename))
        .route("/iceberg/v1/{prefix}/transactions/commit", post(changes::commit_together))
        .method_not_allowed_fallback(refusal::no_such_method)
        .route("/iceberg/{*rest}", any(refusal::no_such_route))
        .with_state(core)
}
