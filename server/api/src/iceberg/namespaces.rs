//! Namespaces, which are a catalog's schemas.

use std::collections::BTreeSet;

use axum::extract::Request;
use http::{StatusCode, Uri};
use prost_types::FieldMask;
use serde::Deserialize;
use serde_json::json;
use tarn_core::Result;
use tarn_proto::{
    CreateSchemaRequest, DeleteSchemaRequest, GetSchemaRequest, ListSchemasRequest, Properties, Schema,
    UpdateSchemaRequest, names::SchemaName,
};

use super::{
    refusal::{NO_NAMESPACE, Refusal, Reply, missing, unsupported},
    target::{Target, decode, levels, no_content, read_body, reply},
};
use crate::face::{Face, PAGE_SIZE, all_pages, call, invalid, query};

const COMMENT: &str = "comment";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    parent: String,
}

#[derive(Deserialize)]
struct NewNamespace {
    namespace: Vec<String>,
    properties: Option<Properties>,
}

#[derive(Deserialize)]
struct PropertyChanges {
    updates: Option<Properties>,
    removals: Option<BTreeSet<String>>,
}

async fn get(face: &Face, name: &SchemaName) -> Result<Schema, Refusal> {
    let request = GetSchemaRequest { name: name.to_string(), ..GetSchemaRequest::default() };
    call!(face.get_schema(request)).map_err(missing(NO_NAMESPACE))
}

fn shown(schema: Schema) -> Reply {
    let mut properties = schema.properties;
    for (key, value) in
        [(COMMENT, schema.comment), ("owner", schema.owner), ("location", schema.storage_location)]
    {
        if !value.is_empty() {
            properties.insert(key.into(), value);
        }
    }
    reply(json!({"namespace": schema.path, "properties": properties}))
}

async fn page_of_paths(target: &Target, page_token: String) -> Result<(Vec<Vec<String>>, String)> {
    let (face, parent) = (&target.face, target.catalog.to_string());
    let request = ListSchemasRequest { parent, page_size: PAGE_SIZE, page_token, ..Default::default() };
    let page = call!(face.list_schemas(request))?;
    Ok((page.schemas.into_iter().map(|schema| schema.path).collect(), page.next_page_token))
}

/// PyIceberg escapes `parent` twice, which shows in that only its second reading names anything.
fn parent_meant(parent: &str, paths: &[Vec<String>]) -> Vec<String> {
    if parent.is_empty() {
        return Vec::new();
    }
    let is_known = |parent: &[String]| paths.iter().any(|path| path.starts_with(parent));
    let as_sent = levels(parent);
    match decode(parent).map(|again| levels(&again)) {
        Ok(again) if !is_known(&as_sent) && is_known(&again) => again,
        _ => as_sent,
    }
}

/// One level, in one page.
pub async fn list(target: Target, uri: Uri) -> Reply {
    let Listing { parent } = query(&uri)?;
    let paths = all_pages(|page_token| page_of_paths(&target, page_token)).await?;
    let parent = parent_meant(&parent, &paths);
    let children: BTreeSet<&[String]> = paths
        .iter()
        .filter(|path| path.starts_with(&parent))
        .filter_map(|path| path.get(..=parent.len()))
        .collect();
    if children.is_empty() && !parent.is_empty() {
        let name = target.schema_at(parent.clone()).map_err(missing(NO_NAMESPACE))?;
        get(&target.face, &name).await?;
    }
    reply(json!({"namespaces": children}))
}

pub async fn load(target: Target) -> Reply {
    let name = target.schema()?;
    shown(get(&target.face, &name).await?)
}

pub async fn exists(target: Target) -> Reply {
    let name = target.schema()?;
    get(&target.face, &name).await?;
    no_content()
}

pub async fn create(target: Target, sent: Request) -> Reply {
    target.check_takes_commits()?;
    let NewNamespace { namespace, properties } = read_body(sent).await?;
    let schema = Schema { path: namespace, properties: properties.unwrap_or_default(), ..Schema::default() };
    let (face, parent) = (&target.face, target.catalog.to_string());
    let request = CreateSchemaRequest { parent, schema: Some(schema) };
    shown(call!(face.create_schema(request)).map_err(missing(NO_NAMESPACE))?)
}

pub async fn update(target: Target, sent: Request) -> Reply {
    target.check_takes_commits()?;
    let (face, name) = (&target.face, target.schema()?);
    let PropertyChanges { updates, removals } = read_body(sent).await?;
    let (updates, removals) = (updates.unwrap_or_default(), removals.unwrap_or_default());
    if let Some(key) = removals.iter().find(|key| updates.contains_key(*key)) {
        let refusal = Refusal::from(invalid(format!("`{key}` is in both `updates` and `removals`")));
        return Err(refusal.with_status(StatusCode::UNPROCESSABLE_ENTITY, "UnprocessableEntityException"));
    }
    let before = get(face, &name).await?;
    if removals.contains(COMMENT) && !before.comment.is_empty() {
        return Err(unsupported("Tarn cannot remove a namespace's comment; set it to an empty text").into());
    }

    let updated: Vec<String> = updates.keys().cloned().collect();
    let paths = updated.iter().chain(&removals).map(|key| format!("properties.{key}")).collect();
    let schema = Schema { name: name.to_string(), properties: updates, ..Schema::default() };
    let request = UpdateSchemaRequest { schema: Some(schema), update_mask: Some(FieldMask { paths }) };
    call!(face.update_schema(request)).map_err(missing(NO_NAMESPACE))?;
    let (removed, absent): (Vec<String>, Vec<String>) =
        removals.into_iter().partition(|key| before.properties.contains_key(key));
    reply(json!({"updated": updated, "removed": removed, "missing": absent}))
}

pub async fn remove(target: Target) -> Reply {
    target.check_takes_commits()?;
    let (face, name) = (&target.face, target.schema()?.to_string());
    call!(face.delete_schema(DeleteSchemaRequest { name, cascade: false })).map_err(missing(NO_NAMESPACE))?;
    no_content()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parent_is_unescaped_again_only_if_that_finds_it() {
        let paths = [levels("a b\u{1f}c"), levels("x%20y"), levels("x y")];
        assert_eq!(parent_meant("a%20b", &paths), ["a b"]);
        assert_eq!(parent_meant("a b\u{1f}c", &paths), ["a b", "c"]);
        assert_eq!(parent_meant("x%20y", &paths), ["x%20y"]);
        assert!(parent_meant("", &paths).is_empty());
    }
}
