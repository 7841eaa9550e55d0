//! What is particular to PostgreSQL. Each test on the real server has a database of its own.

mod access;
mod faults;
mod reading;
mod relay;
mod writing;

use std::{path::PathBuf, process::Command, sync::LazyLock};

use tarn_connector::{AssetRef, Connector, Guarded, Listing};
use tarn_postgres::PROVIDER;
use tarn_proto::{Asset, AssetKind};
use tarn_test_support::*;

const RELATIONS: Listing = Listing { kinds: &[AssetKind::Table, AssetKind::View], with_columns: true };

static PSQL: LazyLock<PathBuf> = LazyLock::new(|| tool("psql"));

fn server(key: &str) -> String {
    RealServer::shared("postgres").get(key)
}

fn server_address() -> String {
    format!("{}:{}", server("host"), server("port"))
}

struct Database {
    name: String,
}

impl Database {
    fn create(name: &str, setup: &str) -> Self {
        let name = format!("test_{name}");
        Self { name: "postgres".into() }.psql(&format!("CREATE DATABASE {name}"));
        let database = Self { name };
        database.psql(setup);
        database
    }

    fn url_at(&self, address: &str) -> String {
        format!("postgres://{}:{}@{address}/{}", server("user"), server("password"), self.name)
    }

    fn url(&self) -> String {
        self.url_at(&server_address())
    }

    fn connect(&self) -> Guarded {
        connect(&PROVIDER, &[("url", self.url().as_str())])
    }

    /// Rows on lines, with bars between their fields.
    fn psql(&self, sql: &str) -> String {
        let output = Command::new(&*PSQL)
            .args(["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--command", sql])
            .arg(self.url())
            .env("PGCLIENTENCODING", "UTF8")
            .output()
            .expect("psql starts");
        assert!(output.status.success(), "{sql}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }
}

fn table_ref(schema: &str, name: &str) -> AssetRef {
    schema_ref(&[schema]).asset(AssetKind::Table, name)
}

async fn get_table(source: &Guarded, schema: &str, name: &str) -> Asset {
    source.get_asset(&table_ref(schema, name)).await.expect("the table is there")
}

fn names(assets: &[Asset]) -> Vec<&str> {
    assets.iter().map(|asset| asset.short_name.as_str()).collect()
}

fn column_names(asset: &Asset) -> Vec<&str> {
    asset.columns.iter().map(|column| column.name.as_str()).collect()
}
