//! Listing, getting, creating, changing and dropping tables and views.

use serde_json::json;
use tarn_connector::{AssetRef, Error, ErrorKind, Page, PageRequest, Result, SchemaRef};
use tarn_http::Reply;
use tarn_proto::{Alteration, Asset, AssetKind};

use crate::{
    api::{Api, if_found},
    evolve,
    listing::{self, Cursor},
    namespaces, read, wire, write,
};

pub enum Found {
    Table(Box<wire::Loaded<wire::Table>>),
    View(Box<wire::Loaded<wire::View>>),
}

impl Found {
    pub fn in_reply(kind: AssetKind, reply: &Reply) -> Result<Self> {
        if kind == AssetKind::View { reply.json().map(Self::View) } else { reply.json().map(Self::Table) }
    }

    pub fn into_asset(self, name: &str) -> Asset {
        match self {
            Self::Table(table) => read::table(name, *table),
            Self::View(view) => read::view(name, view.metadata),
        }
    }
}

pub async fn list(api: &Api, schema: &SchemaRef, kind: AssetKind, page: &PageRequest) -> Result<Page<Asset>> {
    let cursor: Cursor<String> = listing::decode_token(page)?;
    let listed = listing::assets(api, kind, &schema.path, &cursor.token).await?;
    if listed.items.is_empty() && listed.next.is_none() {
        // SeaweedFS lists a missing namespace as an empty one.
        namespaces::check_exists(api, &schema.path).await?;
    }
    let (items, rest) = cursor.cut(listed, page.size);
    let names = Page { items, next: rest.as_ref().map(listing::encode_token).transpose()? };
    Ok(names.map(|name| Asset { partial: true, columns_omitted: true, ..Asset::new(kind, name) }))
}

pub async fn get(api: &Api, at: &AssetRef) -> Result<Asset> {
    // Where there are no views, only the table's route can say that the name is free.
    let kind = if api.routes.has_views { at.kind } else { AssetKind::Table };
    let at = at.schema.asset(kind, &at.name);
    Ok(find(api, &at).await?.into_asset(&at.name))
}

async fn load(api: &Api, at: &AssetRef) -> Result<Found> {
    let url = api.routes.asset(at)?;
    if at.kind == AssetKind::View {
        api.get(&url).await.map(Found::View)
    } else {
        api.get(&url).await.map(Found::Table)
    }
}

/// Asked for a table, this also finds a view.
async fn find(api: &Api, at: &AssetRef) -> Result<Found> {
    let may_be_view = at.kind == AssetKind::Table && api.routes.has_views;
    match load(api, at).await {
        Err(error) if may_be_view && error.kind == ErrorKind::NotFound => {
            let view = at.schema.asset(AssetKind::View, &at.name);
            if_found(load(api, &view).await)?.ok_or(error)
        }
        other => other,
    }
}

/// The reference server would invent a missing namespace, and SeaweedFS reports success for a table
/// that is already there.
pub async fn check_free(api: &Api, at: &AssetRef) -> Result<()> {
    namespaces::check_exists(api, &at.schema.path).await?;
    match load(api, at).await {
        Ok(_) => {
            let message = format!("{} {} already exists", at.kind.word(), at.name);
            Err(Error::new(ErrorKind::AlreadyExists, message))
        }
        Err(error) if matches!(error.kind, ErrorKind::NotFound | ErrorKind::Denied) => Ok(()),
        Err(error) => Err(error),
    }
}

pub async fn create(api: &Api, at: &AssetRef, asset: &Asset) -> Result<Asset> {
    let url = api.routes.assets(at.kind, &at.schema.path)?;
    let body = if at.kind == AssetKind::View { write::view(at, asset)? } else { write::table(at, asset)? };
    check_free(api, at).await?;
    let reply = api.post(&url, &body, &format!("create {}s", at.kind.word())).await?;
    Ok(Found::in_reply(at.kind, &reply)?.into_asset(&at.name))
}

/// The kind is that of `to`.
pub async fn rename(api: &Api, from: &AssetRef, to: &AssetRef) -> Result<()> {
    let body = json!({"source": wire::identifier(from), "destination": wire::identifier(to)});
    let url = api.routes.rename(to.kind)?;
    api.post(&url, &body, &format!("rename {}s", to.kind.word())).await.map(drop)
}

/// A rename cannot be part of a commit. It goes first, as the step more likely to be refused, but
/// only after the other changes have been checked.
pub async fn alter(api: &Api, at: &AssetRef, changes: &[Alteration]) -> Result<Asset> {
    let found = find(api, at).await?;
    let (kind, commit) = match &found {
        Found::Table(table) => (AssetKind::Table, evolve::table_commit(&table.metadata, changes)?),
        Found::View(view) => (AssetKind::View, evolve::view_commit(&view.metadata, changes)?),
    };
    let new_name = changes.iter().rev().find_map(|change| match change {
        Alteration::Rename(name) => Some(name),
        _ => None,
    });
    let target = at.schema.asset(kind, new_name.unwrap_or(&at.name));
    let url = api.routes.asset(&target)?;
    let is_renamed = target.name != at.name;
    if is_renamed {
        rename(api, at, &target).await?;
    }
    let Some(commit) = commit else { return Ok(found.into_asset(&target.name)) };
    match api.post(&url, &commit, &format!("change {}s", kind.word())).await {
        Ok(reply) => Ok(Found::in_reply(kind, &reply)?.into_asset(&target.name)),
        Err(error) if is_renamed => {
            let message = format!("renamed to {}, but the other changes failed: {error}", target.name);
            Err(Error { message, ..error })
        }
        Err(error) => Err(error),
    }
}

/// Never asks for the data to be purged.
pub async fn remove(api: &Api, at: &AssetRef) -> Result<()> {
    let query = if at.kind == AssetKind::Table { "?purgeRequested=false" } else { "" };
    let url = format!("{}{query}", api.routes.asset(at)?);
    api.delete(&url, &format!("drop {}s", at.kind.word())).await
}
