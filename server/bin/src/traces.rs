//! Sending spans to an OpenTelemetry collector, over OTLP/gRPC.

use std::time::Duration;

use opentelemetry::{Key, KeyValue, global, trace::TracerProvider};
use opentelemetry_otlp::{
    WithExportConfig, WithTonicConfig,
    tonic_types::transport::{Certificate, ClientTlsConfig},
};
use opentelemetry_sdk::{
    Resource,
    error::OTelSdkResult,
    propagation::TraceContextPropagator,
    trace::{SdkTracer, SdkTracerProvider, SpanData, SpanExporter},
};

use crate::Misconfigured;

/// How long a collector may hold up the exit.
const FLUSH: Duration = Duration::from_secs(5);

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// An exporter's setting, where the one for traces goes before the one for all signals.
fn setting(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
        .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

/// Where the standard variables say that traces go. They are often set for all programs alike, so those
/// that ask for another protocol are an `Err` to warn of, and stop no server.
pub fn endpoint_in_variables() -> Result<Option<String>, String> {
    let is_disabled = variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"));
    let is_otlp = variable("OTEL_TRACES_EXPORTER")
        .is_none_or(|exporters| exporters.split(',').any(|exporter| exporter.trim() == "otlp"));
    let Some(endpoint) = setting("ENDPOINT").filter(|_| is_otlp && !is_disabled) else { return Ok(None) };
    match setting("PROTOCOL").filter(|protocol| protocol != "grpc") {
        Some(protocol) => Err(format!("no traces are sent: the OTLP protocol is {protocol}, and not grpc")),
        None => Ok(Some(endpoint)),
    }
}

/// The library drops a batch without a word.
#[derive(Debug)]
struct WarnsOfLoss(opentelemetry_otlp::SpanExporter);

impl SpanExporter for WarnsOfLoss {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let spans = batch.len();
        let sent = self.0.export(batch).await;
        if let Err(error) = &sent {
            tracing::warn!(%error, spans, "cannot send traces");
        }
        sent
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.0.shutdown_with_timeout(timeout)
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.0.set_resource(resource);
    }
}

fn tls() -> Result<ClientTlsConfig, Misconfigured> {
    let Some(file) = setting("CERTIFICATE") else { return Ok(ClientTlsConfig::new().with_enabled_roots()) };
    let pem = std::fs::read(&file)
        .map_err(|error| Misconfigured(format!("cannot read the collector's certificate {file}: {error}")))?;
    Ok(ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)))
}

fn resource() -> Resource {
    let given_name = Resource::builder().build().get(&Key::new("service.name"));
    let resource =
        Resource::builder().with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
    if given_name.is_none_or(|name| name.as_str().starts_with("unknown_service")) {
        return resource.with_service_name("tarn").build();
    }
    resource.build()
}

pub struct Traces(SdkTracerProvider);

impl Traces {
    /// Call it inside the runtime. It does not wait for the collector.
    pub fn start(endpoint: &str) -> Result<Self, Misconfigured> {
        let mut exporter = opentelemetry_otlp::SpanExporter::builder().with_tonic().with_endpoint(endpoint);
        if !endpoint.starts_with("http://") {
            exporter = exporter.with_tls_config(tls()?);
        }
        let exporter =
            exporter.build().map_err(|error| Misconfigured(format!("cannot send traces: {error}")))?;
        global::set_text_map_propagator(TraceContextPropagator::new());
        let provider =
            SdkTracerProvider::builder().with_resource(resource()).with_batch_exporter(WarnsOfLoss(exporter));
        Ok(Self(provider.build()))
    }

    pub fn tracer(&self) -> SdkTracer {
        self.0.tracer("tarn")
    }

    pub async fn flush(self) {
        // It blocks, and needs the runtime to do the sending.
        let flushed = tokio::task::spawn_blocking(move || self.0.shutdown_with_timeout(FLUSH)).await;
        if let Ok(Err(error)) = flushed {
            tracing::warn!(%error, "the last traces were not sent");
        }
    }
}
