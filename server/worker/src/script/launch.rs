//! Starting a program of Tarn's that runs a user's script, and needs nothing but its pipes.

use tarn_worker_api::{InstallPackages, Script};
use tokio::fs;

use super::{
    interpreter::Interpreter,
    packages,
    sandbox::{Limits, Process, Sandbox},
};
use crate::{error::Result, job::Job};

pub async fn install_packages(job: &mut Job, command: InstallPackages) -> Result<()> {
    let program = job.settings.scripts.python.clone();
    let python = Interpreter::find(&program).await?;
    packages::environment(job, &python, &command.packages).await.map(drop)
}

/// Runs `main`, one of `modules`, which are file names with their sources. The script gives the packages
/// and the time limit.
pub async fn launch(job: &mut Job, script: &Script, main: &str, modules: &[(&str, &str)]) -> Result<Process> {
    let options = job.settings.scripts.clone();
    let python = Interpreter::find(&options.python).await?;
    let environment = packages::environment(job, &python, &script.packages).await?;
    let limits = Limits {
        seconds: script.timeout_seconds,
        memory_mib: options.script_memory_mib,
        output_mib: options.script_output_mib,
    };
    let mut sandbox = Sandbox::new(job, &python, limits)?;
    if let Some(folder) = &environment {
        sandbox.use_environment(folder);
    }
    let given = sandbox.given();
    for (name, source) in modules {
        fs::write(given.join(name), source).await?;
    }
    sandbox.start(sandbox.python().arg(given.join(main)))
}
