//! Starting a worker, and ending it.

use std::{
    io::{self, IsTerminal, Write},
    time::Duration,
};

use anyhow::Context;
use tarn_worker_api::{
    MAX_MESSAGE_BYTES, READY_PREFIX, WINDOW_BYTES, worker_service_server::WorkerServiceServer,
};
use tokio::{
    runtime::Builder,
    signal::unix::{SignalKind, signal},
};
use tokio_util::sync::CancellationToken;
use tonic::transport::{Identity, Server, ServerTlsConfig, server::TcpIncoming};
use tracing_subscriber::{
    EnvFilter, Layer,
    filter::{LevelFilter, filter_fn},
    fmt,
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

use crate::{Settings, dispatch::Worker, scratch::Scratch, service::Service, settings::LogFormat};

/// How long jobs get to finish after SIGINT or SIGTERM.
const DRAIN: Duration = Duration::from_secs(25);
/// How long dropped jobs get to stop their scripts and blocking work.
const LAST_MOMENT: Duration = Duration::from_secs(2);
/// Pings notice a server that vanished, whose jobs would keep their places.
const PING_INTERVAL: Duration = Duration::from_secs(20);
const PING_TIMEOUT: Duration = Duration::from_secs(60);
/// Planning recurses over a query. Only the pages that it touches cost memory.
const JOB_STACK_BYTES: usize = 64 << 20;

/// A fault in what the operator asked for, and not in the world.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Misconfigured(String);

/// Serves until a signal, or the end of the server that started it.
pub fn run(mut settings: Settings) -> anyhow::Result<()> {
    start_logging(&settings)?;
    _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    // When memory runs out, Linux should kill this and not the server.
    _ = std::fs::write("/proc/self/oom_score_adj", "500");

    let orphaned = CancellationToken::new();
    let given =
        if settings.child_in.is_some() { Some(follow_parent(&orphaned)?) } else { settings.token.take() };
    let token = given.as_deref().unwrap_or_default().trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        let message = "set TARN_WORKER_TOKEN to what servers must present: printable ASCII without spaces";
        return Err(Misconfigured(message.into()).into());
    }
    let parent = settings.scratch_dir.clone().unwrap_or_else(std::env::temp_dir);
    let path = settings.child_in.clone().unwrap_or_else(|| Scratch::new_path(&parent));
    let scratch = Scratch::create(&path)
        .with_context(|| format!("cannot create {}; choose another --scratch-dir", path.display()))?;
    settings.scripts.protect_path.push(scratch.path().to_owned());
    settings.scripts.protect_path.extend(settings.tls_key.clone());

    let network = Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let jobs = Builder::new_multi_thread().thread_stack_size(JOB_STACK_BYTES).enable_all().build()?;
    let served = network.block_on(async {
        let (server, listener) = (server(&settings)?, listen(&settings)?);
        let scheme = if settings.tls_cert.is_some() { "https" } else { "http" };
        let service =
            Service::new(Worker::new(settings, scratch.path().into()), token, jobs.handle().clone());
        orphaned.run_until_cancelled(serve(server, listener, scheme, service)).await.unwrap_or(Ok(()))
    });
    jobs.shutdown_timeout(LAST_MOMENT);
    network.shutdown_background();
    served
}

fn start_logging(settings: &Settings) -> Result<(), Misconfigured> {
    let filter = EnvFilter::try_new(&settings.log)
        .map_err(|error| Misconfigured(format!("--log is not a valid filter: {error}")))?;
    // Below `warn`, libraries log what they send, and that holds secrets.
    let is_safe = filter_fn(|event| match event.target() {
        // Delta's kernel logs each error that it returns, even that a table is yet to be made.
        target if target.starts_with("buoyant_kernel") => *event.level() == LevelFilter::WARN,
        target => target.starts_with("tarn") || *event.level() <= LevelFilter::WARN,
    });
    let lines = fmt::layer().with_writer(io::stderr).log_internal_errors(false);
    let lines = match settings.log_format {
        LogFormat::Text => lines.with_ansi(io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    tracing_subscriber::registry().with(filter).with(lines.with_filter(is_safe)).init();
    Ok(())
}

/// Reads the token from standard input. The system closes that pipe however the server ends.
fn follow_parent(orphaned: &CancellationToken) -> io::Result<String> {
    let (mut token, orphaned) = (String::new(), orphaned.clone());
    io::stdin().read_line(&mut token)?;
    std::thread::Builder::new().spawn(move || {
        _ = io::copy(&mut io::stdin(), &mut io::sink());
        orphaned.cancel();
    })?;
    Ok(token)
}

fn server(settings: &Settings) -> Result<Server, Misconfigured> {
    let server = Server::builder()
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES)
        .max_frame_size(WINDOW_BYTES / 4)
        .http2_keepalive_interval(Some(PING_INTERVAL))
        .http2_keepalive_timeout(Some(PING_TIMEOUT));
    let Some((chain, key)) = settings.tls_cert.as_ref().zip(settings.tls_key.as_ref()) else {
        if !settings.listen.ip().is_loopback() {
            tracing::warn!(
                "without --tls-cert, the token and storage credentials cross the network in the clear"
            );
        }
        return Ok(server);
    };
    let secure = || -> anyhow::Result<Server> {
        let identity = Identity::from_pem(std::fs::read(chain)?, std::fs::read(key)?);
        Ok(server.tls_config(ServerTlsConfig::new().identity(identity))?)
    };
    secure().map_err(|error| {
        Misconfigured(format!(
            "cannot use --tls-cert {} with --tls-key {}: {error:#}",
            chain.display(),
            key.display()
        ))
    })
}

fn listen(settings: &Settings) -> anyhow::Result<TcpIncoming> {
    let listener = TcpIncoming::bind(settings.listen).with_context(|| {
        format!("cannot listen on {}; choose another address with --listen", settings.listen)
    })?;
    Ok(listener.with_nodelay(Some(true)))
}

async fn serve(
    mut server: Server,
    listener: TcpIncoming,
    scheme: &str,
    service: Service,
) -> anyhow::Result<()> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    _ = writeln!(io::stdout(), "{READY_PREFIX}{scheme}://{}", listener.local_addr()?);

    let stopping = CancellationToken::new();
    let (_reporter, health) = tonic_health::server::health_reporter();
    let serving = server
        .add_service(health)
        .add_service(WorkerServiceServer::new(service).max_decoding_message_size(MAX_MESSAGE_BYTES))
        .serve_with_incoming_shutdown(listener, stopping.cancelled());
    let stop = async {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        tracing::info!("shutting down");
        stopping.cancel();
        tokio::time::sleep(DRAIN).await;
    };
    tokio::select! {
        served = serving => Ok(served?),
        () = stop => Ok(()),
    }
}
