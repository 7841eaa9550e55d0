//! From the server's flags to its workers.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    time::Duration,
};

use tarn_core::{LocalWorker, SqlLimits, WorkerPool, Workers};

use crate::{
    Misconfigured,
    flags::{LogFormat, ServeFlags, WorkerFlags},
};

/// What a worker needs to find Python, install packages and reach storage. `*` stands for any ending.
const NEEDED_VARIABLES: [&str; 20] = [
    "PATH",
    "HOME",
    "TMPDIR",
    "TZ",
    "LANG",
    "LC_*",
    "LD_LIBRARY_PATH",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_*",
    "PYENV_*",
    "PIP_*",
    "NETRC",
    "SSL_CERT_*",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "RUST_BACKTRACE",
];
/// Passed on only with `--allow-ambient-credentials`.
const CLOUD_VARIABLES: [&str; 7] =
    ["AWS_*", "AZURE_*", "GOOGLE_*", "GCE_*", "IDENTITY_*", "MSI_*", "SERVICE_ACCOUNT"];

pub fn sql_limits(flags: &WorkerFlags) -> SqlLimits {
    SqlLimits {
        timeout: Duration::from_secs(flags.sql_timeout_seconds),
        memory_bytes: flags.sql_memory_mib << 20,
        max_rows: flags.sql_max_rows,
    }
}

pub fn workers(server: &ServeFlags, data_dir: Option<&Path>) -> Result<Workers, Misconfigured> {
    let flags = &server.worker;
    if flags.no_worker {
        return Ok(Workers::default());
    }
    if !flags.worker_url.is_empty() {
        return Ok(Workers::pool(pool(flags)?, flags.job_wait_seconds));
    }
    if let Some(path) = flags.worker_path.as_ref().filter(|path| !path.is_file()) {
        return Err(Misconfigured(format!("--worker-path {} is not a file", path.display())));
    }
    let local = LocalWorker {
        programs: programs(flags),
        arguments: arguments(server, data_dir),
        variables: variables(server.allow_ambient_credentials),
        scratch_dir: flags.scratch_dir.clone().unwrap_or_else(env::temp_dir),
    };
    Ok(Workers::local(local, flags.job_wait_seconds))
}

fn pool(flags: &WorkerFlags) -> Result<WorkerPool, Misconfigured> {
    let read = |file: &Path| {
        std::fs::read_to_string(file).map_err(|error| {
            Misconfigured(format!("cannot read --worker-ca-cert {}: {error}", file.display()))
        })
    };
    let ca_cert = flags.worker_ca_cert.as_deref().map(read).transpose()?;
    let token = flags.worker_token.as_deref().unwrap_or_default();
    WorkerPool::new(&flags.worker_url, token, ca_cert.as_deref())
        .map_err(|error| Misconfigured(error.message))
}

fn programs(flags: &WorkerFlags) -> Vec<PathBuf> {
    if let Some(path) = &flags.worker_path {
        // With a folder before it, a bare name is not looked up on PATH.
        return vec![Path::new(".").join(path)];
    }
    let beside = env::current_exe().ok().and_then(|own| Some(own.parent()?.to_owned()));
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = beside.into_iter().chain(env::split_paths(&path).filter(|folder| folder.is_absolute()));
    folders.map(|folder| folder.join("tarn-worker")).collect()
}

fn arguments(server: &ServeFlags, data_dir: Option<&Path>) -> Vec<OsString> {
    let (flags, mut arguments) = (&server.worker, Vec::new());
    let mut pass = |flag: &str, value: Option<OsString>| {
        if let Some(value) = value {
            let mut argument = OsString::from(format!("--{flag}="));
            argument.push(value);
            arguments.push(argument);
        }
    };
    let number = |number: u64| OsString::from(number.to_string());
    pass("log", server.log.as_ref().map(OsString::from));
    pass("log-format", matches!(server.log_format, LogFormat::Json).then(|| "json".into()));
    pass("max-jobs", flags.max_jobs.map(u64::from).map(number));
    pass("python", flags.python.as_ref().map(OsString::from));
    pass("cache-dir", flags.cache_dir.as_ref().map(OsString::from));
    pass("script-memory-mib", flags.script_memory_mib.map(number));
    pass("script-output-mib", flags.script_output_mib.map(number));
    let own = data_dir.into_iter().chain(server.tls_key.as_deref());
    for path in own.chain(flags.protect_path.iter().map(PathBuf::as_path)) {
        pass("protect-path", Some(path.into()));
    }
    if flags.allow_unconfined_scripts {
        arguments.push("--allow-unconfined-scripts".into());
    }
    arguments
}

fn variables(has_ambient_credentials: bool) -> Vec<(OsString, OsString)> {
    let cloud: &[&str] = if has_ambient_credentials { &CLOUD_VARIABLES } else { &[] };
    let is_passed = |name: &str| {
        NEEDED_VARIABLES.iter().chain(cloud).any(|pattern| match pattern.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name.eq_ignore_ascii_case(pattern),
        })
    };
    env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_passed)).collect()
}
