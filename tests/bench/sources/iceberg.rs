//! Iceberg's reference REST server.

use std::time::Instant;

use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tarn_proto::IngestionSource;
use tarn_test_support::RealServer;

use super::{
    COLUMNS, SCHEMAS, Source, TABLES, beside_datahub, column_name, ingestion,
    live::{self, Direct},
    schema_name, table_name,
};

const CONCURRENCY: usize = 16;
const FIRST_PAGE: &str = "pageToken=&pageSize=1000";
const TYPES: [&str; 10] =
    ["long", "string", "int", "double", "boolean", "date", "timestamp", "decimal(12, 2)", "binary", "float"];

/// The routes under `/v1`. Clones share their connections.
#[derive(Clone)]
struct Rest {
    http: reqwest::Client,
    base: String,
}

impl Rest {
    fn new(server: &RealServer) -> Self {
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        Self { http, base: format!("{}/v1", server.get("uri")) }
    }

    async fn bytes(&self, path: &str) -> bytes::Bytes {
        let reply = self.http.get(format!("{}/{path}", self.base)).send().await.unwrap();
        reply.error_for_status().unwrap().bytes().await.unwrap()
    }

    async fn get(&self, path: &str) -> Value {
        serde_json::from_slice(&self.bytes(path).await).unwrap()
    }

    async fn post(&self, path: &str, body: &Value) -> Value {
        let reply = self.http.post(format!("{}/{path}", self.base)).json(body).send().await.unwrap();
        reply.error_for_status().unwrap().json().await.unwrap()
    }

    /// Makes the connector's calls about a namespace, and returns the paths of its tables.
    async fn read_namespace(self, name: String) -> Vec<String> {
        let namespace = format!("namespaces/{name}");
        self.get(&format!("namespaces?{FIRST_PAGE}&parent={name}")).await;
        self.get(&namespace).await;
        self.get(&format!("{namespace}/views?{FIRST_PAGE}")).await;
        // An empty list may mean a missing namespace, so the connector asks.
        self.get(&namespace).await;
        let listed = self.get(&format!("{namespace}/tables?{FIRST_PAGE}")).await;
        let tables = listed["identifiers"].as_array().unwrap().iter();
        tables.map(|table| format!("{namespace}/tables/{}", table["name"].as_str().unwrap())).collect()
    }

    async fn count_columns(self, path: String) -> usize {
        columns_in(&self.get(&path).await)
    }
}

fn columns_in(loaded: &Value) -> usize {
    loaded["metadata"]["schemas"][0]["fields"].as_array().unwrap().len()
}

fn field(column: usize) -> Value {
    let (name, data_type) = (column_name(column), TYPES[column % TYPES.len()]);
    json!({"id": column + 1, "name": name, "type": data_type, "required": false, "doc": format!("The {name}.")})
}

struct Iceberg {
    rest: Rest,
    server: RealServer,
}

impl Iceberg {
    /// The server is slow to write a file. So it makes one table's metadata, and registers copies of that.
    async fn seeded() -> Self {
        let server = RealServer::start("iceberg", &[]);
        let (rest, warehouse) = (Rest::new(&server), server.get("warehouse"));
        for schema in 0..SCHEMAS {
            rest.post("namespaces", &json!({"namespace": [schema_name(schema)]})).await;
        }
        let fields: Vec<Value> = (0..COLUMNS).map(field).collect();
        let first = json!({
            "name": table_name(0), "schema": {"type": "struct", "fields": fields},
            "properties": {"comment": "A generated table"},
        });
        let mut created = rest.post(&format!("namespaces/{}/tables", schema_name(0)), &first).await;
        let mut metadata = created["metadata"].take();
        for table in 1..TABLES {
            let (schema, name) = (schema_name(table), table_name(table));
            let file = format!("{warehouse}/{name}.metadata.json");
            metadata["table-uuid"] = format!("00000000-0000-4000-8000-{table:012x}").into();
            metadata["location"] = format!("{warehouse}/{schema}/{name}").into();
            std::fs::write(file.trim_start_matches("file://"), metadata.to_string()).unwrap();
            let registration = json!({"name": name, "metadata-location": file});
            rest.post(&format!("namespaces/{schema}/register"), &registration).await;
        }
        Self { rest, server }
    }
}

impl Source for Iceberg {
    fn title(&self) -> String {
        format!("Iceberg REST {}", self.server.get("version"))
    }

    fn ingestion(&self) -> IngestionSource {
        ingestion("iceberg", &[("uri", self.server.get("uri").as_str())])
    }

    fn recipe(&self) -> Value {
        let catalog = json!({"bench": {"type": "rest", "uri": self.server.get("uri")}});
        json!({"type": "iceberg", "config": {"catalog": catalog, "processing_threads": CONCURRENCY}})
    }

    async fn floor(&self) {
        let rest = Rest::new(&self.server);
        rest.get("config").await;
        let listed = rest.get(&format!("namespaces?{FIRST_PAGE}")).await;
        let names = listed["namespaces"].as_array().unwrap().iter().map(|path| path[0].as_str().unwrap());
        let tables: Vec<Vec<String>> = stream::iter(names)
            .map(|name| tokio::spawn(rest.clone().read_namespace(name.to_owned())))
            .buffer_unordered(CONCURRENCY)
            .map(Result::unwrap)
            .collect()
            .await;
        let columns: Vec<usize> = stream::iter(tables.concat())
            .map(|path| tokio::spawn(rest.clone().count_columns(path)))
            .buffer_unordered(CONCURRENCY)
            .map(Result::unwrap)
            .collect()
            .await;
        assert_eq!(columns, [COLUMNS; TABLES]);
    }
}

impl Direct for Iceberg {
    async fn time_get(&self, schema: &str, table: &str) -> f64 {
        let (path, started) = (format!("namespaces/{schema}/tables/{table}"), Instant::now());
        let reply = self.rest.bytes(&path).await;
        let taken = started.elapsed().as_secs_f64();
        assert_eq!(columns_in(&serde_json::from_slice(&reply).unwrap()), COLUMNS);
        taken
    }
}

pub async fn run([wants_discovery, wants_live]: [bool; 2]) {
    let iceberg = Iceberg::seeded().await;
    if wants_discovery {
        beside_datahub(&iceberg).await.show_either_target();
    }
    if wants_live {
        live::compare(&iceberg).await;
    }
}
