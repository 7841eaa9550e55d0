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

/// For an item that has no scopes.
pub(crate) struct Report(Mutex<Run>);

impl Report {
    pub fn new(run: Run) -> Self {
        Self(Mutex::new(run))
    }

    /// The change is saved with the next progress, or when the run ends. Work that returns `Ok` succeeds,
    /// unless it has set the state to partial or failed here, with a message.
    pub fn update(&self, change: impl FnOnce(&mut Run)) {
        change(&mut self.0.lock());
    }

    pub fn progress(&self) -> Progress {
        let mut run = self.0.lock().clone();
        let mut verdict = (RunState::Succeeded, String::new());
        if run.state().has_ended() {
            verdict = (run.state(), std::mem::take(&mut run.message));
            run.set_state(RunState::Running);
        }
        Progress { run, scopes: Vec::new(), verdict }
    }
}
