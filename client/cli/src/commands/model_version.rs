//! `tarn model-version`.

use clap::{Args, Subcommand};
use tarn_client::Client;
use tarn_proto::{
    AlterModelVersionRequest, AssetKind, CreateModelVersionRequest, DeleteModelVersionRequest,
    GetModelVersionRequest, ModelVersion, ModelVersionChange,
};

use super::{
    args::{Description, PropertyEdits},
    masks::NOTHING_TO_CHANGE,
};
use crate::{Failure, Format, failure::Result};

#[derive(Subcommand)]
pub enum Verb {
    /// List a model's versions
    List {
        /// CATALOG.SCHEMA.MODEL
        model: String,
    },
    /// Show a version
    Get {
        #[command(flatten)]
        target: Target,
    },
    /// Add the next version to a model
    Create {
        /// CATALOG.SCHEMA.MODEL
        model: String,
        /// Where the model's files are
        #[arg(long)]
        uri: String,
        /// A name for this version, taken from any other that has it. Repeatable
        #[arg(long)]
        alias: Vec<String>,
        #[command(flatten)]
        description: Description,
    },
    /// Change a version's URI, comment, aliases or properties
    Alter {
        #[command(flatten)]
        target: Target,
        /// The new place of the model's files
        #[arg(long)]
        uri: Option<String>,
        /// The new comment
        #[arg(long, value_name = "TEXT")]
        comment: Option<String>,
        /// Add an alias, taking it from any other version that has it. Repeatable
        #[arg(long)]
        alias: Vec<String>,
        /// Remove an alias. Repeatable
        #[arg(long, value_name = "ALIAS")]
        remove_alias: Vec<String>,
        #[command(flatten)]
        properties: PropertyEdits,
    },
    /// Delete a version. Its files stay
    Delete {
        #[command(flatten)]
        target: Target,
    },
}

#[derive(Args)]
pub struct Target {
    /// CATALOG.SCHEMA.MODEL
    model: String,
    /// A number or an alias
    #[arg(value_name = "VERSION")]
    number_or_alias: String,
}

impl Target {
    fn name(&self, client: &Client) -> Result<String> {
        Ok(client.asset_name(AssetKind::Model, &self.model)?.model_version(&self.number_or_alias))
    }
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.assets();
    let reply = match verb {
        Verb::List { model } => {
            let model = client.asset_name(AssetKind::Model, &model)?.to_string();
            return format.list(client.list_model_versions(&model)).await;
        }
        Verb::Get { target } => {
            service.get_model_version(GetModelVersionRequest { name: target.name(client)? }).await?
        }
        Verb::Create { model, uri, alias, description } => {
            let parent = client.asset_name(AssetKind::Model, &model)?.to_string();
            let (comment, properties) = description.parse()?;
            let model_version =
                Some(ModelVersion { uri, aliases: alias, comment, properties, ..ModelVersion::default() });
            service.create_model_version(CreateModelVersionRequest { parent, model_version }).await?
        }
        Verb::Alter { target, uri, comment, alias, remove_alias, properties } => {
            let change = ModelVersionChange {
                uri,
                comment,
                add_aliases: alias,
                remove_aliases: remove_alias,
                set_properties: properties.set.parse()?,
                remove_properties: properties.remove_property,
            };
            if change == ModelVersionChange::default() {
                return Err(Failure::usage(NOTHING_TO_CHANGE));
            }
            let request = AlterModelVersionRequest { name: target.name(client)?, change: Some(change) };
            service.alter_model_version(request).await?
        }
        Verb::Delete { target } => {
            service.delete_model_version(DeleteModelVersionRequest { name: target.name(client)? }).await?;
            return format.deleted("model version", &format!("{} {}", target.model, target.number_or_alias));
        }
    };
    format.one(reply.get_ref())
}
