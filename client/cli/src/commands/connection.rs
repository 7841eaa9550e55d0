//! `tarn connection`.

use clap::Subcommand;
use tarn_client::Client;
use tarn_proto::{
    Connection, ConnectionStatus, CreateConnectionRequest, DeleteConnectionRequest, GetConnectionRequest,
    TestConnectionRequest, UpdateConnectionRequest,
};

use super::args::{Description, Edits, Etag, NewProperties, Update};
use crate::{
    Failure, Format,
    failure::{Result, ignore_closed_output},
};

#[derive(Subcommand)]
pub enum Verb {
    /// List connections
    List,
    /// Show a connection, with its secrets masked
    Get { name: String },
    /// Create a connection without contacting the source
    Create {
        name: String,
        /// One of `tarn provider list`
        #[arg(long)]
        provider: String,
        #[command(flatten)]
        description: Description,
    },
    /// Change a connection. A new endpoint needs the secrets again
    Update {
        name: String,
        #[command(flatten)]
        edits: Edits,
    },
    /// Delete a connection that nothing uses
    Delete {
        name: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Try a saved connection, or settings without saving them
    Test {
        /// A saved connection
        name: Option<String>,
        /// The provider of the settings to try
        #[arg(long)]
        provider: Option<String>,
        #[command(flatten)]
        properties: NewProperties,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.connections();
    let reply = match verb {
        Verb::List => return format.list(client.list_connections()).await,
        Verb::Get { name } => {
            service.get_connection(GetConnectionRequest { name: client.connection_name(&name) }).await?
        }
        Verb::Create { name, provider, description } => {
            let (comment, properties) = description.parse()?;
            let connection = Some(Connection { provider, comment, properties, ..Connection::default() });
            let parent = client.metalake_name();
            service
                .create_connection(CreateConnectionRequest { parent, connection_id: name, connection })
                .await?
        }
        Verb::Update { name, edits } => {
            let Update { comment, properties, etag, update_mask } = edits.parse()?;
            let name = client.connection_name(&name);
            let connection = Some(Connection { name, comment, properties, etag, ..Connection::default() });
            service.update_connection(UpdateConnectionRequest { connection, update_mask }).await?
        }
        Verb::Delete { name, etag } => {
            let request = DeleteConnectionRequest { name: client.connection_name(&name), etag: etag.text() };
            service.delete_connection(request).await?;
            return format.deleted("connection", &name);
        }
        Verb::Test { name, provider, properties } => {
            let properties = properties.parse()?;
            let request = match (name, provider) {
                (Some(name), None) if properties.is_empty() => {
                    TestConnectionRequest { name: client.connection_name(&name), connection: None }
                }
                (None, Some(provider)) => TestConnectionRequest {
                    name: client.metalake_name(),
                    connection: Some(Connection { provider, properties, ..Connection::default() }),
                },
                _ => {
                    return Err(Failure::usage(
                        "give either a saved connection's name, or --provider and settings",
                    ));
                }
            };
            let status = service.test_connection(request).await?.into_inner();
            return report_test(&status, format);
        }
    };
    format.one(reply.get_ref())
}

pub fn report_test(status: &ConnectionStatus, format: Format) -> Result {
    ignore_closed_output(format.one(status))?;
    if status.ok { Ok(()) } else { Err(Failure::Failed(format!("the test failed: {}", status.message))) }
}
