//! `tarn catalog`.

use clap::{
    Args, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use tarn_client::Client;
use tarn_proto::{
    Catalog, CatalogType, CreateCatalogRequest, DeleteCatalogRequest, DisableCatalogRequest,
    EnableCatalogRequest, GetCatalogRequest, RenameCatalogRequest, TestCatalogRequest, UpdateCatalogRequest,
};

use super::{
    args::{Description, Edits, Etag, Update},
    connection::report_test,
};
use crate::{Format, failure::Result};

#[derive(Subcommand)]
pub enum Verb {
    /// List catalogs, with how the last contact with each source went
    List,
    /// Show a catalog, with its secrets masked
    Get { name: String },
    /// Register a catalog without contacting the source
    Create {
        name: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Try a registered catalog, or the flags of `create` without saving them
    Test {
        name: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Change a catalog's comment or properties. A new endpoint needs the secrets again
    Update {
        name: String,
        #[command(flatten)]
        edits: Edits,
    },
    /// Rename a catalog in Tarn. The source is not touched
    Rename {
        name: String,
        new_name: String,
        #[command(flatten)]
        etag: Etag,
    },
    /// Put a catalog back in use
    Enable { name: String },
    /// Take a catalog out of use. The source is not touched
    Disable { name: String },
    /// Unregister a disabled catalog. Managed data is deleted; federated data stays
    Delete {
        name: String,
        /// Unregister it even if it is in use or has schemas that were created through Tarn
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        etag: Etag,
    },
}

#[derive(Args)]
pub struct Settings {
    /// One of `tarn provider list`
    #[arg(long)]
    provider: Option<String>,
    /// A saved connection to share, in place of connection properties
    #[arg(long, value_name = "NAME")]
    connection: Option<String>,
    /// Needed only when there is neither a provider nor a connection
    #[arg(long = "type", value_name = "TYPE", ignore_case = true, value_parser = type_parser())]
    catalog_type: Option<CatalogType>,
    #[command(flatten)]
    description: Description,
}

fn type_parser() -> impl TypedValueParser<Value = CatalogType> {
    PossibleValuesParser::new(["relational", "fileset", "messaging", "model"]).map(|word: String| {
        CatalogType::from_str_name(&format!("CATALOG_TYPE_{}", word.to_uppercase())).unwrap_or_default()
    })
}

impl Settings {
    fn into_catalog(self, client: &Client) -> Result<Catalog> {
        let (comment, properties) = self.description.parse()?;
        Ok(Catalog {
            r#type: self.catalog_type.unwrap_or_default().into(),
            provider: self.provider.unwrap_or_default(),
            connection: self.connection.map(|name| client.connection_name(&name)).unwrap_or_default(),
            comment,
            properties,
            ..Catalog::default()
        })
    }
}

pub async fn run(verb: Verb, client: &Client, format: Format) -> Result {
    let mut service = client.catalogs();
    let reply = match verb {
        Verb::List => return format.list(client.list_catalogs()).await,
        Verb::Get { name } => {
            service.get_catalog(GetCatalogRequest { name: client.catalog_name(&name) }).await?
        }
        Verb::Create { name, settings } => {
            let (parent, catalog) = (client.metalake_name(), Some(settings.into_catalog(client)?));
            service.create_catalog(CreateCatalogRequest { parent, catalog_id: name, catalog }).await?
        }
        Verb::Test { name, settings } => {
            let catalog = Some(settings.into_catalog(client)?).filter(|given| *given != Catalog::default());
            let request = TestCatalogRequest { name: client.catalog_name(&name), catalog };
            let status = service.test_catalog(request).await?.into_inner();
            return report_test(&status, format);
        }
        Verb::Update { name, edits } => {
            let Update { comment, properties, etag, update_mask } = edits.parse()?;
            let name = client.catalog_name(&name);
            let catalog = Some(Catalog { name, comment, properties, etag, ..Catalog::default() });
            service.update_catalog(UpdateCatalogRequest { catalog, update_mask }).await?
        }
        Verb::Rename { name, new_name, etag } => {
            let (name, etag) = (client.catalog_name(&name), etag.text());
            service.rename_catalog(RenameCatalogRequest { name, new_catalog_id: new_name, etag }).await?
        }
        Verb::Enable { name } => {
            service.enable_catalog(EnableCatalogRequest { name: client.catalog_name(&name) }).await?
        }
        Verb::Disable { name } => {
            service.disable_catalog(DisableCatalogRequest { name: client.catalog_name(&name) }).await?
        }
        Verb::Delete { name, force, etag } => {
            let request = DeleteCatalogRequest { name: client.catalog_name(&name), force, etag: etag.text() };
            service.delete_catalog(request).await?;
            return format.deleted("catalog", &name);
        }
    };
    format.one(reply.get_ref())
}
