//! One PostgreSQL database: its schemas, tables, views and functions.

mod connector;
mod ddl;
mod errors;
mod functions;
mod pool;
mod quote;
mod relations;
mod schemas;
mod target;
mod types;
mod wanted;

use std::sync::Arc;

use tarn_connector::{Case, Provider, Reach, Setting, common};
use tarn_proto::{
    AssetKind::{Function, Table, View},
    Capability::{
        AddColumn, Create, Drop, DropColumn, ListPartitions, Rename, RenameColumn, SetColumnComment,
        SetColumnNullable, SetColumnType, SetComment,
    },
    CatalogType,
};

const URL: Setting =
    Setting::text("jdbc-url", "postgres://USER@HOST:PORT/DATABASE, or jdbc:postgresql://HOST:PORT/DATABASE.")
        .aliases(&["url", "uri"])
        .required()
        .endpoint();
const USER: Setting =
    Setting::text("jdbc-user", "The role to sign in as, in place of the URL's.").aliases(&["user"]);
const PASSWORD: Setting =
    Setting::text("jdbc-password", "Its password, in place of the URL's.").aliases(&["password"]).secret();
const DATABASE: Setting =
    Setting::text("jdbc-database", "The database, if the URL names none.").aliases(&["database"]);
const DRIVER: Setting = Setting::text("jdbc-driver", "Accepted and ignored: Tarn needs no JDBC driver.");
const SSL_MODE: Setting = Setting::choice(
    "sslmode",
    &["disable", "allow", "prefer", "require", "verify-ca", "verify-full"],
    "As in libpq, in place of the URL's. Unset means `verify-full` with `ca_cert`, and `prefer` without.",
)
.aliases(&["gravitino.bypass.sslmode"]);
/// Each call in flight holds one of the server's connections, of which it has few.
const CONCURRENCY: Setting = common::CONCURRENCY.default("8");

pub static PROVIDER: Provider = Provider {
    name: "jdbc-postgresql",
    aliases: &["postgres"],
    description: "One PostgreSQL database.",
    catalog_type: CatalogType::Relational,
    reach: Reach::OneCatalog,
    case: Case::Sensitive,
    nested_schemas: false,
    settings: &[URL, USER, PASSWORD, DATABASE, DRIVER, SSL_MODE, common::CA_CERT, CONCURRENCY],
    schema_capabilities: &[Create, Drop],
    assets: &[
        (
            Table,
            &[
                Create,
                Drop,
                Rename,
                SetComment,
                AddColumn,
                DropColumn,
                RenameColumn,
                SetColumnType,
                SetColumnComment,
                SetColumnNullable,
                ListPartitions,
            ],
        ),
        (View, &[Drop, Rename, SetComment]),
        (Function, &[]),
    ],
    listings: &[&[Table, View], &[Function]],
    volatile_properties: &[],
    endpoint: |settings| target::Target::parse(settings).map(|target| target.endpoint()).unwrap_or_default(),
    connect: |context| Ok(Arc::new(connector::Postgres::new(context.settings)?)),
};
