//! What the operator says about scripts.

use std::{env, path::PathBuf};

use clap::{Args, builder::BoolishValueParser, value_parser};

#[derive(Args, Clone, Debug)]
pub struct ScriptOptions {
    /// The Python that runs scripts: 3.10 or newer
    #[arg(long, env = "TARN_PYTHON", value_name = "PROGRAM", default_value = "python3")]
    pub python: PathBuf,
    /// Where scripts' packages are kept [default: tarn in the user's cache folder]
    #[arg(long, env = "TARN_CACHE_DIR", value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// A file or folder that scripts cannot read, even under one that they can. Repeatable
    #[arg(long, env = "TARN_PROTECT_PATH", value_name = "PATH")]
    pub protect_path: Vec<PathBuf>,
    /// Run scripts even where the system cannot confine them. They can then read Tarn's keys
    #[arg(long, env = "TARN_ALLOW_UNCONFINED_SCRIPTS", value_parser = BoolishValueParser::new())]
    pub allow_unconfined_scripts: bool,
    /// The memory that a script and its processes may use
    #[arg(long, env = "TARN_SCRIPT_MEMORY_MIB", value_name = "MIB", default_value_t = 2048)]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    pub script_memory_mib: u64,
    /// What a script may write to files, and what it may print
    #[arg(long, env = "TARN_SCRIPT_OUTPUT_MIB", value_name = "MIB", default_value_t = 4096)]
    #[arg(value_parser = value_parser!(u64).range(1..))]
    pub script_output_mib: u64,
}

impl ScriptOptions {
    /// The folder of the cached virtual environments.
    pub(super) fn environments(&self) -> Option<PathBuf> {
        let of_user = || {
            let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
            Some(named.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("tarn"))
        };
        std::path::absolute(self.cache_dir.clone().or_else(of_user)?.join("environments")).ok()
    }
}
