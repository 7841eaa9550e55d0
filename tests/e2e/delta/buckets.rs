//! Tables on S3, where a commit can be stalled and either process killed at a known point.

use std::fs;

use serde_json::{Value, json};
use tarn_test_support::{Harm, Moment, RealServer, Relay, Tarn, python, signal};

use super::{csv, deltalake, standing, url_of, write, write_in_every_mode};
use crate::{eventually, setup, start_with_worker};

/// The endpoint, a key's id and its secret.
fn facts() -> [String; 3] {
    ["s3_endpoint", "access_key", "secret_key"].map(|fact| RealServer::shared("seaweedfs").get(fact))
}

/// Makes the bucket if need be.
fn keys_in(bucket: &str) -> Vec<String> {
    let [endpoint, key_id, secret] = facts();
    let keys: Vec<String> =
        serde_json::from_str(&python("storage_s3.py", &[&endpoint, &key_id, &secret, bucket])).unwrap();
    keys.into_iter().filter(|key| !key.ends_with('/')).collect()
}

fn read_with_deltalake(url: &str) -> Value {
    let [endpoint, key_id, secret] = facts();
    deltalake(&["read", url, &endpoint, &key_id, &secret])
}

/// With the schema `s`.
async fn create_catalog(tarn: &Tarn, name: &str, location: &str, endpoint: &str) {
    let [_, key_id, secret] = facts();
    let keys =
        format!("-p s3-endpoint={endpoint} -p s3-access-key-id={key_id} -p s3-secret-access-key={secret}");
    tarn.run(&format!("catalog create {name} --provider tarn -p location={location} {keys}")).await.exits(0);
    tarn.run(&format!("schema create {name}.s")).await.exits(0);
}

#[tokio::test]
#[ignore = "needs the worker and a real server"]
async fn deltalake_reads_every_version_on_s3_and_each_catalog_keeps_to_its_credentials() {
    let (tarn, [endpoint, ..]) = (start_with_worker().await, facts());
    assert!(keys_in("delta-versions").is_empty());
    create_catalog(&tarn, "lake", "s3://delta-versions/lake", &endpoint).await;
    let versions = write_in_every_mode(&tarn, "lake.s.people").await;
    let url = url_of(&tarn, "lake.s.people").await;
    assert!(url.starts_with("s3://delta-versions/lake/people_"), "{url}");
    assert_eq!(read_with_deltalake(&url), versions);

    create_catalog(&tarn, "pond", "s3a://delta-versions/pond", &endpoint).await;
    write(&tarn, "pond.s.t", "id\nx\n", "error").await.exits(0);
    let joined = "SELECT p.id FROM lake.s.people p JOIN pond.s.t t ON p.id = t.id";
    assert_eq!(csv(&tarn, joined).await, "id\nx\n");
    tarn.run("catalog update pond -p s3-secret-access-key=dummy-wrong-secret").await.exits(0);
    let refused = tarn.cli(&["sql", joined]).await.exits(1);
    assert!(!refused.stderr.contains("dummy-wrong-secret") && !tarn.log().contains("dummy-wrong-secret"));

    tarn.run("catalog delete lake --force").await.exits(0);
    eventually("the catalog's files are gone", async || {
        keys_in("delta-versions").iter().all(|key| key.starts_with("pond/"))
    })
    .await;
    assert!(!keys_in("delta-versions").is_empty());
}

#[tokio::test]
#[ignore = "needs the worker"]
async fn a_bucket_without_credentials_is_refused() {
    let tarn = start_with_worker().await;
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    tarn.run(&format!("catalog create bare --provider tarn -p location=s3://lake -p s3-endpoint={endpoint}"))
        .await
        .exits(0);
    tarn.run("schema create bare.s").await.exits(0);
    write(&tarn, "bare.s.t", "id\n1\n", "error").await.exits(1).saying("s3-secret-access-key");
    assert_eq!(tarn.json("table list bare.s").await, json!([]));
}

fn is_commit(request: &[u8]) -> bool {
    let line = String::from_utf8_lossy(request.split(|byte| *byte == b'\n').next().unwrap_or_default());
    line.starts_with("PUT ") && line.contains("/_delta_log/")
}

/// The server never hears of the commit.
const UNHEARD: Moment = Moment::Request(is_commit);
/// The server commits, and the worker never hears of it.
const UNANSWERED: Moment = Moment::ReplyTo(is_commit);

/// Kills a process of the test's while a write's commit is stalled. The write must fail.
async fn interrupt(
    tarn: &Tarn,
    relay: &Relay,
    stall: Moment,
    table: &str,
    rows: &str,
    victim: fn(&Tarn) -> u32,
) {
    relay.harm_once(stall, Harm::Stall);
    let kill = async {
        eventually("a commit is stalled", async || relay.strikes() > 0).await;
        signal(victim(tarn), "KILL");
    };
    let (output, ()) = tokio::join!(write(tarn, table, rows, "append"), kill);
    assert_ne!(output.status, 0, "{output:#?}");
    if output.stderr.contains("the worker stopped") {
        let exists = tarn.run(&format!("table get {table}")).await.status == 0;
        assert_eq!(output.stderr.contains("may have been committed"), exists, "{output:#?}");
    }
}

// The relay must go on while a Python client blocks the test.
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs the worker and a real server"]
async fn the_catalog_follows_the_log_whichever_process_is_killed() {
    let (setup, [endpoint, ..]) = (setup().await.with_worker(), facts());
    let tarn = setup.start(&["--lease-seconds", "4"]).await;
    let relay = Relay::start(endpoint.trim_start_matches("http://")).await;
    let worker: fn(&Tarn) -> u32 = |tarn| tarn.worker_pid().unwrap();
    assert!(keys_in("delta-crashes").is_empty());
    create_catalog(&tarn, "lake", "s3://delta-crashes", &relay.url()).await;

    // A table that nobody was told of does not come to be, even though it was committed.
    interrupt(&tarn, &relay, UNANSWERED, "lake.s.t", "id\n0\n", worker).await;
    tarn.run("table get lake.s.t").await.exits(1);
    eventually("its files are gone", async || keys_in("delta-crashes").is_empty()).await;

    write(&tarn, "lake.s.t", "id\n1\n", "error").await.exits(0);
    interrupt(&tarn, &relay, UNHEARD, "lake.s.t", "id\n2\n", worker).await;
    assert_eq!(csv(&tarn, "SELECT id FROM lake.s.t").await, "id\n1\n");
    assert_eq!(standing(&tarn, "lake.s.t").await, [0, 1]);

    let flow = "name: copy\nnodes:\n  - {id: t, read: lake.s.t}\n  - {id: out, inputs: [t], write: {table: copied, mode: overwrite}}\n";
    fs::write(setup.files().join("copy.yaml"), flow).unwrap();
    tarn.run("flow register copy.yaml").await.exits(0);
    tarn.run("schedule set flow:copy --on-update lake.s.t").await.exits(0);
    let has_copied = async |tarn: &Tarn, rows: &str| {
        let copy = tarn.run("table get copied -o json").await;
        copy.status == 0 && copy.json()["row_count"] == rows
    };

    interrupt(&tarn, &relay, UNANSWERED, "lake.s.t", "id\n3\n", worker).await;
    eventually("the write has fired its trigger", async || has_copied(&tarn, "2").await).await;
    assert_eq!(standing(&tarn, "lake.s.t").await, [1, 2]);

    interrupt(&tarn, &relay, UNANSWERED, "lake.s.t", "id\n4\n", Tarn::pid).await;
    drop(tarn);
    let tarn = setup.start(&["--lease-seconds", "4"]).await;
    eventually("the next server has fired it", async || has_copied(&tarn, "3").await).await;
    assert_eq!(standing(&tarn, "lake.s.t").await, [2, 3]);
    let versions = read_with_deltalake(&url_of(&tarn, "lake.s.t").await);
    assert_eq!(versions, json!([[{"id": 1}], [{"id": 1}, {"id": 3}], [{"id": 1}, {"id": 3}, {"id": 4}]]));
}
