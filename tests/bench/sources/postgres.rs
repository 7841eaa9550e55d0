//! A real PostgreSQL database.

use futures::future::try_join_all;
use serde_json::{Value, json};
use tarn_proto::IngestionSource;
use tarn_test_support::{RealServer, run_sql};
use tokio_postgres::{
    Client, NoTls, Row,
    types::{ToSql, Type},
};

use super::{
    COLUMNS, PAGE_SIZE, SCHEMAS, Source, TABLES, beside_datahub, column_name, ingestion, schema_name,
    table_name,
};

const CONCURRENCY: usize = 8;
const TYPES: [&str; 10] = [
    "bigint",
    "text",
    "integer",
    "double precision",
    "boolean",
    "date",
    "timestamp",
    "numeric(12,2)",
    "varchar(40)",
    "text[]",
];

/// The floor sends the connector's own queries.
const SCHEMAS_SQL: &str = include_str!("../../../connectors/postgres/src/queries/schemas.sql");
const RELATIONS_SQL: &str = include_str!("../../../connectors/postgres/src/queries/relations.sql");
const COLUMNS_SQL: &str = include_str!("../../../connectors/postgres/src/queries/columns.sql");
const KEYS_SQL: &str = include_str!("../../../connectors/postgres/src/queries/keys.sql");
const FUNCTIONS_SQL: &str = include_str!("../../../connectors/postgres/src/queries/functions.sql");

/// A schema, and its tables as copies of the first, which has a primary key and commented columns.
fn creation(schema: usize) -> String {
    let qualified = |table: usize| format!("{}.{}", schema_name(table), table_name(table));
    let (first, key) = (qualified(schema), column_name(0));
    let columns: Vec<String> = (0..COLUMNS)
        .map(|column| format!("{} {}", column_name(column), TYPES[column % TYPES.len()]))
        .collect();
    let mut statements = vec![
        format!("CREATE SCHEMA {}", schema_name(schema)),
        format!("CREATE TABLE {first} ({}, PRIMARY KEY ({key}))", columns.join(", ")),
    ];
    for name in (0..COLUMNS).map(column_name) {
        statements.push(format!("COMMENT ON COLUMN {first}.{name} IS 'The {name}.'"));
    }
    for table in (schema..TABLES).step_by(SCHEMAS).map(qualified) {
        if table != first {
            statements.push(format!("CREATE TABLE {table} (LIKE {first} INCLUDING ALL)"));
        }
        statements.push(format!("COMMENT ON TABLE {table} IS 'All about {table}.'"));
    }
    statements.join(";")
}

async fn connect(url: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client.batch_execute("SET search_path = ''; SET jit = off").await.unwrap();
    client
}

async fn query(client: &Client, sql: &str, parameters: &[&str]) -> Vec<Row> {
    let typed: Vec<(&(dyn ToSql + Sync), Type)> =
        parameters.iter().map(|text| (text as &(dyn ToSql + Sync), Type::TEXT)).collect();
    client.query_typed(&sql.replace("{compare}", ">"), &typed).await.unwrap()
}

/// The first page of a listing, which holds all that a schema has here.
async fn list(client: &Client, sql: &str, parent: &str) -> Vec<Row> {
    let limit = (PAGE_SIZE + 1).to_string();
    query(client, sql, &["", limit.as_str(), parent]).await
}

fn ids(rows: &[Row]) -> Vec<String> {
    rows.iter().map(|row| row.get::<_, String>("id")).collect()
}

/// Reads the schemas with these ids on one connection, and returns how many columns they have.
async fn read_schemas(url: String, schemas: Vec<String>) -> usize {
    let (client, mut columns) = (connect(&url).await, 0);
    for schema in &schemas {
        let relations = ids(&list(&client, RELATIONS_SQL, schema).await);
        let relations = format!("{{{}}}", relations.join(","));
        columns += query(&client, COLUMNS_SQL, &[relations.as_str()]).await.len();
        query(&client, KEYS_SQL, &[relations.as_str()]).await;
        list(&client, FUNCTIONS_SQL, schema).await;
    }
    columns
}

/// Nobody uses TLS with it.
struct Postgres {
    server: RealServer,
}

impl Postgres {
    async fn seeded() -> Self {
        let server = RealServer::start("postgres", &[]);
        let url = server.get("url");
        for schema in 0..SCHEMAS {
            run_sql(&url, &creation(schema)).await;
        }
        // Autovacuum would do this in the middle of a measurement.
        run_sql(&url, "VACUUM ANALYZE").await;
        Self { server }
    }
}

impl Source for Postgres {
    fn title(&self) -> String {
        format!("PostgreSQL {}", self.server.get("version"))
    }

    fn ingestion(&self) -> IngestionSource {
        ingestion("postgres", &[("url", self.server.get("url").as_str()), ("sslmode", "disable")])
    }

    fn recipe(&self) -> Value {
        let fact = |key: &str| self.server.get(key);
        let config = json!({
            "host_port": format!("{}:{}", fact("host"), fact("port")), "database": "postgres",
            "username": fact("user"), "password": fact("password"),
            "options": {"connect_args": {"sslmode": "disable"}},
        });
        json!({"type": "postgres", "config": config})
    }

    async fn floor(&self) {
        let url = self.server.get("url");
        let schemas = ids(&list(&connect(&url).await, SCHEMAS_SQL, "").await);
        let readers = (0..CONCURRENCY).map(|reader| {
            let share: Vec<String> = schemas.iter().skip(reader).step_by(CONCURRENCY).cloned().collect();
            tokio::spawn(read_schemas(url.clone(), share))
        });
        assert_eq!(try_join_all(readers).await.unwrap().into_iter().sum::<usize>(), TABLES * COLUMNS);
    }
}

pub async fn run() {
    beside_datahub(&Postgres::seeded().await).await.show_either_target();
}
