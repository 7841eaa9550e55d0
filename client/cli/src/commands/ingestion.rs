//! `tarn ingestion`.

use clap::Subcommand;
use tarn_client::Client;
use tarn_proto::{
    CreateIngestionRequest, DeleteIngestionRequest, GetIngestionRequest, Ingestion, UpdateIngestionRequest,
};

use super::{
    args::Etag,
    ingest::{ConfigFile, preview},
};
use crate::{Format, failure::Result};

#[derive(Subcommand)]
pub enum Verb {
    /// List ingestions
    List,
    /// Show an ingestion, with its secrets masked
    Get { name: String },
    /// Save a new ingestion without running it
    Create {
        #[command(flatten)]
        config: ConfigFile,
    },
    /// Replace an ingestion without running it
    Update {
        #[command(flatten)]
        config: ConfigFile,
        #[command(flatten)]
        etag: Etag,
    },
    /// Show what a run of a saved ingestion would keep, and why
    Preview { name: String },
    /// Delete an ingestion and its runs. Its catalogs stay registered
    Delete {
        name: String,
        #[command(flatten)]
        etag: Etag,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.ingestions();
    let reply = match verb {
        Verb::List => return format.list(client.list_ingestions()).await,
        Verb::Get { name } => {
            service.get_ingestion(GetIngestionRequest { name: client.ingestion_name(&name) }).await?
        }
        Verb::Create { config } => {
            let file = config.read()?;
            let request = CreateIngestionRequest {
                parent: client.metalake_name(),
                ingestion_id: file.name().to_owned(),
                ingestion: Some(file.ingestion(client)),
            };
            service.create_ingestion(request).await.map_err(|status| file.locate(status))?
        }
        Verb::Update { config, etag } => {
            let file = config.read()?;
            let ingestion = Some(Ingestion { etag: etag.text(), ..file.ingestion(client) });
            let request =
                UpdateIngestionRequest { ingestion, allow_missing: false, keep_label: file.keeps_label() };
            service.update_ingestion(request).await.map_err(|status| file.locate(status))?
        }
        Verb::Preview { name } => {
            let saved =
                service.get_ingestion(GetIngestionRequest { name: client.ingestion_name(&name) }).await?;
            return preview(client, saved.into_inner(), format).await;
        }
        Verb::Delete { name, etag } => {
            let request = DeleteIngestionRequest { name: client.ingestion_name(&name), etag: etag.text() };
            service.delete_ingestion(request).await?;
            return format.deleted("ingestion", &name);
        }
    };
    format.one(reply.get_ref())
}
