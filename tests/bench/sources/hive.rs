//! A real Hive Metastore.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use tarn_hive::{Metastore, idl};
use tarn_proto::IngestionSource;
use tarn_test_support::{RealServer, python};

use super::{
    PAGE_SIZE, Source, TABLES, TIMES_FASTER_THAN_DATAHUB, TIMES_THE_FLOOR, beside_datahub, discover,
    ingestion,
    live::{self, Direct},
};
use crate::measure::{at_least, at_most, show};

const CONCURRENCY: usize = 16;

struct Hive {
    metastore: Metastore,
    server: RealServer,
}

fn connect(server: &RealServer) -> Metastore {
    Metastore::new(&server.get("uri"), None, Duration::from_secs(60)).unwrap()
}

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

impl Hive {
    /// Its folder is kept, so only the first run has to create the tables.
    fn seeded() -> Self {
        let kept = concat!(env!("CARGO_TARGET_TMPDIR"), "/hive-bench");
        // DataHub reads tables with a call that Hive 4.0.1 no longer has.
        let server = RealServer::start("hive2", &[("TARN_TEST_KEEP_DIR", kept)]);
        python("hive_seed_bench.py", &[&server.get("host"), &server.get("port"), &TABLES.to_string()]);
        Self { metastore: connect(&server), server }
    }

    fn with_keys(&self, keys: &str) -> IngestionSource {
        ingestion("hive", &[("uri", self.server.get("uri").as_str()), ("keys", keys)])
    }
}

impl Source for Hive {
    fn title(&self) -> String {
        format!("Hive Metastore {}", self.server.get("version"))
    }

    fn ingestion(&self) -> IngestionSource {
        self.with_keys("none")
    }

    fn recipe(&self) -> Value {
        let address = format!("{}:{}", self.server.get("host"), self.server.get("port"));
        let config = json!({"connection_type": "thrift", "host_port": address, "use_kerberos": false});
        json!({"type": "hive-metastore", "config": config})
    }

    async fn floor(&self) {
        let metastore = Arc::new(connect(&self.server));
        let databases = stream::iter(metastore.database_names().await.unwrap());
        let counts = databases
            .map(|database| tokio::spawn(read_database(metastore.clone(), database)))
            .buffer_unordered(CONCURRENCY);
        assert_eq!(counts.try_fold(0, async |sum, count| Ok(sum + count)).await.unwrap(), TABLES);
    }
}

impl Direct for Hive {
    async fn time_get(&self, schema: &str, table: &str) -> f64 {
        let started = Instant::now();
        let found = self.metastore.table(schema, table).await;
        let taken = started.elapsed().as_secs_f64();
        assert_eq!(found.unwrap().text(idl::table::NAME), table);
        taken
    }
}

pub async fn run([wants_discovery, wants_live]: [bool; 2]) {
    let hive = Hive::seeded();
    if wants_discovery {
        let ratios = beside_datahub(&hive).await;
        let [keyed, _] = discover(hive.with_keys("all")).await;
        show("Tarn with keys, which DataHub does not read (one turn)", keyed, "s");
        at_most("Tarn / floor", ratios.tarn_to_floor, "x", TIMES_THE_FLOOR);
        at_least("DataHub / Tarn", ratios.datahub_to_tarn, "x", TIMES_FASTER_THAN_DATAHUB);
        at_most("Tarn's memory / DataHub's", ratios.memory_to_datahub, "x", 0.2);
    }
    if wants_live {
        live::compare(&hive).await;
    }
}
