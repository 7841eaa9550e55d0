//! Setting up and starting a program of Tarn's that runs a user's script.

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

/// Runs `main`, one of `modules`, for a script that needs nothing but its pipes.
pub async fn launch(job: &mut Job, script: &Script, main: &str, modules: &[(&str, &str)]) -> Result<Process> {
    let sandbox = furnish(job, &script.packages, script.timeout_seconds, modules).await?;
    sandbox.start(sandbox.python().arg(sandbox.given().join(main)))
}

/// A sandbox with the packages, the limits and `modules`, which are file names with their sources.
pub async fn furnish(
    job: &mut Job,
    wanted: &[String],
    seconds: u32,
    modules: &[(&str, &str)],
) -> Result<Sandbox> {
    let options = job.settings.scripts.clone();
    let python = Interpreter::find(&options.python).await?;
    let environment = packages::environment(job, &python, wanted).await?;
    let limits =
        Limits { seconds, memory_mib: options.script_memory_mib, output_mib: options.script_output_mib };
    let mut sandbox = Sandbox::new(job, &python, limits)?;
    if let Some(folder) = &environment {
        sandbox.use_environment(folder);
    }
    let given = sandbox.given();
    for (name, source) in modules {
        fs::write(given.join(name), source).await?;
    }
    Ok(sandbox)
}
