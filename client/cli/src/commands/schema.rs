//! `tarn schema`.

use clap::Subcommand;
use tarn_client::Client;
use tarn_proto::{CreateSchemaRequest, DeleteSchemaRequest, GetSchemaRequest, Schema, UpdateSchemaRequest};

use super::args::{Description, Freshness, PropertyEdits};
use crate::{Format, failure::Result};

#[derive(Subcommand)]
pub enum Verb {
    /// List a catalog's schemas
    List {
        catalog: String,
        #[command(flatten)]
        freshness: Freshness,
    },
    /// Show a schema
    Get {
        /// CATALOG.SCHEMA
        name: String,
        #[command(flatten)]
        freshness: Freshness,
    },
    /// Create a schema in the source
    Create {
        /// CATALOG.SCHEMA
        name: String,
        /// Where the schema's data goes
        #[arg(long, value_name = "URL")]
        location: Option<String>,
        #[command(flatten)]
        description: Description,
    },
    /// Change a schema's properties
    Update {
        /// CATALOG.SCHEMA
        name: String,
        #[command(flatten)]
        edits: PropertyEdits,
    },
    /// Drop an empty schema in the source
    Delete {
        /// CATALOG.SCHEMA
        name: String,
        /// Also drop all that it holds. The source may delete their data, and the schema's folder, too
        #[arg(long)]
        cascade: bool,
    },
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.schemas();
    let reply = match verb {
        Verb::List { catalog, freshness } => {
            return format.list(client.list_schemas(&client.catalog_name(&catalog), freshness.view())).await;
        }
        Verb::Get { name, freshness } => {
            let name = client.schema_name(&name)?.to_string();
            service.get_schema(GetSchemaRequest { name, view: freshness.view().into() }).await?
        }
        Verb::Create { name, location, description } => {
            let name = client.schema_name(&name)?;
            let (comment, properties) = description.parse()?;
            let (parent, storage_location) = (name.catalog.to_string(), location.unwrap_or_default());
            let schema =
                Schema { path: name.path, comment, properties, storage_location, ..Schema::default() };
            service.create_schema(CreateSchemaRequest { parent, schema: Some(schema) }).await?
        }
        Verb::Update { name, edits } => {
            let name = client.schema_name(&name)?.to_string();
            let (properties, update_mask) = edits.parse(None)?;
            let schema = Some(Schema { name, properties, ..Schema::default() });
            service.update_schema(UpdateSchemaRequest { schema, update_mask }).await?
        }
        Verb::Delete { name, cascade } => {
            let request = DeleteSchemaRequest { name: client.schema_name(&name)?.to_string(), cascade };
            service.delete_schema(request).await?;
            return format.deleted("schema", &name);
        }
    };
    format.one(reply.get_ref())
}
