//! Measuring what a script uses. A limit on address space would not do: data libraries reserve
//! gigabytes that they never touch, and each process would have a limit of its own.

use std::{collections::HashMap, fs, path::PathBuf};

/// So that empty files count too.
const SMALLEST_ENTRY: u64 = 4096;

fn parent_of(pid: i32) -> Option<i32> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name before it is in brackets, and can hold any byte.
    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

/// The ids of this process's children, and theirs.
pub fn descendants() -> Vec<i32> {
    let mut children: HashMap<i32, Vec<i32>> = HashMap::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Ok(pid) = entry.file_name().to_string_lossy().parse::<i32>()
            && let Some(parent) = parent_of(pid)
        {
            children.entry(parent).or_default().push(pid);
        }
    }
    let mut found = children.remove(&std::process::id().cast_signed()).unwrap_or_default();
    let mut next = 0;
    while let Some(pid) = found.get(next).copied() {
        found.extend(children.remove(&pid).unwrap_or_default());
        next += 1;
    }
    found
}

/// Adds up lines such as `RssAnon: 12 kB`.
fn bytes_in(pid: i32, file: &str, labels: [&str; 3]) -> Option<u64> {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.lines().filter_map(|line| line.split_once(':')).filter(|line| labels.contains(&line.0));
    let sizes = lines.filter_map(|(_, size)| size.split_whitespace().next()?.parse::<u64>().ok());
    Some(sizes.sum::<u64>() << 10)
}

pub fn use_more_memory_than(processes: &[i32], limit: u64) -> bool {
    let resident = |pid: &i32| bytes_in(*pid, "status", ["RssAnon", "RssShmem", "VmSwap"]);
    // Slower to read, but it counts once what a fork shares.
    let share = |pid: &i32| {
        bytes_in(*pid, "smaps_rollup", ["Pss_Anon", "Pss_Shmem", "SwapPss"]).or_else(|| resident(pid))
    };
    processes.iter().filter_map(resident).sum::<u64>() > limit
        && processes.iter().filter_map(share).sum::<u64>() > limit
}

/// Follows no link.
pub fn holds_more_than(folders: &[PathBuf], limit: u64) -> bool {
    let (mut unread, mut total) = (folders.to_vec(), 0_u64);
    while let Some(folder) = unread.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let Ok(found) = entry.metadata() else { continue };
            total = total.saturating_add(found.len().max(SMALLEST_ENTRY));
            if total > limit {
                return true;
            }
            if found.is_dir() {
                unread.push(entry.path());
            }
        }
    }
    false
}
