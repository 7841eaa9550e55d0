//! The server's benchmarks. Each figure stands beside a baseline from the same run.
//!
//! `scripts/bench` runs these and the worker's, and `cargo bench -- NAME…` these alone.

#![allow(clippy::unwrap_used)]

mod estate;
mod measure;
mod method;
mod million;
mod queries;
mod sources;
mod subject;
mod unity;

use std::{panic::AssertUnwindSafe, process::ExitCode, time::Instant};

use futures::FutureExt;

const NAMES: [&str; 11] = [
    "unity",
    "million",
    "hive",
    "iceberg",
    "postgres",
    "live-hive",
    "live-iceberg",
    "start-sqlite",
    "start-postgres",
    "queries-sqlite",
    "queries-postgres",
];

/// The baselines allocate as the server does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The part before a dash chooses all that start with it.
fn chooses(argument: &str, name: &str) -> bool {
    argument == name || name.split_once('-').is_some_and(|(group, _)| group == argument)
}

struct Suite {
    arguments: Vec<String>,
    has_failed: bool,
}

impl Suite {
    /// Runs benchmarks that share their setting, if any is chosen. `work` is told which are.
    /// A failure does not cost the figures of those that follow.
    async fn run<const N: usize>(&mut self, names: [&str; N], work: impl AsyncFnOnce([bool; N])) {
        let is_chosen =
            |name: &str| self.arguments.is_empty() || self.arguments.iter().any(|it| chooses(it, name));
        let (wanted, started) = (names.map(is_chosen), Instant::now());
        let title = names.into_iter().filter(|name| is_chosen(name)).collect::<Vec<_>>().join(", ");
        if title.is_empty() {
            return;
        }
        eprintln!("running {title}");
        if AssertUnwindSafe(work(wanted)).catch_unwind().await.is_err() {
            println!("\nFAILED: {title}");
            self.has_failed = true;
        }
        eprintln!("{title} took {} s", started.elapsed().as_secs());
    }
}

#[tokio::main]
async fn main() -> ExitCode {
    _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let arguments: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let is_known = |argument: &String| NAMES.iter().any(|name| chooses(argument, name));
    assert!(arguments.iter().all(is_known), "the benchmarks are {NAMES:?}");

    let mut suite = Suite { arguments, has_failed: false };
    suite.run(["unity"], async |_| unity::run().await).await;
    suite.run(["million"], async |_| million::run().await).await;
    suite.run(["hive", "live-hive"], sources::hive::run).await;
    suite.run(["iceberg", "live-iceberg"], sources::iceberg::run).await;
    suite.run(["postgres"], async |_| sources::postgres::run().await).await;
    suite.run(["start-sqlite", "queries-sqlite"], queries::on_sqlite).await;
    suite.run(["start-postgres", "queries-postgres"], queries::on_postgres).await;
    if suite.has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
