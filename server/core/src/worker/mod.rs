//! Finding a worker, and giving it a job. The server itself loads no query engine and runs no script.

mod address;
mod job;
mod local;
mod pool;
mod tap;
mod token;

use std::time::Duration;

pub(crate) use job::{Job, Step};
pub use local::LocalWorker;
pub use pool::WorkerPool;
pub use tap::TapOptions;
pub(crate) use tap::TapSource;
pub(crate) use tarn_worker_api::TapFinished;
use tarn_worker_api::{Begin, PROTOCOL};
pub(crate) use token::{TAP_TOKEN_PREFIX, TapPasses};

use crate::{Core, Error, Result};

const INSTALL_COMMAND: &str = "cargo install --locked --path server/worker";

#[derive(Clone, Copy, Debug)]
pub struct SqlLimits {
    pub timeout: Duration,
    /// For all the queries of one job.
    pub memory_bytes: u64,
    pub max_rows: u64,
}

impl Default for SqlLimits {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(300), memory_bytes: 2 << 30, max_rows: 1_000_000 }
    }
}

/// Where jobs go. By default, nowhere.
#[derive(Default)]
pub struct Workers {
    source: Option<Source>,
    /// How long a job waits for a busy worker.
    wait_seconds: u32,
    taps: TapOptions,
}

enum Source {
    Local(Box<local::Supervisor>),
    Pool(WorkerPool),
}

impl Workers {
    pub fn local(worker: LocalWorker, wait_seconds: u32) -> Self {
        let source = Source::Local(Box::new(local::Supervisor::new(worker)));
        Self { source: Some(source), wait_seconds, taps: TapOptions::default() }
    }

    pub fn pool(pool: WorkerPool, wait_seconds: u32) -> Self {
        Self { source: Some(Source::Pool(pool)), wait_seconds, taps: TapOptions::default() }
    }

    pub fn with_taps(self, taps: TapOptions) -> Self {
        Self { taps, ..self }
    }

    fn source(&self) -> Result<&Source> {
        match &self.source {
            None => Err(missing("the server was started with --no-worker; start it without that flag")),
            Some(Source::Local(local)) if local.program().is_none() => Err(not_installed()),
            Some(source) => Ok(source),
        }
    }
}

fn missing(why: &str) -> Error {
    let message = format!(
        "this needs tarn-worker, and {why}. To install it, run `{INSTALL_COMMAND}` in Tarn's source folder"
    );
    Error::refused("WORKER_MISSING", message)
}

fn not_installed() -> Error {
    missing("the server finds none beside itself, on its PATH or at --worker-path")
}

impl Core {
    /// Whether there is one to ask. It need not be running, or well.
    pub fn has_worker(&self) -> bool {
        self.require_worker().is_ok()
    }

    pub fn require_worker(&self) -> Result<()> {
        self.options.workers.source().map(|_| ())
    }

    /// Waits for a place on a worker. Dropping the job cancels whatever it is doing.
    pub(crate) async fn job(&self) -> Result<Job> {
        self.job_for(false).await
    }

    /// A tap's query takes none of the places that taps hold, or it could wait for its own tap.
    pub(crate) async fn job_for(&self, is_taps_query: bool) -> Result<Job> {
        let workers = &self.options.workers;
        let begin = Begin {
            protocol: PROTOCOL,
            memory_bytes: self.options.sql.memory_bytes,
            wait_seconds: workers.wait_seconds,
            for_tap: is_taps_query,
        };
        let job = match workers.source()? {
            Source::Local(local) => Box::pin(local.job(begin)).await,
            Source::Pool(pool) => Box::pin(pool.job(begin)).await,
        };
        let outcome = job.as_ref().map_or_else(|error| error.reason, |_| "STARTED").to_ascii_lowercase();
        metrics::counter!("tarn_worker_jobs_total", "outcome" => outcome).increment(1);
        job
    }
}
