//! A SQLite database file, read-only: its tables, views and keys.

mod connector;
mod describe;
mod types;

use std::sync::Arc;

use tarn_connector::{Case, Provider, Reach, Setting};
use tarn_proto::{
    AssetKind::{Table, View},
    CatalogType,
};

const PATH: Setting =
    Setting::text("path", "The database file's absolute path on the server, under an --allow-path folder.")
        .aliases(&["uri", "url"])
        .required()
        .endpoint();

pub static PROVIDER: Provider = Provider {
    name: "sqlite",
    aliases: &[],
    description: "A SQLite database file, read-only. It has one schema, `main`.",
    catalog_type: CatalogType::Relational,
    reach: Reach::OneCatalog,
    case: Case::Insensitive,
    nested_schemas: false,
    settings: &[PATH],
    schema_capabilities: &[],
    assets: &[(Table, &[]), (View, &[])],
    listings: &[&[Table, View]],
    volatile_properties: &[],
    endpoint: |settings| file_path(settings.text(&PATH)).into(),
    connect: |context| {
        Ok(Arc::new(connector::Sqlite::new(
            file_path(context.settings.text(&PATH)).into(),
            context.host.clone(),
        )?))
    },
};

fn file_path(setting: &str) -> &str {
    ["jdbc:sqlite:", "sqlite://", "file://"]
        .iter()
        .find_map(|scheme| setting.strip_prefix(scheme))
        .unwrap_or(setting)
}
