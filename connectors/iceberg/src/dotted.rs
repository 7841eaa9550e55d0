//! Levels that hold a dot. Some servers store levels joined by dots, and take the one level `a.b` for `b`
//! inside `a`. Grants go by levels, so that spelling would pass by those on both namespaces.

use std::sync::atomic::Ordering;

use tarn_connector::{Error, Result};
use tarn_proto::{Schema, names};

use crate::{api::Api, namespaces};

/// A namespace with a dot in a level exists only if the server lists it so.
pub async fn check_listed(api: &Api, path: &[String]) -> Result<()> {
    if is_as_spelled(api, path).await? {
        return Ok(());
    }
    Err(Error::not_found(format!("schema {} does not exist", names::full_name(path))))
}

/// Only a namespace that is there shows what the server does with a dot, so one that it split is dropped again.
pub async fn create(api: &Api, path: &[String], schema: &Schema) -> Result<Schema> {
    let Some((level, parent)) = path.split_last() else { return namespaces::create(api, path, schema).await };
    api.routes.levels(path)?;
    check_listed(api, parent).await?;
    let Some((first, _)) = level.split_once('.').filter(|_| !api.keeps_dots.load(Ordering::Relaxed)) else {
        return namespaces::create(api, path, schema).await;
    };
    let siblings = namespaces::below(api, parent).await?;
    let beside: Vec<&str> = siblings.iter().map(|sibling| sibling[parent.len()].as_str()).collect();
    if beside.contains(&first) && !beside.iter().any(|name| name.contains('.')) {
        return Err(Error::invalid(format!(
            "{level:?} cannot be one level of a namespace: the server could put it inside {first:?}"
        )));
    }
    let created = namespaces::create(api, path, schema).await?;
    if is_as_spelled(api, path).await? {
        return Ok(created);
    }
    api.delete(&api.routes.namespace(path)?, "drop namespaces").await?;
    Err(Error::invalid(format!("{level:?} cannot be one level of a namespace: the server splits it at dots")))
}

async fn is_as_spelled(api: &Api, path: &[String]) -> Result<bool> {
    let Some(depth) = path.iter().rposition(|level| level.contains('.')) else { return Ok(true) };
    if api.keeps_dots.load(Ordering::Relaxed) {
        return Ok(true);
    }
    api.routes.levels(path)?;
    let siblings = namespaces::below(api, &path[..depth]).await?;
    let is_listed = siblings.iter().any(|sibling| sibling.starts_with(&path[..=depth]));
    api.keeps_dots.fetch_or(is_listed, Ordering::Relaxed);
    Ok(is_listed)
}
