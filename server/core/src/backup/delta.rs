//! How much of a table's Delta log belongs to a snapshot of the store. Tables only gain files, so
//! leaving out the later commits gives the table as it was.

use std::{collections::BTreeSet, fs::File, io::BufReader, path::Path};

use serde::Deserialize;
use tarn_store::Id;

use super::{files::names_in, if_there};
use crate::Result;

pub(super) const LOG: &str = "_delta_log";
const VERSION_DIGITS: usize = 20;

#[derive(Deserialize)]
struct Action {
    #[serde(rename = "commitInfo")]
    commit: Option<Commit>,
}

#[derive(Deserialize)]
struct Commit {
    /// Unset if another program wrote it.
    #[serde(rename = "tarnWriteId")]
    write_id: Option<String>,
}

/// The newest version that a commit, a checkpoint or a checksum of this name covers.
fn version_of(name: &str) -> Option<u64> {
    name.split('.').filter(|part| part.len() == VERSION_DIGITS).filter_map(|part| part.parse().ok()).max()
}

fn versions_in(log: &Path) -> Result<BTreeSet<u64>> {
    Ok(names_in(log)?.iter().filter_map(|name| version_of(name.to_str()?)).collect())
}

fn write_id(log: &Path, version: u64) -> Result<Option<Id>> {
    let path = log.join(format!("{version:020}.json"));
    let Some(file) = if_there(&path, File::open(&path))? else { return Ok(None) };
    let actions = serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter::<Action>();
    let commit = actions.map_while(|action| action.ok()).find_map(|action| action.commit);
    Ok(commit.and_then(|commit| commit.write_id?.parse().ok()))
}

/// The first version that is not copied.
#[derive(Clone, Copy)]
pub(super) struct Cut(u64);

impl Cut {
    /// Before the first write that began after the snapshot. One that had begun is noted in the
    /// snapshot, so the restored server settles it as it would after a crash.
    pub fn find(log: &Path, last_id: Id) -> Result<Self> {
        // A listing may have gaps where commits are being added, but the next has none below its newest.
        let Some(newest) = versions_in(log)?.pop_last() else { return Ok(Self(0)) };
        for version in versions_in(log)?.into_iter().take_while(|version| *version <= newest) {
            if write_id(log, version)?.is_some_and(|id| id > last_id) {
                return Ok(Self(version));
            }
        }
        Ok(Self(newest.saturating_add(1)))
    }

    /// For a file of the log. `_last_checkpoint` is only a hint, and may name one that is left out.
    pub fn keeps(self, name: &str) -> bool {
        name != "_last_checkpoint" && version_of(name).is_none_or(|version| version < self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_cut_at_the_first_write_that_the_snapshot_does_not_know() {
        let log = tempfile::tempdir().unwrap();
        let commits = [r#"{"tarnWriteId": "7"}"#, "{}", r#"{"tarnWriteId": "9"}"#, r#"{"tarnWriteId": "8"}"#];
        for (version, commit) in commits.iter().enumerate() {
            let text = format!("{{\"add\": {{}}}}\n{{\"commitInfo\": {commit}}}\n");
            std::fs::write(log.path().join(format!("{version:020}.json")), text).unwrap();
        }
        assert_eq!([6, 7, 8, 9].map(|last_id| Cut::find(log.path(), last_id).unwrap().0), [0, 2, 2, 4]);

        assert!(Cut(2).keeps("00000000000000000001.checkpoint.parquet"));
        for name in [
            "00000000000000000002.json",
            "00000000000000000002.checkpoint.parquet",
            "00000000000000000000.00000000000000000003.compacted.json",
            "_last_checkpoint",
        ] {
            assert!(!Cut(2).keeps(name), "{name}");
        }
    }
}
