//! The server's flags, and the variable that stands for each flag of every command.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use clap::{ArgAction, Args, Command, ValueEnum, builder::BoolishValueParser, value_parser};
use tarn_core::{SqlLimits, TapOptions};

#[derive(Args)]
pub struct ServeFlags {
    /// The address to listen on. Port 0 picks a free port
    #[arg(long, default_value = "127.0.0.1:8090", value_name = "HOST:PORT", value_parser = address)]
    pub listen: SocketAddr,
    /// Holds the embedded store, generated keys and managed data [default: tarn in the user's data folder]
    #[arg(long, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Keep the store in PostgreSQL, which several replicas can share
    #[arg(long, value_name = "URL", hide_env_values = true)]
    pub database_url: Option<String>,
    /// A folder whose files catalogs may use. Repeat it, or separate folders with colons
    #[arg(long, value_name = "DIR", value_delimiter = ':')]
    pub allow_path: Vec<PathBuf>,
    /// The administrator's token [default: generated into the data directory]
    #[arg(long, value_name = "TOKEN", hide_env_values = true)]
    pub admin_token: Option<String>,
    /// The key that encrypts secrets: 32 bytes in base64 [default: generated into the data directory]
    #[arg(long, value_name = "KEY", hide_env_values = true)]
    pub master_key: Option<String>,
    /// To change the master key: the one in use so far. The store is encrypted again at the start
    #[arg(long, value_name = "KEY", hide_env_values = true)]
    pub previous_master_key: Option<String>,
    /// Let every caller in as the administrator. Only on a loopback address
    #[arg(long)]
    pub no_auth: bool,
    /// Accept the bearer tokens of this OpenID Connect issuer, spelled as in their `iss` claim
    #[arg(long, value_name = "URL", requires = "oidc_audience")]
    pub oidc_issuer: Option<String>,
    /// What a token's `aud` claim must hold
    #[arg(long, value_name = "AUDIENCE", requires = "oidc_issuer")]
    pub oidc_audience: Option<String>,
    /// The claim that names the user. People must not be able to choose its value
    #[arg(long, default_value = "sub", value_name = "CLAIM")]
    pub oidc_user_claim: String,
    /// The claim that lists the user's groups. Dots lead into nested claims
    #[arg(long, default_value = "groups", value_name = "CLAIM")]
    pub oidc_groups_claim: String,
    /// Let people sign in to the console at the issuer, where it is registered under this id
    #[arg(long, value_name = "ID", requires = "oidc_issuer")]
    pub oidc_client_id: Option<String>,
    /// That client's secret, if it has one. It never reaches a browser
    #[arg(long, value_name = "SECRET", requires = "oidc_client_id", hide_env_values = true)]
    pub oidc_client_secret: Option<String>,
    /// The scopes that the console asks for, separated by spaces
    #[arg(long, default_value = "openid profile email", value_name = "SCOPES")]
    pub oidc_scope: String,
    /// Serve TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// Also serve /metrics here, without a token
    #[arg(long, value_name = "HOST:PORT", value_parser = address)]
    pub metrics_listen: Option<SocketAddr>,
    /// Send traces to this OpenTelemetry collector, over OTLP/gRPC [default: OTEL_EXPORTER_OTLP_ENDPOINT, or none]
    #[arg(long, value_name = "URL", value_parser = base_url)]
    pub otlp_endpoint: Option<String>,
    /// How many calls are served at once; more are refused. Limits on streams, bodies and connections follow it
    #[arg(long, default_value_t = 1024, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub max_calls: u32,
    /// Let connectors use the cloud credentials of the server's own environment
    #[arg(long)]
    pub allow_ambient_credentials: bool,
    /// How long a silent replica keeps a run before another takes it over
    #[arg(long, default_value_t = 30, value_name = "SECONDS", value_parser = value_parser!(u64).range(2..=3600))]
    pub lease_seconds: u64,
    /// How long the change log keeps an entry
    #[arg(long, default_value = "90", value_name = "DAYS", value_parser = days)]
    pub change_retention_days: Duration,
    /// How long a run is kept after it has ended. Each ingestion keeps its last
    #[arg(long, default_value = "90", value_name = "DAYS", value_parser = days)]
    pub run_retention_days: Duration,
    /// How long the audit log keeps an entry
    #[arg(long, default_value = "365", value_name = "DAYS", value_parser = days)]
    pub audit_retention_days: Duration,
    /// What to log, such as `debug` or `warn,tarn_core=debug` [default: info; for the demo, warn]
    #[arg(long, value_name = "FILTER")]
    pub log: Option<String>,
    #[arg(long, value_enum, default_value_t = LogFormat::Text, value_name = "FORMAT")]
    pub log_format: LogFormat,
    #[command(flatten, next_help_heading = "Worker")]
    pub worker: WorkerFlags,
}

#[derive(Args)]
pub struct WorkerFlags {
    /// The program to start when a call needs a worker [default: tarn-worker beside tarn, or on PATH]
    #[arg(long, value_name = "FILE")]
    pub worker_path: Option<PathBuf>,
    /// Use no worker, whatever else is set. Tables, SQL and flows then cannot run
    #[arg(long)]
    pub no_worker: bool,
    /// Use this worker, and start none. Repeat it, or separate URLs with commas
    #[arg(long, value_name = "URL", value_delimiter = ',', requires = "worker_token")]
    pub worker_url: Vec<String>,
    /// The token of the workers at --worker-url
    #[arg(long, value_name = "TOKEN", hide_env_values = true)]
    pub worker_token: Option<String>,
    /// PEM certificates to trust for --worker-url, in place of the system's
    #[arg(long, value_name = "FILE")]
    pub worker_ca_cert: Option<PathBuf>,
    /// How many jobs the server's own worker runs at once [default: 16]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub max_jobs: Option<u16>,
    /// How long a job waits for a busy worker before it fails
    #[arg(long, default_value_t = 300, value_name = "SECONDS", value_parser = value_parser!(u32).range(..=86_400))]
    pub job_wait_seconds: u32,
    /// Holds uploads, spilled rows and scripts' files while jobs run [default: the temporary folder]
    #[arg(long, value_name = "DIR")]
    pub scratch_dir: Option<PathBuf>,
    /// How long a query may take
    #[arg(long, default_value_t = SqlLimits::default().timeout.as_secs(), value_name = "SECONDS")]
    #[arg(value_parser = value_parser!(u64).range(1..=604_800))]
    pub sql_timeout_seconds: u64,
    /// What one job's queries may hold before they spill to disk, or fail
    #[arg(long, default_value_t = SqlLimits::default().memory_bytes >> 20, value_name = "MIB")]
    #[arg(value_parser = value_parser!(u64).range(1..=MOST_MIB))]
    pub sql_memory_mib: u64,
    /// The most rows that a query returns
    #[arg(long, default_value_t = SqlLimits::default().max_rows, value_name = "N")]
    #[arg(value_parser = value_parser!(u64).range(1..=1_000_000_000_000))]
    pub sql_max_rows: u64,
    /// The Python that runs scripts [default: python3 on PATH]
    #[arg(long, value_name = "FILE")]
    pub python: Option<PathBuf>,
    /// Holds the scripts' virtual environments [default: tarn in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// A file or folder that scripts must not read, besides the server's own. Repeat it, or separate paths with colons
    #[arg(long, value_name = "PATH", value_delimiter = ':')]
    pub protect_path: Vec<PathBuf>,
    /// Run scripts even where the system cannot confine them. They can then read the server's keys
    #[arg(long)]
    pub allow_unconfined_scripts: bool,
    /// The memory that a script may use [default: 2048]
    #[arg(long, value_name = "MIB", value_parser = value_parser!(u64).range(1..=MOST_MIB))]
    pub script_memory_mib: Option<u64>,
    /// What a script may write to files, and what it may print [default: 4096]
    #[arg(long, value_name = "MIB", value_parser = value_parser!(u64).range(1..=MOST_MIB))]
    pub script_output_mib: Option<u64>,
    /// Where taps' scripts reach this server, from their worker [default: the address that it listens on]
    #[arg(long, value_name = "URL", value_parser = base_url)]
    pub advertise_url: Option<String>,
    /// How long a tap's test may take
    #[arg(long, default_value_t = TapOptions::default().test_seconds, value_name = "SECONDS")]
    #[arg(value_parser = value_parser!(u32).range(1..=86_400))]
    pub tap_test_seconds: u32,
    /// How long a tap's run may fetch
    #[arg(long, default_value_t = TapOptions::default().run_seconds, value_name = "SECONDS")]
    #[arg(value_parser = value_parser!(u32).range(1..=604_800))]
    pub tap_run_seconds: u32,
}

const MOST_MIB: u64 = 1 << 24;

#[derive(Clone, Copy, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

fn days(text: &str) -> Result<Duration, &'static str> {
    let days = text.parse::<f64>().ok().filter(|days| *days > 0.0);
    days.and_then(|days| Duration::try_from_secs_f64(days * 86_400.0).ok())
        .ok_or("expected a number of days above 0, such as 90 or 0.5")
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.replace("localhost:", "127.0.0.1:")
        .parse()
        .map_err(|_| "expected an IP address and a port, such as 127.0.0.1:8090")
}

fn base_url(text: &str) -> Result<String, &'static str> {
    let is_base = |uri: &axum::http::Uri| {
        matches!(uri.scheme_str(), Some("http" | "https"))
            && uri.authority().is_some_and(|authority| !authority.as_str().contains('@'))
            && uri.query().is_none()
    };
    match text.parse::<axum::http::Uri>() {
        Ok(uri) if is_base(&uri) => Ok(text.trim_end_matches('/').to_owned()),
        _ => Err("expected a URL without a user or a query, such as https://tarn.example.com"),
    }
}

/// `--dry-run` of `tarn ingest` is `TARN_DRY_RUN`. The flags of `tarn NOUN VERB` carry both words,
/// so that one variable cannot force every kind of delete.
pub fn with_variables(root: Command) -> Command {
    root.mut_subcommands(|command| {
        let noun = command.get_name().to_owned();
        name_variables(command, "tarn").mut_subcommands(|verb| {
            let prefix = format!("tarn_{noun}_{}", verb.get_name());
            name_variables(verb, &prefix).mut_args(|flag| flag.hide_env(true))
        })
    })
}

fn name_variables(command: Command, prefix: &str) -> Command {
    command.mut_args(|flag| {
        let Some(name) =
            flag.get_long().map(|long| format!("{prefix}_{long}").replace('-', "_").to_uppercase())
        else {
            return flag;
        };
        let is_switch = matches!(flag.get_action(), ArgAction::SetTrue);
        if is_switch { flag.value_parser(BoolishValueParser::new()) } else { flag }.env(name)
    })
}
