//! Discovery of a Unity estate, beside the fetch floor.

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, TryStreamExt, stream};
use tarn_proto::IngestionSource;
use tarn_unitycatalog::TablePage;

use crate::{
    estate::{Estate, PAGE_SIZE},
    measure::{at_least, at_most, medians, seconds, show},
    method::turns,
    subject::Subject,
};

const TABLES: usize = 100_000;
pub const CONCURRENCY: usize = 16;
const LATENCY: Duration = Duration::from_millis(20);

/// Follows one listing to its end, parsing each page as the connector does. Returns the names.
async fn list(http: reqwest::Client, url: String) -> Vec<String> {
    let (mut names, mut token) = (Vec::new(), None::<String>);
    loop {
        let reply = http
            .get(&url)
            .query(&[("max_results", PAGE_SIZE)])
            .query(&[("page_token", &token)])
            .send()
            .await
            .unwrap();
        let page: TablePage = serde_json::from_slice(&reply.bytes().await.unwrap()).unwrap();
        names.extend(page.items.into_iter().flatten().map(|item| item.name));
        token = page.next_page_token;
        if token.is_none() {
            return names;
        }
    }
}

/// A run's requests at a run's concurrency, parsed and thrown away.
async fn floor(host: &str) {
    let (http, api) =
        (reqwest::Client::builder().no_proxy().build().unwrap(), format!("{host}/api/2.1/unity-catalog"));
    list(http.clone(), format!("{api}/catalogs")).await;
    let schemas = list(http.clone(), format!("{api}/schemas?catalog_name=estate")).await;
    let urls = schemas.iter().flat_map(|schema| {
        ["tables", "volumes", "functions", "models"]
            .map(|kind| format!("{api}/{kind}?catalog_name=estate&schema_name={schema}"))
    });
    let listings =
        stream::iter(urls).map(|url| tokio::spawn(list(http.clone(), url))).buffer_unordered(CONCURRENCY);
    assert_eq!(listings.try_fold(0, async |count, names| Ok(count + names.len())).await.unwrap(), TABLES);
}

/// A new server after its first run of an estate, and that run's seconds.
pub async fn first_run(host: &str, concurrency: usize, tables: usize) -> (Subject, f64) {
    let properties = [("host".into(), host.into()), ("concurrency".into(), concurrency.to_string())].into();
    let subject = Subject::new(IngestionSource {
        provider: "unitycatalog".into(),
        properties,
        ..IngestionSource::default()
    })
    .await;
    let (seconds, counts) = subject.discover().await;
    assert_eq!(counts.added, tables as u64 + 1);
    (subject, seconds)
}

/// The seconds of a first run and of an unchanged one, and the server's peak memory.
async fn discover_twice(host: &str, tables: usize) -> [f64; 3] {
    let (subject, first) = first_run(host, CONCURRENCY, tables).await;
    let (again, counts) = subject.discover().await;
    assert_eq!(counts.unchanged, tables as u64 + 1);
    [first, again, subject.peak_megabytes()]
}

pub async fn run() {
    let [large, small] = [TABLES, TABLES / 10].map(|tables| Arc::new(Estate::ready_made(tables)));
    let (host, small_host, slow_host) =
        (large.serve(Duration::ZERO).await, small.serve(Duration::ZERO).await, large.serve(LATENCY).await);
    let [floor, first, again, memory, small_memory, slow_first] = medians(turns(), async || {
        let floor = seconds(floor(&host)).await;
        let [first, again, memory] = discover_twice(&host, TABLES).await;
        let [.., small_memory] = discover_twice(&small_host, TABLES / 10).await;
        let slow_first = first_run(&slow_host, CONCURRENCY, TABLES).await.1;
        [floor, first, again, memory, small_memory, slow_first]
    })
    .await;
    let serial_first = first_run(&slow_host, 1, TABLES).await.1;

    println!("\nUnity Catalog: {TABLES} tables, medians of {} turns", turns());
    show("fetch floor", floor, "s");
    show("first run", first, "s");
    show("unchanged run", again, "s");
    show("first run at 20 ms a request", slow_first, "s");
    show("the same, one request at a time (one turn)", serial_first, "s");
    at_most("first run / floor", first / floor, "x", 5.0);
    at_most("unchanged run / floor", again / floor, "x", 1.5);
    at_most("peak RSS", memory, "MB", 200.0);
    at_most(&format!("peak RSS / that of {} tables", TABLES / 10), memory / small_memory, "x", 1.5);
    at_least("at 20 ms a request: one at a time / concurrent", serial_first / slow_first, "x", 8.0);
}
