//! Naming columns.

use std::collections::{HashMap, HashSet};

use super::records::Record;
use crate::files::shown;

pub fn unnamed(index: usize) -> String {
    format!("column_{}", index + 1)
}

/// A name for each field, no two of which differ only in case.
pub fn names(header: &Record, notes: &mut Vec<String>) -> Vec<String> {
    let written: Vec<String> = header.fields().map(on_one_line).collect();
    let reserved: HashSet<String> = written.iter().map(|name| name.to_lowercase()).collect();
    let (mut taken, mut suffixes) = (HashSet::new(), HashMap::new());
    let mut names = Vec::new();
    for (index, written) in written.iter().enumerate() {
        let wanted = if written.is_empty() { unnamed(index) } else { written.clone() };
        let mut name = wanted.clone();
        let suffix = suffixes.entry(wanted.to_lowercase()).or_insert(1_usize);
        while (name != *written && reserved.contains(&name.to_lowercase()))
            || !taken.insert(name.to_lowercase())
        {
            *suffix += 1;
            name = format!("{wanted}_{suffix}");
        }
        if !written.is_empty() && name != *written {
            notes.push(format!(
                "the header repeats {}, so column {} is named {}",
                shown(written),
                index + 1,
                shown(&name)
            ));
        }
        names.push(name);
    }
    names
}

fn on_one_line(name: &str) -> String {
    let parts = name.split(char::is_control).map(str::trim).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join(" ")
}
