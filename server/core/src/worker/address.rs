//! One worker as the server reaches it, and the opening of a job there.

use std::{error::Error as StdError, time::Duration};

use futures::stream::poll_fn;
use tarn_tls::Verify;
use tarn_worker_api::{Begin, MAX_MESSAGE_BYTES, WINDOW_BYTES, worker_service_client::WorkerServiceClient};
use tokio::sync::mpsc;
use tonic::{
    Request,
    metadata::AsciiMetadataValue,
    transport::{ClientTlsConfig, Endpoint},
};
use url::Url;

use super::Job;
use crate::{Code, Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A worker takes a stream at once, even if its job must wait.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);
/// Commands have no deadline, since a write may take hours. Pings notice a worker that went silent.
const PING_INTERVAL: Duration = Duration::from_secs(20);
const PING_TIMEOUT: Duration = Duration::from_secs(60);
/// Commands and chunks that wait to be sent.
const QUEUE: usize = 2;

#[derive(Clone)]
pub(super) struct Address {
    endpoint: Endpoint,
    authorization: AsciiMetadataValue,
}

/// Why a worker did not take a job. Nothing has been done, so another may be asked.
pub(super) enum Refusal {
    Busy,
    Unreachable,
    /// It holds its port, and does not answer.
    Silent,
    /// The operator has something to put right.
    Unfit(Error),
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Busy => Self::new(
                Code::ResourceExhausted,
                "WORKER_BUSY",
                "the worker is running as many jobs as it may; try again, or raise --max-jobs",
            ),
            Refusal::Unreachable | Refusal::Silent => Self::new(
                Code::Unavailable,
                "WORKER_UNAVAILABLE",
                "the server cannot reach a worker; its log has the cause",
            ),
            Refusal::Unfit(error) => error,
        }
    }
}

impl Address {
    pub fn new(url: &str, token: &str, ca_cert: Option<&str>) -> Result<Self> {
        // The text is not repeated, since it may hold a password.
        let malformed =
            || Error::invalid("url", "--worker-url must look like http://HOST:PORT or https://HOST:PORT");
        let url = Url::parse(url.trim()).map_err(|_| malformed())?;
        if !matches!(url.scheme(), "http" | "https") || url.path() != "/" || url.password().is_some() {
            return Err(malformed());
        }
        let mut endpoint = Endpoint::from_shared(url.origin().ascii_serialization())
            .map_err(|_| malformed())?
            .tcp_nodelay(true)
            .connect_timeout(CONNECT_TIMEOUT)
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .max_frame_size(WINDOW_BYTES / 4)
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(PING_TIMEOUT);
        if url.scheme() == "https" {
            let unusable =
                |cause: String| Error::invalid("ca_cert", format!("cannot use --worker-ca-cert: {cause}"));
            let verifier =
                tarn_tls::verifier(Verify::Full, ca_cert).map_err(|error| unusable(error.to_string()))?;
            let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
            let tls = ClientTlsConfig::new().domain_name(host).timeout(CONNECT_TIMEOUT);
            endpoint = endpoint
                .tls_config_with_verifier(tls, verifier)
                .map_err(|error| unusable(tarn_tls::root_cause(&error)))?;
        }

        let token = token.trim();
        let is_valid = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        let header = format!("Bearer {token}").parse::<AsciiMetadataValue>().ok().filter(|_| is_valid);
        let mut authorization = header.ok_or_else(|| {
            Error::invalid("token", "--worker-token must be printable ASCII without spaces, and not empty")
        })?;
        authorization.set_sensitive(true);
        Ok(Self { endpoint, authorization })
    }

    /// Each job has a connection of its own, so that a slow reader holds up no other, and so that a load
    /// balancer can spread them.
    pub async fn open(&self, begin: Begin) -> Result<Job, Refusal> {
        let Ok(connected) = tokio::time::timeout(ANSWER_TIMEOUT, self.connect()).await else {
            tracing::warn!(worker = %self.endpoint.uri(), "a worker does not answer");
            return Err(Refusal::Silent);
        };
        let mut job = connected?;
        match job.call(begin).await {
            Ok(()) => Ok(job),
            Err(error) if error.code == Code::ResourceExhausted => Err(Refusal::Busy),
            Err(error) if error.code == Code::Unavailable => Err(Refusal::Unreachable),
            Err(error) => Err(Refusal::Unfit(error)),
        }
    }

    async fn connect(&self) -> Result<Job, Refusal> {
        let channel = self.endpoint.connect().await.map_err(|error| self.unreachable(&error))?;
        let mut client = WorkerServiceClient::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
        let (commands, mut queued) = mpsc::channel(QUEUE);
        let mut request = Request::new(poll_fn(move |context| queued.poll_recv(context)));
        request.metadata_mut().insert("authorization", self.authorization.clone());
        match client.run_job(request).await {
            Ok(events) => Ok(Job::new(commands, events.into_inner())),
            // Not UNAUTHENTICATED, which would blame the caller's own token.
            Err(status) if status.code() == tonic::Code::Unauthenticated => Err(Refusal::Unfit(
                Error::refused("WORKER_UNAUTHENTICATED", "the worker refuses the server's --worker-token"),
            )),
            Err(status) => Err(self.unreachable(&status)),
        }
    }

    fn unreachable(&self, error: &(dyn StdError + 'static)) -> Refusal {
        tracing::warn!(worker = %self.endpoint.uri(), cause = tarn_tls::root_cause(error), "cannot reach a worker");
        Refusal::Unreachable
    }
}
