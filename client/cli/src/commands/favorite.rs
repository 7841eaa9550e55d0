//! `tarn favorite`.

use clap::Subcommand;
use futures::StreamExt;
use tarn_client::Client;
use tarn_proto::{AddFavoriteRequest, AssetKind, Favorite, RemoveFavoriteRequest};

use super::{
    args::{Limit, asset_kind, managed_name},
    securable::resource_name,
};
use crate::{
    Format,
    failure::Result,
    output::{Show, text::time},
};

#[derive(Subcommand)]
pub enum Verb {
    /// List your favorites, newest first
    List {
        /// Only assets of this kind. Repeatable
        #[arg(long, value_parser = asset_kind())]
        kind: Vec<AssetKind>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Make an asset or a schema one of your favorites
    Add {
        /// A dotted name, or KIND:NAME such as flow:daily
        name: String,
    },
    /// Take an asset or a schema out of your favorites
    Remove {
        /// A dotted name, or KIND:NAME such as flow:daily
        name: String,
    },
}

/// A catalog is no favorite, so a name alone that finds nothing is taken for a table's.
async fn object_name(client: &Client, text: &str) -> Result<String> {
    let name = resource_name(client, text).await?;
    if name == client.catalog_name(text) {
        return Ok(managed_name(client, text, AssetKind::Table)?.to_string());
    }
    Ok(name)
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    match verb {
        Verb::List { kind, limit } => {
            format.list(client.list_favorites(&kind).take(limit.count()).boxed()).await
        }
        Verb::Add { name } => {
            let request = AddFavoriteRequest { object: object_name(client, &name).await? };
            format.one(client.favorites().add_favorite(request).await?.get_ref())
        }
        Verb::Remove { name } => {
            let request = RemoveFavoriteRequest { object: object_name(client, &name).await? };
            client.favorites().remove_favorite(request).await?;
            format.deleted("favorite", &name)
        }
    }
}

impl Show for Favorite {
    const HEADER: &'static [&'static str] = &["NAME", "KIND", "ADDED"];

    fn row(&self) -> Vec<String> {
        let object = self.object.clone().unwrap_or_default();
        let kind = match object.kind() {
            AssetKind::Unspecified => "schema",
            kind => kind.word(),
        };
        vec![object.full_name, kind.to_owned(), time(self.create_time)]
    }
}
