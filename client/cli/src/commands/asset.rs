//! `tarn asset`.

use clap::{Args, Subcommand};
use prost_types::Timestamp;
use tarn_client::{Client, Code};
use tarn_proto::{
    AlterAssetRequest, Asset, AssetKind, CatalogType, CreateAssetRequest, DeleteAssetRequest,
    GetAssetRequest, GetCatalogRequest, GetProviderRequest, View,
    names::{self, AssetName, CatalogName},
};

use super::{
    args::{Freshness, asset_kind, managed_name},
    asset_edits::{Alterations, Definition},
    declare,
    history::parse_time,
};
use crate::{Failure, Format, failure::Result};

#[derive(Subcommand)]
pub enum Verb {
    /// List what a schema holds
    List {
        /// CATALOG.SCHEMA
        schema: String,
        /// Only this kind
        #[arg(long, value_parser = asset_kind())]
        kind: Option<AssetKind>,
        #[command(flatten)]
        freshness: Freshness,
    },
    /// Show an asset with its columns
    Get {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        freshness: Freshness,
        /// Show it as the index had it at this time
        #[arg(long, value_name = "TIME", value_parser = parse_time)]
        as_of: Option<Timestamp>,
    },
    /// Put an asset in the index by hand. The source is not contacted
    Declare(declare::Declare),
    /// Withdraw such a declaration
    Undeclare(declare::Undeclare),
    /// Create an asset in the source
    Create {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        definition: Box<Definition>,
    },
    /// Change an asset in the source
    Alter {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        alterations: Box<Alterations>,
    },
    /// Drop an asset in the source
    Delete {
        #[command(flatten)]
        target: Target,
        /// Drop a managed table even though flows read it
        #[arg(long)]
        force: bool,
    },
    /// List a table's partitions
    Partitions {
        /// CATALOG.SCHEMA.TABLE
        table: String,
    },
    /// List one folder of a fileset
    Files {
        /// CATALOG.SCHEMA.FILESET
        fileset: String,
        /// A folder inside the fileset
        folder: Option<String>,
    },
}

#[derive(Args)]
pub struct Target {
    /// CATALOG.SCHEMA.NAME, with backticks around a part that holds a dot. A bare NAME is in
    /// General.default, and flow:NAME or artifact:NAME chooses the kind
    name: String,
    /// Without it, the kinds that the catalog can hold are tried; `create` takes the first
    #[arg(long, value_parser = asset_kind())]
    kind: Option<AssetKind>,
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.assets();
    match verb {
        Verb::List { schema, kind, freshness } => {
            let schema = client.schema_name(&schema)?.to_string();
            format.list(client.list_assets(&schema, kind.unwrap_or_default(), freshness.view())).await
        }
        Verb::Get { target, freshness, as_of } => {
            let name = target.parse(client)?;
            let kinds = target.kinds_to_try(client, &name).await?;
            let found = find(client, name, kinds, freshness.view(), as_of, 1).await?;
            found.iter().try_for_each(|asset| format.one(asset))
        }
        Verb::Declare(given) => declare::declare(given, client, format).await,
        Verb::Undeclare(given) => declare::undeclare(given, client, format).await,
        Verb::Create { target, definition } => {
            let name = client.asset_name(target.kind.unwrap_or_default(), &target.name)?;
            let mut asset = definition.into_new_asset(target.kind, &name)?;
            if asset.kind() == AssetKind::Unspecified {
                let kinds = kinds_held(client, &name.schema.catalog).await?;
                asset.set_kind(kinds.first().copied().unwrap_or(AssetKind::Table));
            }
            asset.short_name = name.name;
            let request = CreateAssetRequest { parent: name.schema.to_string(), asset: Some(asset) };
            let created = service.create_asset(request).await?.into_inner();
            format.one(&created)
        }
        Verb::Alter { target, alterations } => {
            let changes = alterations.into_changes()?;
            let name = target.resolve(client).await?.to_string();
            let altered = service.alter_asset(AlterAssetRequest { name, changes }).await?.into_inner();
            format.one(&altered)
        }
        Verb::Delete { target, force } => {
            let name = target.resolve(client).await?;
            service.delete_asset(DeleteAssetRequest { name: name.to_string(), force }).await?;
            format.deleted(name.kind.word(), &name.full_name())
        }
        Verb::Partitions { table } => {
            let table = client.asset_name(AssetKind::Table, &table)?.to_string();
            format.list(client.list_partitions(&table)).await
        }
        Verb::Files { fileset, folder } => {
            let fileset = client.asset_name(AssetKind::Fileset, &fileset)?.to_string();
            format.list(client.list_files(&fileset, &folder.unwrap_or_default())).await
        }
    }
}

impl Target {
    fn parse(&self, client: &Client) -> Result<AssetName> {
        let kind = self.kind.unwrap_or_default();
        let may_be_managed = self.kind.is_none_or(|kind| AssetKind::MANAGED.contains(&kind));
        if may_be_managed {
            managed_name(client, &self.name, kind)
        } else {
            Ok(client.asset_name(kind, &self.name)?)
        }
    }

    /// The asset to change. A table and a function may share a name, and then the caller must choose.
    async fn resolve(&self, client: &Client) -> Result<AssetName> {
        let name = self.parse(client)?;
        if name.kind != AssetKind::Unspecified {
            return Ok(name);
        }
        let kinds = self.kinds_to_try(client, &name).await?;
        // A get can fail where the change would not. Only a table has to be told from a view.
        if let [kind] = kinds[..]
            && kind != AssetKind::Table
        {
            return Ok(AssetName { kind, ..name });
        }
        let found = find(client, name.clone(), kinds, View::Live, None, usize::MAX).await?;
        if let [asset] = found.as_slice() {
            return Ok(AssetName { kind: asset.kind(), ..name });
        }
        let kinds: Vec<&str> = found.iter().map(|asset| asset.kind().word()).collect();
        Err(Failure::Usage(format!("{} names a {}: choose with --kind", self.name, kinds.join(" and a "))))
    }

    /// Someone who left out a catalog by mistake must not hear only about one that they never named.
    async fn kinds_to_try(&self, client: &Client, name: &AssetName) -> Result<Vec<AssetKind>> {
        if name.kind != AssetKind::Unspecified {
            return Ok(vec![name.kind]);
        }
        let catalog = &name.schema.catalog;
        let kinds = kinds_held(client, catalog).await;
        if kinds.is_err() && catalog.catalog == names::GENERAL {
            client.asset_name(AssetKind::Unspecified, &self.name)?;
        }
        kinds
    }
}

/// At least one and at most `enough` assets of this name.
async fn find(
    client: &Client,
    mut name: AssetName,
    kinds: Vec<AssetKind>,
    view: View,
    as_of_time: Option<Timestamp>,
    enough: usize,
) -> Result<Vec<Asset>> {
    // Its kinds take different privileges, and its table goes before a flow or artifact of that name.
    let is_managed = kinds.contains(&AssetKind::Flow);
    let is_miss = |code: Code| {
        matches!(code, Code::NotFound | Code::Unimplemented) || (is_managed && code == Code::PermissionDenied)
    };
    let (mut found, mut first_miss) = (Vec::new(), None);
    for kind in kinds {
        name.kind = kind;
        match client
            .assets()
            .get_asset(GetAssetRequest { name: name.to_string(), view: view.into(), as_of_time })
            .await
        {
            Ok(reply) => found.push(reply.into_inner()),
            Err(status) if is_miss(status.code()) => first_miss = first_miss.or(Some(status)),
            Err(status) => return Err(status.into()),
        }
        if found.len() == enough || (is_managed && kind == AssetKind::Table && !found.is_empty()) {
            break;
        }
    }
    match first_miss {
        Some(status) if found.is_empty() => Err(status.into()),
        _ => Ok(found),
    }
}

/// Never empty. Views are left out, since a table's name finds them too.
async fn kinds_held(client: &Client, catalog: &CatalogName) -> Result<Vec<AssetKind>> {
    let catalog =
        client.catalogs().get_catalog(GetCatalogRequest { name: catalog.to_string() }).await?.into_inner();
    let mut kinds = Vec::new();
    if !catalog.provider.is_empty() {
        let request = GetProviderRequest { name: client.provider_name(&catalog.provider) };
        let provider = client.providers().get_provider(request).await?.into_inner();
        kinds.extend(provider.assets.iter().map(|held| held.kind().family()));
        kinds.sort();
        kinds.dedup();
    }
    if kinds.is_empty() {
        kinds.push(match catalog.r#type() {
            CatalogType::Fileset => AssetKind::Fileset,
            CatalogType::Messaging => AssetKind::Topic,
            CatalogType::Model => AssetKind::Model,
            CatalogType::Relational | CatalogType::Unspecified => AssetKind::Table,
        });
    }
    Ok(kinds)
}
