//! A cached virtual environment for each set of packages.

use std::{
    collections::BTreeSet,
    env,
    fs::{DirBuilder, File, TryLockError},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::Duration,
};

use aws_lc_rs::digest::{SHA256, digest};
use regex::Regex;
use tarn_worker_api::FailureKind;
use tokio::fs;

use super::{
    interpreter::Interpreter,
    sandbox::{Limits, Sandbox},
};
use crate::{
    error::{Error, Result},
    job::Job,
};

const MOST_PACKAGES: usize = 100;
const LONGEST_REQUIREMENT: usize = 200;
const INSTALLING: Limits = Limits { seconds: 1800, memory_mib: 4096, output_mib: 32 << 10 };

/// A name, extras and versions. That leaves no way to write an option, a path or a URL.
const REQUIREMENT: &str = r"(?x) ^ [A-Za-z0-9][A-Za-z0-9._-]* \x20*
    ( \[ [A-Za-z0-9._,\x20-]+ \] \x20* )?
    ( (===?|~=|!=|<=?|>=?) \x20* [A-Za-z0-9.*+!_-]+ \x20* (,\x20*)? )* $";

/// Building a source package would run its code with pip's credentials in reach.
const PIP_INSTALL: [&str; 10] = [
    "-m",
    "pip",
    "install",
    "--only-binary=:all:",
    "--no-user",
    "--no-input",
    "--no-cache-dir",
    "--disable-pip-version-check",
    "--quiet",
    "--",
];

fn requirements(packages: &[String]) -> Result<BTreeSet<&str>> {
    if packages.len() > MOST_PACKAGES {
        return Err(Error::invalid(format!("a script may have at most {MOST_PACKAGES} packages")));
    }
    let pattern = Regex::new(REQUIREMENT).map_err(|error| Error::internal(error.to_string()))?;
    let wanted: BTreeSet<&str> = packages.iter().map(|package| package.trim()).collect();
    if let Some(odd) = wanted.iter().find(|it| it.len() > LONGEST_REQUIREMENT || !pattern.is_match(it)) {
        let odd: String = odd.chars().take(LONGEST_REQUIREMENT).collect();
        return Err(Error::invalid(format!(
            "{odd:?} is not a package: write a name and perhaps versions, such as polars==1.9.0, \
             with no option, path or URL"
        )));
    }
    Ok(wanted)
}

fn is_for_pip(variable: &str) -> bool {
    let known = ["HOME", "NETRC", "XDG_CONFIG_DIRS", "XDG_CONFIG_HOME"];
    variable.starts_with("PIP_") || variable.to_uppercase().ends_with("_PROXY") || known.contains(&variable)
}

/// Held until the file is dropped, against other workers too.
async fn lock(path: &Path) -> Result<File> {
    let file = File::create(path)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(100)).await,
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
    }
}

/// The environment that has these packages, unless there are none.
pub async fn environment(
    job: &mut Job,
    python: &Interpreter,
    packages: &[String],
) -> Result<Option<PathBuf>> {
    if packages.is_empty() {
        return Ok(None);
    }
    let wanted = requirements(packages)?;
    let no_cache = |why: String| {
        Error::new(FailureKind::NotSetUp, format!("cannot keep packages: {why}; set --cache-dir"))
    };
    let cache = job.settings.scripts.environments().ok_or_else(|| no_cache("there is no home".into()))?;
    let key = digest(&SHA256, format!("{:?}", (&python.executable, python.version, &wanted)).as_bytes());
    let key: Vec<String> = key.as_ref().iter().take(16).map(|byte| format!("{byte:02x}")).collect();
    let folder = cache.join(key.concat());
    let made = DirBuilder::new().recursive(true).mode(0o700).create(&cache);
    made.map_err(|error| no_cache(format!("{}: {error}", cache.display())))?;

    let _lock = lock(&folder.with_extension("lock")).await?;
    let ready = folder.join("ready");
    if let Ok(built) = fs::canonicalize(&ready).await {
        return Ok(Some(built));
    }
    _ = fs::remove_dir_all(&folder).await;
    // An environment cannot be moved, and a cancelled install may not have died yet.
    let built = folder.join(uuid::Uuid::new_v4().simple().to_string());
    fs::create_dir_all(&built).await?;
    if let Err(error) = install(job, python, &built, &wanted).await {
        _ = fs::remove_dir_all(&folder).await;
        return Err(error);
    }
    fs::symlink(&built, &ready).await?;
    Ok(Some(built))
}

async fn install(job: &mut Job, python: &Interpreter, folder: &Path, wanted: &BTreeSet<&str>) -> Result<()> {
    let mut sandbox = Sandbox::new(job, python, INSTALLING)?;
    sandbox.allow_writing(folder);
    let mut created = sandbox.python();
    created.args(["-m", "venv"]).arg(folder);
    let ended = sandbox.start(&created)?.finish().await?;
    ended.check(
        "making a virtual environment",
        Some("this Python cannot make a virtual environment".into()),
    )?;

    sandbox.use_environment(folder);
    sandbox.allow_reading(&python.pip_paths);
    let mut pip = sandbox.python();
    pip.args(PIP_INSTALL).args(wanted);
    pip.envs(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_for_pip)));
    let ended = sandbox.start(&pip)?.finish().await?;
    let cause = ended.log.lines().rev().find_map(|line| line.strip_prefix("ERROR: "));
    let failure = format!("cannot install the packages: {}", cause.unwrap_or("see the log"));
    ended.check("installing the packages", Some(failure))?;
    sandbox.remove().await;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_and_versions_are_packages() {
        for good in ["polars", " scikit-learn==1.5.* ", "a.b_c[x, y] >=1, <2", "torch==2.4.0+cpu"] {
            assert!(requirements(&[good.to_owned()]).is_ok(), "{good}");
        }
        for bad in
            ["", "-e .", "--pre", "a --pre", "a @ file:///a", "./a", "a/b", "a\nb", "a; os_name", "a=1"]
        {
            assert!(requirements(&[bad.to_owned()]).is_err(), "{bad}");
        }
    }
}
