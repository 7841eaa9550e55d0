//! `tarn asset declare` and `tarn asset undeclare`.

use clap::Args;
use tarn_client::Client;
use tarn_proto::{AssetKind, DeclareAssetRequest, UndeclareAssetRequest};

use super::{args::asset_kind, asset_edits::Definition};
use crate::{Format, failure::Result};

#[derive(Args)]
pub struct Declare {
    /// CATALOG.SCHEMA.NAME, in a registered catalog
    name: String,
    /// A table, unless this or another flag says otherwise
    #[arg(long, value_parser = asset_kind())]
    kind: Option<AssetKind>,
    #[command(flatten)]
    definition: Box<Definition>,
}

#[derive(Args)]
pub struct Undeclare {
    /// CATALOG.SCHEMA.NAME, or a job's NAMESPACE/NAME
    name: String,
    /// Needed where assets of several kinds have the name
    #[arg(long, value_parser = asset_kind())]
    kind: Option<AssetKind>,
}

pub async fn declare(arguments: Declare, client: &Client, format: Format) -> Result {
    let mut asset = arguments.definition.into_asset(arguments.kind)?;
    if asset.kind() == AssetKind::Unspecified {
        asset.set_kind(AssetKind::Table);
    }
    let name = client.asset_name(asset.kind(), &arguments.name)?;
    asset.short_name = name.name;
    let request = DeclareAssetRequest { parent: name.schema.to_string(), asset: Some(asset) };
    let declared = client.annotations().declare_asset(request).await?.into_inner();
    format.one(&declared)
}

pub async fn undeclare(arguments: Undeclare, client: &Client, format: Format) -> Result {
    let object = client.resolve(&arguments.name, arguments.kind.unwrap_or_default()).await?;
    let noun = if object.kind() == AssetKind::Job { "job" } else { "the declaration of" };
    client.annotations().undeclare_asset(UndeclareAssetRequest { name: object.name }).await?;
    format.deleted(noun, &object.full_name)
}
