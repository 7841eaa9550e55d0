//! What the suite must know about a source, beyond what its provider declares.

use std::{fs, path::Path};

use serde_json::json;
use tarn_proto::{Asset, AssetKind, Capability, Properties};
use tarn_test_support::{
    RealServer, run_sql,
    unity::{FakeUnity, Flavor},
};

use super::servers::{
    fill_hive_database, mysql_settings, properties, put_in_bucket, run_mysql, s3_settings, uri_of,
};

/// The catalog's name in Unity Catalog.
const REMOTE: &str = "remote";

/// The keys that a source's tables can have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keys {
    Neither,
    Primary,
    Both,
}

/// A way to the source that does not pass through Tarn.
pub enum Outside {
    Unneeded,
    Unity(FakeUnity),
    Sqlite(rusqlite::Connection),
    Postgres(String),
    MySql(&'static str),
    Hive(&'static str),
}

pub struct Subject {
    /// The catalog's.
    pub properties: Properties,
    /// Set where schemas cannot be created.
    pub only_schema: Option<&'static str>,
    /// A property that schemas and assets can have, with a number as its value.
    pub property_key: &'static str,
    pub keys: Keys,
    /// Tarn holds the metadata, so nothing can change without its knowledge.
    pub is_held: bool,
    /// The server has no views, renames or schema properties, although its provider has.
    pub is_limited: bool,
    pub outside: Outside,
}

impl Subject {
    fn new(properties: Properties, keys: Keys, outside: Outside) -> Self {
        Self {
            properties,
            only_schema: None,
            property_key: "team",
            keys,
            is_held: false,
            is_limited: false,
            outside,
        }
    }

    fn held(properties: Properties) -> Self {
        Self { is_held: true, ..Self::new(properties, Keys::Neither, Outside::Unneeded) }
    }

    async fn unity(flavor: Flavor, keys: Keys) -> Self {
        let unity = FakeUnity::start(flavor).await;
        unity.put("catalog", REMOTE, json!({}));
        let settings = properties(&[("host", unity.url().as_str()), ("remote-catalog", REMOTE)]);
        Self::new(settings, keys, Outside::Unity(unity))
    }

    /// `files` is a folder that Tarn may use, and `tag` a word that no other test has.
    pub async fn start(name: &'static str, files: &Path, tag: &str) -> Self {
        match name {
            "unity_open_source" => Self::unity(Flavor::OpenSource, Keys::Neither).await,
            "unity_databricks" => Self::unity(Flavor::Databricks, Keys::Both).await,
            "sqlite" => {
                let path = files.join("source.db");
                let outside = Outside::Sqlite(rusqlite::Connection::open(&path).unwrap());
                let settings = properties(&[("path", path.to_str().unwrap())]);
                Self { only_schema: Some("main"), ..Self::new(settings, Keys::Both, outside) }
            }
            "model" => Self::held(Properties::new()),
            "fileset_on_disk" => {
                Self::held(properties(&[("location", files.join("sets").to_str().unwrap())]))
            }
            "fileset_on_s3" => {
                put_in_bucket(tag, &[]);
                let mut settings = s3_settings();
                settings.insert("location".into(), format!("s3://{tag}"));
                Self::held(settings)
            }
            "hive2" | "hive3" | "hive4" => Self::new(uri_of(name, "uri"), Keys::Both, Outside::Hive(name)),
            "iceberg_reference" => Self::new(uri_of("iceberg", "uri"), Keys::Primary, Outside::Unneeded),
            "iceberg_seaweedfs" => Self {
                is_limited: true,
                ..Self::new(uri_of("seaweedfs", "iceberg_uri"), Keys::Primary, Outside::Unneeded)
            },
            "postgres" => {
                let url = RealServer::shared("postgres").new_database().await;
                let settings = properties(&[("jdbc-url", url.as_str())]);
                Self::new(settings, Keys::Both, Outside::Postgres(url))
            }
            "mysql" | "mariadb" => Self::new(mysql_settings(name), Keys::Both, Outside::MySql(name)),
            "kafka" => Self {
                only_schema: Some("default"),
                property_key: "retention.ms",
                ..Self::new(uri_of("kafka", "plaintext"), Keys::Neither, Outside::Unneeded)
            },
            _ => panic!("there is no subject {name}"),
        }
    }

    pub fn lacks_kind(&self, kind: AssetKind) -> bool {
        self.is_limited && kind == AssetKind::View
    }

    pub fn lacks(&self, kind: AssetKind, capability: Capability) -> bool {
        self.lacks_kind(kind) || (self.is_limited && capability == Capability::Rename)
    }

    pub async fn run_sql(&self, schema: &str, sql: &str) {
        match &self.outside {
            Outside::Sqlite(database) => database.execute_batch(sql).unwrap(),
            Outside::Postgres(url) => run_sql(url, &format!("SET search_path TO {schema}; {sql}")).await,
            Outside::MySql(server) => run_mysql(server, &[format!("USE {schema}").as_str(), sql]),
            _ => panic!("this source runs no SQL: {sql}"),
        }
    }

    /// Makes a sample that cannot be created through Tarn.
    pub async fn seed(&self, schema: &str, asset: &Asset) {
        if let Outside::Unity(unity) = &self.outside {
            return seed_unity(unity, schema, asset);
        }
        let (name, table) = (&asset.short_name, asset.table().cloned().unwrap_or_default());
        let sql = match (asset.kind(), &self.outside) {
            (AssetKind::Table, _) => {
                let mut parts = vec!["id int".to_owned(), "n int".to_owned()];
                parts.extend(table.primary_key.iter().map(|column| format!("PRIMARY KEY ({column})")));
                let parents = table.foreign_keys.into_iter().filter_map(|key| key.parent_table);
                parts.extend(parents.map(|it| format!("FOREIGN KEY (n) REFERENCES {} (id)", it.table)));
                format!("CREATE TABLE {name} ({})", parts.join(", "))
            }
            (AssetKind::View, _) => format!("CREATE VIEW {name} AS {}", table.view.unwrap().sql),
            (AssetKind::Function, Outside::MySql(_)) => {
                format!("CREATE FUNCTION {name}() RETURNS int DETERMINISTIC RETURN 1")
            }
            (AssetKind::Function, _) => format!("CREATE FUNCTION {name}() RETURNS int RETURN 1"),
            (kind, _) => panic!("this subject cannot seed a {}", kind.word()),
        };
        self.run_sql(schema, &sql).await;
    }

    pub fn seed_version(&self, schema: &str, model: &str, number: i64) {
        let Outside::Unity(unity) = &self.outside else { panic!("this subject cannot seed versions") };
        unity.model_version(&format!("{REMOTE}.{schema}.{model}"), number, "READY");
    }

    /// Makes a partitioned table, `orders`, and returns its partitions' names in order.
    pub async fn seed_partitions(&self, schema: &str) -> [String; 3] {
        if let Outside::Hive(server) = &self.outside {
            fill_hive_database(server, schema);
            return ["2026-01-01", "2026-01-02", "A%2Fb%3Dc"].map(|day| format!("day={day}"));
        }
        let parts =
            [1, 2, 3].map(|n| format!("CREATE TABLE orders_{n} PARTITION OF orders FOR VALUES IN ({n});"));
        let sql = format!("CREATE TABLE orders (id int) PARTITION BY LIST (id); {}", parts.concat());
        self.run_sql(schema, &sql).await;
        [1, 2, 3].map(|n| format!("{schema}.orders_{n}"))
    }
}

pub fn seed_file(location: &str, name: &str) {
    match location.strip_prefix("s3://").and_then(|rest| rest.split_once('/')) {
        Some((bucket, folder)) => put_in_bucket(bucket, &[format!("{folder}/{name}").as_str()]),
        None => fs::write(Path::new(location).join(name), "abc").unwrap(),
    }
}

fn seed_unity(unity: &FakeUnity, schema: &str, asset: &Asset) {
    let full_name = format!("{REMOTE}.{schema}.{}", asset.short_name);
    let Some(table) = asset.table() else { return unity.put(asset.kind().word(), &full_name, json!({})) };
    if let Some(view) = &table.view {
        unity.view(&full_name, &view.sql);
    }
    let columns: Vec<(&str, &str)> = asset.columns.iter().map(|it| (it.name.as_str(), "int")).collect();
    unity.table(&full_name, &columns);
    let primary = table
        .primary_key
        .iter()
        .map(|column| json!({"primary_key_constraint": {"name": "pk", "child_columns": [column]}}));
    let foreign = table.foreign_keys.iter().map(|key| {
        let parent = format!("{REMOTE}.{schema}.{}", key.parent_table.as_ref().unwrap().table);
        json!({"foreign_key_constraint": {
            "name": "fk",
            "child_columns": key.columns,
            "parent_table": parent,
            "parent_columns": key.parent_columns,
        }})
    });
    let constraints: Vec<_> = primary.chain(foreign).collect();
    unity.put("table", &full_name, json!({"table_constraints": constraints}));
}
