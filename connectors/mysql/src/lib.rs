//! MySQL and MariaDB. A catalog is one server, and its schemas are the server's databases.

mod alter;
mod connector;
mod create;
mod definition;
mod errors;
mod functions;
mod pool;
mod quote;
mod schemas;
mod tables;
mod target;
mod types;

use std::sync::Arc;

use tarn_connector::{Case, Provider, Reach, Setting, common};
use tarn_proto::{
    AssetKind::{Function, Table, View},
    Capability::{
        AddColumn, Create, Drop, DropColumn, Rename, RenameColumn, SetColumnComment, SetColumnNullable,
        SetColumnType, SetComment,
    },
    CatalogType,
};

const URL: Setting =
    Setting::text("jdbc-url", "The server's URL: mysql://USER@HOST:3306 or jdbc:mysql://HOST:3306.")
        .aliases(&["url", "uri"])
        .required()
        .endpoint();
const USER: Setting = Setting::text("jdbc-user", "The user, in place of the URL's.").aliases(&["user"]);
const PASSWORD: Setting =
    Setting::text("jdbc-password", "The password, in place of the URL's.").aliases(&["password"]).secret();
const DRIVER: Setting = Setting::text("jdbc-driver", "Ignored. Registrations made for Gravitino have it.");
const SSL_MODE: Setting = Setting::choice(
    "ssl-mode",
    &["disabled", "preferred", "required", "verify_ca", "verify_identity"],
    "How to use TLS, in place of what the URL says. Unset means preferred. With `ca_cert`, the server is always verified.",
)
.aliases(&["gravitino.bypass.sslMode"]);

/// Table properties.
const ENGINE: &str = "engine";
const COLLATION: &str = "collation";
const NEXT_AUTO_INCREMENT: &str = "auto-increment-offset";

pub static PROVIDER: Provider = Provider {
    name: "jdbc-mysql",
    aliases: &["mysql"],
    description: "A MySQL or MariaDB server. Each of its databases is a schema.",
    catalog_type: CatalogType::Relational,
    reach: Reach::OneCatalog,
    // The default on Linux. A server that folds case never holds two names that differ only by it.
    case: Case::Sensitive,
    nested_schemas: false,
    settings: &[URL, USER, PASSWORD, DRIVER, SSL_MODE, common::CA_CERT],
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
            ],
        ),
        (View, &[Drop]),
        (Function, &[Drop]),
    ],
    listings: &[&[Table, View], &[Function]],
    volatile_properties: &[NEXT_AUTO_INCREMENT],
    endpoint: |settings| {
        target::Target::parse(settings.text(&URL)).map(|it| it.endpoint()).unwrap_or_default()
    },
    connect: |context| Ok(Arc::new(connector::MySql::new(context.settings)?)),
};

#[cfg(test)]
mod properties;
