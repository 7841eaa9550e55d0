//! A place where Python runs with limits, and can reach few files.
//!
//! The worker starts `tarn-worker confine`, the keeper. That starts itself once more, to apply
//! Landlock and become Python. The keeper stays outside, enforces the limits, and kills whatever is
//! left when the script ends, or when the worker lets go of its lock on the plan.

mod keeper;
mod log;
#[cfg(target_os = "linux")]
mod paths;
mod plan;
mod process;
mod restrict;
mod usage;

use std::{
    env,
    ffi::OsString,
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::Command,
};

pub use keeper::Confine;
pub use log::LOG_IS_CUT;
pub use plan::Limits;
use plan::Plan;
pub use process::Process;
use tarn_worker_api::FailureKind;

use super::interpreter::Interpreter;
use crate::{
    error::{Error, Result},
    job::Job,
};

const UNPRIVILEGED: &str = include_str!("../python/unprivileged.py");

/// Variables that are passed on, and name files that TLS or Python itself needs.
const PATH_VARIABLES: [&str; 4] = ["LD_LIBRARY_PATH", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE"];

pub struct Sandbox {
    folder: PathBuf,
    /// Outside any cached environment, so that no package's code runs before capabilities are gone.
    base_python: PathBuf,
    python: PathBuf,
    plan: Plan,
}

impl Sandbox {
    pub fn new(job: &mut Job, python: &Interpreter, limits: Limits) -> Result<Self> {
        let folder = std::path::absolute(job.new_path("sandbox"))?;
        let [given, home, outbox] = ["given", "home", "outbox"].map(|name| folder.join(name));
        [&given, &home, &outbox].into_iter().try_for_each(fs::create_dir_all)?;

        let options = &job.settings.scripts;
        let mut protected = options.protect_path.clone();
        protected.extend(options.environments());
        protected.extend(job.settings.tls_key.clone());
        protected.extend(job.folder().parent().map(Path::to_owned));
        let mut readable = python.installation.clone();
        for value in PATH_VARIABLES.into_iter().filter_map(env::var_os) {
            readable.extend(env::split_paths(&value).filter(|path| path.is_absolute()));
        }
        let plan = Plan {
            command: Vec::new(),
            home: home.clone(),
            readable,
            protected: protected.iter().map(std::path::absolute).collect::<io::Result<_>>()?,
            lent: vec![given],
            writable: vec![home, outbox],
            limits,
            may_be_unconfined: options.allow_unconfined_scripts,
        };
        Ok(Self { folder, base_python: python.executable.clone(), python: python.executable.clone(), plan })
    }

    /// The script can read what is put there, at any time, and cannot change it.
    pub fn given(&self) -> PathBuf {
        self.folder.join("given")
    }

    /// Where the script leaves numbered files for [`Self::take`].
    pub fn outbox(&self) -> PathBuf {
        self.folder.join("outbox")
    }

    /// What is protected stays so.
    pub fn allow_reading(&mut self, paths: &[PathBuf]) {
        self.plan.readable.extend_from_slice(paths);
    }

    pub fn allow_writing(&mut self, folder: &Path) {
        self.plan.writable.push(folder.to_owned());
    }

    pub fn use_environment(&mut self, folder: &Path) {
        self.plan.lent.push(folder.to_owned());
        self.python = folder.join("bin/python");
    }

    /// A command to add arguments and variables to, for [`Self::start`].
    pub fn python(&self) -> Command {
        let mut path: OsString = self.python.parent().map(OsString::from).unwrap_or_default();
        path.push(":/usr/local/bin:/usr/bin:/bin");
        let mut command = Command::new(&self.python);
        command.args(["-s", "-B", "-u", "-X", "utf8"]);
        command.env("PATH", path).env("LANG", "C.UTF-8");
        command.env("HOME", &self.plan.home).env("TMPDIR", &self.plan.home);
        command.envs(PATH_VARIABLES.into_iter().filter_map(|name| Some((name, env::var_os(name)?))));
        command
    }

    /// It gets the variables that are set on `command`, and no others. One runs at a time.
    pub fn start(&self, command: &Command) -> Result<Process> {
        let mut words: Vec<OsString> = vec![self.base_python.clone().into()];
        words.extend(["-I", "-S", "-c", UNPRIVILEGED].map(OsString::from));
        words.push(command.get_program().to_owned());
        words.extend(command.get_args().map(OsString::from));
        let plan = Plan { command: words, ..self.plan.clone() };
        let path = self.folder.join(format!("{}.plan", uuid::Uuid::new_v4()));
        Process::start(&plan, &path, command.get_envs().filter_map(|(name, value)| Some((name, value?))))
    }

    /// Moves a file out of the script's reach, and only then looks at what it is.
    pub fn take(&self, number: u32, to: &Path) -> Result<()> {
        let moved = fs::rename(self.outbox().join(number.to_string()), to);
        match moved.and_then(|()| fs::symlink_metadata(to)) {
            Ok(found) if found.is_file() && found.nlink() == 1 => Ok(()),
            _ => Err(Error::new(
                FailureKind::Script,
                "the script removed a file of its results, or put something other than a plain file there",
            )),
        }
    }

    /// Frees the disk before the job ends, which removes it in any case.
    pub async fn remove(self) {
        _ = tokio::fs::remove_dir_all(&self.folder).await;
    }
}
