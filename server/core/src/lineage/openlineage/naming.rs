//! What a dataset's name means, by the naming conventions of OpenLineage.
//!
//! A namespace is either a server, and then the name is a table or topic on it, or a file system or
//! bucket, and then the name is a path.

use tarn_proto::names;

use crate::lineage::statement::Dataset;

const STORAGE_SCHEMES: [&str; 10] =
    ["s3", "s3a", "s3n", "gs", "abfs", "abfss", "wasb", "wasbs", "hdfs", "dbfs"];
/// Spark on Databricks names no server.
const ANY_UNITY_CATALOG: &str = "unity-catalog";
const MOST_LOCATIONS: usize = 8;

/// How the datasets of a catalog are named.
pub(super) enum Layout {
    /// `CATALOG.SCHEMA.TABLE`, with this name in the source.
    Catalog(String),
    /// `SCHEMA.TABLE`, after the database's name if the endpoint has one.
    Schemas,
    /// The name is the topic's, dots and all.
    Topics,
}

/// A catalog's source.
pub(super) struct System {
    pub endpoint: String,
    layout: Layout,
    servers: Vec<(String, u16)>,
}

fn scheme_of(url: &str) -> String {
    url.split(':').next().unwrap_or_default().to_ascii_lowercase()
}

fn default_port(scheme: &str) -> Option<u16> {
    match scheme {
        "postgres" | "postgresql" => Some(5432),
        "mysql" | "mariadb" => Some(3306),
        "hive" | "thrift" => Some(9083),
        "kafka" => Some(9092),
        "http" => Some(80),
        "https" | "databricks" | "unitycatalog" => Some(443),
        _ => None,
    }
}

/// The host and port of each address in a list. The schemes of jobs and of connections differ.
fn servers(addresses: &str) -> Vec<(String, u16)> {
    let default = default_port(&scheme_of(addresses));
    let server = |address: &str| {
        let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
        let authority = rest.split('/').next()?.rsplit('@').next()?.trim();
        let given =
            authority.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse::<u16>().ok()?)));
        let (host, port) = given.or(default.map(|port| (authority, port)))?;
        let host = if matches!(host, "127.0.0.1" | "[::1]") { "localhost" } else { host };
        (!host.is_empty()).then(|| (host.to_ascii_lowercase(), port))
    };
    addresses.split('?').next().unwrap_or_default().split(',').filter_map(server).collect()
}

impl System {
    pub fn new(endpoint: String, layout: Layout) -> Self {
        Self { servers: servers(&endpoint), endpoint, layout }
    }

    fn serves(&self, namespace: &str) -> bool {
        if let Some(file) = namespace.strip_prefix("sqlite:") {
            return !self.endpoint.is_empty()
                && file.trim_start_matches('/') == self.endpoint.trim_start_matches('/');
        }
        (namespace == ANY_UNITY_CATALOG && matches!(self.layout, Layout::Catalog(_)))
            || servers(namespace).iter().any(|server| self.servers.contains(server))
    }

    /// The schema's levels and the asset's name, if the dataset can be in this catalog. No levels
    /// means the catalog's only schema.
    pub fn path_of(&self, dataset: &Dataset) -> Option<(Vec<String>, String)> {
        if !self.serves(&dataset.namespace) {
            return None;
        }
        let outermost = match &self.layout {
            Layout::Topics => return Some((Vec::new(), dataset.name.clone())),
            Layout::Catalog(name) => Some(name.as_str()),
            Layout::Schemas => {
                self.endpoint.strip_prefix("postgres://").and_then(|rest| Some(rest.split_once('/')?.1))
            }
        };
        let mut parts = names::parse_full_name(&dataset.name.replace('"', "`")).ok()?;
        let asset = parts.pop()?;
        let is_first = |name: &str| parts.len() > 1 && parts[0].eq_ignore_ascii_case(name);
        if is_first(outermost.unwrap_or("spark_catalog")) {
            parts.remove(0);
        } else if outermost.is_some() {
            return None;
        }
        Some((parts, asset))
    }
}

/// Where the dataset is stored. If it names files or a partition, the folders around it follow.
pub(super) fn locations(dataset: &Dataset) -> Vec<String> {
    let scheme = scheme_of(&dataset.namespace);
    let mut location = match scheme.as_str() {
        "file" => format!("file:/{}", dataset.name.trim_start_matches('/')),
        _ if STORAGE_SCHEMES.contains(&scheme.as_str()) => dataset.joined(),
        _ => return Vec::new(),
    };
    location.truncate(location.trim_end_matches('/').len());
    let all = std::iter::successors(Some(location.as_str()), |inner| {
        let (folder, last) = inner.rsplit_once('/')?;
        (last.contains(['=', '.', '*']) && !folder.ends_with(['/', ':'])).then_some(folder)
    });
    all.take(MOST_LOCATIONS).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::location_key;

    fn dataset(namespace: &str, name: &str) -> Dataset {
        Dataset { namespace: namespace.into(), name: name.into() }
    }

    fn path(system: &System, namespace: &str, name: &str) -> Option<String> {
        let (schema, asset) = system.path_of(&dataset(namespace, name))?;
        Some(format!("{}|{asset}", schema.join("/")))
    }

    fn schemas(endpoint: &str) -> System {
        System::new(endpoint.into(), Layout::Schemas)
    }

    #[test]
    fn a_postgres_dataset_needs_the_server_and_the_database() {
        let shop = schemas("postgres://db.example:5432/shop");
        for (namespace, name, expected) in [
            ("postgres://db.example:5432", "shop.sales.orders", Some("sales|orders")),
            ("postgresql://me@DB.example", r#"shop."a.b"."Orders""#, Some("a.b|Orders")),
            ("postgres://db.example:5433", "shop.sales.orders", None),
            ("postgres://other.example:5432", "shop.sales.orders", None),
            ("postgres://db.example:5432", "crm.sales.orders", None),
            ("postgres://db.example:5432", "shop.orders", None),
            ("postgres://db.example:5432", "shop..orders", None),
            ("default", "shop.sales.orders", None),
        ] {
            assert_eq!(path(&shop, namespace, name).as_deref(), expected, "{namespace} {name}");
        }
    }

    #[test]
    fn other_servers_name_a_schema_and_a_table() {
        for (endpoint, namespace, name, expected) in [
            ("mysql://127.0.0.1:3306", "mysql://localhost", "shop.LineItems", "shop|LineItems"),
            ("thrift://a:9083,thrift://b:9083", "hive://b:9083", "geo.trips", "geo|trips"),
            ("a:9083", "hive://a", "spark_catalog.geo.trips", "geo|trips"),
            ("http://rest:8181/api?warehouse=s3://w", "http://rest:8181/api", "a.b.t", "a/b|t"),
            ("/data/shop.db", "sqlite:///data/shop.db", "orders", "|orders"),
        ] {
            assert_eq!(path(&schemas(endpoint), namespace, name).as_deref(), Some(expected), "{namespace}");
        }
        assert_eq!(path(&schemas("/data/shop.db"), "sqlite:///data/crm.db", "orders"), None);
    }

    #[test]
    fn unity_catalog_goes_by_the_catalogs_name_in_the_source() {
        let main = System::new("https://ws.example".into(), Layout::Catalog("main".into()));
        for namespace in ["databricks://ws.example", "https://ws.example:443/", "unity-catalog"] {
            assert_eq!(path(&main, namespace, "Main.s.t").as_deref(), Some("s|t"), "{namespace}");
            assert_eq!(path(&main, namespace, "dev.s.t"), None, "{namespace}");
        }
        assert_eq!(path(&schemas("a:9083"), "unity-catalog", "s.t"), None);
    }

    #[test]
    fn a_topic_keeps_its_dots_and_is_on_any_of_the_brokers() {
        let kafka = System::new("a:9092,b:9092".into(), Layout::Topics);
        assert_eq!(path(&kafka, "kafka://c:9092,b", "pay.v1").as_deref(), Some("|pay.v1"));
        assert_eq!(path(&kafka, "kafka://c:9092", "pay.v1"), None);
    }

    #[test]
    fn a_path_is_the_location_that_a_catalog_gives() {
        for (namespace, name, location) in [
            ("s3://lake", "sales/orders", "s3a://lake/sales/orders/"),
            ("s3a://lake/", "/sales/orders/", "s3://lake/sales/orders"),
            ("gs://crm", "people", "gs://crm/people"),
            ("wasbs://box@acct.blob.core.windows.net", "t", "abfss://box@acct.dfs.core.windows.net/t"),
            ("hdfs://nn:8020", "/warehouse/t", "hdfs://nn:8020/warehouse/t"),
            ("dbfs", "/mnt/t", "dbfs:/mnt/t"),
            ("file", "/data/t", "file:///data/t"),
        ] {
            let keys: Vec<i64> =
                locations(&dataset(namespace, name)).iter().map(|it| location_key(it)).collect();
            assert_eq!(keys, [location_key(location)], "{namespace} {name}");
        }
        assert!(locations(&dataset("postgres://db:5432", "shop.s.t")).is_empty());
    }

    #[test]
    fn files_and_partitions_belong_to_the_folder_around_them() {
        assert_eq!(
            locations(&dataset("s3://lake", "s/t/day=1/a.parquet")),
            ["s3://lake/s/t/day=1/a.parquet", "s3://lake/s/t/day=1", "s3://lake/s/t"]
        );
        assert_eq!(locations(&dataset("s3://my.lake", "/")), ["s3://my.lake"]);
    }
}
