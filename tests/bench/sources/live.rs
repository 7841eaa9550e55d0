//! A live get through Tarn, beside the same call made straight to the source.

use std::time::Instant;

use fastrand::Rng;
use tarn_client::Client;
use tarn_proto::{AssetKind, GetAssetRequest, View};

use super::{CATALOG, COLUMNS, Source, TABLES, schema_name, table_name};
use crate::{
    measure::{at_most, seconds, show},
    method::{percentile, show_percentile_heading, show_percentiles, time_for_calls},
    subject::{Health, Subject},
};

const WARM_UP_ROUNDS: usize = 300;
const SECONDS_A_TURN: usize = 3;

pub(super) trait Direct: Source {
    /// The seconds of the one call that Tarn makes for a table, on an open connection. The answer is checked.
    async fn time_get(&self, schema: &str, table: &str) -> f64;
}

async fn time_through_tarn(client: &Client, schema: &str, table: &str) -> f64 {
    let name = client.asset_name(AssetKind::Table, &format!("{CATALOG}.{schema}.{table}")).unwrap();
    let request = GetAssetRequest { name: name.to_string(), view: View::Live.into(), as_of_time: None };
    let (mut assets, started) = (client.assets(), Instant::now());
    let reply = assets.get_asset(request).await;
    let (taken, asset) = (started.elapsed().as_secs_f64(), reply.unwrap().into_inner());
    assert_eq!((asset.short_name.as_str(), asset.columns.len()), (table, COLUMNS));
    taken
}

/// The milliseconds of a health check, a direct get and a get through Tarn. The gets take turns to go first.
async fn round(source: &impl Direct, client: &Client, health: &Health, number: usize) -> [f64; 3] {
    let table = Rng::with_seed(number as u64).usize(..TABLES);
    let (schema, table) = (schema_name(table), table_name(table));
    let mut taken = [seconds(health.clone().check()).await, 0.0, 0.0];
    for is_direct in [number.is_multiple_of(2), !number.is_multiple_of(2)] {
        if is_direct {
            taken[1] = source.time_get(&schema, &table).await;
        } else {
            taken[2] = time_through_tarn(client, &schema, &table).await;
        }
    }
    taken.map(|seconds| seconds * 1e3)
}

pub(super) async fn compare(source: &impl Direct) {
    // A live get also looks up what the index knows of the table, so the index has them all.
    let subject = Subject::new(source.ingestion()).await;
    assert_eq!(subject.discover().await.1.added, TABLES as u64 + 1);
    let (client, health) = (subject.0.client(), Health::of(&subject.0).await);
    for number in 0..WARM_UP_ROUNDS {
        round(source, &client, &health, number).await;
    }
    let (mut rounds, most_time, started) = (Vec::new(), time_for_calls(SECONDS_A_TURN), Instant::now());
    while started.elapsed() < most_time {
        let number = WARM_UP_ROUNDS + rounds.len();
        rounds.push(round(source, &client, &health, number).await);
    }
    let [checks, direct, through] =
        [0_usize, 1, 2].map(|call| rounds.iter().map(|taken| taken[call]).collect::<Vec<f64>>());
    let added = percentile(&through, 50) - percentile(&direct, 50);

    println!("\nA live get from {}", source.title());
    show_percentile_heading(&format!("one at a time, {} calls of each", rounds.len()));
    show_percentiles("Tarn's gRPC health check", &checks);
    show_percentiles("straight to the source", &direct);
    show_percentiles("through Tarn", &through);
    show("what Tarn adds at p50", added, "ms");
    at_most("what Tarn adds / a health check", added / percentile(&checks, 50), "x", 3.0);
}
