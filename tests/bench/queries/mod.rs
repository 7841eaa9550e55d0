//! Reads of a large index, beside those of a small one, the health check, the same reads during a run,
//! and those of users who may see a tenth of it. The same index serves to time a server's start.

mod limited;
mod rates;
mod reads;
mod searches;
mod source;
mod start;
mod warehouse;
mod words;

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use limited::Tenth;
use reads::{Reader, Timings};
use searches::TERMS;
use source::Source;
use tarn_proto::IngestionSource;
use tarn_test_support::{RealServer, Setup, run_sql};
use warehouse::ASSETS_A_CATALOG;

use crate::{
    measure::{at_least, at_most, show},
    method::{percentile, show_percentile_heading, show_percentiles},
    subject::{Subject, new_setup},
};

/// Sizes, in catalogs.
const SMALL: usize = 1;
const LARGE: usize = 10;
const WRITTEN: usize = 2;
const WARM_UP_ROUNDS: usize = 30;

/// Each measurement draws other names, so that none finds its rows cached by the one before.
#[derive(Clone, Copy)]
enum Seed {
    WarmUp = 1,
    Idle,
    Rates,
    Writing,
    Limited,
}

/// Runs a new ingestion of the source, and returns the run's seconds.
async fn discover(subject: &Subject, source: &Source, host: String) -> f64 {
    let (ingestion, properties) = (format!("from-{}", source.catalogs.start), [("host".into(), host)].into());
    let config =
        IngestionSource { provider: "unitycatalog".into(), properties, ..IngestionSource::default() };
    subject.save(&ingestion, config).await;
    let (seconds, counts) = subject.run(&ingestion).await;
    assert_eq!(counts.added as usize, source.size() + source.catalogs.len());
    eprintln!("discovered {} assets in {seconds:.1} s", source.size());
    seconds
}

/// Adds the catalogs, and returns the run's seconds.
async fn grow(subject: &Subject, catalogs: Range<usize>) -> f64 {
    let (source, host) = Source::serve(catalogs).await;
    let seconds = discover(subject, &source, host).await;
    // Autovacuum would do this within a minute, and so change plans in the middle of a measurement.
    if let Some(url) = &subject.0.setup.database_url {
        run_sql(url, "ANALYZE").await;
    }
    seconds
}

/// Reads an index of so many catalogs, with nothing else going on.
async fn read_idle(subject: &Subject, catalogs: usize) -> Timings {
    let client = subject.0.client();
    let reader = Reader { client: &client, whole: catalogs, growing: 0 };
    reader.rounds(Seed::WarmUp as u64, |done| done < WARM_UP_ROUNDS).await;
    reader.rounds(Seed::Idle as u64, |_| true).await
}

/// A run fetches only as fast as it writes, so it is writing from its first page to its last.
/// Also returns how many assets it took in a second meanwhile.
async fn read_during_run(subject: &Subject) -> (f64, Timings) {
    let (source, host) = Source::serve(LARGE..LARGE + WRITTEN).await;
    let client = subject.0.client();
    let reader = Reader { client: &client, whole: LARGE, growing: WRITTEN };
    reader.rounds(Seed::WarmUp as u64, |done| done < WARM_UP_ROUNDS).await;
    let reading = async {
        while source.served() == 0 {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        let (before, started) = (source.served(), Instant::now());
        let timings = reader.rounds(Seed::Writing as u64, |_| source.served() < source.size()).await;
        ((source.served() - before) as f64 / started.elapsed().as_secs_f64(), timings)
    };
    let (_, read) = tokio::join!(discover(subject, &source, host), reading);
    read
}

/// Each read's name and timings, and how many times slower it may be in the large index.
fn by_read(timings: &Timings) -> [(&'static str, &[f64], f64); 4] {
    [
        ("get", timings.get.as_slice(), 2.0),
        ("list page", timings.list.as_slice(), 2.0),
        ("search", timings.search.as_slice(), 5.0),
        ("depth-3 lineage", timings.lineage.as_slice(), 2.0),
    ]
}

fn show_timings(when: &str, timings: &Timings) {
    show_percentile_heading(&format!("{when}, {} calls of each", timings.get.len()));
    for (read, taken, _) in by_read(timings) {
        show_percentiles(read, taken);
    }
    for (place, term) in TERMS.iter().enumerate() {
        let taken: Vec<f64> = timings.search.iter().copied().skip(place).step_by(TERMS.len()).collect();
        show_percentiles(&format!("search, {term} terms alone"), &taken);
    }
}

fn show_limited(user: &str, [whole, limited]: &[Timings; 2]) {
    show_percentile_heading(&format!("{user} and the administrator, {} calls of each", whole.get.len()));
    let reads = [("get", &whole.get, &limited.get, 1.3), ("search", &whole.search, &limited.search, 2.0)];
    for (read, whole, limited, _) in reads {
        show_percentiles(&format!("{read}, administrator"), whole);
        show_percentiles(&format!("{read}, {user}"), limited);
    }
    for (read, whole, limited, target) in reads {
        let ratio = percentile(limited, 95) / percentile(whole, 95);
        at_most(&format!("{read} p95: {user} / administrator"), ratio, "x", target);
    }
}

async fn new_store(postgres: Option<&RealServer>) -> Setup {
    let mut setup = new_setup().await;
    setup.database_url = match postgres {
        Some(server) => Some(server.new_database().await),
        None => None,
    };
    setup
}

async fn run(store: &str, postgres: Option<&RealServer>, [wants_start, wants_reads]: [bool; 2]) {
    let setup = new_store(postgres).await;
    let mut subject = Subject(setup.start(&[]).await);
    let [few, many, written] = [SMALL, LARGE, WRITTEN].map(|catalogs| catalogs * ASSETS_A_CATALOG);

    let first_run = grow(&subject, 0..SMALL).await;
    let small = if wants_reads { Some(read_idle(&subject, SMALL).await) } else { None };
    let second_run = grow(&subject, SMALL..LARGE).await;
    if wants_start {
        assert_eq!(subject.0.stop().await, Some(0));
        start::compare(store, &new_store(postgres).await, &setup).await;
        subject = Subject(setup.start(&[]).await);
    }
    let Some(small) = small else { return };
    let large = read_idle(&subject, LARGE).await;
    let [health_rate, storeless_rate, get_rate] =
        rates::health_and_get(&subject.0, many, Seed::Rates as u64).await;
    let mut by_user = Vec::new();
    for tenth in [Tenth::Catalog, Tenth::Schemas] {
        by_user.push((
            tenth.name(),
            limited::beside_administrator(&subject.0, tenth, Seed::Limited as u64).await,
        ));
    }
    let (write_rate, busy) = read_during_run(&subject).await;

    println!("\nQueries on {store}: {few} and {many} assets");
    show(&format!("discovery of the first {few}"), first_run, "s");
    show(&format!("discovery of the other {}", many - few), second_run, "s");
    show_timings(&format!("at {few}"), &small);
    show_timings(&format!("at {many}"), &large);
    show_timings(&format!("while a run adds {written} more"), &busy);
    show("that run's pace meanwhile", write_rate, "assets/s");
    show(&format!("health checks, {} at a time", rates::CONCURRENCY), health_rate, "/s");
    show(&format!("calls that read no store, {} at a time", rates::CONCURRENCY), storeless_rate, "/s");
    show(&format!("gets at {many}, {} at a time", rates::CONCURRENCY), get_rate, "/s");

    for ((read, after, target), (_, before, _)) in by_read(&large).into_iter().zip(by_read(&small)) {
        let ratio = percentile(after, 95) / percentile(before, 95);
        at_most(&format!("{read} p95: at {many} / at {few}"), ratio, "x", target);
    }
    if postgres.is_none() {
        at_least("rate of gets / rate of health checks", get_rate / health_rate, "x", 0.5);
    } else {
        show("rate of gets / rate of health checks", get_rate / health_rate, "x");
    }
    for ((read, during, _), (_, idle, _)) in by_read(&busy).into_iter().zip(by_read(&large)) {
        let ratio = percentile(during, 95) / percentile(idle, 95);
        at_most(&format!("{read} p95: while a run writes / idle"), ratio, "x", 3.0);
    }
    for (user, timings) in &by_user {
        show_limited(user, timings);
    }
}

/// `wanted` says whether to time the start, and whether the reads.
pub async fn on_sqlite(wanted: [bool; 2]) {
    run("SQLite", None, wanted).await;
}

pub async fn on_postgres(wanted: [bool; 2]) {
    let server = RealServer::start("postgres", &[]);
    run(&format!("PostgreSQL {}", server.get("version")), Some(&server), wanted).await;
}
