//! Timing work, and printing figures beside their targets.

use std::time::Instant;

/// Linux only.
pub fn peak_megabytes(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() * 1024.0 / 1e6
}

pub async fn seconds(work: impl Future<Output = ()>) -> f64 {
    let started = Instant::now();
    work.await;
    started.elapsed().as_secs_f64()
}

/// The median of each figure over the turns. A turn takes every figure, so drift hits them alike.
pub async fn medians<const N: usize>(turns: usize, mut turn: impl AsyncFnMut() -> [f64; N]) -> [f64; N] {
    let mut taken = Vec::new();
    for _ in 0..turns {
        taken.push(turn().await);
        eprintln!("turn {} of {turns}: {:.2?}", taken.len(), taken[taken.len() - 1]);
    }
    std::array::from_fn(|figure| {
        taken.sort_by(|left, right| left[figure].total_cmp(&right[figure]));
        taken[turns / 2][figure]
    })
}

pub fn show(what: &str, value: f64, unit: &str) {
    println!("{what:<58}{value:>9.2} {unit}");
}

pub fn at_most(what: &str, value: f64, unit: &str, target: f64) {
    show(
        what,
        value,
        &format!("{unit:<3} target at most {target}: {}", if value <= target { "met" } else { "MISSED" }),
    );
}

pub fn at_least(what: &str, value: f64, unit: &str, target: f64) {
    show(
        what,
        value,
        &format!("{unit:<3} target at least {target}: {}", if value >= target { "met" } else { "MISSED" }),
    );
}
