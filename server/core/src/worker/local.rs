//! The worker that a server starts for itself, when a job first needs one and again after it has ended.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use tarn_worker_api::{Begin, READY_PREFIX, SCRATCH_PREFIX};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdin, Command},
    sync::Mutex,
    time::timeout,
};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::{
    Job,
    address::{Address, Refusal},
    not_installed,
};
use crate::{Code, Error, Result, generate_token};

const START_TIMEOUT: Duration = Duration::from_secs(60);
/// A dying worker closes its port a moment before its end is known.
const DYING_TIME: Duration = Duration::from_secs(5);

pub struct LocalWorker {
    /// The first that exists is started. They are looked for each time, so installing one needs no restart.
    pub programs: Vec<PathBuf>,
    pub arguments: Vec<OsString>,
    /// All of its environment.
    pub variables: Vec<(OsString, OsString)>,
    /// Where it makes its own folder.
    pub scratch_dir: PathBuf,
}

pub(super) struct Supervisor {
    worker: LocalWorker,
    current: Mutex<Option<Process>>,
}

#[derive(Clone)]
struct Process {
    address: Address,
    kill: CancellationToken,
    ended: CancellationToken,
}

fn cannot_start(program: &Path, cause: &str) -> Error {
    tracing::error!(program = %program.display(), cause, "cannot start the worker");
    Error::new(
        Code::Unavailable,
        "WORKER_UNAVAILABLE",
        "the worker did not start; the server's log has the cause",
    )
}

impl Supervisor {
    pub fn new(worker: LocalWorker) -> Self {
        Self { worker, current: Mutex::new(None) }
    }

    pub fn program(&self) -> Option<&Path> {
        self.worker.programs.iter().map(PathBuf::as_path).find(|program| program.is_file())
    }

    pub async fn job(&self, begin: Begin) -> Result<Job> {
        let process = self.running().await?;
        let refusal = match process.address.open(begin).await {
            Ok(job) => return Ok(job),
            Err(refusal) => refusal,
        };
        match refusal {
            Refusal::Busy | Refusal::Unfit(_) => return Err(refusal.into()),
            Refusal::Silent => process.kill.cancel(),
            Refusal::Unreachable => {}
        }
        if timeout(DYING_TIME, process.ended.cancelled()).await.is_err() {
            return Err(Refusal::Unreachable.into());
        }
        let replacement = self.running().await?;
        Ok(replacement.address.open(begin).await?)
    }

    async fn running(&self) -> Result<Process> {
        let mut current = self.current.lock().await;
        if let Some(process) = current.as_ref().filter(|process| !process.ended.is_cancelled()) {
            return Ok(process.clone());
        }
        let process = self.start().await?;
        *current = Some(process.clone());
        Ok(process)
    }

    async fn start(&self) -> Result<Process> {
        let (program, token) = (self.program().ok_or_else(not_installed)?, generate_token()?);
        let scratch = self.worker.scratch_dir.join(format!("{SCRATCH_PREFIX}{}", Uuid::new_v4().simple()));
        let mut command = Command::new(program);
        command.args(["--listen", "127.0.0.1:0", "--child-in"]).arg(&scratch).args(&self.worker.arguments);
        command.env_clear().envs(self.worker.variables.clone());
        // Ctrl-C is for the server, whose calls in flight still need their worker.
        #[cfg(unix)]
        command.process_group(0);
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = spawned.map_err(|error| cannot_start(program, &error.to_string()))?;

        let greeted = timeout(START_TIMEOUT, greet(&mut child, &token)).await;
        let (lifeline, url) = match greeted.unwrap_or_else(|elapsed| Err(elapsed.into())) {
            Ok(greeted) => greeted,
            Err(error) => {
                _ = child.kill().await;
                _ = tokio::fs::remove_dir_all(scratch).await;
                return Err(cannot_start(program, &error.to_string()));
            }
        };
        let process = Process {
            address: Address::new(&url, &token, None)
                .map_err(|_| cannot_start(program, "it printed no URL"))?,
            kill: CancellationToken::new(),
            ended: CancellationToken::new(),
        };
        tracing::info!(pid = child.id(), "started a worker");
        metrics::counter!("tarn_worker_starts_total").increment(1);
        tokio::spawn(watch(child, lifeline, scratch, process.clone()));
        Ok(process)
    }
}

/// Hands over the token, which others could read in arguments or variables. Gives the pipe and the URL.
async fn greet(child: &mut Child, token: &str) -> io::Result<(ChildStdin, String)> {
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    let (greeting, mut stdout, mut line) = (format!("{token}\n"), BufReader::new(stdout), String::new());
    stdin.write_all(greeting.as_bytes()).await?;
    stdout.read_line(&mut line).await?;
    let url =
        line.strip_prefix(READY_PREFIX).ok_or_else(|| io::Error::other("it ended before it was ready"))?;
    Ok((stdin, url.trim().to_owned()))
}

/// The worker ends by itself when `lifeline` closes, as it does even if the server is killed.
async fn watch(mut child: Child, lifeline: ChildStdin, scratch: PathBuf, process: Process) {
    if process.kill.run_until_cancelled(child.wait()).await.is_none() {
        _ = child.start_kill();
    }
    let status = child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string());
    tracing::warn!(status, "the worker has ended; the next job starts another");
    drop(lifeline);
    process.ended.cancel();
    // What stays is swept away by the next worker.
    _ = tokio::fs::remove_dir_all(scratch).await;
}
