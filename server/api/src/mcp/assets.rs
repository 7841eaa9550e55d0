//! What catalogs hold: from the index where it has an answer, and else from the source.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::{Value, json};
use tarn_core::{Code, Result};
use tarn_proto::{
    Asset, AssetKind, CatalogType, GetAssetRequest, GetCatalogRequest, GetSchemaRequest, IndexState,
    ListAssetsRequest, ListCatalogsRequest, ListSchemasRequest, ObjectReference, View,
    names::{CatalogName, SchemaName, parse_full_name},
};

use super::{
    compact::{LONGEST_TEXT, clipped, compact, joined, without},
    index::{kind_named, resolve},
    paging::{Window, page, page_size},
    tool::{Effect, Outcome, Tool},
};
use crate::face::{Face, call};

/// Starts the page tokens of a listing that went to the source, so that its next page does too.
const LIVE_MARK: &str = "live.";
const LONGEST_COMMENT: usize = 200;

/// A dotted name's catalog, and its other parts as the path.
fn split(face: &Face, name: &str) -> Result<SchemaName> {
    let mut parts = parse_full_name(name)?.into_iter();
    Ok(CatalogName::new(face.metalake.clone(), parts.next().unwrap_or_default()).schema(parts.collect()))
}

fn listed(name: &str, kind: &str, comment: &str) -> Value {
    let mut shown = json!({"name": name, "kind": kind});
    if !comment.is_empty() {
        shown["comment"] = json!(clipped(comment, LONGEST_COMMENT));
    }
    shown
}

/// Lists the registered catalogs, a catalog's schemas, or a schema's tables and other assets. It answers from
/// the index, and asks the source for what was never indexed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Browse {
    /// A catalog such as `shop`, or a schema such as `shop.sales`. Leave it out to list the catalogs.
    #[serde(default)]
    parent: String,
    /// Ask the source what is there now.
    #[serde(default)]
    live: bool,
    /// Entries on a page: 50 by default, at most 200.
    #[serde(default)]
    limit: u32,
    #[serde(default)]
    page_token: String,
}

async fn contents(
    face: &Face,
    of: &SchemaName,
    view: View,
    page_size: i32,
    page_token: String,
) -> Result<Value> {
    let (key, entries, next_page_token): (&str, Value, String) = if of.path.is_empty() {
        let parent = of.catalog.to_string();
        let found = call!(face.list_schemas(ListSchemasRequest {
            parent,
            view: view.into(),
            page_size,
            page_token
        }))?;
        let schemas = found.schemas.iter().map(|it| listed(&it.full_name, "schema", &it.comment)).collect();
        ("schemas", schemas, found.next_page_token)
    } else {
        let request =
            ListAssetsRequest { parent: of.to_string(), kind: 0, view: view.into(), page_size, page_token };
        let found = call!(face.list_assets(request))?;
        let assets =
            found.assets.iter().map(|it| listed(&it.full_name, it.kind().word(), &it.comment)).collect();
        ("assets", assets, found.next_page_token)
    };
    let mark = if view == View::Live && !next_page_token.is_empty() { LIVE_MARK } else { "" };
    Ok(joined(json!({"live": view == View::Live}), page(key, entries, &format!("{mark}{next_page_token}"))))
}

impl Tool for Browse {
    const NAME: &'static str = "browse";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let (page_size, page_token) = (page_size(self.limit, 50), self.page_token);
        if self.parent.is_empty() {
            let found = call!(face.list_catalogs(ListCatalogsRequest {
                parent: face.parent(),
                page_size,
                page_token
            }))?;
            let catalogs =
                found.catalogs.iter().map(|it| without(compact(it), &["properties", "connection"]));
            return Ok(page("catalogs", catalogs.collect(), &found.next_page_token));
        }
        let parent = split(&face, &self.parent)?;
        if !self.live && !page_token.starts_with(LIVE_MARK) {
            match contents(&face, &parent, View::Indexed, page_size, page_token.clone()).await {
                Err(error) if error.reason == "NOT_INDEXED" => {}
                outcome => return Ok(outcome?),
            }
        }
        let page_token = page_token.strip_prefix(LIVE_MARK).unwrap_or(&page_token).to_owned();
        Ok(contents(&face, &parent, View::Live, page_size, page_token).await?)
    }
}

/// Describes a table, view or other asset, or a schema or catalog: columns with their types, keys, comments,
/// tags, properties and a view's SQL. An answer from the index has `index.observe_time`, when it was last
/// confirmed. What was never indexed is read from its source.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Describe {
    /// Such as `shop.sales.orders`.
    name: String,
    /// Such as `table` or `function`. Needed if assets of several kinds have the name, or for a function or
    /// volume that was never indexed.
    #[serde(default)]
    kind: String,
    /// Ask the source how it is now.
    #[serde(default)]
    live: bool,
    /// Columns on a page: 100 by default, at most 200. Later pages have only columns.
    #[serde(default)]
    limit: u32,
    #[serde(default)]
    page_token: String,
}

/// What a name must mean, for want of a row in the index.
async fn presumed(face: &Face, name: &str, kind: &str) -> Result<ObjectReference> {
    let mut schema = split(face, name)?;
    let (name, kind) = match schema.path.len() {
        0 => (schema.catalog.to_string(), AssetKind::Catalog),
        1 => (schema.to_string(), AssetKind::Unspecified),
        _ => {
            let mut kind = kind_named(kind)?;
            if kind == AssetKind::Unspecified {
                let catalog =
                    call!(face.get_catalog(GetCatalogRequest { name: schema.catalog.to_string() }))?;
                kind = match catalog.r#type() {
                    CatalogType::Fileset => AssetKind::Fileset,
                    CatalogType::Messaging => AssetKind::Topic,
                    CatalogType::Model => AssetKind::Model,
                    CatalogType::Relational | CatalogType::Unspecified => AssetKind::Table,
                };
            }
            let own_name = schema.path.pop().unwrap_or_default();
            (schema.asset(kind, own_name).to_string(), kind)
        }
    };
    Ok(ObjectReference { name, kind: kind.into(), ..ObjectReference::default() })
}

/// What people wrote of a column goes beside it.
fn with_columns(mut asset: Asset, window: Window) -> Value {
    let columns = std::mem::take(&mut asset.columns);
    let (descriptions, tags) = match &mut asset.index {
        Some(index) => {
            (std::mem::take(&mut index.column_descriptions), std::mem::take(&mut index.column_tags))
        }
        None => Default::default(),
    };
    let head = if window.start == 0 { compact(&asset) } else { json!({"name": asset.full_name}) };
    if columns.is_empty() {
        return head;
    }
    let (part, next_page_token) = window.of(&columns);
    let shown = part.iter().map(|column| {
        let mut shown = compact(column);
        shown["nullable"] = json!(column.nullable);
        if let Some(description) = descriptions.get(&column.name) {
            shown["description"] = json!(clipped(description, LONGEST_TEXT));
        }
        if let Some(tags) = tags.get(&column.name) {
            shown["tags"] = json!(tags.names);
        }
        shown
    });
    let head = joined(head, json!({"column_count": columns.len()}));
    joined(head, page("columns", shown.collect(), &next_page_token))
}

impl Tool for Describe {
    const NAME: &'static str = "describe";
    const EFFECT: Effect = Effect::Reads;

    async fn run(self, face: Face) -> Outcome {
        let window = Window::new(&self.page_token, self.limit, 100)?;
        let object = match resolve(&face, &self.name, &self.kind).await {
            Err(error) if error.code == Code::NotFound => presumed(&face, &self.name, &self.kind).await?,
            found => found?,
        };
        let (kind, state, name) = (object.kind(), object.state(), object.name.clone());
        if matches!(kind, AssetKind::Bucket | AssetKind::Job) {
            return Ok(joined(compact(&object), json!({"hint": "`lineage` shows what it is connected to."})));
        }
        if state == IndexState::Removed && !self.live {
            return Ok(joined(compact(&object), json!({"hint": "`history` shows when it was removed."})));
        }
        let view = if state == IndexState::Active && !self.live { View::Indexed } else { View::Live };
        let view = i32::from(view);
        Ok(match kind {
            AssetKind::Catalog => {
                let catalog = call!(face.get_catalog(GetCatalogRequest { name }))?;
                joined(json!({"kind": "catalog"}), compact(&catalog))
            }
            AssetKind::Unspecified => {
                let schema = call!(face.get_schema(GetSchemaRequest { name, view }))?;
                joined(json!({"kind": "schema"}), compact(&schema))
            }
            _ => {
                with_columns(call!(face.get_asset(GetAssetRequest { name, view, as_of_time: None }))?, window)
            }
        })
    }
}
