//! PyIceberg and Spark, on the real sources.

use std::{path::Path, process::Command};

use serde_json::{Value, json};
use tarn_test_support::{Output, RealServer, TOKEN, Tarn, python, tool};

use super::{ask, commit, send};
use crate::start;

fn new_name() -> String {
    format!("engines_{}", fastrand::u32(..))
}

fn uri_of(server: &str) -> String {
    RealServer::shared(server).get("uri")
}

async fn register(tarn: &Tarn, catalog: &str, provider: &str, server: &str) {
    tarn.json(&format!("catalog create {catalog} --provider {provider} -p uri={}", uri_of(server))).await;
}

/// Runs a script that prints JSON. `settings` are as `KEY=VALUE`.
fn run(script: &str, arguments: &[&str], settings: &[String]) -> Value {
    let all: Vec<&str> = arguments.iter().copied().chain(settings.iter().map(String::as_str)).collect();
    serde_json::from_str(&python(script, &all)).unwrap()
}

/// What PyIceberg reads of a table through Tarn, its rows included.
fn described(tarn: &Tarn, warehouse: &str, namespace: &str, table: &str, storage: &[String]) -> Value {
    let mut settings = vec![format!("warehouse={warehouse}"), format!("token={TOKEN}")];
    settings.extend_from_slice(storage);
    run("iceberg_client.py", &["describe", &format!("{}/iceberg", tarn.url), namespace, table], &settings)
}

#[tokio::test]
#[ignore = "needs a real client and a real server"]
async fn pyiceberg_reads_and_commits_through_tarn() {
    let (tarn, namespace) = (start().await, new_name());
    register(&tarn, "lake", "iceberg", "iceberg").await;
    let ann = tarn.user("ann").await;
    ann.grant("USE_CATALOG,USE_SCHEMA,CREATE_SCHEMA", "lake").await;
    let (uri, token) = (format!("{}/iceberg", tarn.url), format!("token={}", ann.token));
    // The script makes the checks, and `python` fails with it.
    python("iceberg_rest_client.py", &[&uri, &namespace, "warehouse=lake", &token]);

    let mut change = commit();
    change["identifier"] = json!({"namespace": [namespace], "name": "orders"});
    change["updates"][0]["updates"] = json!({"comment": "Together"});
    send(&tarn, "POST lake/transactions/commit", json!({"table-changes": [change]}), 204).await;

    let at_source = run("iceberg_client.py", &["describe", &uri_of("iceberg"), &namespace, "orders"], &[]);
    assert_eq!((at_source["rows"].as_array().unwrap().len(), &at_source["comment"]), (3, &json!("Together")));
    assert_eq!(described(&tarn, "lake", &namespace, "orders", &[]), at_source);
}

#[tokio::test]
#[ignore = "needs a real client and real servers"]
async fn pyiceberg_reads_the_iceberg_tables_of_a_hive_metastore() {
    let (tarn, database, hive) = (start().await, new_name(), RealServer::shared("hive3"));
    let [endpoint, key_id, secret] =
        ["s3_endpoint", "access_key", "secret_key"].map(|fact| RealServer::shared("seaweedfs").get(fact));
    let (bucket, elsewhere) = (database.replace('_', "-"), tempfile::tempdir().unwrap());
    python("storage_s3.py", &[&endpoint, &key_id, &secret, &bucket]);
    let storage = [
        format!("s3.endpoint={endpoint}"),
        format!("s3.access-key-id={key_id}"),
        format!("s3.secret-access-key={secret}"),
        "s3.region=us-east-1".to_owned(),
    ];
    let seed = |table: &str, folder: &Path, settings: &[String]| {
        let location = format!("file://{}/{table}", folder.display());
        run("iceberg_in_hive.py", &[&hive.get("uri"), &database, table, &location], settings)
    };
    let on_disk = seed("on_disk", &tarn.setup.files(), &[]);
    let mut to_bucket = storage.to_vec();
    to_bucket.push(format!("write.metadata.path=s3://{bucket}/a b"));
    let in_bucket = seed("in_bucket", elsewhere.path(), &to_bucket);
    seed("outside", elsewhere.path(), &[]);
    python("hive_client.py", &[&hive.get("host"), &hive.get("port"), "seed", &database]);

    register(&tarn, "legacy", "hive", "hive3").await;
    let tables = format!("legacy/namespaces/{database}/tables");
    let listed = ask(&tarn, &format!("GET {tables}"), 200).await;
    let names: Vec<&Value> = listed["identifiers"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!(json!(names), json!(["in_bucket", "on_disk", "outside"]));
    assert_eq!(described(&tarn, "legacy", &database, "on_disk", &[]), on_disk);

    for (line, status, words) in [
        (format!("GET {tables}/orders"), 404, "not an Iceberg table"),
        (format!("GET {tables}/outside"), 400, "--allow-path"),
        (format!("GET {tables}/in_bucket"), 400, "no credentials"),
        (format!("DELETE {tables}/on_disk"), 406, "can only be read"),
    ] {
        let refusal = ask(&tarn, &line, status).await;
        assert!(refusal["error"]["message"].as_str().unwrap().contains(words), "{line}: {refusal}");
    }
    let keys =
        format!("-p s3-endpoint={endpoint} -p s3-access-key-id={key_id} -p s3-secret-access-key={secret}");
    tarn.json(&format!("catalog update legacy {keys}")).await;
    assert_eq!(described(&tarn, "legacy", &database, "in_bucket", &storage), in_bucket);
}

#[tokio::test]
#[ignore = "needs Spark and real servers"]
async fn spark_writes_through_tarn_and_joins_two_catalogs() {
    let (tarn, namespace) = (start().await, new_name());
    register(&tarn, "lake", "iceberg", "iceberg").await;
    register(&tarn, "legacy", "hive", "hive3").await;
    let reader = tarn.user("reader").await;
    reader.grant("USE_CATALOG,USE_SCHEMA,SELECT_TABLE", "lake").await;

    let mut spark = Command::new(tool("spark"));
    spark.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/real/scripts/spark_queries.py"));
    spark.arg(tool("spark-iceberg")).arg(format!("{}/iceberg", tarn.url));
    spark.args([TOKEN, reader.token.as_str(), uri_of("hive3").as_str(), namespace.as_str()]);
    spark.arg(tarn.setup.files()).current_dir(tarn.setup.home());
    // The script makes the checks.
    Output::of(spark).await.exits(0);

    let orders = tarn.json(&format!("asset get lake.{namespace}.orders")).await;
    assert_eq!(orders["table"]["iceberg"]["snapshots"].as_array().unwrap().len(), 2);
}
