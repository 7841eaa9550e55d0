//! Workers: the one that a server has started, and those of a pool.

use std::{
    ffi::OsString,
    fs,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::LazyLock,
};

use tokio::task::spawn_blocking;

use crate::{Setup, Tarn};

pub const WORKER_TOKEN: &str = "dummy-worker-token";

/// Sends a signal such as `TERM` or `KILL` to a process that the test has started.
pub fn signal(pid: u32, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -s {name} {pid}")]).status().unwrap().success());
}

/// One that has ended and is yet to be waited for does not count.
pub fn is_running(pid: u32) -> bool {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    stat.rsplit_once(") ").is_some_and(|(_, rest)| !rest.starts_with(['Z', 'X']))
}

/// The tester's own Python and package index. A version manager's `python3` may not work in another home,
/// so the folder of the real one comes first.
pub(crate) fn script_variables() -> Vec<(String, OsString)> {
    static PATH: LazyLock<OsString> = LazyLock::new(|| {
        let code = "import os, sys; print(os.path.dirname(os.path.realpath(sys.executable)))";
        let found = Command::new("python3").args(["-c", code]).output().ok();
        let folder = found.map(|found| PathBuf::from(String::from_utf8(found.stdout).unwrap().trim()));
        let path = std::env::var_os("PATH").unwrap_or_default();
        std::env::join_paths(folder.into_iter().chain(std::env::split_paths(&path))).unwrap()
    });
    let is_for_pip = |name: &str| {
        name.starts_with("PIP_")
            || name.starts_with("SSL_CERT_")
            || name.ends_with("_CA_BUNDLE")
            || name.to_uppercase().ends_with("_PROXY")
    };
    let all = std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    all.filter(|(name, _)| is_for_pip(name)).chain([("PATH".to_owned(), PATH.clone())]).collect()
}

impl Tarn {
    /// The worker that this server has started, while it runs.
    pub fn worker_pid(&self) -> Option<u32> {
        let log = self.log();
        let (_, rest) = log.rsplit_once("started a worker pid=")?;
        rest.split_whitespace().next()?.parse().ok().filter(|pid| is_running(*pid))
    }
}

impl Setup {
    /// The folders of workers, living or not.
    pub fn scratch_folders(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.home()).unwrap().flatten();
        let folders =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("tarn-scratch-"));
        folders.map(|entry| entry.path()).collect()
    }

    /// `tarn-worker` on a free port, as an operator runs it.
    pub fn worker_command(&self, flags: &[&str]) -> Command {
        let mut command = Command::new(self.worker_program());
        command.args(flags).env_clear().envs(script_variables()).current_dir(self.files());
        command.envs([("HOME", self.home()), ("TMPDIR", self.home())]);
        command.envs([("TARN_WORKER_LISTEN", "127.0.0.1:0"), ("TARN_WORKER_TOKEN", WORKER_TOKEN)]);
        command
    }

    pub async fn start_worker(&self, flags: &[&str]) -> PoolWorker {
        let process = self.worker_command(flags).stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let mut worker = PoolWorker { url: String::new(), process };
        let stdout = BufReader::new(worker.process.stdout.take().unwrap());
        let first = spawn_blocking(move || stdout.lines().next()).await.unwrap();
        let first = first.expect("the worker did not start").unwrap();
        worker.url = first.strip_prefix("listening on ").unwrap().to_owned();
        worker
    }
}

/// Killed when it is dropped.
pub struct PoolWorker {
    pub url: String,
    process: Child,
}

impl PoolWorker {
    pub fn pid(&self) -> u32 {
        self.process.id()
    }
}

impl Drop for PoolWorker {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
