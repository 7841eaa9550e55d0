//! One request, and what its path names.

use std::{collections::HashMap, ops::Deref};

use axum::extract::{FromRequestParts, Path, Request};
use http::{HeaderMap, header};
use serde_json::{Value, json};
use tarn_core::{Code, Core, Result};
use tarn_proto::{
    AssetKind, GetAssetRequest, GetCatalogRequest, GetMetalakeRequest, GetProviderRequest, GetSchemaRequest,
    names::{AssetName, CatalogName, Collection, SchemaName},
};

use super::{Reply, fields::Fields, refusal::unsupported};
use crate::face::{Face, invalid, query, whole_body};

/// Stands between the levels of a nested schema's name.
pub const LEVEL_SEPARATOR: &str = ":";
const MEDIA_TYPE: &str = "application/vnd.gravitino.v1+json";

/// What a route is about, as Gravitino's exceptions spell it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Metalake,
    Catalog,
    Schema,
    Table,
    Partition,
    View,
    Fileset,
    Topic,
    Function,
    Model,
    ModelVersion,
    Tag,
    Policy,
    MetadataObject,
    User,
    Group,
    Role,
}

/// A list's elements from all its pages: `all!(at.list_tags(ListTagsRequest { parent: p }).tags)`.
macro_rules! all {
    ($at:ident.$method:ident($request:ident { $($field:ident: $value:expr),* $(,)? }).$list:ident) => {{
        let page_size = $crate::face::PAGE_SIZE;
        let first = $request { $($field: $value,)* page_size, ..Default::default() };
        let first = &first;
        $crate::face::all_pages(move |page_token| async move {
            let page = $crate::face::call!($at.$method($request { page_token, ..first.clone() }));
            page.map(|page| (page.$list, page.next_page_token))
        })
        .await
    }};
}
pub(super) use all;

/// A read that only chooses or words the answer. It has the caller's rights, but a denial is not audited.
macro_rules! peek {
    ($at:ident.$method:ident($request:expr)) => {
        Box::pin($at.core.$method($at.caller.clone(), $request)).await
    };
}
pub(super) use peek;

pub fn is_missing<T>(outcome: &Result<T>) -> bool {
    matches!(outcome, Err(error) if error.code == Code::NotFound)
}

pub struct At {
    face: Face,
    pub subject: Subject,
    /// Whether Gravitino's own Python client sent it.
    pub is_from_python: bool,
    path: HashMap<String, String>,
    schema_path: Vec<String>,
    query: HashMap<String, String>,
    body: Value,
}

impl Deref for At {
    type Target = Face;

    fn deref(&self) -> &Face {
        &self.face
    }
}

fn check_accepted(headers: &HeaderMap) -> Result<()> {
    let accepted = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if accepted.contains("application/vnd.gravitino.") && !accepted.contains(MEDIA_TYPE) {
        return Err(unsupported(format!("of Gravitino's API, Tarn serves only {MEDIA_TYPE}")));
    }
    Ok(())
}

fn is_from_python(headers: &HeaderMap) -> bool {
    headers.contains_key("x-client-version")
        && headers.get(header::USER_AGENT).is_some_and(|agent| agent.as_bytes().starts_with(b"Python-urllib"))
}

fn parse_body(bytes: &[u8]) -> Result<Value> {
    if bytes.is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_slice(bytes).map_err(|error| invalid(format!("the body is not JSON: {error}")))
}

impl At {
    pub async fn of(request: Request, core: &Core, subject: Subject) -> Result<Self> {
        let (mut head, body) = request.into_parts();
        check_accepted(&head.headers)?;
        let Path(path) = Path::<HashMap<String, String>>::from_request_parts(&mut head, core)
            .await
            .map_err(|error| invalid(error.body_text()))?;
        let bytes = whole_body(&head.headers, body).await?;
        let mut face = Face::of(&head, core).await?;
        face.metalake = path.get("metalake").cloned().unwrap_or_default();
        let mut at = Self {
            face,
            subject,
            is_from_python: is_from_python(&head.headers),
            path,
            schema_path: Vec::new(),
            query: query(&head.uri)?,
            body: parse_body(&bytes)?,
        };
        let schema = at.schema_named(at.catalog(), at.part("schema")).await;
        at.schema_path = schema.path;
        Ok(at)
    }

    /// A placeholder of the route. Empty if the route has none of that name.
    pub fn part(&self, placeholder: &str) -> &str {
        self.path.get(placeholder).map_or("", String::as_str)
    }

    /// Empty if it was not given.
    pub fn parameter(&self, key: &str) -> &str {
        self.query.get(key).map_or("", String::as_str)
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        match self.parameter(key).to_ascii_lowercase().as_str() {
            "true" => Ok(true),
            "" | "false" => Ok(false),
            _ => Err(invalid(format!("`{key}` is true or false"))),
        }
    }

    pub fn has_body(&self) -> bool {
        !self.body.is_null()
    }

    pub fn body(&self) -> Result<Fields<'_>> {
        Fields::of("the body", &self.body)
    }

    /// The resource name of the tag, policy, user, group or role in the path.
    pub fn member(&self, collection: Collection) -> String {
        collection.name(&self.metalake, self.part("name"))
    }

    pub fn catalog(&self) -> CatalogName {
        CatalogName::new(self.metalake.as_str(), self.part("catalog"))
    }

    pub fn schema(&self) -> SchemaName {
        self.catalog().schema(self.schema_path.clone())
    }

    pub fn kind(&self) -> AssetKind {
        match self.subject {
            Subject::Table | Subject::Partition => AssetKind::Table,
            Subject::View => AssetKind::View,
            Subject::Fileset => AssetKind::Fileset,
            Subject::Topic => AssetKind::Topic,
            Subject::Function => AssetKind::Function,
            Subject::Model | Subject::ModelVersion => AssetKind::Model,
            _ => AssetKind::Unspecified,
        }
    }

    pub fn asset(&self) -> AssetName {
        self.schema().asset(self.kind(), self.part("name"))
    }

    /// Where schemas do not nest, the separator is a letter like any other.
    pub async fn schema_named(&self, catalog: CatalogName, name: &str) -> SchemaName {
        if name.contains(LEVEL_SEPARATOR) && self.nests(&catalog).await.unwrap_or(true) {
            return catalog.schema(name.split(LEVEL_SEPARATOR).map(str::to_owned).collect());
        }
        catalog.schema(vec![name.to_owned()])
    }

    async fn nests(&self, catalog: &CatalogName) -> Result<bool> {
        let provider = peek!(self.get_catalog(GetCatalogRequest { name: catalog.to_string() }))?.provider;
        let name = format!("providers/{provider}");
        Ok(peek!(self.get_provider(GetProviderRequest { name }))?.nested_schemas)
    }

    /// The outermost container in the path that does not exist. Core's errors do not say which it is.
    pub async fn missing_container(&self) -> Option<Subject> {
        let has = |placeholder: &str| self.path.contains_key(placeholder);
        if has("metalake") {
            let request = GetMetalakeRequest { name: self.parent() };
            if is_missing(&peek!(self.get_metalake(request))) {
                return Some(Subject::Metalake);
            }
        }
        if has("catalog") {
            let request = GetCatalogRequest { name: self.catalog().to_string() };
            if is_missing(&peek!(self.get_catalog(request))) {
                return Some(Subject::Catalog);
            }
        }
        if has("schema") && self.subject != Subject::Schema {
            let request = GetSchemaRequest { name: self.schema().to_string(), ..GetSchemaRequest::default() };
            if is_missing(&peek!(self.get_schema(request))) {
                return Some(Subject::Schema);
            }
        }
        let holder = match self.subject {
            Subject::Partition => Subject::Table,
            Subject::ModelVersion => Subject::Model,
            _ => return None,
        };
        let request = GetAssetRequest { name: self.asset().to_string(), ..GetAssetRequest::default() };
        is_missing(&peek!(self.get_asset(request))).then_some(holder)
    }

    /// Whether a delete found its object. Only a missing metalake or catalog above it is an error.
    pub async fn was_there(&self, outcome: Result<()>) -> Result<bool> {
        if !is_missing(&outcome) {
            return outcome.map(|()| true);
        }
        match self.missing_container().await {
            Some(outer @ (Subject::Metalake | Subject::Catalog)) if outer != self.subject => {
                outcome.map(|()| false)
            }
            _ => Ok(false),
        }
    }

    pub async fn dropped(&self, outcome: Result<()>) -> Reply {
        let dropped = self.was_there(outcome).await?;
        // Older clients read `deleted`.
        Ok(json!({"dropped": dropped, "deleted": dropped}))
    }
}
