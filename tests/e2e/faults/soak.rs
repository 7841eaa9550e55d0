//! One server under steady mixed load, whose memory and descriptors must level off.

use std::time::{Duration, Instant};

use futures::TryStreamExt;
use tarn_proto::View;
use tarn_test_support::{Tarn, unity::Flavor};

use super::{
    index::indexed,
    ledger::{FEW_NAMES, Ledger},
    load::Load,
    process::{MIB, descriptors, memory, metric},
    runs, sized,
    source::Source,
    summarize,
};
use crate::discovery::Lake;

const SAMPLES: usize = 40;
/// Pools open connections on demand. This is still less than one for each visit of the short form.
const MOST_NEW_DESCRIPTORS: usize = 16;

/// What comes and goes: a connection, a stream that is abandoned, an export, a live call and a scrape.
async fn visit(tarn: &Tarn, source: &Source) {
    let client = tarn.client();
    client.watch_changes(None).try_next().await.unwrap().unwrap();
    assert!(indexed(&client).await.contains_key(source.name));
    client.list_schemas(&client.catalog_name(source.name), View::Live).try_next().await.unwrap().unwrap();
    assert_eq!(metric(tarn, "tarn_ready ").await, 1);
}

/// The cache of SQLite's writer grows with the store up to 12 MB, which the load would take most of the
/// soak to reach. So more than that is written, and deleted again.
async fn start_with_a_full_cache() -> Tarn {
    let lake = Lake::with_tables(Flavor::OpenSource, &[]).await;
    let names: Vec<String> = (0..100).map(|number| format!("column_{number:0>90}")).collect();
    let columns: Vec<(&str, &str)> = names.iter().map(|name| (name.as_str(), "int")).collect();
    for number in 0..sized(1, 1500) {
        lake.unity.table(&format!("ballast.s.t{number}"), &columns);
    }
    lake.ingest(&[], 0).await;
    for line in ["ingestion delete lake", "catalog delete ballast --force"] {
        lake.tarn.run(line).await.exits(0);
    }
    lake.tarn
}

/// The medians of the second quarter and of the last. The first is for caches and pools to fill.
fn early_and_late(samples: &[usize]) -> [usize; 2] {
    [1, 3].map(|quarter| {
        let mut part = samples.chunks(SAMPLES / 4).nth(quarter).unwrap().to_vec();
        part.sort_unstable();
        part[part.len() / 2]
    })
}

#[tokio::test]
async fn memory_and_descriptors_stay_flat() {
    let length = Duration::from_secs(sized(6, 20 * 60));
    let (tarn, mut source) = (start_with_a_full_cache().await, Source::new("shop", 40).await);
    let ledger = Ledger::open(&tarn, FEW_NAMES).await;
    source.save(&tarn).await;
    source.assert_discovered(&tarn).await;

    let (started, mut load) = (Instant::now(), Load::mixed(&tarn, &ledger, source.name));
    let (mut bytes, mut open) = (Vec::new(), Vec::new());
    for sample in 1..=SAMPLES {
        source.change();
        source.unity.clear_requests();
        loop {
            visit(&tarn, &source).await;
            tokio::time::sleep(Duration::from_millis(50)).await;
            if started.elapsed() >= length.mul_f64(sample as f64 / SAMPLES as f64) {
                break;
            }
        }
        load = load.unbroken().await;
        // Not the pages of files, which the system takes back when it needs them.
        bytes.push(memory(&tarn, "RssAnon"));
        open.push(descriptors(&tarn));
    }
    let seconds = started.elapsed().as_secs();
    load.finish().await;

    let ([early_bytes, late_bytes], [early_open, late_open]) =
        (early_and_late(&bytes), early_and_late(&open));
    // In the short form the caches are still filling, so it finds only a gross leak.
    let allowance = sized(64 * MIB, early_bytes / 10 + 4 * MIB);
    assert!(late_bytes <= early_bytes + allowance, "memory grows: {bytes:?}");
    assert!(late_open <= early_open + MOST_NEW_DESCRIPTORS, "descriptors grow: {open:?}");
    let run_count = runs::all_ended(&tarn).await.len();
    source.assert_discovered(&tarn).await;
    ledger.assert_kept(&tarn).await;

    let how_often = format!("{seconds} s, {} writes, {run_count} runs", ledger.acknowledged());
    let (early_mib, late_mib) = (early_bytes / MIB, late_bytes / MIB);
    let result = format!("memory {early_mib} then {late_mib} MiB, descriptors {early_open} then {late_open}");
    summarize(&tarn.setup, "soak", &how_often, &result);
}
