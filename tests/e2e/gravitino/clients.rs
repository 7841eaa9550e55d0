//! Gravitino's Python client, and the routes that need a real source.

use std::{path::Path, process::Command};

use serde_json::{Value, json};
use tarn_test_support::{Output, RealServer, TOKEN, Tarn, tool};

use super::{ILLEGAL, answer, done, dropped, get, missing, names, refused, request, set_property, update};
use crate::start;

async fn run_script(tarn: &Tarn, script: &str, args: &[&str]) {
    let mut python = Command::new(tool("gravitino"));
    python.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/real/scripts").join(script));
    python
        .args([tarn.url.as_str(), TOKEN])
        .args(args)
        .env("no_proxy", "*")
        .env("PYTHONDONTWRITEBYTECODE", "1");
    Output::of(python).await.exits(0);
}

fn new_name() -> String {
    format!("gravitino_{}", fastrand::u32(..))
}

#[tokio::test]
#[ignore = "needs Gravitino's Python client"]
async fn the_python_client_works_with_what_tarn_holds() {
    let tarn = start().await;
    let folder = tarn.setup.files().canonicalize().unwrap();
    run_script(&tarn, "gravitino_client.py", &[folder.to_str().unwrap()]).await;
}

#[tokio::test]
#[ignore = "needs Gravitino's Python client, a Hive Metastore and an Iceberg catalog"]
async fn the_python_client_works_with_tables() {
    let (hive, iceberg) = (RealServer::shared("hive3").get("uri"), RealServer::shared("iceberg").get("uri"));
    run_script(&start().await, "gravitino_tables.py", &[hive.as_str(), iceberg.as_str()]).await;
}

#[tokio::test]
#[ignore = "needs a Hive Metastore"]
async fn the_documented_request_registers_a_hive_catalog() {
    let (tarn, schema) = (start().await, new_name());
    let page = include_str!("../../../docs/gravitino.md");
    let body = page.split_once("-d '").unwrap().1.split_once('\'').unwrap().0;
    let request = request(&tarn, "POST catalogs")
        .bearer_auth(TOKEN)
        .header("Accept", "application/vnd.gravitino.v1+json")
        .header("Content-Type", "application/json")
        .body(body.replace("thrift://localhost:9083", &RealServer::shared("hive3").get("uri")));
    let (status, reply) = answer(request).await;
    assert_eq!((status, &reply["catalog"]["type"]), (200, &json!("relational")), "{reply}");

    done(&tarn, "POST catalogs/legacy/schemas", json!({"name": schema, "comment": "New"})).await;
    assert!(names(&get(&tarn, "catalogs/legacy/schemas").await["identifiers"]).contains(&schema.as_str()));
    assert!(dropped(&tarn, &format!("catalogs/legacy/schemas/{schema}")).await);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn postgres_partitions_and_overloads_are_read() {
    let (tarn, url) = (start().await, RealServer::shared("postgres").new_database().await);
    let statements = "CREATE TABLE visits (day date, details jsonb) PARTITION BY RANGE (day);
        CREATE TABLE june PARTITION OF visits FOR VALUES FROM ('2020-06-01') TO ('2020-07-01');
        CREATE FUNCTION twice(integer) RETURNS integer LANGUAGE sql RETURN $1 * 2;
        CREATE FUNCTION twice(word text) RETURNS text LANGUAGE sql RETURN word || word;";
    tarn_test_support::run_sql(&url, statements).await;
    let catalog = json!({
        "name": "pg", "type": "relational", "provider": "jdbc-postgresql", "properties": {"jdbc-url": url},
    });
    done(&tarn, "POST catalogs", catalog).await;

    let visits = "catalogs/pg/schemas/public/tables/visits";
    let table = get(&tarn, visits).await["table"].take();
    assert_eq!(
        table["partitioning"],
        json!([{"strategy": "range", "fieldName": ["day"], "assignments": []}])
    );
    assert_eq!(table["columns"][1]["type"], json!({"type": "external", "catalogString": "jsonb"}));
    let partitions = get(&tarn, &format!("{visits}/partitions?details=true")).await["partitions"].take();
    assert_eq!(names(&partitions), ["public.june"]);
    assert_eq!(get(&tarn, &format!("{visits}/partitions/public.june")).await["partition"], partitions[0]);
    missing(&tarn, &format!("{visits}/partitions/july"), "Partition").await;

    let definitions =
        get(&tarn, "catalogs/pg/schemas/public/functions/twice").await["function"]["definitions"].take();
    assert_eq!(
        (names(&definitions[0]["parameters"]), names(&definitions[1]["parameters"])),
        (vec!["$1"], vec!["word"])
    );
    assert_eq!(definitions[0]["impls"], json!([]));
}

#[tokio::test]
#[ignore = "needs Kafka"]
async fn a_topics_counts_are_its_properties() {
    let (tarn, topic) = (start().await, new_name());
    let properties = json!({"bootstrap.servers": RealServer::shared("kafka").get("plaintext")});
    done(
        &tarn,
        "POST catalogs",
        json!({"name": "events", "type": "messaging", "provider": "kafka", "properties": properties}),
    )
    .await;
    let topics = "catalogs/events/schemas/default/topics";
    let (create, path) = (format!("POST {topics}"), format!("{topics}/{topic}"));
    let body = json!({"name": topic, "properties": {"partition-count": "2", "replication-factor": "1"}});
    assert_eq!(done(&tarn, &create, body.clone()).await["topic"]["properties"], body["properties"]);
    refused(&tarn, &create, body, "409 1004 TopicAlreadyExists").await;
    assert!(names(&get(&tarn, topics).await["identifiers"]).contains(&topic.as_str()));

    update(
        &tarn,
        &path,
        json!([set_property("partition-count", "3"), set_property("retention.ms", "60000")]),
    )
    .await;
    let expected = json!({"partition-count": "3", "replication-factor": "1", "retention.ms": "60000"});
    assert_eq!(get(&tarn, &path).await["topic"]["properties"], expected);
    refused(
        &tarn,
        &format!("PUT {path}"),
        json!({"updates": [set_property("partition-count", "many")]}),
        ILLEGAL,
    )
    .await;
    assert!(dropped(&tarn, &path).await);
    refused(&tarn, &format!("GET {topics}/{}", new_name()), Value::Null, "404 1003 NoSuchTopic").await;
}
