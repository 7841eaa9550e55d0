//! What the system says of this process, under Prometheus's usual names. Only Linux says it.

use std::{fmt::Write, fs};

/// Fixed for `/proc` on every common architecture.
const TICKS_A_SECOND: f64 = 100.0;

/// The first word after `label`, on the line of `file` that starts with it.
fn number_after(file: &str, label: &str) -> Option<f64> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

/// A time in `/proc/self/stat`, by the number that proc(5) gives its field.
fn stat_seconds(field: usize) -> Option<f64> {
    let text = fs::read_to_string("/proc/self/stat").ok()?;
    // The second field is the program's name, which may hold spaces.
    let ticks: f64 = text.rsplit_once(')')?.1.split_whitespace().nth(field - 3)?.parse().ok()?;
    Some(ticks / TICKS_A_SECOND)
}

fn sum(first: Option<f64>, second: Option<f64>) -> Option<f64> {
    Some(first? + second?)
}

/// How many files and sockets the process may have open.
pub fn max_descriptors() -> Option<usize> {
    number_after("/proc/self/limits", "Max open files").map(|most| most as usize)
}

/// Written here, since the recorder's counters hold no fractions.
pub fn render() -> String {
    let resident = number_after("/proc/self/status", "VmRSS:").map(|kib| kib * 1024.0);
    let open = fs::read_dir("/proc/self/fd").ok().map(|entries| entries.count() as f64);
    let most_open = max_descriptors().map(|most| most as f64);
    let threads = number_after("/proc/self/status", "Threads:");
    let cpu = sum(stat_seconds(14), stat_seconds(15));
    let start = sum(number_after("/proc/stat", "btime"), stat_seconds(22));
    let mut text = String::new();
    for (name, kind, help, value) in [
        ("process_resident_memory_bytes", "gauge", "Resident memory.", resident),
        ("process_open_fds", "gauge", "Open files and sockets.", open),
        ("process_max_fds", "gauge", "The limit on open files and sockets.", most_open),
        ("process_threads", "gauge", "Threads.", threads),
        ("process_cpu_seconds_total", "counter", "User and system time.", cpu),
        ("process_start_time_seconds", "gauge", "When the process started.", start),
    ] {
        if let Some(value) = value {
            _ = writeln!(text, "# HELP {name} {help}\n# TYPE {name} {kind}\n{name} {value}\n");
        }
    }
    text
}
