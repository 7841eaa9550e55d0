//! `tarn provider`.

use clap::Subcommand;
use tarn_client::Client;
use tarn_proto::GetProviderRequest;

use crate::{Format, failure::Result};

#[derive(Subcommand)]
pub enum Verb {
    /// List providers
    List,
    /// Show a provider's settings and capabilities
    #[command(alias = "get")]
    Describe { name: String },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    match verb {
        Verb::List => format.list(client.list_providers()).await,
        Verb::Describe { name } => {
            let request = GetProviderRequest { name: client.provider_name(&name) };
            let provider = client.providers().get_provider(request).await?.into_inner();
            format.one(&provider)
        }
    }
}
