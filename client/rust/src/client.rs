//! The channel to a server, and the raw client of each service.

use std::time::Duration;

use tarn_grpc::{
    access_service_client::AccessServiceClient, annotation_service_client::AnnotationServiceClient,
    archive_service_client::ArchiveServiceClient, artifact_service_client::ArtifactServiceClient,
    asset_service_client::AssetServiceClient, audit_service_client::AuditServiceClient,
    catalog_service_client::CatalogServiceClient, connection_service_client::ConnectionServiceClient,
    enabling_service_client::EnablingServiceClient, explain_service_client::ExplainServiceClient,
    favorite_service_client::FavoriteServiceClient, flow_service_client::FlowServiceClient,
    history_service_client::HistoryServiceClient, identity_service_client::IdentityServiceClient,
    index_service_client::IndexServiceClient, ingestion_service_client::IngestionServiceClient,
    label_service_client::LabelServiceClient, language_model_service_client::LanguageModelServiceClient,
    lineage_service_client::LineageServiceClient, metalake_service_client::MetalakeServiceClient,
    onboarding_service_client::OnboardingServiceClient, overview_service_client::OverviewServiceClient,
    pipeline_service_client::PipelineServiceClient, policy_service_client::PolicyServiceClient,
    provider_service_client::ProviderServiceClient, role_service_client::RoleServiceClient,
    run_service_client::RunServiceClient, schedule_service_client::ScheduleServiceClient,
    schema_service_client::SchemaServiceClient,
    script_repository_service_client::ScriptRepositoryServiceClient,
    search_service_client::SearchServiceClient, secret_service_client::SecretServiceClient,
    sql_service_client::SqlServiceClient, table_service_client::TableServiceClient,
    tag_service_client::TagServiceClient, tap_service_client::TapServiceClient,
    webhook_service_client::WebhookServiceClient,
};
use tarn_tls::Verify;
use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Channel, ClientTlsConfig, Endpoint},
};
use url::Url;

use crate::{Error, Result};

const MAX_REPLY_BYTES: usize = 512 << 20;
/// Field violations travel in a header, and a long list of them outgrows the default 16 KiB.
const MAX_HEADER_BYTES: u32 = 4 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Calls have no deadline, since a run may take hours. Pings notice a server that went silent.
const PING_INTERVAL: Duration = Duration::from_secs(30);

/// Not `Debug`, because it holds the token.
#[derive(Clone)]
pub struct ClientOptions {
    /// `http://HOST:PORT` or `https://HOST:PORT`.
    pub url: String,
    pub token: Option<String>,
    /// PEM certificates to trust in place of the system's.
    pub ca_cert: Option<String>,
    /// The metalake that lists and name helpers refer to.
    pub metalake: String,
}

impl Default for ClientOptions {
    fn default() -> Self {
        Self { url: "http://127.0.0.1:8090".into(), token: None, ca_cert: None, metalake: "default".into() }
    }
}

/// Adds the bearer token to each call.
#[derive(Clone)]
pub struct Credentials(Option<AsciiMetadataValue>);

impl Credentials {
    fn new(token: Option<&str>) -> Result<Self> {
        let Some(token) = token.map(str::trim).filter(|token| !token.is_empty()) else {
            return Ok(Self(None));
        };
        let mut header: AsciiMetadataValue = format!("Bearer {token}")
            .parse()
            .map_err(|_| Error::invalid("the token holds characters that a header cannot carry"))?;
        header.set_sensitive(true);
        Ok(Self(Some(header)))
    }
}

impl Interceptor for Credentials {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(header) = &self.0 {
            request.metadata_mut().insert("authorization", header.clone());
        }
        Ok(request)
    }
}

/// What the raw clients are built on.
pub type Transport = InterceptedService<Channel, Credentials>;

/// A handle on one server and one metalake. Clones share the connection.
#[derive(Clone)]
pub struct Client {
    transport: Transport,
    metalake: String,
}

macro_rules! services {
    ($($method:ident: $client:ident),* $(,)?) => {$(
        pub fn $method(&self) -> $client<Transport> {
            $client::new(self.transport.clone()).max_decoding_message_size(MAX_REPLY_BYTES)
        }
    )*};
}

impl Client {
    /// Checks the options. The first call connects. Needs a Tokio runtime.
    pub fn connect(options: ClientOptions) -> Result<Self> {
        let channel = endpoint(&options.url, options.ca_cert.as_deref())?.connect_lazy();
        let credentials = Credentials::new(options.token.as_deref())?;
        Ok(Self { transport: InterceptedService::new(channel, credentials), metalake: options.metalake })
    }

    pub fn metalake(&self) -> &str {
        &self.metalake
    }

    /// The same connection, for another metalake.
    pub fn with_metalake(&self, metalake: impl Into<String>) -> Self {
        Self { transport: self.transport.clone(), metalake: metalake.into() }
    }

    services! {
        metalakes: MetalakeServiceClient,
        connections: ConnectionServiceClient,
        catalogs: CatalogServiceClient,
        schemas: SchemaServiceClient,
        assets: AssetServiceClient,
        providers: ProviderServiceClient,
        ingestions: IngestionServiceClient,
        runs: RunServiceClient,
        index: IndexServiceClient,
        schedules: ScheduleServiceClient,
        search: SearchServiceClient,
        lineage: LineageServiceClient,
        history: HistoryServiceClient,
        webhooks: WebhookServiceClient,
        annotations: AnnotationServiceClient,
        explain: ExplainServiceClient,
        identity: IdentityServiceClient,
        roles: RoleServiceClient,
        access: AccessServiceClient,
        tags: TagServiceClient,
        policies: PolicyServiceClient,
        secrets: SecretServiceClient,
        audit: AuditServiceClient,
        onboardings: OnboardingServiceClient,
        taps: TapServiceClient,
        script_repositories: ScriptRepositoryServiceClient,
        pipelines: PipelineServiceClient,
        language_models: LanguageModelServiceClient,
        labels: LabelServiceClient,
        enablings: EnablingServiceClient,
        archives: ArchiveServiceClient,
        tables: TableServiceClient,
        sql: SqlServiceClient,
        overviews: OverviewServiceClient,
        flows: FlowServiceClient,
        favorites: FavoriteServiceClient,
        artifacts: ArtifactServiceClient,
    }
}

fn endpoint(url: &str, ca_cert: Option<&str>) -> Result<Endpoint> {
    // The text is not repeated, since it may hold a password.
    let malformed =
        || Error::invalid("the server's URL must look like http://HOST:PORT or https://HOST:PORT");
    let url = Url::parse(url).map_err(|_| malformed())?;
    if !matches!(url.scheme(), "http" | "https") || url.path() != "/" || url.password().is_some() {
        return Err(malformed());
    }
    let endpoint = Endpoint::from_shared(url.origin().ascii_serialization())
        .map_err(|_| malformed())?
        .tcp_nodelay(true)
        .connect_timeout(CONNECT_TIMEOUT)
        .http2_keep_alive_interval(PING_INTERVAL)
        .http2_max_header_list_size(MAX_HEADER_BYTES);
    if url.scheme() == "http" {
        return Ok(endpoint);
    }
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let tls = ClientTlsConfig::new().domain_name(host).timeout(CONNECT_TIMEOUT);
    let secured = match ca_cert {
        Some(pem) if !pem.contains("-----BEGIN CERTIFICATE-----") => {
            return Err(Error::invalid("the CA certificate is not in PEM form"));
        }
        Some(pem) => {
            let verifier = tarn_tls::verifier(Verify::Full, Some(pem))
                .map_err(|error| Error::invalid(format!("the CA certificate is not usable: {error}")))?;
            endpoint.tls_config_with_verifier(tls, verifier)
        }
        None => endpoint.tls_config(tls.with_native_roots()),
    };
    secured.map_err(|error| Error::invalid(format!("cannot set up TLS: {}", tarn_tls::root_cause(&error))))
}
