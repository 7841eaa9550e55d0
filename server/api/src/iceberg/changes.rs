//! Creating, committing to, renaming and dropping tables and views. Each is audited as the RPC with the
//! same effect.

use axum::extract::Request;
use http::Uri;
use serde::Deserialize;
use serde_json::Value;
use tarn_core::{
    Result,
    iceberg::{Commit, Creation, Object},
};
use tarn_proto::{
    AlterAssetRequest, Asset, AssetKind, CreateAssetRequest, DeleteAssetRequest, names::AssetName,
};

use super::{
    refusal::{NO_NAMESPACE, Reply, missing, no_asset, unsupported},
    target::{Target, loaded, no_content, read_body},
};
use crate::face::{call, invalid, query};

#[derive(Deserialize)]
struct Identifier {
    namespace: Vec<String>,
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct NewAsset {
    name: String,
    stage_create: Option<bool>,
    #[serde(flatten)]
    definition: Object,
}

#[derive(Deserialize)]
struct SentCommit {
    /// Read only in a transaction. Elsewhere the path names the table.
    identifier: Option<Identifier>,
    requirements: Option<Vec<Value>>,
    updates: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Transaction {
    table_changes: Vec<SentCommit>,
}

#[derive(Deserialize)]
struct Rename {
    source: Identifier,
    destination: Identifier,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Dropping {
    /// Text, since PyIceberg sends `False`.
    purge_requested: String,
}

impl Identifier {
    fn within(self, target: &Target) -> Result<AssetName> {
        target.asset_at(self.namespace, &self.name)
    }
}

impl SentCommit {
    fn split(self) -> (Option<Identifier>, Commit) {
        (
            self.identifier,
            Commit { requirements: self.requirements.unwrap_or_default(), updates: self.updates },
        )
    }
}

fn altering(name: String) -> AlterAssetRequest {
    AlterAssetRequest { name, changes: Vec::new() }
}

async fn make(target: &Target, name: AssetName, creation: Creation) -> Reply {
    let request = CreateAssetRequest {
        parent: name.schema.to_string(),
        asset: Some(Asset::new(name.kind, &name.name)),
    };
    let made = target
        .face
        .call(request, |core, caller, _| async move { core.create_iceberg(caller, name, creation).await })
        .await;
    loaded(made.map_err(missing(NO_NAMESPACE))?)
}

pub async fn create(target: Target, sent: Request) -> Reply {
    target.check_takes_commits()?;
    let schema = target.schema()?;
    let NewAsset { name, stage_create, definition } = read_body(sent).await?;
    let name = target.asset_at(schema.path, &name)?;
    let is_staged = name.kind == AssetKind::Table && stage_create == Some(true);
    let creation = if is_staged { Creation::Staged(definition) } else { Creation::Direct(definition) };
    make(&target, name, creation).await
}

pub async fn commit(target: Target, sent: Request) -> Reply {
    target.check_takes_commits()?;
    let name = target.asset()?;
    let (_, commit) = read_body::<SentCommit>(sent).await?.split();
    if name.kind == AssetKind::Table && commit.creates() {
        return make(&target, name, Creation::Committed(commit)).await;
    }
    let request = altering(name.to_string());
    let committed = target
        .face
        .call(request, |core, caller, _| async move { core.commit_iceberg(caller, name, commit).await })
        .await;
    loaded(committed.map_err(missing(no_asset(target.kind())))?)
}

pub async fn commit_together(target: Target, sent: Request) -> Reply {
    target.check_takes_commits()?;
    let Transaction { table_changes } = read_body(sent).await?;
    let mut commits = Vec::new();
    for (identifier, commit) in table_changes.into_iter().map(SentCommit::split) {
        let identifier =
            identifier.ok_or_else(|| invalid("each of `table-changes` needs an `identifier`"))?;
        commits.push((identifier.within(&target)?, commit));
    }
    let (request, catalog) = (altering(target.catalog.to_string()), target.catalog.clone());
    let committed = target
        .face
        .call(
            request,
            |core, caller, _| async move { core.commit_iceberg_tables(caller, catalog, commits).await },
        )
        .await;
    committed.map_err(missing(no_asset(AssetKind::Table)))?;
    no_content()
}

pub async fn rename(target: Target, sent: Request) -> Reply {
    target.check_takes_commits()?;
    let Rename { source, destination } = read_body(sent).await?;
    let (from, to) = (source.within(&target)?, destination.within(&target)?);
    let request = altering(from.to_string());
    let renamed = target
        .face
        .call(request, |core, caller, _| async move { core.rename_iceberg(caller, from, to).await })
        .await;
    renamed.map_err(missing(no_asset(target.kind())))?;
    no_content()
}

pub async fn remove(target: Target, uri: Uri) -> Reply {
    target.check_takes_commits()?;
    let Dropping { purge_requested } = query(&uri)?;
    if !matches!(purge_requested.to_ascii_lowercase().as_str(), "" | "false") {
        // The source would delete, with its own credentials, whatever files the table's owner has pointed it at.
        return Err(unsupported(
            "Tarn never asks a source to purge a table's files; drop it without a purge",
        )
        .into());
    }
    let (face, name) = (&target.face, target.asset()?.to_string());
    call!(face.delete_asset(DeleteAssetRequest { name, force: false }))
        .map_err(missing(no_asset(target.kind())))?;
    no_content()
}
