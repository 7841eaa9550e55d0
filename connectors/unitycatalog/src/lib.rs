//! Unity Catalog over REST: the open-source server, and Databricks.

mod api;
mod connector;
mod read;
mod wire;
mod write;

use std::sync::Arc;

use tarn_connector::{Case, Provider, Reach, Setting, common, with_cloud_settings};
use tarn_proto::{
    AssetKind::{Function, Model, Table, View, Volume},
    Capability::{Create, Drop, ReadVersions, SetProperties},
    CatalogType,
};

/// What discovery parses a page of tables into. The benchmark's baseline parses the same.
pub use wire::TablePage;

const HOST: Setting = Setting::url("host", "The server's URL, such as http://localhost:8080.")
    .aliases(&["uri", "url"])
    .required()
    .endpoint();
const TOKEN: Setting = Setting::text("token", "A bearer token, if the server wants one.").secret();
const CLIENT_ID: Setting = Setting::text("client_id", "A Databricks service principal's OAuth client id.");
const CLIENT_SECRET: Setting = Setting::text("client_secret", "Its OAuth secret.").secret();
const FLAVOR: Setting = Setting::choice(
    "flavor",
    &["auto", "databricks", "open-source"],
    "Databricks leaves keys out of its lists, so each table takes a get. `auto` tells by the replies.",
)
.default("auto");

pub static PROVIDER: Provider = Provider {
    name: "unitycatalog",
    aliases: &[],
    description: "Unity Catalog: the open-source server, or Databricks.",
    catalog_type: CatalogType::Relational,
    reach: Reach::ManyCatalogs { excluded_by_default: &["system", "__databricks_internal"] },
    // The open-source server tells names apart by case. Databricks has only lower-case ones.
    case: Case::Sensitive,
    nested_schemas: false,
    settings: with_cloud_settings![
        HOST,
        TOKEN,
        CLIENT_ID,
        CLIENT_SECRET,
        common::VERIFY_SSL,
        common::CA_CERT,
        FLAVOR,
        common::REMOTE_CATALOG,
    ],
    schema_capabilities: &[Create, SetProperties, Drop],
    assets: &[
        (Table, &[Create, Drop]),
        (View, &[]),
        (Volume, &[Create, Drop]),
        (Function, &[]),
        (Model, &[ReadVersions]),
    ],
    listings: &[&[Table, View], &[Volume], &[Function], &[Model]],
    volatile_properties: &[
        "delta.lastCommitTimestamp",
        "delta.lastUpdateVersion",
        "spark.sql.statistics.",
        "transient_lastDdlTime",
    ],
    endpoint: |settings| api::host_root(&tarn_http::endpoint_of(settings.text(&HOST))).into(),
    connect: |context| Ok(Arc::new(connector::Unity::new(context.settings)?)),
};
