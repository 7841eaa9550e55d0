//! The Hive Metastore, over Thrift: releases 2.3, 3 and 4.

mod alter;
mod connector;
mod formats;
mod iceberg_file;
pub mod idl;
mod keys;
mod metastore;
mod name_pages;
mod pool;
mod read;
mod servers;
pub mod thrift;
mod write;

use std::sync::Arc;

use tarn_connector::{Case, Provider, Reach, Setting, with_cloud_settings};
use tarn_proto::{
    AssetKind::{Function, Table, View},
    Capability::{
        AddColumn, Create, Drop, DropColumn, ListPartitions, Rename, RenameColumn, SetColumnComment,
        SetColumnType, SetComment, SetProperties,
    },
    CatalogType,
};

/// The calls that discovery makes. The benchmark's baseline makes the same.
pub use metastore::Metastore;

const URIS: Setting = Setting::text(
    "metastore.uris",
    "Such as thrift://localhost:9083. Give several, with commas between them, for failover.",
)
.aliases(&["uri", "url"])
.required()
.endpoint();
const USER: Setting =
    Setting::text("user", "The Hadoop user that the metastore acts as, and who owns what is created.");
const KEYS: Setting = Setting::choice(
    "keys",
    &["all", "foreign", "none"],
    "Which keys to read. Foreign keys take one call for a page of tables, primary keys one for each table.",
)
.default("all");

pub static PROVIDER: Provider = Provider {
    name: "hive",
    aliases: &[],
    description: "A Hive Metastore: release 2.3, 3 or 4.",
    catalog_type: CatalogType::Relational,
    reach: Reach::OneCatalog,
    case: Case::Insensitive,
    nested_schemas: false,
    settings: with_cloud_settings![URIS, USER, KEYS],
    schema_capabilities: &[Create, SetProperties, Drop],
    assets: &[
        (
            Table,
            &[
                Create,
                Drop,
                Rename,
                SetComment,
                SetProperties,
                AddColumn,
                DropColumn,
                RenameColumn,
                SetColumnType,
                SetColumnComment,
                ListPartitions,
            ],
        ),
        (View, &[Create, Drop, Rename, SetComment, SetProperties]),
        (Function, &[Create, Drop]),
    ],
    listings: &[&[Table, View], &[Function]],
    volatile_properties: &[
        "COLUMN_STATS_ACCURATE",
        "current-snapshot-",
        "delta.lastCommitTimestamp",
        "delta.lastUpdateVersion",
        "last_modified_",
        "metadata_location",
        "numFiles",
        "numPartitions",
        "numRows",
        "previous_metadata_location",
        "rawDataSize",
        "snapshot-count",
        "spark.sql.statistics.",
        "totalSize",
        "transient_lastDdlTime",
    ],
    endpoint: |settings| servers::endpoint(settings.text(&URIS)),
    connect: |context| Ok(Arc::new(connector::Hive::new(context)?)),
};
