//! Bringing files up to date with their taps, in one commit.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tarn_store::Id;

use super::{
    ledger::{Entry, Standing},
    remote::Remote,
    snapshot::{Content, Snapshot},
};
use crate::{Caller, Code, Core, Error, Result};

const MOST_PUSHES: u64 = 8;
/// For how long after a time-out the saves of taps go on without the remote.
const OUTAGE: Duration = Duration::from_secs(60);

/// This replica's use of one remote. Losing it costs only time.
#[derive(Default)]
struct Lane {
    /// Pushes that take turns do not reject each other.
    turn: tokio::sync::Mutex<()>,
    timed_out: Mutex<Option<Instant>>,
}

fn lane_of(remote: &Remote) -> Arc<Lane> {
    static LANES: Mutex<BTreeMap<(Id, String), Arc<Lane>>> = Mutex::new(BTreeMap::new());
    let mut lanes = LANES.lock();
    lanes.retain(|_, lane| Arc::strong_count(lane) > 1 || lane.is_out());
    lanes.entry((remote.metalake_id, remote.place())).or_default().clone()
}

impl Lane {
    fn is_out(&self) -> bool {
        self.timed_out.lock().is_some_and(|at| at.elapsed() < OUTAGE)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Patience {
    pub limit: Duration,
    /// Whether to give up at once if the remote has just timed out, so that deleting many taps waits once.
    pub heeds_outage: bool,
}

/// What a tap's file should hold.
#[derive(Clone)]
pub(super) struct Wish {
    pub tap: String,
    /// Unset if there should be no file.
    pub script: Option<String>,
}

impl Wish {
    pub fn new(tap: &str, script: &str) -> Self {
        Self { tap: tap.to_owned(), script: (!script.is_empty()).then(|| script.to_owned()) }
    }
}

/// A file as it was found.
#[derive(Clone)]
pub(super) struct File {
    pub wish: Wish,
    pub path: String,
    pub content: Content,
    pub entry: Entry,
    pub standing: Standing,
}

fn subject_of(behind: &[File]) -> String {
    let [file] = behind else { return format!("Update the scripts of {} taps", behind.len()) };
    let verb = match (&file.wish.script, &file.content) {
        (None, _) => "Remove",
        (_, Content::Missing) => "Add",
        _ => "Update",
    };
    format!("{verb} the script of tap {}", file.wish.tap)
}

impl Core {
    /// Changes nothing.
    pub(super) async fn survey_files(
        &self,
        remote: &Remote,
        wishes: Vec<Wish>,
        patience: Patience,
    ) -> Result<Vec<File>> {
        let work = async { self.compare_files(remote, &wishes).await.map(|(_, files)| files) };
        self.in_git_turn(remote, patience, work).await
    }

    /// Writes or removes the files that are behind. Returns all as they were before that.
    pub(super) async fn reconcile_files(
        &self,
        caller: &Caller,
        remote: &Remote,
        wishes: Vec<Wish>,
        patience: Patience,
    ) -> Result<Vec<File>> {
        let work = async {
            for round in 1..=MOST_PUSHES {
                let (snapshot, files) = self.compare_files(remote, &wishes).await?;
                if self.push_files(caller, remote, &snapshot, &files).await? {
                    self.note_files(remote.metalake_id, &files).await?;
                    return Ok(files);
                }
                let pause = Duration::from_millis(fastrand::u64(..round * 100));
                tokio::time::sleep(pause).await;
            }
            let message =
                format!("the git remote rejected {MOST_PUSHES} pushes in a row, as if others came first");
            Err::<Vec<File>, Error>(Error::new(Code::Aborted, "GIT_FAILED", message))
        };
        self.in_git_turn(remote, patience, work).await
    }

    async fn in_git_turn(
        &self,
        remote: &Remote,
        patience: Patience,
        work: impl Future<Output = Result<Vec<File>>>,
    ) -> Result<Vec<File>> {
        let lane = lane_of(remote);
        let too_slow =
            || Error::new(Code::DeadlineExceeded, "GIT_TIMED_OUT", "the git remote is not answering");
        let turn = tokio::time::timeout(patience.limit, lane.turn.lock()).await;
        let _turn = turn.map_err(|_| too_slow())?;
        if patience.heeds_outage && lane.is_out() {
            return Err(too_slow());
        }
        let work = tokio::time::timeout(patience.limit, Box::pin(work));
        let outcome = self.stopping.run_until_cancelled(work).await.ok_or_else(Error::stopping)?;
        *lane.timed_out.lock() = outcome.is_err().then(Instant::now);
        outcome.map_err(|_| too_slow())?
    }

    async fn script_entries(&self, remote: &Remote, wishes: &[Wish]) -> Result<Vec<Entry>> {
        let taps: Vec<String> = wishes.iter().map(|wish| wish.tap.clone()).collect();
        let (metalake_id, place) = (remote.metalake_id, remote.place());
        self.read(move |db| taps.iter().map(|tap| db.script_entry(metalake_id, &place, tap)).collect()).await
    }

    /// The entries are read before and after the fetch, so that neither side of another replica's push
    /// is taken for someone's edit.
    async fn compare_files<'a>(
        &self,
        remote: &'a Remote,
        wishes: &[Wish],
    ) -> Result<(Snapshot<'a>, Vec<File>)> {
        let before = self.script_entries(remote, wishes).await?;
        let snapshot = Snapshot::fetch(remote).await?;
        let paths: Vec<String> = wishes.iter().map(|wish| remote.path_of(&wish.tap)).collect();
        let contents = snapshot.read(&paths).await?;
        let after = self.script_entries(remote, wishes).await?;
        let entries = after.into_iter().zip(before).map(|(after, before)| after.remembering(before));
        let mut files = Vec::new();
        for (((wish, path), content), entry) in wishes.iter().zip(paths).zip(contents).zip(entries) {
            let standing = entry.standing(wish.script.as_deref(), &content);
            files.push(File { wish: wish.clone(), path, content, entry, standing });
        }
        Ok((snapshot, files))
    }

    /// Returns false if another push came first.
    async fn push_files(
        &self,
        caller: &Caller,
        remote: &Remote,
        snapshot: &Snapshot<'_>,
        files: &[File],
    ) -> Result<bool> {
        let behind: Vec<File> =
            files.iter().filter(|file| file.standing == Standing::Behind).cloned().collect();
        if behind.is_empty() {
            return Ok(true);
        }
        let wishes: Vec<Wish> = behind.iter().map(|file| file.wish.clone()).collect();
        let (metalake_id, place) = (remote.metalake_id, remote.place());
        let noted = self.write_batch(move |db| {
            for wish in wishes {
                if let Some(script) = &wish.script {
                    db.note_offer(metalake_id, &place, &wish.tap, script)?;
                }
            }
            Ok(())
        });
        noted.await?;
        let changes: Vec<(&str, Option<&str>)> =
            behind.iter().map(|file| (file.path.as_str(), file.wish.script.as_deref())).collect();
        snapshot.push(caller.name(), &subject_of(&behind), &changes).await
    }

    async fn note_files(&self, metalake_id: Id, files: &[File]) -> Result<()> {
        let has_news = |file: &&File| match (&file.wish.script, file.standing) {
            (None, _) | (_, Standing::Behind) => true,
            (Some(script), Standing::Same) => !file.entry.is_settled_on(script),
            (Some(_), Standing::Edited { .. }) => false,
        };
        let news: Vec<File> = files.iter().filter(has_news).cloned().collect();
        if news.is_empty() {
            return Ok(());
        }
        self.write_batch(move |db| {
            for File { wish, entry, .. } in news {
                match &wish.script {
                    Some(script) => db.note_agreement(metalake_id, &wish.tap, &entry, script)?,
                    // The file is gone, or is its editor's from now on.
                    None => db.forget_script_entry(metalake_id, &wish.tap)?,
                }
            }
            Ok(())
        })
        .await
    }
}
