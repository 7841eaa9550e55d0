//! How the work of a run tells its holder where it stands.

use futures::future::BoxFuture;
use parking_lot::Mutex;
use tarn_proto::{Run, RunState};
use tarn_store::ScopeRow;

use crate::Result;

/// One attempt at a run.
pub(crate) struct Execution {
    /// An error fails the run with its message. It is dropped when the run is stopped.
    pub work: BoxFuture<'static, Result<()>>,
    pub take_progress: Box<dyn Fn() -> Progress + Send + Sync>,
}

pub(crate) struct Progress {
    pub run: Run,
    /// Those that ended since progress was last taken.
    pub scopes: Vec<ScopeRow>,
    /// How the run would end, and why, if it has now done all its work.
    pub verdict: (RunState, String),
}

/// For an item that has no scopes, and succeeds or fails as a whole.
pub(crate) struct Report(Mutex<Run>);

impl Report {
    pub fn new(run: Run) -> Self {
        Self(Mutex::new(run))
    }

    /// The change is saved with the next progress, or when the run ends.
    pub fn update(&self, change: impl FnOnce(&mut Run)) {
        change(&mut self.0.lock());
    }

    pub fn progress(&self) -> Progress {
        let run = self.0.lock().clone();
        Progress { run, scopes: Vec::new(), verdict: (RunState::Succeeded, String::new()) }
    }
}
