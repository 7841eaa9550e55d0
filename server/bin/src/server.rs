//! Starting a server, and stopping it gracefully.

use std::{
    io::Write,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, bail};
use axum_server::{Handle, tls_rustls::RustlsConfig};
use tarn_api::ConsoleFile;
use tarn_connector::HostPolicy;
use tarn_core::{Core, MasterKey, Oidc, OidcClient, OidcOptions, TapOptions};
use tarn_store::{Location, Store};
use tokio::task::JoinHandle;

use crate::{
    Misconfigured,
    connections::Connections,
    data_dir::DataDir,
    flags::ServeFlags,
    logging, providers,
    traces::{self, Traces},
    worker,
};

/// How long calls in flight get to finish.
const DRAIN: Duration = Duration::from_secs(10);
const MOST_SCRAPERS: usize = 64;

pub struct Server {
    pub url: String,
    pub admin_token: Option<String>,
    /// Whether the CLI on this machine finds the token by itself.
    pub has_published_token: bool,
    pub core: Core,
    port: u16,
    handle: Handle<SocketAddr>,
    serving: JoinHandle<std::io::Result<()>>,
    stop_signal: JoinHandle<()>,
}

fn misconfigured(error: impl ToString) -> Misconfigured {
    Misconfigured(error.to_string())
}

pub async fn serve(flags: ServeFlags) -> anyhow::Result<()> {
    let endpoint =
        flags.otlp_endpoint.clone().map_or_else(traces::endpoint_in_variables, |url| Ok(Some(url)));
    let traces = match &endpoint {
        Ok(Some(endpoint)) => Some(Traces::start(endpoint)?),
        _ => None,
    };
    let tracer = traces.as_ref().map(Traces::tracer);
    logging::start_with(flags.log.as_deref().unwrap_or("info"), flags.log_format, tracer)?;
    if let Err(warning) = endpoint {
        tracing::warn!("{warning}");
    }
    let served = Server::start_with(flags, traces.is_some()).await?.run().await;
    if let Some(traces) = traces {
        traces.flush().await;
    }
    served
}

fn oidc(flags: &ServeFlags) -> Result<Option<Oidc>, Misconfigured> {
    let Some((issuer, audience)) = flags.oidc_issuer.clone().zip(flags.oidc_audience.clone()) else {
        return Ok(None);
    };
    if flags.no_auth {
        return Err(misconfigured("--no-auth checks no token, so it cannot go with --oidc-issuer"));
    }
    let (user_claim, groups_claim) = (flags.oidc_user_claim.clone(), flags.oidc_groups_claim.clone());
    let client = flags.oidc_client_id.clone().map(|id| OidcClient {
        id,
        secret: flags.oidc_client_secret.clone().filter(|secret| !secret.is_empty()),
        scope: flags.oidc_scope.clone(),
    });
    let options = OidcOptions { issuer, audience, user_claim, groups_claim, client };
    Oidc::new(options).map(Some).map_err(misconfigured)
}

fn console_files() -> Vec<ConsoleFile> {
    let files = tarn_console::files();
    files
        .map(|file| ConsoleFile { path: file.path, media_type: file.media_type, bytes: file.bytes })
        .collect()
}

fn tap_options(flags: &ServeFlags, mut address: SocketAddr) -> TapOptions {
    let listens_everywhere = address.ip().is_unspecified();
    if listens_everywhere {
        address.set_ip(if address.is_ipv4() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            Ipv6Addr::LOCALHOST.into()
        });
    }
    let server_url = match &flags.worker.advertise_url {
        Some(url) => url.clone(),
        // To a pool, loopback is another machine.
        None if listens_everywhere && !flags.worker.worker_url.is_empty() => String::new(),
        None => format!("{}://{address}", if flags.tls_cert.is_some() { "https" } else { "http" }),
    };
    TapOptions {
        server_url,
        test_seconds: flags.worker.tap_test_seconds,
        run_seconds: flags.worker.tap_run_seconds,
    }
}

/// Returns the token's file too, if it was generated.
async fn open_core(
    flags: &ServeFlags,
    address: SocketAddr,
) -> anyhow::Result<(Core, Option<String>, Option<PathBuf>)> {
    let data_dir = || DataDir::create(flags.data_dir.as_deref());
    let (location, master_key) = match (&flags.database_url, &flags.master_key) {
        (Some(url), Some(key)) => (Location::postgres(url).map_err(misconfigured)?, key.clone()),
        (Some(_), None) => bail!(misconfigured(
            "with --database-url, set TARN_MASTER_KEY: to the key that a restored or used store already has, \
             or for a new store to what `openssl rand -base64 32` prints"
        )),
        (None, key) => {
            let key = key.clone().map_or_else(|| data_dir()?.master_key(), Ok)?;
            (Location::sqlite(&data_dir()?.private_database()?), key)
        }
    };
    let master_key = MasterKey::parse(&master_key).map_err(misconfigured)?;
    let previous = flags.previous_master_key.as_deref().filter(|key| !key.is_empty()).map(MasterKey::parse);
    let previous_master_key =
        previous.transpose().map_err(|error| misconfigured(format!("--previous-master-key: {error}")))?;
    let (admin_token, token_file) = match &flags.admin_token {
        _ if flags.no_auth => (None, None),
        Some(token) => (Some(token.trim().to_owned()), None),
        None => (Some(data_dir()?.admin_token()?), Some(data_dir()?.token_file())),
    };
    if admin_token
        .as_ref()
        .is_some_and(|token| token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()))
    {
        bail!(misconfigured(
            "the administrator's token must be printable ASCII without spaces, and not empty"
        ));
    }
    // A replica that is given its secrets needs no disk.
    let has_data_dir = flags.database_url.is_none() || flags.data_dir.is_some() || token_file.is_some();
    let data_dir = has_data_dir.then(data_dir).transpose()?;
    let host = HostPolicy::new(
        data_dir.as_ref().map(DataDir::path),
        &flags.allow_path,
        flags.allow_ambient_credentials,
    );
    let host = host.map_err(|error| misconfigured(format!("--allow-path {error}")))?;
    let options = tarn_core::Options {
        providers: providers::ALL.to_vec(),
        host: Arc::new(host.with_capacity(flags.max_calls as usize)),
        master_key: Arc::new(master_key),
        previous_master_key,
        admin_token: admin_token.clone(),
        oidc: oidc(flags)?,
        lease: Duration::from_secs(flags.lease_seconds),
        change_retention: flags.change_retention_days,
        run_retention: flags.run_retention_days,
        audit_retention: flags.audit_retention_days,
        workers: worker::workers(flags, data_dir.as_ref().map(DataDir::path))?
            .with_taps(tap_options(flags, address)),
        sql: worker::sql_limits(&flags.worker),
    };
    match Core::start(Store::open(location).await?, options).await {
        Err(error) if error.reason == "WRONG_MASTER_KEY" => bail!(misconfigured(error)),
        core => Ok((core?, admin_token, token_file)),
    }
}

fn bind(address: SocketAddr, flag: &str) -> anyhow::Result<TcpListener> {
    TcpListener::bind(address)
        .with_context(|| format!("cannot listen on {address}; choose another address with {flag}"))
}

/// Listens from the moment that it is called.
#[cfg(unix)]
fn stop_signal() -> std::io::Result<JoinHandle<()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }))
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<JoinHandle<()>> {
    Ok(tokio::spawn(async { _ = tokio::signal::ctrl_c().await }))
}

impl Server {
    pub async fn start(flags: ServeFlags) -> anyhow::Result<Self> {
        Self::start_with(flags, false).await
    }

    async fn start_with(flags: ServeFlags, is_traced: bool) -> anyhow::Result<Self> {
        if flags.no_auth && !flags.listen.ip().is_loopback() {
            bail!(misconfigured(format!(
                "--no-auth is accepted only on a loopback address, which {} is not",
                flags.listen.ip()
            )));
        }
        let tls = match flags.tls_cert.as_ref().zip(flags.tls_key.as_ref()) {
            Some((chain, key)) => Some(RustlsConfig::from_pem_file(chain, key).await.map_err(|error| {
                misconfigured(format!(
                    "cannot use --tls-cert {} with --tls-key {}: {error}",
                    chain.display(),
                    key.display()
                ))
            })?),
            None => None,
        };
        let listener = bind(flags.listen, "--listen")?;
        let metrics_listener =
            flags.metrics_listen.map(|address| bind(address, "--metrics-listen")).transpose()?;
        let (address, metrics) = (listener.local_addr()?, tarn_api::install_metrics()?);
        let (core, admin_token, token_file) = open_core(&flags, address).await?;

        let url = format!("{}://{address}", if tls.is_some() { "https" } else { "http" });
        let max_calls = flags.max_calls as usize;
        let (connections, stop_signal) = (Connections::for_calls(max_calls), stop_signal()?);
        let options = tarn_api::Options { metrics, console_files: console_files(), max_calls, is_traced };
        let routers = tarn_api::routers(core.clone(), options);
        tokio::spawn(connections.clone().keep_measuring());
        let serving = connections.serve(listener, tls, routers.main)?;
        if let Some(listener) = metrics_listener {
            tracing::info!("metrics on http://{}/metrics", listener.local_addr()?);
            Connections::at_most(MOST_SCRAPERS).serve(listener, None, routers.metrics)?;
        }
        tarn_client::local::withdraw(address.port());
        let has_published_token = token_file.is_some_and(|file| {
            tracing::info!("the administrator's token is in {}", file.display());
            tarn_client::local::publish(address.port(), &file)
                .inspect_err(|error| tracing::warn!(%error, "the CLI will need TARN_TOKEN"))
                .is_ok()
        });
        _ = writeln!(std::io::stdout(), "listening on {url}");
        Ok(Self {
            url,
            admin_token,
            has_published_token,
            port: address.port(),
            core,
            handle: connections.handle,
            serving,
            stop_signal,
        })
    }

    /// Serves until SIGINT or SIGTERM.
    pub async fn run(mut self) -> anyhow::Result<()> {
        tokio::select! {
            _ = self.stop_signal => {}
            ended = &mut self.serving => return Ok(ended??),
        }
        tracing::info!("shutting down");
        tarn_client::local::withdraw(self.port);
        self.handle.graceful_shutdown(Some(DRAIN));
        self.core.stop().await;
        Ok(self.serving.await??)
    }
}
