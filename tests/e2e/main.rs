//! The built binary, used as people use it. `TARN_TEST_STORE=postgres` runs it all on PostgreSQL.

#![allow(clippy::unwrap_used)]

mod access;
mod annotations;
mod archives;
mod artifacts;
mod audit;
mod backup;
mod console;
mod contract;
mod datris;
mod delta;
mod destinations;
mod discovery;
mod enabling;
mod estate;
mod explain;
#[cfg(target_os = "linux")]
mod faults;
mod favorites;
mod fetching;
mod flows;
mod git;
mod gravitino;
mod history;
mod iceberg_rest;
mod identity;
mod labels;
#[cfg(target_os = "linux")]
mod limits;
mod lineage;
mod llm;
mod managed;
mod mcp;
mod namespaces;
mod native_keys;
mod onboarding;
mod pipelines;
mod policies;
mod properties;
mod schedules;
mod scripts;
mod search;
mod secrets;
mod server;
mod sql;
mod tables;
mod tags;
mod taps;
mod tpc;
mod triggers;
mod trust;
mod unity_rest;
mod webhooks;
mod worker;

use std::time::Duration;

use tarn_test_support::{Setup, Tarn};

/// The binary that `TARN_TEST_BINARY` names, or else the one that cargo has built.
fn program() -> String {
    std::env::var("TARN_TEST_BINARY").unwrap_or_else(|_| env!("CARGO_BIN_EXE_tarn").into())
}

async fn setup() -> Setup {
    Setup::new(&program()).await
}

async fn start() -> Tarn {
    setup().await.start(&[]).await
}

async fn start_with_worker() -> Tarn {
    setup().await.with_worker().start(&[]).await
}

/// Waits for something that must happen. The limit only keeps a broken build from hanging.
async fn eventually(what: &str, mut has_happened: impl AsyncFnMut() -> bool) {
    for _ in 0..3000 {
        if has_happened().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("waited in vain until {what}");
}
