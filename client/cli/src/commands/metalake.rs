//! `tarn metalake`.

use clap::Subcommand;
use tarn_client::Client;
use tarn_proto::{
    CreateMetalakeRequest, DeleteMetalakeRequest, DisableMetalakeRequest, EnableMetalakeRequest,
    GetMetalakeRequest, Metalake, RenameMetalakeRequest, UpdateMetalakeRequest, names,
};

use super::args::{Description, Edits, Etag, Update};
use crate::{Format, failure::Result};

#[derive(Subcommand)]
pub enum Verb {
    /// List metalakes
    List,
    /// Show a metalake
    Get { name: String },
    /// Create a metalake
    Create {
        name: String,
        #[command(flatten)]
        description: Description,
    },
    /// Change a metalake's comment or properties
    Update {
        name: String,
        #[command(flatten)]
        edits: Edits,
    },
    /// Rename a metalake
    Rename {
        name: String,
        new_name: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Put a metalake back in use
    Enable { name: String },
    /// Take a metalake out of use
    Disable { name: String },
    /// Delete a metalake that is disabled and has no catalogs
    Delete {
        name: String,
        /// Delete it even if it is in use, with its catalogs and their managed data
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        etag: Etag,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.metalakes();
    let reply = match verb {
        Verb::List => return format.list(client.list_metalakes()).await,
        Verb::Get { name } => {
            service.get_metalake(GetMetalakeRequest { name: names::metalake(&name) }).await?
        }
        Verb::Create { name, description } => {
            let (comment, properties) = description.parse()?;
            let metalake = Some(Metalake { comment, properties, ..Metalake::default() });
            service.create_metalake(CreateMetalakeRequest { metalake_id: name, metalake }).await?
        }
        Verb::Update { name, edits } => {
            let Update { comment, properties, etag, update_mask } = edits.parse()?;
            let name = names::metalake(&name);
            let metalake = Some(Metalake { name, comment, properties, etag, ..Metalake::default() });
            service.update_metalake(UpdateMetalakeRequest { metalake, update_mask }).await?
        }
        Verb::Rename { name, new_name, etag } => {
            let (name, etag) = (names::metalake(&name), etag.text());
            service.rename_metalake(RenameMetalakeRequest { name, new_metalake_id: new_name, etag }).await?
        }
        Verb::Enable { name } => {
            service.enable_metalake(EnableMetalakeRequest { name: names::metalake(&name) }).await?
        }
        Verb::Disable { name } => {
            service.disable_metalake(DisableMetalakeRequest { name: names::metalake(&name) }).await?
        }
        Verb::Delete { name, force, etag } => {
            let request = DeleteMetalakeRequest { name: names::metalake(&name), force, etag: etag.text() };
            service.delete_metalake(request).await?;
            return format.deleted("metalake", &name);
        }
    };
    format.one(reply.get_ref())
}
