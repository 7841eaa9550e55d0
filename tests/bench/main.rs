//! Discovery benchmarks. Each figure is a ratio to a baseline from the same run.
//!
//! `cargo bench -- unity` needs nothing installed; `cargo bench -- hive` starts a real metastore.

#![allow(clippy::unwrap_used)]

mod estate;
mod hive;
mod measure;
mod unity;

/// The baselines allocate as the server does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() {
    _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let chosen: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|arg| arg == name);
    assert!(chosen.iter().all(|name| name == "unity" || name == "hive"), "the benchmarks are unity and hive");
    if is_chosen("unity") {
        unity::run().await;
    }
    if is_chosen("hive") {
        hive::run().await;
    }
}
