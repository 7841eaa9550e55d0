//! `/v1/config`: a warehouse's prefix and endpoints. Nothing of the source's own config is in it.

use axum::extract::State;
use http::request::Parts;
use serde::Deserialize;
use serde_json::json;
use tarn_core::Core;
use tarn_proto::names;

use super::{
    refusal::Reply,
    target::{Target, reply},
};
use crate::face::{Face, invalid, query};

const READS: [&str; 9] = [
    "GET /v1/{prefix}/namespaces",
    "GET /v1/{prefix}/namespaces/{namespace}",
    "HEAD /v1/{prefix}/namespaces/{namespace}",
    "GET /v1/{prefix}/namespaces/{namespace}/tables",
    "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}",
    "HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}",
    "GET /v1/{prefix}/namespaces/{namespace}/views",
    "GET /v1/{prefix}/namespaces/{namespace}/views/{view}",
    "HEAD /v1/{prefix}/namespaces/{namespace}/views/{view}",
];

const CHANGES: [&str; 12] = [
    "POST /v1/{prefix}/namespaces",
    "POST /v1/{prefix}/namespaces/{namespace}/properties",
    "DELETE /v1/{prefix}/namespaces/{namespace}",
    "POST /v1/{prefix}/namespaces/{namespace}/tables",
    "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}",
    "DELETE /v1/{prefix}/namespaces/{namespace}/tables/{table}",
    "POST /v1/{prefix}/tables/rename",
    "POST /v1/{prefix}/transactions/commit",
    "POST /v1/{prefix}/namespaces/{namespace}/views",
    "POST /v1/{prefix}/namespaces/{namespace}/views/{view}",
    "DELETE /v1/{prefix}/namespaces/{namespace}/views/{view}",
    "POST /v1/{prefix}/views/rename",
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Asked {
    warehouse: String,
}

pub async fn config(State(core): State<Core>, head: Parts) -> Reply {
    let face = Face::of(&head, &core).await?;
    let Asked { warehouse } = query(&head.uri)?;
    if warehouse.is_empty() {
        return Err(invalid("set `warehouse` to the name of a catalog in Tarn").into());
    }
    let target = Target::of_warehouse(face, warehouse).await?;
    let mut endpoints = READS.to_vec();
    // Also for a read-only catalog, whose refusals say how to allow changes.
    if target.warehouse.takes_commits {
        endpoints.extend(CHANGES);
    }
    let prefix = names::escape(&target.catalog.catalog).to_string();
    reply(json!({"defaults": {}, "overrides": {"prefix": prefix}, "endpoints": endpoints}))
}
