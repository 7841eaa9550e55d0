//! Finding the operator's Python, which may be behind a shim that would not run in the sandbox.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use serde::Deserialize;
use tarn_worker_api::FailureKind;
use tokio::{process::Command, time::timeout};

use crate::error::{Error, Result};

const DESCRIBE: &str = include_str!("python/describe.py");
const OLDEST: [u32; 3] = [3, 10, 0];
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
pub struct Interpreter {
    pub executable: PathBuf,
    pub version: [u32; 3],
    /// What it reads in order to run.
    pub installation: Vec<PathBuf>,
    /// pip's configuration, and the files that it names. They may hold credentials.
    pub pip_paths: Vec<PathBuf>,
}

impl Interpreter {
    pub async fn find(program: &Path) -> Result<Self> {
        let unusable = |why: String| {
            let message = format!(
                "scripts need Python 3.10 or newer, and {} {why}; install it, or name it with --python",
                program.display()
            );
            Error::new(FailureKind::NotSetUp, message)
        };
        let mut command = Command::new(program);
        command.args(["-I", "-c", DESCRIBE]).stdin(Stdio::null()).kill_on_drop(true);
        let output = timeout(PATIENCE, command.output())
            .await
            .map_err(|_| unusable("does not answer".into()))?
            .map_err(|error| unusable(format!("cannot be run ({error})")))?;
        let Ok(found) = serde_json::from_slice::<Self>(&output.stdout) else {
            let said = String::from_utf8_lossy(&output.stderr);
            return Err(unusable(format!("failed ({})", said.lines().last().unwrap_or("it said nothing"))));
        };
        if found.version < OLDEST {
            return Err(unusable(format!("is {}.{}", found.version[0], found.version[1])));
        }
        Ok(found)
    }
}
