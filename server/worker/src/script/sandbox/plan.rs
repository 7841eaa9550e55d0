//! What the worker and the keeper tell each other, in files that the script cannot reach.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    process::Command,
};

use serde::{Deserialize, Serialize};

pub const MOST_PROCESSES: usize = 256;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub seconds: u32,
    pub memory_mib: u64,
    pub output_mib: u64,
}

impl Limits {
    pub(super) fn memory_bytes(self) -> u64 {
        self.memory_mib.saturating_mul(1 << 20)
    }

    pub(super) fn output_bytes(self) -> u64 {
        self.output_mib.saturating_mul(1 << 20)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub command: Vec<OsString>,
    pub home: PathBuf,
    /// Besides the system's, and without what is protected.
    pub readable: Vec<PathBuf>,
    pub protected: Vec<PathBuf>,
    /// Tarn's own folders, which can be read although they lie in a protected one.
    pub lent: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    pub limits: Limits,
    pub may_be_unconfined: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Exited(i32),
    Signalled(i32),
    Abandoned,
    OutOfTime,
    OutOfMemory,
    TooMuchOutput,
    TooManyProcesses,
    CannotConfine,
    NotStarted(String),
}

/// Where outcomes are noted. The first one counts.
pub struct Report(File);

impl Report {
    pub fn open(plan: &Path) -> io::Result<Self> {
        File::options().create(true).append(true).open(plan.with_extension("report")).map(Self)
    }

    pub fn note(&mut self, outcome: &Outcome) -> io::Result<()> {
        self.0.write_all((serde_json::to_string(outcome)? + "\n").as_bytes())
    }

    pub fn read(plan: &Path) -> Option<Outcome> {
        serde_json::from_str(fs::read_to_string(plan.with_extension("report")).ok()?.lines().next()?).ok()
    }
}

/// `tarn-worker confine PLAN`.
pub fn confine_command(plan: &Path) -> io::Result<Command> {
    // Unlike its path, this still works once an upgrade has replaced the file.
    let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    command.arg("confine").arg(plan);
    Ok(command)
}
