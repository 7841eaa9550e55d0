//! The flags that say where a pipeline lands.

use std::path::PathBuf;

use clap::Args;
use tarn_proto::{DeltaDestination, Destination, MongoDestination, PostgresDestination, destination::Kind};

use crate::{Failure, config::read_text, failure::Result};

// `--url` and `--ca-cert` are taken: they are about the server.
#[derive(Args)]
pub struct DestinationFlags {
    /// The managed Delta table [default: General.default.NAME]
    #[arg(long, value_name = "TABLE")]
    table: Option<String>,
    /// Also register that table in a Unity catalog. Empty means no longer
    #[arg(long, value_name = "CATALOG.SCHEMA.TABLE")]
    unity_table: Option<String>,
    /// Land in PostgreSQL: CATALOG.SCHEMA.TABLE of a registered catalog, or SCHEMA.TABLE with --postgres-url
    #[arg(long, value_name = "TABLE")]
    postgres_table: Option<String>,
    /// postgres://USER@HOST:PORT/DATABASE without a password, or '${secret:NAME.KEY}'
    #[arg(long, value_name = "URL")]
    postgres_url: Option<String>,
    /// Land in MongoDB: mongodb://USER@HOST:PORT without a password, or '${secret:NAME.KEY}'
    #[arg(long, value_name = "URL")]
    mongo_url: Option<String>,
    /// MongoDB's database [default: the URL's]
    #[arg(long, value_name = "NAME")]
    mongo_database: Option<String>,
    /// MongoDB's collection [default: the pipeline's name]
    #[arg(long, value_name = "NAME")]
    mongo_collection: Option<String>,
    /// With a URL: the password, as '${secret:NAME.KEY}'
    #[arg(long, value_name = "REFERENCE")]
    password: Option<String>,
    /// With a URL: PEM certificates to trust for the database
    #[arg(long, value_name = "FILE")]
    database_ca: Option<PathBuf>,
}

impl DestinationFlags {
    /// Whether any is for Delta, for PostgreSQL, and for MongoDB.
    fn kinds(&self) -> [bool; 3] {
        [
            self.table.is_some() || self.unity_table.is_some(),
            self.postgres_table.is_some() || self.postgres_url.is_some(),
            self.mongo_url.is_some() || self.mongo_database.is_some() || self.mongo_collection.is_some(),
        ]
    }

    fn has_login(&self) -> bool {
        self.password.is_some() || self.database_ca.is_some()
    }

    pub fn is_given(&self) -> bool {
        self.kinds().contains(&true) || self.has_login()
    }

    /// A destination of the same kind keeps what no flag names.
    pub fn apply(self, before: Option<Destination>) -> Result<Destination> {
        let kind = match (self.kinds(), before.and_then(|before| before.kind)) {
            ([false, false, false], Some(same))
            | ([true, false, false], Some(same @ Kind::Delta(_)))
            | ([false, true, false], Some(same @ Kind::Postgres(_)))
            | ([false, false, true], Some(same @ Kind::Mongo(_))) => same,
            ([_, false, false], _) => Kind::Delta(DeltaDestination::default()),
            ([false, true, false], _) => Kind::Postgres(PostgresDestination::default()),
            ([false, false, true], _) => Kind::Mongo(MongoDestination::default()),
            _ => {
                return Err(Failure::usage(
                    "give the flags of one destination: Delta, PostgreSQL or MongoDB",
                ));
            }
        };
        let ca_cert = self.database_ca.as_deref().map(read_text).transpose()?;
        let kind = match kind {
            Kind::Delta(_) if self.has_login() => {
                return Err(Failure::usage(
                    "--password and --database-ca go with --postgres-url or --mongo-url",
                ));
            }
            Kind::Delta(old) => Kind::Delta(DeltaDestination {
                table: self.table.unwrap_or(old.table),
                unity_table: self.unity_table.unwrap_or(old.unity_table),
            }),
            Kind::Postgres(old) => Kind::Postgres(PostgresDestination {
                table: self.postgres_table.unwrap_or(old.table),
                url: self.postgres_url.unwrap_or(old.url),
                password: self.password.unwrap_or(old.password),
                ca_cert: ca_cert.unwrap_or(old.ca_cert),
            }),
            Kind::Mongo(old) => Kind::Mongo(MongoDestination {
                url: self.mongo_url.unwrap_or(old.url),
                password: self.password.unwrap_or(old.password),
                database: self.mongo_database.unwrap_or(old.database),
                collection: self.mongo_collection.unwrap_or(old.collection),
                ca_cert: ca_cert.unwrap_or(old.ca_cert),
            }),
        };
        Ok(Destination { kind: Some(kind) })
    }
}
