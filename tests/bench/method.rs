//! How often figures are taken, and how they are summed up.

use std::{num::NonZeroUsize, time::Duration};

use crate::measure::seconds;

const DEFAULT_TURNS: usize = 5;
const MOST_WARM_UPS: usize = 10;

/// `TARN_BENCH_TURNS`.
pub fn turns() -> usize {
    let Ok(given) = std::env::var("TARN_BENCH_TURNS") else { return DEFAULT_TURNS };
    given.parse::<NonZeroUsize>().expect("TARN_BENCH_TURNS is a whole number from 1").get()
}

/// How long calls are timed one by one, given the seconds that each turn adds.
pub fn time_for_calls(seconds_a_turn: usize) -> Duration {
    Duration::from_secs((seconds_a_turn * turns()) as u64)
}

/// Repeats the work until two passes in a row are no faster than the best before them, as a JVM needs.
pub async fn warm_up(work: impl AsyncFn()) {
    let (mut best, mut steady) = (f64::INFINITY, 0);
    for _ in 0..MOST_WARM_UPS {
        let taken = seconds(work()).await;
        steady = if taken > best * 0.95 { steady + 1 } else { 0 };
        best = best.min(taken);
        if steady == 2 {
            break;
        }
    }
}

/// By nearest rank.
pub fn percentile(timings: &[f64], percent: usize) -> f64 {
    assert!(!timings.is_empty(), "no call was timed");
    let mut sorted = timings.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

pub fn show_percentile_heading(heading: &str) {
    println!("{heading:<58}{:>9}{:>9}{:>9}", "p50", "p95", "p99");
}

pub fn show_percentiles(what: &str, timings: &[f64]) {
    let [p50, p95, p99] = [50, 95, 99].map(|percent| percentile(timings, percent));
    println!("  {what:<56}{p50:>9.2}{p95:>9.2}{p99:>9.2} ms");
}
