//! Passing an engine's requests on. Only known keys are sent, and every name is the one that Tarn has
//! decided on, so that no body can aim the connection's credentials at another table.

use serde_json::{Value, json};
use tarn_connector::{
    AssetRef, Error, Result,
    iceberg::{Commit, Creation, Metadata, Object},
};
use tarn_proto::{Asset, AssetKind};

use crate::{
    api::Api,
    assets::{self, Found},
    wire::{self, Loaded},
};

const CREATION_KEYS: [&str; 6] =
    ["location", "schema", "partition-spec", "write-order", "view-version", "properties"];

fn metadata(loaded: Loaded<Object>) -> Metadata {
    Metadata { location: loaded.metadata_location, document: loaded.metadata }
}

fn commit_body(at: &AssetRef, commit: &Commit) -> Value {
    json!({"identifier": wire::identifier(at), "requirements": commit.requirements, "updates": commit.updates})
}

fn creation_body(at: &AssetRef, request: &Object, is_staged: bool) -> Value {
    let mut body = request.clone();
    body.retain(|key, _| CREATION_KEYS.contains(&key.as_str()));
    body.insert("name".into(), at.name.as_str().into());
    if at.kind == AssetKind::Table {
        body.insert("stage-create".into(), is_staged.into());
    }
    body.into()
}

pub async fn load(api: &Api, at: &AssetRef) -> Result<Metadata> {
    // Engines ask whether a name is a view before they load it as a table.
    if at.kind == AssetKind::View && !api.routes.has_views {
        return Err(Error::not_found("the server has no views"));
    }
    let url = api.routes.asset(at)?;
    api.get(&url).await.map(metadata)
}

pub async fn create(api: &Api, at: &AssetRef, creation: &Creation) -> Result<(Asset, Metadata)> {
    let (collection, own_url) = (api.routes.assets(at.kind, &at.schema.path)?, api.routes.asset(at)?);
    let (url, body) = match creation {
        Creation::Direct(request) => (collection, creation_body(at, request, false)),
        Creation::Staged(request) => (collection, creation_body(at, request, true)),
        Creation::Committed(commit) => (own_url, commit_body(at, commit)),
    };
    assets::check_free(api, at).await?;
    let reply = api.post(&url, &body, &format!("create {}s", at.kind.word())).await?;
    Ok((Found::in_reply(at.kind, &reply)?.into_asset(&at.name), metadata(reply.json()?)))
}

pub async fn commit(api: &Api, at: &AssetRef, commit: &Commit) -> Result<Metadata> {
    let (url, body) = (api.routes.asset(at)?, commit_body(at, commit));
    api.post(&url, &body, &format!("change {}s", at.kind.word())).await?.json().map(metadata)
}

pub async fn commit_together(api: &Api, commits: &[(AssetRef, Commit)]) -> Result<()> {
    let changes: Value = commits.iter().map(|(at, commit)| commit_body(at, commit)).collect();
    let (url, body) = (api.routes.transaction(), json!({"table-changes": changes}));
    api.post(&url, &body, "commit to several tables at once").await.map(drop)
}
