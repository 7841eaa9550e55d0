//! Discovery of a real Hive Metastore, beside DataHub's ingestion and the fetch floor.

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, TryStreamExt, stream};
use tarn_hive::Metastore;
use tarn_proto::IngestionSource;
use tarn_test_support::{RealServer, python, tool};

use crate::{
    measure::{at_least, at_most, medians, seconds, show},
    subject::Subject,
};

const TABLES: usize = 2000;
const CONCURRENCY: usize = 16;
const PAGE_SIZE: usize = 100;
const TURNS: usize = 5;
/// The metastore's JVM takes this many passes to reach its speed.
const WARM_UPS: usize = 10;

async fn read_database(metastore: Arc<Metastore>, database: String) -> usize {
    metastore.database(&database).await.unwrap();
    let names = metastore.table_names(&database).await.unwrap();
    let mut count = 0;
    for page in names.chunks(PAGE_SIZE) {
        count += metastore.tables(&database, page).await.unwrap().len();
    }
    let functions = metastore.function_names(&database).await.unwrap();
    // An empty list may mean a missing database, so the connector asks.
    for _ in [names, functions].iter().filter(|listed| listed.is_empty()) {
        metastore.database(&database).await.unwrap();
    }
    count
}

/// A run's calls at a run's concurrency, with nothing kept.
async fn floor(uri: &str) {
    let metastore = Arc::new(Metastore::new(uri, None, Duration::from_secs(60)).unwrap());
    let databases = stream::iter(metastore.database_names().await.unwrap());
    let counts = databases
        .map(|database| tokio::spawn(read_database(metastore.clone(), database)))
        .buffer_unordered(CONCURRENCY);
    assert_eq!(counts.try_fold(0, async |sum, count| Ok(sum + count)).await.unwrap(), TABLES);
}

/// A first run's seconds, and the server's peak memory.
async fn discover(uri: &str, keys: &str) -> [f64; 2] {
    let properties = [("uri".into(), uri.into()), ("keys".into(), keys.into())].into();
    let subject = Subject::new(IngestionSource {
        provider: "hive".into(),
        catalog: "hive".into(),
        properties,
        ..IngestionSource::default()
    })
    .await;
    let (seconds, counts) = subject.discover().await;
    assert_eq!(counts.added, TABLES as u64 + 1);
    [seconds, subject.peak_megabytes()]
}

fn datahub(address: &str) -> [f64; 2] {
    let printed = python("datahub_bench.py", &[tool("datahub").to_str().unwrap(), address]);
    let figures: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(figures["tables"], TABLES);
    ["seconds", "peak_megabytes"].map(|key| figures[key].as_f64().unwrap())
}

pub async fn run() {
    let kept = concat!(env!("CARGO_TARGET_TMPDIR"), "/hive-bench");
    // DataHub reads tables with a call that Hive 4.0.1 no longer has.
    let server = RealServer::start("hive2", &[("TARN_TEST_KEEP_DIR", kept)]);
    let (uri, host, port) = (server.get("uri"), server.get("host"), server.get("port"));
    python("hive_seed_bench.py", &[&host, &port, &TABLES.to_string()]);
    for _ in 0..WARM_UPS {
        floor(&uri).await;
    }
    let [floor, tarn, memory, keyed, peer, peer_memory] = medians(TURNS, async || {
        let [peer, peer_memory] = datahub(&format!("{host}:{port}"));
        let [keyed, _] = discover(&uri, "all").await;
        let floor = seconds(floor(&uri)).await;
        let [tarn, memory] = discover(&uri, "none").await;
        [floor, tarn, memory, keyed, peer, peer_memory]
    })
    .await;

    println!("Hive Metastore {}: {TABLES} tables, medians of {TURNS} turns", server.get("version"));
    show("fetch floor", floor, "s");
    show("Tarn, first run without keys, as DataHub reads none", tarn, "s");
    show("Tarn, first run with keys", keyed, "s");
    show("DataHub", peer, "s");
    show("Tarn's peak RSS", memory, "MB");
    show("DataHub's peak RSS", peer_memory, "MB");
    at_most("Tarn / floor", tarn / floor, "x", 1.25);
    at_least("DataHub / Tarn", peer / tarn, "x", 12.0);
    at_most("Tarn's memory / DataHub's", memory / peer_memory, "x", 0.2);
}
