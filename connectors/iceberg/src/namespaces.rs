//! Getting, creating, changing and dropping namespaces.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use serde_json::json;
use tarn_connector::{AssetRef, Error, ErrorKind, PropertyChanges, Result, SchemaRef};
use tarn_proto::{AssetKind, Schema, names};

use crate::{
    COMMENT, LOCATION,
    api::{Api, FAN_OUT, if_found},
    assets, listing, read, walk, write,
};

pub async fn get(api: &Api, path: &[String]) -> Result<Schema> {
    let url = api.routes.namespace(path)?;
    Ok(read::namespace(path, api.get(&url).await?))
}

/// For where a server would not notice a missing namespace. The right to use a namespace does not
/// include the right to read its properties, so a denial passes.
pub async fn check_exists(api: &Api, path: &[String]) -> Result<()> {
    match get(api, path).await {
        Err(error) if error.kind != ErrorKind::Denied => Err(error),
        _ => Ok(()),
    }
}

pub async fn create(api: &Api, path: &[String], schema: &Schema) -> Result<Schema> {
    // A server would accept, in a body, a name that no URL can then reach.
    api.routes.levels(path)?;
    let own = [(COMMENT, schema.comment.as_str()), (LOCATION, schema.storage_location.as_str())];
    let body = json!({"namespace": path, "properties": write::properties(&schema.properties, &own)});
    let reply = api.post(&api.routes.namespaces(), &body, "create namespaces").await?;
    Ok(read::namespace(path, reply.json()?))
}

pub async fn update(api: &Api, path: &[String], changes: &PropertyChanges) -> Result<Schema> {
    // The protocol refuses a key that is both set and removed.
    let removals: BTreeSet<&String> =
        changes.remove.iter().filter(|key| !changes.set.contains_key(*key)).collect();
    let body = json!({"updates": changes.set, "removals": removals});
    let url = format!("{}/properties", api.routes.namespace(path)?);
    api.post(&url, &body, "change a namespace's properties").await?;
    get(api, path).await
}

/// The protocol has no cascade, and servers drop a namespace that still has children, so both are
/// seen to here.
pub async fn remove(api: &Api, schema: &SchemaRef, cascade: bool) -> Result<()> {
    check_exists(api, &schema.path).await?;
    if !cascade {
        check_empty(api, schema).await?;
        return api.delete(&api.routes.namespace(&schema.path)?, "drop namespaces").await;
    }
    // In reverse order, children come before their parents.
    for path in subtree(api, &schema.path).await?.into_iter().rev() {
        let namespace = schema.catalog.schema(path);
        // A namespace that was only implied by its contents goes with the last of them.
        if_found(remove_with_assets(api, &namespace).await)?;
    }
    Ok(())
}

async fn check_empty(api: &Api, schema: &SchemaRef) -> Result<()> {
    let contents = contents(api, schema).await?;
    let children = below(api, &schema.path).await?;
    let held = match (contents.first(), children.first()) {
        (Some(asset), _) => format!("{} {}", asset.kind.word(), asset.name),
        (None, Some(path)) => format!("schema {}", names::full_name(path)),
        (None, None) => return Ok(()),
    };
    let name = names::full_name(&schema.path);
    Err(Error::new(ErrorKind::NotEmpty, format!("schema {name} is not empty: it holds {held}")))
}

async fn remove_with_assets(api: &Api, schema: &SchemaRef) -> Result<()> {
    let held = contents(api, schema).await?;
    for batch in held.chunks(FAN_OUT) {
        let removals: Vec<_> = batch.iter().map(|asset| remove_if_there(api, asset)).collect();
        try_join_all(removals).await?;
    }
    api.delete(&api.routes.namespace(&schema.path)?, "drop namespaces").await
}

async fn remove_if_there(api: &Api, asset: &AssetRef) -> Result<()> {
    if_found(assets::remove(api, asset).await).map(drop)
}

/// Read whole before anything is dropped, since a drop shifts the pages of a server that counts offsets.
async fn contents(api: &Api, schema: &SchemaRef) -> Result<Vec<AssetRef>> {
    let mut held = Vec::new();
    for kind in [AssetKind::View, AssetKind::Table] {
        let mut next = Some(String::new());
        while let Some(token) = next {
            let page = listing::assets(api, kind, &schema.path, &token).await?;
            held.extend(page.items.into_iter().map(|name| schema.asset(kind, name)));
            next = page.next;
        }
    }
    Ok(held)
}

/// What the server lists under `parent`, less whatever is not really under it.
pub async fn below(api: &Api, parent: &[String]) -> Result<Vec<Vec<String>>> {
    let mut paths = Vec::new();
    let mut next = Some(String::new());
    while let Some(token) = next {
        let page = match listing::namespaces(api, parent, &token).await {
            Err(error) if token.is_empty() && walk::refuses_nesting(&error) => break,
            other => other?,
        };
        paths.extend(page.items.into_iter().filter(|path| walk::is_below(path, parent)));
        next = page.next;
    }
    Ok(paths)
}

async fn subtree(api: &Api, top: &[String]) -> Result<BTreeSet<Vec<String>>> {
    let mut found = BTreeSet::new();
    let mut pending = vec![top.to_vec()];
    while let Some(path) = pending.pop() {
        if found.insert(path.clone()) {
            let children = if_found(below(api, &path).await)?;
            pending.extend(children.unwrap_or_default());
        }
    }
    Ok(found)
}
