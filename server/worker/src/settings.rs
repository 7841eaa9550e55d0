//! The worker's flags.

use std::{net::SocketAddr, path::PathBuf};

use clap::{Args, ValueEnum, value_parser};

use crate::script::ScriptOptions;

// Not `Debug`, because it holds the token.
#[derive(Args)]
pub struct Settings {
    /// The address to listen on. Port 0 picks a free port
    #[arg(long, env = "TARN_WORKER_LISTEN", default_value = "127.0.0.1:8091", value_name = "IP:PORT")]
    pub listen: SocketAddr,
    /// What servers must present: their --worker-token
    #[arg(long, env = "TARN_WORKER_TOKEN", value_name = "TOKEN", hide_env_values = true)]
    pub token: Option<String>,
    /// Serve TLS with this PEM certificate chain
    #[arg(long, env = "TARN_WORKER_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, env = "TARN_WORKER_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// How many jobs run at once. Others wait
    #[arg(long, env = "TARN_MAX_JOBS", default_value_t = 16, value_name = "N")]
    #[arg(value_parser = value_parser!(u16).range(1..))]
    pub max_jobs: u16,
    /// Holds uploads, spilled rows and scripts' files while jobs run [default: the temporary folder]
    #[arg(long, env = "TARN_SCRATCH_DIR", value_name = "DIR")]
    pub scratch_dir: Option<PathBuf>,
    /// For a server that starts its own worker: work in this new folder, take the token from standard
    /// input, and end when that closes
    #[arg(long, hide = true, value_name = "DIR")]
    pub child_in: Option<PathBuf>,
    /// What to log, such as `debug` or `warn`
    #[arg(long, env = "TARN_LOG", default_value = "info", value_name = "FILTER")]
    pub log: String,
    #[arg(long, env = "TARN_LOG_FORMAT", value_enum, default_value_t = LogFormat::Text, value_name = "FORMAT")]
    pub log_format: LogFormat,
    #[command(flatten, next_help_heading = "Scripts")]
    pub scripts: ScriptOptions,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}
