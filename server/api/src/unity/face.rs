//! What Unity Catalog's routes have in common: their parameters, and the shapes of pages and errors.

use axum::{
    Json,
    extract::{FromRequestParts, RawPathParams},
    response::{IntoResponse, Response},
};
use http::request::Parts;
use serde::Deserialize;
use serde_json::{Value, json};
use tarn_core::{Code, Core, Error, Result};
use tarn_proto::{
    AssetKind,
    names::{AssetName, CatalogName, SchemaName},
};

use super::names;
use crate::{
    face::{Face, invalid, query, unsupported},
    status,
};

/// How many gets one listing has in flight, for what its source lists only in part.
pub const GETS_AT_ONCE: usize = 8;
const DEFAULT_PAGE_SIZE: i32 = 100;

pub type Reply = Result<Json<Value>, Refusal>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Parameters {
    pub catalog_name: String,
    pub schema_name: String,
    max_results: i32,
    pub page_token: String,
    pub omit_columns: bool,
    pub omit_properties: bool,
}

pub struct Asked {
    pub face: Face,
    pub parameters: Parameters,
    /// The path's `{name}` and `{version}`, where it has them.
    name: String,
    pub version: String,
}

impl FromRequestParts<Core> for Asked {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, core: &Core) -> Result<Self, Refusal> {
        let face = Face::of(head, core).await?;
        let in_path = RawPathParams::from_request_parts(head, core)
            .await
            .map_err(|error| invalid(error.body_text()))?;
        let mut values = in_path.iter().map(|(_, value)| value.to_owned());
        let (name, version) = (values.next().unwrap_or_default(), values.next().unwrap_or_default());
        Ok(Self { face, parameters: query(&head.uri)?, name, version })
    }
}

fn required<'a>(key: &str, value: &'a str) -> Result<&'a str> {
    if value.is_empty() { Err(invalid(format!("`{key}` is required"))) } else { Ok(value) }
}

impl Asked {
    pub fn page_size(&self) -> Result<i32> {
        match self.parameters.max_results {
            ..0 => Err(invalid("`max_results` cannot be negative")),
            0 => Ok(DEFAULT_PAGE_SIZE),
            size => Ok(size),
        }
    }

    fn catalog_spelled(&self, catalog: &str) -> CatalogName {
        CatalogName::new(&self.face.metalake, names::read(catalog))
    }

    fn schema_spelled(&self, catalog: &str, schema: &str) -> SchemaName {
        self.catalog_spelled(catalog).schema(names::read_path(schema))
    }

    /// The catalog whose schemas are listed.
    pub fn parent_catalog(&self) -> Result<CatalogName> {
        Ok(self.catalog_spelled(required("catalog_name", &self.parameters.catalog_name)?))
    }

    pub fn parent_schema(&self) -> Result<SchemaName> {
        let schema = required("schema_name", &self.parameters.schema_name)?;
        Ok(self.parent_catalog()?.schema(names::read_path(schema)))
    }

    /// The catalog that the path names, and likewise below.
    pub fn catalog(&self) -> CatalogName {
        self.catalog_spelled(&self.name)
    }

    pub fn schema(&self) -> Result<SchemaName> {
        match self.name.split('.').collect::<Vec<_>>().as_slice() {
            [catalog, schema] => Ok(self.schema_spelled(catalog, schema)),
            _ => Err(invalid("a schema's full name is CATALOG.SCHEMA")),
        }
    }

    pub fn asset(&self, kind: AssetKind) -> Result<AssetName> {
        match self.name.split('.').collect::<Vec<_>>().as_slice() {
            [catalog, schema, name] => {
                Ok(self.schema_spelled(catalog, schema).asset(kind, names::read(name)))
            }
            _ => Err(invalid(format!("a {}'s full name is CATALOG.SCHEMA.NAME", kind.word()))),
        }
    }
}

/// Only a null token ends a list.
pub fn page(key: &str, items: Vec<Value>, next_page_token: String) -> Reply {
    let mut body = json!({"next_page_token": Some(next_page_token).filter(|token| !token.is_empty())});
    body[key] = items.into();
    Ok(Json(body))
}

pub struct Refusal {
    code: tonic::Code,
    body: Box<Value>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        // Clients take a plain NOT_FOUND to mean that the object is gone.
        let is_route = error.reason == "NO_SUCH_ROUTE";
        let status = status::of_error(error);
        let error_code = if is_route { "ENDPOINT_NOT_FOUND" } else { status::describe(status.code()).0 };
        let details = status::to_json(&status)["error"]["details"].take();
        let body = json!({"error_code": error_code, "message": status.message(), "details": details});
        Self { code: status.code(), body: Box::new(body) }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        status::error_response(status::http_status(self.code), *self.body)
    }
}

const SERVED: &str =
    "Tarn lists and gets Unity Catalog's catalogs, schemas, tables, volumes, functions and models";

pub async fn no_such_route() -> Refusal {
    Error::new(Code::NotFound, "NO_SUCH_ROUTE", format!("nothing is served at this path; {SERVED}")).into()
}

pub async fn only_reads() -> Refusal {
    unsupported(format!("nothing can be changed here; {SERVED}")).into()
}
