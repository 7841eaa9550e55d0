//! Kills, broken networks, a failing store and too much load. `docs/reliability.md` has the method.
//!
//! `TARN_FAULTS=long` selects the long form, and `TARN_FAULTS_SEED` repeats the choices of a run.

mod full_disk;
mod index;
mod kills;
mod ledger;
mod load;
mod overload;
mod postgres;
mod process;
mod proxied;
mod replicas;
mod runs;
mod soak;
mod source;

use std::{
    env,
    io::{self, Write},
    sync::LazyLock,
    time::{Duration, Instant},
};

use fastrand::Rng;
use tarn_test_support::{RealServer, Setup};

use crate::setup;

const METALAKE: &str = "metalakes/default";
const SHORT_LEASE: [&str; 2] = ["--lease-seconds", "2"];
/// Only keeps a broken build from hanging.
const PATIENCE: Duration = Duration::from_secs(180);

static SEED: LazyLock<u64> = LazyLock::new(|| match env::var("TARN_FAULTS_SEED") {
    Ok(seed) => seed.parse().expect("TARN_FAULTS_SEED must be a whole number"),
    Err(_) => u64::from(fastrand::u32(..)),
});

/// The value for the form that is being run.
fn sized<T>(short: T, long: T) -> T {
    match env::var("TARN_FAULTS").as_deref() {
        Ok("long") => long,
        Ok("short") | Err(_) => short,
        Ok(other) => panic!("TARN_FAULTS is {other}, not short or long"),
    }
}

/// Each purpose has a sequence of its own, so a test makes the same choices whichever others are run.
fn dice(purpose: &str) -> Rng {
    // Shown only if the test fails.
    eprintln!("TARN_FAULTS_SEED={} decides {purpose}", *SEED);
    Rng::with_seed(purpose.bytes().fold(*SEED, |mixed, byte| mixed.wrapping_mul(31) ^ u64::from(byte)))
}

/// Prints a row for `docs/reliability.md`. `eprintln!` would be captured.
fn summarize(setup: &Setup, fault: &str, how_often: &str, result: &str) {
    let store = if setup.database_url.is_some() { "PostgreSQL" } else { "SQLite" };
    let row = format!("faults | {fault} | {store} | {how_often} | {result} | seed {}\n", *SEED);
    io::stderr().write_all(row.as_bytes()).unwrap();
}

/// As `eventually`, for what lasts only milliseconds.
async fn soon(what: &str, mut has_happened: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !has_happened().await {
        assert!(started.elapsed() < PATIENCE, "waited in vain until {what}");
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

async fn sleep_up_to(millis: u64, dice: &mut Rng) {
    tokio::time::sleep(Duration::from_millis(dice.u64(..millis))).await;
}

/// A new store on this server, whichever kind the suite runs on.
async fn setup_on(postgres: &RealServer) -> Setup {
    let mut setup = setup().await;
    setup.database_url = Some(postgres.new_database().await);
    setup
}

/// Compares long lists in any order, and shows only where they differ.
#[track_caller]
fn assert_same(what: &str, mut found: Vec<String>, mut expected: Vec<String>) {
    found.sort();
    expected.sort();
    let only_in = |one: &[String], other: &[String]| -> Vec<String> {
        one.iter().filter(|line| other.binary_search(line).is_err()).take(10).cloned().collect()
    };
    assert!(
        found == expected,
        "{what}: {} lines, not {}\nmissing: {:#?}\nunexpected: {:#?}",
        found.len(),
        expected.len(),
        only_in(&expected, &found),
        only_in(&found, &expected)
    );
}
