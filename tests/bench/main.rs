//! Benchmarks of discovery and of reads. Each figure is a ratio to a baseline from the same run.
//!
//! `cargo bench -- unity` needs nothing installed; `cargo bench -- hive` starts a real metastore.
//! `cargo bench -- queries` reads a large index on both stores, and `queries-sqlite` or
//! `queries-postgres` on one.

#![allow(clippy::unwrap_used)]

mod estate;
mod hive;
mod measure;
mod queries;
mod subject;
mod unity;

const NAMES: [&str; 5] = ["unity", "hive", "queries", "queries-sqlite", "queries-postgres"];

/// The baselines allocate as the server does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() {
    _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let chosen: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|arg| arg == name);
    assert!(chosen.iter().all(|name| NAMES.contains(&name.as_str())), "the benchmarks are {NAMES:?}");
    if is_chosen("unity") {
        unity::run().await;
    }
    if is_chosen("hive") {
        hive::run().await;
    }
    if is_chosen("queries") || is_chosen("queries-sqlite") {
        queries::on_sqlite().await;
    }
    if is_chosen("queries") || is_chosen("queries-postgres") {
        queries::on_postgres().await;
    }
}
