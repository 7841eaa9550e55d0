//! The server that is measured.

use std::time::Instant;

use futures::TryStreamExt;
use tarn_proto::{
    AssetCounts, Ingestion, IngestionSource, RunState, StartRunRequest, UpdateIngestionRequest,
};
use tarn_test_support::{Setup, Tarn};
use tonic::transport::{Channel, Endpoint};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

const INGESTION: &str = "bench";

/// A new store, for the binary that `TARN_TEST_BINARY` names or else the one that cargo has built.
pub async fn new_setup() -> Setup {
    let given = std::env::var("TARN_TEST_BINARY");
    Setup::new(given.as_deref().unwrap_or(env!("CARGO_BIN_EXE_tarn"))).await
}

/// The gRPC health check, which is the least that a call can cost. Clones share one connection.
#[derive(Clone)]
pub struct Health(Channel);

impl Health {
    pub async fn of(tarn: &Tarn) -> Self {
        Self(Endpoint::from_shared(tarn.url.clone()).unwrap().tcp_nodelay(true).connect().await.unwrap())
    }

    pub async fn check(self) {
        let reply = HealthClient::new(self.0).check(HealthCheckRequest::default()).await.unwrap();
        assert_eq!(reply.into_inner().status(), ServingStatus::Serving);
    }
}

/// A server on a new store.
pub struct Subject(pub Tarn);

impl Subject {
    /// With one saved ingestion, which [`Self::discover`] runs.
    pub async fn new(source: IngestionSource) -> Self {
        let subject = Self(new_setup().await.start(&[]).await);
        subject.save(INGESTION, source).await;
        subject
    }

    pub async fn save(&self, ingestion: &str, source: IngestionSource) {
        let client = self.0.client();
        let ingestion = Ingestion {
            name: client.ingestion_name(ingestion),
            sources: vec![source],
            ..Ingestion::default()
        };
        client
            .ingestions()
            .update_ingestion(UpdateIngestionRequest {
                ingestion: Some(ingestion),
                allow_missing: true,
                keep_label: false,
            })
            .await
            .unwrap();
    }

    pub async fn discover(&self) -> (f64, AssetCounts) {
        self.run(INGESTION).await
    }

    /// Seconds from asking for a run until hearing that it succeeded.
    pub async fn run(&self, ingestion: &str) -> (f64, AssetCounts) {
        let (client, started) = (self.0.client(), Instant::now());
        let request =
            StartRunRequest { item: client.ingestion_name(ingestion), ..StartRunRequest::default() };
        let run = client.runs().start_run(request).await.unwrap();
        let updates: Vec<_> = client.follow_run(&run.get_ref().name).try_collect().await.unwrap();
        let (seconds, ended) = (started.elapsed().as_secs_f64(), updates.last().unwrap());
        assert_eq!(ended.state(), RunState::Succeeded, "{ended:?}");
        (seconds, ended.counts.unwrap())
    }

    pub fn peak_megabytes(&self) -> f64 {
        crate::measure::peak_megabytes(self.0.pid())
    }
}
