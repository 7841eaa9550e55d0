//! Apache Iceberg catalogs, over the REST protocol.

mod api;
mod assets;
mod connection;
mod connector;
mod dotted;
mod evolve;
mod listing;
mod namespaces;
mod read;
mod relay;
mod routes;
mod spelling;
mod types;
mod walk;
mod wire;
mod write;

use std::sync::Arc;

use tarn_connector::{Case, Provider, Reach, Setting, Settings, common};
use tarn_proto::{AssetKind, Capability, CatalogType};

const URI: Setting = Setting::url("uri", "The catalog's URL without /v1, such as http://localhost:8181.")
    .aliases(&["url"])
    .required()
    .endpoint();
const BACKEND: Setting =
    Setting::choice("catalog-backend", &["rest"], "The kind of Iceberg catalog.").default("rest");
const WAREHOUSE: Setting = Setting::text("warehouse", "The warehouse to ask for, if the server has several.");
const PREFIX: Setting =
    Setting::text("prefix", "The path after /v1/, for a server that does not announce it.")
        .aliases(&["gravitino.bypass.prefix"]);
const TOKEN: Setting =
    Setting::text("token", "A bearer token.").aliases(&["gravitino.bypass.token"]).secret();
const CREDENTIAL: Setting = Setting::text("credential", "OAuth2 client credentials, as ID:SECRET.")
    .aliases(&["gravitino.bypass.credential"])
    .secret();
const OAUTH_URI: Setting =
    Setting::url("oauth2-server-uri", "Where tokens come from. Defaults to the catalog's /v1/oauth/tokens.")
        .aliases(&["gravitino.bypass.oauth2-server-uri"])
        .endpoint();
const SCOPE: Setting = Setting::text("scope", "The OAuth2 scope to ask for.")
    .aliases(&["gravitino.bypass.scope"])
    .default("catalog");
const VIEWS: Setting = Setting::boolean(
    "view-endpoints-supported",
    "Whether a server that does not announce its endpoints has views.",
);

/// The property that holds the comment of a namespace, table or view.
const COMMENT: &str = "comment";
const OWNER: &str = "owner";
const LOCATION: &str = "location";
const NEWEST_FORMAT: u32 = 3;

pub static PROVIDER: Provider = Provider {
    name: "lakehouse-iceberg",
    aliases: &["iceberg"],
    description: "An Apache Iceberg REST catalog.",
    catalog_type: CatalogType::Relational,
    reach: Reach::OneCatalog,
    case: Case::Sensitive,
    nested_schemas: true,
    settings: &[
        URI,
        BACKEND,
        WAREHOUSE,
        PREFIX,
        TOKEN,
        CREDENTIAL,
        OAUTH_URI,
        SCOPE,
        VIEWS,
        common::VERIFY_SSL,
        common::CA_CERT,
    ],
    schema_capabilities: &[Capability::Create, Capability::SetProperties, Capability::Drop],
    assets: &[
        (
            AssetKind::Table,
            &[
                Capability::Create,
                Capability::Drop,
                Capability::Rename,
                Capability::SetComment,
                Capability::SetProperties,
                Capability::AddColumn,
                Capability::DropColumn,
                Capability::RenameColumn,
                Capability::SetColumnType,
                Capability::SetColumnComment,
                Capability::SetColumnNullable,
            ],
        ),
        (
            AssetKind::View,
            &[
                Capability::Create,
                Capability::Drop,
                Capability::Rename,
                Capability::SetComment,
                Capability::SetProperties,
            ],
        ),
    ],
    listings: &[&[AssetKind::Table], &[AssetKind::View]],
    // Catalogs backed by a Hive Metastore can pass its statistics on.
    volatile_properties: &["numFiles", "numRows", "totalSize", "transient_lastDdlTime"],
    endpoint,
    connect: |context| Ok(Arc::new(connector::Iceberg::new(context.settings)?)),
};

/// Two warehouses of one server are two systems.
fn endpoint(settings: &Settings) -> String {
    let mut endpoint = tarn_http::endpoint_of(settings.text(&URI));
    if let Some(prefix) = settings.get(&PREFIX) {
        endpoint.extend(["/v1/", prefix.trim_matches('/')]);
    }
    if let Some(warehouse) = settings.get(&WAREHOUSE) {
        endpoint.extend(["?warehouse=", warehouse]);
    }
    endpoint
}
