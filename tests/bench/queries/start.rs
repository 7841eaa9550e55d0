//! How soon a server is ready, and what it holds while idle, on an empty store and on the large index.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    time::{Duration, Instant},
};

use tarn_test_support::{Setup, signal};

use super::{
    LARGE,
    reads::Reader,
    warehouse::{ASSETS_A_CATALOG, Relation},
};
use crate::{
    measure::{at_most, show},
    method::{percentile, turns},
};

const ASSETS: usize = LARGE * ASSETS_A_CATALOG;
const STARTS_A_TURN: usize = 5;
/// Time for the work that a server does in the background as it starts.
const SETTLING: Duration = Duration::from_secs(3);

/// The milliseconds from starting the process until `/readyz` says yes. It does without `Setup::start`,
/// whose own cost would be added to both sides of the ratio.
async fn time_to_ready(setup: &Setup, http: &reqwest::Client) -> f64 {
    let mut command = setup.serve(&[]);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let (mut line, started) = (String::new(), Instant::now());
    let mut process = command.spawn().unwrap();
    _ = BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line);
    let reply = http.get(format!("{}/readyz", line.trim().trim_start_matches("listening on "))).send().await;
    let taken = started.elapsed().as_secs_f64() * 1e3;
    let readiness = reply.map(|reply| reply.status());
    signal(process.id(), "TERM");
    let ending = process.wait().unwrap();
    assert_eq!(readiness.unwrap(), reqwest::StatusCode::OK);
    assert!(ending.success(), "the server ended with {ending}");
    taken
}

fn resident_megabytes(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() * 1024.0 / 1e6
}

/// Of a server on each store before any call, and of the one on the full store after a get.
async fn idle_megabytes(empty: &Setup, full: &Setup) -> [f64; 3] {
    let mut servers = [empty.start(&[]).await, full.start(&[]).await];
    tokio::time::sleep(SETTLING).await;
    let [on_empty, on_full] = servers.each_ref().map(|server| resident_megabytes(server.pid()));
    let client = servers[1].client();
    Reader { client: &client, whole: LARGE, growing: 0 }.get(Relation(ASSETS - 1), &mut Vec::new()).await;
    drop(client);
    tokio::time::sleep(SETTLING).await;
    let after_a_call = resident_megabytes(servers[1].pid());
    for server in &mut servers {
        assert_eq!(server.stop().await, Some(0));
    }
    [on_empty, on_full, after_a_call]
}

/// No server may be running on either store.
pub async fn compare(store: &str, empty: &Setup, full: &Setup) {
    let http = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap();
    // The first start makes the tables, which would flatter the ratio.
    let first = time_to_ready(empty, &http).await;
    let (mut on_empty, mut on_full) = (Vec::new(), Vec::new());
    for _ in 0..STARTS_A_TURN * turns() {
        on_empty.push(time_to_ready(empty, &http).await);
        on_full.push(time_to_ready(full, &http).await);
    }
    let (starts, on_empty, on_full) = (on_empty.len(), percentile(&on_empty, 50), percentile(&on_full, 50));
    let [empty_memory, full_memory, used_memory] = idle_megabytes(empty, full).await;

    println!("\nStarting on {store}: medians of {starts} starts");
    show("to ready, making a new store (one start)", first, "ms");
    show("to ready, on the empty store", on_empty, "ms");
    show(&format!("to ready, at {ASSETS} assets"), on_full, "ms");
    at_most(&format!("time to ready: at {ASSETS} / empty"), on_full / on_empty, "x", 2.0);
    at_most("idle RSS, on the empty store", empty_memory, "MB", 40.0);
    at_most(&format!("idle RSS, at {ASSETS} assets"), full_memory, "MB", 40.0);
    at_most("the same, after a get", used_memory, "MB", 40.0);
}
