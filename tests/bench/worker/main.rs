//! Benchmarks of the worker, through the `tarn` command that is built beside it.
//!
//! `cargo build --release && cargo bench -p tarn-worker -- csv sql tap`

#![allow(clippy::unwrap_used)]

mod csv;
#[allow(dead_code, reason = "it is shared with the server's benchmarks")]
#[path = "../measure.rs"]
mod measure;
mod server;
mod sql;
mod tap;

const NAMES: [&str; 3] = ["csv", "sql", "tap"];

/// The baselines allocate as the worker does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|arg| arg == name);
    assert!(chosen.iter().all(|name| NAMES.contains(&name.as_str())), "the benchmarks are {NAMES:?}");
    if is_chosen("csv") {
        csv::run().await;
    }
    if is_chosen("sql") {
        sql::run().await;
    }
    if is_chosen("tap") {
        tap::run().await;
    }
}
