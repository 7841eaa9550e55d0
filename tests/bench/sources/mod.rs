//! Real sources, each seeded with the same tables: discovery beside DataHub's ingestion and the fetch
//! floor, and live gets.

pub mod hive;
pub mod iceberg;
mod live;
pub mod postgres;

use serde_json::Value;
use tarn_proto::IngestionSource;
use tarn_test_support::{python, tool};

use crate::{
    measure::{medians, seconds, show},
    method::{turns, warm_up},
    subject::Subject,
};

/// `hive_seed_bench.py` has the same shape and names.
const TABLES: usize = 2000;
const SCHEMAS: usize = 20;
const COLUMNS: usize = 20;
const CATALOG: &str = "bench";
const PAGE_SIZE: usize = 100;
const TIMES_FASTER_THAN_DATAHUB: f64 = 12.0;
const TIMES_THE_FLOOR: f64 = 1.25;

/// The schema that holds the table of this number.
fn schema_name(table: usize) -> String {
    format!("bench_{:02}", table % SCHEMAS)
}

fn table_name(table: usize) -> String {
    format!("table_{table:06}")
}

fn column_name(column: usize) -> String {
    format!("column_{column:02}")
}

fn ingestion(provider: &str, properties: &[(&str, &str)]) -> IngestionSource {
    IngestionSource {
        provider: provider.into(),
        catalog: CATALOG.into(),
        properties: properties.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect(),
        ..IngestionSource::default()
    }
}

trait Source {
    fn title(&self) -> String;

    /// Asks for the facts that DataHub collects.
    fn ingestion(&self) -> IngestionSource;

    /// The `source` of DataHub's recipe.
    fn recipe(&self) -> Value;

    /// A run's calls at a run's concurrency, on new connections, with nothing kept.
    async fn floor(&self);
}

/// A first run's seconds, and the server's peak memory.
async fn discover(source: IngestionSource) -> [f64; 2] {
    let subject = Subject::new(source).await;
    let (seconds, counts) = subject.discover().await;
    let memory = subject.peak_megabytes();
    assert_eq!(counts.added, TABLES as u64 + 1);
    let is_whole = |asset: &&Value| asset["columns"].as_array().is_some_and(|all| all.len() == COLUMNS);
    assert_eq!(subject.0.export().await.assets.iter().filter(is_whole).count(), TABLES);
    [seconds, memory]
}

/// The seconds of an ingestion into a file, and its peak memory.
fn datahub(recipe: &Value) -> [f64; 2] {
    let printed = python("datahub_bench.py", &[tool("datahub").to_str().unwrap(), &recipe.to_string()]);
    let figures: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(figures["tables"], TABLES, "{figures}");
    assert_eq!(figures["columns"], TABLES * COLUMNS, "{figures}");
    ["seconds", "peak_megabytes"].map(|key| figures[key].as_f64().unwrap())
}

struct Ratios {
    tarn_to_floor: f64,
    datahub_to_tarn: f64,
    memory_to_datahub: f64,
}

impl Ratios {
    /// No tool can be faster than the source, so one of the two targets is enough.
    fn show_either_target(&self) {
        let is_met =
            self.datahub_to_tarn >= TIMES_FASTER_THAN_DATAHUB || self.tarn_to_floor <= TIMES_THE_FLOOR;
        let target = format!(
            "x   target at least {TIMES_FASTER_THAN_DATAHUB}, or within {TIMES_THE_FLOOR} of the floor: {}",
            if is_met { "met" } else { "MISSED" }
        );
        show("Tarn's memory / DataHub's", self.memory_to_datahub, "x");
        show("Tarn / floor", self.tarn_to_floor, "x");
        show("DataHub / Tarn", self.datahub_to_tarn, &target);
    }
}

async fn beside_datahub(source: &impl Source) -> Ratios {
    warm_up(async || source.floor().await).await;
    let [floor, tarn, memory, peer, peer_memory] = medians(turns(), async || {
        let [peer, peer_memory] = datahub(&source.recipe());
        let floor = seconds(source.floor()).await;
        let [tarn, memory] = discover(source.ingestion()).await;
        [floor, tarn, memory, peer, peer_memory]
    })
    .await;

    println!("\nDiscovering {}: {TABLES} tables, medians of {} turns", source.title(), turns());
    show("fetch floor", floor, "s");
    show("Tarn's first run", tarn, "s");
    show("DataHub", peer, "s");
    show("Tarn's peak RSS", memory, "MB");
    show("DataHub's peak RSS", peer_memory, "MB");
    Ratios {
        tarn_to_floor: tarn / floor,
        datahub_to_tarn: peer / tarn,
        memory_to_datahub: memory / peer_memory,
    }
}
