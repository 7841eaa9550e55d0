//! What a request is about, and the shapes that requests and replies have in common.

use axum::{
    Json,
    extract::{FromRequestParts, Request},
    response::IntoResponse,
};
use http::{StatusCode, request::Parts};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tarn_core::{Core, Error, Result, Warehouse, iceberg::Metadata};
use tarn_proto::{
    AssetKind, GetCatalogRequest,
    names::{AssetName, CatalogName, SchemaName},
};

use super::refusal::{NO_NAMESPACE, NO_WAREHOUSE, Refusal, Reply, missing, no_asset, unsupported};
use crate::face::{Face, invalid, not_found, whole_body};

/// A warehouse that the caller may use, and the part of it that the path names.
pub struct Target {
    pub face: Face,
    pub catalog: CatalogName,
    pub warehouse: Warehouse,
    /// The path's segments after the prefix.
    rest: Vec<String>,
}

/// Java's client writes a space as `+`, in paths too.
pub fn decode(text: &str) -> Result<String> {
    let spaced = text.replace('+', " ");
    let decoded = percent_decode_str(&spaced).decode_utf8();
    decoded.map(String::from).map_err(|_| invalid("an escape in the path is not UTF-8"))
}

pub fn levels(namespace: &str) -> Vec<String> {
    namespace.split('\u{1f}').map(String::from).collect()
}

impl FromRequestParts<Core> for Target {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, core: &Core) -> Result<Self, Refusal> {
        let face = Face::of(head, core).await?;
        let path = head.uri.path().strip_prefix("/iceberg/v1/").unwrap_or_default();
        let (prefix, rest) = path.split_once('/').unwrap_or_default();
        let (catalog, rest) = (decode(prefix)?, rest.split('/').map(decode).collect::<Result<Vec<_>>>()?);
        Ok(Self { rest, ..Self::of_warehouse(face, catalog).await? })
    }
}

impl Target {
    pub async fn of_warehouse(face: Face, catalog: String) -> Result<Self, Refusal> {
        let name = CatalogName::new(&face.metalake, catalog).to_string();
        let catalog = CatalogName::parse(&name).map_err(Error::from)?;
        let asked = catalog.clone();
        let warehouse = face
            .call(GetCatalogRequest { name }, |core, caller, _| async move {
                core.get_warehouse(caller, asked).await
            })
            .await
            .map_err(missing(NO_WAREHOUSE))?;
        Ok(Self { face, catalog, warehouse, rest: Vec::new() })
    }

    fn segment(&self, place: usize) -> &str {
        self.rest.get(place).map_or("", String::as_str)
    }

    pub fn check_takes_commits(&self) -> Result<()> {
        if self.warehouse.takes_commits {
            return Ok(());
        }
        let catalog = &self.catalog.catalog;
        Err(unsupported(format!(
            "catalog {catalog} can only be read here: changes pass only to an Iceberg REST source"
        )))
    }

    /// Of `namespaces/N/views…` or `views/rename`, or the same with `tables`.
    pub fn kind(&self) -> AssetKind {
        if self.segment(0) == "views" || self.segment(2) == "views" {
            AssetKind::View
        } else {
            AssetKind::Table
        }
    }

    /// Engines try `db.t.snapshots` as a table in `db.t` first, and go on only if that is not found.
    pub fn schema_at(&self, path: Vec<String>) -> Result<SchemaName> {
        let name = SchemaName::parse(&self.catalog.schema(path).to_string())?;
        if name.path.len() > 1 && !self.warehouse.has_nested_schemas {
            return Err(not_found(format!("schema {} does not exist", name.full_name())));
        }
        Ok(name)
    }

    pub fn asset_at(&self, path: Vec<String>, name: &str) -> Result<AssetName> {
        Ok(AssetName::parse(&self.schema_at(path)?.asset(self.kind(), name).to_string())?)
    }

    pub fn schema(&self) -> Result<SchemaName, Refusal> {
        self.schema_at(levels(self.segment(1))).map_err(missing(NO_NAMESPACE))
    }

    pub fn asset(&self) -> Result<AssetName, Refusal> {
        self.asset_at(levels(self.segment(1)), self.segment(3)).map_err(missing(no_asset(self.kind())))
    }
}

pub async fn read_body<T: DeserializeOwned>(sent: Request) -> Result<T> {
    let (head, body) = sent.into_parts();
    let bytes = whole_body(&head.headers, body).await?;
    serde_json::from_slice(&bytes).map_err(|error| invalid(format!("the body cannot be read: {error}")))
}

pub fn reply(body: Value) -> Reply {
    Ok(Json(body).into_response())
}

pub fn no_content() -> Reply {
    Ok(StatusCode::NO_CONTENT.into_response())
}

/// It has no `config` and no `storage-credentials`: an engine brings its own.
pub fn loaded(metadata: Metadata) -> Reply {
    let mut body = json!({"metadata-location": metadata.location});
    body["metadata"] = metadata.document.into();
    reply(body)
}
