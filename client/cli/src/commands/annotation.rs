//! `tarn annotation`.

use clap::{Args, Subcommand};
use prost_types::FieldMask;
use tarn_client::Client;
use tarn_proto::{
    Annotations, AssetKind, ConfirmRenameRequest, ExternalLink, GetAnnotationsRequest,
    UpdateAnnotationsRequest, names,
};

use super::args::{Etag, asset_kind};
use crate::{Failure, Format, failure::Result};

#[derive(Subcommand)]
pub enum Verb {
    /// Show what people wrote, beside what the source says
    Get {
        #[command(flatten)]
        target: Target,
    },
    /// Describe an asset, a schema or a column
    Set {
        #[command(flatten)]
        target: Target,
        /// The description
        text: String,
        /// Describe this column
        #[arg(long)]
        column: Option<String>,
        #[command(flatten)]
        etag: Etag,
    },
    /// Remove a description, which leaves the source's comment
    Clear {
        #[command(flatten)]
        target: Target,
        /// Remove that of this column
        #[arg(long)]
        column: Option<String>,
        /// Remove every description and link
        #[arg(long, conflicts_with = "column")]
        all: bool,
        #[command(flatten)]
        etag: Etag,
    },
    /// Add a link, or replace the one that has this title
    Link {
        #[command(flatten)]
        target: Target,
        /// What to call the link
        title: String,
        /// An http or https URL
        #[arg(value_name = "URL")]
        address: String,
        /// The name of an icon to show beside it
        #[arg(long)]
        icon: Option<String>,
    },
    /// Remove a link
    Unlink {
        #[command(flatten)]
        target: Target,
        /// The link's title
        title: String,
    },
    /// Move descriptions, links, tags and manual edges from a removed asset or dropped column to its successor
    ConfirmRename {
        #[command(flatten)]
        target: Target,
        /// The full name of the asset that took its place
        #[arg(required_unless_present = "column", conflicts_with = "column")]
        new_name: Option<String>,
        /// A dropped column of the asset, and the one that took its place
        #[arg(long, value_name = "OLD=NEW", value_parser = old_and_new)]
        column: Option<(String, String)>,
    },
}

fn old_and_new(text: &str) -> std::result::Result<(String, String), String> {
    match text.split_once('=') {
        Some((old, new)) if !old.is_empty() && !new.is_empty() => Ok((old.into(), new.into())),
        _ => Err("write it as OLD=NEW".into()),
    }
}

#[derive(Args)]
pub struct Target {
    /// The full name of an asset or schema in the index
    name: String,
    /// Needed where assets of several kinds have the name
    #[arg(long, value_parser = asset_kind())]
    kind: Option<AssetKind>,
}

impl Target {
    async fn resource_name(&self, client: &Client) -> Result<String> {
        let object = client.resolve(&self.name, self.kind.unwrap_or_default()).await?;
        Ok(format!("{}/annotations", object.name))
    }

    async fn get(&self, client: &Client) -> Result<Annotations> {
        let request = GetAnnotationsRequest { name: self.resource_name(client).await? };
        Ok(client.annotations().get_annotations(request).await?.into_inner())
    }

    async fn blank(&self, client: &Client, etag: Etag) -> Result<Annotations> {
        Ok(Annotations {
            name: self.resource_name(client).await?,
            etag: etag.text(),
            ..Annotations::default()
        })
    }
}

fn description_path(column: Option<&str>) -> String {
    match column {
        Some(column) => format!("column_descriptions.{}", names::full_name([column])),
        None => "description".to_owned(),
    }
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let (annotations, path) = match verb {
        Verb::Get { target } => return format.one(&target.get(client).await?),
        Verb::ConfirmRename { target, new_name, column } => {
            let kind = target.kind.unwrap_or_default();
            let name = client.resolve(&target.name, kind).await?.name;
            let new_name = match new_name {
                Some(new_name) => client.resolve(&new_name, kind).await?.name,
                None => String::new(),
            };
            let (column, new_column) = column.unwrap_or_default();
            let request = ConfirmRenameRequest { name, new_name, column, new_column };
            let moved = client.annotations().confirm_rename(request).await?.into_inner();
            return format.one(&moved);
        }
        Verb::Set { target, text, column, etag } => {
            let (mut given, path) = (target.blank(client, etag).await?, description_path(column.as_deref()));
            match column {
                Some(column) => given.column_descriptions.extend([(column, text)]),
                None => given.description = text,
            }
            (given, path)
        }
        Verb::Clear { target, column, all, etag } => {
            let path = if all { "*".to_owned() } else { description_path(column.as_deref()) };
            (target.blank(client, etag).await?, path)
        }
        // The etag that was read goes back, so that a link which someone adds meanwhile is not lost.
        Verb::Link { target, title, address, icon } => {
            let mut held = target.get(client).await?;
            let link = ExternalLink { name: title, icon: icon.unwrap_or_default(), url: address };
            match held.external_links.iter().position(|other| other.name == link.name) {
                Some(place) => held.external_links[place] = link,
                None => held.external_links.push(link),
            }
            (held, "external_links".to_owned())
        }
        Verb::Unlink { target, title } => {
            let mut held = target.get(client).await?;
            if held.external_links.iter().all(|link| link.name != title) {
                return Err(Failure::Failed(format!("nobody gave {} a link called {title}", target.name)));
            }
            held.external_links.retain(|link| link.name != title);
            (held, "external_links".to_owned())
        }
    };
    let update_mask = Some(FieldMask { paths: vec![path] });
    let request = UpdateAnnotationsRequest { annotations: Some(annotations), update_mask };
    let updated = client.annotations().update_annotations(request).await?.into_inner();
    format.one(&updated)
}
