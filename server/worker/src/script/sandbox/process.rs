//! The worker's end of a confined process.

use std::{ffi::OsStr, fs::File, io::Write, path::Path, process::Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use tarn_worker_api::FailureKind;
use tokio::{
    process::{ChildStdin, ChildStdout, Command},
    sync::watch,
    task::JoinHandle,
};

use super::{
    log::{self, Printed},
    plan::{Limits, MOST_PROCESSES, Outcome, Plan, Report, confine_command},
};
use crate::error::{Error, Result};

const LONGEST_FAILURE: usize = 2000;
const CANNOT_CONFINE: &str = "scripts are off, since this system cannot confine them: that takes Landlock, \
    on Linux 6.2 or newer. The operator can turn them on with --allow-unconfined-scripts";

/// Dropping it kills the script and all that it started.
pub struct Process {
    pub stdin: ChildStdin,
    /// Ends once every process has.
    pub stdout: ChildStdout,
    /// The end of what it has printed so far.
    pub so_far: watch::Receiver<String>,
    /// The keeper waits for this lock, which the system also releases if the worker is killed.
    lifeline: File,
    outcome: JoinHandle<Option<Outcome>>,
    printed: JoinHandle<Printed>,
    limits: Limits,
}

pub struct Ended {
    /// The end of standard error.
    pub log: String,
    outcome: Option<Outcome>,
    limits: Limits,
}

impl Process {
    pub(super) fn start<'a>(
        plan: &Plan,
        path: &Path,
        variables: impl Iterator<Item = (&'a OsStr, &'a OsStr)>,
    ) -> Result<Self> {
        let mut lifeline = File::create_new(path)?;
        lifeline.write_all(&serde_json::to_vec(plan).map_err(std::io::Error::from)?)?;
        lifeline.lock()?;

        let mut command = Command::from(confine_command(path)?);
        command.env_clear().envs(variables);
        let mut keeper =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (keeper.stdin.take(), keeper.stdout.take(), keeper.stderr.take())
        else {
            return Err(Error::internal("a script was started without its pipes"));
        };
        let (group, path) = (keeper.id().and_then(|id| Pid::from_raw(id.cast_signed())), path.to_owned());
        let outcome = tokio::spawn(async move {
            _ = keeper.wait().await;
            let outcome = Report::read(&path);
            // Something killed the keeper before it could do this.
            if let (None, Some(group)) = (&outcome, group) {
                _ = kill_process_group(group, Signal::KILL);
            }
            outcome
        });
        let (latest, so_far) = watch::channel(String::new());
        let on_more = move |tail: String| drop(latest.send_replace(tail));
        let printed = tokio::spawn(log::read(stderr, plan.limits.output_bytes(), on_more));
        Ok(Self { stdin, stdout, so_far, lifeline, outcome, printed, limits: plan.limits })
    }

    /// Waits for the end. What is still to come on standard output is added to the log.
    pub async fn finish(self) -> Result<Ended> {
        let Self { stdin, stdout, lifeline, outcome, printed, limits, .. } = self;
        drop(stdin);
        let unread = log::read(stdout, limits.output_bytes(), drop).await;
        let (outcome, printed) = (outcome.await?, printed.await?);
        drop(lifeline);
        let outcome = if printed.is_too_much { Some(Outcome::TooMuchOutput) } else { outcome };
        Ok(Ended { log: unread.tail + &printed.tail, outcome, limits })
    }

    /// Kills it because of `error`, which gets the log.
    pub async fn abandon(self, error: Error) -> Error {
        let Self { stdin, stdout, lifeline, printed, .. } = self;
        drop(lifeline);
        let log = printed.await.map(|printed| printed.tail).unwrap_or_default();
        // Only now, or the script would fill its log with complaints about them.
        drop((stdin, stdout));
        Error { log, ..error }
    }
}

impl Ended {
    /// Gives the log if it succeeded. `what` names the work, and `failure` is what to say if it
    /// exited with an error.
    pub fn check(self, what: &str, failure: Option<String>) -> Result<String> {
        let Limits { seconds, memory_mib, output_mib } = self.limits;
        let failure = failure.map(|text| text.chars().take(LONGEST_FAILURE).collect::<String>());
        let (kind, message) = match self.outcome {
            Some(Outcome::Exited(0)) => return Ok(self.log),
            Some(Outcome::Exited(status)) => (
                FailureKind::Script,
                failure.unwrap_or_else(|| format!("{what} exited with status {status}")),
            ),
            Some(Outcome::Signalled(signal)) => {
                (FailureKind::Script, format!("{what} was killed by signal {signal}"))
            }
            None | Some(Outcome::Abandoned) => (FailureKind::Script, format!("{what} was killed")),
            Some(Outcome::OutOfTime) => {
                (FailureKind::TimedOut, format!("{what} passed its time limit of {seconds} s"))
            }
            Some(Outcome::OutOfMemory) => {
                (FailureKind::Exhausted, format!("{what} passed its memory limit of {memory_mib} MiB"))
            }
            Some(Outcome::TooMuchOutput) => {
                (FailureKind::Exhausted, format!("{what} passed its output limit of {output_mib} MiB"))
            }
            Some(Outcome::TooManyProcesses) => {
                (FailureKind::Exhausted, format!("{what} passed its limit of {MOST_PROCESSES} processes"))
            }
            Some(Outcome::CannotConfine) => (FailureKind::NotSetUp, CANNOT_CONFINE.to_owned()),
            Some(Outcome::NotStarted(why)) => {
                (FailureKind::NotSetUp, format!("cannot start Python in its sandbox: {why}"))
            }
        };
        Err(Error { log: self.log, ..Error::new(kind, message) })
    }
}
